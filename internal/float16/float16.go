// Package float16 reads the IEEE half-precision numbers of ONNX and NumPy files.
package float16

import "math"

// Decode returns the number that the low 16 bits hold.
func Decode(bits uint64) float64 {
	// Moved to a float64's places, the fields differ only in the exponent's bias.
	wide := bits&0x8000<<48 | bits&0x7fff<<42
	if bits&0x7c00 == 0x7c00 {
		wide |= 0x7ff << 52 // infinity or NaN
	}
	return math.Float64frombits(wide) * 0x1p1008
}
