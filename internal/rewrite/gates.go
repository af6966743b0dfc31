package rewrite

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
)

// SiLU and the two GELUs multiply x by a gate. Exporters order and group that arithmetic in too many
// ways to list, so this file multiplies it out and compares the coefficients.

const (
	maxGateDepth = 10 // nodes between the result and x
	maxGateNodes = 32 // nodes in the whole formula
	// gateTolerance admits √2 written as 1.4142, or as a float16.
	gateTolerance = 5e-4
)

// recognizeGate returns a replacement for node i if that is a SiLU or a GELU, and otherwise i.
func recognizeGate(g *graph.Graph, i int) int {
	isConstant := func(i int) bool { return g.Nodes[i].Op == graph.Constant }
	if n := &g.Nodes[i]; n.Op != graph.Mul && n.Op != graph.Add && n.Op != graph.Sub || slices.ContainsFunc(n.In, isConstant) {
		return i
	}
	// Try each node on one path back from the result as x. One path is enough, since all of them lead to x.
	for x, depth := i, 0; depth < maxGateDepth && len(g.Nodes[x].In) > 0; depth++ {
		x = g.Nodes[x].In[max(slices.IndexFunc(g.Nodes[x].In, func(in int) bool { return !isConstant(in) }), 0)]
		e := expander{Graph: g, x: x}
		f := e.expand(i)
		if activation, before, after := f.activation(); !e.failed && activation != elementwise.Identity {
			return times(g, after, activate(g, activation, times(g, before, x)))
		}
	}
	return i
}

// cubic holds the coefficients of 1, x, x² and x³.
type cubic [4]float64

// expansion is plain(x) + gated(x)·gate(inner(x)), where gate is Sigmoid, Tanh, Erf or, for none, Identity.
type expansion struct {
	plain, gated, inner cubic
	gate                elementwise.Activation
}

// activation returns the a for which f is after·a(before·x), or Identity.
func (f expansion) activation() (a elementwise.Activation, before, after float64) {
	innerIs := func(want cubic) bool {
		return slices.EqualFunc(f.inner[:], want[:], func(have, want float64) bool { return near(have, want, gateTolerance) })
	}
	k, slope := f.gated[1], f.inner[1]
	sign := math.Copysign(1, slope) // Erf and Tanh are odd
	root := sign * math.Sqrt(2/math.Pi)
	switch {
	case f.gated != cubic{1: k} || !isModerate(k) || !isModerate(slope) || slope == 0:
	case f.gate == elementwise.Sigmoid && f.plain == cubic{} && f.inner == cubic{1: slope}:
		return elementwise.SiLU, slope, k / slope
	case f.plain != cubic{1: sign * k}:
	case f.gate == Erf && innerIs(cubic{1: sign / math.Sqrt2}):
		return elementwise.GELU, 1, 2 * sign * k
	case f.gate == elementwise.Tanh && innerIs(cubic{1: root, 3: 0.044715 * root}):
		return elementwise.GELUTanh, 1, 2 * sign * k
	}
	return elementwise.Identity, 0, 0
}

// expander writes nodes as expansions in node x.
type expander struct {
	*graph.Graph
	x, visited int
	failed     bool
}

func (e *expander) require(ok bool) { e.failed = e.failed || !ok }

func (e *expander) expand(i int) expansion {
	e.visited++
	if e.require(e.visited <= maxGateNodes); i == e.x || e.failed {
		return expansion{plain: cubic{1: 1}}
	}
	constant := func(c float64) expansion { return expansion{plain: cubic{c}} }
	switch n := &e.Nodes[i]; {
	case n.Is(elementwise.Sigmoid), n.Is(elementwise.Tanh), n.Is(Erf):
		inner := e.expand(n.In[0])
		e.require(inner.gate == elementwise.Identity)
		return expansion{gated: cubic{1}, gate: n.Activation, inner: inner.plain}
	case n.Op == graph.Add:
		return e.add(e.expand(n.In[0]), e.expand(n.In[1]))
	case n.Op == graph.Sub:
		return e.add(e.expand(n.In[0]), e.multiply(e.expand(n.In[1]), constant(-1)))
	case n.Op == graph.Mul:
		return e.multiply(e.expand(n.In[0]), e.expand(n.In[1]))
	case n.Op == graph.Div:
		divisor, ok := uniform(&e.Nodes[n.In[1]])
		e.require(ok)
		return e.multiply(e.expand(n.In[0]), constant(1/float64(divisor)))
	default:
		c, ok := uniform(n)
		e.require(ok)
		return constant(float64(c))
	}
}

// gatedFirst orders two expansions, of which only one may have a gate.
func (e *expander) gatedFirst(a, b expansion) (expansion, cubic) {
	if b.gate != elementwise.Identity {
		a, b = b, a
	}
	e.require(b.gate == elementwise.Identity)
	return a, b.plain
}

func (e *expander) add(a, b expansion) expansion {
	f, term := e.gatedFirst(a, b)
	for i, c := range term {
		f.plain[i] += c
	}
	return f
}

func (e *expander) multiply(a, b expansion) expansion {
	f, factor := e.gatedFirst(a, b)
	product := func(p cubic) cubic {
		var wide [7]float64
		for i := range p {
			for j := range factor {
				wide[i+j] += float64(p[i] * factor[j])
			}
		}
		e.require([3]float64(wide[4:]) == [3]float64{})
		return cubic(wide[:4])
	}
	f.plain, f.gated = product(f.plain), product(f.gated)
	return f
}
