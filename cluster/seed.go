package cluster

import (
	"slices"
	"unsafe"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

// randomRows returns k rows. Should some be equal, their clusters are refilled like any empty one.
func (f *fit) randomRows() mat.Matrix {
	start := mat.New(f.K, f.x.Cols)
	left := f.totalWeight()
	for i, j := 0, 0; i < f.x.Rows && j < f.K; i++ {
		w := f.weight(i)
		if f.random.Float64()*left < w*float64(f.K-j) {
			copy(start.Row(j), f.row(i))
			j++
		}
		left -= w
	}
	return start
}

// seeder is greedy k-means++. Each round draws a few candidates, each with a
// chance in proportion to its weighted squared distance from the nearest seed,
// and keeps the one that lowers the sum of those, the potential, most.
//
// A round is one pass over the data. It keeps only each candidate's potential
// in each batch of rows, and the winner's distances are found again by the next.
type seeder struct {
	*fit
	nearest    []float32  // squared distances from the seeds, though not always the last
	potentials []float32  // for each batch, of the last seed and then of each candidate
	rows       mat.Matrix // the last seed, then the candidates
	panel      panel
	heaviest   float32
	workers    []seedScratch
}

type seedScratch struct{ distances, weights []float32 }

var ones = slices.Repeat([]float32{1}, batchRows)

// farthest stands for any squared distance that is larger, so that a batch's potential is finite.
const farthest = ceiling / batchRows

// plusPlus returns the start that a seeder finds.
func (f *fit) plusPlus() mat.Matrix {
	// At least scikit-learn's 2 + ln k, up to 22,000 clusters. With the last seed they fill whole blocks.
	trials := 7 + 4*oneIf(f.K > 400)
	batches, scale := (f.x.Rows+batchRows-1)/batchRows, f.scale()
	s := seeder{fit: f, rows: mat.New(1+trials, f.x.Cols), potentials: make([]float32, batches*(1+trials))}
	// The labels are not yet in use, and for narrow data they are as large as the data.
	s.nearest = unsafe.Slice((*float32)(unsafe.Pointer(&f.labels[0])), batches*batchRows)
	fill(s.nearest, farthest)
	if f.weights != nil {
		s.heaviest = slices.Max(f.weights)
	}
	_, low := blockHeights()
	for range f.team.Size() {
		s.workers = append(s.workers, seedScratch{mem.Aligned(mem.RoundUp(1+trials, low) * batchRows), mem.Aligned(batchRows)})
	}

	start, running := mat.New(f.K, f.x.Cols), make([]float64, batches)
	first := f.x.Row(drawBy(f.x.Rows, float64(f.random.Float64()*f.totalWeight()), f.weight))
	for j := range f.K { // seeds that are never found repeat the first, and are refilled
		copy(start.Row(j), first)
	}
	winner := 0
	for j := 1; j < f.K && f.ctx.Err() == nil; j++ {
		copy(s.rows.Row(0), start.Row(j-1))
		s.panel.packDirect(s.rows.Slice(0, 1, 0, f.x.Cols), scale, 0)
		if j == 1 {
			s.weighAll(1)
		}
		total := 0.0
		for batch := range running {
			total += float64(s.potentials[batch*s.rows.Rows+winner])
			running[batch] = total
		}
		if total == 0 {
			break
		}
		for trial := range trials {
			copy(s.rows.Row(1+trial), f.x.Row(s.draw(running)))
		}
		s.panel.packDirect(s.rows, scale, 0)
		s.weighAll(s.rows.Rows)
		winner = s.winner()
		copy(start.Row(j), s.rows.Row(winner))
	}
	return start
}

// drawBy returns the index, below n, at which the running sum of weight passes target.
func drawBy(n int, target float64, weight func(int) float64) (drawn int) {
	for i := 0; i < n && target >= 0; i++ {
		if w := weight(i); w > 0 {
			drawn, target = i, target-w
		}
	}
	return drawn
}

// draw picks a batch by the running sum of potentials, then one of its rows.
func (s *seeder) draw(running []float64) int {
	target := float64((1 - s.random.Float64()) * running[len(running)-1])
	batch, _ := slices.BinarySearch(running, target)
	weights, nearest := s.weigh(batch, 1, 0), s.nearest[batch*batchRows:]
	return batch*batchRows + drawBy(batchRows, running[batch]-target, func(i int) float64 {
		return float64(weights[i] * nearest[i])
	})
}

// weighAll finds the potentials of the panel's first count rows.
func (s *seeder) weighAll(count int) {
	s.sumBatches(0, func(_ []float64, first, _, worker int) { s.weigh(first/batchRows, count, worker) })
}

// weigh is weighAll for one batch. It returns the weights that it gave the rows.
func (s *seeder) weigh(batch, count, worker int) []float32 {
	w, first := &s.workers[worker], batch*batchRows
	x := rowsFrom(s.x, first)
	rows := min(batchRows, x.Rows)
	s.scratch[worker].score(&x, counting[:rows], &s.panel, storeScores, w.distances, batchRows)

	var a potentialArgs
	a.distances, a.nearest, a.weights = w.distances, s.nearest[first:], ones
	a.sums, a.count = s.potentials[batch*s.rows.Rows:], count
	if s.weights != nil || rows < batchRows {
		a.weights = w.weights
		clear(a.weights[copy(a.weights, ones[:rows]):])
		for i := 0; i < rows && s.weights != nil; i++ {
			a.weights[i] = s.weights[first+i] / s.heaviest
		}
	}
	potential(&a)
	return a.weights
}

// winner returns the candidate with the least potential.
func (s *seeder) winner() int {
	totals := make([]float64, s.rows.Rows)
	for batch := range slices.Chunk(s.potentials, s.rows.Rows) {
		for j, v := range batch {
			totals[j] += float64(v)
		}
	}
	return 1 + slices.Index(totals[1:], slices.Min(totals[1:]))
}
