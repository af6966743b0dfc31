package cluster

import "github.com/simdml/simdml/internal/mem"

// tally sums the rows of one cluster. Only rows that come or go touch it, in
// the order of the rows, so its bits do not depend on the workers.
type tally struct {
	sums    []float64
	weight  float64
	members int

	// The sums of the squares of the rounding errors in sums and in weight.
	errors      []float64
	weightError float64

	changed bool // since the centroid was last set to the mean
}

func newTallies(k, cols int) []tally {
	size := mem.RoundUp(cols, 8)
	tallies, memory := make([]tally, k), make([]float64, 2*k*size)
	for j := range tallies {
		tallies[j].sums, tallies[j].errors = memory[2*j*size:][:cols], memory[(2*j+1)*size:][:cols]
	}
	return tallies
}

// inexact reports whether rounding could show in the mean, as it does when what
// left the cluster dwarfs what stays.
func (t *tally) inexact() bool {
	const harmless = 0x1p-76 // the square of a relative error that float32 cannot show
	for l, lost := range t.errors {
		if lost > harmless*square(t.sums[l]) {
			return true
		}
	}
	return t.weightError > harmless*square(t.weight)
}

// move says that a row joins or leaves a cluster.
type move struct {
	row, cluster int32 // row is ^index if the row leaves
}

func (m move) index() int { return int(max(m.row, ^m.row)) }

// shareClusters gives each worker a range of the clusters.
func (l *lloyd) shareClusters(task func(first, last, worker int)) {
	k, shares := int64(len(l.tallies)), int64(l.team.Size())
	l.team.Do(int(shares), func(share, worker int) {
		task(int(k*int64(share)/shares), int(k*int64(share+1)/shares), worker)
	})
}

// tallyMoves takes in those of the moves that concern clusters first to last-1.
func (l *lloyd) tallyMoves(moves []move, first, last, worker int) {
	if last-first < len(l.tallies) {
		own, n := l.workers[worker].moves, 0
		for _, m := range moves {
			own[n] = m
			n += oneIf(uint(int(m.cluster)-first) < uint(last-first))
		}
		moves = own[:n]
	}
	var a accumulateArgs
	cols := l.x.Cols
	ahead := 1 + 256/cols
	for n, m := range moves {
		if cols >= 16 && n+ahead < len(moves) {
			fetch(l.row(moves[n+ahead].index()))
		}
		t, row, weight := &l.tallies[m.cluster], l.row(m.index()), l.weight(m.index())
		t.members++
		if m.row < 0 { // it leaves
			t.members, weight = t.members-2, -weight
		}
		t.changed = true
		if l.weights == nil {
			t.weight += weight
		} else {
			addTwoSum(&t.weight, &t.weightError, weight)
		}
		if cols >= minKernelCols {
			a.sums, a.errors = t.sums, t.errors
			a.add(row, weight)
			continue
		}
		sums, errors := t.sums[:len(row)], t.errors[:len(row)]
		for l, v := range row {
			addTwoSum(&sums[l], &errors[l], float64(weight*float64(v)))
		}
	}
}

// resum adds up again, from all of their rows, those of tallies first to last-1 that are inexact.
func (l *lloyd) resum(first, last, worker int) {
	var inexact []bool
	for j := first; j < last; j++ {
		if t := &l.tallies[j]; t.changed && t.inexact() {
			clear(t.sums)
			clear(t.errors)
			*t = tally{sums: t.sums, errors: t.errors}
			if inexact == nil {
				inexact = make([]bool, len(l.tallies))
			}
			inexact[j] = true
		}
	}
	for start := 0; inexact != nil && start < len(l.labels); start += chunkRows {
		moves, n := l.workers[worker].moves, 0
		for i, j := range l.labels[start:min(start+chunkRows, len(l.labels))] {
			moves[n] = move{int32(start + i), j}
			n += oneIf(inexact[j])
		}
		l.tallyMoves(moves[:n], first, last, worker)
	}
}
