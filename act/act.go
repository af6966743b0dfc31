// Package act applies activation functions, and their derivatives, to float32 slices.
//
// Every function writes dst, which must be as long as its inputs and may be one
// of them, but must not otherwise overlap them. NaN in gives NaN out. Results
// that would be denormal may be 0. AVX-512, AVX2 and NEON give the same bits.
//
// Error bounds are against float64, in units of the last place (ULP), and hold
// wherever the result is a normal number.
package act

import "github.com/simdml/simdml/internal/elementwise"

// Sigmoid sets dst to 1/(1+e⁻ˣ), within 4 ULP.
func Sigmoid(dst, src []float32) { forward(elementwise.Sigmoid, dst, src, 0) }

// Tanh sets dst to the hyperbolic tangent, within 4 ULP.
func Tanh(dst, src []float32) { forward(elementwise.Tanh, dst, src, 0) }

// Exp sets dst to eˣ, within 4 ULP.
func Exp(dst, src []float32) { forward(elementwise.Exp, dst, src, 0) }

// ReLU sets dst to max(x, 0).
func ReLU(dst, src []float32) { forward(elementwise.ReLU, dst, src, 0) }

// LeakyReLU sets dst to x, or to alpha·x below zero, correctly rounded.
func LeakyReLU(dst, src []float32, alpha float32) { forward(elementwise.LeakyReLU, dst, src, alpha) }

// ELU sets dst to x, or to alpha·(eˣ-1) below zero, within 4 ULP.
func ELU(dst, src []float32, alpha float32) { forward(elementwise.ELU, dst, src, alpha) }

// SiLU sets dst to x·sigmoid(x), within 5 ULP. Below x = -87 it may give 0.
func SiLU(dst, src []float32) { forward(elementwise.SiLU, dst, src, 0) }

// GELU sets dst to x·Φ(x), where Φ is the normal distribution function. It is
// within 8 ULP above zero and 8+x² below. Below x = -13 it may give 0.
func GELU(dst, src []float32) { forward(elementwise.GELU, dst, src, 0) }

// GELUTanh sets dst to x·(1 + tanh(√(2/π)·(x + 0.044715·x³)))/2. It is within
// 5 ULP above zero and 5+3x² below. Below x = -10 it may give 0.
func GELUTanh(dst, src []float32) { forward(elementwise.GELUTanh, dst, src, 0) }

// Softplus sets dst to log(1+eˣ), within 4 ULP.
func Softplus(dst, src []float32) { forward(elementwise.Softplus, dst, src, 0) }

// Mish sets dst to x·tanh(log(1+eˣ)), within 6 ULP. Below x = -87 it may give 0.
func Mish(dst, src []float32) { forward(elementwise.Mish, dst, src, 0) }

// HardSwish sets dst to x·min(max((x+3)/6, 0), 1), within 3 ULP.
func HardSwish(dst, src []float32) { forward(elementwise.HardSwish, dst, src, 0) }

// Softmax sets dst to eˣ/Σeˣ. For n values with a spread of s between the
// least and the greatest, it is within 8 + 2s + min(n, 16384)/16 ULP.
// One NaN or +Inf makes all of dst NaN.
func Softmax(dst, src []float32) { SoftmaxRows(dst, src, max(len(src), 1)) }

// LogSoftmax sets dst to x - log Σeˣ. For n values, its error is at most
// (8 + 3|result| + min(n, 16384)/16)·2⁻²⁴.
func LogSoftmax(dst, src []float32) { LogSoftmaxRows(dst, src, max(len(src), 1)) }

// SoftmaxRows is Softmax for each run of cols values.
func SoftmaxRows(dst, src []float32, cols int) {
	eachRow(elementwise.Softmax.Forward(), dst, src, src, cols)
}

// LogSoftmaxRows is LogSoftmax for each run of cols values.
func LogSoftmaxRows(dst, src []float32, cols int) {
	eachRow(elementwise.LogSoftmax.Forward(), dst, src, src, cols)
}
