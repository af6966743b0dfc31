package onnx

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/step"
)

// A model is one chain. This file recognises the places where a graph
// branches and joins again, and yet computes an activation. Layer norms are in layernorm.go.

// patternSize bounds the links that one pattern is searched in.
const patternSize = 32

// join combines two branches element by element.
func (n *node) join(operator string, a, b *value) *value {
	requireOneInput(a.link, b.link)
	joined := n.unfinished(operator, a.link, b.link)
	if l := matchLayerNorm(joined); l != nil {
		return a.with(l)
	}
	tolerance := 2e-5 // admits √2 written as 1.4142
	if a.dataType == typeFloat16 {
		tolerance = 1e-3
	}
	// Every path to the join passes the activation's argument, so it is on this one.
	for x, depth := a.link, 0; x != nil && depth < patternSize; x, depth = x.from, depth+1 {
		e := expander{x: x, fuel: patternSize}
		f := e.expand(joined)
		if activation, before, after := f.match(tolerance); e.fuel >= 0 && activation != step.Linear {
			y := activate(n.combine("Mul", a.with(x), number(before)), activation, 0)
			return n.combine("Mul", y, number(after))
		}
	}
	return a.with(joined)
}

// cubic holds the coefficients of 1, x, x² and x³.
type cubic [4]float64

// formula is plain(x) + gated(x)·gate(inner(x)). However an exporter orders
// and groups the arithmetic of SiLU or GELU, it expands to the same formula.
type formula struct {
	plain, gated, inner cubic
	gate                string // "", "Sigmoid", "Tanh" or "Erf"
}

// match returns the activation for which f is after·activation(before·x), or Linear.
func (f formula) match(tolerance float64) (activation step.Func, before, after float64) {
	near := func(have, want cubic) bool {
		return slices.EqualFunc(have[:], want[:], func(h, w float64) bool { return math.Abs(h-w) <= tolerance*math.Abs(w) })
	}
	k, slope := f.gated[1], f.inner[1]
	sign := math.Copysign(1, slope) // Erf and Tanh are odd
	root := sign * math.Sqrt(2/math.Pi)
	switch {
	case f.gated != cubic{1: k} || slope == 0:
	case f.gate == "Sigmoid" && f.plain == cubic{} && f.inner == cubic{1: slope}:
		return step.SiLU, slope, k / slope
	case f.plain != cubic{1: sign * k}:
	case f.gate == "Erf" && near(f.inner, cubic{1: sign / math.Sqrt2}):
		return step.GELU, 1, 2 * sign * k
	case f.gate == "Tanh" && near(f.inner, cubic{1: root, 3: 0.044715 * root}):
		return step.GELUTanh, 1, 2 * sign * k
	}
	return step.Linear, 0, 0
}

// expander writes links as formulas in x. Its fuel goes negative if one is none.
type expander struct {
	x    *link
	fuel int
}

func (e *expander) require(ok bool) {
	if !ok {
		e.fuel = -1
	}
}

func (e *expander) expand(l *link) formula {
	if e.fuel--; l == e.x || e.fuel < 0 {
		return formula{plain: cubic{1: 1}}
	}
	scalar := func(c float32) formula { return formula{plain: cubic{float64(c)}} }
	gate := l.operator
	if l.is(step.Activate) {
		gate = activationOperators[l.step.Activation.Func]
	}
	switch {
	case l.is(step.Affine):
		f := e.expand(l.from)
		e.require(e.fuel >= 0 && all(l.step.Shift, l.step.Shift[0]) && all(l.step.Scale, l.step.Scale[0]))
		return e.multiply(e.add(f, scalar(l.step.Shift[0])), scalar(l.step.Scale[0]))
	case gate == "Sigmoid" || gate == "Tanh" || gate == "Erf":
		inner := e.expand(l.from)
		e.require(inner.gate == "")
		return formula{gated: cubic{1}, gate: gate, inner: inner.plain}
	case l.operator == "Add":
		return e.add(e.expand(l.from), e.expand(l.other))
	case l.operator == "Sub":
		return e.add(e.expand(l.from), e.multiply(e.expand(l.other), scalar(-1)))
	case l.operator == "Mul":
		return e.multiply(e.expand(l.from), e.expand(l.other))
	}
	e.require(false)
	return formula{}
}

// gatedFirst orders two formulas, of which only one may have a gate.
func (e *expander) gatedFirst(a, b formula) (formula, cubic) {
	if b.gate != "" {
		a, b = b, a
	}
	e.require(b.gate == "")
	return a, b.plain
}

func (e *expander) add(a, b formula) formula {
	f, term := e.gatedFirst(a, b)
	for i, c := range term {
		f.plain[i] += c
	}
	return f
}

func (e *expander) multiply(a, b formula) formula {
	f, factor := e.gatedFirst(a, b)
	times := func(p cubic) cubic {
		var wide [7]float64
		for i := range p {
			for j := range factor {
				wide[i+j] += float64(p[i] * factor[j])
			}
		}
		e.require(all(wide[4:], 0))
		return cubic(wide[:4])
	}
	f.plain, f.gated = times(f.plain), times(f.gated)
	return f
}

// isGuardedSoftplus recognises PyTorch's where(βx > 20, x, softplus(βx)/β).
// From 15 on, softplus returns its argument anyway.
func isGuardedSoftplus(condition, x, y *link) bool {
	u, threshold := withoutShift(operandOf("Greater", condition))
	if x == nil || y == nil || threshold == nil || slices.Max(threshold) > -15 {
		return false
	}
	softplus, inverse := withoutScale(y)
	if !softplus.is(step.Activate) || softplus.step.Activation.Func != step.Softplus || softplus.from != u {
		return false
	}
	if inverse == nil {
		return u == x
	}
	unscaled, beta := withoutScale(u)
	return unscaled == x && slices.EqualFunc(beta, inverse, func(a, b float32) bool { return math.Abs(float64(a*b)-1) < 1e-6 })
}
