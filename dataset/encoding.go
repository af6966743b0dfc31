package dataset

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/text/unicode/norm"

	"github.com/simdml/simdml/internal/stats"
)

// An Encoding turns a record of a table into a row of features. Options.Encode
// learns one, and a model's metadata carries it. It is safe for concurrent use.
// A nil Encoding has no columns, and its Encode returns an error.
type Encoding struct {
	stored   storedEncoding
	width    int  // the number of features
	isPlain  bool // each column is one number
	notation notation
}

// storedEncoding is the part of an Encoding that goes into metadata, as JSON.
type storedEncoding struct {
	Columns        []encodedColumn
	Named          bool     // the table had a header
	TableWidth     int      // the number of columns in the table, used or not
	Target         string   `json:",omitzero"`
	TargetPosition int      `json:",omitzero"` // from 1
	NumbersOnly    bool     `json:",omitzero"`
	Decimal        byte     `json:",omitzero"` // Options.Decimal
	Mark           byte     `json:",omitzero"` // the decimal mark of the table, given or not
	Missing        []string `json:",omitzero"`
}

// An encodedColumn is a category if it has Levels, and otherwise a number.
type encodedColumn struct {
	Name     string     `json:",omitzero"`
	Position int        // from 1
	Unit     string     `json:",omitzero"` // such as $ or %, which a cell may have
	Fill     float32    `json:",omitzero"` // stands in for a missing number; a category takes its first level
	Flagged  bool       `json:",omitzero"` // a last feature says whether the cell is missing
	Range    [2]float32 `json:",omitzero"` // the range without outliers, if training met any
	Levels   []string   `json:",omitzero"` // those with a feature each, commonest first
	Pooled   []string   `json:",omitzero"` // those that share one more feature

	features map[string]int // by level
}

const metadataKey = "dataset.encoding"

// Metadata returns e in the form that a model's SetMetadata takes. Other entries may be added.
func (e *Encoding) Metadata() map[string]string {
	if e == nil {
		return map[string]string{}
	}
	text, _ := json.Marshal(e.stored) // it fails only on numbers that are not finite
	return map[string]string{metadataKey: string(text)}
}

// EncodingFrom returns the Encoding in a model's metadata, or nil if there is none.
func EncodingFrom(metadata map[string]string) (*Encoding, error) {
	text, ok := metadata[metadataKey]
	if !ok {
		return nil, nil
	}
	var s storedEncoding
	err := json.Unmarshal([]byte(text), &s)
	ok = err == nil && len(s.Columns) > 0 && s.TargetPosition >= 0 && s.TargetPosition <= s.TableWidth && (s.Decimal == 0 || grouped[s.Decimal] != nil)
	previous := 0
	for _, c := range s.Columns {
		ok = ok && c.Position > previous && c.Position <= s.TableWidth && c.Position != s.TargetPosition && (c.Levels == nil || len(c.Levels) > 0)
		previous = c.Position
	}
	if !ok {
		return nil, failf("", "the model's metadata %q is damaged", metadataKey)
	}
	return newEncoding(s), nil
}

func newEncoding(s storedEncoding) *Encoding {
	e := &Encoding{stored: s, isPlain: true, notation: newNotation(s.Decimal, s.Missing)}
	for i := range s.Columns {
		c := &s.Columns[i]
		e.width += c.width()
		e.isPlain = e.isPlain && c.Levels == nil && !c.Flagged && c.Range == [2]float32{}
		if c.Levels == nil {
			continue
		}
		c.features = map[string]int{}
		for j, level := range slices.Concat(c.Levels, c.Pooled) {
			// Both forms of an accent are listed, since normalising a cell would allocate.
			c.features[level], c.features[norm.NFD.String(level)] = min(j, len(c.Levels)), min(j, len(c.Levels))
		}
	}
	return e
}

// Columns names the cells that Encode takes. Without a header, the names are such as "column 2 of 5".
func (e *Encoding) Columns() []string {
	if e == nil {
		return nil
	}
	names := make([]string, len(e.stored.Columns))
	for i, c := range e.stored.Columns {
		if names[i] = c.Name; !e.stored.Named {
			names[i] = fmt.Sprintf(positionName, c.Position, e.stored.TableWidth)
		}
	}
	return names
}

// Target names the target of the table that e was learned from, or is "" if that had none.
func (e *Encoding) Target() string {
	if e == nil {
		return ""
	}
	return e.stored.Target
}

