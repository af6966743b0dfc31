package onnx

import (
	"slices"
	"strings"

	"github.com/simdml/simdml/internal/graph"
)

// denseLayer returns a Dense node with no bias, whose weights are alpha times the constant matrix w. If
// transposed, w has a row for each unit, and not for each input.
func denseLayer(w *value, transposed bool, alpha float64) graph.Node {
	layer, units := graph.Node{Op: graph.Dense}, w.shape[1]
	if transposed {
		layer.Weights, units = transposedWeights(w), w.shape[0]
	} else {
		layer.Weights = w.float32s()
	}
	layer.Bias = make([]float32, units)
	for i := 0; alpha != 1 && i < len(layer.Weights); i++ {
		layer.Weights[i] *= float32(alpha)
	}
	if steps := w.gridSteps; len(steps) == 1 || len(steps) == units { // package rewrite needs the scales to make an int8 layer
		layer.Scale = generate(units, func(j int) float32 { return float32(alpha * steps[j%len(steps)]) })
	}
	return layer
}

// transposedWeights copies a constant matrix a band of rows at a time, so that it writes whole cache lines.
func transposedWeights(w *value) []float32 {
	const band = 16
	w.requireNumbers()
	rows, columns := w.shape[0], w.shape[1]
	weights, buffer := make([]float32, w.size()), make([]float32, min(band, rows)*columns)
	for first := 0; first < rows && columns > 0; first += band {
		count := min(band, rows-first)
		source := w.copyTo(buffer[:count*columns], first*columns)
		for j := range columns {
			run := weights[j*rows+first:][:count]
			for i := range run {
				run[i] = source[i*columns+j]
			}
		}
	}
	return weights
}

// dense applies a layer to a vector.
func (m *importer) dense(layer graph.Node, x *value) *value {
	units := len(layer.Bias)
	if x.size()*units != len(layer.Weights) || units == 0 {
		refuse("a row of %d values meets weights for %d", x.size(), len(layer.Weights)/max(units, 1))
	}
	if x.computed {
		m.spend(len(layer.Weights) / 4) // each step gets its own copy
		return x.with(m.emit(layer, x)).resized(0, units)
	}
	m.spend(units + len(layer.Weights)/16)
	sums := mapped(layer.Bias, func(b float32) float64 { return float64(b) })
	for i, v := range x.floats() {
		for j, w := range layer.Weights[i*units:][:units] {
			sums[j] += float64(v * float64(w))
		}
	}
	return constant(x.dataType, mapped(sums, x.dataType.round), units)
}

// applyLayer applies a layer along the last axis.
func (m *importer) applyLayer(layer graph.Node, x *value) *value {
	return m.eachVector(x, []int{-1}, func(vector *value) *value { return m.dense(layer, vector) })
}

func (n *node) matMul() *value { return n.multiply(n.in(0), n.in(1)) }

// multiply is NumPy's matmul.
func (m *importer) multiply(a, b *value) *value {
	switch {
	case a.rank() == 0 || b.rank() == 0 || a.size() == 0 || b.size() == 0:
		refuse("an operand is a scalar, or empty")
	case a.rank() == 1: // a vector stands for a matrix of one row on the left, or one column on the right
		y := m.multiply(a.withAxis(0), b)
		return y.withoutAxes(-min(2, b.rank()))
	case b.rank() == 1:
		return m.multiply(a, b.withAxis(1)).withoutAxes(-1)
	case !a.computed && b.computed && a.batch.size == 0:
		return m.swapLastAxes(m.multiply(m.swapLastAxes(b), m.swapLastAxes(a)))
	case b.computed || b.batch.size != 0: // dot products, as between two embeddings
		if a.shape[a.rowAxis(-1)] != b.shape[b.rowAxis(-2)] {
			refuse("cannot multiply shapes %v and %v", a.dims(), b.dims())
		}
		products := m.mul(a.withAxis(-2), m.swapLastAxes(b).withAxis(-3))
		return m.reduce(graph.Add, products, []int{-1}).withoutAxes(-1)
	}
	if b.rank() == 2 {
		return m.applyLayer(denseLayer(b, false, 1), a)
	}
	// b is a stack of matrices. Each vector of a meets the matrix at its own place.
	matrix := b.shape[b.rank()-2:]
	layers := generate(b.size()/product(matrix), func(i int) graph.Node {
		return denseLayer(m.section(b, i*product(matrix), product(matrix)).reshaped(matrix, batch{}), false, 1)
	})
	stack := counting(len(layers)).shapedLike(b.resized(b.axis(-1), 1).resized(b.axis(-2), 1))
	a = m.stretch(a, commonShape(a, stack))
	places := m.stretch(stack, a.resized(a.rowAxis(-1), 1)).ints()
	return m.eachVector(a, []int{-1}, func(vector *value) *value {
		layer := layers[places[0]]
		places = places[1:]
		return m.dense(layer, vector)
	})
}

