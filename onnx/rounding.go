package onnx

import (
	"math"

	"github.com/simdml/simdml/internal/graph"
)

// This file holds the operators that round, and the casts, which may.

func (m *importer) round(x *value) *value {
	if !x.computed {
		return x.transformed(x.dataType, math.RoundToEven)
	}
	return x.with(m.emit(graph.Node{Op: graph.Round}, x))
}

func (m *importer) floor(x *value) *value {
	nearest := m.round(x)
	return m.sub(nearest, m.combine(graph.Greater, nearest, x))
}

func (m *importer) ceil(x *value) *value {
	nearest := m.round(x)
	return m.add(nearest, m.combine(graph.Greater, x, nearest).typed(x.dataType))
}

// truncate rounds towards zero, which is the middle one of floor, 0 and ceil.
func (m *importer) truncate(x *value) *value {
	return m.combine(graph.Max, m.floor(x), m.combine(graph.Min, m.ceil(x), number(0)))
}

// mod gives a remainder with the sign of the divisor or, like C's fmod, of the dividend.
func (n *node) mod() *value {
	x, divisor, whole := n.in(0), n.in(1), n.floor
	if n.flag("fmod") {
		whole = n.truncate
	}
	return n.remainder(x, divisor, whole)
}

// remainder returns x − divisor·whole(x/divisor).
func (m *importer) remainder(x, divisor *value, whole func(*value) *value) *value {
	quotient := whole(m.div(x.typed(typeDouble), divisor.typed(typeDouble)))
	return m.sub(x, m.mul(quotient, divisor).typed(x.dataType))
}

func (m *importer) sign(x *value) *value {
	return m.sub(m.combine(graph.Greater, x, number(0)).typed(x.dataType), m.combine(graph.Greater, number(0), x))
}

func (n *node) cast() *value {
	if n.operator == "CastLike" {
		return n.convert(n.in(0), n.in(1).dataType)
	}
	return n.convert(n.in(0), dataType(n.int("to", 0)))
}

// convert casts a value. A computed one stays float32 whatever type it is given.
func (m *importer) convert(v *value, to dataType) *value {
	y, wasInteger := v.typed(to), v.whole || !v.dataType.isFloat()
	bounds, isNarrow := integerRanges[to]
	switch _, numeric := encodings[to]; {
	case to == v.dataType, v.choice != nil && to == typeString:
		return y
	case !numeric:
		refuse("it casts to text or to data type %d, which is not supported", to)
	case !v.computed:
		return v.transformed(to, func(x float64) float64 { return x })
	case to == typeBool:
		y = m.nonzero(v)
	case !to.isFloat() && !wasInteger && !m.isOwn: // Save casts only indices, which must be whole already
		y = m.truncate(v).typed(to)
		y.truncates = v
	case isNarrow && v.dataType != typeBool && v.choice == nil: // an integer that does not fit wraps around
		low, count := number(bounds[0]), number(bounds[1]-bounds[0]+1)
		y = m.add(m.remainder(m.sub(v.typed(typeFloat), low), count, m.floor), low).typed(to)
	}
	if y.whole = wasInteger; v.choice != nil {
		y.choice = &choice{scores: v.choice.scores, classes: m.convert(v.choice.classes, to)}
	}
	return y
}
