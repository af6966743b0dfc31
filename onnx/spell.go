package onnx

import (
	"cmp"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/quant"
	"github.com/simdml/simdml/internal/rewrite"
)

// This file writes each step of a model in ONNX's operators. Where that takes several, they form a
// formula that rewrite.Recognize turns back into the one step.

// operatorNames holds the operator that does all or most of an operation.
var operatorNames = map[graph.Op]string{
	graph.Round: "Round", graph.Add: "Add", graph.Sub: "Sub", graph.Mul: "Mul", graph.Div: "Div", graph.Min: "Min", graph.Max: "Max",
	graph.PRelu: "PRelu", graph.Greater: "Greater", graph.GreaterOrEqual: "GreaterOrEqual", graph.Equal: "Equal",
	graph.RowSum: "ReduceSum", graph.RowMax: "ReduceMax", graph.L1Norm: "ReduceL1", graph.L2Norm: "ReduceL2", graph.MaxNorm: "ReduceMax",
}

// spell adds the nodes for a step, and returns the name of its value.
func (e *exporter) spell(n *graph.Node) string {
	if n.Op == graph.Constant {
		return initializer(e, typeFloat, n.Values, 1, n.Width)
	}
	x, operator := e.rows(n.In[0]), operatorNames[n.Op]
	y := e.tensors[n.In[len(n.In)-1]] // a constant here broadcasts by itself
	switch n.Op {
	case graph.Dense:
		return e.op("Gemm", x, initializer(e, typeFloat, n.Weights, e.InWidth(n), n.Width), e.vector(n.Bias))
	case graph.Int8Dense:
		return e.int8Dense(n.Int8, x)
	case graph.Activate:
		return e.activation(n, x)
	case graph.Affine:
		return e.op("Mul", e.op("Add", x, e.vector(n.Shift)), e.vector(n.Scale))
	case graph.Clip:
		if all(n.Low, n.Low[0]) && all(n.High, n.High[0]) {
			return e.op("Clip", x, e.scalar(n.Low[0]), e.scalar(n.High[0]))
		}
		return e.op("Min", e.op("Max", x, e.vector(n.Low)), e.vector(n.High))
	case graph.Round:
		return e.op(operator, x)
	case graph.Add, graph.Sub, graph.Mul, graph.Div, graph.Min, graph.Max, graph.PRelu:
		return e.op(operator, x, y)
	case graph.Greater, graph.GreaterOrEqual, graph.Equal:
		return e.cast(e.op(operator, x, y), typeFloat)
	case graph.Mask:
		return e.op("Where", e.cast(y, typeBool), x, e.scalar(0))
	case graph.FillMissing:
		return e.op("Where", e.op("IsNaN", x), y, x)
	case graph.LayerNorm:
		return e.opWith("LayerNormalization", floatAttribute("epsilon", n.Epsilon), x, e.vector(n.Scale), e.vector(n.Bias))
	case graph.L1Norm, graph.L2Norm, graph.MaxNorm:
		measured := x
		if n.Op == graph.MaxNorm {
			measured = e.op("Abs", x)
		}
		return e.op("Div", x, e.op("Max", e.reduce(operator, measured), e.scalar(cmp.Or(n.Epsilon, rewrite.LeastNorm))))
	case graph.RowSum, graph.RowMax:
		return e.reduce(operator, x)
	case graph.ArgMax:
		return e.cast(e.opWith("ArgMax", intAttribute("axis", 1), x), typeFloat)
	case graph.Pick:
		return e.opWith("Gather", intAttribute("axis", 1), x, e.integers(n.Columns...))
	case graph.Concat:
		return e.opWith("Concat", intAttribute("axis", 1), append([]string{x}, mapped(n.In[1:], e.rows)...)...)
	case graph.Lookup:
		table := initializer(e, typeFloat, n.Values, len(n.Values)/n.TableWidth, n.TableWidth)
		return e.op("Flatten", e.op("Gather", table, e.cast(x, typeInt64)))
	}
	panic("onnx: no export for the operation " + n.Op.String())
}

// rows returns the name of a node's value with a row for each row of the batch, which a constant lacks.
func (e *exporter) rows(i int) string {
	if e.Nodes[i].Op != graph.Constant {
		return e.tensors[i]
	}
	count := e.opWith("Shape", intAttribute("end", 1), e.tensors[0])
	return e.op("Expand", e.tensors[i], e.opWith("Concat", intAttribute("axis", 0), count, e.integers(1)))
}

