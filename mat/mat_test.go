package mat_test

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/mat"
)

func uniform(rows, cols int) mat.Matrix {
	return mat.View(rows, cols, isatest.Fill(isatest.Rand(uint64(rows)), make([]float32, rows*cols), 1))
}

func TestMistakesPanicWithTheShapes(t *testing.T) {
	dst, a, b := mat.New(2, 5), mat.New(2, 3), mat.New(3, 5)
	packed := mat.Pack(b, nil)
	for text, call := range map[string]func(){
		"2×3 and 4×5 do not give 2×5":              func() { mat.Mul(dst, a, mat.New(4, 5)) },
		"2×3 and 3×5 do not give 5×2":              func() { mat.Mul(mat.New(5, 2), a, b) },
		"2×3 (transposed) and 3×5 do not give 2×5": func() { mat.MulWith(dst, a, b, mat.Options{TransA: true}) },
		"2×3 and 3×5 (transposed) do not give 2×5": func() { mat.SquaredDistances(dst, a, b) },
		"7×3 and 3×5 do not give 2×5":              func() { packed.Mul(dst, mat.New(7, 3)) },
		"1×3 and 3×5 do not give 1×6":              func() { packed.MulRow(make([]float32, 6), a.Row(0)) },
		"vectors of 3 and 5 values":                func() { mat.Dot(a.Row(0), b.Row(0)) },
		"vectors of 5 and 3 values":                func() { mat.SquaredDistance(b.Row(0), a.Row(0)) },
		"a bias of 3 values for 5 columns":         func() { mat.Pack(b, a.Row(0)) },
		"a bias of 6 values for 5 columns":         func() { mat.MulWith(dst, a, b, mat.Options{Bias: a.Data}) },
		"Bias and Beta":                            func() { mat.MulWith(dst, a, b, mat.Options{Bias: b.Row(0), Beta: 1}) },
		"6 values with stride 0 do not make a 2×3": func() { mat.Mul(dst, mat.Matrix{Rows: 2, Cols: 3, Data: a.Data}, b) },
		"cannot view 6 values as a 2×2 matrix":     func() { mat.View(2, 2, a.Data) },
		"cannot make a -1×2 matrix":                func() { mat.New(-1, 2) },
		"cannot make a 4×":                         func() { mat.New(4, math.MaxInt/2+1) },
		"no row 2 in a 2×3 matrix":                 func() { a.Row(2) },
		"no slice [0:2, 1:4] in a 2×3 matrix":      func() { a.Slice(0, 2, 1, 4) },
	} {
		isatest.WantPanic(t, text, call)
	}
}

func TestOverlapIsRefused(t *testing.T) {
	table, other := uniform(4, 8), uniform(4, 4)
	left, middle, right := table.Slice(0, 4, 0, 4), table.Slice(0, 4, 3, 7), table.Slice(0, 4, 4, 8)
	before, packed := table.Clone(), mat.Pack(other, nil)
	for _, call := range []func(){
		func() { mat.Mul(left, left, other) },
		func() { mat.Mul(left, other, middle) },
		func() { mat.MulWith(left, other, other, mat.Options{Bias: middle.Row(3)}) },
		func() { mat.SquaredDistances(left, middle, other) },
		func() { packed.Mul(left, middle) },
		func() { packed.MulRow(left.Row(1), middle.Row(1)) },
	} {
		isatest.WantPanic(t, "dst overlaps an input", call)
	}
	if !slices.Equal(table.Data, before.Data) {
		t.Error("a refused call wrote to dst")
	}
	want := mat.New(4, 4)
	mat.Mul(want, right, right)
	if mat.Mul(left, right, right); !slices.Equal(left.Clone().Data, want.Data) {
		t.Error("other columns of the input's matrix do not serve as dst")
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("the products are large")
	}
	dst, a := mat.New(200, 200), uniform(200, 200)
	isatest.Each(func(level isa.Level) {
		packed, small := mat.Pack(a, nil), mat.Pack(uniform(4, 4), nil)
		for name, call := range map[string]func(){
			"Mul":              func() { mat.Mul(dst, a, a) },
			"MulWith":          func() { mat.MulWith(dst, a, a, mat.Options{TransA: true, TransB: true, Beta: 0.5}) },
			"SquaredDistances": func() { mat.SquaredDistances(dst, a, a) },
			"Packed":           func() { packed.Mul(dst, a); packed.MulRow(dst.Row(0), a.Row(0)) },
			"Refill":           func() { packed.Refill(a.Data, a.Row(0)) },
			"arrays on the stack": func() {
				var in, out [16]float32
				x, y := mat.View(4, 4, in[:]), mat.View(4, 4, out[:])
				mat.Mul(y, x, x)
				mat.SquaredDistances(y, x, x)
				small.Mul(y, x)
				small.MulRow(out[:4], in[:4])
				small.MulUnchecked(out[:], in[:], 4, 4, 4)
				out[0] = mat.Dot(in[:], in[:]) + mat.SquaredDistance(in[:], out[:])
			},
		} {
			if n := testing.AllocsPerRun(3, func() { runtime.GC(); runtime.GC(); call() }); n != 0 {
				t.Errorf("%s on %v allocates %v times", name, level, n)
			}
		}
	})
}

