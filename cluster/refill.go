package cluster

import (
	"cmp"
	"slices"
)

// assignAndRefill labels the rows, and returns how many labels changed. While
// clusters are empty it puts their centroids on far rows, and labels again.
func (l *lloyd) assignAndRefill() (moved int, refilled bool, err error) {
	for ; ; refilled = true {
		moved += l.assign()
		var empty []int
		for j := range l.tallies {
			if l.tallies[j].members == 0 {
				empty = append(empty, j)
			}
		}
		if err := l.ctx.Err(); err != nil || empty == nil {
			return moved, refilled, err
		}
		rows := l.furthestRows(l.centroids)
		if len(rows) == 0 { // every row is a centroid
			return moved, refilled, &TooFewPointsError{K: len(l.tallies), Distinct: len(l.tallies) - len(empty)}
		}
		for i, j := range empty[:min(len(empty), len(rows))] {
			l.place(j, l.x.Row(rows[i].row))
			l.tallies[j].changed = true
		}
	}
}

// farRow is the row of a cluster that lies furthest from its centroid.
type farRow struct {
	row      int
	distance float64
}

// furthestRows returns the farRow of each cluster that has more than one point, furthest first.
func (f *fit) furthestRows(c *centroids) []farRow {
	found := make([]farRow, c.Rows)
	for i, j := range f.labels {
		if d := exactDistance(f.x.Row(i), c.Row(int(j))); d > found[j].distance {
			found[j] = farRow{i, d}
		}
	}
	slices.SortStableFunc(found, func(a, b farRow) int { return cmp.Compare(b.distance, a.distance) })
	return slices.DeleteFunc(found, func(o farRow) bool { return o.distance == 0 })
}