// Encode sets row, which has the model's number of inputs, from a record. That holds the
// cells of Columns, or all those of a line of the training table, with or without its target.
// Missing cells and unseen levels are treated as in a file. Only an error allocates.
func (e *Encoding) Encode(row []float32, record []string) error {
	if e == nil {
		return failf("", "the model has no encoding; its metadata needs the entries of Encoding.Metadata")
	} else if len(row) != e.width {
		return failf("", "the encoding gives %d features, but the row has room for %d", e.width, len(row))
	} else if e.cellOf(0, len(record)) < 0 {
		return failf("", "the record has %d cells, but the model takes %s", len(record), listNames(e.Columns()))
	}
	for i := range e.stored.Columns {
		c, at := &e.stored.Columns[i], e.cellOf(i, len(record))
		text := trim(unsafe.Slice(unsafe.StringData(record[at]), len(record[at]))) // only read, never kept
		text, isNegative := cutUnit(text, c.Unit)
		value, ok := gap, true
		switch cell, mark := e.notation.classify(text); {
		case cell.kind == missing:
		case c.Levels != nil:
			value = c.find(text)
		default:
			if value = float32(cell.value); isNegative {
				value = -value
			}
			ok = cell.kind == number && stats.Finite(value) && e.takesMark(mark, text)
		}
		if !ok || isGap(value) && e.stored.NumbersOnly {
			return &Error{Column: at + 1, cause: fmt.Sprintf("%.40q needs a number, not %.40q", e.Columns()[i], text)}
		}
		row = c.put(row, value)
	}
	return nil
}

// takesMark reports whether Encode can trust the decimal mark of a number. A point is what programs write.
// A comma must not be at odds with the training table, nor be one that could group thousands.
func (e *Encoding) takesMark(mark byte, number []byte) bool {
	if mark == ',' {
		return e.stored.Mark == ',' || e.stored.Mark == 0 && !couldBeGrouped(number)
	}
	return mark != groupedMark
}

// cellOf returns where column i is in a record of the given width without names, or -1 if no layout has that width.
func (e *Encoding) cellOf(i, width int) int {
	s := &e.stored
	position := s.Columns[i].Position
	switch {
	case width == len(s.Columns):
		return i
	case width != s.TableWidth && (width != s.TableWidth-1 || s.TargetPosition == 0):
		return -1
	case width < s.TableWidth && position > s.TargetPosition:
		return position - 2
	}
	return position - 1
}

// featureNames returns the name of each feature of a row.
func (e *Encoding) featureNames() (names []string) {
	for i, name := range e.Columns() {
		c := &e.stored.Columns[i]
		if c.Levels == nil {
			names = append(names, name)
		}
		for _, level := range c.Levels {
			names = append(names, name+"="+level)
		}
		if len(c.Pooled) > 0 {
			names = append(names, name+"=(other)")
		}
		if c.Flagged {
			names = append(names, name+"=(missing)")
		}
	}
	return names
}

// unseen is what find returns for a level that the training table did not have.
const unseen = -1

// find returns the feature of a level. Failing an exact match, it allows another case, a full stop, or 1.0 for 1.
func (c *encodedColumn) find(text []byte) float32 {
	if feature, ok := c.features[string(text)]; ok {
		return float32(feature)
	}
	bare := func(level string) string { return bareNumber(strings.TrimSuffix(level, ".")) }
	cell := bare(unsafe.String(unsafe.SliceData(text), len(text)))
	return float32(slices.IndexFunc(c.Levels, func(level string) bool { return strings.EqualFold(bare(level), cell) }))
}

func (c *encodedColumn) width() int {
	n := max(1, len(c.Levels)) + min(1, len(c.Pooled))
	if c.Flagged {
		n++
	}
	return n
}

// put writes the features for a number, a result of find or a gap at the start of row, and returns the rest.
func (c *encodedColumn) put(row []float32, value float32) []float32 {
	width := c.width()
	clear(row[:width])
	if isGap(value) && c.Flagged {
		row[width-1] = 1
	}
	switch {
	case c.Levels == nil && isGap(value):
		row[0] = c.Fill
	case c.Levels == nil:
		row[0] = clipOutlier(value, c.Range)
	case isGap(value) && !c.Flagged:
		row[0] = 1
	case value >= 0:
		row[int(value)] = 1
	case value == unseen && len(c.Pooled) > 0:
		row[len(c.Levels)] = 1
	}
	return row[width:]
}
