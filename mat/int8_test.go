package mat

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/quant"
)

var (
	unsignedIntegers = quant.Input{Scheme: quant.Static, Scale: 1, Max: 255}
	signedIntegers   = quant.Input{Scheme: quant.Static, Scale: 1, Min: -128, Max: 127}
	everyScheme      = []quant.Input{{}, {NonNegative: true}, {Scheme: quant.Dynamic}, signedIntegers}
)

func oneUnit(in quant.Input, scale, bias float32, weights ...int8) *quant.Dense {
	return &quant.Dense{Inputs: len(weights), Units: 1, Weights: weights, Scales: []float32{scale}, Bias: []float32{bias}, Input: in}
}

func applyInt8(d *quant.Dense, x ...float32) []float32 {
	p, rows := PackInt8(d), len(x)/d.Inputs
	y := make([]float32, rows*d.Units)
	p.Mul(y, d.Units, x, d.Inputs, rows, make([]float32, p.Scratch(rows)), false)
	return y
}

// wantInt8 applies a layer of one unit to five copies of a row, which reach both the tile and the row kernel.
func wantInt8(t *testing.T, d *quant.Dense, x []float32, want, tolerance float64) {
	t.Helper()
	isatest.EachInt8(func(name string) {
		t.Helper()
		for _, got := range applyInt8(d, slices.Repeat(x, 5)...) {
			if !(math.Abs(float64(got)-want) <= tolerance) && !(got != got && want != want) {
				t.Fatalf("%s, scheme %d: %v gives %v, not %v", name, d.Input.Scheme, x[:min(len(x), 100)], got, want)
			}
		}
	})
}

func TestInt8PairsDoNotSaturate(t *testing.T) {
	wantInt8(t, oneUnit(unsignedIntegers, 1, 0, 127, 127), []float32{255, 255}, 64770, 0)
	wantInt8(t, oneUnit(unsignedIntegers, 1, 0, -128, -128), []float32{255, 255}, -65280, 0)
	for _, w := range []int8{-128, -127, 127} {
		weights := slices.Repeat([]int8{w}, 20)
		for _, x := range []float32{-128, -127, 127} {
			wantInt8(t, oneUnit(signedIntegers, 1, 0, weights...), slices.Repeat([]float32{x}, 20), 20*float64(x)*float64(w), 0)
		}
		wantInt8(t, oneUnit(quant.Input{}, 1, 0, weights...), slices.Repeat([]float32{-127}, 20), -2540*float64(w), 0)
		wantInt8(t, oneUnit(quant.Input{NonNegative: true}, 1, 0, weights...), slices.Repeat([]float32{127}, 20), 2540*float64(w), 0)
	}
}

// Any four of sixteen weights add up to the limit, or to one more, so the rule for groups cannot miss an overflow.
func TestInt8GroupsDoNotOverflow(t *testing.T) {
	for places := range uint16(math.MaxUint16) {
		if bits.OnesCount16(places) != 4 {
			continue
		}
		for _, total := range []int{quant.GroupLimit, quant.GroupLimit + 1, -quant.GroupLimit, -quant.GroupLimit - 1} {
			weights := make([]int8, 16)
			for i := range weights {
				weights[i] = int8(int(places>>i&1) * total / 4)
			}
			weights[bits.TrailingZeros16(places)] += int8(total % 4)
			wantInt8(t, oneUnit(quant.Input{NonNegative: true}, 1, 0, weights...), slices.Repeat([]float32{127}, 16), float64(127*total), 0)
		}
	}
}

func TestInt8RowIgnoresItsBatch(t *testing.T) {
	for _, in := range everyScheme[:3] {
		d := oneUnit(in, 1.0/127, 0, 127, 127)
		wantInt8(t, d, []float32{0.1, 0.3}, 0.4, 0.002)
		isatest.EachInt8(func(name string) {
			if alone, beside := applyInt8(d, 0.1, 0.3)[0], applyInt8(d, 900, 0, 0.1, 0.3, 900, 0, 900, 0)[1]; alone != beside {
				t.Errorf("%s: a row gives %v alone and %v in a batch", name, alone, beside)
			}
		})
	}
}

