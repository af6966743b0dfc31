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

// dotGo and distanceGo are the portable twins of vector.h.
func dotGo(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+float32(a[0]*b[0]), s1+float32(a[1]*b[1]), s2+float32(a[2]*b[2]), s3+float32(a[3]*b[3])
	}
	for i, x := range a {
		s0 += float32(x * b[i])
	}
	return (s0 + s2) + (s1 + s3)
}

func distanceGo(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		d0, d1, d2, d3 := a[0]-b[0], a[1]-b[1], a[2]-b[2], a[3]-b[3]
		s0, s1, s2, s3 = s0+float32(d0*d0), s1+float32(d1*d1), s2+float32(d2*d2), s3+float32(d3*d3)
	}
	for i, x := range a {
		s0 += float32((x - b[i]) * (x - b[i]))
	}
	return (s0 + s2) + (s1 + s3)
}
