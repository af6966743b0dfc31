package onnx

import (
	"cmp"
	"math"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/rewrite"
)

// onConstant holds the activations that graphs apply to their weights. The others become steps.
var onConstant = map[elementwise.Activation]func(float64) float64{
	rewrite.Erf: erf, elementwise.Exp: exp, elementwise.Log: log, elementwise.Sqrt: math.Sqrt, elementwise.Abs: math.Abs,
	elementwise.Tanh: tanh, elementwise.Sigmoid: sigmoid, elementwise.Softplus: softplus,
	elementwise.ReLU: func(x float64) float64 { return max(x, 0) },
}

func (m *importer) activate(a elementwise.Activation, x *value) *value {
	if f := onConstant[a]; f != nil && !x.computed {
		requireKnown(x.floats()...)
		return x.transformed(x.dataType, f)
	}
	return x.with(m.emit(graph.Node{Op: graph.Activate, Activation: a}, x))
}

func (m *importer) activateWith(a elementwise.Activation, alpha float64, x *value) *value {
	return x.with(m.emit(graph.Node{Op: graph.Activate, Activation: a, Alpha: float32(alpha)}, x))
}

func activation(a elementwise.Activation) func(*node) *value {
	return func(n *node) *value {
		if a != rewrite.Erf && elementwise.Activations[a].HasAlpha {
			return n.activateWith(a, n.float("alpha", float64(elementwise.Activations[a].DefaultAlpha)), n.in(0))
		}
		y := n.activate(a, n.in(0))
		if a == rewrite.Erf && y.computed {
			n.steps.Nodes[y.step].Name = n.title() // to blame, should it not be part of a GELU
		}
		return y
	}
}

func softmax(a elementwise.Activation) func(*node) *value {
	return func(n *node) *value {
		x := n.in(0)
		axes := []int{n.int("axis", -1)}
		if n.opset < 13 { // it then took all axes from the given one on
			axes = x.axesFrom(n.int("axis", min(1, x.rank()-1)))
		}
		return n.eachVector(x, axes, func(vector *value) *value { return n.activate(a, vector) })
	}
}

func (n *node) selu() *value {
	y := n.activateWith(elementwise.ELU, n.float("alpha", 1.6732631921768188), n.in(0))
	return n.mul(y, number(n.float("gamma", 1.0507010221481323)))
}

func (n *node) celu() *value {
	alpha := n.float("alpha", 1)
	if !(alpha > 0) {
		refuse("its alpha is %v, and must be positive", alpha)
	}
	return n.mul(n.activateWith(elementwise.ELU, 1, n.div(n.in(0), number(alpha))), number(alpha))
}

func (n *node) gelu() *value {
	approximation := n.text("approximate", "none")
	a, ok := map[string]elementwise.Activation{"none": elementwise.GELU, "tanh": elementwise.GELUTanh}[approximation]
	if !ok {
		refuse("unknown approximation %q", approximation)
	}
	return n.activate(a, n.in(0))
}

func (n *node) swish() *value {
	return n.mul(n.in(0), n.activate(elementwise.Sigmoid, n.mul(n.in(0), number(n.float("alpha", 1)))))
}

func (n *node) softsign() *value {
	return n.div(n.in(0), n.add(n.activate(elementwise.Abs, n.in(0)), number(1)))
}

func (n *node) hardSigmoid() *value {
	return n.clampedLine(n.in(0), n.float("alpha", 0.2), n.float("beta", 0.5))
}

// clampedLine returns alpha·x + beta, kept from 0 to 1.
func (m *importer) clampedLine(x *value, alpha, beta float64) *value {
	return m.clamp(m.add(m.mul(x, number(alpha)), number(beta)), number(0), number(1))
}

func (n *node) clip() *value {
	low := cmp.Or(n.operand(1, "min"), number(-math.MaxFloat32))
	return n.clamp(n.in(0), low, cmp.Or(n.operand(2, "max"), number(math.MaxFloat32)))
}

func (m *importer) clamp(x, low, high *value) *value {
	return m.combine(graph.Min, m.combine(graph.Max, x, low), high)
}
