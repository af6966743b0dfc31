package fuzz

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/mat"
)

// The ways to ask for a product.
const (
	formPlain = iota
	formTransA
	formTransB
	formTransBoth
	formPacked
	formDistances
	formCount
)

type productCase struct {
	form      int
	dst, a, b mat.Matrix
	options   mat.Options
}

func newProductCase(r *arena, form, m, n, k int) *productCase {
	c := &productCase{form: form, dst: r.matrix(m, n), a: r.matrix(m, k), b: r.matrix(k, n)}
	o := &c.options
	if o.TransA = form == formTransA || form == formTransBoth; o.TransA {
		c.a = r.matrix(k, m)
	}
	if o.TransB = form == formTransB || form == formTransBoth || form == formDistances; o.TransB {
		c.b = r.matrix(n, k)
	}
	if form == formDistances {
		return c
	}
	o.ReLU = r.IntN(3) == 0
	if r.IntN(2) == 0 {
		o.Bias = r.vector(n, 1)
	} else if form != formPacked {
		o.Beta = []float32{0, 1, -0.75}[r.IntN(3)]
	}
	if r.IntN(2) == 0 {
		c.rectify(0)
	}
	return c
}

// rectify zeroes the values of a below a limit, as a ReLU would, and lets the product skip them.
func (c *productCase) rectify(limit float32) {
	c.options.FiniteB = !slices.ContainsFunc(c.b.Data, func(v float32) bool { return v-v != 0 })
	for i, v := range c.a.Data {
		if v < limit {
			c.a.Data[i] = 0
		}
	}
}

func (c *productCase) run() {
	switch c.form {
	case formDistances:
		mat.SquaredDistances(c.dst, c.a, c.b)
	case formPacked:
		p := mat.Pack(c.b, c.options.Bias)
		if c.options.ReLU {
			p = p.WithReLU()
		}
		p.Mul(c.dst, c.a)
	default:
		mat.MulWith(c.dst, c.a, c.b, c.options)
	}
}

func element(m mat.Matrix, transposed bool, i, j int) float32 {
	if transposed {
		i, j = j, i
	}
	return m.Data[i*m.Stride+j]
}

// expect returns the reference and the tolerance for each place in dst.Data. Gaps must not change.
func (c *productCase) expect(k int) (want, tolerance []float64) {
	o, term := c.options, ref.Product
	if c.form == formDistances {
		term = ref.Square
	}
	want, tolerance = make([]float64, len(c.dst.Data)), make([]float64, len(c.dst.Data))
	for at, old := range c.dst.Data {
		i, j, start := at/c.dst.Stride, at%c.dst.Stride, 0.0
		switch {
		case j >= c.dst.Cols:
			want[at] = float64(old)
			continue
		case o.Bias != nil:
			start = float64(o.Bias[j])
		case o.Beta != 0:
			start = float64(o.Beta) * float64(old)
		}
		sum, magnitude := ref.Sum(start, k,
			func(l int) float32 { return element(c.a, o.TransA, i, l) },
			func(l int) float32 { return element(c.b, o.TransB, l, j) }, term)
		if o.ReLU {
			sum = max(sum, 0)
		}
		want[at], tolerance[at] = sum, float64(k+2)*(0x1p-24*magnitude+0x1p-149)
	}
	return want, tolerance
}

func checkProduct(t *testing.T, seed uint64, form, m, n, k int) {
	r := newArena(seed)
	defer r.free()
	newProductCase(r, form, m, n, k).check(t, r, seed, k)
}

func (c *productCase) check(t *testing.T, r *arena, seed uint64, k int) {
	m, n := c.dst.Rows, c.dst.Cols
	name := fmt.Sprintf("seed %d, form %d, %d×%d×%d", seed, c.form, m, n, k)
	want, tolerance := c.expect(k)
	old, row := slices.Clone(c.dst.Data), r.IntN(max(m, 1))
	isatest.Agree(t, func() []float32 {
		copy(c.dst.Data, old)
		c.run()
		for i, got := range c.dst.Data {
			if !ref.Near(got, want[i], tolerance[i]) {
				t.Fatalf("%s on %v: place %d is %v, not %v", name, isa.Active, i, got, want[i])
			}
		}
		if m == 0 || n == 0 {
			return nil
		}
		// One row alone has the bits that it had in the batch.
		alone := *c
		alone.dst = mat.View(1, n, slices.Clone(old[row*c.dst.Stride:][:n]))
		if c.options.TransA {
			alone.a = c.a.Slice(0, k, row, row+1)
		} else {
			alone.a = c.a.Slice(row, row+1, 0, k)
		}
		if alone.run(); isatest.FirstDifference(alone.dst.Data, c.dst.Row(row)) >= 0 {
			t.Fatalf("%s on %v: row %d has other bits alone", name, isa.Active, row)
		}
		return c.dst.Data
	})
}

