package fuzz

import (
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/simdml/simdml/act"
	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/ref"
)

var (
	exhaustive = flag.Bool("exhaustive", false, "check activations on every float32")
	part       = flag.Uint64("part", 0, "with -exhaustive, take only this sixteenth of them, from 1 to 16")
)

const alpha = 0.3

// activation holds an element-wise function to the bound in its doc comment.
type activation struct {
	fn        elementwise.Activation
	ulps      float64
	perSquare float64 // more ULPs for each unit of x² below zero
	zeroBelow float32
}

// activations has every element-wise entry of the table, within 4 ULP unless it is listed here.
var activations = func() (all []activation) {
	bounds := map[elementwise.Activation]activation{
		elementwise.Identity:  {},
		elementwise.ReLU:      {},
		elementwise.Abs:       {},
		elementwise.LeakyReLU: {ulps: 0.5},
		elementwise.Sqrt:      {ulps: 0.5},
		elementwise.HardSwish: {ulps: 3},
		elementwise.SiLU:      {ulps: 5, zeroBelow: -87},
		elementwise.Mish:      {ulps: 6, zeroBelow: -87},
		elementwise.GELU:      {ulps: 8, perSquare: 1, zeroBelow: -13},
		elementwise.GELUTanh:  {ulps: 5, perSquare: 3, zeroBelow: -10},
	}
	for fn := range elementwise.Activation(len(elementwise.Activations)) {
		a, listed := bounds[fn]
		if !listed {
			a.ulps = 4
		}
		if a.fn = fn; !elementwise.Activations[fn].RowWise {
			all = append(all, a)
		}
	}
	return all
}()

func (a *activation) name() string { return a.fn.String() }

func (a *activation) apply(dst, x []float32) { elementwise.Apply(a.fn.Forward(), dst, x, nil, alpha) }

func (a *activation) grad(dst, grad, v []float32) {
	elementwise.Apply(a.fn.Backward(), dst, v, grad, alpha)
}

func (a *activation) exact(x float64) float64 {
	v := [1]float64{x}
	ref.ActivateRow(a.fn, alpha, v[:])
	return v[0]
}

// check returns the error in ULPs, and fails if that is over the bound.
func (a *activation) check(t *testing.T, x, got float32, want float64) float64 {
	if got == 0 && (math.Abs(want) < 0x1.00001p-126 || a.zeroBelow != 0 && x < a.zeroBelow) {
		return 0
	}
	negative, ulp := float64(max(min(x, 0), -100)), ref.ULP(want)
	if !ref.Near(got, want, (a.ulps+a.perSquare*negative*negative)*ulp) {
		t.Fatalf("%s(%v) on %v is %v, not %v: %.1f ULP", a.name(), x, isa.Active, got, want, (float64(got)-want)/ulp)
	}
	if got-got != 0 {
		return 0
	}
	return math.Abs(float64(got)-want) / ulp
}

func (a *activation) checkSlope(t *testing.T, x, grad, got float32) {
	if x != x && got == got && a.fn != elementwise.Identity {
		t.Fatalf("the slope of %s on %v hides a NaN", a.name(), isa.Active)
	}
	if size := math.Abs(float64(x)); size < 80 && size > 1e-6 && grad-grad == 0 {
		h := 1e-6 * min(size*100, 1)
		below, at, above := a.exact(float64(x)-h), a.exact(float64(x)), a.exact(float64(x)+h)
		slope := (above - below) / (2 * h)
		smooth := math.Abs(above+below-2*at) < 1e-3*h*max(slope, 1) // which a corner is not, nor a NaN
		if smooth && !ref.Near(got, slope*float64(grad), 0x1p-18*max(slope, 1)) {
			t.Fatalf("the slope of %s at %v on %v is %v, not %v", a.name(), x, isa.Active, got/grad, slope)
		}
	}
}

