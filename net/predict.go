package net

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

var errOverlap = errors.New("net: dst overlaps the input")

// Predict sets dst to the model's outputs for one row. The two must not overlap. A NaN or an overflow
// shows in the outputs, not as an error. The only value that is an error is a bad index into an embedding.
func (m *Model) Predict(dst, row []float32) error {
	p := m.plan()
	if p.Untrained || len(row) != p.Inputs || len(dst) != p.Outputs {
		return checkWidths(p, len(dst), len(row))
	}
	if mem.Overlap(dst, row) {
		return errOverlap
	}
	if err := m.core().Predict(p, dst, row); err != nil {
		return fmt.Errorf("net: %w", err)
	}
	return nil
}

// PredictBatch sets each row of dst to what Predict gives for that row of x.
func (m *Model) PredictBatch(dst, x mat.Matrix) error {
	p := m.plan()
	if dst.Cols != p.Outputs || x.Cols != p.Inputs || dst.Rows != x.Rows || p.Untrained || !valid(&dst) || !valid(&x) {
		return cmp.Or(checkMatrices("dst", dst, "x", x), checkWidths(p, dst.Cols, x.Cols))
	}
	if mem.Overlap(dst.Data, x.Data) && dst.Overlaps(x) {
		return errOverlap
	}
	var err error
	if x.Rows == 1 {
		err = m.core().Predict(p, dst.Data[:dst.Cols], x.Data[:x.Cols])
	} else {
		err = m.core().PredictBatch(p, &dst, &x)
	}
	if err != nil {
		return fmt.Errorf("net: row %d: %w", err.(*graph.IndexError).Row, err)
	}
	return nil
}

func valid(m *mat.Matrix) bool { return mem.Holds(len(m.Data), m.Rows, m.Cols, m.Stride) }

// checkWidths says why p cannot run on rows of these widths, or is nil.
func checkWidths(p *graph.Plan, outputs, inputs int) error {
	switch {
	case p.Untrained:
		return ErrNoWeights
	case outputs != p.Outputs:
		return fmt.Errorf("net: the model gives %d outputs a row, not %d", p.Outputs, outputs)
	case inputs != p.Inputs:
		return fmt.Errorf("net: the model takes %d inputs a row, not %d", p.Inputs, inputs)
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
