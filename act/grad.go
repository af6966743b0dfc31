package act

import "github.com/simdml/simdml/internal/elementwise"

// SigmoidGrad carries a gradient back through Sigmoid: it sets dst to grad times
// the derivative, given the output y.
//
// Each Grad function takes the output y where that is enough, and the input x
// where it is not. Its derivative is within 2⁻¹⁸ of the true one, or that
// fraction of it if it is above 1. A result that would be denormal may be 0.
func SigmoidGrad(dst, grad, y []float32) { backward(elementwise.Sigmoid, dst, grad, y, 0) }

// TanhGrad carries grad back through Tanh, given the output y.
func TanhGrad(dst, grad, y []float32) { backward(elementwise.Tanh, dst, grad, y, 0) }

// ExpGrad carries grad back through Exp, given the output y.
func ExpGrad(dst, grad, y []float32) { backward(elementwise.Exp, dst, grad, y, 0) }

// ReLUGrad carries grad back through ReLU, given the output y or the input. The slope at 0 is 0.
func ReLUGrad(dst, grad, y []float32) { backward(elementwise.ReLU, dst, grad, y, 0) }

// LeakyReLUGrad carries grad back through LeakyReLU, given the input x. The slope at 0 is alpha.
func LeakyReLUGrad(dst, grad, x []float32, alpha float32) {
	backward(elementwise.LeakyReLU, dst, grad, x, alpha)
}

// ELUGrad carries grad back through ELU, given the input x. The slope at 0 is alpha.
func ELUGrad(dst, grad, x []float32, alpha float32) { backward(elementwise.ELU, dst, grad, x, alpha) }

// SiLUGrad carries grad back through SiLU, given the input x.
func SiLUGrad(dst, grad, x []float32) { backward(elementwise.SiLU, dst, grad, x, 0) }

// GELUGrad carries grad back through GELU, given the input x.
func GELUGrad(dst, grad, x []float32) { backward(elementwise.GELU, dst, grad, x, 0) }

// GELUTanhGrad carries grad back through GELUTanh, given the input x.
func GELUTanhGrad(dst, grad, x []float32) { backward(elementwise.GELUTanh, dst, grad, x, 0) }

// SoftplusGrad carries grad back through Softplus, given the input x.
func SoftplusGrad(dst, grad, x []float32) { backward(elementwise.Softplus, dst, grad, x, 0) }

// MishGrad carries grad back through Mish, given the input x.
func MishGrad(dst, grad, x []float32) { backward(elementwise.Mish, dst, grad, x, 0) }

// HardSwishGrad carries grad back through HardSwish, given the input x. The slope is -1/2 at -3, and 3/2 at 3.
func HardSwishGrad(dst, grad, x []float32) { backward(elementwise.HardSwish, dst, grad, x, 0) }

// SoftmaxGrad carries grad back through SoftmaxRows, given the output y.
// The error is that of a float32 sum of cols terms of grad.
func SoftmaxGrad(dst, grad, y []float32, cols int) {
	eachRow(elementwise.Softmax.Backward(), dst, y, grad, cols)
}

// LogSoftmaxGrad carries grad back through LogSoftmaxRows, given the output y.
// The error is that of a float32 sum of cols terms of grad.
func LogSoftmaxGrad(dst, grad, y []float32, cols int) {
	eachRow(elementwise.LogSoftmax.Backward(), dst, y, grad, cols)
}
