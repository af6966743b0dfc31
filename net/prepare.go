package net

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/internal/step"
	"github.com/simdml/simdml/mat"
)

// prepare checks the options and the data, chooses the training and validation rows, and standardises.
func (f *fit) prepare(x, y mat.Matrix) (err error) {
	if min(f.Epochs, f.BatchSize, f.Patience) < 0 {
		return fmt.Errorf("net: Epochs (%d), BatchSize (%d) and Patience (%d) must not be negative", f.Epochs, f.BatchSize, f.Patience)
	}
	if err := f.objective.checkClassWeights(f.ClassWeights); err != nil {
		return err
	}
	all := examples{x: x, y: y, xName: "x", yName: "y", weights: f.SampleWeights}
	if all, err = newExamples(f.ctx, f.source.inputs, f.objective, all, f.ClassWeights); err != nil {
		return err
	}
	f.train = all
	if err := f.setValidation(); err != nil {
		return err
	}
	f.Epochs, f.BatchSize = cmp.Or(f.Epochs, 1), min(cmp.Or(f.BatchSize, 32), len(f.train.rows))
	// A value of x that is not finite usually shows in the loss, and is looked for only then. It
	// would not show from a held-out row or behind a clip or a pick, and standardising comes first.
	standardizing := f.Standardize && !f.chain.Standardized
	hidden := f.history.HeldOut != nil || f.chain.Steps[0].Kind != step.Dense && !f.chain.Standardized
	if standardizing || hidden {
		if err := checkFinite(f.ctx, "x", x, all.rows); err != nil {
			return err
		}
	}
	if standardizing {
		return f.standardize()
	}
	return nil
}

// setValidation sets the validation rows. Class weights decide which of them count, but do not weigh their loss.
func (f *fit) setValidation() (err error) {
	given := f.ValidationX.Rows != 0 || f.ValidationY.Rows != 0
	switch {
	case given && f.ValidationSplit != 0:
		return errors.New("net: ValidationSplit and ValidationX cannot both be set")
	case given:
		e := examples{x: f.ValidationX, y: f.ValidationY, xName: "ValidationX", yName: "ValidationY"}
		if f.validation, err = newExamples(f.ctx, f.source.inputs, f.objective, e, f.ClassWeights); err != nil {
			return err
		}
		f.validation.weights = nil
		return checkFinite(f.ctx, e.xName, e.x, f.validation.rows)
	case f.ValidationSplit == 0:
		return nil
	}
	if err := checkBelow("ValidationSplit", f.ValidationSplit, 1); err != nil {
		return err
	}
	train, held, err := split(f.ctx, f.train, f.objective, f.ValidationSplit, f.config.Seed)
	if err != nil {
		return err
	}
	if len(held) == 0 {
		return fmt.Errorf("net: %d rows are too few for a ValidationSplit of %v", len(train), f.ValidationSplit)
	}
	f.train.rows, f.history.HeldOut = train, held
	f.validation = f.train.only(held)
	f.validation.weights = f.SampleWeights
	return nil
}

// standardize puts steps around the chain, measured on the training rows.
func (f *fit) standardize() error {
	if !f.source.fresh {
		return errors.New("net: Standardize is set, but the model's weights were trained without it")
	}
	inputs, err := f.measure(f.train.x)
	if err != nil {
		return err
	}
	chain := f.chain
	chain.Steps, chain.Standardized = append([]step.Step{inputs}, chain.Steps...), true
	if f.objective.loss == Quadratic && chain.Steps[len(chain.Steps)-1].Kind == step.Dense {
		targets, err := f.measure(f.train.y)
		if err != nil {
			return err
		}
		chain.Steps = append(chain.Steps, *inverse(&targets))
	}
	return f.setChain(chain)
}

// measure returns the step that gives the training rows of m a weighted mean of 0 and variance of 1.
func (f *fit) measure(m mat.Matrix) (step.Step, error) {
	var columns stats.Columns
	err := eachBlock(f.ctx, f.train.rows, m.Cols, func(block []int32) error {
		for _, row := range block {
			columns.Add(m.Row(int(row)), f.train.weight(row))
		}
		return nil
	})
	shift, scale := columns.Standardize()
	return step.Step{Kind: step.Affine, Shift: shift, Scale: scale}, err
}