func checkActivation(t *testing.T, a *activation, r *arena, x []float32) {
	n := len(x)
	y, back, grad, inPlace := r.vector(n, 1), r.vector(n, 1), r.vector(n, 1), r.vector(n, 1)
	isatest.Agree(t, func() []float32 {
		a.apply(y, x)
		if elementwise.Activations[a.fn].FromOutput {
			a.grad(back, grad, y)
		} else {
			a.grad(back, grad, x)
		}
		for i := range x {
			a.check(t, x[i], y[i], a.exact(float64(x[i])))
			a.checkSlope(t, x[i], grad[i], back[i])
		}
		copy(inPlace, x)
		slices.Reverse(inPlace)
		a.apply(inPlace, inPlace)
		if slices.Reverse(inPlace); isatest.FirstDifference(inPlace, y) >= 0 {
			t.Fatalf("%s of %d values on %v depends on position", a.name(), n, isa.Active)
		}
		return slices.Concat(y, back)
	})
}

func FuzzActivation(f *testing.F) {
	f.Add(uint64(1), uint8(0), uint8(37), float32(-18))
	f.Fuzz(func(t *testing.T, seed uint64, which, n uint8, value float32) {
		r := newArena(seed)
		defer r.free()
		x := r.vector(int(n)+1, 20)
		x[r.IntN(len(x))] = value
		checkActivation(t, &activations[int(which)%len(activations)], r, x)
	})
}

func TestActivationRemainders(t *testing.T) {
	for i := range activations {
		for n := 0; n < 150; n += 1 + n/80*stride() {
			r := newArena(uint64(n + i))
			checkActivation(t, &activations[i], r, r.vector(n, []float32{1, 6, 100}[n%3]))
			r.free()
		}
		r := newArena(0)
		checkActivation(t, &activations[i], r, r.vector(isa.Span+3, 6))
		checkActivation(t, &activations[i], r, append([]float32{math.MaxFloat32, -math.MaxFloat32}, specials...))
		r.free()
	}
}

func TestNaNInEveryLane(t *testing.T) {
	for i := range activations {
		for at := range 87 {
			r, x := newArena(0), make([]float32, 87)
			x[at] = nan
			checkActivation(t, &activations[i], r, x)
			r.free()
		}
	}
}

// TestActivationAccuracy steps through the float32 values, and with -exhaustive takes them all.
func TestActivationAccuracy(t *testing.T) {
	first, end, gap := uint64(0), uint64(1<<32), uint64(40009*stride())
	if *exhaustive {
		gap = 1
	}
	if *part > 0 {
		first, end = (*part-1)<<28, *part<<28
	}
	for _, a := range activations {
		t.Run(a.name(), func(t *testing.T) {
			var worst [isa.AVX512 + 1]float64
			x, y, want := make([]float32, 4096), make([]float32, 4096), make([]float64, 4096)
			for bits := first; bits < end; {
				for i := range x {
					x[i], bits = math.Float32frombits(uint32(bits)), bits+gap
					want[i] = float64(x[i])
				}
				ref.ActivateRow(a.fn, alpha, want)
				isatest.Agree(t, func() []float32 {
					a.apply(y, x)
					for i := 0; i < len(x) && isa.Active != isa.AVX512; i++ { // which Agree holds to AVX2
						if y[i] != float32(want[i]) { // else it is correctly rounded
							worst[isa.Active] = max(worst[isa.Active], a.check(t, x[i], y[i], want[i]))
						}
					}
					return y
				})
			}
			t.Logf("worst error where not correctly rounded: %.2f ULP in SIMD, %.2f in portable Go", slices.Max(worst[isa.NEON:]), worst[isa.Go])
		})
	}
}

