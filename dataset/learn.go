package dataset

import (
	"fmt"
	"math"
	"slices"

	"github.com/simdml/simdml/mat"
)

// This file learns an Encoding. The table is read once, with one value for each cell,
// and a second matrix is made only if the features differ from the columns.

// gatherRow reads the current row with its gaps and its text.
func (r *Reader) gatherRow(dst []float32) error {
	if !r.hasDictionary && r.src.fill(dst, r.columns) {
		return nil
	}
	for i, column := range r.columns {
		if r.dictionaries[i] == nil {
			c, err := r.cell(column)
			if e, ok := err.(*Error); ok && !e.isLocal {
				return err
			} else if err != nil {
				r.problems = append(r.problems, err)
			}
			if dst[i] = gap; err == nil && c.kind == number {
				dst[i] = float32(c.value)
			}
			if c.kind != word {
				continue
			}
			r.dictionaries[i], r.hasDictionary = newDictionary(maxPooled), true
		}
		dst[i] = r.dictionaries[i].add(r.src.text(column), &r.notation)
	}
	return nil
}

// An extent sums up a column of numbers.
type extent struct {
	low, high float32
	gaps      int
}

func extents(x mat.Matrix) []extent {
	all := slices.Repeat([]extent{{low: math.MaxFloat32, high: -math.MaxFloat32}}, x.Cols)
	for i := range x.Rows {
		row := x.Data[i*x.Stride:][:x.Cols]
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

// learn sets t.Encoding, and turns t.X into features.
func (r *Reader) learn(t *Table) error {
	all := extents(t.X)
	chosen := r.chooseFeatures(t, all)
	isUsed := func(column int) bool {
		j, isFeature := slices.BinarySearch(r.columns, column)
		_, isChosen := slices.BinarySearch(chosen, j)
		return isFeature && isChosen
	}
	if r.problems = append(r.problems, r.roundingErrors(isUsed)...); len(r.problems) > 0 {
		return nil
	}
	if r.opts.SkipIncomplete || r.opts.NumbersOnly {
		if err := r.dropIncomplete(t, chosen, all); err != nil {
			return err
		}
	}
	s := storedEncoding{Named: r.names != nil, TableWidth: r.width, NumbersOnly: r.opts.NumbersOnly, Decimal: byte(r.opts.Decimal), Missing: r.opts.Missing}
	if r.target != nil {
		s.Target, s.TargetPosition = r.nameOf(r.target.column), r.target.column+1
	}
	var units map[int]string
	if r.text != nil {
		s.Mark, units = r.text.mark, r.text.units
	}
	var oneHot, filled, marked columnList
	for _, j := range chosen {
		c, gaps := r.learnColumn(t, j, all[j])
		c.Unit = units[r.columns[j]]
		c.Flagged = gaps >= max(2, min(t.X.Rows/100, 100)) // fewer would be learned by heart
		if len(c.Pooled) > 0 {
			oneHot.add(r, j, plural(len(c.Levels), "level")+", rare ones pooled")
		} else if c.Levels != nil {
			oneHot.add(r, j, plural(len(c.Levels), "level"))
		}
		filled.addCount(r, j, gaps)
		if d := r.dictionaries[j]; d != nil && d.marker != "" { // NA may be a level, such as North America
			marked.add(r, j, d.marker)
		}
		s.Columns = append(s.Columns, c)
	}
	t.Notes = slices.Concat(t.Notes, oneHot.note("", "one-hot encoded"), filled.note("", "missing cells filled"),
		marked.note("Missing", "words read as missing among text"))
	t.Encoding = newEncoding(s)
	if len(chosen) == t.X.Cols && len(oneHot)+len(filled) == 0 {
		return nil
	}
	t.Features = t.Encoding.featureNames()
	return r.expand(t, chosen)
}

// dropIncomplete drops the rows with a gap in a chosen column, and brings all up to date.
func (r *Reader) dropIncomplete(t *Table, chosen []int, all []extent) error {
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
	t.keepRows(r.target, func(row []float32, _ int) bool {
		return !slices.ContainsFunc(chosen, func(j int) bool { return isGap(row[j]) && unboxID(row[j]) == missingID })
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
	if c.Position = column + 1; r.names != nil {
		c.Name = r.names[column]
	}
	if d := r.dictionaries[j]; d != nil {
		levels := d.used()
		r.problems = append(r.problems, r.checkUTF8(t, levels, column)...)
		c.chooseLevels(levels, t.X.Rows)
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
		c.Range = r.clipOutliers(t, t.X, j, column, sample, e)
	}
	return c, e.gaps
}

const (
	maxLevels = 100  // the most levels of a column that get a feature each
	maxPooled = 1000 // the most rare levels that an Encoding remembers
)

// chooseLevels gives a feature to each level that is common enough in a table of that many rows, and pools the rest.
func (c *encodedColumn) chooseLevels(levels []*level, rows int) {
	least := min(1+rows/200, 10, levels[0].count)
	for _, l := range levels {
		// A rare spelling of a common level is a slip, but Aa may be meant beside aa.
		if l.feature = c.find([]byte(l.text)); l.feature != unseen && 10*l.count <= levels[int(l.feature)].count {
			continue
		}
		l.feature = float32(len(c.Levels))
		if l.count >= least && len(c.Levels) < maxLevels {
			c.Levels = append(c.Levels, l.text)
		} else if len(c.Pooled) < maxPooled {
			c.Pooled = append(c.Pooled, l.text)
		}
	}
}

// sampledValues is about how many cells of a table are sorted to find the medians.
const sampledValues = 1 << 13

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
