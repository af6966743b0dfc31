package graph

import (
	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/mat"
)

// This file has the functions that only training runs.

// runDense serves training, where weights change with each step, so that packing them would not pay.
// If one is not finite the epoch fails anyway, so zeros in x may be skipped.
func runDense(n *Node, dst, x, _ Rows, rows int) error {
	options := mat.Options{Bias: n.Bias, ReLU: n.relu, FiniteB: true}
	mat.MulWith(matrix(dst, rows, n.Width), matrix(x, rows, n.inWidth), n.WeightMatrix(), options)
	return nil
}

func runDenseGrad(n *Node, dst, dy, _ Rows, rows int) error {
	options := mat.Options{TransB: true, FiniteB: true}
	mat.MulWith(matrix(dst, rows, n.Width), matrix(dy, rows, n.inWidth), n.WeightMatrix(), options)
	return nil
}

func runLayerNormGrad(n *Node, dst, x, dy Rows, rows int) error {
	for i := range rows {
		copy(row(dst, i, n.Width), row(dy, i, n.Width))
		elementwise.LayerNormBackward(row(dst, i, n.Width), row(x, i, n.Width), n.Epsilon)
	}
	return nil
}

func runScatter(n *Node, dst, dy, _ Rows, rows int) error {
	for i := range rows {
		to := row(dst, i, n.Width)
		clear(to)
		for j, v := range row(dy, i, len(n.Columns)) {
			to[n.Columns[j]] += v
		}
	}
	return nil
}

func runDropout(n *Node, dst, x, rowKeys Rows, rows int) error {
	together := 1
	if dst.Stride == n.Width && x.Stride == n.Width {
		together = rows
	}
	for i := 0; i < rows; i += together {
		size := together * n.Width
		elementwise.Dropout(row(dst, i, size), row(x, i, size), n.Values, row(rowKeys, i, together), n.Dropout)
	}
	return nil
}
