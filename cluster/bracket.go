package cluster

import "github.com/simdml/simdml/internal/mem"

// The arguments and portable twins of the kernels in bracket.h.

// slotTerms holds what a score takes from each of 16 centroids, with the factors of the formula in screen.go.
type slotTerms struct {
	norm, scale, length, residual [mem.Line]float32
	offset                        [mem.Line]int32 // what the rows' offset adds to a sum
}

// scoreRange brackets the least of a row's true scores in one group.
type scoreRange struct{ low, high float32 }

type bracketArgs struct {
	sums, places           []int32
	terms                  []slotTerms
	roundings              []rounding
	scores                 []float32
	ranges                 []scoreRange
	count, lines           int // the lengths of places and terms
	scoreBytes, rangeBytes int // from one row to the next
}

// errorBound returns the most by which rounding moves the row's score with centroid p of these.
func (t *slotTerms) errorBound(r *rounding, p int) float32 {
	return r.residual*t.length[p] + r.length*t.residual[p]
}

func bracketGo(a *bracketArgs) {
	for n, i := range a.places {
		r, least := &a.roundings[i], scoreRange{ceiling, ceiling}
		scores := a.scores[int(i)*a.scoreBytes/4:]
		for j, sum := range a.sums[n*a.lines*mem.Line:][:a.lines*mem.Line] {
			t, p := &a.terms[j/mem.Line], j%mem.Line
			estimate, bound := t.norm[p]+r.scale*t.scale[p]*float32(sum-t.offset[p]), t.errorBound(r, p)
			scores[j] = estimate - bound
			least = scoreRange{min(least.low, estimate-bound), min(least.high, estimate+bound)}
		}
		a.ranges[int(i)*a.rangeBytes/8] = least
	}
}

type shortlistArgs struct {
	scores       []float32
	count        int
	above        uint64
	limit, least float32
}

// shortlistLength is the most scores in one call of the shortlist kernel.
const shortlistLength = 64

// within returns the set of the first shortlistLength scores that are at most a.limit.
func (a *shortlistArgs) within(scores []float32) uint64 {
	a.scores, a.count = scores, min(len(scores), shortlistLength)
	shortlist(a)
	return ^a.above & (1<<uint(a.count) - 1)
}

func shortlistGo(a *shortlistArgs) {
	a.above = 0
	for j, score := range a.scores[:a.count] {
		if score > a.limit {
			a.above, a.least = a.above|1<<j, min(a.least, score)
		}
	}
}
