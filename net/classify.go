package net

import (
	"errors"
	"fmt"

	"github.com/simdml/simdml/act"
	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/mem"
)

// Classify returns the class of a row: ClassOf its outputs. Like Predict, it allocates nothing.
func (m *Model) Classify(row []float32) (int, error) {
	p := m.plan()
	if err := checkWidths(p, p.Outputs, len(row)); err != nil {
		return 0, err
	}
	outputs, scratch, err := m.core().PredictInScratch(p, row)
	defer scratch.Release()
	if err != nil {
		return 0, fmt.Errorf("net: %w", err)
	}
	return m.ClassOf(outputs)
}

// ClassOf returns the class that a row of the model's outputs stands for: the index of the first
// greatest or, for a single output, 1 if its probability is at least 0.5 and else 0. Classes has their names.
func (m *Model) ClassOf(outputs []float32) (int, error) {
	p := m.plan()
	if err := checkWidths(p, len(outputs), p.Inputs); err != nil {
		return 0, err
	}
	meaning, err := m.meaning(p)
	if err != nil {
		return 0, err
	}
	for j, v := range outputs {
		if v != v {
			return 0, fmt.Errorf("net: output %d is NaN, so the row has no class", j)
		}
	}
	switch {
	case len(outputs) > 1 || meaning != graph.LabelLogits:
		return classOf(outputs), nil
	case outputs[0] >= 0:
		return 1, nil
	}
	return 0, nil
}

func classOf(outputs []float32) (class int) {
	if len(outputs) == 1 && outputs[0] >= 0.5 {
		return 1
	}
	for j, v := range outputs {
		if v > outputs[class] {
			class = j
		}
	}
	return class
}

// meaning says how to read p's outputs as classes. Scores of which no more is known are taken for logits.
func (m *Model) meaning(p *graph.Plan) (graph.Meaning, error) {
	meaning, named := p.Graph.Meaning, len(m.core().Labels().Classes) > 0
	switch {
	case len(p.Graph.Outputs) > 1 && !named:
		return 0, fmt.Errorf("net: the model has %d output ports, so it has no classes: load only the output that scores them", len(p.Graph.Outputs))
	case p.Outputs == 1 && !named && meaning != graph.LabelProbabilities && meaning != graph.LabelLogits:
		return 0, errors.New("net: the model's one output is not a sigmoid, so it has no classes; if it is a logit, name them with SetNames")
	case meaning == graph.Scores && p.Outputs == 1:
		return graph.LabelLogits, nil
	case meaning == graph.Scores:
		return graph.ClassLogits, nil
	}
	return meaning, nil
}

// Probabilities sets dst to the probability of each class for a row, in the order of Classes. dst has a
// value for each output, or two if the model has a single output. Like Predict, it allocates nothing.
//
// Logits go through a softmax, or a sigmoid if there is only one. Several sigmoid outputs stand for labels
// that do not exclude one another, so their probabilities need not add up to 1.
func (m *Model) Probabilities(dst, row []float32) error {
	p := m.plan()
	if err := checkWidths(p, p.Outputs, len(row)); err != nil {
		return err
	}
	meaning, err := m.meaning(p)
	switch classes := max(p.Outputs, 2); {
	case err != nil:
		return err
	case len(dst) != classes:
		return fmt.Errorf("net: the model has %d classes, and dst has room for %d", classes, len(dst))
	case meaning == graph.Quantities && len(m.core().Labels().Classes) == 0:
		return errors.New("net: the model gives quantities, and has no classes")
	case mem.Overlap(dst, row):
		return errOverlap
	}
	if err := m.core().Predict(p, dst[len(dst)-p.Outputs:], row); err != nil {
		return fmt.Errorf("net: %w", err)
	}
	if p.Outputs == 1 && meaning == graph.LabelLogits {
		dst[0] = -dst[1]
	} else if p.Outputs == 1 {
		dst[0] = 1 - dst[1]
	}
	switch meaning {
	case graph.LabelLogits:
		act.Sigmoid(dst, dst)
	case graph.ClassLogits:
		act.Softmax(dst, dst)
	case graph.ClassLogProbabilities:
		act.Exp(dst, dst)
	case graph.Quantities:
		makeShares(dst)
	}
	return nil
}

// makeShares mends the outputs of a least-squares fit to one-hot rows. They estimate probabilities,
// but may stray below 0 and not add up to 1.
func makeShares(values []float32) {
	const least = 1e-30 // so that outputs that are all below 0 get equal shares
	var sum float32
	for j, v := range values {
		values[j] = max(v, least)
		sum += values[j]
	}
	for j := range values {
		values[j] /= sum
	}
}
