package onnx

import (
	"cmp"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
)

// onConstants holds what the binary operations do to two constants.
var onConstants = map[graph.Op]func(x, y float64) float64{
	graph.Min: math.Min, graph.Max: math.Max,
	graph.Add:            func(x, y float64) float64 { return x + y },
	graph.Sub:            func(x, y float64) float64 { return x - y },
	graph.Mul:            func(x, y float64) float64 { return x * y },
	graph.Div:            func(x, y float64) float64 { return x / y },
	graph.Equal:          func(x, y float64) float64 { return truth(x == y) },
	graph.Greater:        func(x, y float64) float64 { return truth(x > y) },
	graph.GreaterOrEqual: func(x, y float64) float64 { return truth(x >= y) },
}

func binaryOperator(op graph.Op) func(*node) *value {
	return func(n *node) *value { return n.combine(op, n.in(0), n.second()) }
}

func unaryOperator(f func(*importer, *value) *value) func(*node) *value {
	return func(n *node) *value { return f(n.importer, n.in(0)) }
}

func variadic(op graph.Op) func(*node) *value {
	return func(n *node) *value {
		y := n.in(0)
		for i := 1; i < len(n.inputs); i++ {
			y = n.combine(op, y, n.in(i))
		}
		return y
	}
}

// second returns the second operand. Before opset 7, an attribute said where it lines up with the first.
func (n *node) second() *value {
	if n.setting("axis") == nil {
		return n.in(1)
	}
	return n.in(1).alignedAt(n.in(0).axis(n.int("axis", 0)), n.in(0).rank())
}

func (n *node) mean() *value { return n.div(variadic(graph.Add)(n), number(float64(len(n.inputs)))) }

func (n *node) divide() *value {
	y := n.div(n.in(0), n.second())
	if y.computed && !y.dataType.isFloat() {
		return n.truncate(y)
	}
	return y
}

func (m *importer) add(a, b *value) *value     { return m.combine(graph.Add, a, b) }
func (m *importer) sub(a, b *value) *value     { return m.combine(graph.Sub, a, b) }
func (m *importer) mul(a, b *value) *value     { return m.combine(graph.Mul, a, b) }
func (m *importer) div(a, b *value) *value     { return m.combine(graph.Div, a, b) }
func (m *importer) negate(x *value) *value     { return m.mul(x, number(-1)) }
func (m *importer) reciprocal(x *value) *value { return m.div(number(1), x) }

// combine applies a binary operation to each pair of elements, with NumPy's broadcasting.
func (m *importer) combine(op graph.Op, a, b *value) *value {
	like := commonShape(a, b)
	a, b = m.stretch(a, like), m.stretch(b, like)
	like.dataType = cmp.Or(a.dataType, b.dataType)
	if op == graph.Equal || op == graph.Greater || op == graph.GreaterOrEqual {
		like.dataType = typeBool
	}
	if !a.computed && (op == graph.Min || op == graph.Max || op == graph.Add && b.computed) {
		a, b = b, a
	}
	switch {
	case !a.computed && !b.computed && onConstants[op] != nil:
		x, y, f := a.floats(), b.floats(), onConstants[op]
		like.numbers = generate(len(x), func(i int) float64 {
			if batchMultiple(x[i]) != 0 || batchMultiple(y[i]) != 0 {
				return combineOpenSize(op, x[i], y[i])
			}
			return like.dataType.round(f(x[i], y[i]))
		})
		return like
	case !b.computed && (op == graph.Min || op == graph.Max):
		requireKnown(b.floats()...)
		clip := graph.Node{Op: graph.Clip, Low: b.float32s(), High: filled(math.Inf(1), a.size())}
		if op == graph.Min {
			clip.Low, clip.High = filled(math.Inf(-1), a.size()), clip.Low
		}
		return like.with(m.emit(clip, a))
	case op == graph.Mul && (a.isLargeInteger() || b.isLargeInteger()):
		refuse("it multiplies by an integer of 2²⁴ or more, which float32 cannot hold exactly: do that part, such as a hash, in Go")
	case b.dataType == typeDouble && !b.computed && (op == graph.Mul || op == graph.Div):
		if slices.ContainsFunc(b.numbers, func(x float64) bool { return x != 0 && !math.IsInf(x, 0) && !fitsFloat32(x) }) {
			refuse("it holds a float64 factor that float32 cannot: rescale the model's inputs")
		}
	}
	y := like.with(m.emit(graph.Node{Op: op}, a, b))
	if b.dataType == typeDouble && !b.computed && (op == graph.Add || op == graph.Sub) {
		return m.withRemainder(op, y, b)
	}
	return y
}

