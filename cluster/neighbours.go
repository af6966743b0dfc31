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

// nthSmallest returns the n-th smallest of values, counted from 1, and may reorder them.
func nthSmallest(values []float32, n int) float32 {
	if len(values) <= 32 { // counting is quicker than branches that cannot be predicted
		nth := infinity
		for _, v := range values {
			rank := 0
			for _, other := range values {
				rank += oneIf(other <= v)
			}
			nth = min(nth, [2]float32{infinity, v}[oneIf(rank >= n)])
		}
		return nth
	}
	// The smallest so far form a max-heap, so most of the others cost one comparison.
	heap := values[:n]
	siftDown := func(at int, v float32) {
		for child := 2*at + 1; child < n; at, child = child, 2*child+1 {
			child += oneIf(heap[min(child+1, n-1)] > heap[child])
			if heap[child] <= v {
				break
			}
			heap[at] = heap[child]
		}
		heap[at] = v
	}
	for at := n/2 - 1; at >= 0; at-- {
		siftDown(at, heap[at])
	}
	for _, v := range values[n:] {
		if v < heap[0] {
			siftDown(0, v)
		}
	}
	return heap[0]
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
	likely, found, reach := nthSmallest(lows, n), w.neighbours[:0], float32(0)
	for _, c := range w.shortlist {
		if c.lower <= likely {
			found = append(found, s.neighbour(row, c.slot))
			reach = max(reach, s.reach(found[len(found)-1].squared))
		}
	}
	for _, c := range w.shortlist {
		if c.lower > likely && c.lower <= reach {
			if other := s.neighbour(row, c.slot); other.squared <= reach {
				found = append(found, other)
			}
		}
	}
	return s.sorted(row, found)[:n]
}
