package onnx

import (
	"cmp"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/step"
)

// This file holds the operators that copy, drop or reorder elements. Each
// lists where its elements come from, which serves constants and rows alike.

// picked returns the elements of v at the indices, in a new shape.
func (v *value) picked(indices, shape []int, b batch) *value {
	out := v.reshaped(shape, b)
	switch {
	case v.classes != nil:
		refuse("computing with a predicted class is %w", errUnsupported)
	case isSequence(indices, v.size()):
	case v.link != nil && len(indices) == 0:
		return &value{dataType: v.dataType, shape: shape, batch: b}
	case v.link != nil:
		out.link = v.link.then(step.Step{Kind: step.Pick, Columns: indices})
	case v.dataType == typeString:
		out.strings = take(v.strings, indices)
	default:
		out.numbers, out.rawFloats = generate(len(indices), func(i int) float64 { return v.at(indices[i]) }), nil
	}
	return out
}

// strided lists, in row-major order, the index of each element of a view.
func (g *graph) strided(shape, strides []int) []int {
	indices := make([]int, g.spend(product(shape)))
	if len(indices) == 0 {
		return nil
	}
	done := 1
	for axis, size := range slices.Backward(shape) {
		for i := done; i < done*size; i++ {
			indices[i] = indices[i-done] + strides[axis]
		}
		done *= size
	}
	return indices
}

// strides are 0 for axes of size 1, so that they broadcast.
func (v *value) strides() []int {
	return generate(v.rank(), func(axis int) int { return product(v.shape[axis+1:]) * min(max(v.shape[axis]-1, 0), 1) })
}

func (n *node) transpose() *value {
	reversed := sequence(n.in(0).rank())
	slices.Reverse(reversed)
	return n.permute(n.in(0), intsOr(n.setting("perm"), reversed))
}

func (g *graph) permute(x *value, order []int) *value {
	if !isSequence(slices.Sorted(slices.Values(order)), x.rank()) {
		refuse("%v is not an order of %d axes", order, x.rank())
	}
	shape, b := take(x.shape, order), x.batch
	if b.size != 0 {
		b.axis = slices.Index(order, b.axis)
	}
	return x.picked(g.strided(shape, take(x.strides(), order)), shape, b)
}

// commonShape returns an empty value of the shape to which all of values broadcast.
func commonShape(values ...*value) *value {
	rank := slices.MaxFunc(values, func(a, b *value) int { return a.rank() - b.rank() }).rank()
	out := &value{shape: ones(rank)}
	for _, v := range values {
		v = v.padded(rank)
		out.batch = cmp.Or(out.batch, v.batch)
		for axis, size := range v.shape {
			if out.shape[axis] == 1 {
				out.shape[axis] = size
			} else if size != 1 && size != out.shape[axis] {
				refuse("shapes %v and %v do not fit", out.shape, v.shape)
			}
		}
		if out.batch.size != 0 && (out.shape[out.batch.axis] != 1 || v.batch.size != 0 && v.batch.axis != out.batch.axis) {
			refuse("an operand varies along the batch, so a row's result would depend on its position")
		}
	}
	return out
}

func (g *graph) stretch(v, like *value) *value {
	v = v.padded(like.rank())
	return v.picked(g.strided(like.shape, v.strides()), like.shape, like.batch)
}

func (g *graph) broadcast(values ...*value) []*value {
	like := commonShape(values...)
	return generate(len(values), func(i int) *value { return g.stretch(values[i], like) })
}

// perColumn returns what a constant holds for each column of x.
func (g *graph) perColumn(c, x *value) []float64 {
	if !slices.Equal(commonShape(c, x).shape, x.shape) {
		refuse("a constant of shape %v does not fit rows of shape %v", c.shape, x.shape)
	}
	return g.stretch(c, x).floats()
}

// shapeFrom returns an empty value of the shape that a constant lists.
func shapeFrom(list *value) *value {
	dims, v := list.floats(), &value{}
	for axis, size := range dims {
		if math.IsNaN(size) && v.batch.size == 0 {
			v.batch, size = batch{axis, anySize}, 1
		}
		v.shape = append(v.shape, saturate(size))
	}
	return v.reshaped(v.shape, v.batch)
}

func (n *node) expand() *value {
	x, like := n.in(0), shapeFrom(n.in(1))
	if axis := x.batch.axis + like.rank() - x.rank(); x.batch.size > 0 && axis >= 0 && like.shape[axis] == x.batch.size {
		like = like.resized(axis, 1)
	}
	return n.stretch(x, commonShape(x, like))
}

