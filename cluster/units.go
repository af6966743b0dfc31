package cluster

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/mat"
)

// units converts a raw row x to the form in which it is measured: (x+shift)*scale,
// or x scaled to length 1 if cosine is set. The zero value leaves a row as it is.
type units struct {
	shift, scale []float32
	cosine       bool
}

var (
	errTooFarApart       = errors.New("cluster: the values are too far apart to standardize in float32")
	errCosineStandardize = errors.New("cluster: Cosine and Standardize cannot both be set")
)

// ZeroRowError says that a row cannot be compared by cosine, because all of its values are 0.
type ZeroRowError struct {
	Row int // counts from 0
}

func (e *ZeroRowError) Error() string {
	return fmt.Sprintf("cluster: row %d is all zeros, so it has no direction to compare by cosine", e.Row)
}

func standardUnits(x mat.Matrix, weights []float32) (u units) {
	u.shift, u.scale = stats.Standardize(x.Data, x.Rows, x.Cols, x.Stride, weights)
	return u
}

func (u *units) raw() bool { return u.shift == nil && !u.cosine }

// room returns the length of the buffer that convertRow needs.
func (u *units) room(cols int) int { return cols * oneIf(!u.raw()) }

// convert returns x in these units. Unless they are raw, the result is in buffer,
// which may be x's own memory, or in new memory if buffer is nil.
func (u *units) convert(buffer []float32, x mat.Matrix) mat.Matrix {
	if u.raw() {
		return x
	}
	buffer = resize(buffer, x.Rows*x.Cols)
	for i := range x.Rows {
		u.convertRow(buffer[i*x.Cols:], x.Row(i))
	}
	return mat.View(x.Rows, x.Cols, buffer)
}

// convertRow is convert for one row. A row that cannot be converted comes out not finite.
func (u *units) convertRow(buffer, row []float32) []float32 {
	switch {
	case u.raw():
		return row
	case u.cosine:
		divide(buffer, row, length(row))
	default:
		for l, v := range row {
			buffer[l] = (v + u.shift[l]) * u.scale[l]
		}
	}
	return buffer[:len(row)]
}

// setCentroid sets a centroid from the sum of its weighted rows. Unit
// vectors that cancel have no direction, and leave it where it is.
func (u *units) setCentroid(centroid []float32, sums []float64, weight float64) {
	if !u.cosine {
		for l, sum := range sums {
			centroid[l] = float32(sum / weight)
		}
	} else if norm := length(sums); norm > 0 {
		divide(centroid, sums, norm)
	}
}

// length returns the Euclidean norm. In float64, no square of a float32 overflows or underflows.
func length[T float32 | float64](v []T) float64 {
	var even, odd float64 // two chains, for speed
	for ; len(v) > 1; v = v[2:] {
		even, odd = even+square(float64(v[0])), odd+square(float64(v[1]))
	}
	if len(v) == 1 {
		even += square(float64(v[0]))
	}
	return math.Sqrt(even + odd)
}

func divide[T float32 | float64](dst []float32, src []T, by float64) {
	dst, inverse := dst[:len(src)], 1/by
	for l, v := range src {
		dst[l] = float32(float64(v) * inverse)
	}
}

func allZero(row []float32) bool {
	return !slices.ContainsFunc(row, func(v float32) bool { return v != 0 })
}

// checkZeros names the first row of x that has no direction, if these units need one.
func (u *units) checkZeros(x mat.Matrix) error {
	for i := 0; i < x.Rows && u.cosine; i++ {
		if allZero(x.Row(i)) {
			return &ZeroRowError{i}
		}
	}
	return nil
}

// badRow says why row i, given raw, is not finite in these units.
func (u *units) badRow(i int, row []float32) error {
	if l := stats.FirstNotFinite(row); l >= 0 {
		return fmt.Errorf("cluster: row %d, column %d is %v", i, l, row[l])
	}
	if u.cosine {
		return &ZeroRowError{i}
	}
	return fmt.Errorf("cluster: row %d is too large to standardize in float32", i)
}
