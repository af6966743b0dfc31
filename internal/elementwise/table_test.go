package elementwise

import (
	"runtime"
	"slices"
	"testing"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
)

func TestNoPieceIsMissing(t *testing.T) {
	for _, level := range isa.Available()[1:] {
		if op := slices.Index(kernels[level][:], 0); op >= 0 {
			t.Errorf("kernels.h gives operation %d no kernel on %v", op, level)
		}
	}
	for i, entry := range Activations {
		a := Activation(i)
		if named, _ := ActivationNamed(entry.Name); named != a || entry.Name == "" {
			t.Errorf("activation %d has no name of its own", i)
		}
		passes := reductions[a.Forward()] != nil && reductions[a.Backward()] != nil
		if entry.RowWise != passes || !entry.RowWise && (entry.value == nil || entry.slope == nil) {
			t.Errorf("%v lacks a portable twin", a)
		}
	}
}

func TestRunDoesNotAllocate(t *testing.T) {
	isatest.Each(func(level isa.Level) {
		allocations := testing.AllocsPerRun(2, func() {
			runtime.GC()
			var x, y [18]float32 // stay on the stack
			for _, op := range [...]Op{ScaleShift, RowMax, LayerNorm, softmax, logSoftmax, Tanh.Backward()} {
				c := Call{Op: op, Cols: 3, A: y[:], B: y[:]}
				c.Run(Rows{y[:], 3}, Rows{x[:], 3}, Rows{}, 6)
			}
		})
		if allocations != 0 {
			t.Errorf("%v allocations on %v", allocations, level)
		}
	})
}
