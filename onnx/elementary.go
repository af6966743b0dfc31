package onnx

import "math"

// The functions of package math give different last bits on different architectures, and so would
// weights that a graph computes with them. These use only exactly rounded operations, with each product
// in a conversion so that the compiler cannot fuse it. They are good to about 1e-13.

func exp(x float64) float64 {
	if x != x {
		return x
	}
	x = min(max(x, -800), 800)
	twos := math.Round(x / math.Ln2)
	rest, sum := x-float64(twos*math.Ln2), 1.0
	for k := 14.0; k > 0; k-- { // Taylor's series
		sum = 1 + float64(sum*rest)/k
	}
	return math.Ldexp(sum, int(twos))
}

func log(x float64) float64 {
	if !(x > 0 && x <= math.MaxFloat64) {
		return math.Log(x) // NaN or infinite
	}
	fraction, twos := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, twos = fraction+fraction, twos-1
	}
	return logOfRatio((fraction-1)/(fraction+1)) + float64(float64(twos)*math.Ln2)
}

// logOfRatio returns log((1+s)/(1−s)) for |s| ≤ 1/3.
func logOfRatio(s float64) float64 {
	sum := 0.0
	for k := 33.0; k > 0; k -= 2 {
		sum = 2/k + float64(sum*float64(s*s))
	}
	return float64(sum * s)
}

func softplus(x float64) float64 {
	small := exp(-math.Abs(x))
	return max(x, 0) + logOfRatio(small/(2+small))
}

func sigmoid(x float64) float64 { return 1 / (1 + exp(-x)) }

func tanh(x float64) float64 {
	if math.Abs(x) < 1e-3 { // the formula below would cancel
		return x - float64(x*x*x)/3
	}
	return 1 - 2/(exp(x+x)+1)
}

func erf(x float64) float64 {
	x = min(max(x, -6), 6)
	term, sum, square := x, x, float64(x*x)
	for k := 1.5; math.Abs(term) > 0x1p-60*math.Abs(sum); k++ {
		term = float64(term*square) / k
		sum += term
	}
	return float64(sum * exp(-square) * (2 / math.SqrtPi))
}
