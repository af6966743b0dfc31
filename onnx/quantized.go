package onnx

import (
	"cmp"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/rewrite"
)

// This file spells the quantised operators out in float32, as their specifications do. Package rewrite
// then finds the layers that the int8 kernels can take, by the exact formulas that are written here.

// integerRanges holds the least and greatest value of the types that tensors are quantised to.
var integerRanges = map[dataType][2]float64{
	typeUint8: {0, 255}, typeInt8: {-128, 127}, typeUint16: {0, 65535}, typeInt16: {-32768, 32767}, typeUint4: {0, 15}, typeInt4: {-8, 7},
}

func (m *importer) quantize(x, scale, zero *value, to dataType) *value {
	bounds, ok := integerRanges[to]
	if !ok {
		refuse("it quantises to data type %d: quantise to 8-bit integers", to)
	}
	zero = zero.typed(typeFloat)
	steps := m.round(m.div(x.typed(typeFloat), scale))
	return m.add(m.clamp(steps, m.sub(number(bounds[0]), zero), m.sub(number(bounds[1]), zero)), zero).typed(to)
}

func (m *importer) dequantize(q, scale, zero *value) *value {
	y := m.mul(m.sub(q.typed(typeFloat), zero), scale).typed(cmp.Or(scale.dataType, typeFloat))
	if !y.computed {
		y.gridSteps = scale.floats()
	}
	return y
}

// parameter returns the scale or zero point of a QuantizeLinear or DequantizeLinear, lined up with its input.
func (n *node) parameter(p *value) *value {
	x := n.in(0)
	if p.size() == 1 {
		return p.reshaped(nil, batch{})
	}
	axis := x.rowAxis(n.int("axis", 1))
	if block := n.int("block_size", 0); block > 0 && p.rank() == x.rank() {
		return n.along(p, axis, generate(n.spend(x.shape[axis]), func(i int) int { return position(i/block, p.shape[axis]) }))
	}
	return p.alignedAt(axis, x.rank())
}

func (n *node) quantizeLinear() *value {
	zero := n.inOr(2, 0)
	return n.quantize(n.in(0), n.parameter(n.in(1)), n.parameter(zero), cmp.Or(zero.dataType, dataType(n.int("output_dtype", 0)), typeUint8))
}

func (n *node) dequantizeLinear() *value {
	return n.dequantize(n.in(0), n.parameter(n.in(1)), n.parameter(n.inOr(2, 0)))
}

func (n *node) dynamicQuantizeLinear() *value { return n.results(n.quantizeRow(n.in(0))) }

// quantizeRow is DynamicQuantizeLinear on a batch of one row, so that no row depends on another.
func (m *importer) quantizeRow(x *value) (q, scale, zero *value) {
	reach := func(x *value) *value {
		return m.reduce(graph.Max, m.activate(elementwise.ReLU, x.flat()), []int{0}).reshaped(nil, batch{})
	}
	below := reach(m.negate(x))
	scale = m.combine(graph.Max, m.div(m.add(reach(x), below), number(255)), number(rewrite.LeastScale))
	zero = m.round(m.div(below, scale))
	q = m.clamp(m.add(m.round(m.div(x, scale)), zero), number(0), number(255))
	return q.typed(typeUint8), scale, zero.typed(typeUint8)
}

func (n *node) matMulInteger() *value {
	if n.inOr(2, 0).size() != 1 {
		refuse("it has a zero point for each row of its first operand: quantise that as one tensor")
	}
	return n.integerProduct(n.in(0), n.in(1), n.inOr(2, 0), n.inOr(3, 0))
}

func (m *importer) integerProduct(a, b, zeroA, zeroB *value) *value {
	return m.multiply(m.sub(a.typed(typeFloat), zeroA), m.sub(b.typed(typeFloat), zeroB)).typed(typeInt32)
}

// dynamicProduct is what ONNX Runtime's dynamic quantiser makes of x·w.
func (m *importer) dynamicProduct(x, w, scales, zeros *value) *value {
	q, scale, zero := m.quantizeRow(x)
	return m.mul(m.integerProduct(q, w, zero, zeros.flat()).typed(typeFloat), m.mul(scale, scales.flat()))
}

// dequantized returns the input that is followed by its scale and zero point.
func (n *node) dequantized(i int) *value { return n.dequantize(n.in(i), n.in(i+1), n.inOr(i+2, 0)) }

// requantized quantises y by the scale and zero point from input i on, to the type of input like.
func (n *node) requantized(y *value, i, like int) *value {
	zero := n.inOr(i+1, 0)
	return n.quantize(y, n.in(i), zero, cmp.Or(zero.dataType, n.in(like).dataType))
}

// qLinear returns the quantised form of an operator that has the given number of operands.
func qLinear(operator string, operands int) func(*node) *value {
	return func(n *node) *value {
		plain := *n
		plain.inputs = generate(operands, func(i int) *value { return n.dequantized(3 * i) })
		return n.requantized(operators[operator].run(&plain), 3*operands, 0)
	}
}

func (n *node) qLinearConcat() *value {
	parts := generate(max(len(n.inputs)/3, 1), func(i int) *value { return n.dequantized(2 + 3*i) })
	return n.requantized(n.concatenate(parts, n.int("axis", 1)), 0, 2)
}

func (n *node) qGemm() *value {
	scales, zeros := n.in(4), n.inOr(5, 0)
	if n.flag("transB") {
		scales, zeros = scales.alignedAt(0, 2), zeros.alignedAt(0, 2)
	}
	var bias *value
	if sums := n.optional(6); sums != nil {
		bias = n.mul(sums.typed(typeFloat), n.mul(n.mul(n.in(1), n.in(4)), number(n.float("alpha", 1))))
	}
	y := n.generalProduct(n.dequantized(0), n.dequantize(n.in(3), scales, zeros), bias)
	if n.optional(7) == nil {
		return y
	}
	return n.requantized(y, 7, 0)
}

// matMulNBits has only its weights quantised, in blocks along the inputs of each unit. The weights and
// zero points are packed into bytes from the low bits up, and each unit starts at a whole byte.
func (n *node) matMulNBits() *value {
	inputs, units, bits, block := n.int("K", 0), n.int("N", 0), n.int("bits", 4), n.int("block_size", 0)
	count := n.spend(product([]int{units, inputs}))
	if count == 0 || block < 1 || !slices.Contains([]int{2, 4, 8}, bits) || n.inOr(3, 0).dataType.isFloat() {
		refuse("its sizes or its zero points are not supported: quantise to 4 or 8 bits with integer zero points")
	}
	element := func(list *value, unit, i, perItem int) float64 {
		length := list.size() / units
		return list.at(unit*length + position(i/perItem, length))
	}
	unpack := func(packed *value, unit, i int) float64 {
		return float64(saturate(element(packed, unit, i, 8/bits)) >> (i % (8 / bits) * bits) & (1<<bits - 1))
	}
	for i := 1; i < 4; i++ {
		n.inOr(i, 0).requireNumbers()
	}
	weights := generate(count, func(i int) float64 {
		unit, input, zero := i/inputs, i%inputs, math.Ldexp(1, bits-1)
		if n.optional(3) != nil {
			zero = unpack(n.in(3), unit, input/block)
		}
		return (unpack(n.in(1), unit, input) - zero) * element(n.in(2), unit, input, block)
	})
	return n.applyLayer(denseLayer(constant(typeFloat, weights, units, inputs), true, 1), n.in(0))
}
