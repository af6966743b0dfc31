package cluster

import (
	"math/bits"
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/quant"
	"github.com/simdml/simdml/mat"
)

// screen rules out most centroids by exact int8 products, which are up to four times as fast as float32.
//
// Let y and e be a row and a centroid less a common centre (see quantize.h), and ŷ and ê the same rounded to bytes.
// The squared distance is |y|² plus a score, |e|² - 2y·e. By the Cauchy–Schwarz inequality,
//
//	|y·e - ŷ·ê| ≤ |y-ŷ|·|e| + |ŷ|·|e-ê|
//
// so the product of the bytes brackets each score. The rounding of float32 is
// below gamma·(|y|² + |e|²), which widens the bracket.
//
// Each centroid has a slot, and consecutive slots form groups that can be scored apart.
type screen struct {
	*centroids
	rows      quantizer
	gamma     float32
	groupSize int // a multiple of 16
	groups    []*mat.Int8
	terms     []slotTerms
	order     []int32 // the centroid in each slot
	usable    bool    // no centroid is too large
}

const (
	// maxGroups lets a uint64 hold a set of groups.
	maxGroups = 64
	// maxScreenCols is the most that mat.Int8 adds up in an int32.
	maxScreenCols = 1 << 15
	// batchFloats of scores leave room in L2 for the centroids.
	batchFloats = 1 << 16
	// mostDoubts rows wait to be measured, so that their cache misses overlap.
	mostDoubts = 16
)

// int8Speedup returns about how many times as fast as float32 products those of int8 are.
func int8Speedup() float64 {
	switch {
	case isa.Active == isa.AVX2:
		return 2
	case isa.Active != isa.Go && isa.DotProduct:
		return 4
	}
	return 1
}

// screenPays estimates whether the screen labels a row sooner than float32 does: whether the cycles
// that it saves on products exceed those that it spends on brackets, as measured on a Zen 5.
func screenPays(k, cols int) bool {
	products := float64(k) * float64(cols) / float64(tileWidth())
	return cols <= maxScreenCols && products-products/int8Speedup() > 250+0.6*float64(k+cols)
}

// newScreen returns a screen for c, with the centroids in the given order. Call update before use.
func newScreen(c *centroids, centre []float32, order []int32, groupSize int) *screen {
	s := &screen{centroids: c, order: order, groupSize: groupSize, gamma: float32(c.Cols+96) * roundoff}
	s.terms = make([]slotTerms, ceilDiv(c.Rows, mem.Line))
	fill(s.terms[len(s.terms)-1].norm[:], ceiling) // slots that only pad never come near

	// Without an instruction for the job, x86 is fastest on rows of 7 bits and no sign.
	layer := quant.Dense{Inputs: c.Cols, Weights: make([]int8, c.Cols*groupSize), Scales: make([]float32, groupSize)}
	layer.Input.NonNegative = isa.Active >= isa.AVX2 && int8Speedup() < 4
	for first := 0; first < s.slots(); first += groupSize {
		layer.Units = min(groupSize, s.slots()-first)
		layer.Weights, layer.Scales = layer.Weights[:c.Cols*layer.Units], layer.Scales[:layer.Units]
		s.groups = append(s.groups, mat.PackInt8(&layer))
	}
	s.rows = quantizer{centre, 127, s.groups[0].Offset()}
	if layer.Input.NonNegative {
		s.rows = quantizer{centre, 63, 64}
	}
	return s
}

// fitGroups returns the wanted size of group, raised to a multiple of step and so that k centroids fit in maxGroups.
func fitGroups(k, wanted, step int) int {
	return mem.RoundUp(max(min(wanted, k), ceilDiv(k, maxGroups)), step)
}

func (s *screen) slots() int { return len(s.terms) * mem.Line }

// slotsOf returns the range of slots of group g.
func (s *screen) slotsOf(g int) (first, end int) {
	return g * s.groupSize, min((g+1)*s.groupSize, s.slots())
}

// allGroups returns the set of all groups.
func (s *screen) allGroups() uint64 { return 1<<len(s.groups) - 1 }

// update rounds the centroids of one group again, or only those with a drift if that is not nil.
func (s *screen) update(group int, drift []float32, w *screenScratch) {
	buffer := w.packed
	z, first := quantizer{s.rows.centre, 127, 0}, group*s.groupSize
	for slot := first; slot < min(first+s.groupSize, s.Rows); slot++ {
		j := int(s.order[slot])
		if drift != nil && drift[j] == 0 {
			continue
		}
		r, total := z.quantizeRow(buffer, s.row(j), w.mixed), int32(0)
		s.groups[group].SetUnit(slot-first, buffer)
		if offset := s.rows.offset - s.groups[group].Offset(); offset != 0 { // Sums takes out only its own offset
			for _, q := range buffer[:s.Cols] {
				total += int32(q) * int32(offset)
			}
		}
		t, p := &s.terms[slot/mem.Line], slot%mem.Line
		t.norm[p], t.scale[p], t.length[p], t.residual[p], t.offset[p] = (1-s.gamma)*r.norm, -2*r.scale, 2*r.length, 2*r.residual, total
	}
}

