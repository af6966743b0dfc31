package cluster

import (
	"math"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

var infinity = float32(math.Inf(1))

func square[T float32 | float64](v T) T { return T(v * v) }

func root(v float32) float32 { return float32(math.Sqrt(float64(v))) }

// oneIf returns 1 or 0. It compiles without a branch, which loops over unpredictable rows need.
func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

func fill[T any](s []T, v T) {
	for i := range s {
		s[i] = v
	}
}

// resize returns n aligned values, in the memory of s if that is enough.
func resize(s []float32, n int) []float32 {
	if cap(s) < n {
		return mem.Aligned(n)
	}
	return s[:n]
}

// atLeast returns n values, in the memory of s if that is enough.
func atLeast[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}

// inOrder returns the indexes below n.
func inOrder(n int) []int32 {
	indexes := make([]int32, n)
	for i := range indexes {
		indexes[i] = int32(i)
	}
	return indexes
}

func clampFinite(v float32) float32 { return min(max(v, -math.MaxFloat32), math.MaxFloat32) }

// rowsFrom returns the rows of x from first on.
func rowsFrom(x mat.Matrix, first int) mat.Matrix {
	x.Rows, x.Data = x.Rows-first, x.Data[first*x.Stride:]
	return x
}
