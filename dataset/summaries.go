package dataset

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"slices"
	"strings"
)

// This file finds rows that read as data but are not: a header of numbers, and rows that sum up the others.

// summaries follows the names of rows, for those at the end with names such as Total.
type summaries struct {
	seen     [len(summaryNames)]int
	name     int // an index into summaryNames
	subtotal int // the line of the first subtotal, which is a summary wherever it stands
	line     int // where the summaries since the last other row start, or 0
}

// summaryNames starts with those that mark a summary by themselves. The rest may be
// ordinary words or names, and only carry a summary on.
var summaryNames = [...]string{"subtotal", "total", "totals", "grand total", "sum", "average", "avg", "mean", "median",
	"min", "max", "minimum", "maximum", "count", "std", "stdev", "sd"}

const sureSummaryNames = 9

func (s *summaries) add(cell []byte, line int) {
	name := -1
	if len(cell) > 1 && cell[0] > '9' { // numbers skip the search
		word := bytes.TrimSuffix(cell, []byte(":"))
		if first, _, _ := bytes.Cut(word, []byte(" ")); bytes.EqualFold(first, []byte("total")) {
			word = first // as in "Total sales"
		}
		name = slices.IndexFunc(summaryNames[:], func(name string) bool { return len(name) == len(word) && strings.EqualFold(name, string(word)) })
	}
	if name == 0 {
		s.subtotal = cmp.Or(s.subtotal, line)
	}
	if name < 0 {
		s.line = 0
	} else if s.seen[name]++; s.line == 0 && name < sureSummaryNames {
		s.name, s.line = name, line
	}
}

// atEnd returns io.EOF, unless the file ended in a summary. A name that recurs is a category.
func (s *summaries) atEnd() error {
	if s.subtotal > 0 || s.line > 0 && s.seen[s.name] == 1 {
		return errSummary().at("line", cmp.Or(s.subtotal, s.line))
	}
	return io.EOF
}

func errSummary() *Error {
	return failf("", "the row holds totals or averages of the others, not data; delete it")
}

// checkTotals finds a row of totals by its numbers, whatever its name. It is the first row or one of the last.
func (r *Reader) checkTotals(t *Table) error {
	x := t.X
	if !r.isText {
		return nil
	}
	for _, row := range []int{0, x.Rows - 4, x.Rows - 3, x.Rows - 2, x.Rows - 1} {
		from, to := 0, row
		if row == 0 {
			from, to = 1, x.Rows
		}
		matches := 0
		for j := 0; j < x.Cols && to-from >= 3 && matches >= 0; j++ {
			total, sum, terms := float64(x.Row(row)[j]), 0.0, 0
			for i := from; i < to && math.Abs(sum) <= 2*math.Abs(total); i++ { // most columns end this at once
				if v := x.Row(i)[j]; v != 0 && !isGap(v) {
					sum, terms = sum+float64(v), terms+1
				}
			}
			if math.Abs(sum-total) > 1e-6*math.Abs(total) { // false for a gap
				matches = -1
			} else if terms >= 3 && !math.IsNaN(total) {
				matches++
			}
		}
		// In a small table, one column can add up by chance.
		if matches >= 2 || matches == 1 && (to-from >= 8 || row == x.Rows-1) && len(r.textColumns) > 0 {
			return r.locateRow(t, errSummary(), row)
		}
	}
	return nil
}

// checkFirstRow refuses a first row whose numbers all differ, and all lie far from the rest of their columns.
func (r *Reader) checkFirstRow(t *Table) error {
	x := t.X
	if !r.isText || r.names != nil || r.opts.Header != DetectHeader || x.Rows < 3 || t.rowAsRead(0) != 0 {
		return nil
	}
	names := slices.DeleteFunc(slices.Clone(x.Row(0)), isGap)
	inOrder := len(names) >= 3 && isMonotonic(names)
	isYear := len(names) == 1 && names[0] >= 1900 && names[0] <= 2100 && names[0] == float32(int(names[0]))
	if x.Rows == 3 && !inOrder || len(names) < 2 && !isYear {
		return nil
	}
	for j, name := range x.Row(0) {
		low, high := float32(math.Inf(1)), float32(math.Inf(-1))
		for i := 1; i < x.Rows && !isGap(name); i++ {
			if v := x.Row(i)[j]; !isGap(v) {
				low, high = min(low, v), max(high, v)
			}
			// Numbers in order, such as wavelengths, are a header on less evidence.
			isApart := x.Rows > 3 && (max(name-high, low-name) > 3*(high-low) || name > 0 && 10*name < low)
			if name-high <= 10*(high-low) && !(inOrder && isApart) {
				return nil
			}
		}
	}
	if slices.Sort(names); !isMonotonic(names) {
		return nil
	}
	return r.locateRow(t, failf("Header", "the numbers are unlike all below them, so the line could be a header"), 0)
}

// isMonotonic reports whether values rise at every step, or fall at every step.
func isMonotonic[T float32 | float64](values []T) bool {
	for i := 1; i < len(values); i++ {
		if values[i] == values[i-1] || (values[i] > values[i-1]) != (values[1] > values[0]) {
			return false
		}
	}
	return true
}
