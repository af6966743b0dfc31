package cluster

import (
	"cmp"
	"math"
	"slices"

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

func (f *fit) newLloyd(start mat.Matrix) *lloyd {
	k := start.Rows
	l := &lloyd{fit: f, centroids: newCentroids(start), tallies: newTallies(k, f.x.Cols),
		drift: make([]float32, k), loss: make([]float32, k)}
	l.split()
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
	// Far rows inflate the spread, so the tolerance is also held to the inertia. That takes
	// a pass to find, but it only falls, so it is needed only when a run seems to be over.
	tolerance := func(inertia float64) float64 {
		return f.Tol * min(f.spread, float64(k)*inertia) / f.totalWeight() / float64(f.x.Cols)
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

// report calls OnIteration. The number of iterations is not known ahead, so
// a run counts as done as far as its labels have settled.
func (l *lloyd) report(moved int) {
	p, done := &l.progress, l.refined
	if !l.inTrials {
		p.Inertia = l.quickInertia()
		done += (1 - done) * max(0, 1-math.Log1p(float64(moved))/math.Log1p(float64(l.x.Rows)))
	}
	if l.breath() > 0 { // the first run is then the lesser part
		done = (done + 3*l.refined) / 4
	}
	p.Moved, p.Done = moved, max(p.Done, (float64(p.Restart)+done)/float64(l.Restarts))
	l.OnIteration(*p)
}

// update moves each centroid to the mean of its rows, and returns the sum of the squared moves.
func (l *lloyd) update() (shift float64) {
	means, moves := mat.New(l.team.Size(), l.x.Cols+16), make([]float64, len(l.tallies))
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
		rows := l.outliers(l.centroids)
		if len(rows) == 0 { // every row is a centroid
			return moved, refilled, &TooFewPointsError{K: len(l.tallies), Distinct: len(l.tallies) - len(empty)}
		}
		for i, j := range empty[:min(len(empty), len(rows))] {
			l.place(j, l.x.Row(rows[i].row))
			l.tallies[j].changed = true
		}
	}
}

// outlier is the row of a cluster that lies furthest from its centroid.
type outlier struct {
	row      int
	distance float64
}

// outliers returns them, furthest first, for the clusters that have more than one point.
func (f *fit) outliers(c *centroids) []outlier {
	found := make([]outlier, c.Rows)
	for i, j := range f.labels {
		if d := exactDistance(f.x.Row(i), c.Row(int(j))); d > found[j].distance {
			found[j] = outlier{i, d}
		}
	}
	slices.SortStableFunc(found, func(a, b outlier) int { return cmp.Compare(b.distance, a.distance) })
	return slices.DeleteFunc(found, func(o outlier) bool { return o.distance == 0 })
}

// quickInertia works from the tallies and the data's spread around its mean,
// and passes over the rows only if those cancel.
func (l *lloyd) quickInertia() float64 {
	inertia, size := l.spread, l.spread
	for j, t := range l.tallies {
		for col, v := range l.centroids.Row(j) {
			mean := float64(l.centre.Data[col])
			offset := float64(v) - mean
			inertia -= float64(offset * (2*t.sums[col] - float64(t.weight*(float64(v)+mean))))
			size += math.Abs(float64(offset * t.sums[col]))
		}
	}
	if inertia < size*0x1p-20 {
		return l.inertia(l.centroids.Matrix, l.labels)
	}
	return inertia
}
