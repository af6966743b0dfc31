package mat

import (
	"testing"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/mem"
)

// integers returns small ones, whose sums are exact in any order. About one in so many is kept, and the rest are 0.
func integers(rows, cols, oneIn int) Matrix {
	m, r := New(rows, cols), isatest.Rand(uint64(rows))
	for i := range m.Data {
		if r.IntN(oneIn) == 0 {
			m.Data[i] = float32(r.IntN(15) - 7)
		}
	}
	return m
}

func transposed(m Matrix) Matrix {
	t := New(m.Cols, m.Rows)
	transposeGo(&copyArgs{dst: t.Data, src: m.Data, rows: m.Rows, cols: m.Cols, dstRow: t.Stride, srcRow: m.Stride})
	return t
}

// Caches set the size of every block, and other CPUs report other caches.
func TestEveryCacheSizeGivesTheProduct(t *testing.T) {
	defer func(l1, l2 int) { level1, level2, scratch = l1, l2, mem.Pool[buffers]{} }(level1, level2)
	shapes := [][4]int{{17, 128, 259, 8}, {9, 80, 150, 8}, {20, 64, 1024, 8}, {20, 150, 600, 1}, {1024, 130, 33, 8}, {390, 270, 2100, 8}}
	if testing.Short() {
		shapes = shapes[:3]
	}
	for _, s := range shapes {
		a, b, want, got := integers(s[0], s[2], s[3]), integers(s[2], s[1], 1), New(s[0], s[1]), New(s[0], s[1])
		for at, x := range a.Data {
			for j, w := range b.Row(at % a.Cols) {
				want.Data[at/a.Cols*b.Cols+j] += x * w
			}
		}
		aT, bT := transposed(a), transposed(b)
		for _, kib := range [][2]int{{0, 0}, {48, 1280}, {64, 512}, {128, 4096}} {
			level1, level2 = cacheFloats(kib[0]<<10, kib[1]<<10)
			scratch = mem.Pool[buffers]{}
			isatest.Each(func(level isa.Level) {
				for i, mul := range []func(){
					func() { Pack(b, nil).Mul(got, a) },
					func() { MulWith(got, a, b, Options{FiniteB: true, Workers: 2}) },
					func() { MulWith(got, aT, b, Options{FiniteB: true, TransA: true}) },
					func() { MulWith(got, a, bT, Options{FiniteB: true, TransB: true}) },
					func() { MulWith(got, aT, bT, Options{TransA: true, TransB: true}) },
				} {
					clear(got.Data)
					if mul(); isatest.FirstDifference(got.Data, want.Data) >= 0 {
						t.Errorf("product %d of %v is wrong on %v with caches of %v KiB", i, s, level, kib)
					}
				}
			})
		}
	}
}