func (m *importer) swapLastAxes(x *value) *value {
	return m.permute(x, append(sequence(x.rank()-2), x.rank()-1, x.rank()-2))
}

func (n *node) gemm() *value {
	c := n.optional(2)
	if beta := n.float("beta", 1); c != nil && beta != 1 {
		c = n.mul(c, number(beta))
	}
	return n.generalProduct(n.in(0), n.in(1), c)
}

// generalProduct returns alpha·a·b + c, where c may be nil, as the attributes of a Gemm say.
func (n *node) generalProduct(a, b, c *value) (y *value) {
	if a.rank() != 2 && n.opset < 7 { // PyTorch 0.3 and Caffe2 left the flattening to Gemm
		a = flattened(a, 1)
	}
	if a.rank() != 2 || b.rank() != 2 {
		refuse("its operands have shapes %v and %v, and must be matrices", a.shape, b.shape)
	}
	if n.flag("transA") {
		a = n.swapLastAxes(a)
	}
	if a.computed && !b.computed && b.batch.size == 0 {
		layer := denseLayer(b, n.flag("transB"), n.float("alpha", 1))
		if c != nil && !c.computed && c.size() == len(layer.Bias) && c.rank() > 0 && c.shape[c.rank()-1] == c.size() && c.isFinite() {
			layer.Bias, c = c.float32s(), nil
		}
		y = n.applyLayer(layer, a)
	} else {
		if n.flag("transB") {
			b = n.swapLastAxes(b)
		}
		y = n.mul(n.multiply(a, b), number(n.float("alpha", 1)))
	}
	if c != nil {
		return n.add(y, c)
	}
	return y
}

// conv takes the convolutions that are dense layers: a kernel as large as its unpadded input, which is
// how MATLAB writes them, and a kernel of size 1.
func (n *node) conv() *value {
	x, w := n.in(0), n.in(1)
	if x.rank() < 3 || w.rank() != x.rank() || w.size() == 0 {
		refuse("its input of shape %v does not fit its weights of shape %v", x.dims(), w.shape)
	}
	hasUnitKernel := all(w.shape[2:], 1)
	isPointwise := hasUnitKernel && all(intsOr(n.setting("strides"), nil), 1)
	padding := n.text("auto_pad", "NOTSET")
	isPadded := !all(intsOr(n.setting("pads"), nil), 0) || strings.HasPrefix(padding, "SAME") && !hasUnitKernel
	isPlain := !isPadded && n.int("group", 1) == 1 && all(intsOr(n.setting("dilations"), nil), 1)
	if !isPlain || !isPointwise && !slices.Equal(x.shape[1:], w.shape[1:]) {
		refuseOperator(n.operator)
	}
	axes := x.axesFrom(1)
	if isPointwise {
		axes = axes[:1]
	}
	layer := denseLayer(flattened(w, 1), true, 1)
	y := n.eachVector(x, axes, func(vector *value) *value { return n.dense(layer, vector) })
	if !isPointwise {
		y = y.reshaped(slices.Concat([]int{x.shape[0], len(layer.Bias)}, ones(x.rank()-2)), x.batch)
	}
	return n.add(y, n.inOr(2, 0).alignedAt(1, y.rank()))
}
