package dataset

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/simdml/simdml/mat"
)

// A dictionary numbers the distinct texts of a column, which are its levels. While a table is
// read, such a cell is stored among the floats as a NaN whose low bits hold the level's number.
type dictionary struct {
	ids        map[string]int
	levels     []level
	marker     string // the first word that was read as a missing value
	maxNumbers int    // past this many levels, numbers are stored as they are, and so cannot crowd out a stray word
}

type level struct {
	cell
	text    string
	count   int
	firstAt int     // the first row that has it
	feature float32 // what it becomes: the index of a class, or a result of encodedColumn.find
}

// maxDistinct is the most levels that are told apart.
const maxDistinct = 1 << 16

// The first two levels stand for a missing cell, and for all levels past maxDistinct.
const missingID, overflowID = 0, 1

func newDictionary(maxNumbers int) *dictionary {
	levels := []level{{cell: cell{kind: missing}, feature: gap}, {cell: cell{kind: word}, feature: unseen}}
	return &dictionary{ids: map[string]int{}, levels: levels, maxNumbers: maxNumbers}
}

const quietNaN = 0x7fc00000

// gap stands for a missing cell among floats.
var gap = boxID(missingID)

// isGap reports whether v is no number: a missing cell, or a level.
func isGap(v float32) bool { return v != v }

func boxID(id int) float32  { return math.Float32frombits(quietNaN | uint32(id)) }
func unboxID(v float32) int { return int(math.Float32bits(v) &^ quietNaN) }

func (d *dictionary) isFull() bool { return len(d.levels) > d.maxNumbers+overflowID+1 }

// add returns the float that stands for a cell.
func (d *dictionary) add(text []byte, n *notation) float32 {
	if id, ok := d.ids[string(text)]; ok {
		return boxID(id)
	}
	c, _ := n.classify(text)
	if c.kind == missing {
		if d.marker == "" {
			d.marker = string(text)
		}
		return gap
	} else if c.kind == number && d.isFull() {
		return float32(c.value)
	}
	return d.insert(string(text), c)
}

func (d *dictionary) insert(text string, c cell) float32 {
	if len(d.levels) == maxDistinct {
		return boxID(overflowID)
	}
	normal := norm.NFC.String(text)
	id, ok := d.ids[normal]
	if !ok {
		id, d.levels = len(d.levels), append(d.levels, level{cell: c, text: normal})
	}
	d.ids[normal], d.ids[text] = id, id
	return boxID(id)
}

// count counts the levels in column j of x. It returns how many cells are numbers, and how many are words.
func (d *dictionary) count(x mat.Matrix, j int) (numbers, words int) {
	for id := range d.levels {
		d.levels[id].count = 0
	}
	var cells [word + 1]int
	for i := range x.Rows {
		v := x.Data[i*x.Stride+j]
		if !isGap(v) {
			cells[number]++
			continue
		}
		l := &d.levels[unboxID(v)]
		if l.count++; l.count == 1 {
			l.firstAt = i
		}
		cells[l.kind]++
	}
	return cells[number], cells[word]
}

// adoptNumbers turns into levels the numbers in column j of x that were stored as they are, and counts again.
func (d *dictionary) adoptNumbers(x mat.Matrix, j int) {
	byValue := map[float32]float32{}
	for id, l := range d.levels {
		if l.kind == number {
			byValue[float32(l.value)] = boxID(id)
		}
	}
	for i := range x.Rows {
		if v := &x.Row(i)[j]; !isGap(*v) {
			if _, ok := byValue[*v]; !ok && len(d.levels) < maxDistinct {
				byValue[*v] = d.insert(strconv.FormatFloat(float64(*v), 'f', -1, 32), cell{number, float64(*v)})
			}
			*v = cmp.Or(byValue[*v], boxID(overflowID))
		}
	}
	d.count(x, j)
}

// replace puts in the place of each level among cells what it is to become.
func (d *dictionary) replace(cells []float32, with func(*level) float32) {
	for i, v := range cells {
		if isGap(v) {
			cells[i] = with(&d.levels[unboxID(v)])
		}
	}
}

// used returns the levels that were counted, commonest first.
func (d *dictionary) used() (levels []*level) {
	for id := overflowID + 1; id < len(d.levels); id++ {
		if d.levels[id].count > 0 {
			levels = append(levels, &d.levels[id])
		}
	}
	slices.SortFunc(levels, func(a, b *level) int { return cmp.Or(b.count-a.count, cmp.Compare(a.text, b.text)) })
	return levels
}

func byFirstRow(a, b *level) int { return a.firstAt - b.firstAt }

func wordsAmong(levels []*level) []*level {
	return slices.DeleteFunc(slices.Clone(levels), func(l *level) bool { return l.kind != word })
}

// errorsAt returns an error at the first cell of each of the first few levels. The format takes the level's text, then args.
func (r *Reader) errorsAt(t *Table, levels []*level, column int, option, format string, args ...any) (errs []error) {
	slices.SortFunc(levels, byFirstRow)
	for _, l := range levels[:min(len(levels), maxListed)] {
		errs = append(errs, r.locateIn(t, failf(option, format, append([]any{l.text}, args...)...), l.firstAt, column))
	}
	return errs
}

// checkUTF8 refuses levels that a model's file cannot hold.
func (r *Reader) checkUTF8(t *Table, levels []*level, column int) []error {
	invalid := slices.DeleteFunc(slices.Clone(levels), func(l *level) bool { return utf8.ValidString(l.text) })
	return r.errorsAt(t, invalid, column, "", "%.40q is not UTF-8; save the file in that encoding")
}
