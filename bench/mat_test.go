package bench

import (
	"fmt"
	"testing"

	"github.com/simdml/simdml/mat"
)

// shape is m×k times k×n.
type shape struct{ m, n, k int }

func (s shape) String() string  { return fmt.Sprintf("shape=%dx%dx%d", s.m, s.n, s.k) }
func (s shape) volume() float64 { return float64(s.m) * float64(s.n) * float64(s.k) }

var shapes = []shape{
	{4, 4, 4}, {16, 16, 16}, {17, 17, 17}, {64, 64, 64}, {100, 100, 100}, {256, 256, 256}, {257, 257, 257},
	{1024, 1024, 1024}, {2048, 2048, 2048},
	{32, 128, 784}, {67, 131, 259}, {1000, 10, 128}, {1000, 3, 25}, {1000, 1, 32}, {256, 4, 672}, {1000, 1000, 8},
	{1, 128, 784}, {1, 1024, 1024}, {8, 1024, 1024}, {32, 1024, 1024}, {1024, 1, 1024},
	{1, 300, 600}, {2, 300, 300}, {12, 50, 50}, {16, 421, 784},
}

func benchmarkMul(b *testing.B, name string, s shape, o mat.Options) {
	eachISA(b, name, func(b *testing.B) {
		dst, x, w := mat.New(s.m, s.n), random(s.m, s.k, 1), random(s.k, s.n, 1)
		if o.TransA {
			x = random(s.k, s.m, 1)
		}
		if o.TransB {
			w = random(s.n, s.k, 1)
		}
		for b.Loop() {
			mat.MulWith(dst, x, w, o)
		}
		reportFlops(b, s.volume())
	})
}

func BenchmarkMul(b *testing.B) {
	for _, form := range []string{"nn", "tn", "nt", "tt"} {
		for _, s := range shapes {
			benchmarkMul(b, fmt.Sprintf("form=%s/%v", form, s), s, mat.Options{TransA: form[0] == 't', TransB: form[1] == 't'})
		}
	}
}

func BenchmarkMulWorkers(b *testing.B) {
	for _, s := range []shape{{256, 256, 256}, {1024, 1024, 1024}} {
		for _, workers := range []int{1, 2} {
			benchmarkMul(b, fmt.Sprintf("%v/workers=%d", s, workers), s, mat.Options{Workers: workers})
		}
	}
}

func BenchmarkPackedMul(b *testing.B) {
	for _, s := range shapes {
		eachISA(b, s.String(), func(b *testing.B) {
			dst, x, w := mat.New(s.m, s.n), random(s.m, s.k, 1), mat.Pack(random(s.k, s.n, 1), nil)
			for b.Loop() {
				w.Mul(dst, x)
			}
			reportFlops(b, s.volume())
		})
	}
}

// BenchmarkPackedMulSparse counts the skipped work too.
func BenchmarkPackedMulSparse(b *testing.B) {
	for _, s := range []shape{{4, 128, 128}, {96, 128, 128}, {96, 64, 256}, {96, 200, 300}, {4, 1024, 1024}, {384, 1024, 1024}, {2048, 128, 784}} {
		for _, zeros := range []int{0, 50, 75} {
			eachISA(b, fmt.Sprintf("%v/zeros=%d", s, zeros), func(b *testing.B) {
				const batches = 16 // or the CPU would learn where the zeros are
				dst, x, w := mat.New(s.m, s.n), random(batches*s.m, s.k, 1), mat.Pack(random(s.k, s.n, 1), nil)
				for i, v := range x.Data {
					if v < float32(zeros)/50-1 {
						x.Data[i] = 0
					}
				}
				for i := 0; b.Loop(); i = (i + s.m) % x.Rows {
					w.Mul(dst, x.Slice(i, i+s.m, 0, s.k))
				}
				reportFlops(b, s.volume())
			})
		}
	}
}

func BenchmarkPack(b *testing.B) {
	for _, side := range []int{25, 1024} {
		eachISA(b, fmt.Sprintf("side=%d", side), func(b *testing.B) {
			w := random(side, side, 1)
			for b.Loop() {
				mat.Pack(w, nil)
			}
			reportEach(b, side*side, "element")
		})
	}
}

func BenchmarkSquaredDistances(b *testing.B) {
	for _, s := range []shape{{256, 256, 3}, {256, 256, 16}, {256, 256, 128}, {256, 256, 768}, {1, 256, 128}, {1000, 10, 64}} {
		eachISA(b, s.String(), func(b *testing.B) {
			dst, x, y := mat.New(s.m, s.n), random(s.m, s.k, 1), random(s.n, s.k, 2)
			for b.Loop() {
				mat.SquaredDistances(dst, x, y)
			}
			reportFlops(b, s.volume())
		})
	}
}

var lengths = []int{3, 16, 100, 128, 768, 1 << 20}

func BenchmarkDot(b *testing.B) {
	for _, n := range lengths {
		eachISA(b, fmt.Sprintf("n=%d", n), func(b *testing.B) {
			x, y := random(1, n, 1).Data, random(1, n, 2).Data
			for b.Loop() {
				mat.Dot(x, y)
			}
			reportEach(b, n, "element")
		})
	}
}

func BenchmarkSquaredDistance(b *testing.B) {
	for _, n := range lengths {
		eachISA(b, fmt.Sprintf("n=%d", n), func(b *testing.B) {
			x, y := random(1, n, 1).Data, random(1, n, 2).Data
			for b.Loop() {
				mat.SquaredDistance(x, y)
			}
			reportEach(b, n, "element")
		})
	}
}