func (e *exporter) cast(x string, to dataType) string {
	return e.opWith("Cast", intAttribute("to", int(to)), x)
}

func (e *exporter) reduce(operator, x string) string {
	if e.opset >= 18 || operator == "ReduceSum" {
		return e.op(operator, x, e.integers(1))
	}
	return e.opWith(operator, newAttribute("axes", attributeInts).withInteger(attributeInts, 1), x)
}

func (e *exporter) activation(n *graph.Node, x string) string {
	var attribute message
	entry := elementwise.Activations[n.Activation]
	switch {
	case n.Is(elementwise.SiLU):
		return e.op("Mul", x, e.op("Sigmoid", x))
	case n.Is(elementwise.GELUTanh):
		attribute = newAttribute("approximate", attributeString).withText(attributeString, "tanh")
	case entry.ONNX == "":
		panic("onnx: " + entry.Name + " has no operator, so it must be spelled out here")
	case entry.HasAlpha:
		attribute = floatAttribute("alpha", n.Alpha)
	}
	return e.opWith(entry.ONNX, attribute, x)
}

// int8Dense writes unsigned weights, since ONNX Runtime's kernel for signed ones can saturate on AVX2.
func (e *exporter) int8Dense(d *quant.Dense, x string) (y string) {
	unsigned := func(w int8) uint8 { return uint8(int(w) + 128) }
	zeroPoints := d.Zeros
	if zeroPoints == nil {
		zeroPoints = make([]int8, d.Units)
	}
	weights := initializer(e, typeUint8, mapped(d.Weights, unsigned), d.Inputs, d.Units)
	zeros, scales := initializer(e, typeUint8, mapped(zeroPoints, unsigned), d.Units), e.vector(d.Scales)
	in := d.Input
	if in.Scheme != quant.Static { // factors and a bias are written even if there are none, so that no other step is taken for them
		x = e.op("Mul", x, e.vectorOr(in.Factors, 1, d.Inputs))
	}
	switch in.Scheme {
	case quant.Static:
		if in.Max-in.Min < 255 {
			x = e.op("Clip", x, e.scalar(float32(in.Min-in.Zero)*in.Scale), e.scalar(float32(in.Max-in.Zero)*in.Scale))
		}
		scale, zero := e.scalar(in.Scale), initializer(e, typeUint8, []uint8{uint8(in.Zero - min(in.Min, in.Zero))})
		x = e.op("DequantizeLinear", e.op("QuantizeLinear", x, scale, zero), scale, zero)
		y = e.op("MatMul", x, e.op("DequantizeLinear", weights, scales, zeros))
	case quant.Dynamic:
		// DynamicQuantizeLinear and MatMulInteger would take one scale and zero point for the whole batch.
		below, above := e.reduce("ReduceMax", e.op("Relu", e.op("Neg", x))), e.reduce("ReduceMax", e.op("Relu", x))
		scale := e.op("Max", e.op("Div", e.op("Add", above, below), e.scalar(255)), e.scalar(rewrite.LeastScale))
		zero := e.op("Round", e.op("Div", below, scale))
		q := e.op("Clip", e.op("Add", e.op("Round", e.op("Div", x, scale)), zero), e.scalar(0), e.scalar(255))
		sums := e.op("MatMul", e.op("Sub", q, zero), e.op("Sub", e.cast(weights, typeFloat), e.cast(zeros, typeFloat)))
		y = e.op("Mul", sums, e.op("Mul", scale, scales))
	case quant.Symmetric:
		magnitude := e.op("Max", e.reduce("ReduceMax", e.op("Abs", x)), e.scalar(rewrite.LeastMagnitude))
		zero := initializer(e, typeUint8, []uint8{128})
		q := e.op("QuantizeLinear", e.op("Mul", x, e.op("Div", e.scalar(127), magnitude)), e.scalar(1), zero)
		sums := e.cast(e.op("MatMulInteger", q, weights, zero, zeros), typeFloat)
		// With the two scales multiplied first, ONNX Runtime 1.24 fuses these nodes and then scales the bias too.
		y = e.op("Mul", e.op("Mul", sums, scales), e.op("Mul", magnitude, e.scalar(1.0/127)))
	}
	if y = e.op("Add", y, e.vectorOr(d.Bias, 0, d.Units)); d.ReLU {
		return e.op("Relu", y)
	}
	return y
}

// vectorOr is vector, with count copies of otherwise in place of nil.
func (e *exporter) vectorOr(values []float32, otherwise float64, count int) string {
	if values == nil {
		values = filled(otherwise, count)
	}
	return e.vector(values)
}
