package cluster

import (
	"slices"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/mat"
)

// firstRows holds 0, 1, 2 and so on, for use as a list of consecutive rows.
var firstRows = func() (rows [chunkRows]int32) {
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}()

// firstForm returns the form that is quicker when it leaves little in doubt.
func firstForm(cols int) int {
	if cols == 1 || cols == 2 && isa.Active == isa.AVX512 {
		return direct
	}
	return expanded
}

// change records the earlier label of a row that a search may have relabelled.
type change struct{ row, before int32 }

// search labels the given rows of x, whose indexes rise and are below chunkRows. It tries the given
// form, then the direct one for the rows left in doubt, and then the rest one by one.
//
// It sets slack[i] so that every other centroid is further from row i by more than that, and lists in
// s.changes at least the rows whose labels changed. It returns the form to try first next time.
func (c *centroids) search(x mat.Matrix, rows, labels []int32, slack []float32, form int, s *scratch) (next int) {
	s.changes, next = s.changes[:0], form
	fewRows := tileWidth() / 6 // so few are quicker to search one by one than as a tile
	if len(rows) <= fewRows {
		for _, i := range rows {
			s.changes = append(s.changes, change{i, labels[i]})
		}
	}
	for first := form; form <= direct && len(rows) > fewRows; form++ {
		p, listed, doubtful := c.panel(form), len(s.changes), s.doubtful[:0]
		for batch := range slices.Chunk(rows, batchRows) {
			s.score(&x, batch, p, rankOnly, nil, 0)
			s.changes = s.ranks.scatter(batch, labels, slack, s.changes)
		}
		for _, c := range s.changes[listed:] {
			if !(slack[c.row] > 0) {
				doubtful = append(doubtful, c.row)
			}
		}
		if form > first { // these rows are listed already
			s.changes = s.changes[:listed]
		} else if len(doubtful) > batchRows/8+len(rows)/3 {
			next = direct
		}
		rows = doubtful
	}
	for _, i := range rows {
		labels[i], slack[i] = c.nearest(x.Row(int(i)), &s.rowScratch), 0
	}
	return next
}

// scatter copies out the results for a batch of rows. It appends those that moved
// or are in doubt to changes, which has room for all.
//
//go:noinline
func (r *ranking) scatter(rows, labels []int32, slack []float32, changes []change) []change {
	found, gaps, n := r.label[:len(rows)], r.slack[:len(rows)], len(changes)
	slack, changes = slack[:len(labels)], changes[:cap(changes)]
	for lane, i := range rows {
		label, gap, before := found[lane], gaps[lane], labels[i]
		labels[i], slack[i], changes[n] = label, gap, change{i, before}
		n += oneIf(label != before) | oneIf(!(gap > 0))
	}
	return changes[:n]
}
