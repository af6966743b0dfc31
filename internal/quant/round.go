package quant

import (
	"math"
	"slices"
)

// Every product below is wrapped in a conversion, so that no architecture fuses it and rounds to other weights.

// Column gathers the statistics of one input over a sample. The zero value has seen nothing.
type Column struct{ count, sum, squares, peak float64 }

// Add counts a value, unless it is NaN or infinite.
func (c *Column) Add(value float32) {
	if v := float64(value); !notFinite(value) {
		c.count, c.sum, c.squares, c.peak = c.count+1, c.sum+v, c.squares+float64(v*v), max(c.peak, math.Abs(v))
	}
}

// Mean returns the mean of the values, or 0 if there were none.
func (c *Column) Mean() float64 { return c.sum / max(c.count, 1) }

// Variance returns their variance.
func (c *Column) Variance() float64 { return max(c.squares/max(c.count, 1)-square(c.Mean()), 0) }

func square(v float64) float64 { return float64(v * v) }

// Round returns the Symmetric layer that stands for a float32 one, given the statistics of its inputs.
// weights has a row for each input, and bias a value for each unit.
func Round(weights, bias []float32, inputs []Column) *Dense {
	d := &Dense{Inputs: len(inputs), Units: len(weights) / len(inputs), Weights: make([]int8, len(weights)), Bias: bias}
	factors := chooseFactors(weights, inputs)
	if slices.ContainsFunc(factors, func(f float32) bool { return f != 1 }) {
		d.Input.Factors = factors
	}
	// An input is multiplied by its factor, so its weights are divided by it.
	weight := func(i, j int) float64 {
		if factors[i] == 0 {
			return 0
		}
		return float64(weights[i*d.Units+j]) / float64(factors[i])
	}
	d.Scales = make([]float32, d.Units)
	for i := range d.Inputs {
		for j := range d.Units {
			d.Scales[j] = max(d.Scales[j], float32(min(math.Abs(weight(i, j))/127, math.MaxFloat32)))
		}
	}

	// Where inputs have a mean, as they do after ReLU, a unit's rounding errors add up to a constant shift
	// of its output. So each weight leans against the shift that the earlier ones have left.
	means, gains := leanings(inputs, factors)
	shifts := make([]float64, d.Units)
	for i := range d.Inputs {
		for j, scale := range d.Scales {
			if exact := weight(i, j); exact != 0 && scale > 0 {
				steps := exact / float64(scale)
				lean := min(max(float64(gains[i]*shifts[j]), -0.5), 0.5)
				rounded := min(max(math.RoundToEven(steps-lean), -127), 127)
				d.Weights[i*d.Units+j] = int8(rounded)
				shifts[j] += float64((rounded - steps) * means[i])
			}
		}
	}
	return d
}

// leanings returns the mean of each input times its factor, and how far its weight should lean for each
// unit of shift. That is the least-squares answer for independent inputs, if all later weights lean too.
func leanings(inputs []Column, factors []float32) (means, gains []float64) {
	means, gains = make([]float64, len(inputs)), make([]float64, len(inputs))
	var power float64 // the mean square of all inputs
	for i, c := range inputs {
		means[i] = float64(c.Mean() * float64(factors[i]))
		power += (float64(c.Variance()*square(float64(factors[i]))) + square(means[i])) / float64(len(inputs))
	}
	later := 1.0
	for i := len(inputs) - 1; i >= 0 && power > 0; i-- {
		// No input is trusted to be as steady as it may look in a sample.
		variance := float64(inputs[i].Variance()*square(float64(factors[i]))) + power/10
		later += square(means[i]) / variance
		gains[i] = means[i] / variance / later
	}
	return means, gains
}

// chooseFactors returns what to multiply each input by. A row's inputs share one scale, and so do a unit's
// weights, so a column that dwarfs the rest on either side would drown them. The factors give a column's
// inputs and weights the same size, the square root of their product. If that gains little, they are all 1.
func chooseFactors(weights []float32, inputs []Column) []float32 {
	units := len(weights) / len(inputs)
	sizes := make([]float64, len(inputs)) // the RMS of each input's weights
	var meanProduct float64
	for i, c := range inputs {
		for _, w := range weights[i*units:][:units] {
			sizes[i] += square(float64(w))
		}
		sizes[i] = math.Sqrt(sizes[i] / float64(units))
		meanProduct += float64(sizes[i]*c.peak) / float64(len(inputs))
	}
	ones, factors := slices.Repeat([]float32{1}, len(inputs)), make([]float32, len(inputs))
	if meanProduct == 0 {
		return ones
	}
	for i, c := range inputs {
		// A column that is quiet in the sample counts as an average one, since it may not stay quiet.
		factors[i] = float32(min(sizes[i]/math.Sqrt(max(float64(sizes[i]*c.peak), meanProduct)), math.MaxFloat32))
	}
	const worthTheTime = 0.7
	if noise(factors, sizes, inputs) > float64(worthTheTime*noise(ones, sizes, inputs)) {
		return ones
	}
	return factors
}

// noise estimates the variance of a layer's rounding error, up to a constant. Each side's
// step is set by its largest column, and its errors are multiplied by all of the other side.
func noise(factors []float32, sizes []float64, inputs []Column) float64 {
	var inputMax, inputSum, weightMax, weightSum float64
	for i, f := range factors {
		if f > 0 {
			input, weight := square(float64(inputs[i].peak*float64(f))), square(sizes[i]/float64(f))
			inputMax, inputSum = max(inputMax, input), inputSum+input
			weightMax, weightSum = max(weightMax, weight), weightSum+weight
		}
	}
	return float64(inputMax*weightSum) + float64(weightMax*inputSum)
}
