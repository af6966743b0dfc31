package dataset

import (
	"cmp"
	"io"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/mat"
)

// Reader reads a file in batches, in constant memory.
type Reader struct {
	src source
	shape
	opts     Options
	use      purpose
	columns  []int   // the column of the file for each column of X
	target   *target // nil without one
	features []string

	notation notation
	offsets  []offset // for the rows of the current table
	narrow   []narrowColumn
	firstGap *Error // the first missing value

	// These are for Options.Encode.
	dictionaries             []*dictionary // for each of columns; nil until it has text
	hasDictionary            bool
	isNumeric, isCategorical map[int]bool // by column of the file, as the options say
	problems                 []error      // faults that are reported together

	// These are for Options.Encoding, and have an element for each of columns.
	values  []float32
	tallies []tally

	batch  Table
	buffer mat.Matrix
	err    error
}

// NewReader reads in as far as its first row of data, which settles the format.
// A target comes as quantities, unless opts.Classes lists its classes.
func NewReader(in io.Reader, opts Options) (*Reader, error) {
	if opts.Labels != nil || opts.Encode || opts.Task == Classification && len(opts.Classes) == 0 {
		return nil, failf("", "a Reader takes no file of labels, and cannot find classes or an encoding by itself")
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
	r := &Reader{opts: opts, use: use, notation: newNotation(byte(opts.Decimal), opts.Missing)}
	if r.src, r.shape, err = openSource(in, &r.opts, &r.notation, use); err != nil {
		return nil, err
	}
	if err := r.chooseColumns(); err != nil {
		return nil, err
	}
	r.watchColumns()
	return r, nil
}

// watchColumns sets up the checks that depend on which columns are read.
func (r *Reader) watchColumns() {
	read := slices.Clone(r.columns)
	if r.target != nil {
		read = append(read, r.target.column)
	}
	if t := r.text; t != nil {
		t.isRead = make([]bool, r.width)
		for _, column := range read {
			t.isRead[column] = true
		}
		r.keepUnits(t.units)
		for i, column := range r.columns[:len(r.dictionaries)] { // so that a code such as 1.10 is not first read as a number
			if r.dictionaries[i] == nil && t.columns[column].kind == word && t.units[column] == "" {
				r.dictionaries[i], r.hasDictionary = newDictionary(maxPooled), true
			}
		}
	}
	for i, column := range read {
		// A model has settled what precision its inputs need, and labels and levels are text.
		isQuantity := i < len(r.columns) && r.opts.Inputs == 0 && !r.isCategorical[column] || i == len(r.columns) && !r.opts.wantsClasses()
		if isQuantity && !r.fitsFloat32 {
			r.narrow = append(r.narrow, narrowColumn{column: column, low: math.Inf(1), high: math.Inf(-1)})
		}
	}
}

// Notes says what has been passed over, assumed or filled in the rows so far.
func (r *Reader) Notes() []*Error { return append(r.text.notes(), r.tallyNotes()...) }

// rowWidth returns the number of values in a row as it is read.
func (r *Reader) rowWidth() int {
	if r.opts.Encoding != nil {
		return r.opts.Encoding.width
	}
	return len(r.columns)
}

// Next returns up to maxRows rows, skipped ones included, and io.EOF after the
// last. It waits for one row only, then takes those that have already arrived.
// The rows before a faulty one are returned first. The next call reuses the Table.
func (r *Reader) Next(maxRows int) (*Table, error) {
	if r.err != nil {
		return nil, r.err
	}
	const maxBatchValues = 1 << 24
	rows := max(1, min(maxRows, maxBatchValues/r.rowWidth()))
	if r.buffer.Rows < rows {
		r.buffer = mat.New(rows, r.rowWidth())
	}
	t := &r.batch
	*t, r.offsets = Table{Features: r.features, Skipped: t.Skipped[:0]}, r.offsets[:0]
	n, stop := r.readRows(r.buffer.Slice(0, rows, 0, r.buffer.Cols), t, false)
	t.X = r.buffer.Slice(0, n, 0, r.buffer.Cols)
	if r.err = r.text.doubt(); r.err == nil && r.target != nil {
		r.err = r.target.finish(t, r.opts)
		r.target.cells, r.target.labels, t.Notes = r.target.cells[:0], newDictionary(MaxClasses), nil
	}
	if r.err != nil {
		return nil, r.err
	}
	if r.err = stop; stop == io.EOF {
		r.err = cmp.Or(join(r.roundingErrors(func(int) bool { return true })), stop)
	}
	if n+len(t.Skipped) == 0 {
		return nil, r.err
	}
	return t, nil
}

// readAll reads into one block where the rows can be foreseen, and
// otherwise into several that it then joins.
func (r *Reader) readAll() (*Table, error) {
	t, width := &Table{Features: r.features}, r.rowWidth()
	limit := MaxValues / max(width, 1)
	rows := r.src.expectedRows() + 1 // with room to meet the end
	if rows > int64(limit) {
		return nil, errTooLarge()
	}
	if r.target != nil {
		r.target.cells = make([]float32, 0, rows)
	}
	var blocks []mat.Matrix
	for done := false; !done; {
		block := mat.New(int(rows), width)
		n, err := r.readRows(block, t, true)
		if done = err == io.EOF; err != nil && !done {
			return nil, join(append(r.problems, err))
		}
		blocks = append(blocks, block.Slice(0, n, 0, width))
		if t.X.Rows += n; t.X.Rows >= limit {
			return nil, errTooLarge()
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
	return t, r.text.doubt()
}

// readRows fills dst with the rows that follow those of t, notes in t the rows
// it skips, and returns how many it filled. Unless the whole file is wanted,
// it waits for the first row only, and skipped rows count towards dst.Rows.
func (r *Reader) readRows(dst mat.Matrix, t *Table, whole bool) (n int, err error) {
	for n < dst.Rows && (whole || n+len(t.Skipped) < dst.Rows) {
		complete := false
		switch err = r.src.next(whole || n+len(t.Skipped) == 0); {
		case err == errNotYet:
			return n, nil
		case err == errEmptyRow && r.opts.Encoding == nil && !r.opts.Encode:
			err = r.skip(func() *Error { return failf("SkipIncomplete", "%v", errEmptyRow).at(r.unit, *r.position) })
		case err == nil || err == errEmptyRow:
			complete, err = r.readRow(dst.Data[n*dst.Stride:][:dst.Cols])
		}
		if err != nil {
			if e, ok := err.(*Error); !ok || !e.isLocal || !r.opts.Encode {
				return n, err
			}
			r.problems = append(r.problems, err)
		}
		if len(r.problems) >= maxProblems {
			return n, failf("", "reading stopped after %d faults", len(r.problems))
		}
		asRead := t.X.Rows + n + len(t.Skipped)
		if last := len(r.offsets) - 1; last < 0 || *r.position-asRead != r.offsets[last].lines {
			r.offsets = append(r.offsets, offset{asRead, *r.position - asRead})
		}
		if complete {
			n++
		} else {
			t.Skipped = append(t.Skipped, asRead)
		}
	}
	return n, nil
}

// readRow reads the features of the current row into dst, and its label into r.target.
func (r *Reader) readRow(dst []float32) (complete bool, err error) {
	e := r.opts.Encoding
	if complete = r.opts.Encode || (e == nil || e.isPlain) && r.src.fill(dst, r.columns); !complete {
		complete, err = r.readCells(dst)
	}
	if complete && r.target != nil {
		complete, err = r.target.read()
	}
	if complete && r.opts.Encode { // this leaves a trace of the row, so it waits until the row is known to have a target
		err = r.gatherRow(dst)
	}
	if complete && len(r.narrow) > 0 {
		r.watchRounding()
	}
	return complete, err
}

// readCells reads the features of a row that is not plain numbers, through Options.Encoding if that is set.
func (r *Reader) readCells(dst []float32) (complete bool, err error) {
	e, values := r.opts.Encoding, dst
	if e != nil {
		values = r.values
	}
	for i, column := range r.columns {
		if e == nil || e.stored.Columns[i].Levels == nil {
			if values[i], err = r.number(column); err != nil {
				return false, err
			}
		} else if text := r.src.text(column); r.notation.isMissing(text) {
			values[i] = gap
		} else {
			values[i] = e.stored.Columns[i].find(text)
		}
	}
	if i := slices.IndexFunc(values, isGap); i >= 0 && (e == nil || r.opts.SkipIncomplete) {
		return false, r.skip(func() *Error { return r.locate(failf("SkipIncomplete", "the value is missing"), r.columns[i]) })
	} else if e != nil {
		r.putFeatures(dst)
	}
	return true, nil
}

// skip returns the error for the first incomplete row, or nil if such rows are to be skipped.
func (r *Reader) skip(describe func() *Error) error {
	if r.firstGap == nil {
		r.firstGap = describe()
	}
	if r.opts.SkipIncomplete || r.opts.Encode {
		return nil
	}
	return r.firstGap
}

// number returns a cell of the current row that must be a number or a gap.
func (r *Reader) number(column int) (float32, error) {
	c, err := r.cell(column)
	switch {
	case err != nil || c.kind == missing:
		return gap, err
	case c.kind == word:
		e := failf("Ignore", "%.40q is not a number", r.src.text(column))
		if r.use == wholeFile && r.opts.Inputs == 0 {
			e.goHint = ", and Options.Encode makes features of text"
		}
		return gap, r.locate(e, column)
	}
	return float32(c.value), nil
}

func (r *Reader) cell(column int) (cell, error) {
	c, err := r.src.cell(column)
	if err == nil && c.kind == number && !stats.Finite(float32(c.value)) {
		err = failf("", "the value is infinite, or too large for a float32")
	}
	if err != nil {
		err.isLocal = err.Option != "Decimal" // that is one question for the whole file
		return c, r.locate(err, column)
	}
	return c, nil
}
