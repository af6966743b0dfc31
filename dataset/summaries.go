package dataset

import (
	"bytes"
	"io"
	"math"
	"slices"
)

// This file finds rows that sum up the others, by their names or by their numbers.

var summaryNames = [...]string{"subtotal", "total", "totals", "grand total", "sum", "average", "avg", "mean", "median"}

// summaries holds, for each of summaryNames, how many rows have had it, and the line of the last.
type summaries [len(summaryNames)]struct{ rows, line int }

func (s *summaries) add(name []byte, line int) {
	if len(name) == 0 || name[0] <= '9' { // numbers skip the search
		return
	}
	if name = bytes.TrimSuffix(name, []byte(":")); len(name) > 6 && bytes.EqualFold(name[:6], []byte("total ")) && name[6] >= 'a' {
		name = name[:5] // as in "Total sales", but not "Total Recall"
	}
	if i := slices.IndexFunc(summaryNames[:], func(n string) bool { return len(n) == len(name) && bytes.EqualFold([]byte(n), name) }); i >= 0 {
		s[i].rows, s[i].line = s[i].rows+1, line
	}
}

// summaryLines is how near the end a summary stands.
const summaryLines = 8

// atEnd returns io.EOF, unless the file has subtotals or ends in a summary. A name that recurs is a category.
func (s *summaries) atEnd(lastLine int) error {
	for i, seen := range s {
		if i == 0 && seen.rows > 0 || seen.rows == 1 && seen.line > lastLine-summaryLines {
			return errSummary().at("line", seen.line)
		}
	}
	return io.EOF
}

func errSummary() *Error {
	return failf("", "the row holds totals or averages of the others, not data; delete it")
}

// checkTotals finds a row of totals by its numbers, whatever its name. It is the first row or one of the last.
func (r *Reader) checkTotals(t *Table) error {
	x := t.X
	if r.text == nil {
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
		if matches >= 2 || matches == 1 && (to-from >= 8 || row == x.Rows-1) && r.text.nameColumn >= 0 {
			return r.locateRow(t, errSummary(), row)
		}
	}
	return nil
}
