package net

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/mem"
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

// watched returns the rows that are scored after each epoch, which may be none.
func (f *fit) watched() examples {
	if f.Patience > 0 && f.validation.rows == nil {
		return f.train
	}
	return f.validation
}

// score evaluates p on some examples, if there are any.
func (f *fit) score(p *graph.Plan, data examples) (tally, error) {
	if len(data.rows) == 0 {
		return tally{}, nil
	}
	p, err := f.scoring(p)
	if err != nil {
		return tally{}, err
	}
	return f.model.evaluate(f.ctx, p, f.objective, data, f.workers)
}

// epoch trains, scores and records one epoch. The model gets the new weights only if they are sound,
// which means that the loss has not exploded. If it has, training goes on, since it may yet recover.
func (f *fit) epoch(number int, order []int32) (sound bool, err error) {
	trained, err := f.takeSteps(order)
	if err != nil {
		return false, err
	}
	p, err := f.snapshot()
	if err != nil {
		return false, err
	}
	watched, err := f.score(p, f.watched())
	if err != nil {
		return false, err
	}
	exploded, err := f.exploded(p, trained)
	if err != nil {
		return false, err
	}
	record := Epoch{Number: number, Score: trained.mean()}
	if f.validation.rows != nil {
		record.Validation = watched.mean()
	}
	f.history.Epochs = append(f.history.Epochs, record)
	if f.waited++; exploded {
		return false, nil
	}
	if f.Patience > 0 && watched.objective < f.lowest {
		f.best, f.lowest = p, watched.objective
	}
	if f.best == p || f.best == nil {
		f.history.Kept, f.waited = number, 0
	}
	f.publish(p, earlyStop{f.best, p, f.waited})
	return true, nil
}

// takeSteps takes every training row once, in an order that it draws into the given slice.
func (f *fit) takeSteps(order []int32) (total tally, err error) {
	factor := 1.0
	if f.config.Schedule != nil {
		factor = f.config.Schedule(int(min(f.state.epochs, math.MaxInt)))
		if err := checkBelow("the Schedule's factor", factor, math.MaxFloat32); err != nil {
			return total, err
		}
	}
	f.rule.startEpoch(factor, &f.pass.update)
	if mem.Copy(order, f.train.rows); !f.NoShuffle {
		if err := shuffle(f.ctx, order, random(f.config.Seed, drawOrder, f.state.epochs)); err != nil {
			return total, err
		}
	}
	for batch := range slices.Chunk(order, f.BatchSize) {
		f.rule.advance(&f.state.progress, factor, &f.pass.update)
		for at := 0; at < len(batch); at += f.pass.Rows {
			if closed(f.ctx.Done()) {
				return total, f.ctx.Err()
			}
			scores, err := f.pass.takeChunk(batch, at)
			if err != nil {
				return total, err
			}
			total.add(scores)
		}
		if math.IsNaN(total.objective) || math.IsInf(total.objective, 0) {
			return total, f.diverged(len(f.history.Epochs)+1, "the loss is no longer finite")
		}
	}
	// A first moment that is not finite spoils its weight, but an infinite second one only freezes it.
	if !allFinite(f.state.values[:f.parameters]) || !allFinite(f.moments()[f.parameters:]) {
		return total, f.diverged(len(f.history.Epochs)+1, "the weights are no longer finite")
	}
	f.state.epochs++
	return total, nil
}
