package dataset

import (
	"fmt"
	"io"

	"github.com/simdml/simdml/internal/step"
	"github.com/simdml/simdml/mat"
)

// Reader reads a file in batches, in constant memory.
type Reader struct {
	src source
	shape
	opts     Options
	columns  []int   // the column of the file for each column of X
	target   *target // nil without one
	features []string

	firstGap  *Error // the first missing value
	emptyRows int    // rows of bare separators since the last row of data
	batch     Table
	buffer    mat.Matrix
	err       error
}

// NewReader reads in as far as its first row of data, which settles the format.
// A target comes as quantities, unless opts.Classes lists its classes.
func NewReader(in io.Reader, opts Options) (*Reader, error) {
	if opts.Labels != nil || opts.Task == Classification && len(opts.Classes) == 0 {
		return nil, failf("", "a Reader takes no file of labels, and cannot find the classes by itself")
	}
	if len(opts.Classes) == 0 {
		opts.Task = Regression
	}
	return newReader(in, opts, batches)
}

func newReader(in io.Reader, opts Options, use purpose) (*Reader, error) {
	err := opts.check()
	if err != nil {
		return nil, err
	}
	r := &Reader{opts: opts}
	if r.src, r.shape, err = openSource(in, &r.opts, use); err != nil {
		return nil, err
	}
	if err := r.chooseColumns(use); err != nil {
		return nil, err
	}
	return r, nil
}

// Next returns up to maxRows rows, skipped ones included, and io.EOF after the
// last. It waits for one row only, then takes those that have already arrived.
// The rows before a faulty one are returned first. The next call reuses the Table.
func (r *Reader) Next(maxRows int) (*Table, error) {
	if r.err != nil {
		return nil, r.err
	}
	const maxBatchValues = 1 << 24
	rows := max(1, min(maxRows, maxBatchValues/len(r.columns)))
	if r.buffer.Rows < rows {
		r.buffer = mat.New(rows, len(r.columns))
	}
	t := &r.batch
	*t = Table{Features: r.features, Skipped: t.Skipped[:0]}
	n, stop := r.readRows(r.buffer.Slice(0, rows, 0, r.buffer.Cols), t, false)
	if r.err = r.src.doubt(); r.err == nil && r.target != nil {
		r.err = r.target.finish(t, r.opts)
		r.target.reset()
	}
	if r.err != nil {
		return nil, r.err
	}
	r.err = stop
	if n+len(t.Skipped) == 0 {
		return nil, r.err
	}
	t.X = r.buffer.Slice(0, n, 0, r.buffer.Cols)
	return t, nil
}

// readAll reads into one block where the rows can be foreseen, and
// otherwise into several that it then joins.
func (r *Reader) readAll() (*Table, error) {
	t, width := &Table{Features: r.features}, len(r.columns)
	limit := MaxValues / max(width, 1)
	rows := r.src.expectedRows() + 1 // with room to meet the end
	tooLarge := failf("", "the file has more than the limit of %d values; read it in batches", MaxValues)
	if rows > int64(limit) {
		return nil, tooLarge
	}
	if r.target != nil {
		r.target.values, r.target.ids = make([]float32, 0, rows), make([]int32, 0, rows)
	}
	var blocks []mat.Matrix
	for done := false; !done; {
		block := mat.New(int(rows), width)
		n, err := r.readRows(block, t, true)
		if done = err == io.EOF; err != nil && !done {
			return nil, err
		}
		blocks = append(blocks, block.Slice(0, n, 0, width))
		if t.X.Rows += n; t.X.Rows >= limit {
			return nil, tooLarge
		}
		rows = int64(min(t.X.Rows, 1<<18/max(width, 1)) + 1)
	}
	if len(blocks) == 1 {
		t.X = blocks[0]
	} else {
		t.X = mat.New(t.X.Rows, width)
		rest := t.X.Data
		for _, block := range blocks {
			rest = rest[copy(rest, block.Data):]
		}
	}
	return t, r.src.doubt()
}

// readRows fills dst with the rows that follow those of t, notes in t the rows
// it skips, and returns how many it filled. Unless the whole file is wanted,
// it waits for the first row only, and skipped rows count towards dst.Rows.
func (r *Reader) readRows(dst mat.Matrix, t *Table, whole bool) (n int, err error) {
	for n < dst.Rows && (whole || n+len(t.Skipped) < dst.Rows) {
		complete := false
		switch err := r.src.next(whole || n+len(t.Skipped) == 0); err {
		case nil:
			if r.emptyRows > 0 && !r.opts.SkipIncomplete {
				return n, r.firstGap
			}
			r.emptyRows = 0
			if complete, err = r.readRow(dst.Row(n)); err != nil {
				return n, err
			}
		case errEmptyRow, errBlankLine: // a gap, unless it is only what a spreadsheet leaves below the data
			r.emptyRows++
			if r.firstGap == nil {
				r.firstGap = r.src.locate(failf("SkipIncomplete", "%v", err))
			}
			if !r.opts.SkipIncomplete {
				continue
			}
		case errNotYet:
			return n, nil
		case io.EOF:
			t.Skipped = t.Skipped[:max(0, len(t.Skipped)-r.emptyRows)]
			return n, err
		default:
			return n, err
		}
		if complete {
			n++
		} else {
			t.Skipped = append(t.Skipped, t.X.Rows+n+len(t.Skipped))
		}
	}
	return n, nil
}

// readRow reads the features of the current row into dst, and its label into r.target.
func (r *Reader) readRow(dst []float32) (complete bool, err error) {
	gap := -1
	if !r.src.fill(dst, r.columns) {
		for i, column := range r.columns {
			c, err := r.cell(column)
			switch {
			case err != nil:
				return false, err
			case c.kind == word:
				return false, r.locate(failf("Ignore", "%.40q is not a number", c.text), column)
			case c.kind == missing && gap < 0:
				gap = column
			}
			dst[i] = float32(c.value)
		}
	}
	if gap < 0 && r.target != nil {
		c, err := r.cell(r.target.column)
		if err != nil {
			return false, err
		}
		if c.kind != missing {
			return true, r.target.add(c, r)
		}
		gap = r.target.column
	}
	if gap < 0 {
		return true, nil
	}
	if r.firstGap == nil {
		r.firstGap = r.locate(failf("SkipIncomplete", "the value is missing"), gap)
	}
	if !r.opts.SkipIncomplete {
		return false, r.firstGap
	}
	return false, nil
}

func (r *Reader) cell(column int) (cell, error) {
	c, err := r.src.cell(column)
	if err == nil && c.kind == number && !step.Finite(float32(c.value)) {
		err = failf("", "the value is infinite, or too large for a float32")
	}
	if err != nil {
		return c, r.locate(err, column)
	}
	return c, nil
}

// locate places e in a column of the current row.
func (r *Reader) locate(e *Error, column int) *Error {
	r.src.locate(e)
	e.Column = column + 1
	e.place += fmt.Sprintf(", column %d", e.Column)
	if r.names != nil {
		e.place += fmt.Sprintf(" (%.40q)", r.names[column])
	}
	return e
}
