package dataset

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/simdml/simdml/mat"
)

// This file learns an Encoding. The table is read once, with one value for each cell,
// and a second matrix is made only if the features differ from the columns.

// gatherRow reads the current row with its gaps and its text.
func (r *Reader) gatherRow(dst []float32) {
	if !r.hasDictionary && r.fill(dst, r.columns) {
		return
	}
	for i, column := range r.columns {
		if r.dictionaries[i] == nil {
			c, err := r.cell(column)
			if err != nil {
				r.problems = append(r.problems, err)
			}
			if dst[i] = gap; err == nil && c.kind == number {
				dst[i] = float32(c.value)
			}
			if c.kind != word {
				continue
			}
			r.dictionaries[i], r.hasDictionary = newDictionary(false), true
		}
		dst[i] = r.dictionaries[i].add(r.src.text(column), r.opts.Missing)
	}
}

// An extent sums up a column of numbers.
type extent struct {
	low, high float32
	gaps      int
}

func extents(x mat.Matrix) []extent {
	all := slices.Repeat([]extent{{low: math.MaxFloat32, high: -math.MaxFloat32}}, x.Cols)
	for i := range x.Rows {
		row := x.Row(i)
		for j := range all[:len(row)] {
			if e, v := &all[j], row[j]; v >= e.low && v <= e.high {
				continue
			} else if isGap(v) {
				e.gaps++
			} else {
				e.low, e.high = min(e.low, v), max(e.high, v)
			}
		}
	}
	return all
}

var identifierName = regexp.MustCompile(`(?i:(^|\PL)(id|no|nr|number|index|key)\.?$|^id\PL)|\p{Ll}I[dD]$`)

// isIdentifier reports whether column j of x holds whole numbers that seldom
// recur, and either counts the rows or is named like an identifier.
func isIdentifier(x mat.Matrix, j int, name string, e extent) bool {
	rows := float32(x.Rows)
	counts := x.Rows >= 20 && e.gaps == 0 && e.low >= 0 && e.low <= rows/4 && e.high-e.low >= rows-1 && e.high <= 1.5*rows
	if !counts && (x.Rows < 3 || !identifierName.MatchString(name)) {
		return false
	}
	values := sortedSample(x, j, x.Rows)
	if slices.ContainsFunc(values, func(v float32) bool { return float64(v) != math.Trunc(float64(v)) }) {
		return false
	}
	// Past 2²⁴, distinct numbers can round to one float32.
	return e.high > 1<<24 || 10*len(slices.Compact(values)) >= 9*len(values)
}

// chooseFeatures returns the columns of t.X that become features. It notes those left out, and adds to r.problems.
func (r *Reader) chooseFeatures(t *Table, all []extent) (chosen []int) {
	var empty, text, identifiers, freeText columnList
	var identifier int
	for j, column := range r.columns {
		d, name := r.dictionaries[j], ""
		if r.names != nil {
			name = r.names[column]
		}
		if d == nil {
			if all[j].gaps == t.X.Rows {
				empty.add(r, j, "")
			} else if !r.isNumeric[column] && r.isText && isIdentifier(t.X, j, name, all[j]) {
				identifiers.add(r, j, "")
				identifier = j
			} else {
				chosen = append(chosen, j)
			}
			continue
		}
		numbers, words := d.count(t.X, j)
		levels := d.used()
		isFree := isFreeText(levels, numbers+words)
		strays := strayWords(levels, numbers, words)
		if r.isNumeric[column] {
			strays = strayWords(levels, math.MaxInt, words)
		} else if d.isForced || isFree && identifierName.MatchString(name) {
			strays = nil
		}
		switch {
		case len(strays) > 0:
			for _, l := range strays[:min(len(strays), maxListed)] {
				r.problems = append(r.problems, r.locateIn(t, failf("Missing", "%.40q is text in a column of numbers: correct it, or have it read as missing", l.text), l.firstAt, column))
			}
		case len(levels) == 0 || len(levels) == 1 && numbers+words == t.X.Rows && !d.isForced:
			empty.add(r, j, "")
		case r.opts.NumbersOnly:
			text.add(r, j, "")
		case isFree && !d.isForced:
			freeText.add(r, j, "")
		default:
			chosen = append(chosen, j)
		}
	}
	if len(chosen) == 0 && len(identifiers) == 1 { // with nothing else to go by, a count is the feature
		chosen, identifiers = []int{identifier}, nil
	}
	t.Notes = slices.Concat(t.Notes, identifiers.note("Numeric", "left out as identifiers"), text.note("", "left out as text"),
		freeText.note("Categorical", "left out as free text or identifiers"), empty.note("", "left out as empty or constant"))
	return chosen
}