// checkSizes sets s.usable. Call it after update.
func (s *screen) checkSizes() {
	s.usable = true
	for slot := range s.Rows {
		s.usable = s.usable && s.terms[slot/mem.Line].norm[slot%mem.Line] < largestNorm
	}
}

// baseOf returns what the low end of a bracket lacks to be a lower bound of the squared distance.
func (s *screen) baseOf(r *rounding) float32 { return (1-s.gamma)*r.norm - underflow }

// upperSquare turns the high end of a bracket into an upper bound of the squared distance. It makes
// up for gamma·|e|² by way of |e|² ≤ 2|y|² + 2·distance², and has so much to spare that a centroid
// whose lower bound is above it is further in float64 too.
func (s *screen) upperSquare(r *rounding, high float32) float32 {
	return (high + (1+8*s.gamma)*r.norm + 2*underflow) * (1 + 8*s.gamma)
}

// screenScratch is one goroutine's memory for a batch of rows. A row's index in the batch is its place.
type screenScratch struct {
	batch     int // the most rows
	quantized quantizedRows
	roundings []rounding
	wanted    []uint64     // by place, the groups to score
	scores    []float32    // [place][slot], the low end of each bracket
	ranges    []scoreRange // [place][group]

	places []int32 // [group][batch], those that want each group
	packed []int8  // their bytes, for one group
	sums   []int32
	mixed  []float32 // for the quantize kernel

	shortlist []candidate
	measured  int // counts the candidates of the doubts
	doubts    []doubt
}

// candidate is a centroid that the screen could not rule out.
type candidate struct {
	slot  int32
	lower float32 // at most its squared distance
}

// batchLength returns the most rows in a batch, whose bytes and scores are to stay in L2.
func (s *screen) batchLength() int {
	return min(max(batchFloats/max(s.slots(), s.Cols/4), 4), batchRows) &^ 3
}

// reserve makes room for a batch.
func (w *screenScratch) reserve(s *screen) {
	w.batch = s.batchLength()
	w.roundings, w.wanted = atLeast(w.roundings, w.batch), atLeast(w.wanted, w.batch)
	w.mixed = resize(w.mixed, mem.RoundUp(s.Cols, mem.Line))
	w.scores = resize(w.scores, w.batch*s.slots())
	w.ranges, w.places = atLeast(w.ranges, w.batch*len(s.groups)), atLeast(w.places, w.batch*len(s.groups))
	w.packed, w.sums = atLeast(w.packed, w.batch*mem.RoundUp(s.Cols, mem.Line)), atLeast(w.sums, w.batch*s.groupSize)
	w.shortlist = atLeast(w.shortlist, s.slots()+mostDoubts*s.mostCandidates())[:0]
	w.doubts = atLeast(w.doubts, mostDoubts)[:0]
}

// score brackets the scores of a batch of rising rows of q, each with the groups in w.wanted.
func (s *screen) score(q quantizedRows, rows []int32, w *screenScratch) {
	var counts [maxGroups]int32
	for place, i := range rows {
		w.roundings[place] = q.roundings[i]
		for left := w.wanted[place]; left != 0; left &= left - 1 {
			g := bits.TrailingZeros64(left) % maxGroups
			w.places[g*w.batch+int(counts[g])] = int32(place)
			counts[g]++
		}
	}
	var a bracketArgs
	a.sums, a.roundings = w.sums, w.roundings
	a.scoreBytes, a.rangeBytes = 4*s.slots(), int(unsafe.Sizeof(scoreRange{}))*len(s.groups)
	whole := false // packed holds the whole batch
	for g, group := range s.groups {
		n, first := int(counts[g]), g*s.groupSize
		if n == 0 {
			continue
		}
		a.places, a.count, a.lines = w.places[g*w.batch:][:n], n, min(s.groupSize, s.slots()-first)/mem.Line
		bytes := w.packed // consecutive rows need no copy
		if from := int(rows[a.places[0]]); int(rows[a.places[n-1]])-from == n-1 {
			bytes = q.bytes[from*q.stride:]
		} else {
			for at := 0; at < n && !(whole && n == len(rows)); at++ {
				copy(bytes[at*q.stride:], q.row(int(rows[a.places[at]])))
			}
			whole = n == len(rows)
		}
		group.Sums(w.sums, a.lines*mem.Line, bytes, q.stride, n, 0, a.lines*mem.Line)
		a.terms, a.scores, a.ranges = s.terms[first/mem.Line:], w.scores[first:], w.ranges[g:]
		bracket(&a)
	}
}

// shortlist appends to w.shortlist the slots of group g whose scores, for the row at the
// given place, are at most limit. It returns the least of the group's other scores.
func (s *screen) shortlist(place, g int, limit float32, w *screenScratch) (others float32) {
	var a shortlistArgs
	a.limit, a.least = limit, ceiling
	scores, base := w.scores[place*s.slots():][:s.slots()], s.baseOf(&w.roundings[place])
	for first, end := s.slotsOf(g); first < end; first += shortlistLength {
		for left := a.within(scores[first:end]); left != 0; left &= left - 1 {
			slot := first + bits.TrailingZeros64(left)
			w.shortlist = append(w.shortlist, candidate{int32(slot), scores[slot] + base})
		}
	}
	return a.least
}