func TestInt8KeepsTheBiasExactly(t *testing.T) {
	for _, in := range everyScheme {
		wantInt8(t, oneUnit(in, 0.5, 0.375, 3, -7), []float32{0, 0}, 0.375, 0)
		wantInt8(t, oneUnit(in, 0, 0.375, 0, 0), []float32{5, 1e30}, 0.375, 0)
		wantInt8(t, oneUnit(in, 1e-9/127, 4, 127, 127), []float32{1, 1}, 4, 0)
	}
}

func TestInt8FactorsSaveASmallColumn(t *testing.T) {
	wantInt8(t, oneUnit(quant.Input{Factors: []float32{1e-5, 1}}, 1.0/127, 0, 127, 127), []float32{50000, 0.8}, 1.3, 0.005)
}

func TestInt8LongSumsDoNotOverflow(t *testing.T) {
	for _, n := range []int{70_000, 700_000} {
		for _, in := range everyScheme[:3] {
			wantInt8(t, oneUnit(in, 1.0/127, 0, slices.Repeat([]int8{127}, n)...), slices.Repeat([]float32{1}, n), float64(n), 3e-7*float64(n))
		}
	}
	// The greatest sum that one span can have.
	d := oneUnit(unsignedIntegers, 1, 0, slices.Repeat([]int8{127}, int8Span)...)
	d.Zeros = []int8{-128}
	wantInt8(t, d, slices.Repeat([]float32{255}, int8Span), 255*255*int8Span, 0)
}

// A row of 87 has a block of four vectors, a single vector and a tail on every instruction set.
const everyLane = 87

func TestInt8ConversionHidesNothing(t *testing.T) {
	ones, inf := slices.Repeat([]int8{1}, everyLane), float32(math.Inf(1))
	for _, in := range append(everyScheme, quant.Input{Factors: make([]float32, everyLane)}) {
		d := oneUnit(in, 1, 0, ones...)
		d.ReLU = true
		for i := range everyLane {
			for _, special := range []float32{inf, -inf, math.Float32frombits(0x7fc00000), math.Float32frombits(0xffc00000)} {
				x := slices.Repeat([]float32{1}, everyLane)
				x[i] = special
				wantInt8(t, d, x, math.NaN(), 0)
			}
		}
		wantInt8(t, d, slices.Repeat([]float32{1e-37}, everyLane), 0, 1e-34)
	}
	wantInt8(t, oneUnit(quant.Input{}, 1e30, 0, 1), []float32{1e-37}, 1e-7, 1e-8)
	tinySteps := signedIntegers
	tinySteps.Scale = 0x1p-20
	wantInt8(t, oneUnit(tinySteps, 0x1p20, 0, 1, 2), []float32{3e38, -1e10}, 127-256, 0)
}

func TestInt8RoundsTiesToEven(t *testing.T) {
	for _, in := range everyScheme {
		for i := range everyLane {
			// The next input has no weight, and makes the scale 1.
			x, weights := make([]float32, everyLane), make([]int8, everyLane)
			x[(i+1)%everyLane], weights[i] = 127, 1
			if in.Scheme == quant.Dynamic {
				x[(i+1)%everyLane] = 255
			}
			for _, half := range []float32{0.5, 1.5, 2.5, 125.5, -0.5, -1.5, -2.5} {
				if x[i] = half; half > 0 || !in.NonNegative && in.Scheme != quant.Dynamic {
					wantInt8(t, oneUnit(in, 1, 0, weights...), x, math.RoundToEven(float64(half)), 0)
				}
			}
		}
	}
}

func TestInt8DoesNotAllocate(t *testing.T) {
	isatest.EachInt8(func(name string) {
		p := PackInt8(oneUnit(quant.Input{NonNegative: true}, 1, 0, make([]int8, 20)...))
		if n := testing.AllocsPerRun(3, func() {
			var x, y, scratch [200]float32
			var q [100]int8
			var sums [5]int32
			p.Mul(y[:], 1, x[:], 20, 5, scratch[:], false)
			p.Sums(sums[:], 1, q[:], 20, 5, 0, 1)
		}); n > 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	})
}

func TestInt8UsesAssemblyWhereThereIsSome(t *testing.T) {
	isatest.EachInt8(func(name string) {
		steps := PackInt8(oneUnit(quant.Input{}, 1, 0, 1)).RowSteps(isa.Operand{}, isa.Operand{}, isa.Operand{}, false)
		if (steps == nil) != (isa.Active == isa.Go) {
			t.Errorf("%s has %d steps", name, len(steps))
		}
	})
}
