package cluster

import (
	"cmp"
	"slices"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/stats"
)

// neighbour is a centroid and its squared distance from a row, in float32.
type neighbour struct {
	label   int32
	squared float32
}

// reach returns a float32 sum of squares above which a centroid is surely further than one at squared.
func (c *centroids) reach(squared float32) float32 {
	if limit := squared*square(square(c.margins.grow)) + 2*c.margins.floor; limit < ceiling {
		return limit
	}
	return infinity
}

// compare orders two neighbours of row as float64 does, and then by label.
func (c *centroids) compare(row []float32, a, b neighbour) int {
	switch {
	case b.squared > c.reach(a.squared):
		return -1
	case a.squared > c.reach(b.squared):
		return 1
	}
	exact := cmp.Compare(exactDistance(row, c.row(int(a.label))), exactDistance(row, c.row(int(b.label))))
	return cmp.Or(exact, cmp.Compare(a.label, b.label))
}

// neighbours returns the n centroids nearest to row, nearest first, or nil if it is not finite.
func (c *centroids) neighbours(row []float32, n int, s *scratch) []neighbour {
	if limit, _ := c.measure(row, &s.rowScratch); limit == infinity && stats.FirstNotFinite(row) >= 0 {
		return nil
	}
	squares, found := s.squares[:c.Rows], s.neighbours[:0]
	limit := c.reach(nthSmallest(append(s.values[:0], squares...), n))
	for j, squared := range squares {
		if squared <= limit {
			found = append(found, neighbour{int32(j), squared})
		}
	}
	return c.sorted(row, found)[:n]
}

func (c *centroids) sorted(row []float32, found []neighbour) []neighbour {
	slices.SortFunc(found, func(a, b neighbour) int { return c.compare(row, a, b) })
	return found
}

// neighbours is that of centroids, for the row at the given place of a batch that was scored against all groups.
func (s *screen) neighbours(row []float32, place, n int, w *scratch) []neighbour {
	r, ranges := &w.roundings[place], w.ranges[place*len(s.groups):][:len(s.groups)]
	if !r.usable() {
		return s.centroids.neighbours(row, n, w)
	}
	// Any n brackets limit the n-th distance. The best of each group are nearly as good as the best of all.
	highs := w.values[:0]
	if n <= len(ranges)*3/4+1 {
		for _, group := range ranges {
			highs = append(highs, group.high)
		}
	} else {
		for slot, low := range w.scores[place*s.slots():][:s.Rows] {
			highs = append(highs, low+2*s.terms[slot/mem.Line].errorBound(r, slot%mem.Line))
		}
	}
	limit := s.upperSquare(r, nthSmallest(highs, n)) - s.baseOf(r)
	w.shortlist = w.shortlist[:0]
	for g, group := range ranges {
		if group.low <= limit {
			s.shortlist(place, g, limit, &w.screenScratch)
		}
	}

	// The n likeliest are measured first, as their distances rule out most of the rest.
	lows := w.values[:0]
	for _, c := range w.shortlist {
		lows = append(lows, c.lower)
	}
	likely, rest := nthSmallest(lows, n), 0
	for at, c := range w.shortlist { // a partition without branches
		w.shortlist[at], w.shortlist[rest] = w.shortlist[rest], c
		rest += oneIf(c.lower <= likely)
	}
	found, furthest := s.appendMeasured(w.neighbours[:0], row, w.shortlist[:rest]), float32(0)
	for _, other := range found {
		furthest = max(furthest, other.squared)
	}
	rivals, reach, kept := w.shortlist[rest:], s.reach(furthest), 0
	for _, c := range rivals {
		rivals[kept] = c
		kept += oneIf(c.lower <= reach)
	}
	found = slices.DeleteFunc(s.appendMeasured(found, row, rivals[:kept]), func(other neighbour) bool { return other.squared > reach })
	return s.sorted(row, found)[:n]
}

// appendMeasured appends the candidates' distances from row.
func (s *screen) appendMeasured(found []neighbour, row []float32, list []candidate) []neighbour {
	for _, c := range list {
		found = append(found, s.neighbour(row, c.slot))
	}
	return found
}
