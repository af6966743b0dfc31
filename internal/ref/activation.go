package ref

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
)

// ActivateRow applies an activation to a row in place. Small results keep their
// relative accuracy, and an infinite input gives the function's limit.
func ActivateRow(a elementwise.Activation, alpha float32, row []float64) {
	if !elementwise.Activations[a].RowWise {
		for j, x := range row {
			row[j] = activateOne(a, float64(alpha), x)
		}
		return
	}
	if len(row) == 0 {
		return
	}
	largest := slices.Max(row)
	top := slices.Index(row, largest)
	var others float64 // the sum without the largest term, which is 1
	for j := range row {
		if row[j] -= largest; j != top || math.IsNaN(row[j]) {
			others += math.Exp(row[j])
		}
	}
	for j, x := range row {
		if a == elementwise.Softmax {
			row[j] = math.Exp(x) / (1 + others)
		} else {
			row[j] = x - math.Log1p(others)
		}
	}
}

func activateOne(a elementwise.Activation, alpha, x float64) float64 {
	switch a {
	case elementwise.Identity:
		return x
	case elementwise.Sigmoid:
		return logistic(x)
	case elementwise.Tanh:
		return math.Tanh(x)
	case elementwise.Exp:
		return math.Exp(x)
	case elementwise.ReLU:
		return max(x, 0)
	case elementwise.LeakyReLU:
		return max(x, 0) + gated(min(x, 0), alpha)
	case elementwise.ELU:
		return max(x, 0) + alpha*math.Expm1(min(x, 0))
	case elementwise.SiLU:
		return gated(x, logistic(x))
	case elementwise.GELU:
		return gated(x, math.Erfc(-x/math.Sqrt2)/2)
	case elementwise.GELUTanh: // (1 + tanh u) / 2 is logistic(2u), which does not cancel
		return gated(x, logistic(2*math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x)))
	case elementwise.Softplus:
		return softplus(x)
	case elementwise.Mish:
		return gated(x, math.Tanh(softplus(x)))
	case elementwise.HardSwish:
		return gated(x, min(max((x+3)/6, 0), 1))
	case elementwise.Log:
		return math.Log(x)
	case elementwise.Sqrt:
		return math.Sqrt(x)
	case elementwise.Abs:
		return math.Abs(x)
	}
	panic("ref: no reference for the activation " + a.String())
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

// gated returns x·gate, where a closed gate stops even an infinity.
func gated(x, gate float64) float64 {
	if gate == 0 {
		return 0
	}
	return x * gate
}
