package net

import (
	"math"

	"github.com/simdml/simdml/mat"
)

// feedbackBlock is the most inputs, and the most units, that make up for one another's rounding errors.
// It bounds the time for each weight.
const feedbackBlock = 1024

// roundWithFeedback rounds steps into dst, one weight at a time, and overwrites steps. x holds the layer's inputs, and dy
// gradients at its outputs. Where two inputs are correlated, or two units have a like effect on the model's outputs,
// the later weight makes up for the error of the earlier one. This is GPTQ, applied on both sides.
func roundWithFeedback(dst []int8, steps, x, dy mat.Matrix) {
	var byUnit []mat.Matrix
	unitBlock := min(feedbackBlock, 16*steps.Rows) // so that memory stays in proportion to the weights
	for first := 0; first < dy.Cols; first += unitBlock {
		byUnit = append(byUnit, feedbackShares(dy.Slice(0, dy.Rows, first, min(first+unitBlock, dy.Cols))))
	}
	var byInput mat.Matrix
	fromInputs, fromUnits := mat.New(1, steps.Cols), make([]float32, unitBlock)
	for input := range steps.Rows {
		i := input % feedbackBlock
		if i == 0 {
			byInput = feedbackShares(x.Slice(0, x.Rows, input, min(input+feedbackBlock, x.Cols)))
		}
		// The rows of steps that are done hold their rounding errors.
		mat.Mul(fromInputs, byInput.Slice(i, i+1, 0, i), steps.Slice(input-i, input, 0, steps.Cols))
		row := steps.Row(input)
		for unit, exact := range row {
			j := unit % unitBlock
			wanted := exact - fromInputs.Data[unit]
			aim := wanted - mat.Dot(byUnit[unit/unitBlock].Row(j)[:j], fromUnits[:j])
			rounded := float32(min(max(math.RoundToEven(float64(aim)), -127), 127))
			dst[input*steps.Cols+unit], row[unit], fromUnits[j] = int8(rounded), rounded-exact, rounded-wanted
		}
	}
}

// feedbackShares returns a matrix whose row j begins with the share of each earlier column's error that column j should
// cancel. With xᵀx = R·Rᵀ and R upper triangular, errors e cost |Rᵀe|², whose term j is zero
// if e[j] = -Σ e[i]·R[i][j]/R[j][j] over i < j. R replaces the upper triangle, by Cholesky's method.
func feedbackShares(x mat.Matrix) mat.Matrix {
	h := dampedProducts(x)
	for j := h.Rows - 1; j >= 0; j-- {
		pivot := h.Row(j)
		pivot[j] = float32(math.Sqrt(float64(pivot[j] - mat.Dot(pivot[j+1:], pivot[j+1:]))))
		for i := range j {
			row := h.Row(i)
			row[j] = (row[j] - mat.Dot(row[j+1:], pivot[j+1:])) / pivot[j]
			pivot[i] = row[j] / pivot[j]
		}
	}
	return h
}

// dampedProducts returns xᵀx with a heavier diagonal, since a sample shows correlations that are mere chance. The diagonal
// grows with the columns for each row, and with the share of the products that chance explains, as in Ledoit-Wolf shrinkage.
func dampedProducts(x mat.Matrix) mat.Matrix {
	products := mat.New(x.Cols, x.Cols)
	mat.MulWith(products, x, x, mat.Options{TransA: true})
	mean, chance, seen := 0x1p-40, 0x1p-80, 0.0 // so that a sample of zeros divides nothing by zero
	for r := range x.Rows {
		chance += square(float64(mat.Dot(x.Row(r), x.Row(r))))
	}
	for i := range x.Cols {
		row := products.Row(i)
		mean += float64(row[i]) / float64(x.Cols)
		seen += float64(2 * mat.Dot(row[:i], row[:i]))
	}
	damping := 0.01 + float64(x.Cols)/float64(2*x.Rows) + chance/max(seen-chance, chance/100)
	for i := range x.Cols {
		products.Row(i)[i] += float32(damping * mean)
	}
	return products
}
