package onnx

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
)

// This file holds the operators that work along some axes of a tensor.

func (v *value) axesFrom(first int) []int { return sequence(v.rank())[v.axis(first):] }

// splitAxes resolves some axes of a row, and returns them, the other axes, and the elements that they span.
func (v *value) splitAxes(axes []int) (chosen, others []int, length int) {
	chosen = mapped(sortedAxes(axes, v.rank()), v.rowAxis)
	others = slices.DeleteFunc(sequence(v.rank()), func(axis int) bool { return slices.Contains(chosen, axis) })
	if v.size() == 0 {
		refuse("it works on an empty tensor")
	}
	return chosen, others, product(take(v.shape, chosen))
}

// eachVector replaces the elements along some axes by f of them, for each position on the other axes in
// row-major order. If f changes the length, the last of the axes takes the new one and the rest get 1.
func (m *importer) eachVector(x *value, axes []int, f func(vector *value) *value) *value {
	if len(axes) == 1 && x.shape[x.rowAxis(axes[0])] == x.size() && x.size() > 0 { // the usual case: a row is one vector
		y := f(x.flat())
		return y.shapedLike(x.resized(x.axis(axes[0]), y.size()))
	}
	axes, others, length := x.splitAxes(axes)
	order := slices.Concat(others, axes)
	x = m.permute(x, order)
	results := generate(x.size()/length, func(i int) *value { return f(m.section(x, i*length, length)) })
	shape := slices.Clone(x.shape)
	if newLength := results[0].size(); newLength != length {
		copy(shape[len(others):], append(ones(len(axes)-1), newLength))
	}
	back := generate(len(order), func(axis int) int { return slices.Index(order, axis) })
	return m.permute(m.join(results).reshaped(shape, x.batch), back)
}

// reduce combines the elements along some axes, which stay with size 1.
func (m *importer) reduce(op graph.Op, x *value, axes []int) *value {
	axes, others, length := x.splitAxes(axes)
	rowOp, hasKernel := map[graph.Op]graph.Op{graph.Add: graph.RowSum, graph.Max: graph.RowMax}[op]
	if x.computed && hasKernel && length >= x.size()/length {
		return m.eachVector(x, axes, func(vector *value) *value {
			return vector.with(m.emit(graph.Node{Op: rowOp}, vector)).resized(0, 1)
		})
	}
	shape := slices.Clone(x.shape)
	for _, axis := range axes {
		shape[axis] = 1
	}
	return m.combineSections(op, m.permute(x, slices.Concat(axes, others)), length).reshaped(shape, x.batch)
}

// combineSections cuts x into count equal sections and combines them, half with half.
func (m *importer) combineSections(op graph.Op, x *value, count int) *value {
	if count == 1 {
		return x
	}
	length := x.size() / count
	half := count / 2 * length
	y := m.combineSections(op, m.combine(op, m.section(x, 0, half), m.section(x, half, half)), count/2)
	if count%2 == 1 {
		return m.combine(op, y, m.section(x, 2*half, length))
	}
	return y
}

// A reducer is reduce with its operation chosen.
type reducer func(m *importer, x *value, axes []int) *value

func across(op graph.Op) reducer {
	return func(m *importer, x *value, axes []int) *value { return m.reduce(op, x, axes) }
}

func reduction(f reducer) func(*node) *value {
	return func(n *node) *value {
		x, axes := n.in(0), intsOr(n.operand(1, "axes"), nil)
		if len(axes) == 0 && !n.flag("noop_with_empty_axes") {
			axes = sequence(x.rank())
		}
		return n.keepingAxes(f(n.importer, x, axes), axes)
	}
}

func (n *node) keepingAxes(y *value, axes []int) *value {
	if n.int("keepdims", 1) == 0 {
		return y.withoutAxes(axes...)
	}
	return y
}

func (m *importer) meanOver(x *value, axes []int) *value {
	sum := m.reduce(graph.Add, x, axes)
	mean := m.div(sum, number(float64(x.size()/sum.size())))
	if !x.dataType.isFloat() {
		return m.truncate(mean)
	}
	return mean
}

func (m *importer) squaresOver(x *value, axes []int) *value {
	return m.reduce(graph.Add, m.mul(x, x), axes)
}

func (m *importer) l1Over(x *value, axes []int) *value {
	return m.reduce(graph.Add, m.activate(elementwise.Abs, x), axes)
}

func (m *importer) l2Over(x *value, axes []int) *value {
	return m.activate(elementwise.Sqrt, m.squaresOver(x, axes))
}

func (m *importer) logSumExpOver(x *value, axes []int) *value {
	greatest := m.clamp(m.reduce(graph.Max, x, axes), number(-math.MaxFloat32), number(math.MaxFloat32))
	sum := m.reduce(graph.Add, m.activate(elementwise.Exp, m.sub(x, greatest)), axes)
	return m.add(m.activate(elementwise.Log, sum), greatest)
}

// argMax serves ArgMin too.
func (n *node) argMax() *value {
	x, axes := n.in(0), []int{n.int("axis", 0)}
	if n.flag("select_last_index") {
		refuse("it takes the last of equal scores, and only the first of the largest is supported: export without select_last_index")
	}
	if n.operator == "ArgMin" {
		return n.keepingAxes(n.indexOfGreatest(n.negate(x), axes), axes)
	}
	y := n.indexOfGreatest(x, axes)
	if y.size() == 1 && x.size() > 1 {
		y.choice = &choice{scores: x, classes: counting(x.size())}
	}
	return n.keepingAxes(y, axes)
}

func (m *importer) indexOfGreatest(x *value, axes []int) *value {
	return m.eachVector(x, axes, func(vector *value) *value {
		return vector.with(m.emit(graph.Node{Op: graph.ArgMax}, vector)).resized(0, 1)
	}).typed(typeInt64)
}
