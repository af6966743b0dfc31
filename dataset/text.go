package dataset

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/simdml/simdml/internal/stats"
)

// text is the source for CSV and its kin. Each line that is not blank is the
// header, a row, or counted in passedOver.
type text struct {
	lines
	decimals
	in        *input
	opts      *Options
	notation  *notation
	use       purpose
	separator byte
	width     int

	ahead      []record // records that were read early, and are still to be returned
	afterAhead error    // what ended the reading of those, if anything did

	columns    []profile      // as sampled
	nameColumn int            // the first with text, where a row of totals would have its name; or -1
	units      map[int]string // by column, the signs such as $ that are cut from its numbers
	isRead     []bool         // for each column, whether it is a feature or the target

	line   int
	cells  [][]byte
	values []float64 // a row that is plain numbers; nil if the first row has text
	starts []int     // where each of values starts in plain
	plain  []byte    // the line, if the row is in values and not in cells

	// Spreadsheets leave empty rows below the data, so these are held back until
	// a row follows them. In a file of one column, a blank line is an empty row.
	held, released, firstHeld int

	passedOver  int
	passedLines []int // the first few of them
	summaries   summaries
	lastRow     int // its line
}

func (t *text) next(wait bool) error {
	for t.released == 0 {
		var rec record
		var err error
		if len(t.ahead) > 0 {
			rec, t.ahead = t.ahead[0], t.ahead[1:]
		} else if t.afterAhead != nil {
			err = t.afterAhead
		} else if !wait && !t.ready() && t.in.file == nil {
			return errNotYet
		} else {
			rec, err = t.record(string([]byte{t.separator}))
		}
		if err == io.EOF {
			for ; t.held > 0 && t.width > 1; t.held-- {
				t.passOver(t.firstHeld)
				t.firstHeld++
			}
			return t.summaries.atEnd(t.lastRow)
		} else if err != nil {
			return err
		}
		t.line, t.plain = rec.line, nil
		if t.held == 0 && t.values != nil && t.scanPlain(rec.text) {
			t.plain, t.lastRow = rec.text, t.line
			return nil
		}
		isRow, err := t.splitRow(rec.text)
		if !isRow {
			continue
		}
		if t.held > 0 {
			t.ahead, t.released, t.held = slices.Insert(t.ahead, 0, rec), t.held, 0
			break
		}
		if err == nil {
			t.lastRow = t.line
			t.summaries.add(t.rowName(), t.line)
			t.cutUnits()
		}
		return err
	}
	t.line, t.plain, t.cells = t.firstHeld, nil, append(t.cells[:0], make([][]byte, t.width)...)
	t.firstHeld++
	t.released--
	return errEmptyRow
}

// splitRow sets t.cells from a line, and reports whether that is a row with something in it.
func (t *text) splitRow(line []byte) (isRow bool, fault error) {
	var ok bool
	t.cells, ok = split(t.cells[:0], line, t.separator)
	n := filled(t.cells)
	fits, isBlank := n <= t.width && t.width <= len(t.cells), n == 0 && len(t.cells) <= 1 && len(trim(line)) == 0
	switch {
	case isBlank && (t.width > 1 || t.use == labelsFile): // labels are counted against their rows instead
		return false, nil
	case isComment(line) && !(ok && fits && t.readsAsRow()), len(t.cells) < t.width && bytes.HasPrefix(line, []byte("#")):
		t.passOver(t.line)
		if t.width == 1 {
			t.held = 0 // blank lines above a comment only set it apart
		}
		return false, nil
	case isBlank, ok && n == 0 && len(t.cells) > 1:
		if t.held++; t.held == 1 {
			t.firstHeld = t.line
		}
		if !isBlank && t.isLive() && !t.ready() && len(t.ahead) == 0 && (t.opts.SkipIncomplete || t.opts.Encoding != nil) {
			t.released, t.held = t.held, 0 // the sender may be waiting for the answer
		}
		return false, nil
	case !ok:
		return true, t.locate(failf("", "text follows a closing quote")).inOneRow()
	case !fits:
		return true, t.locate(failf("", "the table has %d columns, but this line has %d", t.width, len(t.cells))).inOneRow()
	}
	return true, nil
}

// rowName returns the cell where a row of totals would have its name.
func (t *text) rowName() []byte {
	column := max(0, t.nameColumn)
	if first := t.cells[0]; len(first) > 0 && first[0] > '9' {
		column = 0
	}
	if t.isRead[column] && (t.opts.Encoding != nil || t.opts.Classes != nil) {
		return nil // to a model, "Average" may be a level
	}
	return t.cells[column]
}

