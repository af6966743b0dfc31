package dataset

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/simdml/simdml/internal/step"
)

// text is the source for CSV and its kin.
type text struct {
	lines
	in        *input
	opts      *Options
	separator byte
	width     int
	ahead     []record // read while settling the layout, and still to be returned

	// In a file of one column, a blank line above a value may be an empty cell.
	countsBlanks bool
	blanks       int // since the last line of text

	line    int
	cells   [][]byte
	values  []float64 // a row that is plain numbers; nil if the first row has text
	isPlain bool      // the row is in values, not in cells

	mark      byte   // the decimal mark, once one was seen
	markDoubt *Error // set while every mark seen could be grouping thousands
	firmMark  byte   // mark, once it is beyond doubt
	totalLine int    // the first line that starts with "Total"
	lastLine  int    // the last line of data
}

func (t *text) next(wait bool) error {
	for {
		var rec record
		var err error
		if len(t.ahead) > 0 {
			rec, t.ahead = t.ahead[0], t.ahead[1:]
		} else if !wait && !t.ready() && t.in.file == nil {
			return errNotYet
		} else if rec, err = t.record(string([]byte{t.separator})); err != nil {
			if err == io.EOF && t.totalLine > 0 && t.totalLine == t.lastLine {
				return failf("", "the last row holds totals, not data; delete it").at("line", t.totalLine)
			}
			return err
		}
		t.line = rec.line
		if t.countsBlanks {
			switch {
			case len(trim(rec.text)) == 0:
				t.blanks++
				continue
			case isComment(rec.text):
				t.blanks = 0
			case t.blanks > 0:
				t.ahead, t.line, t.blanks = slices.Insert(t.ahead, 0, rec), rec.line-t.blanks, t.blanks-1
				return errBlankLine
			}
		}
		if t.isPlain = t.values != nil && t.scanPlain(rec.text); t.isPlain {
			t.lastLine = t.line
			return nil
		}
		var ok bool
		t.cells, ok = split(t.cells[:0], rec.text, t.separator)
		n := filled(t.cells)
		switch {
		case isComment(rec.text), len(t.cells) <= 1 && len(trim(rec.text)) == 0,
			len(t.cells) < t.width && bytes.HasPrefix(rec.text, []byte("#")):
			continue
		case !ok:
			return t.locate(failf("", "text follows a closing quote"))
		case n == 0 && len(t.cells) > 1:
			return errEmptyRow
		case n > t.width || len(t.cells) < t.width:
			return t.locate(failf("", "the table has %d columns, but this line has %d", t.width, len(t.cells)))
		}
		first := t.cells[0]
		if t.totalLine == 0 && len(first) >= 5 && first[0] > '9' && isTotal(first) { // the cheap tests spare numbers the call
			t.totalLine = t.line
		}
		t.lastLine = t.line
		return nil
	}
}

// scanPlain splits and parses in one pass a line that holds only numbers.
func (t *text) scanPlain(line []byte) bool {
	separator, mark := t.separator, t.firmMark
	if mark == separator {
		return false
	}
	for column := range t.values {
		if column > 0 {
			if len(line) == 0 || line[0] != separator {
				return false
			}
			line = line[1:]
		}
		for len(line) > 0 && line[0] == ' ' {
			line = line[1:]
		}
		value, n := scanNumber(line, mark)
		if n == 0 || line[0] == '+' { // a class keeps its plus sign, so it needs its text
			return false
		}
		t.values[column], line = value, line[n:]
	}
	return !slices.ContainsFunc(line, func(c byte) bool { return c != separator && c != ' ' })
}

func isTotal(cell []byte) bool {
	return bytes.EqualFold(cell, []byte("total")) || bytes.EqualFold(cell, []byte("totals")) || bytes.EqualFold(cell, []byte("grand total"))
}

func (t *text) fill(dst []float32, columns []int) bool {
	for i, column := range columns {
		if t.isPlain {
			dst[i] = float32(t.values[column])
		} else if value, n := scanNumber(t.cells[column], t.firmMark); n > 0 && n == len(t.cells[column]) {
			dst[i] = float32(value)
		} else {
			return false
		}
		if !step.Finite(dst[i]) {
			return false
		}
	}
	return true
}

// cell holds the file to one decimal mark.
func (t *text) cell(column int) (cell, *Error) {
	if t.isPlain {
		return cell{kind: number, value: t.values[column]}, nil
	}
	c, mark := classify(t.cells[column])
	given := byte(t.opts.Decimal)
	switch {
	case mark == 0 || mark == t.firmMark:
	case given != 0 && grouped[given].Match(c.text):
		c.value, _ = scanNumber(bytes.ReplaceAll(c.text, []byte{otherMark(given)}, nil), given)
	case mark == groupedMark:
		return c, failf("Decimal", "%.40q has its thousands grouped", c.text)
	case t.mark != 0 && mark != t.mark:
		return c, failf("Decimal", "%.40q does not fit the decimal mark %q of the other numbers", c.text, t.mark)
	// A decimal comma is expected among semicolons and a point elsewhere. The other way round, 1,234 could be 1234.
	case (mark == ',') != (t.separator == ';') && grouped[otherMark(mark)].Match(c.text):
		t.mark = mark
		if t.markDoubt == nil {
			t.markDoubt = t.locate(failf("Decimal", "%q could have decimals or grouped thousands", c.text))
		}
	default:
		t.mark, t.firmMark = mark, mark
	}
	return c, nil
}

func (t *text) doubt() error {
	if t.markDoubt == nil || t.firmMark != 0 {
		return nil
	}
	return t.markDoubt
}

func (t *text) locate(e *Error) *Error { return e.at("line", t.line) }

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
	all := lines{r: in.utf8()}
	var sampled int64
	for !in.gzipped || sampled < 1<<20 {
		line, err := all.next()
		if err != nil {
			return rows
		}
		if sampled += int64(len(line)) + 1; len(line) >= t.width {
			rows++
		}
	}
	var trailer [4]byte
	if _, err := file.ReadAt(trailer[:], file.Size()-4); err != nil {
		return 0
	}
	size := min(int64(binary.LittleEndian.Uint32(trailer[:])), file.Size()*maxInflation)
	return rows * size / sampled * 9 / 8
}
