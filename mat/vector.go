package mat

import (
	"fmt"
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
)

// Dot returns Σ a[i]·b[i].
//
// For n terms, its error is at most (min(n, 16384)/4+8)·2⁻²⁴ times the sum of their magnitudes.
func Dot(a, b []float32) float32 {
	switch {
	case len(a) != len(b) || len(a) > isa.Span:
		return sumSpans(a, b, termProduct)
	case isa.Active == isa.Go:
		return dotGo(a, b)
	}
	return isa.Reduce(kernels[isa.Active].dot, unsafe.SliceData(a), unsafe.SliceData(b), len(a))
}

// SquaredDistance returns Σ (a[i]-b[i])². Its error is bounded as Dot's is.
func SquaredDistance(a, b []float32) float32 {
	switch {
	case len(a) != len(b) || len(a) > isa.Span:
		return sumSpans(a, b, termSquare)
	case isa.Active == isa.Go:
		return distanceGo(a, b)
	}
	return isa.Reduce(kernels[isa.Active].distance, unsafe.SliceData(a), unsafe.SliceData(b), len(a))
}

// sumSpans adds up long vectors in float64, a span at a time.
func sumSpans(a, b []float32, term int) float32 {
	if len(a) != len(b) {
		panic(fmt.Sprintf("mat: vectors of %d and %d values", len(a), len(b)))
	}
	var sum float64
	for i := 0; i < len(a); i += isa.Span {
		if end := min(i+isa.Span, len(a)); term == termSquare {
			sum += float64(SquaredDistance(a[i:end], b[i:end]))
		} else {
			sum += float64(Dot(a[i:end], b[i:end]))
		}
	}
	return float32(sum)
}
