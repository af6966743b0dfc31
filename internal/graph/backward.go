package graph

import (
	"github.com/simdml/simdml/internal/elementwise"
)

// derivative extends a lowered graph with nodes that compute its gradients. So the backward pass is
// planned and run like any other graph, and most operations need no kernel for it.
type derivative struct {
	*Graph
	learns   []bool // whether a node depends on a dense layer
	gradient []int  // the node that holds the gradient at a node; 0 if there is none yet
	layers   []layerNodes

	slices []map[int][]int // for each node, the gradients at its slices, by their first column
}

// backward holds, for each operation, what adds the nodes that take the gradient dy at node i back to the
// values that it reads.
var backward = [...]func(d *derivative, i, dy int){
	Input: noGradient, Constant: noGradient, Int8Dense: noGradient, Round: noGradient,
	Greater: noGradient, GreaterOrEqual: noGradient, Equal: noGradient, ArgMax: noGradient,
	Lookup:   noGradient,
	Dense:    denseBackward,
	Activate: activateBackward,
	Affine:   affineBackward,
	Clip:     clipBackward,
	Add:      addBackward,
	Sub:      subBackward,
	Mul:      mulBackward,
	Div:      divBackward,
	Min:      choiceBackward, Max: choiceBackward, FillMissing: choiceBackward,
	Mask:      maskBackward,
	PRelu:     preluBackward,
	LayerNorm: layerNormBackward,
	L1Norm:    normBackward, L2Norm: normBackward, MaxNorm: normBackward,
	RowSum:      rowSumBackward,
	RowMax:      rowMaxBackward,
	Pick:        pickBackward,
	Concat:      concatBackward,
	opSlice:     sliceBackward,
	opBroadcast: broadcastBackward,
	opDropout:   dropoutBackward,
}

// layerNodes are a dense layer's input and the gradient at its output, whose product is its weights' gradient.
type layerNodes struct{ source, x, dy int }

// differentiate adds the nodes that take a gradient from the last node back to each dense layer.
// It returns the buffer in which that first gradient is expected.
func (g *Graph) differentiate() (seed int, layers []layerNodes) {
	last := len(g.Nodes) - 1
	d := &derivative{Graph: g, learns: make([]bool, last+1), gradient: make([]int, last+1), slices: make([]map[int][]int, last+1)}
	for i := range g.Nodes {
		d.learns[i] = g.Nodes[i].Op == Dense
		for _, in := range g.Nodes[i].In {
			d.learns[i] = d.learns[i] || d.learns[in]
		}
	}
	// The buffer reads the result, since the loss needs both at once.
	d.gradient[last] = g.Add(Node{Op: opBuffer, Width: g.Nodes[last].Width}, last)
	for i := last; i > 0; i-- {
		d.joinSlices(i)
		if d.learns[i] && d.gradient[i] != 0 {
			backward[g.Nodes[i].Op](d, i, d.gradient[i])
		}
	}
	return d.gradient[last], d.layers
}

// flow adds a gradient to the given input of node i. It builds that gradient only if a layer needs it.
func (d *derivative) flow(i, input int, gradient func() int) {
	if to := d.Nodes[i].In[input]; d.learns[to] {
		d.accumulate(to, gradient())
	}
}

func (d *derivative) accumulate(i, gradient int) {
	if d.gradient[i] != 0 {
		gradient = d.op(Add, d.gradient[i], gradient)
	}
	d.gradient[i] = gradient
}

func (d *derivative) x(i int) int             { return d.Nodes[i].In[0] }
func (d *derivative) y(i int) int             { return d.Nodes[i].In[1] }
func (d *derivative) width(i int) int         { return d.Nodes[i].Width }
func (d *derivative) op(op Op, in ...int) int { return d.Add(Node{Op: op}, in...) }

func (d *derivative) fill(value float32, width int) int {
	return d.Add(Node{Op: opFill, Alpha: value, Width: width})
}

