package net

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/internal/step"
	"github.com/simdml/simdml/internal/team"
	"github.com/simdml/simdml/mat"
)

// ErrDiverged is in the error of a Fit whose loss or weights stopped being finite.
var ErrDiverged = errors.New("training diverged")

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

	// A training row's loss is multiplied by its sample weight and by the weight of its class.
	SampleWeights []float32 // nil, or one for each row of x
	ClassWeights  []float32 // nil, or one for each class

	// The validation rows are either given, or a share of each class of x, drawn
	// by the seed and kept out of training. They are scored, unweighted, after each epoch.
	ValidationX, ValidationY mat.Matrix
	ValidationSplit          float64

	// Patience, if above 0, stops training after that many epochs without a lower
	// validation loss (or training loss, if there is no validation). However
	// Fit then ends, the model keeps the weights of the best epoch.
	Patience int

	// OnEpoch is called after each epoch, once the model has its weights.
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
	Kept    int     // the Number of the epoch whose weights the model has, or 0 if none finished
	HeldOut []int32 // the rows of x that ValidationSplit kept out of training
}

// Fit trains the model on rows x with targets y. A later call goes on where
// this one ends, optimiser state included.
//
// The model gets new weights after each epoch. If ctx is cancelled, or training
// diverges, Fit returns the history so far with an error, and both model and
// trainer are as they were after the last epoch in it. With Patience, the
// weights are those of the best one.
func (t *Trainer) Fit(ctx context.Context, x, y mat.Matrix, o FitOptions) (History, error) {
	if t.model == nil {
		return History{}, errors.New("net: a Trainer must come from Compile")
	}
	if !t.busy.TryLock() {
		return History{}, errors.New("net: this trainer is already in a Fit")
	}
	defer t.busy.Unlock()
	// A first Fit that finished no epoch must not leave its standardising behind.
	if p := t.model.current(); p != t.source || p.standardized != t.chain.Standardized {
		if err := t.read(p); err != nil {
			return History{}, err
		}
	}
	f := &fit{Trainer: t, FitOptions: o, ctx: ctx}
	if err := f.prepare(x, y); err != nil {
		return History{}, err
	}
	err := f.run()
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
}

func (f *fit) prepare(x, y mat.Matrix) (err error) {
	if min(f.Epochs, f.BatchSize, f.Patience) < 0 {
		return fmt.Errorf("net: Epochs (%d), BatchSize (%d) and Patience (%d) must not be negative", f.Epochs, f.BatchSize, f.Patience)
	}
	if f.train, err = newExamples(f.source, f.objective, "x", x, "y", y); err != nil {
		return err
	}
	if err := cmp.Or(f.checkWeights(), f.setValidation()); err != nil {
		return err
	}
	f.Epochs, f.BatchSize = cmp.Or(f.Epochs, 1), min(cmp.Or(f.BatchSize, 32), len(f.train.rows))
	// Usually diverged finds a bad value in x. It cannot in a held-out row or
	// behind a clip or a pick, and standardising would measure it first.
	standardizing := f.Standardize && !f.chain.Standardized
	hidden := f.history.HeldOut != nil || f.chain.Steps[0].Kind != step.Dense && !f.chain.Standardized
	if standardizing || hidden {
		if err := checkFinite("x", x); err != nil {
			return err
		}
	}
	if standardizing {
		return f.standardize()
	}
	return nil
}

func (f *fit) checkWeights() error {
	o := f.objective
	if n := len(f.SampleWeights); n != 0 && n != f.train.x.Rows {
		return fmt.Errorf("net: %d SampleWeights for %d rows", n, f.train.x.Rows)
	}
	if n := len(f.ClassWeights); n != 0 && (!o.classifies || o.loss == BinaryCrossEntropy && o.width > 1) {
		return errors.New("net: ClassWeights need each row to have one class: use SampleWeights")
	} else if n != 0 && n != max(o.width, 2) {
		return fmt.Errorf("net: %d ClassWeights for %d classes", n, max(o.width, 2))
	}
	for i, weights := range [][]float32{f.SampleWeights, f.ClassWeights} {
		name := [...]string{"SampleWeights", "ClassWeights"}[i]
		if at := slices.IndexFunc(weights, func(w float32) bool { return !(w >= 0 && w <= math.MaxFloat32) }); at >= 0 {
			return fmt.Errorf("net: %s[%d] is %v: it must be finite and not negative", name, at, weights[at])
		}
		if len(weights) > 0 && slices.Max(weights) == 0 {
			return fmt.Errorf("net: %s are all 0, so nothing would be learnt", name)
		}
	}
	return nil
}

func (f *fit) setValidation() (err error) {
	given := f.ValidationX.Rows != 0 || f.ValidationY.Rows != 0
	switch {
	case given && f.ValidationSplit != 0:
		return errors.New("net: ValidationSplit and ValidationX cannot both be set")
	case given:
		if f.validation, err = newExamples(f.source, f.objective, "ValidationX", f.ValidationX, "ValidationY", f.ValidationY); err != nil {
			return err
		}
		return checkFinite("ValidationX", f.ValidationX)
	case f.ValidationSplit == 0:
		return nil
	}
	if err := checkBelow("ValidationSplit", f.ValidationSplit, 1); err != nil {
		return err
	}
	f.train.rows, f.history.HeldOut = f.split()
	if len(f.history.HeldOut) == 0 {
		return fmt.Errorf("net: %d rows are too few for a ValidationSplit of %v", f.train.x.Rows, f.ValidationSplit)
	}
	f.validation = examples{f.train.x, f.train.y, slices.Clone(f.history.HeldOut)}
	return nil
}

