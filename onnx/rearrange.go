package onnx

import (
	"cmp"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/graph"
)

// This file holds the operators that copy, drop or reorder elements. Each
// lists where its elements come from, which serves constants and rows alike.

// picked returns the elements of v at the indices, as a vector.
func (m *importer) picked(v *value, indices []int) *value {
	out := &value{dataType: v.dataType, shape: []int{len(indices)}, whole: v.whole, gridSteps: v.gridSteps}
	switch {
	case isSequence(indices, v.size()):
		return v.flat()
	case len(indices) == 0:
	case v.computed:
		out.computed, out.step = true, m.emit(graph.Node{Op: graph.Pick, Columns: indices}, v)
	case v.dataType == typeString:
		out.strings = take(v.strings, indices)
	default:
		out.numbers = mapped(indices, v.at)
	}
	return out
}

// section returns some neighbouring elements of v, as a vector.
func (m *importer) section(v *value, start, length int) *value {
	if length == v.size() {
		return v.flat()
	}
	return m.picked(v, generate(m.spend(length), func(i int) int { return start + i }))
}

// join lays the elements of the parts end to end, as a vector.
func (m *importer) join(parts []*value) *value {
	joined := &value{shape: []int{0}}
	for _, part := range parts {
		joined.dataType, joined.computed = cmp.Or(joined.dataType, part.dataType), joined.computed || part.computed
		joined.shape[0] = saturate(float64(joined.shape[0] + part.size()))
	}
	switch parts = slices.DeleteFunc(slices.Clone(parts), func(part *value) bool { return part.size() == 0 }); {
	case len(parts) == 1:
		return parts[0].flat()
	case joined.computed:
		joined.step = m.emit(graph.Node{Op: graph.Concat}, parts...)
	default:
		m.spend(joined.size())
		joined.numbers = slices.Concat(mapped(parts, (*value).floats)...)
	}
	return joined
}

// strided lists, in row-major order, the index of each element of a view.
func (m *importer) strided(shape, strides []int) []int {
	indices := make([]int, m.spend(product(shape)))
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

func (m *importer) permute(x *value, order []int) *value {
	if !isSequence(slices.Sorted(slices.Values(order)), x.rank()) {
		refuse("%v is not an order of %d axes", order, x.rank())
	}
	shape, b := take(x.shape, order), x.batch
	if b.size != 0 {
		b.axis = slices.Index(order, b.axis)
	}
	if slices.IsSorted(slices.DeleteFunc(slices.Clone(order), func(axis int) bool { return x.shape[axis] == 1 })) {
		return x.reshaped(shape, b) // no element moves
	}
	return m.picked(x, m.strided(shape, take(x.strides(), order))).reshaped(shape, b)
}

// commonShape returns an empty value of the shape to which all of values broadcast.
func commonShape(values ...*value) *value {
	rank := slices.MaxFunc(values, func(a, b *value) int { return a.rank() - b.rank() }).rank()
	values = mapped(values, func(v *value) *value { return v.padded(rank) })
	out := &value{shape: ones(rank)}
	for _, v := range values {
		out.batch = cmp.Or(out.batch, v.batch)
		for axis, size := range v.shape {
			if out.shape[axis] == 1 {
				out.shape[axis] = size
			} else if size != 1 && size != out.shape[axis] {
				refuse("shapes %v and %v do not fit", out.shape, v.shape)
			}
		}
	}
	for _, v := range values {
		axis := out.batch.axis
		if v.batch.size != 0 && (v.batch.axis != axis || v.shape[axis] != out.shape[axis]) ||
			v.batch.size == 0 && out.batch.size != 0 && v.shape[axis] != 1 {
			refuse("an operand varies along the batch, so a row's result would depend on its position: export the model for a batch of one row")
		}
	}
	return out
}

// stretch broadcasts v to the shape of like.
func (m *importer) stretch(v, like *value) *value {
	if v = v.padded(like.rank()); slices.Equal(v.shape, like.shape) {
		return v.shapedLike(like)
	}
	if !slices.Equal(commonShape(v, like).shape, like.shape) {
		refuse("shape %v does not fit %v", v.shape, like.shape)
	}
	return m.picked(v, m.strided(like.shape, v.strides())).shapedLike(like)
}

// shapeFrom returns an empty value of the shape that a constant lists.
func shapeFrom(list *value) *value {
	dims, v := list.floats(), &value{}
	for axis, size := range dims {
		if batchMultiple(size) != 0 && v.batch.size == 0 {
			v.batch, size = batch{axis, anySize}, float64(batchMultiple(size))
		}
		v.shape = append(v.shape, saturate(size))
	}
	return v.reshaped(v.shape, v.batch)
}

func (n *node) expand() *value {
	x, like := n.in(0), shapeFrom(n.in(1))
	if n.isOwn { // Save expands a constant that steps read, and those must run as steps to keep their bits
		x = x.with(n.stepOf(x))
	}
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

func (n *node) concat() *value {
	return n.concatenate(generate(max(len(n.inputs), 1), n.in), n.int("axis", 1))
}

func (m *importer) concatenate(parts []*value, axis int) *value {
	if len(parts) == 1 {
		return parts[0]
	}
	first, length, rows := parts[0], 0, batch{}
	axis = first.axis(axis)
	for _, part := range parts {
		rows = cmp.Or(rows, part.batch)
		if part.rank() != first.rank() || part.batch.size != 0 && part.batch.axis != rows.axis ||
			!slices.Equal(part.resized(part.rowAxis(axis), 1).shape, first.resized(axis, 1).shape) {
			refuse("cannot join shapes %v and %v", first.dims(), part.dims())
		}
		length = saturate(float64(length + part.shape[axis]))
	}
	// Lay the parts end to end, then interleave them.
	shape := first.resized(axis, length).shape
	indices := make([]int, 0, m.spend(product(shape)))
	outer := product(shape[:axis])
	parts = slices.DeleteFunc(slices.Clone(parts), func(part *value) bool { return part.size() == 0 })
	for i := range min(outer, cap(indices)) {
		offset := 0
		for _, part := range parts {
			run := part.size() / outer
			for j := range run {
				indices = append(indices, offset+i*run+j)
			}
			offset += part.size()
		}
	}
	return m.picked(m.join(parts), indices).typed(first.dataType).reshaped(shape, rows)
}

func (n *node) tile() *value {
	x, repeats := n.in(0), shapeFrom(n.in(1))
	if repeats.rank() != x.rank() {
		refuse("it has %d repeats for %d axes", repeats.rank(), x.rank())
	}
	for axis, count := range repeats.shape {
		if size := x.shape[axis]; count != 1 {
			x = n.along(x, x.rowAxis(axis), generate(n.spend(product([]int{count, size})), func(i int) int { return i % size }))
		}
	}
	if repeats.batch.size == 0 {
		return x
	}
	if repeats.shape[repeats.batch.axis] != 1 || x.batch.size != 0 {
		refuse("it repeats rows along the batch")
	}
	return n.stretch(x, commonShape(x, &value{shape: ones(x.rank()), batch: repeats.batch})) // a constant, for each row
}

func (n *node) numberRange() *value {
	requireKnown(n.in(1).floats()...)
	start, limit, delta := n.in(0).scalar(), n.in(1).scalar(), n.in(2).scalar()
	count := n.spend(max(saturate(math.Ceil((limit-start)/delta)), 0))
	return counting(count).transformed(n.in(0).dataType, func(i float64) float64 { return start + float64(i*delta) })
}