func (d *derivative) negate(x int) int { return d.op(Sub, d.fill(0, d.width(x)), x) }

func (d *derivative) times(x int, factors []float32) int {
	return d.op(Mul, x, d.Add(Node{Op: Constant, Values: factors}))
}

func noGradient(*derivative, int, int) {}

func denseBackward(d *derivative, i, dy int) {
	n := d.Nodes[i]
	if n.relu {
		dy = d.Add(Node{Op: opActivationGrad, Activation: elementwise.ReLU}, i, dy)
	}
	d.layers = append(d.layers, layerNodes{n.source, d.x(i), dy})
	d.flow(i, 0, func() int {
		return d.Add(Node{Op: opGradient, run: runDenseGrad, Weights: n.Weights, Bias: n.Bias, Width: d.width(d.x(i))}, dy)
	})
}

func activateBackward(d *derivative, i, dy int) {
	n, at := d.Nodes[i], d.x(i)
	if elementwise.Activations[n.Activation].FromOutput {
		at = i
	}
	n.Op = opActivationGrad
	d.flow(i, 0, func() int { return d.Add(n, at, dy) })
}

func dropoutBackward(d *derivative, i, dy int) {
	d.flow(i, 0, func() int { return d.Add(d.Nodes[i], dy, d.y(i)) })
}

func affineBackward(d *derivative, i, dy int) {
	d.flow(i, 0, func() int { return d.times(dy, d.Nodes[i].Scale) })
}

func clipBackward(d *derivative, i, dy int) {
	d.flow(i, 0, func() int { return d.op(Mask, dy, d.op(Equal, d.x(i), i)) })
}

func addBackward(d *derivative, i, dy int) {
	d.flow(i, 0, func() int { return dy })
	d.flow(i, 1, func() int { return dy })
}

func subBackward(d *derivative, i, dy int) {
	d.flow(i, 0, func() int { return dy })
	d.flow(i, 1, func() int { return d.negate(dy) })
}

func mulBackward(d *derivative, i, dy int) {
	d.flow(i, 0, func() int { return d.op(Mul, dy, d.y(i)) })
	d.flow(i, 1, func() int { return d.op(Mul, dy, d.x(i)) })
}

func divBackward(d *derivative, i, dy int) {
	dx := d.op(Div, dy, d.y(i))
	d.flow(i, 0, func() int { return dx })
	d.flow(i, 1, func() int { return d.negate(d.op(Mul, dx, i)) })
}

// choiceBackward serves the operations whose result is either x or y.
func choiceBackward(d *derivative, i, dy int) {
	choseX := d.op(FillMissing, d.op(Equal, d.x(i), i), d.fill(0, d.width(i)))
	dx := d.op(Mask, dy, choseX)
	d.flow(i, 0, func() int { return dx })
	d.flow(i, 1, func() int { return d.op(Sub, dy, dx) })
}

func maskBackward(d *derivative, i, dy int) {
	d.flow(i, 0, func() int { return d.op(Mask, dy, d.y(i)) })
}

func preluBackward(d *derivative, i, dy int) {
	below := d.op(Mask, dy, d.op(Greater, d.fill(0, d.width(i)), d.x(i)))
	d.flow(i, 0, func() int { return d.op(Add, d.op(Sub, dy, below), d.op(Mul, below, d.y(i))) })
	d.flow(i, 1, func() int { return d.op(Mul, below, d.x(i)) })
}

func layerNormBackward(d *derivative, i, dy int) {
	n := d.Nodes[i]
	gradient := Node{Op: opGradient, run: runLayerNormGrad, Epsilon: n.Epsilon, Width: n.Width}
	d.flow(i, 0, func() int { return d.Add(gradient, d.x(i), d.times(dy, n.Scale)) })
}

