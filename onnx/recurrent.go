package onnx

import (
	"cmp"
	"slices"
	"strings"

	"github.com/simdml/simdml/internal/elementwise"
)

// The optional inputs of LSTM, GRU and RNN.
const (
	inputBias = 3 + iota
	inputLengths
	inputState
	inputMemory
	inputPeepholes
)

// cell is one time step of an LSTM, GRU or RNN node. Its tensors keep the node's three axes, of which
// those for time and direction have size 1. Weights have a row for each unit of each gate.
type cell struct {
	*node
	units        int
	x, h         *value
	wx, wh       *value // the weights of x and of h
	biasX, biasH *value
}

func (n *node) newCell(gates int) *cell {
	c := &cell{node: n, x: n.in(0), wx: n.in(1), wh: n.in(2)}
	if n.text("direction", "forward") == "bidirectional" {
		refuse("it reads a whole sequence both ways, and only single steps run here: use ONNX Runtime")
	}
	if n.flag("input_forget") || !n.inOr(inputPeepholes, 0).isConstant(0) {
		refuse("it has peepholes or coupled gates: export a plain LSTM")
	}
	if c.x.rank() != 3 || c.wx.rank() != 3 || c.wh.rank() != 3 {
		refuse("its input and its weights must have three axes")
	}
	time := int(truth(n.flag("layout")))
	if c.x.shape[time] != 1 || c.x.batch.on(time) || !n.inOr(inputLengths, 1).isConstant(1) {
		n.couldHelp[openIsOneStep] = true
		refuse("it runs over a sequence: export one time step, with the state as an input and an output, and loop in Go")
	}
	c.wx, c.wh = c.wx.withoutAxes(0), c.wh.withoutAxes(0)
	if c.isQuantized() {
		c.wx, c.wh = n.swapLastAxes(c.wx), n.swapLastAxes(c.wh)
	}
	c.units = c.wh.shape[1]
	rows := n.spend(gates * c.units)
	if c.wx.shape[0] != rows || c.wh.shape[0] != rows || n.int("hidden_size", c.units) != c.units || rows == 0 {
		refuse("its weights do not fit %d units", c.units)
	}
	bias := n.stretch(n.inOr(inputBias, 0), &value{shape: []int{1, 2 * rows}})
	c.biasX, c.biasH, c.h = n.section(bias, 0, rows), n.section(bias, rows, rows), c.state(inputState)
	n.takesState = n.takesState || c.h.computed
	return c
}

// apply applies the node's activation number i. Unless the node names its own, that is the usual one.
func (c *cell) apply(i int, usual elementwise.Activation, x *value) *value {
	names := strings.Split(strings.ToLower(c.text("activations", "")), ",")
	if names[0] == "" {
		return c.activate(usual, x)
	}
	name := names[position(i, len(names))]
	if name == "hardsigmoid" && i == 0 { // the gates of older Keras models, whose alpha and beta come first
		first := func(attribute string, otherwise float64) float64 {
			numbers := cmp.Or(c.setting(attribute), number(otherwise)).floats()
			return numbers[position(0, len(numbers))]
		}
		return c.clampedLine(x, first("activation_alpha", 0.2), first("activation_beta", 0.5))
	}
	a, ok := map[string]elementwise.Activation{"sigmoid": elementwise.Sigmoid, "tanh": elementwise.Tanh, "relu": elementwise.ReLU}[name]
	if !ok {
		refuse("its activations are %q: use Sigmoid, Tanh or Relu", names)
	}
	return c.activate(a, x)
}

func (c *cell) isQuantized() bool { return c.operator == microsoft+"DynamicQuantizeLSTM" }

// state returns an initial state, which is zero if it is left out.
func (c *cell) state(input int) *value {
	return c.stretch(c.inOr(input, 0), c.x.resized(c.x.rowAxis(2), c.units))
}

// gates returns the given number of gates, from first on, of a tensor whose last axis runs over them.
func (c *cell) gates(x *value, first, count int) *value {
	return c.along(x, x.rank()-1, sequence((first + count) * c.units)[first*c.units:])
}

// project returns x·wᵀ + bias for some of the gates.
func (c *cell) project(x, w, bias *value, first, count int) *value {
	rows := c.section(w, first*c.units*w.shape[1], count*c.units*w.shape[1]).reshaped([]int{count * c.units, w.shape[1]}, batch{})
	layer := denseLayer(rows, true, 1)
	layer.Bias = c.gates(bias, first, count).float32s()
	return c.applyLayer(layer, x)
}

// projectBoth is one dense layer on x and h side by side.
func (c *cell) projectBoth(h *value, first, count int) *value {
	w := c.concatenate([]*value{c.wx, c.wh}, 1)
	return c.project(c.concatenate([]*value{c.x, h}, 2), w, c.add(c.biasX, c.biasH), first, count)
}

// finish returns the node's outputs: the sequence of this one step, and then the states.
func (c *cell) finish(states ...*value) *value {
	return c.results(slices.Insert(states, 0, states[0].withAxis(1+c.int("layout", 0)))...)
}

func (n *node) rnn() *value {
	c := n.newCell(1)
	return c.finish(c.apply(0, elementwise.Tanh, c.projectBoth(c.h, 0, 1)))
}

// lstm's gates come in the order input, output, forget, candidate.
func (n *node) lstm() *value {
	c := n.newCell(4)
	var sums *value
	if c.isQuantized() {
		sums = n.add(n.add(n.dynamicProduct(c.x, n.in(1), n.in(8), n.in(9)), n.add(c.biasX, c.biasH)),
			n.dynamicProduct(c.h, n.in(2), n.in(10), n.in(11)))
	} else {
		sums = c.projectBoth(c.h, 0, 4)
	}
	open, candidate := c.apply(0, elementwise.Sigmoid, c.gates(sums, 0, 3)), c.apply(1, elementwise.Tanh, c.gates(sums, 3, 1))
	memory := n.add(n.mul(c.gates(open, 2, 1), c.state(inputMemory)), n.mul(c.gates(open, 0, 1), candidate))
	return c.finish(n.mul(c.gates(open, 1, 1), c.apply(2, elementwise.Tanh, memory)), memory)
}

// gru's gates come in the order update, reset, candidate.
func (n *node) gru() *value {
	c := n.newCell(3)
	var open, sum *value
	if n.flag("linear_before_reset") {
		fromX, fromH := c.project(c.x, c.wx, c.biasX, 0, 3), c.project(c.h, c.wh, c.biasH, 0, 3)
		open = c.apply(0, elementwise.Sigmoid, n.add(c.gates(fromX, 0, 2), c.gates(fromH, 0, 2)))
		sum = n.add(c.gates(fromX, 2, 1), n.mul(c.gates(open, 1, 1), c.gates(fromH, 2, 1)))
	} else {
		open = c.apply(0, elementwise.Sigmoid, c.projectBoth(c.h, 0, 2))
		sum = c.projectBoth(n.mul(c.gates(open, 1, 1), c.h), 2, 1)
	}
	candidate := c.apply(1, elementwise.Tanh, sum)
	return c.finish(n.add(candidate, n.mul(c.gates(open, 0, 1), n.sub(c.h, candidate))))
}
