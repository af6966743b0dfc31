package net

import (
	"cmp"
	"context"
	"math"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/team"
	"github.com/simdml/simdml/mat"
)

// FullBatch as a BatchSize takes one step an epoch, on all rows.
const FullBatch = math.MaxInt32

// FitOptions are the choices for one call of Fit.
type FitOptions struct {
	Epochs    int  // passes over the rows; 0 means 1
	BatchSize int  // rows a step; 0 means 32
	NoShuffle bool // take the rows in their order, not in a new one each epoch
	// Workers is the most goroutines to use: 0 means 1, and negative all cores.
	// It does not change the result.
	Workers int

	// Standardize brings each input column to mean 0 and variance 1, and the
	// targets too if the loss is Quadratic and the last layer Linear. This becomes
	// part of the model, which takes and gives raw values. The first Fit fixes it.
	// Weights from DenseFrom are then taken to be for standardised values.
	Standardize bool

	// A training row's weight is its sample weight times the weight of its class. It
	// multiplies the row's loss, and its share in Standardize. A row of weight 0 is as good as absent.
	SampleWeights []float32 // nil, or one for each row of x
	ClassWeights  []float32 // nil, or one for each class

	// The validation rows are either given, or a share of each class of x, drawn
	// by the seed and kept out of training. They are scored after each epoch, held-out
	// rows with their sample weights. Rows keep their side when more are appended to x.
	ValidationX, ValidationY mat.Matrix
	ValidationSplit          float64

	// Patience, if above 0, stops training after that many epochs without a lower
	// validation loss (or training loss, if there is no validation). However
	// Fit then ends, the model keeps the best weights, which may be those that it came with.
	Patience int

	// OnEpoch is called after each epoch, once the model has its weights. It may call Checkpoint.
	OnEpoch func(Epoch)
}

// Epoch is the record of one pass over the rows.
type Epoch struct {
	Number     int   // from 1 in each Fit
	Score            // on the training rows, each taken just before the step that it served
	Validation Score // zero if there are no validation rows
}

// History is the record of a Fit.
type History struct {
	Epochs  []Epoch
	Kept    int     // the Number of the epoch whose weights the model has, or 0 if it has those that it came with
	HeldOut []int32 // the rows of x that ValidationSplit kept out of training
}

// Fit trains the model on rows x with targets y. A later call goes on where
// this one ends, optimiser state included.
//
// The model gets new weights after each epoch, unless their loss is orders of
// magnitude above the start. If ctx is cancelled, or training diverges, Fit returns
// the history so far with an error, and both model and trainer are as they were
// after epoch History.Kept. With Patience, the model has the best weights, and a next
// Fit with Patience takes up a cancelled run where it stopped.
func (t *Trainer) Fit(ctx context.Context, x, y mat.Matrix, o FitOptions) (History, error) {
	if t.model == nil {
		return History{}, errNotCompiled
	}
	if !t.busy.TryLock() {
		return History{}, errBusy
	}
	defer t.busy.Unlock()
	if err := t.catchUp(o.Patience > 0); err != nil {
		return History{}, err
	}
	f := &fit{Trainer: t, FitOptions: o, ctx: ctx}
	if err := f.prepare(x, y); err != nil {
		return History{}, err
	}
	err := f.run()
	t.keepBest(err != nil && err == ctx.Err())
	return f.history, err
}

// fit is one call of Fit.
type fit struct {
	*Trainer
	FitOptions
	ctx               context.Context
	train, validation examples
	workers           *team.Team
	pacer             team.Pacer
	history           History
	explosion         explosionTest

	best   *graph.Plan // with Patience, the weights that have the lowest loss so far
	lowest float64     // that loss
	waited int         // the epochs since then
}

func (f *fit) run() error {
	if err := f.usePass(); err != nil {
		return err
	}
	defer func() { f.pass.fit, f.pass.batch, f.pass.rows = nil, nil, nil }() // lets go of the data
	f.workers = team.Start(f.pass.workersFor(f.Workers, f.BatchSize))
	defer f.workers.Stop()
	if err := f.recordStart(); err != nil {
		return err
	}

	order, published := make([]int32, len(f.train.rows)), 0
	for number := 1; number <= f.Epochs && (f.Patience == 0 || f.waited < f.Patience); number++ {
		sound, err := f.epoch(number, order)
		if err != nil {
			f.rollBack()
			return err
		}
		if sound {
			published = number
		}
		if f.OnEpoch != nil {
			f.OnEpoch(f.history.Epochs[number-1])
		}
	}
	if published == len(f.history.Epochs) {
		return nil
	}
	f.rollBack()
	if f.Patience > 0 && f.history.Kept > 0 {
		return nil // the run ends with its best weights
	}
	return f.diverged(published+1, "the loss grew by orders of magnitude")
}

// recordStart notes the weights that the run begins with. Patience has to beat them, unless they are
// new, or else the best weights of the interrupted run that this one takes up.
func (f *fit) recordStart() (err error) {
	start, trained := f.source, !f.source.Untrained
	if !trained || isStandardized(start.Graph) != isStandardized(f.graph) {
		if start, err = f.snapshot(); err != nil {
			return err
		}
	}
	f.explosion, f.lowest, f.waited = newExplosionTest(start, f.train), math.Inf(1), f.stop.waited
	if f.Patience == 0 || !trained {
		return nil
	}
	best := cmp.Or(f.stop.best, start)
	total, err := f.score(best, f.watched())
	if total.objective < f.lowest {
		f.best, f.lowest = best, total.objective
	}
	return err
}
