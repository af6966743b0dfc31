package elementwise

import (
	"math"

	"github.com/simdml/simdml/internal/isa"
)

const (
	// Negligible is the size below which a weight or an optimiser's moment becomes 0. It is far enough above the
	// denormals that no decay lands among them, and far below what could move a weight.
	Negligible = 0x1p-100

	// A gradient below leastGradient becomes 0. It would move no weight, and products with it, or
	// its square in Adam, could be denormal, which is many times slower on some CPUs.
	leastGradient = 0x1p-50

	// The multipliers of Chris Wellons's public-domain lowbias32 hash.
	mix1, mix2 = 0x7feb352d, 0x846ca68b
)

// Residual sets dst to (predictions - targets) times a weight for each row of cols values.
func Residual(dst, predictions, targets, weights []float32, cols int) {
	mapRows(opResidual, &args{stats: weights, threshold: leastGradient}, Rows{dst, cols}, Rows{predictions, cols}, Rows{targets, cols}, len(predictions)/cols, cols)
}

// Dropout drops a share of the values in src, and scales up the rest. The bits of a key for each
// column and a key for each row decide which, so the same keys drop the same places again.
func Dropout(dst, src, columnKeys, rowKeys []float32, share float32) {
	a, cols := args{stats: rowKeys, alpha: 1 / (1 - share), threshold: share * (1 << 24)}, len(columnKeys)
	mapRows(opDropout, &a, Rows{dst, cols}, Rows{src, cols}, Rows{Data: columnKeys}, len(src)/cols, cols)
}

// dropoutHash returns a whole number below 2²⁴.
func dropoutHash(columnKey, rowKey float32) float32 {
	h := math.Float32bits(columnKey) + math.Float32bits(rowKey)
	h = (h ^ h>>16) * mix1
	return float32((h ^ h>>15) * mix2 >> 8)
}

// CopyAhead copies src to dst, and meanwhile fetches as much of next into the cache.
func CopyAhead(dst, src, next []float32) { Apply(opCopyAhead, dst[:len(src)], src, next, 0) }

// Update holds the numbers of one step of an optimiser. SGD reads only Rate and Beta1.
type Update struct{ Rate, Keep, Beta1, Rest1, Beta2, Rest2, Epsilon isa.Constant }

// SGD sets velocity = Beta1·velocity + grad, and then weights -= Rate·velocity.
func (u *Update) SGD(weights, grad, velocity []float32) {
	mapRows(opSGD, &args{update: u}, Rows{Data: weights}, Rows{Data: grad}, Rows{Data: velocity}, 1, len(grad))
}

// Adam sets first = Beta1·first + Rest1·grad and second = Beta2·second + Rest2·max(|grad|, leastGradient)²,
// and then weights = Keep·weights - Rate·first/(√second + Epsilon).
func (u *Update) Adam(weights, grad, first, second []float32) {
	mapRows(opAdam, &args{update: u, z: second, threshold: leastGradient}, Rows{Data: weights}, Rows{Data: grad}, Rows{Data: first}, 1, len(grad))
}

func (u *Update) applyGo(op Op, weights, grad, first, second []float32) {
	rate, keep, epsilon := u.Rate[0], u.Keep[0], u.Epsilon[0]
	beta1, rest1, beta2, rest2 := u.Beta1[0], u.Rest1[0], u.Beta2[0], u.Rest2[0]
	for j, g := range grad {
		if op == opSGD {
			first[j] = dropBelow(Negligible, g+float32(beta1*first[j]))
			weights[j] = dropBelow(Negligible, weights[j]-float32(rate*first[j]))
			continue
		}
		size := max(g, -g, leastGradient)
		first[j] = dropBelow(Negligible, float32(beta1*first[j])+float32(rest1*g))
		second[j] = float32(beta2*second[j]) + float32(rest2*size*size)
		change := first[j] / (float32(math.Sqrt(float64(second[j]))) + epsilon)
		weights[j] = dropBelow(Negligible, float32(keep*weights[j])-float32(rate*change))
	}
}

func dropBelow(threshold, x float32) float32 {
	if math.Float32frombits(math.Float32bits(x)&^(1<<31)) < threshold {
		return 0
	}
	return x
}

// LayerNormBackward turns the gradient at one normalised row, before any gain, into the gradient at x.
// It takes away the gradient's mean and its part along the normalised row.
func LayerNormBackward(grad, x []float32, epsilon float32) {
	var spread, along float64
	middle, gradMean, n := mean(x), mean(grad), float64(len(x))
	for j, v := range x {
		d := float64(v - middle)
		spread, along = spread+float64(d*d), along+float64(d*float64(grad[j]))
	}
	variance := spread/n + float64(epsilon)
	factor, slope := float32(1/math.Sqrt(variance)), float32(along/n/variance)
	for j, v := range x {
		grad[j] = factor * (grad[j] - gradMean - float32(slope*(v-middle)))
	}
}

func mean(row []float32) (result float32) {
	a := args{width: float64(len(row))}
	if isa.Active == isa.Go {
		return finish(opMean, &a, momentGo(row, 0, false))
	}
	reduce(opMean, &a, &result, row, nil, len(row))
	return result
}