// normBackward uses that y = x/norm has the gradient (dy − slope·Σ dy·y) / norm, where slope is the
// norm's own derivative. Below its floor the norm is a constant, and has no slope.
func normBackward(d *derivative, i, dy int) {
	n, x := d.Nodes[i], d.x(i)
	activate := func(a elementwise.Activation, x int) int { return d.Add(Node{Op: Activate, Activation: a}, x) }
	sign := func() int {
		zero := d.fill(0, n.Width)
		return d.op(Sub, d.op(Greater, x, zero), d.op(Greater, zero, x))
	}
	var norm, slope int
	switch n.Op {
	case L1Norm:
		norm, slope = d.op(RowSum, activate(elementwise.Abs, x)), sign()
	case L2Norm:
		norm, slope = activate(elementwise.Sqrt, d.op(RowSum, d.op(Mul, x, x))), i
	case MaxNorm:
		size := activate(elementwise.Abs, x)
		norm = d.op(RowMax, size)
		slope = d.op(Mul, sign(), d.toGreatest(size, norm, d.fill(1, 1)))
	}
	floor := d.fill(max(n.Epsilon, 1e-12), 1) // a row of zeros must not divide by zero
	along := d.op(Mask, d.op(RowSum, d.op(Mul, dy, i)), d.op(Greater, norm, floor))
	rest := d.op(Sub, dy, d.op(Mul, slope, d.broadcast(along, n.Width)))
	d.flow(i, 0, func() int { return d.op(Div, rest, d.broadcast(d.op(Max, norm, floor), n.Width)) })
}

func rowSumBackward(d *derivative, i, dy int) {
	d.flow(i, 0, func() int { return d.broadcast(dy, d.width(d.x(i))) })
}

func rowMaxBackward(d *derivative, i, dy int) {
	d.flow(i, 0, func() int { return d.toGreatest(d.x(i), i, dy) })
}

// toGreatest divides dy equally among the columns in which x has its greatest value. The others get 0.
func (d *derivative) toGreatest(x, greatest, dy int) int {
	isGreatest := d.op(Equal, x, d.broadcast(greatest, d.width(x)))
	return d.op(Mask, d.broadcast(d.op(Div, dy, d.op(RowSum, isGreatest)), d.width(x)), isGreatest)
}

func broadcastBackward(d *derivative, i, dy int) {
	d.flow(i, 0, func() int { return d.op(RowSum, dy) })
}

func pickBackward(d *derivative, i, dy int) {
	d.flow(i, 0, func() int {
		return d.Add(Node{Op: opGradient, run: runScatter, Columns: d.Nodes[i].Columns, Width: d.width(d.x(i))}, dy)
	})
}

// sliceBackward leaves its gradient for joinSlices.
func sliceBackward(d *derivative, i, dy int) {
	x, start := d.x(i), d.Nodes[i].start
	if d.slices[x] == nil {
		d.slices[x] = map[int][]int{}
	}
	d.slices[x][start] = append(d.slices[x][start], dy)
}

// joinSlices adds the gradients at the slices of x to the gradient at x. Those that do not overlap
// share one Concat, with zeros between them, so that many parts do not each cost a pass over all of x.
func (d *derivative) joinSlices(x int) {
	for waiting := d.slices[x]; len(waiting) > 0; {
		var parts []int
		for column := 0; column < d.width(x); column += d.width(parts[len(parts)-1]) {
			if here := waiting[column]; here != nil {
				parts, waiting[column] = append(parts, here[0]), here[1:]
				if len(here) == 1 {
					delete(waiting, column)
				}
				continue
			}
			gap := 1
			for column+gap < d.width(x) && waiting[column+gap] == nil {
				gap++
			}
			parts = append(parts, d.fill(0, gap))
		}
		d.accumulate(x, d.op(Concat, parts...))
	}
}

func concatBackward(d *derivative, i, dy int) {
	start := 0
	for input, part := range d.Nodes[i].In {
		d.flow(i, input, func() int { return d.slice(dy, start, d.width(part)) })
		start += d.width(part)
	}
}
