package rewrite

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/quant"
)

// An importer spells a quantised layer out in float32: the rounding of the inputs, and a Dense node.
// This file finds those that the int8 kernels compute exactly. Any others run as they are.

// The least magnitude of a row under quant.Symmetric, and the least scale under quant.Dynamic.
const (
	LeastMagnitude = 0x1p-119
	LeastScale     = 0x1p-126
)

func int8Formulas() []formula {
	const layer, scales, inputScale, steps = varA, varB, varC, varD
	x := argument
	dense := func(p pattern) pattern { return named(layer, op(graph.Dense, p)) }
	round := func(p pattern) pattern { return op(graph.Round, p) }
	addLayer := func(m match, input quant.Input) int {
		n := m.node(layer)
		unitScales := m.node(scales).Values
		if !all(n.Bias, 0) {
			return noMatch
		}
		// The kernels can multiply each input by a factor as they round it.
		if before := m.node(varX); before.Op == graph.Mul {
			if factors := &m.Nodes[before.In[1]]; factors.Op == graph.Constant && slices.Min(factors.Values) >= 0 && suitsAffine(factors.Values) {
				if m.bind(varX, before.In[0]); !all(factors.Values, 1) {
					input.Factors = factors.Values
				}
			}
		}
		return addInt8(m, input, repeat(1, n.Width), slices.Repeat(unitScales, n.Width/len(unitScales)), nil)
	}

	// ONNX's DynamicQuantizeLinear.
	reach := func(p pattern) pattern { return op(graph.RowMax, call(elementwise.ReLU, p)) }
	rangeScale := named(inputScale, clip(LeastScale, float32(math.Inf(1)), div(add(reach(x), reach(negative(x))), number(255))))
	zero := spread(round(div(reach(negative(x)), rangeScale)))
	dynamic := sub(clip(0, 255, op(graph.Add, round(div(x, spread(rangeScale))), zero)), zero)
	bothScales := oneOf(mul(spread(rangeScale), vector(scales)), spread(mul(rangeScale, vector(scales))))

	// What Save writes for quant.Symmetric.
	magnitude := clip(LeastMagnitude, float32(math.Inf(1)), op(graph.RowMax, call(elementwise.Abs, x)))
	symmetric := clip(-128, 127, round(div(op(graph.Mul, x, spread(div(number(127), magnitude))), number(1))))

	clippedSteps := named(steps, op(graph.Clip, round(anything)))
	return []formula{
		// Dequantising takes off the zero point that quantising added.
		{sub(op(graph.Add, clippedSteps, vector(varA)), vector(varA)), func(m match) int { return m.index(steps) }},
		{dense(mul(named(steps, op(graph.Clip, round(div(x, scalar(inputScale))))), scalar(inputScale))), func(m match) int {
			return staticInt8(m, m.node(steps), m.first(inputScale))
		}},
		{mul(dense(dynamic), bothScales), func(m match) int { return addLayer(m, quant.Input{Scheme: quant.Dynamic}) }},
		{mul(mul(dense(symmetric), vector(scales)), spread(mul(magnitude, number(1.0/127)))), func(m match) int {
			return addLayer(m, quant.Input{Scheme: quant.Symmetric})
		}},
		{add(named(layer, op(graph.Int8Dense)), vector(varB)), func(m match) int {
			biased := *m.node(layer).Int8
			if biased.Bias != nil {
				return noMatch
			}
			biased.Bias = m.node(varB).Values
			return addIfValid(m.Graph, graph.Node{Op: graph.Int8Dense, Int8: &biased}, m.node(layer).In[0])
		}},
	}
}

// staticInt8 replaces a Dense node whose inputs are whole multiples of scale, within the bounds of clip.
// It needs to know the steps of the weights too, which an importer leaves in the Dense node's Scale.
func staticInt8(m match, clip *graph.Node, scale float32) int {
	n, low, high := m.node(varA), clip.Low[0], clip.High[0]
	isSmall := func(v float32) bool { return v >= 0 && v <= 255 && v == float32(int32(v)) }
	if n.Scale == nil || !all(clip.Low, low) || !all(clip.High, high) || !isSmall(-low) || !isSmall(high) {
		return noMatch
	}
	var bias []float32
	if !all(n.Bias, 0) {
		bias = n.Bias
	}
	return addInt8(m, quant.Input{Scheme: quant.Static, Scale: scale, Zero: int32(-low), Max: int32(high - low)}, n.Scale, n.Scale, bias)
}

// addInt8 adds an Int8Dense node on varX for the Dense node varA. The weights of each unit must be whole
// multiples of its step, and span at most 255 steps. A unit has a zero point only if it needs one.
func addInt8(m match, input quant.Input, steps, scales, bias []float32) int {
	n := m.node(varA)
	d := &quant.Dense{Inputs: m.InWidth(n), Units: n.Width, Scales: scales, Bias: bias, Input: input}
	counts, low, high := make([]int16, len(n.Weights)), make([]int16, d.Units), make([]int16, d.Units)
	for i, w := range n.Weights {
		j := i % d.Units
		if count := float32(math.RoundToEven(float64(w / steps[j]))); count >= -255 && count <= 255 && count*steps[j] == w {
			counts[i] = int16(count)
		} else if w != 0 {
			return noMatch
		}
		low[j], high[j] = min(low[j], counts[i]), max(high[j], counts[i])
	}
	zeros := make([]int8, d.Units)
	for j := range zeros {
		if high[j]-low[j] > 255 {
			return noMatch
		}
		if zeros[j] = int8(max(math.MinInt8-low[j], min(math.MaxInt8-high[j], 0))); zeros[j] != 0 {
			d.Zeros = zeros
		}
	}
	d.Weights = make([]int8, len(counts))
	for i, count := range counts {
		d.Weights[i] = int8(count + int16(zeros[i%d.Units]))
	}
	return addIfValid(m.Graph, graph.Node{Op: graph.Int8Dense, Int8: d}, m.index(varX))
}