func FuzzProduct(f *testing.F) {
	f.Add(uint64(1), uint8(0), uint8(7), uint16(70), uint16(33))
	f.Fuzz(func(t *testing.T, seed uint64, form, m uint8, n, k uint16) {
		cols := int(n % 1100)
		checkProduct(t, seed, int(form%formCount), int(m), cols, int(k)%(1+2e6/((int(m)+1)*(cols+1))))
	})
}

// stride thins out a sweep in short mode, where tests run emulated or under the race detector.
func stride() int {
	if testing.Short() {
		return 5
	}
	return 1
}

func TestProductRemainders(t *testing.T) {
	seed := uint64(0)
	for m := range 18 {
		for n := m % stride(); n <= 81; n += stride() {
			for form := range formCount {
				seed++
				checkProduct(t, seed+seed/formCount, form, m, n, int(seed%19))
			}
		}
	}
}

// Each shape of tile has four terms, four starts and two endings.
func TestEveryTile(t *testing.T) {
	seed := uint64(0)
	for _, m := range []int{1, 2, 3, 4, 5, 6, 7, 8, 12, 41} {
		for _, n := range []int{3, 4, 7, 8, 10, 12, 13, 16, 29, 32, 47, 48, 50, 64} {
			for range 10 / stride() {
				seed += 4
				checkProduct(t, seed, formPlain, m, n, 3)
			}
			checkProduct(t, seed, formDistances, m, n, 3)
			checkProduct(t, seed, formPacked, m, n, 16+m)
		}
	}
}

func TestNarrowProducts(t *testing.T) {
	for n := 1; n <= 12; n++ {
		for extra := n % stride(); extra < 18; extra += stride() {
			for form := range formCount {
				checkProduct(t, uint64(n+extra+form), form, 1+(extra+form)%10, n, 12*n-1+extra)
			}
		}
	}
}

func TestProductBlocks(t *testing.T) {
	shapes := [][3]int{
		{1, 100, 257}, {1, 64, 64}, {3, 100, 33}, {100, 16, 256}, {1, 48, 130}, {1, 17, 300}, {1, 1100, 70}, {1, 20, 5000}, {3, 300, 100},
		{97, 5, 600}, {50, 70, 530}, {200, 67, 40}, {2, 600, 1100}, {49, 1030, 9},
		{30, 300, 5}, {6, 3, 9000}, {1, 2, 17000}, {700, 1, 40}, {1100, 3, 50}, {45, 7, 90}, {70, 19, 200}, {2, 2, 300},
		{2, 75, 100}, {1, 48, 64}, {2, 32, 512}, {1, 33, 4200}, {2, 90, 600}, {3, 52, 600}, {7, 1024, 40},
	}
	for i, s := range shapes {
		for form := range formCount {
			for seed := i + form; seed < i+form+4; seed += stride() {
				checkProduct(t, uint64(seed), form, s[0], s[1], s[2])
			}
		}
	}
}

// Every width of the row kernel, on one row and on many, over one block of b and several.
func TestSparseProducts(t *testing.T) {
	seed := uint64(0)
	for n := 64; n <= 260; n += 7 * stride() {
		for form := range formDistances {
			seed++
			r := newArena(seed)
			m, k := []int{1, 5, 17, 200}[r.IntN(4)], []int{32, 70, 150, 333}[r.IntN(4)]
			c := newProductCase(r, form, min(m, 8000/k), n, k)
			c.rectify(0.6)
			c.check(t, r, seed, k)
			r.free()
		}
	}
}

func TestWorkersKeepBits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	for i, s := range [][3]int{{301, 70, 330}, {20, 1030, 400}, {40000, 1, 130}, {2, 300, 9000}} {
		for form := i % stride(); form < formPacked; form += stride() {
			r := newArena(uint64(4 * (i + form)))
			c := newProductCase(r, form, s[0], s[1], s[2])
			old := slices.Clone(c.dst.Data)
			c.run()
			want := slices.Clone(c.dst.Data)
			for _, c.options.Workers = range []int{2, -1} {
				copy(c.dst.Data, old)
				if c.run(); isatest.FirstDifference(c.dst.Data, want) >= 0 {
					t.Errorf("%v, form %d: %d workers change the bits", s, form, c.options.Workers)
				}
			}
			r.free()
		}
	}
}

