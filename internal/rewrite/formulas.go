package rewrite

import (
	"math"
	"slices"
	"sync"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
)

// A formula is a pattern with what replaces it. replace adds nodes to the match's graph and returns
// the last, or returns noMatch if the pattern's constants do not suit.
type formula struct {
	pattern pattern
	replace func(m match) int
}

const noMatch = -1

// argument fits the value that a formula is applied to.
var argument = named(varX, anything)

var formulas = sync.OnceValue(func() []formula {
	return slices.Concat(activationFormulas(), layerNormFormulas(), normFormulas(), int8Formulas())
})

// recognizeFormulas replaces the functions that exporters spell out by single nodes.
func recognizeFormulas(g *graph.Graph) *graph.Graph {
	return apply(g, func(to *graph.Graph, _, i int) int {
		for _, f := range formulas() {
			for _, m := range f.pattern(match{Graph: to}, i) {
				if j := f.replace(m); j != noMatch && to.Nodes[j].Width == to.Nodes[i].Width {
					return j
				}
			}
		}
		if to.Nodes[i].Op == graph.Dense {
			to.Nodes[i].Scale = nil // only staticInt8 needed it
		}
		return recognizeGate(to, i)
	})
}

func activationFormulas() []formula {
	x := argument
	is := func(a elementwise.Activation) func(match) int {
		return func(m match) int { return activate(m.Graph, a, m.index(varX)) }
	}
	softplus := call(elementwise.Softplus, x)
	relu6 := clip(0, 6, add(x, number(3)))
	sixth := func(p pattern) pattern { return oneOf(div(p, number(6)), mul(p, number(1.0/6))) }
	hardSigmoid := oneOf(clip(0, 1, add(sixth(x), number(0.5))), sixth(relu6))

	// PyTorch writes softplus as where(βx > 20, x, softplus(βx)/β).
	betaX := mul(x, scalar(varB))
	above := op(graph.Greater, oneOf(x, betaX), scalar(varA))
	smooth := named(varC, oneOf(softplus, div(call(elementwise.Softplus, betaX), scalar(varB))))
	guarded := func(test, smooth pattern) pattern {
		return add(op(graph.Mask, x, test), op(graph.Mask, smooth, sub(number(1), test)))
	}
	return []formula{
		{mul(x, call(elementwise.Tanh, softplus)), is(elementwise.Mish)},
		{oneOf(mul(x, hardSigmoid), sixth(mul(x, relu6))), is(elementwise.HardSwish)},
		{call(elementwise.Log, call(elementwise.Softmax, x)), is(elementwise.LogSoftmax)},
		{guarded(named(varD, above), smooth), func(m match) int {
			// From 15 on, softplus returns its argument anyway.
			tested, curve := m.node(varD).In[0], m.node(varC)
			if curve.Op == graph.Div {
				curve = &m.Nodes[curve.In[0]]
			}
			if m.first(varA) < 15 || curve.In[0] != tested {
				return noMatch
			}
			return m.index(varC)
		}},
		{op(graph.PRelu, x, scalar(varA)), func(m match) int {
			return m.Add(graph.Node{Op: graph.Activate, Activation: elementwise.LeakyReLU, Alpha: m.first(varA)}, m.index(varX))
		}},
		// A mask need not be turned into ones and zeros first.
		{op(graph.Mask, x, op(graph.Mask, number(1), named(varA, anything))), func(m match) int {
			return m.Add(graph.Node{Op: graph.Mask}, m.index(varX), m.index(varA))
		}},
	}
}

// layerNormFormulas holds the ways in which PyTorch before opset 17, Keras and JAX write a layer norm.
func layerNormFormulas() []formula {
	const epsilon, gain, bias, factor = varA, varB, varC, varD
	x := argument
	centred := sub(x, spread(mean(x)))
	moments := sub(mean(square(x)), square(mean(x)))
	variance := oneOf(mean(square(centred)), moments, clip(0, float32(math.Inf(1)), moments))
	deviation := call(elementwise.Sqrt, add(variance, scalar(epsilon)))
	inverse := reciprocal(deviation)
	withGain := named(factor, mul(spread(inverse), vector(gain)))

	// Keras multiplies x and its mean by a factor separately.
	separately := func(factor pattern, timesFactor func(pattern) pattern) pattern {
		return add(mul(x, factor), oneOf(
			add(timesFactor(negative(mean(x))), vector(bias)),
			sub(vector(bias), timesFactor(mean(x)))))
	}
	return []formula{{oneOf(
		div(centred, spread(deviation)),
		mul(centred, oneOf(spread(inverse), withGain)),
		separately(withGain, func(p pattern) pattern { return mul(spread(p), withGain) }),
		separately(spread(inverse), func(p pattern) pattern { return spread(mul(p, inverse)) }),
	), func(m match) int {
		width := m.node(varX).Width
		n := graph.Node{Op: graph.LayerNorm, Epsilon: m.first(epsilon), Scale: repeat(1, width), Bias: repeat(0, width)}
		if m.has(gain) {
			n.Scale = m.node(gain).Values
		}
		if m.has(bias) {
			n.Bias = m.node(bias).Values
		}
		return addIfValid(m.Graph, n, m.index(varX))
	}}}
}

// LeastNorm stands for an Epsilon of 0 in the exported formula x / max(norm, epsilon), which would
// otherwise turn a row of zeros into NaN.
const LeastNorm = 0x1p-126

// normFormulas holds the divisions of a row by its norm, where that has a lower bound.
func normFormulas() []formula {
	x := argument
	floored := func(p pattern) pattern { return named(varA, atLeast(p)) }
	squares, abs := op(graph.RowSum, square(x)), call(elementwise.Abs, x)
	is := func(op graph.Op, epsilon func(bound float64) float64) func(match) int {
		return func(m match) int {
			n := graph.Node{Op: op, Epsilon: float32(epsilon(float64(m.node(varA).Low[0])))}
			if n.Epsilon == LeastNorm {
				n.Epsilon = 0
			}
			return addIfValid(m.Graph, n, m.index(varX))
		}
	}
	same := func(bound float64) float64 { return bound }
	return []formula{
		{div(x, spread(floored(op(graph.RowSum, abs)))), is(graph.L1Norm, same)},
		{div(x, spread(floored(op(graph.RowMax, abs)))), is(graph.MaxNorm, same)},
		{div(x, spread(floored(call(elementwise.Sqrt, squares)))), is(graph.L2Norm, same)},
		{mul(x, spread(reciprocal(call(elementwise.Sqrt, floored(squares))))), is(graph.L2Norm, math.Sqrt)}, // TensorFlow's
	}
}

// addIfValid adds a node, and returns noMatch if it holds a number that its operation does not take.
func addIfValid(g *graph.Graph, n graph.Node, in int) int {
	if i := g.Add(n, in); g.CheckNode(i) == nil {
		return i
	}
	return noMatch
}
