package onnx

import (
	"cmp"
	"math"

	"github.com/simdml/simdml/internal/step"
)

func activate(x *value, f step.Func, alpha float64) *value {
	return x.then(step.Step{Kind: step.Activate, Activation: step.Activation{Func: f, Alpha: float32(alpha)}})
}

func activation(f step.Func) func(*node) *value {
	return func(n *node) *value {
		if n.in(0).link == nil && functions[n.operator] != nil {
			return n.function()
		}
		return activate(n.data(), f, 0)
	}
}

func softmax(f step.Func) func(*node) *value {
	return func(n *node) *value {
		if n.opset < 13 { // it then took all axes from the given one on
			n.data().requireWholeRow(n.int("axis", min(1, n.data().rank()-1)), -1)
		} else {
			n.data().requireWholeRow(n.int("axis", -1), n.int("axis", -1))
		}
		return activate(n.data(), f, 0)
	}
}

func (n *node) leakyReLU() *value {
	alpha := n.float("alpha", 0.01)
	if n.operator == "PRelu" {
		alpha = n.in(1).scalar()
	}
	return activate(n.data(), step.LeakyReLU, alpha)
}

func (n *node) elu() *value { return activate(n.data(), step.ELU, n.float("alpha", 1)) }

func (n *node) selu() *value {
	y := activate(n.data(), step.ELU, n.float("alpha", 1.6732631921768188))
	return n.combine("Mul", y, number(n.float("gamma", 1.0507010221481323)))
}

func (n *node) gelu() *value {
	approximation := n.text("approximate", "none")
	f, ok := map[string]step.Func{"none": step.GELU, "tanh": step.GELUTanh}[approximation]
	if !ok {
		refuse("unknown approximation %q", approximation)
	}
	return activate(n.data(), f, 0)
}

func (n *node) swish() *value {
	x := n.data()
	return n.combine("Mul", x, activate(n.combine("Mul", x, number(n.float("alpha", 1))), step.Sigmoid, 0))
}

func (n *node) hardSigmoid() *value {
	y := n.combine("Mul", n.data(), number(n.float("alpha", 0.2)))
	return clipped(n.combine("Add", y, number(n.float("beta", 0.5))), 0, 1)
}

func (n *node) clip() *value {
	low := cmp.Or(n.operand(1, "min"), number(-math.MaxFloat32))
	high := cmp.Or(n.operand(2, "max"), number(math.MaxFloat32))
	if x := n.in(0); x.link == nil || low.size() > 1 || high.size() > 1 {
		return n.combine("Min", n.combine("Max", x, low), high)
	}
	return clipped(n.data(), low.scalar(), high.scalar())
}

func clipped(x *value, low, high float64) *value {
	return x.then(step.Step{Kind: step.Clip, Min: float32(min(low, high)), Max: float32(high)})
}
