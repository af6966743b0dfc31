package cluster

import (
	"math"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

// quantizer rounds rows, less a centre, to bytes. Each row gets a scale of its own.
type quantizer struct {
	centre []float32
	levels float32 // the integer that a row's largest magnitude becomes
	offset int8    // is added to every integer, with wrap-around
}

// rounding describes a centred row y, and the integers q that stand for it.
type rounding struct {
	scale    float32
	residual float32 // at least |y - scale·q|
	length   float32 // at least |y| and |scale·q|
	norm     float32 // |y|²
}

// largestNorm is so far below the ceiling that no bound on a distance overflows.
const largestNorm = 0x1p100

// usable reports whether the row is finite and small enough for the screen.
func (r *rounding) usable() bool { return r.norm < largestNorm }

// quantizedRows is a matrix of bytes, with the rounding of each row.
type quantizedRows struct {
	bytes     []int8
	stride    int
	roundings []rounding
}

// reserve makes room for a matrix of the given shape.
func (q *quantizedRows) reserve(rows, cols int) {
	if len(q.roundings) < rows {
		q.stride = mem.RoundUp(cols, mem.Line) // the kernel stores whole vectors
		q.bytes, q.roundings = make([]int8, rows*q.stride), make([]rounding, rows)
	}
}

func (q *quantizedRows) row(i int) []int8 { return q.bytes[i*q.stride:][:q.stride] }

// from returns the rows from first on.
func (q *quantizedRows) from(first int) quantizedRows {
	return quantizedRows{q.bytes[first*q.stride:], q.stride, q.roundings[first:]}
}

// quantizeRows fills the first n rows of dst from those of x.
func (z *quantizer) quantizeRows(dst quantizedRows, x mat.Matrix, n int, buffer []float32) {
	for i := range n {
		if i+1 < n {
			fetch(x.Row(i + 1))
		}
		dst.roundings[i] = z.quantizeRow(dst.row(i), x.Row(i), buffer)
	}
}

// quantizeRow rounds one row. dst and buffer have room for it in whole vectors.
func (z *quantizer) quantizeRow(dst []int8, row, buffer []float32) rounding {
	const spare = 1.01 // covers the rounding of the kernel's sums
	var a quantizeArgs
	a.dst, a.row, a.centre, a.cols = dst, row, z.centre, len(row)
	a.levels, a.magic, a.peak = z.levels, 1.5*0x1p23+float32(z.offset), leastPeak
	a.mixed, a.half = buffer, 0.5
	quantize(&a)
	scale := root(a.peak) / z.levels
	residual := spare * scale * root(a.lost)
	return rounding{scale, residual, spare*root(a.norm+underflow) + residual, a.norm}
}

// leastPeak keeps the scale of a row of zeros, and the product of two scales, far from underflow.
const leastPeak = 0x1p-80

// quantizeArgs is what the kernel in quantize.h reads and writes.
type quantizeArgs struct {
	dst                 []int8
	row, centre, mixed  []float32
	cols                int
	levels, magic, half float32
	peak, norm, lost    float32
}

// quantizeGo does not mix, which only makes its bounds looser.
func quantizeGo(a *quantizeArgs) {
	var peak, norm, lost float32 = a.peak, 0, 0
	for l, v := range a.row {
		squared := square(v - a.centre[l])
		peak, norm = max(peak, squared), norm+squared
	}
	inverse := a.levels / root(peak)
	for l, v := range a.row {
		scaled := float32((v - a.centre[l]) * inverse)
		shifted := float32(scaled + a.magic)
		a.dst[l] = int8(math.Float32bits(shifted))
		lost += square(scaled - (shifted - a.magic))
	}
	a.peak, a.norm, a.lost = peak, norm, lost
}
