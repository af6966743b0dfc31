package onnx

import (
	"cmp"
	"math"
	"slices"
)

// This file holds the operators that leave the elements in their order.

func (n *node) identity() *value { return n.in(0) }

func (n *node) dropout() *value {
	n.requireInference(cmp.Or(n.optional(2), number(0)).scalar() != 0)
	return n.in(0)
}

func (n *node) cast() *value {
	if n.operator == "CastLike" {
		return convert(n.in(0), n.in(1).dataType)
	}
	return convert(n.in(0), dataType(n.int("to", 0)))
}

// convert casts a value. Rows stay float32 whatever floating-point type they are given.
func convert(v *value, to dataType) *value {
	_, numeric := encodings[to]
	out := *v
	out.dataType = to
	switch {
	case to == v.dataType:
	case v.classes != nil && to == typeString:
	case v.classes != nil:
		out.classes = convert(v.classes, to)
	case !numeric || v.link != nil && !to.isFloat():
		refuse("a cast to data type %d, which is not floating-point, is %w", to, errUnsupported)
	case v.link == nil:
		return v.mapped(to, func(x float64) float64 { return x })
	}
	return &out
}

// dims returns the shape as the graph sees it, with the batch size in it.
func (v *value) dims() []float64 {
	dims := generate(v.rank(), func(axis int) float64 { return float64(v.shape[axis]) })
	if v.batch.size == anySize {
		dims[v.batch.axis] = math.NaN()
	} else if v.batch.size != 0 {
		dims[v.batch.axis] = float64(v.batch.size)
	}
	return dims
}

func (n *node) shape() *value {
	x := n.in(0)
	start, end := clamp(n.int("start", 0), x.rank(), 0, x.rank()), clamp(n.int("end", x.rank()), x.rank(), 0, x.rank())
	dims := x.dims()[start:max(start, end)]
	return constant(typeInt64, dims, len(dims))
}

// clamp resolves an index that may count from the end, and keeps it from low to high.
func clamp(index, count, low, high int) int {
	if index < 0 {
		index += count
	}
	return min(max(index, low), high)
}

func (n *node) size() *value {
	return constant(typeInt64, []float64{reduction("ReduceProd", n.in(0).dims())})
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
	if batchAxis >= 0 && shape[batchAxis] > 1 && product(shape[:batchAxis]) == 1 && v.batchFirst() && v.link != nil {
		out := *v
		out.runTogether = true
		return &out
	}
	if batchAxis < 0 || shape[batchAxis] != 1 || product(shape[:batchAxis]) != product(v.shape[:v.batch.axis]) {
		refuse("it mixes the batch axis with another, so rows would not stay apart")
	}
	return v.reshaped(shape, batch{batchAxis, v.batch.size})
}

func (n *node) reshape() *value {
	x, dims := n.in(0), slices.Clone(n.in(1).floats())
	for axis, size := range dims {
		if size == 0 && n.int("allowzero", 0) == 0 {
			dims[axis] = x.dims()[x.axis(axis)]
		}
	}
	// Find the batch axis: the one that names its size, else the one left to be inferred.
	batchAxis, inferred := -1, slices.Index(dims, -1)
	switch {
	case x.batch.size == anySize:
		if batchAxis = slices.IndexFunc(dims, math.IsNaN); batchAxis < 0 {
			batchAxis = inferred
		}
		if batchAxis < 0 { // the sizes are all given, so the graph runs on one row only
			batchAxis = slices.Index(dims, 1)
		}
	case x.batch.size != 0:
		if batchAxis = slices.Index(dims, float64(x.batch.size)); batchAxis < 0 || inferred == 0 && x.batchFirst() {
			batchAxis = inferred
		}
	}
	shape := generate(len(dims), func(axis int) int {
		if axis == batchAxis || axis == inferred {
			return 1
		}
		return saturate(dims[axis])
	})
	if known := product(shape); inferred >= 0 && known > 0 {
		shape[inferred] = x.size() / known
	}
	if product(shape) != x.size() {
		refuse("cannot reshape %v to %v and keep the rows of a batch apart", x.dims(), dims)
	}
	return x.regrouped(shape, batchAxis)
}

func (n *node) squeeze() *value {
	x := n.in(0)
	axes := intsOr(n.operand(1, "axes"), nil)
	if len(axes) == 0 {
		axes = slices.DeleteFunc(sequence(x.rank()), func(axis int) bool { return x.shape[axis] != 1 || x.batch.on(axis) })
	}
	return x.withoutAxes(axes)
}

func (n *node) unsqueeze() *value { return n.in(0).withAxes(required(n.operand(1, "axes")).ints()) }

// sortedAxes resolves a list of distinct axes.
func sortedAxes(axes []int, rank int) []int {
	sorted := generate(len(axes), func(i int) int { return position(axes[i], rank) })
	slices.Sort(sorted)
	if len(slices.Compact(slices.Clone(sorted))) != len(axes) {
		refuse("an axis is given twice")
	}
	return sorted
}

// withAxes inserts axes of size 1, at positions in the result.
func (v *value) withAxes(axes []int) *value {
	for _, axis := range sortedAxes(axes, v.rank()+len(axes)) {
		b := v.batch
		if b.size != 0 && axis <= b.axis {
			b.axis++
		}
		v = v.reshaped(slices.Insert(slices.Clone(v.shape), axis, 1), b)
	}
	return v
}

// withoutAxes removes axes of size 1.
func (v *value) withoutAxes(axes []int) *value {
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
func (v *value) padded(rank int) *value { return v.withAxes(sequence(max(rank-v.rank(), 0))) }

// alignedAt adds trailing axes, so that v broadcasts from the given axis of a rank.
func (v *value) alignedAt(axis, rank int) *value {
	for v.rank() < rank-axis {
		v = v.withAxes([]int{-1})
	}
	return v
}

func (v *value) resized(axis, size int) *value {
	shape := slices.Clone(v.shape)
	shape[axis] = size
	return v.reshaped(shape, v.batch)
}
