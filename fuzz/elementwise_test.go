package fuzz

import (
	"fmt"
	"math"
	"slices"
	"testing"

	ew "github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/mat"
)

// everyOp lists the operations, and then each activation's two.
var everyOp = func() (ops []ew.Op) {
	for op := range ew.MaxNorm + 1 {
		ops = append(ops, op)
	}
	for a := range ew.Activation(len(ew.Activations)) {
		ops = append(ops, a.Forward(), a.Backward())
	}
	return ops
}()

// exactValue returns the result of an element-wise operation, every bit of which is defined.
func exactValue(c *ew.Call, x, y float32, j int) float32 {
	answer := func(yes bool) float32 {
		if x != x || y != y {
			return nan
		} else if yes {
			return 1
		}
		return 0
	}
	choose := func(first bool, a, b float32) float32 { return map[bool]float32{true: a, false: b}[first] }
	switch c.Op {
	case ew.Copy, ew.Broadcast:
		return x
	case ew.Fill:
		return c.Alpha
	case ew.ScaleShift:
		return (x + c.A[j]) * c.B[j]
	case ew.Clip:
		return min(max(x, c.A[j]), c.B[j])
	case ew.Add:
		return x + y
	case ew.Sub:
		return x - y
	case ew.Mul:
		return x * y
	case ew.Div:
		return x / (y + 0)
	case ew.Min:
		return min(x, y)
	case ew.Max:
		return max(x, y)
	case ew.Greater:
		return answer(x > y)
	case ew.GreaterOrEqual:
		return answer(x >= y)
	case ew.Equal:
		return answer(x == y)
	case ew.Mask:
		return choose(y == 0 || y != y, y, x)
	case ew.PRelu:
		v := choose(x < 0, x*y, x)
		return choose(max(v, -v) < 0x1p-126, 0, v)
	case ew.FillMissing:
		return choose(x != x, y, x)
	case ew.DropSmall:
		return choose(max(x, -x) < 0x1p-50, 0, x)
	case ew.Round:
		return float32(math.RoundToEven(float64(x)))
	}
	panic(fmt.Sprint("no reference for operation ", c.Op))
}

// rowValues returns the result of a row-wise operation in float64, and the error that it may have.
func rowValues(c *ew.Call, x []float32) (want []float64, slack float64) {
	var sum, l1, l2, largest, variance float64
	for _, v := range x {
		size := math.Abs(float64(v))
		sum, l1, l2, largest = sum+float64(v), l1+size, l2+size*size, max(largest, size)
	}
	n := float64(len(x))
	for _, v := range x {
		variance += (float64(v) - sum/n) * (float64(v) - sum/n) / n
	}
	switch c.Op {
	case ew.RowSum:
		return []float64{sum}, 1e-6 * l1
	case ew.RowMax:
		return []float64{float64(slices.Max(x))}, 0
	}
	norm := max(map[ew.Op]float64{ew.L1Norm: l1, ew.L2Norm: math.Sqrt(l2), ew.MaxNorm: largest}[c.Op], float64(c.Alpha))
	for j, v := range x {
		result := float64(v) / norm
		if c.Op == ew.LayerNorm {
			if result = (float64(v) - sum/n) / math.Sqrt(variance+float64(c.Alpha)); c.A != nil {
				result = result*float64(c.A[j]) + float64(c.B[j])
			}
		}
		want = append(want, result)
	}
	return want, 1e-5
}

