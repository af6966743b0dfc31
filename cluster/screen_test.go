package cluster

import (
	"math"
	"slices"
	"testing"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

// FuzzScreenBounds holds every bracket of the screen to float64, whether or not the screen would pay.
func FuzzScreenBounds(f *testing.F) {
	kinds := []func(v float32, i, l int) float32{
		func(v float32, i, l int) float32 { return v },
		func(v float32, i, l int) float32 { return v + 1e5 },                                             // far from the origin
		func(v float32, i, l int) float32 { return float32(i%2)*1e3 + v*1e-3 },                           // near ties, far from the centre
		func(v float32, i, l int) float32 { return float32(math.Ldexp(float64(v), l%5*6)) },              // columns in different units
		func(v float32, i, l int) float32 { return v * []float32{1e9, 1}[min(i%9, 1)] },                  // outliers
		func(v float32, i, l int) float32 { return float32(math.Ldexp(float64(v), -i%14*10)) },           // down to denormals
		func(v float32, i, l int) float32 { return float32(int(2 * v)) },                                 // nothing lost to bytes
		func(v float32, i, l int) float32 { return float32(1-i%2*2) * []float32{127, 0.499}[min(l, 1)] }, // all that is lost lines up
	}
	for n := range 150 {
		f.Add(uint64(n), uint16(1+n+n/70*n), uint8(n*7), uint8(n))
	}
	f.Fuzz(func(t *testing.T, seed uint64, width uint16, count, kind uint8) {
		const rows = 6
		cols, k, kind := 1+int(width)%2000, 1+int(count)%100, kind%uint8(len(kinds))
		values := isatest.Fill(isatest.Rand(seed), make([]float32, (rows+k)*cols), 1)
		for i, v := range values {
			values[i] = kinds[kind](v, i/cols, i%cols)
		}
		x, means := mat.View(rows, cols, values[:rows*cols]), mat.View(k, cols, values[rows*cols:])
		isatest.Each(func(level isa.Level) {
			s, w := newScreen(newCentroids(means), meanRow(means), inOrder(k), 32), new(screenScratch)
			w.reserve(s)
			for g := range s.groups {
				s.update(g, nil, w)
			}
			s.score(s.startBatch(x, w), firstRows[:rows], w)
			for i := range rows {
				r, least := &w.roundings[i], slices.Repeat([]float64{math.Inf(1)}, len(s.groups))
				for j, low := range w.scores[i*s.slots():][:k] {
					exact, high := exactDistance(x.Row(i), means.Row(j)), low+2*s.terms[j/mem.Line].errorBound(r, j%mem.Line)
					lower, upper := float64(low+s.baseOf(r)), float64(s.upperSquare(r, high))
					// A loose bracket changes no label, only the speed, so no other test would see it.
					if !(lower <= exact && exact < upper) || kind == 0 && cols > 30 && upper-lower > 0.1*exact {
						t.Fatalf("%v: row %d is at %v from centroid %d, and the bounds are %v and %v", level, i, exact, j, lower, upper)
					}
					if least[j/32] = min(least[j/32], exact); low < w.ranges[i*len(s.groups)+j/32].low {
						t.Fatalf("%v: row %d has a score below its group's", level, i)
					}
				}
				for g, exact := range least {
					if upper := s.upperSquare(r, w.ranges[i*len(s.groups)+g].high); !(exact < float64(upper)) {
						t.Fatalf("%v: row %d is at %v from group %d, and the bound is %v", level, i, exact, g, upper)
					}
				}
			}
		})
	})
}

// The run is long enough for rows to skip groups, and for the coarse data to give up the screen.
func TestScreenedRunsStayExact(t *testing.T) {
	plain, coarse := groups(1505, 230, 20, 3), groups(1505, 230, 20, 0.01)
	for i := range coarse.Rows {
		coarse.Row(i)[0] = float32(i%2)*1e4 + float32(i*i%1009)/10
	}
	for _, x := range []mat.Matrix{plain, coarse, plain.Slice(0, plain.Rows, 0, 100), coarse.Slice(0, coarse.Rows, 0, 100)} {
		config := Config{Start: x.Slice(0, 240, 0, x.Cols), Tol: -1, MaxIter: 12}
		if testing.Short() {
			x, config.MaxIter = x.Slice(0, 500, 0, x.Cols), 3
		}
		isatest.Each(func(isa.Level) { mustBeExact(t, x, mustFit(t, x, config)) })
	}
}
