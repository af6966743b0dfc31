package onnx

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/graph"
)

// This file holds the operators on booleans, which a model computes as 1 and 0.

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func swapped(op graph.Op) func(*node) *value {
	return func(n *node) *value { return n.combine(op, n.in(1), n.in(0)) }
}

func (m *importer) not(x *value) *value { return m.sub(number(1), x) }

func (n *node) and() *value { return n.both(n.in(0), n.in(1)) }
func (n *node) or() *value  { return n.not(n.both(n.not(n.in(0)), n.not(n.in(1)))) }
func (n *node) xor() *value { return n.not(n.combine(graph.Equal, n.in(0), n.in(1))) }

// both returns a And b. A model's comparisons give NaN for NaN, but graphs that guard against missing
// values rely on "NaN And false" being false, so each operand is masked by the other.
func (m *importer) both(a, b *value) *value {
	if !a.computed && !b.computed {
		return m.mul(a, b)
	}
	unlessFalse := func(x, other *value) *value {
		return m.combine(graph.Mask, x, m.combine(graph.FillMissing, other, number(1)))
	}
	return m.mul(unlessFalse(a, b), unlessFalse(b, a))
}

func (m *importer) nonzero(x *value) *value {
	return m.combine(graph.Mask, number(1), x).typed(typeBool)
}

func (n *node) equal() *value {
	if x := n.in(0); x == n.in(1) && x.computed { // a test for NaN
		return n.not(n.isNaN(x))
	}
	return n.combine(graph.Equal, n.in(0), n.second())
}

// equalsOrFalse is Equal, except that NaN gives 0 and not NaN.
func (m *importer) equalsOrFalse(x, y *value) *value {
	equal := m.combine(graph.Equal, x, y)
	if !equal.computed {
		return equal
	}
	return m.combine(graph.FillMissing, equal, number(0))
}

func (m *importer) isNaN(x *value) *value {
	y := m.not(m.equalsOrFalse(x, x))
	y.nanTest = x
	return y
}

func (n *node) isInf() *value {
	test := func(attribute string, sign int) *value {
		return n.mul(n.equalsOrFalse(n.in(0), number(math.Inf(sign))), number(truth(n.int(attribute, 1) != 0)))
	}
	return n.add(test("detect_positive", 1), test("detect_negative", -1))
}

func (n *node) where() *value { return n.choose(n.in(0), n.in(1), n.in(2)) }

// choose returns a where the condition holds, and b elsewhere.
func (m *importer) choose(condition, a, b *value) *value {
	like := commonShape(condition, a, b)
	if condition.nanTest == b && b.computed && slices.Equal(condition.shape, b.shape) {
		return m.combine(graph.FillMissing, b, a)
	}
	condition, a, b = m.stretch(condition, like), m.stretch(a, like), m.stretch(b, like)
	if !condition.computed {
		holds := condition.floats()
		return m.picked(m.join([]*value{b, a}), generate(len(holds), func(i int) int { return i + len(holds)*int(truth(holds[i] != 0)) })).shapedLike(like)
	}
	switch {
	case b.isConstant(0):
		return m.combine(graph.Mask, a, condition)
	case a.isConstant(0):
		return m.combine(graph.Mask, b, m.not(condition))
	}
	return m.add(m.combine(graph.Mask, a, condition), m.combine(graph.Mask, b, m.not(condition)))
}

// indicators adds a last axis to x, which is 1 at the category that x holds and 0 elsewhere. If strict,
// a value that is none of the categories makes the prediction fail.
func (m *importer) indicators(x, categories *value, strict bool) *value {
	tested, want := x.withAxis(-1), categories.flat()
	if x.truncates != nil && !want.dataType.isFloat() { // asking whether a float lies in a category's range takes fewer steps than truncating it
		tested = x.truncates.shapedLike(tested)
		want = m.clamp(tested, want.transformed(typeFloat, truncatesTo(-1)), want.transformed(typeFloat, truncatesTo(1)))
	}
	y := m.combine(graph.Equal, tested, want).typed(typeFloat)
	if strict && y.computed {
		// Lookup is the only step that can fail. A table of one row fails unless the count of unknown values is 0.
		unknown := m.sub(number(float64(x.size())), m.reduce(graph.Add, y.flat(), []int{0}))
		return m.mul(y, m.lookUp(constant(typeFloat, []float64{1}, 1), unknown))
	}
	return y
}

// truncatesTo returns a function that gives the least (for side −1) or the greatest (for side 1) float32
// that truncates to a whole number.
func truncatesTo(side float64) func(whole float64) float64 {
	return func(whole float64) float64 {
		if whole*side < 0 {
			return whole
		}
		return float64(math.Nextafter32(float32(whole+side), 0))
	}
}

func (n *node) oneHot() *value {
	x, offAndOn := n.convert(n.in(0), typeInt64), n.in(2)
	depth := n.spend(max(saturate(n.in(1).scalar()), 0))
	if offAndOn.size() != 2 {
		refuse("it needs a value for off and one for on")
	}
	y := n.indicators(x, counting(depth), true)
	if values := offAndOn.floats(); values[0] != 0 || values[1] != 1 {
		y = n.choose(y, number(values[1]), number(values[0]))
	}
	return n.permute(y, slices.Insert(sequence(x.rank()), y.axis(n.int("axis", -1)), x.rank())).typed(offAndOn.dataType)
}
