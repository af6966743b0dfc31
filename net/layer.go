package net

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

// Layer is an argument of Sequential.
type Layer struct {
	units      int
	activation Activation
	weights    *mat.Matrix // nil if training is to choose them
	bias       []float32
	dropout    *float32
	branch     *[]Layer // the layers of a Residual
	err        error
}

// Dense is a fully connected layer. It gets its weights from training.
func Dense(units int, activation Activation) Layer {
	return Layer{units: units, activation: activation}
}

// DenseFrom is a fully connected layer with copies of the given weights. w has
// a row for each input and a column for each unit. A nil bias means zeros.
func DenseFrom(w mat.Matrix, bias []float32, activation Activation) Layer {
	if err := w.Check(); err != nil {
		return Layer{err: err}
	}
	w = w.Clone()
	return Layer{units: w.Cols, activation: activation, weights: &w, bias: slices.Clone(bias)}
}

// Dropout zeroes that share of the next dense layer's inputs, at random, while
// training, and scales up the rest. It does nothing in a prediction.
func Dropout(rate float32) Layer { return Layer{dropout: &rate} }

// Residual is a skip connection: it gives x + layers(x). So the layers must end as wide as they begin.
func Residual(layers ...Layer) Layer {
	layers = slices.Clone(layers)
	return Layer{branch: &layers}
}

// maxWeights is the most weights that one layer may have: 1 GiB of them, or a quarter
// of that on a 32-bit system.
const maxWeights = 1 << (24 + bits.UintSize/16)

// The names of a Sequential model's ports.
const inputName, outputName = "input", "output"

// Sequential returns a network that takes rows of the given width through the
// layers in turn. Unless every dense layer is a DenseFrom, it must be trained
// before it predicts.
func Sequential(inputs int, layers ...Layer) (*Model, error) {
	b := builder{Graph: &graph.Graph{Fresh: true, Outputs: []graph.Output{{Name: outputName}}}}
	b.Add(graph.Node{Op: graph.Input, Name: inputName, Width: inputs})
	err := b.Check()
	if err == nil {
		err = b.addLayers(layers, "a model")
	}
	if err != nil {
		return nil, fmt.Errorf("net: %w", err)
	}
	b.Outputs[0].Node = b.last()
	b.RecordMeaning()
	return newModel(b.Graph)
}

// builder appends layers to a graph. Each reads the last node.
type builder struct {
	*graph.Graph
	dropout float32 // for the next dense layer
}

func (b *builder) last() int { return len(b.Nodes) - 1 }

func (b *builder) addLayers(layers []Layer, whole string) error {
	if len(layers) == 0 || layers[len(layers)-1].dropout != nil {
		return errors.New(whole + " must end with a dense layer")
	}
	for i := range layers {
		var err error
		switch l := &layers[i]; {
		case l.dropout != nil:
			err = b.addDropout(*l.dropout)
		case l.branch != nil:
			err = b.addResidual(*l.branch)
		default:
			err = b.addDense(l)
		}
		if err != nil {
			return fmt.Errorf("layer %d: %w", i, err)
		}
	}
	return nil
}

func (b *builder) addDropout(rate float32) error {
	if !(rate >= 0 && rate < 1) {
		return fmt.Errorf("a dropout rate is from 0 to below 1, not %v", rate)
	}
	b.dropout += rate - float32(b.dropout*rate)
	return nil
}

func (b *builder) addResidual(layers []Layer) error {
	x := b.last()
	if err := b.addLayers(layers, "a Residual"); err != nil {
		return err
	}
	if in, out := b.Nodes[x].Width, b.Nodes[b.last()].Width; in != out {
		return fmt.Errorf("a Residual takes %d values, so its last layer must have %d units, not %d", in, in, out)
	}
	b.Add(graph.Node{Op: graph.Add}, x, b.last())
	return nil
}

func (b *builder) addDense(l *Layer) error {
	inputs := b.Nodes[b.last()].Width
	switch {
	case l.err != nil:
		return l.err
	case l.units < 1 || l.units > graph.MaxWidth:
		return fmt.Errorf("a layer has 1 to %d units, not %d", graph.MaxWidth, l.units)
	case l.units > maxWeights/inputs:
		return fmt.Errorf("%d×%d weights are over the limit of %d", inputs, l.units, maxWeights)
	case l.weights != nil && l.weights.Rows != inputs:
		return fmt.Errorf("%d×%d weights for %d inputs: they need a row for each input", l.weights.Rows, l.units, inputs)
	case l.bias != nil && len(l.bias) != l.units:
		return fmt.Errorf("a bias of %d values for %d units", len(l.bias), l.units)
	}
	dense := graph.Node{Op: graph.Dense, Bias: make([]float32, l.units), Dropout: b.dropout, Untrained: l.weights == nil}
	if b.dropout = 0; l.weights != nil {
		dense.Weights = make([]float32, inputs*l.units)
		mem.Copy(dense.Weights, l.weights.Data)
		copy(dense.Bias, l.bias)
	}
	if err := b.CheckNode(b.Add(dense, b.last())); err != nil || l.activation == Linear {
		return err
	}
	function, alpha := l.activation.split()
	return b.CheckNode(b.Add(graph.Node{Op: graph.Activate, Activation: function, Alpha: alpha}, b.last()))
}