// isLargeInteger reports whether v is a constant with an integer that float32 would confuse with its neighbours.
func (v *value) isLargeInteger() bool {
	return !v.dataType.isFloat() && v.dataType != untyped && slices.ContainsFunc(v.numbers, func(x float64) bool { return math.Abs(x) >= 1<<24 })
}

func fitsFloat32(x float64) bool { return math.Abs(x) >= 0x1p-126 && math.Abs(x) <= math.MaxFloat32 }

// withRemainder follows an Add or Sub of the float64 constant c by another of the part of c that float32
// lost. That part is what matters when c is a large mean and the input is close to it.
func (m *importer) withRemainder(op graph.Op, y, c *value) *value {
	rest := c.transformed(typeFloat, func(x float64) float64 {
		if !fitsFloat32(x) {
			return 0
		}
		return x - float64(float32(x))
	})
	isEpsilon := op == graph.Add && c.size() == 1 && c.at(0) > 0 && c.at(0) < 1 // as under a layer norm's root, where one Add is enough
	if rest.isConstant(0) || isEpsilon {
		return y
	}
	return m.combine(op, y, rest)
}

// combineOpenSize does arithmetic on an open batch size. It can scale that size, and tell it from
// the 0 or −1 in a shape. Anything else is refused.
func combineOpenSize(op graph.Op, x, y float64) float64 {
	if batchMultiple(x) == 0 && op != graph.Div {
		x, y = y, x
	}
	multiple := float64(batchMultiple(x))
	switch {
	case op == graph.Equal && (y <= 0 || batchMultiple(y) != 0):
		return truth(batchMultiple(x) == batchMultiple(y))
	case op == graph.Mul || op == graph.Div:
		if result := onConstants[op](multiple, y); result >= 1 && isWhole(result) {
			return openSize(saturate(result))
		}
	}
	requireKnown(x, y)
	return 0
}

// transformed returns f of each element of a constant, as type t.
func (v *value) transformed(t dataType, f func(float64) float64) *value {
	return constant(t, mapped(v.floats(), func(x float64) float64 { return t.round(f(x)) })).shapedLike(v)
}

func (n *node) pow() *value {
	x, p := n.in(0), n.second()
	if !x.computed && !p.computed {
		like := commonShape(x, p)
		bases, exponents := n.stretch(x, like).floats(), n.stretch(p, like).floats()
		requireKnown(slices.Concat(bases, exponents)...)
		return constant(x.dataType, generate(len(bases), func(i int) float64 { return x.dataType.round(power(bases[i], exponents[i])) })).shapedLike(like)
	}
	if !x.computed && x.size() > 0 && slices.Min(x.floats()) > 0 {
		return n.activate(elementwise.Exp, n.mul(p, x.transformed(typeFloat, log))).typed(x.dataType)
	}
	if exponents := p.floats(); len(exponents) > 1 && !slices.ContainsFunc(exponents, isWhole) { // scikit-learn's PowerTransformer
		return n.activate(elementwise.Exp, n.mul(n.activate(elementwise.Log, x), p))
	}
	return n.stretch(n.raise(x, p.scalar()), commonShape(x, p))
}

func isWhole(x float64) bool { return x == math.Trunc(x) }

// power returns x to the p, which is exact for small whole numbers.
func power(x, p float64) float64 {
	if !isWhole(p) || math.Abs(p) > 1<<10 {
		return exp(float64(p * log(x)))
	}
	y := 1.0
	for range int(math.Abs(p)) {
		y *= x
	}
	if p < 0 {
		return 1 / y
	}
	return y
}

// raise returns a computed value to a constant power.
func (m *importer) raise(x *value, p float64) *value {
	switch {
	case p == 0 || math.Abs(p) > 1<<10:
		refuse("it raises to the power %v", p)
	case p < 0:
		return m.reciprocal(m.raise(x, -p))
	case p == 1:
		return x
	case p == 0.5:
		return m.activate(elementwise.Sqrt, x)
	case !isWhole(p):
		return m.activate(elementwise.Exp, m.mul(m.activate(elementwise.Log, x), number(p)))
	case int(p)%2 == 1:
		return m.mul(m.raise(x, p-1), x)
	}
	root := m.raise(x, p/2)
	return m.mul(root, root)
}
