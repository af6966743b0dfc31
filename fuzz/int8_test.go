package fuzz

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/quant"
	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/mat"
)

// randomInt8Layer draws every option of a layer. A third of the layers have only extreme weights.
func randomInt8Layer(r *rand.Rand, inputs, units int) *quant.Dense {
	d := &quant.Dense{Inputs: inputs, Units: units, Weights: make([]int8, inputs*units), ReLU: r.IntN(2) == 0}
	lowest, extreme := -127-r.IntN(2), r.IntN(3) == 0
	divisor := int8(1 + r.IntN(3)/2) // halved weights keep within quant.GroupLimit
	for i := range d.Weights {
		d.Weights[i] = int8(lowest + r.IntN(128-lowest))
		if extreme {
			d.Weights[i] = int8([]int{lowest, 127}[r.IntN(2)])
		}
		d.Weights[i] /= divisor
	}
	d.Scales = isatest.Fill(r, make([]float32, units), 0.1)
	if r.IntN(4) > 0 {
		d.Bias = isatest.Fill(r, make([]float32, units), 1)
	}
	if r.IntN(4) == 0 {
		for range units {
			d.Zeros = append(d.Zeros, int8(r.Int32()))
		}
	}
	d.Input.NonNegative = r.IntN(3) == 0
	switch r.IntN(4) {
	case 1:
		d.Input.Scheme = quant.Dynamic
	case 2:
		least := -128 * r.Int32N(2)
		d.Input.Scheme, d.Input.Scale = quant.Static, []float32{1.0 / 64, 0.003}[r.IntN(2)]
		d.Input.Zero, d.Input.Min, d.Input.Max = least+r.Int32N(256), least+r.Int32N(2)*r.Int32N(128), least+255-r.Int32N(2)*r.Int32N(128)
	}
	if d.Input.Scheme != quant.Static && r.IntN(3) == 0 {
		for range inputs {
			d.Input.Factors = append(d.Input.Factors, r.Float32()*2)
		}
	}
	return d
}

// randomInt8Row draws ordinary values, extreme ones, or exact halves of a step, and rarely a special value.
func randomInt8Row(r *rand.Rand, x []float32, nonNegative bool) {
	isatest.Fill(r, x, 2)
	kind := r.IntN(4)
	for i, v := range x {
		switch kind {
		case 0:
			x[i] = float32(math.Copysign(2, float64(v)))
		case 1:
			x[i] = float32(r.IntN(509)-254) / 128
		}
	}
	if r.IntN(8) == 0 {
		special := []float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 3e38, -1e30, 127.0 / 64}
		x[r.IntN(len(x))] = float32(special[r.IntN(len(special))])
	}
	for i := 0; i < len(x) && nonNegative; i++ {
		x[i] = max(x[i], 0)
	}
}

// checkInt8 compares every entry of a random layer with the reference, bit for bit, between guard pages.
func checkInt8(t *testing.T, seed uint64, rows, inputs, units int) {
	r := isatest.Rand(seed)
	d := randomInt8Layer(r, inputs, units)
	padded, atEnd, stored := r.IntN(2) == 0, r.IntN(4) > 0, units
	if padded {
		stored = mem.RoundUp(units, 16)
	}
	xStride, dstStride := inputs+r.IntN(3), stored+r.IntN(3)
	guarded := func(n int) []float32 {
		values, free := isatest.Guarded(n, atEnd)
		t.Cleanup(free)
		return isatest.Fill(r, values, 1e9)
	}
	x, dst := guarded((rows-1)*xStride+inputs), guarded((rows-1)*dstStride+stored)
	want := make([][]float32, rows)
	for i := range want {
		randomInt8Row(r, x[i*xStride:][:inputs], d.Input.NonNegative)
		want[i] = ref.Int8Dense(d, x[i*xStride:][:inputs])
	}
	isatest.EachInt8(func(name string) {
		const untouched = 12345
		check := func(entry string, rows int, run func()) {
			for i := range dst {
				dst[i] = untouched
			}
			run()
			for i := range rows {
				if j := isatest.FirstDifference(dst[i*dstStride:][:units], want[i]); j >= 0 {
					t.Fatalf("%s on %s, seed %d, %d×%d×%d: (%d, %d) is %v, not %v", entry, name, seed, rows, inputs, units, i, j, dst[i*dstStride+j], want[i][j])
				}
			}
			for i, v := range dst {
				if (i%dstStride >= stored || i/dstStride >= rows) && v != untouched {
					t.Fatalf("%s on %s, seed %d, %d×%d×%d: wrote outside its rows, at %d", entry, name, seed, rows, inputs, units, i)
				}
			}
		}
		p := mat.PackInt8(d)
		if !reflect.DeepEqual(p.Unpack(), d) {
			t.Fatalf("%s, seed %d: the layer unpacks to another", name, seed)
		}
		check("Mul", rows, func() { p.Mul(dst, dstStride, x, xStride, rows, guarded(p.Scratch(rows)), padded) })
		if steps := p.RowSteps(isa.Operand{Base: isa.Output}, isa.Operand{Base: isa.Input}, isa.Operand{Base: isa.Scratch}, padded); steps != nil {
			check("RowSteps", 1, func() { isa.Run(steps, &dst[0], &x[0], &guarded(p.Scratch(1))[0]) })
		}
		takesSigned := isa.Active != isa.AVX2 && (isa.Active != isa.AVX512 || isa.DotProduct)
		if d.Input.Scheme == quant.Symmetric && (d.Input.NonNegative || takesSigned) && inputs <= 1<<15 && !slices.Contains(d.Weights, -128) {
			checkSums(t, fmt.Sprintf("%s, seed %d", name, seed), r, p, rows, guarded)
		}
	})
}