// isLive reports whether the rows may be arriving one at a time.
func (t *text) isLive() bool { return t.use == batches && t.in.file == nil }

// readsAsRow reports whether a line that starts like a comment has numbers wherever the table needs them.
func (t *text) readsAsRow() bool {
	for i, column := range t.columns {
		if c, _ := t.notation.classify(t.cells[i]); column.kind == number && c.kind == word && (i > 0 || t.isRead[0]) {
			return false
		}
	}
	return true
}

func (t *text) passOver(line int) {
	if t.passedOver++; len(t.passedLines) < maxListed {
		t.passedLines = append(t.passedLines, line)
	}
}

// scanPlain splits and parses in one pass a line that holds only numbers.
func (t *text) scanPlain(line []byte) bool {
	separator, mark, length := t.separator, t.mark, len(line)
	if mark == separator {
		return false
	}
	values, starts := t.values, t.starts[:len(t.values)]
	for column := range values {
		if column > 0 {
			if len(line) == 0 || line[0] != separator {
				return false
			}
			line = line[1:]
		}
		for len(line) > 0 && line[0] == ' ' {
			line = line[1:]
		}
		starts[column] = length - len(line)
		whole, n := uint64(0), 0
		if mark == 0 { // a file of short whole numbers, such as pixels, would notice the call below
			whole, n = scanDigits(line, 0, 0)
		}
		if values[column] = float64(int64(whole)); n == 0 || n > exactDigits || n < len(line) && line[n] != separator {
			if values[column], n = scanNumber(line, mark); n == 0 {
				return false
			}
		}
		line = line[n:]
	}
	return !slices.ContainsFunc(line, func(c byte) bool { return c != separator && c != ' ' })
}

func (t *text) fill(dst []float32, columns []int) bool {
	if t.notation.sentinels != nil {
		return false
	}
	for i, column := range columns {
		if t.plain != nil {
			dst[i] = float32(t.values[column])
		} else if value, n := scanNumber(t.cells[column], t.mark); n > 0 && n == len(t.cells[column]) {
			dst[i] = float32(value)
		} else {
			return false
		}
		if !stats.Finite(dst[i]) {
			return false
		}
	}
	if t.mark == 0 {
		t.wholeColumns = columns // which spares a file of whole numbers the loop
		return true
	}
	for i := 0; i < len(columns) && !t.isSure; i++ {
		t.watch(columns[i], t.text(columns[i]))
	}
	return true
}

func (t *text) text(column int) []byte {
	if t.plain == nil {
		return t.cells[column]
	}
	rest := t.plain[t.starts[column]:]
	for i, c := range rest {
		if c == t.separator || c == ' ' {
			return rest[:i]
		}
	}
	return rest
}

func (t *text) cell(column int) (cell, *Error) {
	if t.plain != nil && t.isSure && t.notation.sentinels == nil {
		return cell{kind: number, value: t.values[column]}, nil
	}
	return t.parse(column, t.text(column))
}

func (t *text) locate(e *Error) *Error { return e.at("line", t.line) }

func (t *text) notes() (notes []*Error) {
	if t != nil && t.passedOver > 0 {
		notes = append(notes, failf("", "passed over %s without data: %s", plural(t.passedOver, "line"), listSome(t.passedLines, t.passedOver)))
	}
	return notes
}

// expectedRows counts the lines, which costs less than growing the matrix.
// Of a gzipped file it counts a sample, and scales it to the size in the trailer.
func (t *text) expectedRows() (rows int64) {
	file := t.in.file
	if file == nil {
		return 0
	}
	in, err := openInput(io.NewSectionReader(file, 0, file.Size()))
	if err != nil {
		return 0
	}
	var sampled int64
	for !in.gzipped || sampled < 1<<20 {
		chunk, err := in.Peek(bufferSize)
		sampled += int64(len(chunk))
		rows += int64(max(bytes.Count(chunk, []byte{'\n'}), bytes.Count(chunk, []byte{'\r'})))
		if rows = min(rows, sampled/int64(t.width)); err != nil { // blank lines hold no row
			return rows + 1
		}
		in.Discard(len(chunk))
	}
	var trailer [4]byte
	if _, err := file.ReadAt(trailer[:], file.Size()-4); err != nil {
		return 0
	}
	size := min(int64(binary.LittleEndian.Uint32(trailer[:])), file.Size()*maxInflation)
	return rows * size / sampled * 9 / 8
}
