package float16

import (
	"math"
	"testing"
)

func TestEveryValue(t *testing.T) {
	for bits := range uint64(1 << 16) {
		exponent, fraction := int(bits>>10&31), float64(bits&1023)
		want := math.Ldexp(1024+fraction, exponent-25)
		switch {
		case exponent == 0:
			want = math.Ldexp(fraction, -24)
		case exponent == 31:
			want = math.Inf(1)
		}
		if bits>>15 == 1 {
			want = -want
		}
		got := Decode(bits)
		if isNaN := exponent == 31 && fraction != 0; isNaN != math.IsNaN(got) || !isNaN && math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%#04x gives %v", bits, got)
		}
	}
}
