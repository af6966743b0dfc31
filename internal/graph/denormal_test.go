package graph

import (
	"testing"

	"github.com/simdml/simdml/internal/elementwise"
)

func TestTrainingClearsTinyActivations(t *testing.T) {
	g := &Graph{Nodes: []Node{{Op: Input, Width: 2}}}
	hidden := g.Add(Node{Op: Activate, Activation: elementwise.Sigmoid}, 0)
	g.Outputs = []Output{{Node: g.Add(Node{Op: Dense, Width: 1, Weights: []float32{1, 1}, Bias: []float32{0}}, hidden)}}
	training, err := NewTraining(g, 1, nil)
	if err != nil {
		t.Fatal(err)
	}
	copy(training.Input, []float32{-80, 0})
	if err := training.Forward(0, 1); err != nil {
		t.Fatal(err)
	}
	if x := training.Layers[0].X.Row(0); x[0] != 0 || x[1] != 0.5 {
		t.Errorf("the dense layer reads %v", x)
	}
}
