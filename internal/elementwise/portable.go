package elementwise

import (
	"math"
	"slices"
)

// mapGo is the portable twin of the element-wise kernels, for one row whose statistic is stats[0].
func mapGo(op Op, a *args, stats, dst, x, y []float32) {
	switch {
	case op == Copy || op == opCopyAhead || op == Identity.Forward():
		copy(dst, x)
	case op == Fill:
		fill(dst, a.alpha)
	case op == Broadcast:
		fill(dst, x[0])
	case op == opSGD || op == opAdam:
		a.update.applyGo(op, dst, x[:len(dst)], y, a.z)
	case op >= firstActivation:
		activateGo(op, a, dst, x[:len(dst)], y)
	default:
		arithmeticGo(op, a, stats, dst, x[:len(dst)], y)
	}
}

func fill(dst []float32, value float32) {
	for j := range dst {
		dst[j] = value
	}
}

func activateGo(op Op, a *args, dst, x, y []float32) {
	activation := Activation(op-firstActivation) / 2
	entry, alpha := &Activations[activation], float64(a.alpha)
	if op == activation.Backward() {
		for j, v := range x {
			dst[j] = dropBelow(a.threshold, y[j]*float32(entry.slope(float64(v), alpha)))
		}
		return
	}
	for j, v := range x {
		if activation == ReLU { // the most common, and far cheaper than a call
			dst[j] = max(v, 0)
		} else {
			dst[j] = flush(entry.value(float64(v), alpha))
		}
	}
}

func arithmeticGo(op Op, a *args, stats, dst, x, y []float32) {
	for j, v := range x {
		switch op {
		case ScaleShift:
			v = (v + y[j]) * a.z[j]
		case Clip:
			v = min(max(v, y[j]), a.z[j])
		case Add:
			v += y[j]
		case Sub:
			v -= y[j]
		case Mul:
			v *= y[j]
		case Div:
			v /= y[j] + 0
		case Min:
			v = min(v, y[j])
		case Max:
			v = max(v, y[j])
		case Greater, GreaterOrEqual, Equal:
			v = compare(op, v, y[j])
		case Mask:
			if magnitude := max(y[j], -y[j]); !(magnitude > 0) {
				v = magnitude
			}
		case PRelu:
			v = flush(leakyReLU(float64(v), float64(y[j])))
		case FillMissing:
			if v != v {
				v = y[j]
			}
		case Round:
			v = float32(math.RoundToEven(float64(v)))
		case DropSmall:
			v = dropBelow(a.threshold, v)
		case opResidual:
			v = dropBelow(a.threshold, (v-y[j])*stats[0])
		case opDropout:
			if dropoutHash(y[j], stats[0]) < a.threshold {
				v *= 0
			}
			v *= a.alpha
		}
		dst[j] = v
	}
}

func compare(op Op, x, y float32) float32 {
	switch {
	case x != x || y != y:
		return x + y
	case x > y && op != Equal, x == y && op != Greater:
		return 1
	}
	return 0
}

// rowGo is the portable twin of the row-wise operations, with all their passes.
func rowGo(op Op, a *args, dst, x, y []float32) {
	switch op {
	case RowSum:
		dst[0] = sumGo(x, func(_ int, v float64) float64 { return v })
	case RowMax:
		dst[0] = slices.Max(x)
	case softmax:
		top := slices.Max(x)
		setGo(dst, x, func(_ int, v float32) float32 { return expBelow(v, top) })
		sum := sumGo(dst[:len(x)], func(_ int, v float64) float64 { return v })
		setGo(dst, x, func(j int, _ float32) float32 { return flush(float64(dst[j] / sum)) })
	case logSoftmax:
		top := slices.Max(x)
		sum := sumGo(x, func(j int, _ float64) float64 { return float64(expBelow(x[j], top)) })
		logSum := float32(math.Log(float64(sum)))
		setGo(dst, x, func(_ int, v float32) float32 { return v - top - logSum })
	case softmaxGrad:
		sum := sumGo(x, func(j int, v float64) float64 { return v * float64(y[j]) })
		setGo(dst, x, func(j int, v float32) float32 { return dropBelow(a.threshold, v*(y[j]-sum)) })
	case logSoftmaxGrad:
		sum := float64(sumGo(x, func(j int, _ float64) float64 { return float64(y[j]) }))
		setGo(dst, x, func(j int, v float32) float32 {
			return dropBelow(a.threshold, float32(float64(y[j])-exp(min(float64(v), 0))*sum))
		})
	case LayerNorm, opStandardize:
		middle := mean(x)
		factor := finish(opInverseDeviation, a, momentGo(x, middle, true))
		if setGo(dst, x, func(_ int, v float32) float32 { return (v - middle) * factor }); op == LayerNorm {
			setGo(dst, x, func(j int, _ float32) float32 { return float32(dst[j]*y[j]) + a.z[j] })
		}
	case L1Norm, L2Norm, MaxNorm:
		norm := finish(reductions[op][0], a, magnitudeGo(op, x))
		setGo(dst, x, func(_ int, v float32) float32 { return flush(float64(v / norm)) })
	}
}

func sumGo(x []float32, term func(j int, v float64) float64) float32 {
	var sum float64
	for j, v := range x {
		sum += term(j, float64(v))
	}
	return float32(sum)
}

func setGo(dst, x []float32, value func(j int, v float32) float32) {
	for j, v := range x {
		dst[j] = value(j, v)
	}
}

func magnitudeGo(op Op, x []float32) float32 {
	switch op {
	case L1Norm:
		return sumGo(x, func(_ int, v float64) float64 { return math.Abs(v) })
	case L2Norm:
		return sumGo(x, func(_ int, v float64) float64 { return v * v })
	}
	return max(slices.Max(x), -slices.Min(x))
}

// momentGo adds up x - middle, or its square, in four partial sums, of which the first takes the tail.
func momentGo(x []float32, middle float32, square bool) float32 {
	var sums [4]float32
	for j, v := range x {
		if v -= middle; square {
			v = float32(v * v)
		}
		if j >= len(x)&^3 {
			j = 0
		}
		sums[j&3] += v
	}
	return (sums[0] + sums[2]) + (sums[1] + sums[3])
}
