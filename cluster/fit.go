package cluster

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

// fit is what the runs of one call of KMeans share.
type fit struct {
	Config
	data
	units     units
	centre    mat.Matrix // the mean row
	spread    float64    // the inertia around centre
	tolerance float64
	random    *rand.Rand
	progress  Progress
	inTrials  bool    // Refine is trying other centroids, and keeps progress.Inertia itself
	refined   float64 // how far Refine has come, from 0 to 1

	labels  []int32   // with room for whole batches
	slack   []float32 // the chunks' bounds are cut from these two
	lower   []float32
	room    int // the most floats that lower may take
	moves   [waveChunks][]move
	scratch []*worker
}

// boundsMemory is how many bytes the bounds may take beyond the size of the data.
// The rest of the 256 MiB is for centroids, tallies and workers. Tests lower it.
var boundsMemory = 192 << 20

// prepare checks and measures the data, and shares out the memory.
func (f *fit) prepare() (err error) {
	rows, cols := f.x.Rows, f.x.Cols
	if f.centre, err = f.mean(); err != nil {
		return err
	}
	if f.K > rows {
		return &TooFewPointsError{K: f.K, Distinct: f.distinct()}
	}
	// The floats left for bounds, after the labels and what is kept for each centroid value.
	room := float64(boundsMemory/4) - float64(rows) - 8*float64(f.K)*float64(cols)
	if f.Standardize {
		f.units = standardUnits(f.x)
		f.x, f.Start = f.units.convert(nil, f.x), f.units.convert(nil, f.Start)
		if f.centre, err = f.mean(); err != nil || checkFinite("Start", f.Start) != nil {
			return errors.New("cluster: the values are too far apart to standardize in float32")
		}
	} else { // no copy takes the data's share
		room += float64(rows) * float64(cols)
	}
	if f.Tol > 0 || f.OnIteration != nil {
		f.spread = f.inertia(f.centre, nil)
	}
	f.tolerance = f.Tol * f.spread / f.totalWeight() / float64(cols)
	if f.Tol < 0 {
		f.tolerance = -1
	}

	padded := mem.RoundUp(rows, batchRows)
	f.labels = make([]int32, rows, padded)
	f.slack = mem.Aligned(int(max(0, min(float64(padded), room))))
	f.room = int(max(0, min(room-float64(len(f.slack)), math.MaxInt/8)))
	for range f.team.Size() {
		chunk, most := min(padded, chunkRows), f.K+f.breath()
		w := &worker{active: make([]int32, chunk), moves: make([]move, 2*chunk)}
		w.clear, w.zeros = make([]uint32, most), make([]float32, most)
		w.reserve(most)
		w.reserveRows(chunk, cols)
		f.scratch = append(f.scratch, w)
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
			start = f.plusPlus()
		}
		if last, err = f.iterate(start, f.tolerance); err == nil && f.Refine {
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
