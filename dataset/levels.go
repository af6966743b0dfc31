package dataset

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"github.com/simdml/simdml/mat"
)

// This file gathers the levels of a column that has text, and decides what the column is.

const (
	maxLevels   = 100     // the most levels of a column that get a feature each
	maxPooled   = 1000    // the most rare levels that an Encoding remembers
	maxDistinct = 1 << 16 // the most levels that are told apart while reading
)

// A dictionary numbers the distinct cells of a column. While a table is read, such
// a cell is stored in the matrix as a NaN whose low bits hold its number.
type dictionary struct {
	ids      map[string]int
	levels   []level
	isForced bool // Options.Categorical names the column
}

type level struct {
	text    string
	count   int
	firstAt int     // the first row of the matrix that has it
	number  float32 // a gap unless the text is a number
	feature float32 // as encodedColumn.find gives it
}

// The first two levels stand for a missing cell, and for all levels past maxDistinct.
const missingID, overflowID = 0, 1

func newDictionary(isForced bool) *dictionary {
	return &dictionary{map[string]int{}, []level{{number: gap, feature: gap}, {number: gap}}, isForced}
}

func boxID(id int) float32  { return math.Float32frombits(quietNaN | uint32(id)) }
func unboxID(v float32) int { return int(math.Float32bits(v) &^ quietNaN) }

// add returns what the matrix stores for a cell.
func (d *dictionary) add(text []byte, missingWords []string) float32 {
	if id, ok := d.ids[string(text)]; ok {
		return boxID(id)
	} else if isMissing(text, missingWords) {
		return gap
	}
	l := level{text: norm.NFC.String(string(text)), number: gap}
	if value, _, ok := parseNumber(text); ok {
		if l.number = float32(value); len(d.levels) > maxPooled && !d.isForced {
			return l.number // a column of numbers must not crowd out its stray words
		}
	}
	if len(d.levels) == maxDistinct {
		return boxID(overflowID)
	}
	id, ok := d.ids[l.text]
	if !ok {
		id, d.levels = len(d.levels), append(d.levels, l)
	}
	d.ids[l.text], d.ids[string(text)] = id, id
	return boxID(id)
}

// count counts the levels in column j of x, and turns into levels the numbers that were stored as such.
// It returns how many cells are numbers, and how many are words.
func (d *dictionary) count(x mat.Matrix, j int) (numbers, words int) {
	byNumber := map[float32]int{}
	for id, l := range d.levels {
		if d.levels[id].count = 0; !isGap(l.number) {
			byNumber[l.number] = id
		}
	}
	for i := range x.Rows {
		cell := &x.Row(i)[j]
		id := unboxID(*cell)
		if !isGap(*cell) || !isGap(d.levels[id].number) {
			numbers++
		} else if id != missingID {
			words++
		}
		if !isGap(*cell) {
			if id = cmp.Or(byNumber[*cell], overflowID); id == overflowID && len(d.levels) < maxDistinct {
				id, byNumber[*cell] = len(d.levels), len(d.levels)
				d.levels = append(d.levels, level{text: strconv.FormatFloat(float64(*cell), 'f', -1, 32), number: *cell})
			}
			*cell = boxID(id)
		}
		if d.levels[id].count++; d.levels[id].count == 1 {
			d.levels[id].firstAt = i
		}
	}
	return numbers, words
}

// used returns the levels that occur, commonest first.
func (d *dictionary) used() (levels []*level) {
	for id := overflowID + 1; id < len(d.levels); id++ {
		if d.levels[id].count > 0 {
			levels = append(levels, &d.levels[id])
		}
	}
	slices.SortFunc(levels, func(a, b *level) int { return cmp.Or(b.count-a.count, cmp.Compare(a.text, b.text)) })
	return levels
}

// amount matches a number with a currency or percent sign, or with spaces between its thousands.
var amount = regexp.MustCompile(`^[-+−(]?(\p{Sc}\pZ?-?[\d.,]+|[\d.,]+\pZ?[%\p{Sc}]|\d{1,3}([\pZ'’]\d{3})+([.,]\d+)?)\)?$`)

// strayWords returns the words of a column that is meant to hold numbers, or else nil. Text is meant where
// it is common and either varied, as in ticket numbers, or beside few numbers, as in 0, 1, 2, 3+.
func strayWords(levels []*level, numbers, words int) []*level {
	strays := slices.DeleteFunc(slices.Clone(levels), func(l *level) bool { return !isGap(l.number) })
	isRare := 20*words < numbers || words < 5 && words < numbers
	hasManyNumbers := len(levels)-len(strays) > 10
	areAmounts := len(levels) > 10 && !slices.ContainsFunc(strays, func(l *level) bool { return !amount.MatchString(l.text) })
	if isRare || areAmounts || hasManyNumbers && (len(strays) <= 5 || 10*words < numbers) {
		slices.SortFunc(strays, func(a, b *level) int { return a.firstAt - b.firstAt })
		return strays
	}
	return nil
}

// isFreeText reports whether the levels of a column with that many cells recur too seldom to learn from.
func isFreeText(levels []*level, cells int) bool {
	covered := 0
	for _, l := range levels[:min(len(levels), maxLevels)] {
		covered += l.count
	}
	return len(levels) == cells || len(levels) > 10 && 2*len(levels) > cells || 10*covered < cells
}

// chooseLevels gives a feature to each level that is common enough in a table of that many rows, and pools the rest.
func (d *dictionary) chooseLevels(c *encodedColumn, levels []*level, rows int) {
	least := min(1+rows/200, 10, levels[0].count)
	for _, l := range levels {
		l.feature = float32(len(c.Levels))
		if l.count >= least && len(c.Levels) < maxLevels {
			c.Levels = append(c.Levels, l.text)
		} else if len(c.Pooled) < maxPooled {
			c.Pooled = append(c.Pooled, l.text)
		}
	}
	d.levels[overflowID].feature = unseen
}
