package act

import (
	"math"
	"unsafe"
)

// applyGo is the portable twin of every kernel. It works in float64.
func applyGo(a *args) {
	dst, src, grad := a.slice(a.dst), a.slice(a.src), a.slice(a.grad)
	alpha := float64(a.alpha)
	switch {
	case a.op >= opMax:
		maxes, sums := unsafe.Slice(a.maxes, a.rows), unsafe.Slice(a.sums, a.rows)
		for i := range a.rows {
			passGo(a.op, dst[i*a.n:][:a.n], src[i*a.n:][:a.n], grad[i*a.n:][:a.n], &maxes[i], &sums[i])
		}
	case a.op == opDivide:
		for i, x := range src {
			dst[i] = flush(float64(x / grad[i]))
		}
	case a.op == opExpBelow:
		for i, x := range src {
			dst[i] = expBelow(x, grad[i])
		}
	case a.op >= opSigmoidGrad:
		for i, x := range src {
			dst[i] = grad[i] * float32(slope(a.op, float64(x), alpha))
		}
	default:
		for i, x := range src {
			dst[i] = flush(value(a.op, float64(x), alpha))
		}
	}
}

func value(op int, x, alpha float64) float64 {
	switch op {
	case opSigmoid:
		return sigmoid(x)
	case opTanh:
		e := expm1(2 * math.Abs(x))
		return math.Copysign(e/(e+2), x)
	case opExp:
		return exp(x)
	case opReLU:
		return max(x, 0)
	case opLeakyReLU:
		if x < 0 {
			return alpha * x
		}
	case opELU:
		if x < 0 {
			return alpha * expm1(x)
		}
	case opSiLU:
		return max(x, -reach) * sigmoid(x)
	case opGELU:
		return max(x, -reach) * math.Erfc(-x/math.Sqrt2) / 2
	case opGELUTanh:
		return max(x, -reach) * sigmoid(x*(gateA+gateB*x*x))
	case opSoftplus:
		return max(x, 0) + math.Log1p(exp(-math.Abs(x)))
	case opLog:
		return math.Log(x)
	}
	return x
}

// slope returns the derivative at v, which is the input or the output as grad.go says.
func slope(op int, v, alpha float64) float64 {
	x := min(max(v, -reach), reach)
	switch op {
	case opSigmoidGrad:
		return v - v*v
	case opTanhGrad:
		return 1 - v*v
	case opExpGrad:
		return v
	case opLeakyReLUGrad:
		if !(x > 0) {
			return alpha + max(x, 0)
		}
	case opELUGrad:
		if !(x > 0) {
			return alpha * exp(x)
		}
	case opSiLUGrad:
		s := sigmoid(x)
		return s + x*s*(1-s)
	case opGELUGrad:
		return math.Erfc(-x/math.Sqrt2)/2 + x*exp(-x*x/2)/(math.Sqrt2*math.SqrtPi)
	case opGELUTanhGrad:
		s := sigmoid(x * (gateA + gateB*x*x))
		return s + x*(gateA+3*gateB*x*x)*s*(1-s)
	case opSoftplusGrad:
		return sigmoid(x)
	}
	return 1
}

func passGo(op int, dst, src, grad []float32, greatest, sum *float32) {
	top, total := values[minusInfinity], 0.0
	for i, x := range src {
		switch op {
		case opMax:
			top = max(top, x)
		case opSumExp:
			total += float64(expBelow(x, *greatest))
		case opSum:
			total += float64(grad[i])
		case opSumWeightedGrad:
			total += float64(grad[i]) * float64(x)
		case opSoftmax:
			dst[i] = flush(float64(expBelow(x, *greatest) / *sum))
		case opSpread:
			dst[i] = *sum
		case opLogSoftmax:
			dst[i] = x - *greatest - *sum
		case opSoftmaxGrad:
			dst[i] = x * (grad[i] - *sum)
		case opLogSoftmaxGrad:
			dst[i] = float32(float64(grad[i]) - exp(min(float64(x), 0))*float64(*sum))
		}
	}
	if op == opMax {
		*greatest = top
	} else if op < opSoftmax {
		*sum = float32(total)
	}
}

// reach is an argument beyond which exp is 0 or infinite as a float32.
const reach = 128

// expParts is EXP_PARTS of exp.h: exp(x) = scale·(1+rest). It is several times
// faster than math.Exp, since it needs only float32's accuracy.
func expParts(x float64) (scale, rest float64) {
	if x < -reach {
		x = -reach
	} else if x > reach {
		x = reach
	}
	const rounder = 0x1.8p52 + 1023
	t := float64(x*math.Log2E) + rounder
	r := x - (t-rounder)*math.Ln2
	c, square := (*[5]float32)(values[expPoly:]), r*r
	poly := float64(c[0]) + r*float64(c[1]) + square*(float64(c[2])+r*float64(c[3])+square*float64(c[4]))
	return math.Float64frombits(math.Float64bits(t) << 52), r + square*poly
}

func exp(x float64) float64 {
	scale, rest := expParts(x)
	return scale + scale*rest
}

func expBelow(x, greatest float32) float32 { return flush(exp(float64(x - greatest))) }

func expm1(x float64) float64 {
	scale, rest := expParts(x)
	return scale - 1 + scale*rest
}

func sigmoid(x float64) float64 { return 1 / (1 + exp(-x)) }

func flush(x float64) float32 {
	if math.Abs(x) < minNormal {
		return 0
	}
	return float32(x)
}
