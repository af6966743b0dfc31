package onnx

import (
	"cmp"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/step"
)

// matrix reads a constant of up to two axes, or its transpose, without a copy.
type matrix struct {
	*value
	rows, cols, rowStride, colStride int
}

func asMatrix(v *value, rows, cols int) matrix {
	v.requireNumbers()
	if v.size() == 0 || v.size() != rows*cols || v.batch.size != 0 {
		refuse("weights of shape %v are not one matrix", v.shape)
	}
	return matrix{v, rows, cols, cols, 1}
}

func (m matrix) transposed(yes bool) matrix {
	if yes {
		return matrix{m.value, m.cols, m.rows, m.colStride, m.rowStride}
	}
	return m
}

// dense multiplies rows by alpha·w, which has a row for each of their columns.
func dense(x *value, w matrix, alpha float64) *link {
	if w.rows != requireRows(x).size() {
		refuse("a row of %d values meets weights for %d", x.size(), w.rows)
	}
	const band = 16 // rows copied together, so that a transposing copy uses whole cache lines
	weights := make([]float32, w.size())
	for first := 0; first < w.rows; first += band {
		for left := 0; left < w.cols; left += band {
			for i := first; i < min(first+band, w.rows); i++ {
				row := weights[i*w.cols:][left:min(left+band, w.cols)]
				for j := range row {
					row[j] = float32(alpha * w.at(i*w.rowStride+(left+j)*w.colStride))
				}
			}
		}
	}
	return x.link.then(step.Step{Kind: step.Dense, Weights: weights, Bias: make([]float32, w.cols)})
}

func (n *node) matMul() *value {
	a, b := n.in(0), n.in(1)
	if a.rank() == 0 || b.rank() == 0 {
		refuse("an operand is a scalar")
	}
	// A vector stands for a matrix of one row on the left, or one column on the right.
	left, right := a, b
	if a.rank() == 1 {
		left = a.withAxes([]int{0})
	}
	if b.rank() == 1 {
		right = b.withAxes([]int{1})
	}
	y := n.multiply(left, right, false, false, 1)
	if a.rank() == 1 {
		y = y.withoutAxes([]int{-2})
	}
	if b.rank() == 1 {
		y = y.withoutAxes([]int{-1})
	}
	return y
}

func (n *node) gemm() *value {
	a, b := n.in(0), n.in(1)
	if a.rank() != 2 && n.opset < 7 { // PyTorch 0.3 and Caffe2 left the flattening to Gemm
		a = flattened(a, 1)
	}
	if a.rank() != 2 || b.rank() != 2 {
		refuse("its operands have shapes %v and %v, and must be matrices", a.shape, b.shape)
	}
	y := n.multiply(a, b, n.int("transA", 0) != 0, n.int("transB", 0) != 0, n.float("alpha", 1))
	c := n.optional(2)
	if c == nil {
		return y
	}
	if beta := n.float("beta", 1); beta != 1 {
		c = n.combine("Mul", c, number(beta))
	}
	if y.link == nil || c.link != nil {
		return n.combine("Add", y, c)
	}
	y.link.step.Bias = narrow(n.perColumn(c, y))
	return y
}

// multiply returns alpha·a·b, for operands of at least two axes.
func (n *node) multiply(a, b *value, transposeA, transposeB bool, alpha float64) *value {
	lastTwo := func(v *value) matrix { return asMatrix(v, v.shape[v.rank()-2], v.shape[v.rank()-1]) }
	x, w, transposeX, transposeW, axis := a, b, transposeA, transposeB, -1
	switch {
	case a.link != nil && b.link != nil:
		refuse("a product of two tensors that both depend on the input is %w", errUnsupported)
	case a.link == nil && b.link == nil:
		y := n.multiplyConstants(lastTwo(a).transposed(transposeA), lastTwo(b).transposed(transposeB), alpha)
		return y.padded(max(a.rank(), b.rank()))
	case b.link != nil: // the rows are the columns of b
		x, w, transposeX, transposeW, axis = b, a, transposeB, !transposeA, -2
	}
	if transposeX {
		x = n.permute(x, []int{1, 0})
	}
	x = x.padded(w.rank())
	x.requireWholeRow(axis, axis)
	y := x.with(dense(x, lastTwo(w).transposed(transposeW), alpha))
	return y.resized(x.axis(axis), y.link.width)
}

