package quant

import (
	"math"
	"strings"
	"testing"
)

func TestCheckNamesTheCause(t *testing.T) {
	static := func(zero, low, high int32) func(*Dense) {
		return func(d *Dense) { d.Input = Input{Scheme: Static, Scale: 1, Zero: zero, Min: low, Max: high} }
	}
	for want, spoil := range map[string]func(*Dense){
		"":                      static(3, 3, 255),
		"at least one unit":     func(d *Dense) { d.Units = 0 },
		"has 5 weights":         func(d *Dense) { d.Weights = d.Weights[1:] },
		"1 biases":              func(d *Dense) { d.Bias = []float32{1} },
		"scale that is not":     func(d *Dense) { d.Scales[1] = float32(math.NaN()) },
		"unknown scheme":        func(d *Dense) { d.Input.Scheme = 3 },
		"has 1 factors":         func(d *Dense) { d.Input.Factors = []float32{1} },
		"negative":              func(d *Dense) { d.Input.Factors = []float32{1, -1, 1} },
		"a fixed scale":         func(d *Dense) { d.Input = Input{Scheme: Static, Factors: []float32{1, 1, 1}} },
		"have the scale 0":      func(d *Dense) { d.Input.Scheme = Static },
		"-1..128":               static(0, -1, 128),
		"5..4":                  static(0, 5, 4),
		"with zero point -1 fi": static(-1, 0, 255),
	} {
		d := Dense{Inputs: 3, Units: 2, Weights: make([]int8, 6), Scales: make([]float32, 2)}
		spoil(&d)
		if err := d.Check(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, and should say %q", err, want)
		}
	}
}
