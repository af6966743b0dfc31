package onnx

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/graph"
)

// This file holds the operators that leave the elements in their order.

func (n *node) shape() *value {
	x := n.in(0)
	start, end := clampIndex(n.int("start", 0), x.rank(), 0, x.rank()), clampIndex(n.int("end", x.rank()), x.rank(), 0, x.rank())
	dims := x.dims()[start:max(start, end)]
	return constant(typeInt64, dims, len(dims))
}

// clampIndex resolves an index that may count from the end, and keeps it from low to high.
func clampIndex(index, count, low, high int) int {
	if index < 0 {
		index += count
	}
	return min(max(index, low), high)
}

func (n *node) size() *value {
	dims := append(n.in(0).dims(), 1)
	return n.reduce(graph.Mul, constant(typeInt64, dims, len(dims)), []int{0}).withoutAxes(0)
}

func (n *node) flatten() *value { return flattened(n.in(0), n.int("axis", 1)) }

func flattened(x *value, axis int) *value {
	if axis != x.rank() {
		axis = x.axis(axis)
	}
	shape, batchAxis := []int{product(x.shape[:axis]), product(x.shape[axis:])}, 0
	if x.batch.axis >= axis {
		batchAxis = 1
	}
	return x.regrouped(shape, batchAxis)
}

// regrouped reshapes v, given the shape of one row and where the batch axis goes.
func (v *value) regrouped(shape []int, batchAxis int) *value {
	if v.batch.size == 0 {
		return v.reshaped(shape, batch{})
	}
	if batchAxis < 0 || product(shape[:batchAxis]) != product(v.shape[:v.batch.axis]) {
		refuse("it mixes the batch axis with another, so rows would not stay apart: export the model for a batch of one row")
	}
	return v.reshaped(shape, batch{batchAxis, v.batch.size})
}

func (n *node) reshape() *value {
	x, dims := n.in(0), slices.Clone(n.in(1).floats())
	for axis, size := range dims {
		if size == 0 && !n.flag("allowzero") {
			dims[axis] = x.dims()[x.axis(axis)]
		}
	}
	// Find the batch axis: the one that names its size, or else the one left to be inferred.
	batchAxis, inferred := slices.IndexFunc(dims, math.IsNaN), slices.Index(dims, -1)
	shape := generate(len(dims), func(axis int) int {
		if axis == batchAxis || axis == inferred {
			return max(batchMultiple(dims[axis]), 1)
		}
		return saturate(dims[axis])
	})
	if rows := x.batch.size; rows > 0 {
		batchAxis = -1
		for axis, size := range shape {
			if size%rows == 0 && (inferred < 0 || axis < inferred) && product(shape[:axis]) == product(x.shape[:x.batch.axis]) {
				batchAxis, shape[axis] = axis, size/rows
				break
			}
		}
	}
	if batchAxis < 0 {
		batchAxis = inferred
	}
	if known := product(shape); inferred >= 0 && known > 0 {
		shape[inferred] = x.size() / known
	}
	if product(shape) != x.size() {
		refuse("cannot reshape %v to %v and keep the rows of a batch apart", x.dims(), dims)
	}
	// A graph that gives all the sizes, or asks for a matrix of one row, is meant for one row only.
	if x.batch.size == anySize && (batchAxis < 0 || slices.Equal(dims, []float64{1, -1})) {
		return x.reshaped(shape, batch{})
	}
	return x.regrouped(shape, batchAxis)
}

func (n *node) squeeze() *value {
	x := n.in(0)
	axes := intsOr(n.operand(1, "axes"), nil)
	if len(axes) == 0 {
		// Whether this drops an open batch axis depends on the number of rows.
		n.couldHelp[squeezeKeepsBatch] = true
		keepsBatch := x.batch.size != anySize || n.reading == squeezeKeepsBatch
		axes = slices.DeleteFunc(sequence(x.rank()), func(axis int) bool { return x.shape[axis] != 1 || x.batch.on(axis) && keepsBatch })
	}
	return x.withoutAxes(axes...)
}

func (n *node) unsqueeze() *value {
	x, axes := n.in(0), required(n.operand(1, "axes")).ints()
	for _, axis := range sortedAxes(axes, x.rank()+len(axes)) {
		x = x.withAxis(axis)
	}
	return x
}

// sortedAxes resolves a list of distinct axes.
func sortedAxes(axes []int, rank int) []int {
	sorted := generate(len(axes), func(i int) int { return position(axes[i], rank) })
	slices.Sort(sorted)
	if len(slices.Compact(slices.Clone(sorted))) != len(axes) {
		refuse("an axis is given twice")
	}
	return sorted
}

// withAxis inserts an axis of size 1, at a position in the result.
func (v *value) withAxis(axis int) *value {
	axis, b := position(axis, v.rank()+1), v.batch
	if b.size != 0 && axis <= b.axis {
		b.axis++
	}
	return v.reshaped(slices.Insert(slices.Clip(v.shape), axis, 1), b)
}

// withoutAxes removes axes of size 1.
func (v *value) withoutAxes(axes ...int) *value {
	for _, axis := range slices.Backward(sortedAxes(axes, v.rank())) {
		b := v.batch
		if v.shape[axis] != 1 || b.on(axis) && b.size != anySize {
			refuse("axis %d of shape %v does not have size 1", axis, v.dims())
		}
		if b.on(axis) { // the graph runs on one row only
			b = batch{}
		} else if axis < b.axis {
			b.axis--
		}
		v = v.reshaped(slices.Delete(slices.Clone(v.shape), axis, axis+1), b)
	}
	return v
}

// padded adds leading axes up to a rank.
func (v *value) padded(rank int) *value {
	for v.rank() < rank {
		v = v.withAxis(0)
	}
	return v
}

// alignedAt adds trailing axes, so that v broadcasts from the given axis of a rank.
func (v *value) alignedAt(axis, rank int) *value {
	for v.rank() < rank-axis {
		v = v.withAxis(-1)
	}
	return v
}

func (v *value) resized(axis, size int) *value {
	shape := slices.Clone(v.shape)
	shape[axis] = size
	return v.reshaped(shape, v.batch)
}
