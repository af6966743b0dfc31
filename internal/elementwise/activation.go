package elementwise

import "math"

// Activation is a place in Activations.
type Activation uint8

const (
	Identity Activation = iota
	Sigmoid
	Tanh
	Exp
	ReLU
	LeakyReLU
	ELU
	SiLU
	GELU
	GELUTanh
	Softplus
	Softmax
	LogSoftmax
	Mish
	HardSwish
	Log
	Sqrt
	Abs
)

// Activations is the one table of activations. kernels.h gives each its two kernels.
var Activations = [...]struct {
	Name         string // in model files and in the command
	ONNX         string // the operator, if there is one
	HasAlpha     bool
	DefaultAlpha float32 // ONNX's
	FromOutput   bool    // the derivative reads the output instead of the input
	He           bool    // the weights before it start by He's rule
	Decays       bool    // a tail falls toward 0, so training applies DropSmall before a product takes the output
	RowWise      bool    // it takes a row as a whole, so rowwise.go lists its passes, and rowGo is its twin

	// The portable twins of the kernels. slope takes the input or the output, as FromOutput says.
	value, slope func(x, alpha float64) float64
}{
	Identity: {Name: "linear", ONNX: "Identity", FromOutput: true,
		value: func(x, _ float64) float64 { return x },
		slope: func(_, _ float64) float64 { return 1 }},
	Sigmoid: {Name: "sigmoid", ONNX: "Sigmoid", FromOutput: true, Decays: true,
		value: func(x, _ float64) float64 { return sigmoid(x) },
		slope: func(y, _ float64) float64 { return y - y*y }},
	Tanh: {Name: "tanh", ONNX: "Tanh", FromOutput: true,
		value: func(x, _ float64) float64 { e := expm1(2 * math.Abs(x)); return math.Copysign(e/(e+2), x) },
		slope: func(y, _ float64) float64 { return 1 - y*y }},
	Exp: {Name: "exp", ONNX: "Exp", FromOutput: true, Decays: true,
		value: func(x, _ float64) float64 { return exp(x) },
		slope: func(y, _ float64) float64 { return y }},
	ReLU: {Name: "relu", ONNX: "Relu", FromOutput: true, He: true,
		value: func(x, _ float64) float64 { return max(x, 0) },
		slope: func(y, _ float64) float64 { return oneAboveZero(y, max(y, 0)) }},
	LeakyReLU: {Name: "leaky_relu", ONNX: "LeakyRelu", HasAlpha: true, DefaultAlpha: 0.01, He: true,
		value: leakyReLU,
		slope: func(x, alpha float64) float64 { return oneAboveZero(x, alpha+max(x, 0)) }},
	ELU: {Name: "elu", ONNX: "Elu", HasAlpha: true, DefaultAlpha: 1, He: true,
		value: elu,
		slope: func(x, alpha float64) float64 { return oneAboveZero(x, alpha*exp(x)) }},
	SiLU: {Name: "silu", He: true, Decays: true,
		value: func(x, _ float64) float64 { return gated(x, sigmoid(x)) },
		slope: func(x, _ float64) float64 { s := sigmoid(x); return s + finite(x)*s*(1-s) }},
	GELU: {Name: "gelu", ONNX: "Gelu", He: true, Decays: true,
		value: func(x, _ float64) float64 { return gated(x, normal(x)) },
		slope: func(x, _ float64) float64 { return normal(x) + finite(x)*exp(-x*x/2)/(math.Sqrt2*math.SqrtPi) }},
	GELUTanh: {Name: "gelu_tanh", ONNX: "Gelu", He: true, Decays: true,
		value: func(x, _ float64) float64 { return gated(x, cubicGate(x)) },
		slope: func(x, _ float64) float64 { x, s := finite(x), cubicGate(x); return s + x*(gateA+3*gateB*x*x)*s*(1-s) }},
	Softplus: {Name: "softplus", ONNX: "Softplus", He: true, Decays: true,
		value: func(x, _ float64) float64 { return max(x, 0) + math.Log1p(exp(-math.Abs(x))) },
		slope: func(x, _ float64) float64 { return sigmoid(x) }},
	Softmax:    {Name: "softmax", ONNX: "Softmax", FromOutput: true, RowWise: true, Decays: true},
	LogSoftmax: {Name: "log_softmax", ONNX: "LogSoftmax", FromOutput: true, RowWise: true},
	Mish: {Name: "mish", ONNX: "Mish", He: true, Decays: true,
		value: func(x, _ float64) float64 { return gated(x, mishGate(x)) },
		slope: func(x, _ float64) float64 { g := mishGate(x); return g + finite(x)*(1-g*g)*sigmoid(x) }},
	HardSwish: {Name: "hard_swish", ONNX: "HardSwish", He: true,
		value: func(x, _ float64) float64 { return gated(x, min(max((x+3)/6, 0), 1)) },
		slope: hardSwishSlope},
	Log: {Name: "log", ONNX: "Log",
		value: func(x, _ float64) float64 { return math.Log(x) },
		slope: func(x, _ float64) float64 { return 1 / x }},
	Sqrt: {Name: "sqrt", ONNX: "Sqrt", FromOutput: true,
		value: func(x, _ float64) float64 { return math.Sqrt(x) },
		slope: func(y, _ float64) float64 { return 0.5 / y }},
	Abs: {Name: "abs", ONNX: "Abs",
		value: func(x, _ float64) float64 { return math.Abs(x) },
		slope: func(x, _ float64) float64 { return math.Copysign(oneAboveZero(math.Abs(x), x), x) }},
}

// ActivationNamed returns the activation with the given Name.
func ActivationNamed(name string) (Activation, bool) {
	for a := range Activations {
		if Activations[a].Name == name {
			return Activation(a), true
		}
	}
	return Identity, false
}

func (a Activation) String() string { return Activations[a].Name }

// Forward is the operation that applies a to x.
func (a Activation) Forward() Op { return firstActivation + 2*Op(a) }

// Backward is the operation that gives the gradient at a's input. It takes the gradient at the
// output as y, and as x the input, or the output if the table says FromOutput. It may give 0 for a result
// below leastGradient or, in Apply, for a denormal one.
func (a Activation) Backward() Op { return a.Forward() + 1 }
