package onnx

import (
	"math"
	"testing"
)

func TestElementaryFunctions(t *testing.T) {
	// The hash of the results' bits ties each architecture to the others.
	const wantHash uint64 = 0x439b91f29a504cb1
	var hash uint64
	for _, c := range []struct {
		name       string
		ours, want func(float64) float64
	}{
		{"exp", exp, math.Exp}, {"log", log, math.Log}, {"tanh", tanh, math.Tanh}, {"erf", erf, math.Erf},
		{"sigmoid", sigmoid, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }},
		{"softplus", softplus, func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }},
		{"power", func(x float64) float64 { return power(x, 0.3) + power(x, -3) }, func(x float64) float64 { return math.Pow(x, 0.3) + math.Pow(x, -3) }},
	} {
		for size := 1e-20; size < 600; size *= 1.07 {
			for _, x := range []float64{size, -size} {
				got, want := c.ours(x), c.want(x)
				if got != got && want != want {
					continue
				}
				if !(math.Abs(got-want) <= 1e-12*math.Abs(want)) {
					t.Fatalf("%s(%v) = %v, want %v", c.name, x, got, want)
				}
				hash = hash*31 + math.Float64bits(got)
			}
		}
	}
	if hash != wantHash {
		t.Errorf("the hash is %#x", hash)
	}
	if got := [...]float64{exp(math.Inf(-1)), 1 / exp(1e9), 1 / log(0), tanh(math.Inf(1)) - 1, softplus(math.Inf(-1))}; !all(got[:], 0) {
		t.Errorf("at the ends: %v", got)
	}
}
