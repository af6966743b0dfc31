package ref

import (
	"math"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/step"
)

// Predict runs one row through a chain in float64.
func Predict(c *step.Chain, row []float32) []float64 {
	x := make([]float64, len(row))
	for j, v := range row {
		x[j] = float64(v)
	}
	for i := range c.Steps {
		x = runStep(&c.Steps[i], x)
	}
	return x
}

func runStep(s *step.Step, x []float64) []float64 {
	y := make([]float64, s.Outputs(len(x)))
	switch s.Kind {
	case step.Dense:
		for j, bias := range s.Bias {
			y[j] = float64(bias)
		}
		for i, v := range x {
			for j, w := range s.Weights[i*len(y):][:len(y)] {
				y[j] += v * float64(w)
			}
		}
	case step.Activate:
		copy(y, x)
		Activate(s.Activation, y)
	case step.Affine:
		for j, v := range x {
			y[j] = (v + float64(s.Shift[j])) * float64(s.Scale[j])
		}
	case step.Clip:
		for j, v := range x {
			if y[j] = v; !math.IsNaN(v) {
				y[j] = min(max(v, float64(s.Min)), float64(s.Max))
			}
		}
	case step.LayerNorm:
		var mean, variance float64
		for _, v := range x {
			mean += v
		}
		mean /= float64(len(x))
		for _, v := range x {
			variance += (v - mean) * (v - mean)
		}
		spread := math.Sqrt(variance/float64(len(x)) + float64(s.Epsilon))
		for j, v := range x {
			y[j] = (v-mean)/spread*float64(s.Scale[j]) + float64(s.Bias[j])
		}
	case step.Pick:
		for j, column := range s.Columns {
			y[j] = x[column]
		}
	}
	return y
}

// Activate is ActivateRow for a step.
func Activate(a step.Activation, row []float64) {
	ActivateRow(elementwise.Activation(a.Func), a.Alpha, row)
}
