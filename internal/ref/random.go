package ref

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
)

// RandomGraph returns a graph with several inputs and outputs, and about that many operations between
// them. Its values stay moderate for inputs from -1 to 1. It has no Int8Dense node, and only the
// operations whose results a small change of their inputs cannot make jump, unless jumps is set.
func RandomGraph(r *rand.Rand, operations int, jumps bool) *graph.Graph {
	b := randomBuilder{Graph: new(graph.Graph), r: r}
	for i := range 1 + r.IntN(3) {
		b.Add(graph.Node{Op: graph.Input, Name: fmt.Sprint("in", i), Width: b.width()})
	}
	for range operations {
		// Recent values are likelier, which gives depth as well as branches.
		x := len(b.Nodes) - 1 - r.IntN(1+r.IntN(len(b.Nodes)))
		if jumps && r.IntN(6) == 0 {
			b.jump(x)
		} else {
			b.operation(x)
		}
	}
	b.Outputs = []graph.Output{{Name: "last", Node: len(b.Nodes) - 1}}
	for i := range r.IntN(3) {
		b.Outputs = append(b.Outputs, graph.Output{Name: fmt.Sprint("out", i), Node: r.IntN(len(b.Nodes))})
	}
	return b.Graph
}

type randomBuilder struct {
	*graph.Graph
	r *rand.Rand
}

func (b *randomBuilder) width() int { return []int{1, 2, 3, 5, 16, 16, 17, 32, 70}[b.r.IntN(9)] }

func (b *randomBuilder) vector(n int, low, high float32) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = low + float32((high-low)*b.r.Float32())
	}
	return values
}

func (b *randomBuilder) op(op graph.Op, in ...int) int { return b.Add(graph.Node{Op: op}, in...) }

func (b *randomBuilder) activate(a elementwise.Activation, x int) int {
	return b.Add(graph.Node{Op: graph.Activate, Activation: a, Alpha: elementwise.Activations[a].DefaultAlpha}, x)
}

func (b *randomBuilder) dense(x, units int) int {
	inputs := b.Nodes[x].Width
	size := float32(1.5 / math.Sqrt(float64(inputs)))
	return b.Add(graph.Node{Op: graph.Dense, Weights: b.vector(inputs*units, -size, size), Bias: b.vector(units, -0.5, 0.5)}, x)
}

// partner returns a value as wide as x: an earlier one, a constant or a new one.
func (b *randomBuilder) partner(x int) int {
	width, other := b.Nodes[x].Width, b.r.IntN(len(b.Nodes))
	switch {
	case b.Nodes[other].Width == width:
		return other
	case b.r.IntN(3) == 0:
		return b.Add(graph.Node{Op: graph.Constant, Values: b.vector(width, -1, 1)})
	}
	return b.dense(other, width)
}

// positive returns a value from 0.5 to 1.5 that depends on x.
func (b *randomBuilder) positive(x int) int {
	width := b.Nodes[x].Width
	shift, scale := slices.Repeat([]float32{0.5}, width), slices.Repeat([]float32{1}, width)
	return b.Add(graph.Node{Op: graph.Affine, Shift: shift, Scale: scale}, b.activate(elementwise.Sigmoid, x))
}

func pickOne[T graph.Op | int](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (b *randomBuilder) operation(x int) {
	r, width := b.r, b.Nodes[x].Width
	switch r.IntN(14) {
	case 0, 1:
		b.dense(x, b.width())
	case 2:
		b.activate(elementwise.ReLU, b.dense(x, b.width()))
	case 3, 4:
		a := elementwise.Activation(r.IntN(len(elementwise.Activations)))
		if a == elementwise.Log || a == elementwise.Sqrt || a == elementwise.Exp {
			x = b.positive(x)
		}
		b.activate(a, x)
	case 5:
		b.Add(graph.Node{Op: graph.Affine, Shift: b.vector(width, -1, 1), Scale: b.vector(width, -1, 1)}, x)
	case 6:
		b.Add(graph.Node{Op: graph.Clip, Low: b.vector(width, -1, 0), High: b.vector(width, 0, 1)}, x)
	case 7, 8:
		b.op(pickOne(r, graph.Add, graph.Sub, graph.Mul, graph.Min, graph.Max, graph.PRelu, graph.FillMissing), x, b.partner(x))
	case 9:
		b.op(graph.Div, x, b.positive(b.partner(x)))
	case 10:
		n := graph.Node{Op: pickOne(r, graph.LayerNorm, graph.L1Norm, graph.L2Norm, graph.MaxNorm), Epsilon: 0.1}
		if n.Op == graph.LayerNorm {
			n.Scale, n.Bias = b.vector(width, -1, 1), b.vector(width, -1, 1)
		}
		b.Add(n, x)
	case 11:
		b.activate(elementwise.Tanh, b.op(pickOne(r, graph.RowSum, graph.RowMax), x))
	case 12:
		b.Add(graph.Node{Op: graph.Pick, Columns: b.columns(width)}, x)
	case 13:
		parts := []int{x}
		for range r.IntN(3) {
			parts = append(parts, r.IntN(len(b.Nodes)))
		}
		b.op(graph.Concat, parts...)
	}
}

// columns returns a slice, a few slices, a broadcast or a scattered choice.
func (b *randomBuilder) columns(width int) (columns []int) {
	if b.r.IntN(4) == 0 {
		return slices.Repeat([]int{b.r.IntN(width)}, b.width())
	}
	for range pickOne(b.r, 1, 1, 2, 9) {
		first := b.r.IntN(width)
		for j := range 1 + b.r.IntN(min(width-first, 20)) {
			columns = append(columns, first+j)
		}
	}
	return columns
}

// jump adds an operation whose result is not continuous. It reads an input, since float32 and float64
// agree exactly on those, and its result is then mixed with x.
func (b *randomBuilder) jump(x int) {
	in := b.r.IntN(len(b.InputPorts()))
	constant := func() int {
		return b.Add(graph.Node{Op: graph.Constant, Values: b.vector(b.Nodes[in].Width, -1, 1)})
	}
	var result int
	switch b.r.IntN(4) {
	case 0:
		result = b.op(graph.Mask, b.partner(in), b.op(pickOne(b.r, graph.Greater, graph.GreaterOrEqual), in, constant()))
	case 1:
		result = b.op(graph.Equal, b.op(graph.Round, in), b.op(graph.Round, constant()))
	case 2:
		result = b.activate(elementwise.Tanh, b.op(graph.ArgMax, in))
	case 3:
		lookup := graph.Node{Op: graph.Lookup, Name: b.Nodes[in].Name, TableWidth: 3, Values: b.vector(2*3, -1, 1)}
		result = b.Add(lookup, b.op(graph.Round, in))
	}
	b.op(graph.Concat, result, x)
}
