package ref

import (
	"math"

	"github.com/simdml/simdml/internal/quant"
)

// Quantize rounds a row as the scheme prescribes. It returns each integer less the zero point, and the scale.
func Quantize(in quant.Input, row []float32) (q []int64, scale float32) {
	x := append([]float32{}, row...)
	var low, high float32
	for i := range x {
		if in.Factors != nil {
			x[i] *= in.Factors[i]
		}
		low, high = min(low, x[i]), max(high, x[i])
	}
	q = make([]int64, len(x))
	magnitude := max(high, -low, 0x1p-119)
	if magnitude-magnitude != 0 {
		return q, float32(math.NaN())
	}
	if in.Scheme == quant.Symmetric {
		for i, v := range x {
			q[i] = int64(math.RoundToEven(float64(v) * float64(127/magnitude)))
		}
		return q, magnitude * (1.0 / 127)
	}
	if in.Scheme == quant.Dynamic {
		in.Scale, in.Min, in.Max = max((high-low)/255, 0x1p-126), 0, 255
		in.Zero = int32(math.RoundToEven(float64(min(-low/in.Scale, 255))))
	}
	for i, v := range x {
		stored := math.RoundToEven(float64(v/in.Scale)) + float64(in.Zero)
		q[i] = int64(min(max(stored, float64(in.Min)), float64(in.Max))) - int64(in.Zero)
	}
	return q, in.Scale
}

// Int8Dense applies a layer to one row, by the formula in quant.Dense's comment.
func Int8Dense(d *quant.Dense, x []float32) []float32 {
	q, scale := Quantize(d.Input, x)
	y := make([]float32, d.Units)
	for j := range y {
		var sum, zero int64
		if d.Zeros != nil {
			zero = int64(d.Zeros[j])
		}
		for i := range q {
			sum += q[i] * (int64(d.Weights[i*d.Units+j]) - zero)
		}
		y[j] = float32(float32(float64(sum)) * float32(scale*d.Scales[j]))
		if d.Bias != nil {
			y[j] += d.Bias[j]
		}
		if d.ReLU {
			y[j] = max(y[j], 0)
		}
	}
	return y
}
