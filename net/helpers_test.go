package net

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/mat"
)

var (
	nan = float32(math.NaN())
	inf = float32(math.Inf(1))

	everyActivation = []Activation{Linear, Sigmoid, Tanh, Exp, ReLU, LeakyReLU(0.1), ELU(0.7), SiLU, GELU, GELUTanh, Softplus, Softmax, LogSoftmax}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("the error is %v, and should say %q", err, text)
	}
}

func uniform(seed uint64, rows, cols int) mat.Matrix {
	return mat.View(rows, cols, isatest.Fill(isatest.Rand(seed), make([]float32, rows*cols), 1))
}

func column(values ...float32) mat.Matrix { return mat.View(len(values), 1, values) }

// withGaps returns a copy of m whose rows have NaNs between them.
func withGaps(m mat.Matrix) mat.Matrix {
	wide := mat.New(m.Rows, m.Cols+3)
	for i := range m.Rows {
		copy(wide.Row(i), append([]float32{nan}, append(m.Row(i), nan, nan)...))
	}
	return wide.Slice(0, m.Rows, 1, m.Cols+1)
}

// labelled returns rows whose class is their greatest of the first few columns.
func labelled(rows, cols, classes int) (x, y mat.Matrix) {
	x, y = uniform(1, rows, cols), mat.New(rows, 1)
	for i := range rows {
		y.Data[i] = float32(classOf(x.Row(i)[:classes]))
	}
	return x, y
}

// chain is a graph in which each step reads the one before.
type chain struct {
	Inputs  int
	Steps   []graph.Node
	Classes []string
}

func (c chain) graph() *graph.Graph {
	g := &graph.Graph{Outputs: []graph.Output{{Name: outputName, Node: len(c.Steps)}}, Labels: graph.Labels{Classes: c.Classes}}
	g.Add(graph.Node{Op: graph.Input, Name: inputName, Width: c.Inputs})
	for i, n := range c.Steps {
		g.Add(n, i)
	}
	g.RecordMeaning()
	return g
}

func build(c chain) (*Model, error) { return newModel(c.graph()) }

func denseStep(inputs, units int) graph.Node {
	w := isatest.Fill(isatest.Rand(uint64(inputs)), make([]float32, inputs*units), float32(math.Sqrt(2/float64(inputs))))
	return graph.Node{Op: graph.Dense, Weights: w, Bias: uniform(uint64(units), 1, units).Data}
}

func activationStep(a Activation) graph.Node {
	function, alpha := a.split()
	return graph.Node{Op: graph.Activate, Activation: function, Alpha: alpha}
}

// fixedSteps returns a step of each kind that has no dense weights. The pick reverses the columns and repeats one.
func fixedSteps(width int) []graph.Node {
	pick := graph.Node{Op: graph.Pick, Columns: make([]int, width)}
	for j := range width - 1 {
		pick.Columns[j] = width - 2 - j
	}
	vector := func(seed uint64) []float32 { return uniform(seed, 1, width).Data }
	steps := []graph.Node{
		pick,
		{Op: graph.Affine, Shift: vector(1), Scale: vector(2)},
		{Op: graph.Clip, Low: slices.Repeat([]float32{-0.5}, width), High: slices.Repeat([]float32{0.6}, width)},
		{Op: graph.LayerNorm, Scale: vector(3), Bias: vector(4), Epsilon: 1e-2},
	}
	for _, a := range everyActivation {
		steps = append(steps, activationStep(a))
	}
	return steps
}

func predicted(m *Model, x mat.Matrix) []float32 {
	dst := mat.New(x.Rows, m.Outputs())
	if err := m.PredictBatch(dst, x); err != nil {
		panic(err)
	}
	return dst.Data
}

// parameters returns all weights and biases, a layer after another.
func parameters(m *Model) (all []float32) {
	for _, layer := range must(m.Weights()) {
		all = append(append(all, layer.W.Data...), layer.Bias...)
	}
	return all
}

func wantSameBits(t *testing.T, what string, got, want []float32) {
	t.Helper()
	if i := isatest.FirstDifference(got, want); i >= 0 {
		t.Errorf("%s: the bits differ at value %d of %d", what, i, len(want))
	}
}
