package elementwise

import "math"

// portable is the twin of every kernel, for one row whose statistics start at stats.
func portable(op Op, a *args, stats, dst, x, y []float32, cols int) {
	switch {
	case op == Copy || op == opCopyAhead || op == Identity.Forward():
		copy(dst[:cols], x)
	case op == Fill || op == Broadcast:
		value := a.alpha
		if op == Broadcast {
			value = x[0]
		}
		for j := range dst[:cols] {
			dst[j] = value
		}
	case op == RowSum || op == RowMax || op >= opGreatest && op <= opMaxAbs:
		if dst[0] = reduceGo(op, stats, x[:cols], y); a.partial == 0 {
			dst[0] = finish(op, a, dst[0])
		}
	case op == opSGD || op == opAdam:
		a.update.applyGo(op, dst, x[:cols], y, a.z)
	case op >= firstActivation && reductions[op] == nil:
		activateGo(op, dst, x[:cols], y, float64(a.alpha))
	default:
		mapGo(op, a, stats, dst, x[:cols], y)
	}
}

func activateGo(op Op, dst, x, y []float32, alpha float64) {
	a := Activation(op-firstActivation) / 2
	if value := Activations[a].value; op == a.Forward() {
		for j, v := range x {
			dst[j] = flush(value(float64(v), alpha))
		}
		return
	}
	for j, v := range x {
		dst[j] = y[j] * float32(Activations[a].slope(float64(v), alpha))
	}
}

func mapGo(op Op, a *args, stats, dst, x, y []float32) {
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
			v /= y[j]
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
		case LayerNorm:
			v = float32((v-stats[0])*stats[blockRows]*y[j]) + a.z[j]
		case opStandardize:
			v = (v - stats[0]) * stats[blockRows]
		case L1Norm, L2Norm, MaxNorm:
			v = flush(float64(v / stats[0]))
		case opCentre:
			v -= stats[0]
		case opExpOfNegative:
			v = flush(exp(float64(v)))
		case softmax:
			v = flush(float64(flush(exp(float64(v-stats[0]))) / stats[blockRows]))
		case logSoftmax:
			v = v - stats[0] - stats[blockRows]
		case softmaxGrad:
			v *= y[j] - stats[0]
		case logSoftmaxGrad:
			v = float32(float64(y[j]) - exp(min(float64(v), 0))*float64(stats[0]))
		case opResidual:
			v = (v - y[j]) * stats[0]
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

func reduceGo(op Op, stats, x, y []float32) float32 {
	if op == opMean || op == opInverseDeviation {
		return momentGo(op, stats, x)
	}
	total, top := 0.0, float32(math.Inf(-1))
	for j, v := range x {
		switch op {
		case RowMax, opGreatest:
			top = max(top, v)
		case opMaxAbs:
			top = max(top, v, -v)
		case RowSum:
			total += float64(v)
		case opSumY:
			total += float64(y[j])
		case opSumProducts:
			total += float64(v) * float64(y[j])
		case opSumExp:
			total += float64(flush(exp(float64(v - stats[0]))))
		case opL1:
			total += math.Abs(float64(v))
		case opL2:
			total += float64(v) * float64(v)
		}
	}
	if op.takesMax() {
		return top
	}
	return float32(total)
}

// momentGo adds up a layer norm's terms in four partial sums, of which the first takes the tail.
func momentGo(op Op, stats, x []float32) float32 {
	var sums [4]float32
	for j, v := range x {
		if op == opInverseDeviation {
			v = float32((v - stats[0]) * (v - stats[0]))
		}
		if j >= len(x)&^3 {
			j = 0
		}
		sums[j&3] += v
	}
	return (sums[0] + sums[2]) + (sums[1] + sums[3])
}
