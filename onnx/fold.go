package onnx

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/step"
)

// maxOffset bounds the constant term of a folded step. Folding rounds that
// term, and when it is large (a mean of 1e6 over a spread of 1) the input
// cancels it and leaves mostly the rounding error. Such steps stay apart. So
// does a shift before a dense layer, since the spread of its input is unknown.
const maxOffset = 16

// pairUp makes one step of each shift and the scale after it, which changes no bit.
func pairUp(steps []step.Step) []step.Step {
	return mergeBackward(steps, func(a, b step.Step) (step.Step, bool) {
		ok := a.Kind == step.Affine && b.Kind == step.Affine && all(a.Scale, 1) && all(b.Shift, 0)
		return step.Step{Kind: step.Affine, Shift: a.Shift, Scale: b.Scale}, ok
	})
}

// fold merges the steps that can be merged without losing accuracy.
func fold(steps []step.Step) []step.Step {
	steps = mergeBackward(steps, mergePair)
	var folded []step.Step
	for len(steps) > 0 {
		s, used := steps[0], 0
		if s.Kind == step.Dense {
			s, used = absorb(s, steps[1:])
		}
		folded, steps = append(folded, s), steps[1+used:]
	}
	return folded
}

// mergeBackward starts at the end, so that a shift is judged together with
// the scales that will magnify its error. It drops steps that do nothing.
func mergeBackward(steps []step.Step, merge func(a, b step.Step) (step.Step, bool)) []step.Step {
	var kept []step.Step
	for _, s := range slices.Backward(steps) {
		if last := len(kept) - 1; last >= 0 {
			if merged, ok := merge(s, kept[last]); ok {
				s, kept = merged, kept[:last]
			}
		}
		if s.Kind != step.Affine || !all(s.Shift, 0) || !all(s.Scale, 1) {
			kept = append(kept, s)
		}
	}
	slices.Reverse(kept)
	return kept
}

// mergePair makes one step of two clips, or of two shifts and scales.
func mergePair(a, b step.Step) (step.Step, bool) {
	switch {
	case a.Kind != b.Kind:
	case a.Kind == step.Clip:
		limit := func(x float32) float32 { return min(max(x, b.Min), b.Max) }
		return step.Step{Kind: step.Clip, Min: limit(a.Min), Max: limit(a.Max)}, true
	case a.Kind == step.Affine:
		shift, scale := slices.Clone(a.Shift), slices.Clone(a.Scale)
		for j := range shift {
			s, k := float64(a.Shift[j]), float64(a.Scale[j])*float64(b.Scale[j])
			if b.Shift[j] != 0 {
				if s += float64(b.Shift[j]) / float64(a.Scale[j]); !(math.Abs(s*k) <= maxOffset) {
					return a, false
				}
			}
			if !moderate(k) || !moderate(float64(a.Scale[j])) {
				return a, false
			}
			shift[j], scale[j] = float32(s), float32(k)
		}
		return step.Step{Kind: step.Affine, Shift: shift, Scale: scale}, true
	}
	return a, false
}

// moderate reports whether a factor leaves weights far from overflow and underflow.
func moderate(k float64) bool { return k == 0 || 0x1p-30 < math.Abs(k) && math.Abs(k) < 0x1p30 }

// absorb folds the first of the following steps into a dense layer, and says how many.
func absorb(layer step.Step, following []step.Step) (step.Step, int) {
	units := len(layer.Bias)
	columns, scale := sequence(units), slices.Repeat([]float64{1}, units)
	bias := generate(units, func(j int) float64 { return float64(layer.Bias[j]) })
	used := 0
	for _, s := range following {
		if s.Kind == step.Pick && len(s.Columns) <= len(columns) {
			columns, scale, bias = take(columns, s.Columns), take(scale, s.Columns), take(bias, s.Columns)
		} else if s.Kind == step.Affine {
			newScale := generate(len(scale), func(j int) float64 { return scale[j] * float64(s.Scale[j]) })
			newBias := generate(len(bias), func(j int) float64 { return (bias[j] + float64(s.Shift[j])) * float64(s.Scale[j]) })
			isBias := all(bias, 0) && all(s.Scale, 1) // the Add after a MatMul
			if slices.ContainsFunc(newScale, func(k float64) bool { return !moderate(k) }) ||
				!isBias && slices.ContainsFunc(newBias, func(b float64) bool { return math.Abs(b) > maxOffset }) {
				break
			}
			scale, bias = newScale, newBias
		} else {
			break
		}
		used++
	}
	layer.Bias = narrow(bias)
	if !all(scale, 1) || !isSequence(columns, units) {
		weights := make([]float32, 0, len(layer.Weights)/units*len(columns))
		for row := range slices.Chunk(layer.Weights, units) {
			for j, column := range columns {
				weights = append(weights, float32(float64(row[column])*scale[j]))
			}
		}
		layer.Weights = weights
	}
	return layer, used
}
