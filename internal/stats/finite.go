package stats

import "math"

// Finite reports whether v is neither NaN nor an infinity.
func Finite(v float32) bool {
	const exponent = 0xff << 23
	return math.Float32bits(v)&exponent != exponent
}

// FirstNotFinite returns the index of the first NaN or infinity, or -1.
func FirstNotFinite(values []float32) int {
	for i, v := range values {
		if !Finite(v) {
			return i
		}
	}
	return -1
}