// checkSums replaces one unit of a layer, and compares the sums of random bytes over some units with plain Go.
func checkSums(t *testing.T, name string, r *rand.Rand, p *mat.Int8, rows int, guarded func(int) []float32) {
	d := p.Unpack()
	first := r.IntN(d.Units) / 64 * 64
	cols, stride := 1+r.IntN(d.Units-first), mem.RoundUp(d.Inputs, 4)
	unit, weights := first+r.IntN(cols), make([]int8, d.Inputs)
	for i := range weights {
		weights[i] = int8(r.IntN(255) - 127)
		d.Weights[i*d.Units+unit] = weights[i]
	}
	p.SetUnit(unit, weights)
	q := unsafe.Slice((*int8)(unsafe.Pointer(&guarded(rows * stride / 4)[0])), rows*stride)
	lowest := -127
	if d.Input.NonNegative {
		lowest = 0
	}
	for i := range q {
		if i%stride < d.Inputs {
			q[i] = int8(lowest+r.IntN(128-lowest)) + p.Offset()
		}
	}
	sums := unsafe.Slice((*int32)(unsafe.Pointer(&guarded(rows * cols)[0])), rows*cols)
	p.Sums(sums, cols, q, stride, rows, first, cols)
	for n, got := range sums {
		var want int32
		for i, v := range q[n/cols*stride:][:d.Inputs] {
			want += int32(v-p.Offset()) * int32(d.Weights[i*d.Units+first+n%cols])
		}
		if got != want {
			t.Fatalf("%s, %d×%d×%d: sum %d is %d, not %d", name, rows, d.Inputs, d.Units, n, got, want)
		}
	}
}

func TestInt8EveryRemainder(t *testing.T) {
	repeats := uint64(12)
	if testing.Short() {
		repeats = 2
	}
	for seed := range repeats {
		t.Run("", func(t *testing.T) {
			for n := 1; n <= 145; n++ {
				checkInt8(t, seed<<16+uint64(n), 1+(n+int(seed))%9, n, 1+n*7%40)
				checkInt8(t, seed<<16+uint64(n)+1000, 1+(n+int(seed))%9, 1+n*7%40, n)
			}
		})
	}
}

// These shapes cross the limits on the rows of a block, prefetching, the columns of a call and the inputs of a span.
func TestInt8LargeShapes(t *testing.T) {
	shapes := [][3]int{{197, 50, 20}, {1500, 100, 70}, {5, 1000, 700}, {2, 3, 9000}, {6, 1 << 15, 3}, {5, 1<<15 + 1, 18}, {1, 70001, 67}, {1, 1<<19 + 5, 1}}
	for i, s := range shapes {
		for seed := range uint64(5) {
			if seed == 0 || !testing.Short() {
				checkInt8(t, seed<<8+uint64(i), s[0], s[1], s[2])
			}
		}
	}
}

func FuzzInt8(f *testing.F) {
	f.Add(uint64(1), uint8(5), uint16(70), uint8(81))
	f.Fuzz(func(t *testing.T, seed uint64, rows uint8, inputs uint16, units uint8) {
		checkInt8(t, seed, 1+int(rows)%110, 1+int(inputs)%600, 1+int(units))
	})
}
