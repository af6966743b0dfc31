package onnx

import (
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
)

// This file holds the normalising layers, and Dropout, which like them has a training mode.

func (n *node) batchNorm() *value {
	n.requireInference(n.flag("training_mode") || !all(n.outputs[1:], ""))
	x := n.in(0)
	perChannel := func(i int) *value { return n.in(i).alignedAt(min(1, x.rank()-1), x.rank()) }
	gain, bias, mean, variance := perChannel(1), perChannel(2), perChannel(3), perChannel(4)
	deviation := n.activate(elementwise.Sqrt, n.add(variance.typed(typeDouble), number(n.float("epsilon", 1e-5))))
	return n.add(n.mul(n.sub(x, mean), n.div(gain.typed(typeDouble), deviation).typed(typeFloat)), bias)
}

func (n *node) dropout() *value {
	n.requireInference(n.inOr(2, 0).scalar() != 0)
	return n.in(0)
}

func (n *node) requireInference(training bool) {
	if training || n.opset < 7 && !n.flag("is_test") {
		refuse("it is in training mode: export the model in evaluation mode")
	}
}

func (n *node) layerNorm() *value {
	x, gain, bias := n.in(0), n.in(1), n.inOr(2, 0)
	axes, _, length := x.splitAxes(x.axesFrom(n.int("axis", -1)))
	norm := graph.Node{Op: graph.LayerNorm, Epsilon: float32(n.float("epsilon", 1e-5)), Scale: filled(1, n.spend(length)), Bias: filled(0, length)}
	normalize := func(vector *value) *value { return vector.with(n.emit(norm, vector)) }
	vector := &value{shape: take(x.shape, axes)}
	if gain.computed || bias.computed || !slices.Equal(commonShape(gain, bias, vector).shape, vector.shape) {
		return n.add(n.mul(n.eachVector(x, axes, normalize), gain), bias)
	}
	norm.Scale, norm.Bias = n.stretch(gain, vector).float32s(), n.stretch(bias, vector).float32s()
	return n.eachVector(x, axes, normalize)
}

func (n *node) rmsNorm() *value {
	x := n.in(0)
	meanSquare := n.meanOver(n.mul(x, x), x.axesFrom(n.int("axis", -1)))
	return n.mul(n.div(x, n.activate(elementwise.Sqrt, n.add(meanSquare, number(n.float("epsilon", 1e-5))))), n.in(1))
}

func (n *node) lpNorm() *value {
	return n.normalize(n.in(0), n.int("axis", -1), map[int]graph.Op{1: graph.L1Norm, 2: graph.L2Norm}[n.int("p", 2)])
}

// normalize divides by a norm along an axis. The zero Op stands for a norm that ONNX does not define.
func (m *importer) normalize(x *value, axis int, norm graph.Op) *value {
	if norm == 0 {
		refuse("its norm is unknown")
	}
	return m.eachVector(x, []int{axis}, func(vector *value) *value { return vector.with(m.emit(graph.Node{Op: norm}, vector)) })
}
