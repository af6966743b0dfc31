package cluster

import (
	"math"
	"slices"
	"testing"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/mat"
)

// A loose bound changes no label, only the speed, so no other test would see it.
func TestBoundsHoldAndAreTight(t *testing.T) {
	const rows, cols, k, loosest = 70, 9, 29, 1e-3
	values := isatest.Fill(isatest.Rand(1), make([]float32, (rows+k)*cols), 1)
	x, means := mat.View(rows, cols, values[:rows*cols]), mat.View(k, cols, values[rows*cols:])
	isatest.Each(func(level isa.Level) {
		for _, form := range []int{expanded, direct} {
			var s scratch
			s.reserveRows(rows, cols)
			p := newCentroids(means).panel(form)
			lower := make([]float32, p.count*batchRows)
			s.score(&x, firstRows[:rows], p, storeBounds, lower, batchRows)
			for i := range rows {
				check := func(what string, room float64) {
					if !(room >= 0 && room < loosest) {
						t.Fatalf("form %d on %v, row %d: the %s leaves a room of %v", form, level, i, what, room)
					}
				}
				distances := make([]float64, k)
				for j := range distances {
					distances[j] = math.Sqrt(exactDistance(x.Row(i), means.Row(j)))
					check("lower bound", distances[j]-float64(lower[j*batchRows+i]))
				}
				slices.Sort(distances)
				check("upper bound", float64(s.ranks.upper[i])-distances[0])
				check("slack", distances[1]-distances[0]-float64(s.ranks.slack[i]))
			}
		}
	})
}

func TestSiftLowersBoundsByTheDrift(t *testing.T) {
	isatest.Each(func(level isa.Level) {
		width := tileWidth()
		a := siftArgs{bounds: make([]float32, 2*width), limits: make([]float32, width), drift: []float32{1, 3}, clear: make([]uint32, 2), count: 2, decay: 0.5}
		for p := range width {
			a.bounds[p], a.bounds[width+p], a.limits[p] = 10, 10, float32(p)
		}
		sift(&a)
		want := append(slices.Repeat([]float32{4}, width), slices.Repeat([]float32{2}, width)...)
		if !slices.Equal(a.bounds, want) || !slices.Equal(a.clear, []uint32{0b1111, 0b11}) {
			t.Errorf("on %v the bounds are %v, and clear of the limits are %b", level, a.bounds, a.clear)
		}
	})
}

// If the count is wrong, the search usually falls back on a slower way to the same label.
func TestScanCountsTheCloseCentroidsOfEveryStrip(t *testing.T) {
	isatest.Each(func(level isa.Level) {
		const strips = 3
		k := strips * 2 * tileWidth()
		for nearest := range k {
			a := scanArgs{strip: slices.Repeat([]float32{5}, k), row: []float32{1}, out: make([]float32, k), strips: strips, cols: 1, least: infinity, stretch: 2}
			a.strip[nearest] = 3
			if scan(&a); a.least != 4 || a.close != int32(1<<closeShift+nearest) {
				t.Fatalf("on %v with centroid %d nearest, the least is %v and the marks %#x", level, nearest, a.least, a.close)
			}
		}
	})
}
