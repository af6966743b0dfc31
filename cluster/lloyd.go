package cluster

import (
	"math"

	"github.com/simdml/simdml/mat"
)

// lloyd is one run of Lloyd's iterations.
type lloyd struct {
	*fit
	centroids *centroids
	tallies   []tally
	chunks    []chunk

	drift []float32 // at least how far each centroid moved since the rows were labelled
	loss  []float32 // at least how much slack that took from each cluster's rows

	screen     *screen   // nil if it would not pay
	groupOf    []int32   // each centroid's group
	groupDrift []float32 // the largest drift in each group
}

// outcome is where a run ended.
type outcome struct {
	centroids  *centroids
	inertia    float64
	iterations int
	converged  bool
}

// newLloyd returns a run that starts at the given centroids, which it will move in place.
func (f *fit) newLloyd(start mat.Matrix) *lloyd {
	k := start.Rows
	l := &lloyd{fit: f, centroids: newCentroids(start), tallies: newTallies(k, f.x.Cols),
		drift: make([]float32, k), loss: make([]float32, k)}
	l.split()
	l.chooseBounds()
	l.team.Do(len(l.chunks), func(i, _ int) { fill(f.labels[l.chunks[i].first:l.chunks[i].last], -1) })
	return l
}

// iterate moves the centroids, in place, until no label changes or their squared moves
// add up to at most enough, or to what Tol allows. It leaves their labels in f.labels.
func (f *fit) iterate(start mat.Matrix, enough float64) (end outcome, err error) {
	k := start.Rows
	l := f.newLloyd(start)
	if _, _, err = l.assignAndRefill(); err != nil {
		return end, err
	}
	// Far rows inflate the spread, so the tolerance is also limited by the inertia. Finding
	// that takes a pass over the rows, so it is done only when the run seems to be over.
	ratio := float64(k) // the most by which clusters divide the spread of evenly scattered rows
	if f.x.Cols == 1 {
		ratio *= ratio
	}
	tolerance := func(inertia float64) float64 {
		return f.Tol * min(f.spread, ratio*inertia) / f.totalWeight() / float64(f.x.Cols)
	}
	limit, measured := tolerance(f.spread), false
	for n := 0; !end.converged && n < f.MaxIter; n++ {
		shift := l.update()
		moved, refilled, err := l.assignAndRefill()
		if err != nil {
			return end, err
		}
		f.progress.Iteration++
		if measured = f.Tol > 0 && shift <= limit; measured {
			end.inertia = f.inertia(start, f.labels)
			limit = tolerance(end.inertia)
		}
		end.converged = moved == 0 || !refilled && (shift < enough || measured && shift <= limit)
		if f.OnIteration != nil {
			l.report(moved)
		}
	}
	if !measured {
		end.inertia = f.inertia(start, f.labels)
	}
	end.centroids, end.iterations = l.centroids, f.progress.Iteration
	return end, f.ctx.Err()
}

// update moves each centroid to the mean of its rows, and returns the sum of the squared moves.
func (l *lloyd) update() (shift float64) {
	means := mat.New(l.team.Size(), l.x.Cols+16) // the padding keeps the workers off one another's cache lines
	moves := make([]float64, len(l.tallies))
	l.shareClusters(func(first, last, worker int) {
		l.resum(first, last, worker)
		mean := means.Row(worker)[:l.x.Cols]
		for j := first; j < last; j++ {
			if t := &l.tallies[j]; t.changed {
				copy(mean, l.centroids.Row(j))
				l.units.setCentroid(mean, t.sums, t.weight)
				moves[j], t.changed = l.place(j, mean), false
			}
		}
	})
	for _, move := range moves {
		shift += move
	}
	return shift
}

// place puts centroid j at to, and returns the square of its move.
func (l *lloyd) place(j int, to []float32) float64 {
	move := exactDistance(l.centroids.Row(j), to)
	copy(l.centroids.Row(j), to)
	// No bound is as large as the ceiling, so that is as good as any larger drift.
	l.drift[j] = float32(min(math.Sqrt(move)*(1+16*roundoff)+underflow, ceiling))
	return move
}