// checkOp holds an operation on strided rows to its reference, and to the bits that a row has alone, in place and
// in a list of steps. The activations' references are in act_test.go.
func checkOp(t *testing.T, seed uint64, op ew.Op, rows, cols int) {
	r := newArena(seed)
	defer r.free()
	c, dstCols, xCols := &ew.Call{Op: op, Cols: cols, Alpha: alpha}, cols, cols
	switch {
	case op == ew.ScaleShift || op == ew.Clip || op == ew.LayerNorm && seed%2 == 0:
		r.special = false
		c.A, c.B, r.special = r.vector(cols, 1), r.vector(cols, 1), seed%4 == 3
	case op == ew.Broadcast:
		xCols = 1
	case op == ew.RowSum || op == ew.RowMax:
		dstCols = 1
	}
	dst, x, y := r.matrix(rows, dstCols), r.matrix(rows, xCols), r.matrix(rows, cols)
	if r.IntN(4) == 0 {
		y.Stride = 0
	}
	row := func(m mat.Matrix, i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }
	for range 2 { // ties, halves and zeros
		i, j := r.IntN(rows), r.IntN(xCols)
		row(x, i)[j], row(y, i)[j] = pick[float32](r, 0, 0.5, -2.5, 3.5, -1e-17, inf), pick[float32](r, 0, 0.5, inf)
	}
	before := slices.Clone(dst.Data)
	isatest.Agree(t, func() []float32 {
		fail := func(i int, what string) {
			t.Fatalf("seed %d, operation %d on %d×%d on %v: row %d %s", seed, op, rows, cols, isa.Active, i, what)
		}
		c.Run(ew.Rows{Data: dst.Data, Stride: dst.Stride}, ew.Rows{Data: x.Data, Stride: x.Stride}, ew.Rows{Data: y.Data, Stride: y.Stride}, rows)
		for i := range rows {
			got, x, y := row(dst, i), row(x, i), row(y, i)
			if from, to := i*dst.Stride+dstCols, min((i+1)*dst.Stride, len(before)); isatest.FirstDifference(dst.Data[from:to], before[from:to]) >= 0 {
				fail(i, "runs over its end")
			}
			if op <= ew.Broadcast {
				for j := range got {
					if want := exactValue(c, x[j%xCols], y[j], j); !ref.Near(got[j], float64(want), 0) {
						fail(i, fmt.Sprintf("has %v for %v and %v, not %v", got[j], x[j%xCols], y[j], want))
					}
				}
			} else if op <= ew.MaxNorm {
				want, slack := rowValues(c, x)
				for j := range got {
					if !ref.Near(got[j], want[j], slack) {
						fail(i, fmt.Sprintf("has %v, not %v", got[j], want[j]))
					}
				}
			}
			alone, from := make([]float32, dstCols), x
			if dstCols == xCols {
				copy(alone, x)
				from = alone
			}
			if c.Run(ew.Rows{Data: alone}, ew.Rows{Data: from}, ew.Rows{Data: y}, 1); isatest.FirstDifference(alone, got) >= 0 {
				fail(i, "has other bits alone")
			}
			steps := c.Steps(isa.Operand{Base: isa.Output}, isa.Operand{Base: isa.Input}, isa.Operand{Base: isa.Scratch})
			if steps == nil && (isa.Active == isa.Go || cols > isa.Span) {
				continue
			}
			clear(got)
			if isa.Run(steps, &got[0], &x[0], &y[0]); isatest.FirstDifference(alone, got) >= 0 {
				fail(i, "has other bits as steps")
			}
		}
		return dst.Data
	})
}

func FuzzElementwise(f *testing.F) {
	f.Add(uint64(3), uint8(20), uint8(5), uint16(100))
	f.Fuzz(func(t *testing.T, seed uint64, which, rows uint8, size uint16) {
		checkOp(t, seed, everyOp[int(which)%len(everyOp)], 1+int(rows), 1+int(size)/(1+int(rows)))
	})
}

func TestElementwiseRemainders(t *testing.T) {
	for i, op := range everyOp {
		for cols := 1; cols < 140; cols += 1 + cols/36*(stride()-1) {
			checkOp(t, uint64(cols+i*(cols/16)), op, []int{1, 2, 6}[cols%3], cols)
		}
		checkOp(t, 3, op, 1100, 3) // more rows than one call takes
		checkOp(t, uint64(i), op, 2, isa.Span+21)
	}
}

func TestRowOperationsFindANaNInEveryLane(t *testing.T) {
	isatest.Each(func(level isa.Level) {
		for op := ew.RowSum; op <= ew.MaxNorm; op++ {
			for at := range 87 {
				x := isatest.Fill(isatest.Rand(1), make([]float32, 87), 1)
				x[at] = nan
				dst := make([]float32, len(x))
				if (&ew.Call{Op: op, Cols: len(x)}).Run(ew.Rows{Data: dst}, ew.Rows{Data: x}, ew.Rows{}, 1); dst[0] == dst[0] {
					t.Fatalf("operation %d on %v hides a NaN in column %d", op, level, at)
				}
			}
		}
	})
}

