package net

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/quant"
	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/mat"
)

// Each product that is added to something is wrapped in a conversion, so
// that no architecture fuses the two and rounds to other weights.

// roundLayer returns the int8 layer that stands for a float32 one. It overwrites x, which holds
// inputs that the layer was given, and dy, which holds gradients at its outputs.
func roundLayer(weights mat.Matrix, bias []float32, x, dy mat.Matrix) *quant.Dense {
	d := &quant.Dense{Inputs: weights.Rows, Units: weights.Cols, Bias: bias}
	d.Weights, d.Scales = make([]int8, d.Inputs*d.Units), make([]float32, d.Units)
	factors := chooseFactors(weights, finitePeaks(x))
	if slices.ContainsFunc(factors, func(f float32) bool { return f != 1 }) {
		d.Input.Factors = factors
	}

	// An input is multiplied by its factor, so its weights are divided by it.
	steps := mat.New(d.Inputs, d.Units)
	for i, factor := range factors {
		for j := 0; j < d.Units && factor > 0; j++ {
			w := float32(min(max(float64(weights.Row(i)[j])/float64(factor), -math.MaxFloat32), math.MaxFloat32))
			steps.Row(i)[j], d.Scales[j] = w, max(d.Scales[j], w/127, -w/127)
		}
	}
	if slices.Min(x.Row(0)) >= 0 { // as after a ReLU
		d.Scales = scalesForSmallGroups(steps, d.Scales)
	}
	for at, w := range steps.Data {
		steps.Data[at] = w / max(d.Scales[at%d.Units], math.SmallestNonzeroFloat32)
	}
	roundWithFeedback(d.Weights, steps, scaleColumns(x, factors), scaleColumns(dy, d.Scales))
	return d
}

// scalesForSmallGroups raises the scales until the weights keep within quant.GroupLimit, unless that adds much error.
func scalesForSmallGroups(weights mat.Matrix, scales []float32) []float32 {
	const roomForRounding, mostVariance = 6, 1.1
	raised, variance := slices.Clone(scales), 0.0
	for j, peak := range quant.GroupPeaks(weights.Data, weights.Cols) {
		raised[j] = max(scales[j], float32(peak/(quant.GroupLimit-roomForRounding)))
		variance += square(float64(raised[j] / max(scales[j], math.SmallestNonzeroFloat32)))
	}
	if variance > mostVariance*float64(len(scales)) {
		return scales
	}
	return raised
}

// scaleColumns multiplies each column of m by its factor, and then all by as much as makes the greatest
// magnitude 1. Only the proportions matter to the feedback, and now their squares cannot overflow.
func scaleColumns(m mat.Matrix, factors []float32) mat.Matrix {
	highest := math.SmallestNonzeroFloat64
	for i, peak := range finitePeaks(m) {
		highest = max(highest, peak*float64(factors[i]))
	}
	for r := range m.Rows {
		for i, v := range m.Row(r) {
			m.Row(r)[i] = float32(float64(v) * float64(factors[i]) / highest)
		}
	}
	return m
}

// finitePeaks returns the greatest magnitude in each column. It clears NaN and infinity, since
// the float32 model has no answer for such a row either.
func finitePeaks(m mat.Matrix) []float64 {
	peaks := make([]float64, m.Cols)
	for r := range m.Rows {
		for i, v := range m.Row(r) {
			if !stats.Finite(v) {
				m.Row(r)[i] = 0
			} else if magnitude := math.Abs(float64(v)); magnitude > peaks[i] {
				peaks[i] = magnitude
			}
		}
	}
	return peaks
}

// chooseFactors returns what to multiply each input by. A row's inputs share one scale, and so do a unit's
// weights, so a column that dwarfs the rest on either side would drown them. The factors give a column's
// inputs and weights the same size, the square root of their product. If that gains little, they are all 1.
func chooseFactors(weights mat.Matrix, peaks []float64) []float32 {
	sizes := make([]float64, len(peaks)) // the RMS of each input's weights
	var meanProduct float64
	for i, peak := range peaks {
		for _, w := range weights.Row(i) {
			sizes[i] += square(float64(w))
		}
		sizes[i] = math.Sqrt(sizes[i] / float64(weights.Cols))
		meanProduct += float64(sizes[i]*peak) / float64(len(peaks))
	}
	ones, factors := slices.Repeat([]float32{1}, len(peaks)), make([]float32, len(peaks))
	if meanProduct == 0 {
		return ones
	}
	for i, peak := range peaks {
		// A column that is quiet in the sample may not stay quiet, so its product counts as at least a quarter of the mean.
		factors[i] = float32(min(sizes[i]/math.Sqrt(max(float64(sizes[i]*peak), meanProduct/4)), math.MaxFloat32))
	}
	const worthTheTime = 0.8
	if roundingNoise(factors, sizes, peaks) > float64(worthTheTime*roundingNoise(ones, sizes, peaks)) {
		return ones
	}
	return factors
}

// roundingNoise estimates the variance of a layer's rounding error, up to a constant. Each side's
// step is set by its largest column, and its errors are multiplied by all of the other side.
func roundingNoise(factors []float32, sizes, peaks []float64) float64 {
	var inputMax, inputSum, weightMax, weightSum float64
	for i, f := range factors {
		if f > 0 {
			input, weight := square(float64(peaks[i]*float64(f))), square(sizes[i]/float64(f))
			inputMax, inputSum = max(inputMax, input), inputSum+input
			weightMax, weightSum = max(weightMax, weight), weightSum+weight
		}
	}
	return float64(inputMax*weightSum) + float64(weightMax*inputSum)
}

func square(v float64) float64 { return float64(v * v) }
