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

// feedbackInputs is the most inputs that make up for one another's rounding errors. It bounds the time for each weight.
const feedbackInputs = 1024

// roundLayer returns the int8 layer that stands for a float32 one. x holds inputs that it was given, and is overwritten.
func roundLayer(weights mat.Matrix, bias []float32, x mat.Matrix) *quant.Dense {
	d := &quant.Dense{Inputs: weights.Rows, Units: weights.Cols, Bias: bias}
	d.Weights, d.Scales = make([]int8, d.Inputs*d.Units), make([]float32, d.Units)
	peaks := make([]float64, d.Inputs)
	for r := range x.Rows {
		for i, v := range x.Row(r) {
			if !stats.Finite(v) { // the float32 layer has no answer for this row either
				x.Row(r)[i], v = 0, 0
			}
			peaks[i] = max(peaks[i], math.Abs(float64(v)))
		}
	}
	factors := chooseFactors(weights, peaks)
	if slices.ContainsFunc(factors, func(f float32) bool { return f != 1 }) {
		d.Input.Factors = factors
	}

	// An input is multiplied by its factor, so its weights are divided by it.
	steps := mat.New(d.Inputs, d.Units)
	var highest float64
	for i, factor := range factors {
		for j := 0; j < d.Units && factor > 0; j++ {
			w := float32(min(max(float64(weights.Row(i)[j])/float64(factor), -math.MaxFloat32), math.MaxFloat32))
			steps.Row(i)[j], d.Scales[j] = w, max(d.Scales[j], w/127, -w/127)
		}
		highest = max(highest, peaks[i]*float64(factor))
	}
	for at, w := range steps.Data {
		steps.Data[at] = w / max(d.Scales[at%d.Units], math.SmallestNonzeroFloat32)
	}
	// Only the proportions of x matter from here on, and below 1 its squares cannot overflow.
	for r := 0; r < x.Rows && highest > 0; r++ {
		for i, v := range x.Row(r) {
			x.Row(r)[i] = float32(float64(v) * float64(factors[i]) / highest)
		}
	}
	for first := 0; first < d.Inputs; first += feedbackInputs {
		end := min(first+feedbackInputs, d.Inputs)
		roundWithFeedback(d.Weights[first*d.Units:], steps.Slice(first, end, 0, d.Units), x.Slice(0, x.Rows, first, end))
	}
	return d
}

// roundWithFeedback rounds steps into dst, one input at a time, and leaves the rounding errors in steps.
// Where inputs are correlated, a later weight can make up for the error of an earlier one, as in GPTQ. With
// xᵀx = R·Rᵀ and R upper triangular, errors e change the outputs by |Rᵀe|, whose term i is
// R[i][i]·e[i] + Σ R[l][i]·e[l] over l < i. So weight i aims at the error that makes its own term zero.
func roundWithFeedback(dst []int8, steps, x mat.Matrix) {
	r := upperCholesky(dampedProducts(x))
	earlier := mat.New(1, steps.Cols)
	for i := range steps.Rows {
		mat.MulWith(earlier, r.Slice(0, i, i, i+1), steps.Slice(0, i, 0, steps.Cols), mat.Options{TransA: true})
		for j, exact := range steps.Row(i) {
			rounded := min(max(math.RoundToEven(float64(exact-earlier.Data[j]/r.Row(i)[i])), -127), 127)
			dst[i*steps.Cols+j], steps.Row(i)[j] = int8(rounded), float32(rounded)-exact
		}
	}
}

// dampedProducts returns xᵀx with a heavier diagonal. A sample shows correlations that
// are mere chance, and the more so the fewer rows it has for each column.
func dampedProducts(x mat.Matrix) mat.Matrix {
	products := mat.New(x.Cols, x.Cols)
	mat.MulWith(products, x, x, mat.Options{TransA: true})
	mean := 0x1p-40 // so that a sample of zeros divides nothing by zero
	for i := range x.Cols {
		mean += float64(products.Row(i)[i]) / float64(x.Cols)
	}
	damping := 0.01 + float64(x.Cols)/float64(x.Rows)
	for i := range x.Cols {
		products.Row(i)[i] += float32(damping * mean)
	}
	return products
}

// upperCholesky overwrites the upper triangle of a positive definite h by the R for which h = R·Rᵀ.
func upperCholesky(h mat.Matrix) mat.Matrix {
	for j := h.Rows - 1; j >= 0; j-- {
		pivot := h.Row(j)
		pivot[j] = float32(math.Sqrt(float64(pivot[j] - mat.Dot(pivot[j+1:], pivot[j+1:]))))
		for i := range j {
			row := h.Row(i)
			row[j] = (row[j] - mat.Dot(row[j+1:], pivot[j+1:])) / pivot[j]
		}
	}
	return h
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
