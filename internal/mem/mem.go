// Package mem answers questions about addresses and keeps scratch memory.
package mem

import (
	"math/bits"
	"unsafe"
)

// Line is the number of float32 values in a cache line, and in the widest vector.
const Line = 16

// RoundUp returns the least multiple of step that is at least n.
func RoundUp(n, step int) int { return (n + step - 1) / step * step }

// Aligned returns n zeros that start on a cache line.
func Aligned(n int) []float32 {
	return Align(make([]float32, n+Line-1))[:n:n]
}

// Align drops up to Line-1 values, so that s starts on a cache line.
func Align(s []float32) []float32 {
	return s[-address(s)/4%Line:] // the negated address, modulo a line, is the distance to the next one
}

// Copy is copy for slices of one length, which may be large. It goes in pieces,
// since the collector must wait for a copy to end, and the whole program with it.
func Copy[T float32 | int32](dst, src []T) {
	const piece = 1 << 14
	for ; len(src) > piece; dst, src = dst[piece:], src[piece:] {
		copyPiece(dst, src[:piece])
	}
	copy(dst, src)
}

//go:noinline
func copyPiece[T float32 | int32](dst, src []T) { copy(dst, src) }

// Holds reports whether length values hold a matrix of the given shape.
func Holds(length, rows, cols, stride int) bool {
	if rows <= 0 || cols <= 0 {
		return rows|cols >= 0
	}
	high, lastRow := bits.Mul(uint(rows-1), uint(stride))
	return high == 0 && stride >= cols && length >= cols && lastRow <= uint(length-cols)
}

// HoldsExactly reports whether length is rows×cols.
func HoldsExactly(length, rows, cols int) bool {
	high, low := bits.Mul(uint(rows), uint(cols))
	return rows|cols >= 0 && high == 0 && low == uint(length)
}

// Overlap reports whether a and b share an element.
func Overlap(a, b []float32) bool {
	return address(a) < address(b)+4*uintptr(len(b)) && address(b) < address(a)+4*uintptr(len(a)) &&
		len(a) > 0 && len(b) > 0
}

// EndsPage reports whether a line of values from first on would reach into the next 4 KiB page.
func EndsPage(first *float32) bool { return uintptr(unsafe.Pointer(first))%4096 > 4096-4*Line }

// Offset returns how many values after the start of a the overlapping b starts.
func Offset(a, b []float32) int { return int(address(b)-address(a)) / 4 }

func address(s []float32) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(s))) }

// Shifted reports whether two slices of one length overlap without being the same.
func Shifted(a, b []float32) bool {
	// Adding size-1 maps the distances between -size and size onto one unsigned range.
	size := 4 * uintptr(len(a))
	return address(a)-address(b)+size-1 < 2*size-1 && address(a) != address(b) && size > 0
}
