package graph

import (
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

// Training takes a chunk of rows forward through a graph, and a gradient back to its dense layers.
// It reads the graph's own Weights and Bias, so it sees each change of them. Goroutines may work on
// different rows at once.
type Training struct {
	Rows int // the most in a chunk

	// These hold a row after another, and may share memory once they have been read.
	Input    []float32 // to be set before Forward
	RowKeys  []float32 // likewise: random bits for each row; nil if there is no dropout
	Result   []float32 // the outputs, after Forward
	Gradient []float32 // at the outputs; to be set between Forward and Backward

	Layers []Layer // those that the gradient reaches, in the graph's order

	forward, backward []call
	scratch           []float32
}

// Layer holds a dense layer's inputs and the gradient at its outputs, after Backward. The gradient
// of its weights is Xᵀ·DY.
type Layer struct {
	Node  int
	X, DY mat.Matrix
}

// maxTrainingScratch bounds the memory of a very wide model, which then gets shorter chunks.
const maxTrainingScratch = 1 << 24

// NewTraining plans training on up to so many rows at a time. No gradient passes an Int8Dense node.
// columnKeys gives random bits for each input of a dense node that has dropout.
func NewTraining(g *Graph, rows int, columnKeys func(node, width int) []float32) (*Training, error) {
	g = g.Clone()
	g.fuseReLU()
	for i := range g.Nodes {
		if g.Nodes[i].Op == Int8Dense {
			g.pack(&g.Nodes[i])
		}
	}
	rowKeys, hasDropout := 0, slices.ContainsFunc(g.Nodes, func(n Node) bool { return n.Dropout > 0 })
	g = g.lower(func(to *Graph, n *Node) {
		if hasDropout && rowKeys == 0 { // first, so that no value that Forward writes shares its slot
			rowKeys = to.Add(Node{Op: opBuffer, Width: 1})
		}
		if n.Op == Dense {
			n.run = runDense
		}
		if n.Op == Dense && n.Dropout > 0 {
			dropout := Node{Op: opDropout, run: runDropout, Dropout: n.Dropout, Values: columnKeys(n.source, to.InWidth(n))}
			n.In[0] = to.Add(dropout, n.In[0], rowKeys)
		}
	})
	result := len(g.Nodes) - 1
	seed, layers := g.differentiate()
	var kept []int
	for _, l := range layers {
		kept = append(kept, l.x, l.dy)
	}
	places, scratch, err := g.assignPlaces(nil, kept)
	if err != nil {
		return nil, err
	}

	t := &Training{Rows: max(min(rows, maxTrainingScratch/scratch), 1)}
	t.scratch = mem.Aligned(t.Rows * scratch)
	t.forward, t.backward = g.dropTails(g.calls(places, 0, seed)), g.calls(places, seed, len(g.Nodes))
	all := t.frame(0)
	value := func(i int) mat.Matrix { return matrix(all.at(&places[i]), t.Rows, g.Nodes[i].Width) }
	t.Input, t.Result, t.Gradient = value(0).Data, value(result).Data, value(seed).Data
	if rowKeys != 0 {
		t.RowKeys = value(rowKeys).Data
	}
	for _, l := range slices.Backward(layers) {
		t.Layers = append(t.Layers, Layer{l.source, value(l.x), value(l.dy)})
	}
	return t, nil
}

// dropTails follows each decaying activation that a dense layer reads with a call that clears its tiny
// outputs. Their products with weights and gradients would be denormal, which is slow on some CPUs.
func (g *Graph) dropTails(calls []call) (result []call) {
	multiplied := map[*Node]bool{}
	for i := range g.Nodes {
		if n := &g.Nodes[i]; n.Op == Dense || n.Op == opDropout {
			multiplied[&g.Nodes[n.In[0]]] = true
		}
	}
	for _, c := range calls {
		result = append(result, c)
		if n := c.node; n.Op == Activate && elementwise.Activations[n.Activation].Decays && multiplied[n] {
			result = append(result, call{node: n, kernel: elementwise.Call{Op: elementwise.DropSmall, Cols: n.Width}, dst: c.dst, x: c.dst})
		}
	}
	return result
}

func (t *Training) frame(first int) (f frame) {
	f.bases[isa.Scratch].Data, f.capacity, f.first = t.scratch, t.Rows, first
	return f
}

// Forward computes the Result for the rows from first up to end. Any error is an *IndexError, whose
// Row counts from first.
func (t *Training) Forward(first, end int) error {
	f := t.frame(first)
	return run(t.forward, &f, end-first)
}

// Backward takes those rows of the Gradient back to the Layers.
func (t *Training) Backward(first, end int) {
	f := t.frame(first)
	_ = run(t.backward, &f, end-first) // only a Lookup can fail, and none has a gradient
}
