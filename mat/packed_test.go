package mat_test

import (
	"slices"
	"testing"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/mat"
)

func filled(rows, cols int, v float32) mat.Matrix {
	return mat.View(rows, cols, slices.Repeat([]float32{v}, rows*cols))
}

// Each product is below half a unit in the last place of the bias, and their sum is exact.
func TestALargeBiasDoesNotSwallowTheProducts(t *testing.T) {
	const large, small = 1 << 20, 1.0 / 32
	isatest.Each(func(level isa.Level) {
		for _, s := range [][3]int{{1, 1, 256}, {9, 1, 256}, {7, 7, 8200}, {1, 20, 256}, {9, 20, 256}, {1, 150, 1200}, {20, 150, 1200}, {300, 3, 32}} {
			for _, oneIn := range []int{1, 8} {
				rows, cols, depth := s[0], s[1], s[2]
				x, xT, w, bias := mat.New(rows, depth), mat.New(depth, rows), filled(depth, cols, small), filled(1, cols, large).Data
				for i := range rows {
					for l := 0; l < depth; l += oneIn {
						x.Row(i)[l], xT.Row(l)[i] = 1, 1
					}
				}
				want := filled(rows, cols, large+small*float32(depth/oneIn))
				for name, mul := range map[string]func(mat.Matrix){
					"Packed": func(dst mat.Matrix) { mat.Pack(w, bias).Mul(dst, x) },
					"plain":  func(dst mat.Matrix) { mat.MulWith(dst, x, w, mat.Options{Bias: bias, FiniteB: true}) },
					"TransA": func(dst mat.Matrix) { mat.MulWith(dst, xT, w, mat.Options{Bias: bias, TransA: true}) },
				} {
					dst := mat.New(rows, cols)
					if mul(dst); !slices.Equal(dst.Data, want.Data) {
						t.Errorf("%s %v on %v gives %v, not %v", name, s, level, dst.Data[0], want.Data[0])
					}
				}
			}
		}
	})
}

func TestRowStepsGiveTheBitsOfABatchAfterRefill(t *testing.T) {
	isatest.Each(func(level isa.Level) {
		for _, depth := range []int{1, 15, 33, 150} {
			for cols := 1; cols <= 150; cols += 1 + cols/13 {
				w, bias, x, want := uniform(depth, cols), uniform(1, cols).Data, uniform(3, depth), mat.New(3, cols)
				clear(x.Row(0)[depth/3 : depth/2])
				mat.Pack(w, bias).WithReLU().Mul(want, x)
				for _, room := range []int{cols, (cols + 15) &^ 15} {
					packed := mat.Pack(filled(depth, cols, 1), filled(1, cols, 1).Data)
					steps := packed.WithReLU().RowSteps(isa.Operand{Base: isa.Output}.Plus(1), isa.Operand{Base: isa.Input}, room > cols)
					packed.Refill(w.Data, bias)
					got := filled(1, room+2, -1).Data
					if level == isa.Go {
						packed.WithReLU().MulRow(got[1:1+room], x.Row(0))
					} else {
						isa.Run(steps, &got[0], &x.Data[0], nil)
					}
					if isatest.FirstDifference(got[1:1+cols], want.Row(0)) >= 0 || got[0] != -1 || got[room+1] != -1 {
						t.Fatalf("%d×%d into %d values on %v gives %v, not %v", depth, cols, room, level, got, want.Row(0))
					}
				}
			}
		}
	})
}

func TestALargeLayerHasNoRowSteps(t *testing.T) {
	if steps := mat.Pack(mat.New(1024, 1024), nil).RowSteps(isa.Operand{}, isa.Operand{}, true); steps != nil {
		t.Errorf("it has %d", len(steps))
	}
}

func TestStepsPassARowThroughTheStack(t *testing.T) {
	isatest.Each(func(level isa.Level) {
		if level == isa.Go {
			return
		}
		first, second := mat.Pack(filled(8, isa.StackFloats, 1), nil), mat.Pack(filled(isa.StackFloats, 40, 2), nil)
		hidden, got := isa.Operand{Base: isa.Scratch}, mat.New(1, 40).Data
		steps := append(first.RowSteps(hidden, isa.Operand{Base: isa.Input}, true), second.RowSteps(isa.Operand{Base: isa.Output}, hidden, false)...)
		if isa.Run(steps, &got[0], &filled(1, 8, 1).Data[0], nil); !slices.Equal(got, filled(1, 40, 16*isa.StackFloats).Data) {
			t.Errorf("on %v, two layers give %v", level, got)
		}
	})
}

// The kernels read b in whole vectors wherever they may, and here they may not.
func TestAWeightMatrixThatEndsAtAProtectedPage(t *testing.T) {
	for _, s := range [][3]int{{1, 100, 50}, {2, 21, 70}, {9, 35, 8}, {5, 2, 64}, {70, 17, 40}} {
		x, w, bias := uniform(s[0], s[2]), uniform(s[2], s[1]), uniform(1, s[1]).Data
		atEnd, free := isatest.Guarded(len(w.Data), true)
		copy(atEnd, w.Data)
		w.Data = slices.Grow(w.Data, 16)
		isatest.Each(func(level isa.Level) {
			got, want, options := mat.New(s[0], s[1]), mat.New(s[0], s[1]), mat.Options{Bias: bias, ReLU: true}
			mat.MulWith(want, x, w, options)
			if mat.MulWith(got, x, mat.View(s[2], s[1], atEnd), options); isatest.FirstDifference(got.Data, want.Data) >= 0 {
				t.Errorf("%v on %v depends on where b lies", s, level)
			}
		})
		free()
	}
}
