package act_test

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/simdml/simdml/act"
	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
)

func TestMistakesPanic(t *testing.T) {
	x, y := []float32{1, 2, 3, 4, 5, 6}, make([]float32, 6)
	for text, calls := range map[string][]func(){
		"dst has 5 values and an input has 6": {
			func() { act.Sigmoid(x[:5], y) },
			func() { act.Softmax(x[:5], y) },
			func() { act.TanhGrad(x[:5], y, y[:5]) },
			func() { act.TanhGrad(x[:5], y[:5], y) },
			func() { act.SoftmaxGrad(x[:5], y, y[:5], 5) },
		},
		"dst has 0 values and an input has 6": {func() { act.ReLU(nil, y) }},
		"dst overlaps an input": {
			func() { act.Exp(x[1:], x[:5]) },
			func() { act.Exp(x[:3], x[2:5]) },
			func() { act.LogSoftmax(x[1:], x[:5]) },
			func() { act.ReLUGrad(x[1:], x[:5], y[:5]) },
			func() { act.LogSoftmaxGrad(x[1:], y[:5], x[:5], 5) },
		},
		"6 values are not rows of 4":  {func() { act.SoftmaxRows(x, y, 4) }},
		"6 values are not rows of 0":  {func() { act.LogSoftmaxRows(x, y, 0) }},
		"6 values are not rows of -2": {func() { act.SoftmaxGrad(x, y, y, -2) }},
	} {
		for _, call := range calls {
			isatest.WantPanic(t, text, call)
		}
	}
	if !slices.Equal(x, []float32{1, 2, 3, 4, 5, 6}) {
		t.Errorf("a refused call wrote to dst: %v", x)
	}
}

func TestNothingAllocates(t *testing.T) {
	long := make([]float32, isa.Span+1)
	isatest.Each(func(level isa.Level) {
		allocations := testing.AllocsPerRun(2, func() {
			runtime.GC()
			runtime.GC()
			var x, y [12]float32 // stay on the stack
			act.Sigmoid(y[:], x[:])
			act.ELUGrad(y[:], y[:], x[:], 1)
			act.LogSoftmaxRows(y[:], x[:], 3)
			act.SoftmaxGrad(x[:], x[:], y[:], 4)
			act.GELU(long, long)
			act.Softmax(long, long)
		})
		if allocations != 0 {
			t.Errorf("%v allocations on %v", allocations, level)
		}
	})
}

func TestTailsAndOverflow(t *testing.T) {
	isatest.Each(func(level isa.Level) {
		for i, c := range []struct {
			apply   func(dst, src []float32)
			x, want []float32
		}{
			{act.Sigmoid, []float32{-18, 18, -math.MaxFloat32, math.MaxFloat32}, []float32{1.523e-8, 1, 0, 1}},
			{act.Tanh, []float32{100, -100, 0}, []float32{1, -1, 0}},
			{act.Softmax, []float32{-249.9, 378.1}, []float32{0, 1}},
		} {
			got, free := isatest.Guarded(len(c.x), true)
			copy(got, c.x)
			c.apply(got, got)
			for j, want := range c.want {
				if !(math.Abs(float64(got[j]-want)) <= 1e-12) {
					t.Errorf("case %d on %v takes %v to %v, not %v", i, level, c.x[j], got[j], want)
				}
			}
			free()
		}
	})
}

func TestSigmoidStaysFrom0To1(t *testing.T) {
	y := make([]float32, 10000)
	isatest.Each(func(level isa.Level) {
		act.Sigmoid(y, isatest.Fill(isatest.Rand(1), y, 110))
		if low, high := slices.Min(y), slices.Max(y); !(low >= 0 && high <= 1) {
			t.Errorf("on %v it ranges from %v to %v", level, low, high)
		}
	})
}

// Package fuzz holds the kernels to their bounds. This holds each function to its kernel.
func TestEachFunctionRunsItsKernel(t *testing.T) {
	const alpha = 0.3
	type functions struct {
		forward  func(dst, src []float32)
		backward func(dst, grad, v []float32)
	}
	x, grad := isatest.Fill(isatest.Rand(1), make([]float32, 20), 4), isatest.Fill(isatest.Rand(2), make([]float32, 20), 1)
	for a, f := range map[elementwise.Activation]functions{
		elementwise.Sigmoid:   {act.Sigmoid, act.SigmoidGrad},
		elementwise.Tanh:      {act.Tanh, act.TanhGrad},
		elementwise.Exp:       {act.Exp, act.ExpGrad},
		elementwise.ReLU:      {act.ReLU, act.ReLUGrad},
		elementwise.SiLU:      {act.SiLU, act.SiLUGrad},
		elementwise.GELU:      {act.GELU, act.GELUGrad},
		elementwise.GELUTanh:  {act.GELUTanh, act.GELUTanhGrad},
		elementwise.Softplus:  {act.Softplus, act.SoftplusGrad},
		elementwise.Mish:      {act.Mish, act.MishGrad},
		elementwise.HardSwish: {act.HardSwish, act.HardSwishGrad},
		elementwise.LeakyReLU: {
			func(dst, src []float32) { act.LeakyReLU(dst, src, alpha) },
			func(dst, grad, x []float32) { act.LeakyReLUGrad(dst, grad, x, alpha) }},
		elementwise.ELU: {
			func(dst, src []float32) { act.ELU(dst, src, alpha) },
			func(dst, grad, x []float32) { act.ELUGrad(dst, grad, x, alpha) }},
	} {
		got, want := make([]float32, 40), make([]float32, 40)
		f.forward(got[:20], x)
		f.backward(got[20:], grad, x)
		elementwise.Apply(a.Forward(), want[:20], x, nil, alpha)
		elementwise.Apply(a.Backward(), want[20:], x, grad, alpha)
		if !slices.Equal(got, want) {
			t.Errorf("%v and its derivative give %v, not %v", a, got, want)
		}
	}
}