func (n *node) constantOfShape() *value {
	fill := cmp.Or(n.setting("value"), constant(typeFloat, []float64{0}))
	return n.stretch(constant(fill.dataType, []float64{fill.scalar()}), shapeFrom(n.in(0)))
}

func (n *node) constant() (v *value) {
	if len(n.attributes) != 1 {
		refuse("it has %d values", len(n.attributes))
	}
	for _, m := range n.attributes {
		v = n.attribute(m)
	}
	return v
}

// along keeps the given positions of one axis.
func (g *graph) along(x *value, axis int, positions []int) *value {
	shape, inner := x.resized(axis, len(positions)).shape, product(x.shape[axis+1:])
	return x.picked(generate(g.spend(product(shape)), func(i int) int {
		outer, p := i/inner/len(positions), positions[i/inner%len(positions)]
		return (outer*x.shape[axis]+p)*inner + i%inner
	}), shape, x.batch)
}

func (n *node) gather() *value {
	if n.in(1).classes != nil {
		return n.lookUpClass(n.int("axis", 0))
	}
	x, indices := n.in(0), n.in(1)
	axis := x.rowAxis(n.int("axis", 0))
	y := n.along(x, axis, positions(indices, x.shape[axis]))
	if y.batch.axis > axis {
		y.batch.axis += indices.rank() - 1
	}
	return y.reshaped(slices.Concat(x.shape[:axis], indices.shape, x.shape[axis+1:]), y.batch)
}

func positions(indices *value, count int) []int {
	if indices.batch.size != 0 {
		refuse("the indices depend on the batch size")
	}
	list := indices.ints()
	return generate(len(list), func(i int) int { return position(list[i], count) })
}

func (n *node) arrayFeatureExtractor() *value {
	if n.in(1).classes != nil {
		return n.lookUpClass(-1).regrouped([]int{1, 1}, 1)
	}
	x := n.in(0)
	axis := x.rowAxis(-1)
	return n.along(x, axis, positions(n.in(1), x.shape[axis])).padded(2)
}

func (n *node) slice() *value {
	x := n.in(0)
	starts, ends := required(n.operand(1, "starts")).ints(), required(n.operand(2, "ends")).floats()
	axes, strides := intsOr(n.operand(3, "axes"), sequence(len(starts))), intsOr(n.optional(4), ones(len(starts)))
	if len(ends) != len(starts) || len(sortedAxes(axes, x.rank())) != len(starts) || len(strides) != len(starts) || slices.Contains(strides, 0) {
		refuse("its starts, ends, axes and steps do not fit")
	}
	for i, axis := range axes {
		axis = x.axis(axis)
		toEnd := ends[i] >= maxElements || ends[i] >= x.dims()[axis] || math.IsNaN(ends[i])
		if x.batch.on(axis) && starts[i] == 0 && strides[i] == 1 && toEnd {
			continue
		}
		size := n.spend(x.shape[x.rowAxis(axis)])
		var kept []int
		if strides[i] > 0 {
			for p := clamp(starts[i], size, 0, size); p < clamp(saturate(ends[i]), size, 0, size); p += strides[i] {
				kept = append(kept, p)
			}
		} else {
			for p := clamp(starts[i], size, 0, size-1); p > clamp(saturate(ends[i]), size, -1, size-1); p += strides[i] {
				kept = append(kept, p)
			}
		}
		x = n.along(x, axis, kept)
	}
	return x
}

func (n *node) split() []*value {
	x, parts := n.in(0), len(n.outputs)
	axis := x.rowAxis(n.int("axis", 0))
	total := x.shape[axis]
	each := (total + parts - 1) / parts
	sizes := intsOr(n.operand(1, "split"), append(slices.Repeat([]int{each}, parts-1), total-each*(parts-1)))
	if len(sizes) != parts || n.int("num_outputs", parts) != parts {
		refuse("%d sizes for %d outputs", len(sizes), parts)
	}
	rest := sequence(n.spend(total))
	return generate(parts, func(i int) *value {
		if sizes[i] < 0 || sizes[i] > len(rest) || i == parts-1 && sizes[i] != len(rest) {
			refuse("the sizes of its parts do not add up to %d", total)
		}
		part := n.along(x, axis, rest[:sizes[i]])
		rest = rest[sizes[i]:]
		return part
	})
}
