package cluster

import "math"

// Progress describes the iteration that just ended.
type Progress struct {
	Restart   int     // counts from 0
	Iteration int     // counts from 1 in each restart, and goes on through Refine's trials
	Moved     int     // the number of labels that changed
	Inertia   float64 // to about six digits; during Refine's trials, the restart's lowest so far
	Done      float64 // an estimate, from 0 to 1, of how much of the whole call is done; it never falls
}

// report calls OnIteration. The number of iterations is not known ahead, so
// a run counts as done as far as its labels have settled.
func (l *lloyd) report(moved int) {
	p, done := &l.progress, l.refined
	if !l.inTrials {
		p.Inertia = l.quickInertia()
		done += (1 - done) * max(0, 1-math.Log1p(float64(moved))/math.Log1p(float64(l.x.Rows)))
	}
	if l.firstSwaps() > 0 { // Refine's trials take about three quarters of the time
		done = (done + 3*l.refined) / 4
	}
	p.Moved, p.Done = moved, max(p.Done, (float64(p.Restart)+done)/float64(l.Restarts))
	l.OnIteration(*p)
}

// quickInertia finds the inertia from the tallies and the data's spread around
// its mean. It passes over the rows only if those terms nearly cancel.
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