func (n *node) multiplyConstants(a, b matrix, alpha float64) *value {
	if a.cols != b.rows || !a.dataType.isFloat() {
		refuse("cannot multiply constants of shapes %v and %v", a.shape, b.shape)
	}
	n.spend(product([]int{a.rows, b.cols, 1 + a.cols/16}))
	return constant(a.dataType, generate(a.rows*b.cols, func(i int) float64 {
		sum := 0.0
		for k := range a.cols {
			sum += float64(a.at(i/b.cols*a.rowStride+k*a.colStride) * b.at(k*b.rowStride+i%b.cols*b.colStride))
		}
		return a.dataType.round(alpha * sum)
	}), a.rows, b.cols)
}

// conv takes the one convolution that is a dense layer, and is how MATLAB
// writes those: a kernel as large as its unpadded input.
func (n *node) conv() *value {
	x, w := n.data(), n.in(1)
	padding := n.text("auto_pad", "NOTSET")
	if x.rank() < 3 || w.rank() != x.rank() || x.shape[0] != 1 || !slices.Equal(x.shape[1:], w.shape[1:]) ||
		n.int("group", 1) != 1 || !all(intsOr(n.setting("pads"), nil), 0) || !all(intsOr(n.setting("dilations"), nil), 1) ||
		padding != "NOTSET" && padding != "VALID" && !all(w.shape[2:], 1) {
		refuse("a convolution is %w, unless its kernel covers the whole input", errUnsupported)
	}
	x.requireWholeRow(1, -1)
	y := x.with(dense(x, asMatrix(w, w.shape[0], x.size()).transposed(true), 1))
	y = y.reshaped(ones(x.rank()), x.batch).resized(1, y.link.width)
	if bias := n.optional(2); bias != nil {
		y.link.step.Bias = narrow(n.perColumn(bias.alignedAt(1, y.rank()), y))
	}
	return y
}

func (n *node) batchNorm() *value {
	n.requireInference(n.int("training_mode", 0) != 0 || !all(n.outputs[1:], ""))
	x := n.data()
	perChannel := func(i int) []float64 { return n.perColumn(n.in(i).alignedAt(min(1, x.rank()-1), x.rank()), x) }
	gain, bias, mean, variance := perChannel(1), perChannel(2), perChannel(3), perChannel(4)
	epsilon := n.float("epsilon", 1e-5)
	x = n.shifted(x, mean, -1)
	x = n.scaled(x, generate(len(gain), func(j int) float64 { return gain[j] / math.Sqrt(variance[j]+epsilon) }))
	return n.shifted(x, bias, 1)
}

func (n *node) requireInference(training bool) {
	if training || n.opset < 7 && n.int("is_test", 0) == 0 {
		refuse("it is in training mode: export the model in evaluation mode")
	}
}

func (n *node) layerNorm() *value {
	x := n.data()
	x.requireWholeRow(n.int("axis", -1), -1)
	return x.then(step.Step{Kind: step.LayerNorm, Epsilon: float32(n.float("epsilon", 1e-5)),
		Scale: narrow(n.perColumn(n.in(1), x)), Bias: narrow(n.perColumn(cmp.Or(n.optional(2), number(0)), x))})
}

func (n *node) scaler() *value {
	x := convert(n.in(0), typeFloat)
	offset, scale := cmp.Or(n.setting("offset"), number(0)), cmp.Or(n.setting("scale"), number(1))
	if offset.size() > 1 || scale.size() > 1 {
		x.requireWholeRow(-1, -1)
	}
	return n.combine("Mul", n.combine("Sub", x, offset), scale)
}
