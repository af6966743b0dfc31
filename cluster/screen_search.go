package cluster

import (
	"math/bits"

	"github.com/simdml/simdml/mat"
)

// screenedRows is a chunk of rows for the screen to label, and where its results go.
type screenedRows struct {
	x         mat.Matrix
	quantized quantizedRows
	labels    []int32
	upper     []float32 // for each row, at least the distance to its centroid
	lower     []float32 // [row][group], at most the distance to any other centroid of the group
}

// doubt is a row whose candidates must be measured.
type doubt struct {
	row int32
	end int32 // of its candidates in the shortlist, where they follow those of the doubt before
}

// mostCandidates is the longest shortlist that is quicker to measure than a float32 search of all centroids.
func (s *screen) mostCandidates() int { return 4 + s.Rows/16 }

// search labels a batch of rising rows, each with its nearest centroid in the groups of w.wanted,
// and renews its bounds for those groups. It appends to unresolved the rows that it cannot narrow down.
func (s *screen) search(c *screenedRows, rows, unresolved []int32, w *screenScratch) []int32 {
	s.score(c.quantized, rows, w)
	for place, i := range rows {
		start := len(w.shortlist)
		if w.roundings[place].usable() && s.usable {
			s.narrow(c, i, place, w)
		}
		switch n := len(w.shortlist) - start; {
		case n == 1:
			c.labels[i], w.shortlist = s.order[w.shortlist[start].slot], w.shortlist[:start]
		case n == 0 || n > s.mostCandidates():
			c.upper[i], w.shortlist, unresolved = infinity, w.shortlist[:start], append(unresolved, i)
		default:
			s.addDoubt(c, i, w)
		}
	}
	s.settleDoubts(c, w)
	return unresolved
}

// narrow appends to w.shortlist the centroids that may be nearest to row i, at the given place of
// the batch. It bounds the distance to the nearest, and those to the centroids that it rules out.
func (s *screen) narrow(c *screenedRows, i int32, place int, w *screenScratch) {
	r, ranges, least := &w.roundings[place], w.ranges[place*len(s.groups):][:len(s.groups)], float32(ceiling)
	for left := w.wanted[place]; left != 0; left &= left - 1 {
		least = min(least, ranges[bits.TrailingZeros64(left)].high)
	}
	squared, base, lower := s.upperSquare(r, least), s.baseOf(r), c.lower[int(i)*len(ranges):][:len(ranges)]
	c.upper[i] = root(squared) * s.margins.grow
	for left := w.wanted[place]; left != 0; left &= left - 1 {
		g := bits.TrailingZeros64(left)
		low := ranges[g].low
		if low <= squared-base {
			low = s.shortlist(place, g, squared-base, w)
		}
		lower[g] = s.margins.lower(low + base)
	}
}

// addDoubt gives row i the candidates at the end of the shortlist. It is measured
// a few doubts later, so that it can arrive from memory meanwhile.
func (s *screen) addDoubt(c *screenedRows, i int32, w *screenScratch) {
	touch(c.x.Row(int(i)))
	if w.doubts = append(w.doubts, doubt{i, int32(len(w.shortlist))}); len(w.doubts) == mostDoubts {
		s.settleDoubts(c, w)
	}
}

// settleDoubts decides the rows that are waiting, and fetches each while it measures the one before.
func (s *screen) settleDoubts(c *screenedRows, w *screenScratch) {
	start := int32(0)
	for n, d := range w.doubts {
		if n+1 < len(w.doubts) {
			fetch(c.x.Row(int(w.doubts[n+1].row)))
		}
		s.decide(c, d.row, w.shortlist[start:d.end])
		start = d.end
	}
	w.measured += len(w.shortlist)
	w.doubts, w.shortlist = w.doubts[:0], w.shortlist[:0]
}

// decide labels row i with the nearest of the candidates, which it measures in float32
// and, if they nearly tie, in float64. Each of the others lowers its bound.
func (s *screen) decide(c *screenedRows, i int32, list []candidate) {
	first := 0
	for n := range list {
		if list[n].lower < list[first].lower {
			first = n
		}
	}
	list[0], list[first] = list[first], list[0] // the likeliest goes first, as it may rule out the rest
	row, lower, bestSlot := c.x.Row(int(i)), c.lower[int(i)*len(s.groups):], list[0].slot
	best := s.neighbour(row, bestSlot)
	for _, other := range list[1:] {
		if other.lower <= s.reach(best.squared) {
			measured := s.neighbour(row, other.slot)
			if s.compare(row, measured, best) < 0 {
				best, measured, bestSlot, other.slot = measured, best, other.slot, bestSlot
			}
			other.lower = measured.squared - underflow
		}
		g := uint32(other.slot) / uint32(s.groupSize)
		lower[g] = min(lower[g], s.margins.lower(other.lower))
	}
	c.labels[i], c.upper[i] = best.label, root(best.squared+s.margins.floor)*s.margins.grow
}

// neighbour measures a row against the centroid in a slot.
func (s *screen) neighbour(row []float32, slot int32) neighbour {
	return neighbour{s.order[slot], mat.SquaredDistance(row, s.row(int(s.order[slot])))}
}

// startBatch returns the rows of x as bytes, and asks for all groups for each.
func (s *screen) startBatch(x mat.Matrix, w *screenScratch) quantizedRows {
	w.reserve(s)
	w.quantized.reserve(w.batch, x.Cols)
	s.rows.quantizeRows(w.quantized, x, x.Rows, w.mixed)
	fill(w.wanted[:x.Rows], s.allGroups())
	return w.quantized
}

// searchAll labels the rows of x, which keep no bounds, and returns those that it cannot narrow down.
func (s *screen) searchAll(x mat.Matrix, labels []int32, w *scratch) (unresolved []int32) {
	length, unresolved := s.batchLength(), w.unresolved[:0]
	w.values = atLeast(w.values, length*len(s.groups))
	for first := 0; first < x.Rows; first += length {
		batch, listed := x.Slice(first, min(first+length, x.Rows), 0, x.Cols), len(unresolved)
		rows := screenedRows{batch, s.startBatch(batch, &w.screenScratch), labels[first:], w.slack, w.values}
		unresolved = s.search(&rows, firstRows[:batch.Rows], unresolved, &w.screenScratch)
		for n := listed; n < len(unresolved); n++ {
			unresolved[n] += int32(first)
		}
	}
	return unresolved
}
