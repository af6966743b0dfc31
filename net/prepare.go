package net

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/stats"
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
	if all, err = newExamples(f.ctx, f.source.Inputs, f.objective, all, f.ClassWeights); err != nil {
		return err
	}
	f.train = all
	if err := f.setValidation(); err != nil {
		return err
	}
	f.Epochs, f.BatchSize = cmp.Or(f.Epochs, 1), min(cmp.Or(f.BatchSize, 32), len(f.train.rows))
	// A value of x that is not finite usually shows in the loss, and is looked for only then. It
	// would not show from a held-out row or behind a clip or a pick, and standardising comes first.
	standardized := isStandardized(f.graph)
	standardizing := f.Standardize && !standardized
	unseen := f.history.HeldOut != nil || f.graph.Nodes[1].Op != graph.Dense && !standardized
	if standardizing || unseen {
		if err := f.objective.checkInputs(f.ctx, all); err != nil {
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
		if f.validation, err = newExamples(f.ctx, f.source.Inputs, f.objective, e, f.ClassWeights); err != nil {
			return err
		}
		f.validation.weights = nil
		return f.objective.checkInputs(f.ctx, f.validation)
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

func isStandardized(g *graph.Graph) bool { return g.Find(graph.Standardizes) != nil }

// standardize puts nodes around the graph of a Sequential model, measured on the training rows.
func (f *fit) standardize() error {
	if !f.source.Graph.Fresh {
		return errors.New("net: Standardize is set, but the model's weights were trained without it")
	}
	inputs, err := f.measure(f.train.x)
	if err != nil {
		return err
	}
	inputs.Role = graph.Standardizes
	g := f.graph.Rewrite(func(to *graph.Graph, _ int, n graph.Node) int {
		if n.Op == graph.Input {
			return to.Add(inputs, to.Add(n))
		}
		return to.Add(n, n.In...)
	})
	if f.objective.loss == Quadratic && lastActivation(g) == Linear {
		targets, err := f.measure(f.train.y)
		if err != nil {
			return err
		}
		restore := inverse(&targets)
		restore.Role = graph.Restores
		g.Outputs[0].Node = g.Add(restore, g.Outputs[0].Node)
	}
	f.stale = true // until an epoch has ended, the model does not standardise
	return f.setGraph(g)
}

// measure returns the node that gives the training rows of m a weighted mean of 0 and variance of 1.
func (f *fit) measure(m mat.Matrix) (graph.Node, error) {
	var columns stats.Columns
	err := eachBlock(f.ctx, f.train.rows, m.Cols, func(block []int32) error {
		for _, row := range block {
			columns.Add(m.Row(int(row)), f.train.weight(row))
		}
		return nil
	})
	shift, scale := columns.Standardize()
	return graph.Node{Op: graph.Affine, Shift: shift, Scale: scale}, err
}
