package onnx

import (
	"slices"

	"github.com/simdml/simdml/internal/step"
)

// matchLayerNorm recognises a layer norm written out, as it is before opset
// 17 and by Keras. It returns nil for anything else.
func matchLayerNorm(l *link) *link {
	normalise := func(x *link, epsilon float32, scale, bias []float32) *link {
		if scale == nil {
			scale = slices.Repeat([]float32{1}, x.width)
		}
		if bias == nil {
			bias = make([]float32, x.width)
		}
		if len(scale) != x.width || len(bias) != x.width || l.width != x.width {
			return nil
		}
		return x.then(step.Step{Kind: step.LayerNorm, Epsilon: epsilon, Scale: scale, Bias: bias})
	}
	if x := centred(l.from); x != nil { // (x − mean) / spread
		divisor := l.other
		if l.operator == "Mul" {
			divisor = operandOf("Reciprocal", l.other)
		}
		if epsilon, ok := isSpread(divisor, x); ok && (l.operator == "Div" || l.operator == "Mul") {
			return normalise(x, epsilon, nil, nil)
		}
	}
	if l.operator != "Add" || l.from.operator != "Mul" {
		return nil
	}
	// x·factor + (−mean·factor + bias), where factor is scale / spread.
	// TensorFlow's bias − mean·factor comes here as (mean·factor − bias)·−1.
	x, factor := l.from.from, l.from.other
	offset, outerSign := withoutScale(l.other)
	if !all(outerSign, -1) {
		offset, outerSign = l.other, nil
	}
	offset, bias := withoutShift(offset)
	offset = unstretched(offset)
	if offset.operator != "Mul" || unstretched(offset.other) != unstretched(factor) {
		return nil
	}
	mean, sign := withoutScale(unstretched(offset.from))
	inverse, scale := withoutScale(factor)
	if outerSign != nil {
		if sign != nil || bias == nil {
			return nil
		}
		sign, bias = outerSign, generate(len(bias), func(j int) float32 { return -bias[j] })
	}
	epsilon, ok := isSpread(operandOf("Reciprocal", inverse), x)
	if !ok || sign == nil || !all(sign, -1) || operandOf("ReduceMean", mean) != x {
		return nil
	}
	return normalise(x, epsilon, scale, bias)
}

// unstretched undoes the broadcast of a single column.
func unstretched(l *link) *link {
	if l != nil && l.is(step.Pick) && l.from.width == 1 {
		return l.from
	}
	return l
}

// operandOf returns x if l is operator(x), or else nil.
func operandOf(operator string, l *link) *link {
	if l = unstretched(l); l != nil && l.operator == operator {
		return l.from
	}
	return nil
}

func withoutShift(l *link) (*link, []float32) {
	if l != nil && l.is(step.Affine) && all(l.step.Scale, 1) {
		return l.from, l.step.Shift
	}
	return l, nil
}

func withoutScale(l *link) (*link, []float32) {
	if l.is(step.Affine) && all(l.step.Shift, 0) {
		return l.from, l.step.Scale
	}
	return l, nil
}

// centred returns x if l is x − mean(x), or else nil.
func centred(l *link) *link {
	if l != nil && l.operator == "Sub" && operandOf("ReduceMean", l.other) == l.from {
		return l.from
	}
	return nil
}

// squared returns x if l is x·x, or else nil.
func squared(l *link) *link {
	if l != nil && l.operator == "Mul" && l.from == l.other {
		return l.from
	}
	return nil
}

// isSpread reports whether l is √(variance(x) + epsilon).
func isSpread(l, x *link) (epsilon float32, ok bool) {
	variance, shift := withoutShift(operandOf("Sqrt", l))
	if shift != nil {
		epsilon = shift[0]
	}
	if variance, shift = withoutShift(variance); shift != nil { // a float64 takes two steps
		epsilon += shift[0]
	}
	if variance == nil || variance.width != 1 {
		return 0, false
	}
	if variance.operator == "Sub" { // mean(x²) − mean(x)²
		return epsilon, squared(operandOf("ReduceMean", variance.from)) == x && operandOf("ReduceMean", squared(variance.other)) == x
	}
	return epsilon, centred(squared(operandOf("ReduceMean", variance))) == x
}