// split holds out the same share of each class, but never a class's only row. Both lists are in rising order.
func (f *fit) split() (train, held []int32) {
	rows, classes := f.train.rows, make([]int32, len(f.train.rows))
	for i := range classes {
		classes[i] = f.objective.classOf(f.train.y.Row(i))
	}
	shuffle(rows, random(f.config.Seed, drawSplit, 0))
	slices.SortStableFunc(rows, func(a, b int32) int { return cmp.Compare(classes[a], classes[b]) })
	total := max(int64(math.Round(f.ValidationSplit*float64(len(rows)))), 1)
	isHeld, count := make([]bool, len(rows)), int64(0)
	for i := 1; i < len(rows); i++ {
		if classes[rows[i]] == classes[rows[i-1]] && count < int64(i+1)*total/int64(len(rows)) {
			isHeld[rows[i]], count = true, count+1
		}
	}
	train = rows[:0]
	for i, out := range isHeld {
		if out {
			held = append(held, int32(i))
		} else {
			train = append(train, int32(i))
		}
	}
	return train, held
}

// standardize puts steps around the chain, measured on the training rows.
func (f *fit) standardize() error {
	if !f.source.fresh {
		return errors.New("net: Standardize is set, but the model's weights were trained without it")
	}
	weights := make([]float32, f.train.x.Rows)
	for _, row := range f.train.rows {
		weights[row] = 1
	}
	measure := func(m mat.Matrix) step.Step {
		shift, scale := stats.Standardize(m.Data, m.Rows, m.Cols, m.Stride, weights)
		return step.Step{Kind: step.Affine, Shift: shift, Scale: scale}
	}
	chain := f.chain
	chain.Steps, chain.Standardized = append([]step.Step{measure(f.train.x)}, chain.Steps...), true
	if f.objective.loss == Quadratic && chain.Steps[len(chain.Steps)-1].Kind == step.Dense {
		targets := measure(f.train.y)
		chain.Steps = append(chain.Steps, *inverse(&targets))
	}
	return f.setChain(chain)
}

func (f *fit) run() error {
	f.usePass()
	defer func() { f.pass.fit, f.pass.batch, f.pass.rows = nil, nil, nil }() // lets go of the data
	f.workers = team.Start(f.pass.workersFor(f.Workers, f.BatchSize))
	defer f.workers.Stop()

	var best *program
	lowest := math.Inf(1)
	defer func() {
		if best != nil {
			f.model.program.Store(best) // the next Fit reads it back
		}
	}()
	order := make([]int32, len(f.train.rows))
	for number := 1; number <= f.Epochs; number++ {
		record, aim, err := f.epoch(number, order)
		if err != nil {
			f.state.copyFrom(&f.saved)
			return err
		}
		f.history.Epochs = append(f.history.Epochs, record)
		if f.Patience > 0 && aim < lowest {
			best, lowest, f.history.Kept = f.source, aim, number
		} else if best == nil {
			f.history.Kept = number
		}
		if f.OnEpoch != nil {
			f.OnEpoch(record)
		}
		if best != nil && number-f.history.Kept >= f.Patience {
			break
		}
	}
	return nil
}

// epoch trains, validates and publishes. It also returns the loss that Patience goes by.
func (f *fit) epoch(number int, order []int32) (record Epoch, aim float64, err error) {
	total, err := f.takeSteps(order)
	if err != nil {
		return record, 0, err
	}
	record = Epoch{Number: number, Score: total.mean()}
	p := f.snapshot()
	if f.validation.rows != nil {
		total = f.model.evaluate(p, f.objective, f.validation, f.workers, f.ctx.Done())
		if total.rows < len(f.validation.rows) {
			return record, 0, f.ctx.Err()
		}
		record.Validation = total.mean()
	}
	f.publish(p)
	return record, total.aim, nil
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
	if mem.Copy(order, f.train.rows); !f.NoShuffle {
		shuffle(order, random(f.config.Seed, drawOrder, f.state.epochs))
	}
	for batch := range slices.Chunk(order, f.BatchSize) {
		f.rule.advance(&f.state.progress, factor, f.pass.constants)
		for at := 0; at < len(batch); at += f.pass.chunkRows {
			if closed(f.ctx.Done()) {
				return total, f.ctx.Err()
			}
			total.add(f.pass.takeChunk(batch, at))
		}
		if total.aim-total.aim != 0 {
			return total, f.diverged("loss is")
		}
	}
	if !allFinite(f.state.values) {
		return total, f.diverged("weights are")
	}
	f.state.epochs++
	return total, nil
}

// diverged blames the data if it can. x is not read through beforehand, which
// would cost as much as a tenth of an epoch: a value that is not finite always
// reaches the loss or the first layer's gradient.
func (f *fit) diverged(what string) error {
	if err := checkFinite("x", f.train.x); err != nil {
		return err
	}
	return fmt.Errorf("net: %w in epoch %d: the %s no longer finite; lower the rate, or standardise the data",
		ErrDiverged, len(f.history.Epochs)+1, what)
}