func checkVectors(t *testing.T, seed uint64, n int) {
	r := newArena(seed)
	defer r.free()
	a, b := r.vector(n, 1), r.vector(n, 1)
	isatest.Agree(t, func() []float32 {
		got := []float32{mat.Dot(a, b), mat.SquaredDistance(a, b)}
		for i, term := range []func(x, y float64) float64{ref.Product, ref.Square} {
			want, magnitude := ref.Sum(0, n, func(l int) float32 { return a[l] }, func(l int) float32 { return b[l] }, term)
			if !ref.Near(got[i], want, float64(min(n, 16384)/4+8)*0x1p-24*magnitude+0x1p-140) {
				t.Fatalf("seed %d, %d values on %v: sum %d is %v, not %v", seed, n, isa.Active, i, got[i], want)
			}
		}
		return got
	})
}

func FuzzVectors(f *testing.F) {
	f.Add(uint64(1), uint16(77))
	f.Fuzz(func(t *testing.T, seed uint64, n uint16) { checkVectors(t, seed, int(n)) })
}

func TestVectorRemainders(t *testing.T) {
	for n := range 200 {
		checkVectors(t, uint64(4*n), n)
		checkVectors(t, uint64(4*n+3), n)
	}
	checkVectors(t, 0, 2*isa.Span+5)
}

// FuzzMisuse gives mat fields that may not agree, and views that may overlap,
// in one buffer between protected pages. Each call works or panics by its own check.
func FuzzMisuse(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(seed, 3, 4, 5, 6)
	}
	for _, v := range []int{-1, 0, math.MaxInt, math.MinInt, math.MaxInt/2 + 1, math.MaxInt/4 + 1} {
		f.Add(uint64(1), v, 2, 2, 2)
		f.Add(uint64(2), 2, v, 2, 2)
		f.Add(uint64(3), 2, 2, v, 2)
		f.Add(uint64(4), 5, 2, 2, v)
	}
	f.Fuzz(func(t *testing.T, seed uint64, m, n, k, stride int) {
		r := newArena(seed)
		defer r.free()
		buffer := r.vector(1024, 1)
		view := func(rows, cols int) mat.Matrix { return r.looseView(buffer, rows, cols, stride) }
		dst, a, b, bT := view(m, n), view(m, k), view(k, n), view(n, k)
		isatest.Each(func(isa.Level) {
			for i, call := range []func(){
				func() { mat.Mul(dst, a, b) },
				func() { mat.SquaredDistances(dst, a, bT) },
				func() { mat.MulWith(dst, view(k, m), bT, mat.Options{TransA: true, TransB: true, Beta: 2}) },
				func() { mat.Pack(b.Slice(0, k, 0, min(n, 1<<16)), nil).Mul(dst, a) },
				func() { new(mat.Packed).Mul(dst, a) },
				func() { dst.Clone() },
			} {
				before := slices.Clone(buffer)
				if i == 3 && b.Check() != nil {
					call = func() { mat.Pack(b, nil) }
				}
				refused := isatest.Panics(call)
				if !refused && dst.Check() == nil && m > 0 && n > 0 {
					offset := len(buffer) - cap(dst.Data)
					for row := range m {
						copy(before[offset+row*dst.Stride:], dst.Row(row))
					}
				}
				if at := isatest.FirstDifference(buffer, before); at >= 0 {
					t.Fatalf("call %d changed place %d, which is not in dst", i, at)
				}
			}
		})
	})
}

func FuzzOverlaps(f *testing.F) {
	for seed := range uint64(300) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		r, buffer := isatest.Rand(seed), make([]float32, 100)
		var views [2]mat.Matrix
		for v := range views {
			cols := r.IntN(4)
			views[v] = mat.Matrix{Rows: r.IntN(5), Cols: cols, Data: buffer[r.IntN(20):], Stride: cols + r.IntN(8)}
			for i := range views[v].Rows {
				for j := range views[v].Row(i) {
					views[v].Row(i)[j]++
				}
			}
		}
		if want := slices.Contains(buffer, 2); views[0].Overlaps(views[1]) != want {
			t.Errorf("Overlaps is not %v", want)
		}
	})
}

func TestRecordedProducts(t *testing.T) {
	isatest.Recorded(t, 0x899fec5616116119, func() (all []float32) {
		for i, s := range [][3]int{{7, 75, 600}, {1, 100, 130}, {5, 2, 333}, {3, 70, 37}} {
			for form := range formCount {
				r := newArena(uint64(4 * (i + form)))
				c := newProductCase(r, form, s[0], s[1], s[2])
				c.run()
				all = append(all, c.dst.Data...)
				r.free()
			}
		}
		a := isatest.Fill(isatest.Rand(1), make([]float32, 400), 1)
		for n := range 200 {
			all = append(all, mat.Dot(a[:n], a[n:2*n]), mat.SquaredDistance(a[:n], a[n:2*n]))
		}
		return all
	})
}
