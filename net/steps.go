package net

import (
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/step"
)

// forward runs any step but a dense one on rows of cols values that follow one
// another. y may be x, except in a pick.
func forward(s *step.Step, y, x []float32, cols int) {
	switch s.Kind {
	case step.Activate:
		activate(s.Activation, y, x, cols)
	case step.Affine:
		runRows(&elementwise.Call{Op: elementwise.ScaleShift, Cols: cols, A: s.Shift, B: s.Scale}, y, x, nil)
	case step.Clip:
		for i, v := range x {
			y[i] = min(max(v, s.Min), s.Max)
		}
	case step.LayerNorm:
		runRows(&elementwise.Call{Op: elementwise.LayerNorm, Cols: cols, Alpha: s.Epsilon, A: s.Scale, B: s.Bias}, y, x, nil)
	case step.Pick:
		for ; len(x) > 0; x, y = x[cols:], y[len(s.Columns):] {
			for j, column := range s.Columns {
				y[j] = x[column]
			}
		}
	}
}

func activate(a step.Activation, y, x []float32, cols int) {
	runRows(&elementwise.Call{Op: elementwise.Activation(a.Func).Forward(), Cols: cols, Alpha: a.Alpha}, y, x, nil)
}

func runRows(c *elementwise.Call, dst, x, y []float32) {
	rows := func(data []float32) elementwise.Rows { return elementwise.Rows{Data: data, Stride: c.Cols} }
	c.Run(rows(dst), rows(x), rows(y), len(x)/c.Cols)
}

// ones turns a product into a sum.
var ones = slices.Repeat([]float32{1}, maxChunkRows)

// keepsInput reports whether backward needs the step's input, and not only its output.
func keepsInput(s *step.Step) bool {
	if s.Kind != step.Activate {
		return s.Kind != step.Affine
	}
	return !elementwise.Activations[s.Activation.Func].FromOutput
}

// backward is the derivative of forward: it turns the gradient at y into the
// gradient at x. dx is dy, except in a pick.
func backward(s *step.Step, dx, dy, y, x []float32, cols int) {
	switch s.Kind {
	case step.Activate:
		if !keepsInput(s) {
			x = y
		}
		runRows(&elementwise.Call{Op: elementwise.Activation(s.Activation.Func).Backward(), Cols: cols, Alpha: s.Activation.Alpha}, dx, x, dy)
	case step.Affine:
		runRows(&elementwise.Call{Op: elementwise.Mul, Cols: cols, A: s.Scale}, dx, dy, nil)
	case step.Clip:
		for i, v := range x {
			if v < s.Min || v > s.Max {
				dx[i] = 0
			}
		}
	case step.LayerNorm:
		runRows(&elementwise.Call{Op: elementwise.Mul, Cols: cols, A: s.Scale}, dx, dy, nil)
		for i := 0; i < len(x); i += cols {
			elementwise.LayerNormBackward(dx[i:i+cols], x[i:i+cols], s.Epsilon)
		}
	case step.Pick:
		clear(dx)
		for ; len(dx) > 0; dx, dy = dx[cols:], dy[len(s.Columns):] {
			for j, column := range s.Columns {
				dx[column] += dy[j]
			}
		}
	}
}