func TestRowOfZerosStaysZero(t *testing.T) {
	isatest.Each(func(level isa.Level) {
		for op := ew.L1Norm; op <= ew.MaxNorm; op++ {
			row := ew.Rows{Data: make([]float32, 5)}
			if (&ew.Call{Op: op, Cols: 5}).Run(row, row, ew.Rows{}, 1); slices.Max(row.Data) != 0 {
				t.Errorf("operation %d on %v gives %v", op, level, row.Data)
			}
		}
	})
}

// A layer norm's two sums have the order of mat.Dot, whatever the width.
func TestLayerNormOrder(t *testing.T) {
	for _, cols := range []int{1, 7, 33, 100, 256, 257, 1000, 2*isa.Span + 5} {
		x, ones := isatest.Fill(isatest.Rand(2), make([]float32, cols), 9), slices.Repeat([]float32{1}, cols)
		isatest.Each(func(level isa.Level) {
			if level == isa.Go && cols > isa.Span { // which has no need of spans
				return
			}
			got, want := make([]float32, cols), make([]float32, cols)
			(&ew.Call{Op: ew.LayerNorm, Cols: cols, Alpha: alpha}).Run(ew.Rows{Data: got}, ew.Rows{Data: x}, ew.Rows{}, 1)
			mean := mat.Dot(x, ones) / float32(cols)
			for j, v := range x {
				want[j] = v - mean
			}
			factor := float32(1 / math.Sqrt(float64(mat.Dot(want, want))/float64(cols)+float64(float32(alpha))))
			for j := range want {
				want[j] *= factor
			}
			if j := isatest.FirstDifference(got, want); j >= 0 {
				t.Errorf("%d columns on %v: value %d is %v, not %v", cols, level, j, got[j], want[j])
			}
		})
	}
}

// A denormal gradient would slow every multiply-add that it enters, on some CPUs by a hundred cycles.
func TestGradientsStayClearOfDenormals(t *testing.T) {
	const n = 4000
	x, grad := isatest.Fill(isatest.Rand(1), make([]float32, n), 110), isatest.Fill(isatest.Rand(2), make([]float32, n), 1e-3)
	y, back := make([]float32, n), make([]float32, n)
	rows := func(values []float32) ew.Rows { return ew.Rows{Data: values, Stride: 10} }
	isatest.Each(func(level isa.Level) {
		check := func(what string, values []float32, least float32) {
			if i := slices.IndexFunc(values, func(v float32) bool { return v != 0 && max(v, -v) < least }); i >= 0 {
				t.Errorf("%s on %v gives %v at %v", what, level, values[i], x[i])
			}
		}
		for a := range ew.Activation(len(ew.Activations)) {
			(&ew.Call{Op: a.Forward(), Cols: 10, Alpha: alpha}).Run(rows(y), rows(x), ew.Rows{}, n/10)
			check(a.String(), y, 0x1p-126)
			if !ew.Activations[a].Decays {
				check(a.String()+", which is said not to decay,", y, 0x1p-50)
			}
			from := x
			if ew.Activations[a].FromOutput {
				from = y
			}
			(&ew.Call{Op: a.Backward(), Cols: 10, Alpha: alpha}).Run(rows(back), rows(from), rows(grad), n/10)
			check("training through "+a.String(), back, 0x1p-50)
			if !ew.Activations[a].RowWise {
				ew.Apply(a.Backward(), back, from, grad, alpha)
				check("the derivative of "+a.String(), back, 0x1p-126)
			}
		}
		ew.ApplyRows(ew.Softmax.Forward(), y, x, nil, n/10, 10)
		ew.Residual(back, y, make([]float32, n), []float32{1.0 / 32}, n)
		check("the residual of probabilities", back, 0x1p-50)

		first, second := make([]float32, n), make([]float32, n)
		update := ew.Update{Rest1: isa.Splat(0.125), Rest2: isa.Splat(0.001), Epsilon: isa.Splat(1e-7)}
		update.Adam(back, y, first, second)
		check("Adam's first moment", first, ew.Negligible)
		check("Adam's second moment", second, 0x1p-126)
	})
}
