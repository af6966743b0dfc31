package onnx

import (
	"slices"

	"github.com/simdml/simdml/internal/step"
)

func (n *node) concat() *value {
	first := n.in(0)
	if len(n.inputs) == 1 {
		return first
	}
	axis := first.rowAxis(n.int("axis", 1))
	parts := generate(len(n.inputs), n.in)
	length := 0
	for _, part := range parts {
		if part.rank() != first.rank() || part.batch.axis != first.batch.axis || part.classes != nil || part.dataType == typeString ||
			!slices.Equal(part.resized(part.rowAxis(axis), 1).shape, first.resized(axis, 1).shape) {
			refuse("cannot join shapes %v and %v, or predicted classes", first.dims(), part.dims())
		}
		length = saturate(float64(length + part.shape[axis]))
	}
	shape := first.resized(axis, length).shape
	parts = slices.DeleteFunc(parts, func(part *value) bool { return part.size() == 0 })

	// Lay the parts end to end, then interleave them.
	joined := &value{dataType: first.dataType, shape: []int{product(shape)}}
	if slices.ContainsFunc(parts, func(part *value) bool { return part.link != nil }) {
		joined.link = n.sideBySide(parts)
	} else {
		joined.numbers = make([]float64, 0, joined.size())
		for _, part := range parts {
			joined.numbers = append(joined.numbers, part.floats()...)
		}
	}
	indices := make([]int, 0, joined.size())
	outer := product(shape[:axis])
	for i := range min(outer, joined.size()) {
		offset := 0
		for _, part := range parts {
			run := part.size() / outer
			for j := range run {
				indices = append(indices, offset+i*run+j)
			}
			offset += part.size()
		}
	}
	return joined.picked(indices, shape, first.batch)
}

// sideBySide joins branches that each only pick, shift and scale the columns
// of one tensor, as 1−p beside p does.
func (n *node) sideBySide(parts []*value) *link {
	trails := make([][]*link, len(parts)) // from each part back towards the fork
	visits := map[*link]int{}
	for i, part := range parts {
		if part.link == nil {
			refuse("joining a constant to the input's values is %w", errUnsupported)
		}
		requireOneInput(parts[0].link, part.link)
		for l := part.link; len(trails[i]) < patternSize; l = l.from {
			trails[i] = append(trails[i], l)
			if visits[l]++; !l.is(step.Pick) && !l.is(step.Affine) {
				break
			}
		}
	}
	nearest := slices.IndexFunc(trails[0], func(l *link) bool { return visits[l] == len(parts) })
	if nearest < 0 {
		refuse("joining branches that do more than pick, shift and scale columns is %w", errUnsupported)
	}
	fork, width := trails[0][nearest], 0
	for _, part := range parts {
		width += part.size()
	}
	var columns []int
	var layers []step.Step // last first; a part with fewer passes through the rest unchanged
	for _, trail := range trails {
		own, depth := sequence(trail[0].width), 0
		for _, l := range trail[:slices.Index(trail, fork)] {
			if l.is(step.Pick) {
				own = take(l.step.Columns, own)
				continue
			}
			if depth == len(layers) {
				layers = append(layers, step.Step{Kind: step.Affine, Shift: make([]float32, n.spend(width)), Scale: slices.Repeat([]float32{1}, width)})
			}
			copy(layers[depth].Shift[len(columns):], take(l.step.Shift, own))
			copy(layers[depth].Scale[len(columns):], take(l.step.Scale, own))
			depth++
		}
		columns = append(columns, own...)
	}
	if !isSequence(columns, fork.width) {
		fork = fork.then(step.Step{Kind: step.Pick, Columns: columns})
	}
	for _, layer := range slices.Backward(layers) {
		fork = fork.then(layer)
	}
	return fork
}
