package cluster

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

// fit is what the runs of one call of KMeans share.
type fit struct {
	Config
	data
	units    units
	centre   mat.Matrix // the mean row
	spread   float64    // the inertia that centre alone would have
	scale    float32    // see findScale
	random   *rand.Rand
	progress Progress
	inTrials bool    // Refine is trying other centroids, and keeps progress.Inertia itself
	refined  float64 // how far Refine has come, from 0 to 1

	labels    []int32
	slack     []float32     // a bound for each row; see chunk
	lower     []float32     // the lower bounds of Elkan's method or of Yinyang
	quantized quantizedRows // the rows as the screen reads them
	coarse    bool          // the screen has left too many candidates, and is not tried again
	moves     [waveChunks][]move
	workers   []*worker
}

// convert checks the data, and leaves in f.x the rows that have weight, in the model's units.
// A fit never sees the other rows, so they cannot affect it.
func (f *fit) convert() (err error) {
	if f.centre, err = f.mean(); err != nil { // a value is not finite
		return err
	}
	f.units.cosine = f.Cosine
	if err := f.units.checkZeros(f.x); err != nil {
		return err
	}
	if err := f.units.checkZeros(f.Start); err != nil {
		return fmt.Errorf("%v, in Start", err)
	}
	var own []float32 // the copy of the data, once there is one
	if slices.Contains(f.weights, 0) {
		f.dropWeightless()
		own = f.x.Data
	} else if !f.Standardize && !f.Cosine {
		return nil
	}
	if f.Standardize {
		f.units = standardUnits(f.x, f.weights)
	}
	f.x, f.Start = f.units.convert(own, f.x), f.units.convert(nil, f.Start)
	if f.centre, err = f.mean(); err != nil || checkFinite("Start", f.Start) != nil {
		return errTooFarApart
	}
	return nil
}

// prepare measures the data and allocates the memory.
func (f *fit) prepare() error {
	rows, cols := f.x.Rows, f.x.Cols
	if f.K > rows {
		return &TooFewPointsError{K: f.K, Distinct: f.distinct()}
	}
	if f.Tol > 0 || f.OnIteration != nil {
		f.spread = f.inertia(f.centre, nil)
	}

	f.scale = f.findScale()
	f.labels, f.slack = make([]int32, rows), mem.Aligned(mem.RoundUp(rows, maxTileWidth))
	for range f.team.Size() {
		chunk := min(mem.RoundUp(rows, batchRows), chunkRows)
		w := &worker{active: make([]int32, chunk), before: make([]int32, chunk), moves: make([]move, 2*chunk)}
		w.rowScratch.reserve(2 * f.K) // neither seeding nor Refine has more centroids
		w.reserveRows(chunk, cols)
		f.workers = append(f.workers, w)
	}
	return nil
}

// run returns the best of the restarts, and leaves its labels in f.labels.
func (f *fit) run() (best outcome, err error) {
	var last outcome
	for restart := range f.Restarts {
		f.progress.Restart, f.progress.Iteration, f.refined = restart, 0, 0
		f.random = rand.New(rand.NewPCG(f.Seed, uint64(restart)))
		var start mat.Matrix
		switch {
		case f.Start.Rows > 0:
			start = f.Start.Clone()
		case f.RandomStart:
			start = f.randomRows()
		default:
			start = f.seed()
		}
		if last, err = f.iterate(start, 0); err == nil && f.Refine {
			last, err = f.refine(last)
		}
		if err != nil {
			return best, err
		}
		if restart == 0 || last.inertia < best.inertia {
			best = last
		}
	}
	if best != last { // the labels are those of a later restart, so find them again
		f.MaxIter = 0
		_, err = f.iterate(best.centroids.Matrix, 0)
	}
	return best, err
}

// clusterWeights returns what a Model keeps of each cluster's rows. See Model.weights.
func (f *fit) clusterWeights(c *centroids) []float64 {
	weights := make([]float64, c.Rows)
	for i, j := range f.labels {
		w := f.weight(i)
		if f.Cosine {
			w = float64(w * float64(mat.Dot(f.row(i), c.row(int(j)))))
		}
		weights[j] += w
	}
	for j, w := range weights {
		weights[j] = max(w, 0)
	}
	return weights
}

// labelAll returns a label for each row of the caller's x, those of weight 0 included.
func (f *fit) labelAll(x mat.Matrix, c *centroids) []int32 {
	if x.Rows == f.x.Rows {
		return f.labels
	}
	labels, fitted, buffer := make([]int32, x.Rows), f.labels, make([]float32, x.Cols)
	for i := 0; i < x.Rows && f.ctx.Err() == nil; i++ {
		if f.Weights[i] > 0 {
			labels[i], fitted = fitted[0], fitted[1:]
			continue
		}
		for l, v := range f.units.convertRow(buffer, x.Row(i)) { // a wild value may overflow in standard units
			buffer[l] = clampFinite(v)
		}
		labels[i] = c.nearest(buffer, &f.workers[0].rowScratch)
	}
	return labels
}