// AllocsPerRun would set GOMAXPROCS to 1, and so start no worker.
func TestWorkersAllocateNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("the products are large")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	dst, a, least := mat.New(256, 256), uniform(256, 256), uint64(math.MaxUint64)
	// The runtime allocates too, until it has goroutines and threads to reuse.
	for try := 0; try < 200 && least > 0; try++ {
		var before, after runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&before)
		mat.MulWith(dst, a, a, mat.Options{TransB: true, Workers: 2})
		runtime.ReadMemStats(&after)
		least = min(least, after.Mallocs-before.Mallocs)
	}
	if least != 0 {
		t.Errorf("every call allocates at least %d times", least)
	}
}

func TestUnpackReturnsWhatWasPacked(t *testing.T) {
	isatest.Each(func(level isa.Level) {
		for _, shape := range [][2]int{{0, 3}, {3, 0}, {1, 1}, {5, 17}, {33, 64}, {9, 150}, {300, 2}} {
			w := uniform(shape[0], shape[1]+2).Slice(0, shape[0], 1, shape[1]+1)
			want, bias := w.Clone(), uniform(1, w.Cols).Data
			packed := mat.Pack(w, bias)
			clear(w.Data)
			got, gotBias := packed.WithReLU().Unpack()
			if got.Rows != w.Rows || got.Cols != w.Cols || !slices.Equal(got.Data, want.Data) || !slices.Equal(gotBias, bias) {
				t.Errorf("%v on %v comes back changed", shape, level)
			}
		}
	})
}

func TestConvertsToAndFromGonum(t *testing.T) {
	type general struct { // the fields of gonum's blas32.General
		Rows, Cols int
		Data       []float32
		Stride     int
	}
	dst := general(mat.New(2, 2))
	a := mat.Matrix(general{Rows: 2, Cols: 2, Data: []float32{1, 2, 0, 3, 4}, Stride: 3})
	if mat.Mul(mat.Matrix(dst), a, a); !slices.Equal(dst.Data, []float32{7, 10, 15, 22}) {
		t.Errorf("the product is %v", dst.Data)
	}
}

func TestDistancesDoNotCancel(t *testing.T) {
	isatest.Each(func(level isa.Level) {
		if got := mat.SquaredDistance([]float32{10000}, []float32{10001}); got != 1 {
			t.Errorf("on %v, the distance is %v", level, got)
		}
		for _, rows := range []int{1, 32} {
			a, b, dst := mat.New(rows, 1), mat.New(rows, 1), mat.New(rows, rows)
			for i := range rows {
				a.Data[i], b.Data[i] = float32(10000+i), float32(10001+i)
			}
			mat.SquaredDistances(dst, a, b)
			for at, got := range dst.Data {
				if gap := at%rows + 1 - at/rows; got != float32(gap*gap) {
					t.Fatalf("on %v among %d rows, distance %d is %v, not %d", level, rows, at, got, gap*gap)
				}
			}
		}
	})
}

func TestTheBatchDoesNotChangeARow(t *testing.T) {
	row := uniform(1, 1000)
	batch := mat.View(13, 1000, slices.Repeat(row.Data, 13))
	isatest.Each(func(level isa.Level) {
		for _, cols := range []int{1, 10, 70} {
			w, alone, together := uniform(1000, cols), mat.New(1, cols), mat.New(13, cols)
			for i, mul := range []func(dst, x mat.Matrix){mat.Pack(w, nil).Mul, func(dst, x mat.Matrix) { mat.Mul(dst, x, w) }} {
				mul(alone, row)
				if mul(together, batch); !slices.Equal(together.Data, slices.Repeat(alone.Data, 13)) {
					t.Errorf("product %d to %d columns on %v depends on the batch", i, cols, level)
				}
			}
		}
	})
}

func TestThreeValuesAtAProtectedPage(t *testing.T) {
	x, freeX := isatest.Guarded(3, true)
	defer freeX()
	y, freeY := isatest.Guarded(3, true)
	defer freeY()
	copy(x, []float32{1, 2, 3})
	isatest.Each(func(level isa.Level) {
		mat.Mul(mat.View(1, 3, y), mat.View(1, 1, []float32{2}), mat.View(1, 3, x))
		if dot, distance := mat.Dot(x, y), mat.SquaredDistance(x, y); dot != 28 || distance != 14 {
			t.Errorf("on %v, the dot product is %v and the distance %v", level, dot, distance)
		}
	})
}
