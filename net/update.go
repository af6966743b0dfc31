package net

import (
	"slices"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/mat"
)

// This file has the second round of a step: the gradient of the weights, and the optimiser's update.

// ones is the input whose weight is the bias.
var ones = slices.Repeat([]float32{1}, maxChunkRows)

// block is some rows of a dense layer's parameters, of which the bias is the last.
type block struct {
	layer      *graph.Layer
	first, end int
	at, size   int // among all parameters
}

// addBlocks divides a layer whose parameters start at the given place.
func (p *pass) addBlocks(layer *graph.Layer, at int) {
	const rowsOfKernel = 24 // whole tiles of 6 or 8 rows
	inputs, units := layer.X.Cols, layer.DY.Cols
	height := max(p.blockSize/units/rowsOfKernel, 1) * rowsOfKernel
	for first := 0; first <= inputs; first += height {
		end := min(first+height, inputs+1)
		p.blocks = append(p.blocks, block{layer, first, end, at + first*units, (end - first) * units})
	}
}

// takeBlock sums a block of the gradient over the chunk and, if the batch ends here, applies it.
func (p *pass) takeBlock(index, worker int) {
	b, rows := &p.blocks[index], len(p.rows)
	gradient, options := p.blockScratch[worker][:b.size], mat.Options{TransA: true, FiniteB: true}
	chunk, chunksOfSum, last := p.at/p.Rows, sumRows/p.Rows, p.at+rows == len(p.batch)
	if rows < len(p.batch) {
		gradient = p.gradient[b.at:][:b.size]
	}
	long := len(p.batch) > sumRows
	if chunk > 0 && !(long && chunk%chunksOfSum == 0) {
		options.Beta = 1
	}
	inputs, units := b.layer.X.Cols, b.layer.DY.Cols
	dy, weightRows := b.layer.DY, min(b.end, inputs)-b.first
	dy.Rows = rows
	weights, bias := gradient[:weightRows*units], gradient[weightRows*units:]
	x := b.layer.X.Slice(0, rows, b.first, b.first+weightRows)
	mat.MulWith(mat.Matrix{Rows: weightRows, Cols: units, Data: weights, Stride: units}, x, dy, options)
	if len(bias) > 0 {
		mat.MulWith(mat.Matrix{Rows: 1, Cols: units, Data: bias, Stride: units}, mat.Matrix{Rows: rows, Cols: 1, Data: ones, Stride: 1}, dy, options)
	}
	if long && (last || (chunk+1)%chunksOfSum == 0) {
		addUp(p.total[b.at:][:b.size], gradient, chunk < chunksOfSum)
	}
	if last {
		p.apply(b, gradient)
	}
}

func (p *pass) apply(b *block, gradient []float32) {
	part := func(i int) []float32 { return p.state.values[i*p.parameters+b.at:][:b.size] }
	if p.rule.adam {
		p.update.Adam(part(0), gradient, part(1), part(2))
	} else {
		p.update.SGD(part(0), gradient, part(1))
	}
}

// addUp adds part to total, or starts total with it, and leaves the rounded result in part.
func addUp(total []float64, part []float32, start bool) {
	for j, v := range part {
		if start {
			total[j] = 0
		}
		total[j] += float64(v)
		part[j] = float32(total[j])
	}
}
