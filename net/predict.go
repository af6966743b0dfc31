package net

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

var errOverlap = errors.New("net: dst overlaps the input")

// Predict sets dst to the model's outputs for one row. The two must not overlap. It
// does not check the values: a NaN or an overflow shows in the outputs, not as an error.
func (m *Model) Predict(dst, row []float32) error {
	p := m.current()
	if p.untrained != nil || len(row) != p.inputs || len(dst) != p.outputs {
		return p.misfit(len(dst), len(row))
	}
	if mem.Overlap(dst, row) {
		return errOverlap
	}
	// A small model would notice the atomic operations of a pool, and even the clearing of too much stack.
	switch {
	case p.widest <= mem.Line:
		var scratch [3 * mem.Line]float32
		p.runRow(dst, row, mem.Align(scratch[:]))
	case p.widest <= 4*mem.Line:
		var scratch [9 * mem.Line]float32
		p.runRow(dst, row, mem.Align(scratch[:]))
	default:
		item := m.borrow(p.rowScratch())
		p.runRow(dst, row, item.Value)
		item.Release()
	}
	return nil
}

// PredictBatch sets each row of dst to what Predict gives for that row of x.
func (m *Model) PredictBatch(dst, x mat.Matrix) error {
	p := m.current()
	if dst.Cols != p.outputs || x.Cols != p.inputs || dst.Rows != x.Rows || p.untrained != nil || !valid(&dst) || !valid(&x) {
		return cmp.Or(checkMatrices("dst", dst, "x", x), p.misfit(dst.Cols, x.Cols))
	}
	if mem.Overlap(dst.Data, x.Data) && dst.Overlaps(x) {
		return errOverlap
	}
	if x.Rows == 1 {
		return m.Predict(dst.Data[:dst.Cols], x.Data[:x.Cols])
	}
	const stackFloats = 16 * mem.Line
	if size := p.blockScratch(x.Rows); size <= stackFloats {
		var scratch [stackFloats + mem.Line]float32
		p.runBatch(&dst, &x, mem.Align(scratch[:])[:size])
	} else {
		item := m.borrow(size)
		p.runBatch(&dst, &x, item.Value[:size])
		item.Release()
	}
	return nil
}

func valid(m *mat.Matrix) bool { return mem.Holds(len(m.Data), m.Rows, m.Cols, m.Stride) }

// Classify returns the class of a row: ClassOf its outputs. Like Predict, it allocates nothing.
func (m *Model) Classify(row []float32) (int, error) {
	p := m.current()
	if err := p.misfit(p.outputs, len(row)); err != nil {
		return 0, err
	}
	item := m.borrow(p.rowScratch())
	defer item.Release()
	outputs := item.Value[2*p.widest:][:p.outputs]
	p.runRow(outputs, row, item.Value)
	return m.ClassOf(outputs)
}

// ClassOf returns the class that a row of the model's outputs stands for: the
// index of the first greatest or, for one sigmoid output, 1 if it is at least
// 0.5 and else 0. Classes has their names.
func (m *Model) ClassOf(outputs []float32) (int, error) {
	p := m.current()
	if err := p.misfit(len(outputs), p.inputs); err != nil {
		return 0, err
	}
	if p.outputs == 1 && activationAt(p.steps, len(p.steps)-1) != Sigmoid {
		return 0, errors.New("net: the model's one output is not a sigmoid, so it has no classes")
	}
	for j, v := range outputs {
		if v != v {
			return 0, fmt.Errorf("net: output %d is NaN, so the row has no class", j)
		}
	}
	return classOf(outputs), nil
}

func classOf(outputs []float32) (class int) {
	if len(outputs) == 1 && outputs[0] >= 0.5 {
		return 1
	}
	for j, v := range outputs {
		if v > outputs[class] {
			class = j
		}
	}
	return class
}

// misfit says why p cannot run on rows of these widths, or is nil.
func (p *program) misfit(outputs, inputs int) error {
	if p.untrained != nil {
		return ErrNoWeights
	}
	if outputs != p.outputs {
		return fmt.Errorf("net: the model gives %d outputs a row, not %d", p.outputs, outputs)
	}
	if inputs != p.inputs {
		return fmt.Errorf("net: the model takes %d inputs a row, not %d", p.inputs, inputs)
	}
	return nil
}

// checkMatrices checks that two matrices are valid and have as many rows.
func checkMatrices(aName string, a mat.Matrix, bName string, b mat.Matrix) error {
	if err := a.Check(); err != nil {
		return fmt.Errorf("net: %s: %w", aName, err)
	}
	if err := b.Check(); err != nil {
		return fmt.Errorf("net: %s: %w", bName, err)
	}
	if a.Rows != b.Rows {
		return fmt.Errorf("net: %s has %d rows and %s has %d", aName, a.Rows, bName, b.Rows)
	}
	return nil
}

// borrow lends at least n aligned values.
func (m *Model) borrow(n int) *mem.Item[[]float32] {
	item := m.scratch.Acquire()
	if len(item.Value) < n {
		item.Value = mem.Aligned(n)
	}
	return item
}
