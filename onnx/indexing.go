package onnx

import (
	"slices"

	"github.com/simdml/simdml/internal/graph"
)

// This file holds the operators that choose elements by their index.

// along keeps the given positions of one axis.
func (m *importer) along(x *value, axis int, positions []int) *value {
	shape, inner := x.resized(axis, len(positions)).shape, product(x.shape[axis+1:])
	return m.picked(x, generate(m.spend(product(shape)), func(i int) int {
		outer, p := i/inner/len(positions), positions[i/inner%len(positions)]
		return (outer*x.shape[axis]+p)*inner + i%inner
	})).reshaped(shape, x.batch)
}

func (n *node) gather() *value {
	x, indices := n.in(0), n.in(1)
	axis := x.rowAxis(n.int("axis", 0))
	if indices.computed {
		if x.computed || axis != 0 || x.batch.size != 0 {
			refuse("it picks columns by an index from the input, and only rows of a constant table can be looked up: pick them in Go")
		}
		return n.lookUp(x, indices)
	}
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

// gatherElements picks a different element for each row, such as the value of the action that was taken.
func (n *node) gatherElements() *value {
	x, indices := n.in(0), n.in(1)
	axis := x.rowAxis(n.int("axis", 0))
	size := n.spend(x.shape[axis])
	if indices.rank() != x.rank() || !slices.Equal(indices.resized(axis, size).shape, x.shape) {
		refuse("its indices of shape %v do not cover %v", indices.dims(), x.dims())
	}
	// The choices go on a last axis of their own, along which a mask keeps one.
	choices := n.permute(x, append(slices.Delete(sequence(x.rank()), axis, axis+1), axis)).withAxis(axis)
	fromStart := indices
	if !indices.computed {
		fromStart = indices.transformed(typeInt64, func(i float64) float64 { return float64(position(saturate(i), size)) })
	}
	kept := n.choose(n.indicators(fromStart, counting(size), true), choices, number(0))
	return n.reduce(graph.Add, kept, []int{-1}).withoutAxes(-1).typed(x.dataType)
}

// lookUp replaces each index by that row of a constant table.
func (m *importer) lookUp(table, indices *value) *value {
	y := indices.with(indices.step) // a table of text needs no step, since it can only name classes
	if table.size() == 0 || table.computed {
		refuse("it looks an index up in a table that is empty or not constant")
	} else if table.dataType != typeString {
		y.step = m.emit(graph.Node{Op: graph.Lookup, Values: table.float32s(), TableWidth: product(table.shape[1:])}, indices)
	}
	if c := indices.choice; c != nil && table.rank() == 1 && indices.size() == 1 {
		y.choice = &choice{scores: c.scores, classes: m.picked(table, positions(c.classes, table.size()))}
	}
	return y.typed(table.dataType).reshaped(slices.Concat(indices.shape, table.shape[1:]), indices.batch)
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
		toEnd := ends[i] >= maxElements || ends[i] >= x.dims()[axis] || batchMultiple(ends[i]) >= x.shape[axis]
		if x.batch.on(axis) && starts[i] == 0 && strides[i] == 1 && toEnd {
			continue
		}
		size := n.spend(x.shape[x.rowAxis(axis)])
		var kept []int
		if strides[i] > 0 {
			for p := clampIndex(starts[i], size, 0, size); p < clampIndex(saturate(ends[i]), size, 0, size); p += strides[i] {
				kept = append(kept, p)
			}
		} else {
			for p := clampIndex(starts[i], size, 0, size-1); p > clampIndex(saturate(ends[i]), size, -1, size-1); p += strides[i] {
				kept = append(kept, p)
			}
		}
		x = n.along(x, axis, kept)
	}
	return x
}

func (n *node) split() *value {
	x, parts := n.in(0), len(n.outputs)
	axis := x.rowAxis(n.int("axis", 0))
	total := x.shape[axis]
	each := (total + parts - 1) / parts
	sizes := intsOr(n.operand(1, "split"), append(slices.Repeat([]int{each}, parts-1), total-each*(parts-1)))
	if len(sizes) != parts || n.int("num_outputs", parts) != parts {
		refuse("%d sizes for %d outputs", len(sizes), parts)
	}
	rest := sequence(n.spend(total))
	return n.results(generate(parts, func(i int) *value {
		if sizes[i] < 0 || sizes[i] > len(rest) || i == parts-1 && sizes[i] != len(rest) {
			refuse("the sizes of its parts do not add up to %d", total)
		}
		part := n.along(x, axis, rest[:sizes[i]])
		rest = rest[sizes[i]:]
		return part
	})...)
}

// places lists the elements of x that GatherND or ScatterND addresses, and returns the shape that they
// form. Each vector along the last axis of indices selects on the first axes of x.
func (m *importer) places(x, indices *value) (elements []int, like *value) {
	depth, last := indices.shape[indices.axis(-1)], indices.rank()-1
	if depth < 1 || depth > x.rank() || x.size() == 0 || indices.batch.size != 0 {
		refuse("its indices of shape %v do not fit %v", indices.dims(), x.dims())
	}
	like = &value{shape: slices.Concat(indices.shape[:last], x.shape[depth:]), batch: x.batch}
	if x.batch.size != 0 {
		like.batch.axis += last - depth
	}
	elements, length := make([]int, 0, m.spend(like.size())), product(x.shape[depth:])
	for place := range slices.Chunk(indices.ints(), depth) {
		start := 0
		for axis, index := range place {
			start = start*x.shape[x.rowAxis(axis)] + position(index, x.shape[axis])
		}
		for j := range length {
			elements = append(elements, start*length+j)
		}
	}
	return elements, like
}

// gatherND serves indexing by several lists, as when DLRM takes a triangle of its dot products.
func (n *node) gatherND() *value {
	if n.flag("batch_dims") {
		refuse("it has indices for each row: pick those elements in Go")
	}
	elements, like := n.places(n.in(0), n.in(1))
	return n.picked(n.in(0), elements).shapedLike(like)
}

// scatter serves an assignment to part of a tensor, at constant indices.
func (n *node) scatter() *value {
	x, updates := n.in(0), n.in(2)
	elements, like := n.places(x, n.in(1))
	if n.text("reduction", "none") != "none" || !slices.Equal(updates.shape, like.shape) {
		refuse("its shapes do not fit, or it adds to what is there: build the tensor with a concat")
	}
	sources := sequence(n.spend(x.size()))
	for i, element := range elements {
		sources[element] = x.size() + i
	}
	return n.picked(n.join([]*value{x, updates}), sources).shapedLike(x)
}
