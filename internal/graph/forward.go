package graph

import (
	"fmt"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

// This file has the forward pass of each operation that is not an element-wise kernel.

func row(m Rows, i, width int) []float32 { return m.Data[i*m.Stride:][:width] }

func matrix(m Rows, rows, width int) mat.Matrix {
	return mat.Matrix{Rows: rows, Cols: width, Data: m.Data[:(rows-1)*m.Stride+width], Stride: m.Stride}
}

// WeightMatrix returns the Weights of a dense node.
func (n *Node) WeightMatrix() mat.Matrix {
	return mat.View(len(n.Weights)/len(n.Bias), len(n.Bias), n.Weights)
}

func runInt8(n *Node, dst, x, scratch Rows, rows int) error {
	n.packedInt8.Mul(dst.Data, dst.Stride, x.Data, x.Stride, rows, scratch.Data, false)
	return nil
}

func runPick(n *Node, dst, x, _ Rows, rows int) error {
	for i := range rows {
		to, from := row(dst, i, len(n.Columns)), row(x, i, n.inWidth)
		for j, column := range n.Columns {
			to[j] = from[column]
		}
	}
	return nil
}

func runArgMax(n *Node, dst, x, _ Rows, rows int) error {
	for i := range rows {
		values, best := row(x, i, n.inWidth), 0
		for j, v := range values {
			if v > values[best] || v != v {
				best = j
			}
		}
		if dst.Data[i*dst.Stride] = float32(best); values[best] != values[best] {
			dst.Data[i*dst.Stride] = values[best]
		}
	}
	return nil
}

func runLookup(n *Node, dst, x, _ Rows, rows int) error {
	size := len(n.Values) / n.TableWidth
	for i := range rows {
		to := row(dst, i, n.Width)
		for j, v := range row(x, i, n.inWidth) {
			if !(v >= -float32(size) && v < float32(size)) || v != float32(int(v)) {
				return &IndexError{Row: i, input: n.Name, index: v, size: size}
			}
			index := int(v)
			if index < 0 {
				index += size
			}
			mem.Copy(to[j*n.TableWidth:][:n.TableWidth], n.Values[index*n.TableWidth:][:n.TableWidth])
		}
	}
	return nil
}

// IndexError is the error for a row that asks a table for an entry that it does not have.
// No other error can arise while a plan runs.
type IndexError struct {
	Row   int // in the batch
	input string
	index float32
	size  int
}

func (e *IndexError) Error() string {
	if e.size == 1 { // an importer checks categories by looking up 0 for each that it knows
		return fmt.Sprintf("input %q holds a category that the model does not know", e.input)
	}
	return fmt.Sprintf("input %q gives the index %v, and its table takes whole numbers from 0 to %d", e.input, e.index, e.size-1)
}