// learn sets t.Encoding, and turns t.X into features.
func (r *Reader) learn(t *Table, target *target) error {
	all := extents(t.X)
	chosen := r.chooseFeatures(t, all)
	used := make([]bool, r.width)
	for _, j := range chosen {
		used[r.columns[j]] = true
	}
	if r.problems = append(r.problems, r.roundingErrors(func(column int) bool { return used[column] })...); len(r.problems) > 0 {
		return nil
	} else if len(chosen) == 0 {
		return failf("Categorical", "no column is left to be a feature: all are text, identifiers or empty")
	}
	if r.opts.SkipIncomplete || r.opts.NumbersOnly {
		if err := r.dropIncomplete(t, target, chosen, all); err != nil {
			return err
		}
	}
	s := storedEncoding{Named: r.names != nil, TableWidth: r.width, NumbersOnly: r.opts.NumbersOnly, Decimal: byte(r.opts.Decimal), Missing: r.opts.Missing}
	if r.target != nil {
		s.Target, s.TargetPosition = r.nameOf(r.target.column), r.target.column+1
	}
	var oneHot, filled columnList
	for _, j := range chosen {
		c, gaps := r.learnColumn(t, j, all[j])
		c.Flagged = gaps >= max(2, min(t.X.Rows/100, 100)) // fewer would be learned by heart
		if len(c.Pooled) > 0 {
			oneHot.add(r, j, plural(len(c.Levels), "level")+", rare ones pooled")
		} else if c.Levels != nil {
			oneHot.add(r, j, plural(len(c.Levels), "level"))
		}
		filled.addCount(r, j, gaps)
		s.Columns = append(s.Columns, c)
	}
	t.Notes = slices.Concat(t.Notes, oneHot.note("", "one-hot encoded"), filled.note("", "missing cells filled"))
	t.Encoding = newEncoding(s)
	if s.Named || len(chosen) < r.width || t.Encoding.width > len(chosen) || r.hasDictionary {
		t.Features = t.Encoding.featureNames()
	}
	if t.Encoding.width == t.X.Cols && len(chosen) == t.X.Cols && len(oneHot)+len(filled) == 0 {
		return nil
	}
	return r.expand(t, chosen)
}

// dropIncomplete drops the rows with a gap in a chosen column, and brings all up to date.
func (r *Reader) dropIncomplete(t *Table, target *target, chosen []int, all []extent) error {
	rows := t.X.Rows
	var gappy columnList
	for _, j := range chosen {
		if d := r.dictionaries[j]; d != nil {
			all[j].gaps = d.levels[missingID].count
		}
		gappy.addCount(r, j, all[j].gaps)
	}
	if len(gappy) == 0 {
		return nil
	}
	t.keepRows(target, func(row []float32, _ int) bool {
		return !slices.ContainsFunc(chosen, func(j int) bool { return math.Float32bits(row[j]) == quietNaN })
	})
	if t.X.Rows == 0 || 2*t.X.Rows < rows && !r.opts.SkipIncomplete {
		return gappy.note("Ignore", fmt.Sprintf("%d of %d rows are incomplete, with missing cells in", rows-t.X.Rows, rows))[0]
	}
	copy(all, extents(t.X))
	for _, j := range chosen {
		if d := r.dictionaries[j]; d != nil {
			d.count(t.X, j)
		}
	}
	return nil
}

// learnColumn describes column j of t.X, clips its outliers, and counts its gaps.
func (r *Reader) learnColumn(t *Table, j int, e extent) (c encodedColumn, gaps int) {
	column := r.columns[j]
	c.Name, c.Position = r.nameOf(column), column+1
	if d := r.dictionaries[j]; d != nil {
		levels := d.used()
		if i := slices.IndexFunc(levels, func(l *level) bool { return !utf8.ValidString(l.text) }); i >= 0 {
			r.problems = append(r.problems, r.locateIn(t, errNotUTF8(levels[i].text), levels[i].firstAt, column))
		}
		d.chooseLevels(&c, levels, t.X.Rows)
		return c, d.levels[missingID].count
	} else if r.opts.NumbersOnly {
		return c, 0
	}
	size := t.X.Rows
	if e.gaps == 0 { // sorting whole columns would take longer than reading them
		size = max(50, sampledValues/t.X.Cols)
	}
	sample := sortedSample(t.X, j, size)
	c.Fill = sample[len(sample)/2]
	if !r.isNumeric[column] {
		c.Range = rangeWithoutOutliers(t.X, j, sample, e)
		clipOutliers(t, t.X, j, c.Range, func(e *Error, row int) *Error { return r.locateIn(t, e, row, column) })
	}
	return c, e.gaps
}

// sampledValues is about how many cells of a table are sorted to find the medians.
const sampledValues = 1 << 15

// expand replaces t.X with the features of its chosen columns.
func (r *Reader) expand(t *Table, chosen []int) error {
	cells, width := t.X, t.Encoding.width
	if cells.Rows > MaxValues/width {
		return errTooLarge()
	}
	if width > cells.Cols {
		t.X = mat.New(cells.Rows, width)
	} else {
		t.X = mat.View(cells.Rows, width, cells.Data[:cells.Rows*width])
	}
	row := make([]float32, cells.Cols) // a copy, since rows that do not grow are rewritten in place
	for i := range cells.Rows {
		copy(row, cells.Row(i))
		dst := t.X.Row(i)
		for k, j := range chosen {
			value := row[j]
			if d := r.dictionaries[j]; d != nil {
				value = d.levels[unboxID(value)].feature
			}
			dst = t.Encoding.stored.Columns[k].put(dst, value)
		}
	}
	return nil
}