func checkSoftmax(t *testing.T, seed uint64, rows, cols int) {
	r := newArena(seed)
	defer r.free()
	n, limit := rows*cols, []float32{1, 10, 400}[seed%3]
	x, grad := r.vector(n, limit), r.vector(n, 1)
	p, logP, back, logBack := r.vector(n, 1), r.vector(n, 1), r.vector(n, 1), r.vector(n, 1)
	sumError := 8 + float64(min(cols, 16384)/16)
	isatest.Agree(t, func() []float32 {
		act.SoftmaxRows(p, x, cols)
		act.LogSoftmaxRows(logP, x, cols)
		act.SoftmaxGrad(back, grad, p, cols)
		act.LogSoftmaxGrad(logBack, grad, logP, cols)
		for at := 0; at < n; at += cols {
			want, alone := make([]float64, cols), slices.Clone(x[at:at+cols])
			var total, weighted float64
			for j := range want {
				want[j] = float64(x[at+j])
				total, weighted = total+float64(grad[at+j]), weighted+float64(grad[at+j])*float64(p[at+j])
			}
			ref.ActivateRow(elementwise.LogSoftmax, 0, want)
			for j, logWant := range want {
				i, want := at+j, math.Exp(logWant)
				if !ref.Near(p[i], want, (sumError+4*float64(limit))*ref.ULP(want)+0x1p-125) ||
					!ref.Near(logP[i], logWant, (sumError-3*logWant)*0x1p-24) {
					t.Fatalf("seed %d, %d×%d on %v: value %d is %v and its log %v, not %v and %v", seed, rows, cols, isa.Active, i, p[i], logP[i], want, logWant)
				}
				if !r.special && (!ref.Near(back[i], float64(p[i])*(float64(grad[i])-weighted), 1e-6) ||
					!ref.Near(logBack[i], float64(grad[i])-math.Exp(float64(logP[i]))*total, 1e-6*float64(cols))) {
					t.Fatalf("seed %d, %d×%d on %v: gradient %d is wrong", seed, rows, cols, isa.Active, i)
				}
			}
			if act.Softmax(alone, alone); isatest.FirstDifference(alone, p[at:at+cols]) >= 0 {
				t.Fatalf("seed %d, %d×%d on %v: a row has other bits alone", seed, rows, cols, isa.Active)
			}
		}
		return slices.Concat(p, logP, back, logBack)
	})
}

func FuzzSoftmax(f *testing.F) {
	f.Add(uint64(1), uint8(3), uint16(10))
	f.Fuzz(func(t *testing.T, seed uint64, rows uint8, cols uint16) {
		checkSoftmax(t, seed, int(rows), 1+int(cols)/(int(rows)+1))
	})
}

func TestSoftmaxRemainders(t *testing.T) {
	for cols := 1; cols < 90; cols++ {
		for seed := cols; seed < cols+4; seed += stride() {
			checkSoftmax(t, uint64(seed), []int{1, 3, 35}[seed%3], cols)
		}
	}
	checkSoftmax(t, 0, 0, 3)
	checkSoftmax(t, 1, 2, 2*isa.Span+7)
}

func TestRecordedActivations(t *testing.T) {
	isatest.Recorded(t, 0xcd5d406b2b0f8231, func() (all []float32) {
		x, y := isatest.Fill(isatest.Rand(1), make([]float32, 3*333), 12), make([]float32, 3*333)
		copy(x[333:], isatest.Fill(isatest.Rand(2), make([]float32, 100), 100))
		copy(x[666:], specials)
		for _, a := range activations[1:11] {
			a.apply(y, x)
			all = append(all, y...)
			a.grad(y, y, x)
			all = append(all, y...)
		}
		for _, cols := range []int{3, 37, 333} {
			act.SoftmaxRows(y, x, cols)
			all = append(all, y...)
			act.SoftmaxGrad(y, x, y, cols)
			all = append(all, y...)
			act.LogSoftmaxRows(y, x, cols)
			all = append(all, y...)
			act.LogSoftmaxGrad(y, x, y, cols)
			all = append(all, y...)
		}
		return all
	})
}

func TestRecordedLaterActivations(t *testing.T) {
	isatest.Recorded(t, 0x6e78eefd3adb9e7e, func() (all []float32) {
		x, y := isatest.Fill(isatest.Rand(1), make([]float32, 333), 12), make([]float32, 333)
		copy(x, specials)
		for _, a := range activations[11:16] {
			a.apply(y, x)
			all = append(all, y...)
			a.grad(y, y, x)
			all = append(all, y...)
		}
		return all
	})
}
