package elementwise

import "math"

// These are the pieces of the activations' portable twins, as exp.h is of their kernels.

// reach is an argument beyond which exp is 0 or infinite as a float32.
const reach = 128

// expParts is EXP_PARTS of exp.h: exp(x) = scale·(1+rest). It is several times
// faster than math.Exp, since it needs only float32's accuracy.
func expParts(x float64) (scale, rest float64) {
	x = finite(x)
	const rounder = 0x1.8p52 + 1023
	t := float64(x*math.Log2E) + rounder
	r := x - (t-rounder)*math.Ln2
	c, square := &constants.expPoly, r*r
	poly := float64(c[0][0]) + r*float64(c[1][0]) + square*(float64(c[2][0])+r*float64(c[3][0])+square*float64(c[4][0]))
	return math.Float64frombits(math.Float64bits(t) << 52), r + square*poly
}

func exp(x float64) float64 {
	scale, rest := expParts(x)
	return scale + scale*rest
}

func expBelow(x, top float32) float32 { return flush(exp(float64(x - top))) }

func expm1(x float64) float64 {
	scale, rest := expParts(x)
	return scale - 1 + scale*rest
}

func sigmoid(x float64) float64   { return 1 / (1 + exp(-x)) }
func normal(x float64) float64    { return math.Erfc(-x/math.Sqrt2) / 2 }
func cubicGate(x float64) float64 { return sigmoid(x * (gateA + gateB*x*x)) }

// mishGate returns tanh(softplus(x)).
func mishGate(x float64) float64 {
	e := exp(x)
	return e * (e + 2) / (e*(e+2) + 2)
}

// gated returns x·gate. It keeps x finite below, where the gate is 0.
func gated(x, gate float64) float64 { return max(x, -reach) * gate }

func finite(x float64) float64 {
	if x < -reach {
		return -reach
	} else if x > reach {
		return reach
	}
	return x
}

func oneAboveZero(x, otherwise float64) float64 {
	if x > 0 {
		return 1
	}
	return otherwise
}

func leakyReLU(x, alpha float64) float64 {
	if x < 0 {
		return alpha * x
	}
	return x
}

func elu(x, alpha float64) float64 {
	if x < 0 {
		return alpha * expm1(x)
	}
	return x
}

func hardSwishSlope(x, _ float64) float64 {
	if math.Abs(x) > 3 {
		return oneAboveZero(x, 0)
	}
	return x/3 + 0.5
}

// flush rounds x to float32, or to 0 if it would be denormal.
func flush(x float64) float32 {
	if math.Abs(x) < minNormal {
		return 0
	}
	return float32(x)
}
