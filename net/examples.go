package net

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/mat"
)

// examples are the rows of the caller's matrices that count. The other rows are never read.
type examples struct {
	x, y         mat.Matrix
	xName, yName string    // for errors
	rows         []int32   // in rising order
	weights      []float32 // nil, or one for each row of x
}

// only returns the same examples with another list of rows.
func (e examples) only(rows []int32) examples {
	e.rows = rows
	return e
}

// newExamples lists the rows of e whose weight is above 0, and checks all but their values
// in x. Class weights, if there are any, are multiplied into the weights of the result.
func newExamples(ctx context.Context, inputs int, o *objective, e examples, classWeights []float32) (examples, error) {
	if err := checkMatrices(e.xName, e.x, e.yName, e.y); err != nil {
		return e, err
	}
	switch {
	case e.x.Rows < 1 || e.x.Rows > math.MaxInt32:
		return e, fmt.Errorf("net: %s has %d rows: it needs 1 to %d", e.xName, e.x.Rows, math.MaxInt32)
	case e.x.Cols != inputs:
		return e, fmt.Errorf("net: %s has %d columns, and the model takes %d inputs", e.xName, e.x.Cols, inputs)
	case len(e.weights) != 0 && len(e.weights) != e.x.Rows:
		return e, fmt.Errorf("net: %d SampleWeights for %d rows", len(e.weights), e.x.Rows)
	}
	rows := make([]int32, 0, e.x.Rows)
	for row := range int32(e.x.Rows) {
		if row%pollValues == 0 && ctx.Err() != nil {
			return e, ctx.Err()
		}
		if w := e.weight(row); !isWeight(w) {
			return e, weightError("SampleWeights", int(row), w)
		} else if w > 0 {
			rows = append(rows, row)
		}
	}
	if e.rows = rows; len(rows) == 0 {
		return e, errors.New("net: SampleWeights are all 0, so nothing would be learnt")
	}
	if err := o.checkTargets(ctx, e.yName, e.y, e.rows); err != nil || len(classWeights) == 0 {
		return e, err
	}
	return e.withClassWeights(ctx, o, classWeights)
}

func (e *examples) weight(row int32) float32 {
	if len(e.weights) == 0 {
		return 1
	}
	return e.weights[row]
}

func (e examples) withClassWeights(ctx context.Context, o *objective, classWeights []float32) (examples, error) {
	weights, rows := make([]float32, e.x.Rows), e.rows[:0]
	err := eachBlock(ctx, e.rows, e.y.Cols, func(block []int32) error {
		for _, row := range block {
			weights[row] = e.weight(row) * classWeights[o.classOf(e.y.Row(int(row)))]
			if weights[row] > 0 {
				rows = append(rows, row)
			}
		}
		return nil
	})
	if err == nil && len(rows) == 0 {
		err = fmt.Errorf("net: ClassWeights leave no row of %s with a weight above 0", e.xName)
	}
	e.weights, e.rows = weights, rows
	return e, err
}

// pollValues is about how many values are read between two looks at the context.
const pollValues = 1 << 16

// eachBlock calls visit on successive parts of rows, which are cols values wide, until it fails or ctx is done.
func eachBlock(ctx context.Context, rows []int32, cols int, visit func(block []int32) error) error {
	for block := range slices.Chunk(rows, max(pollValues/cols, 1)) {
		if err := cmp.Or(ctx.Err(), visit(block)); err != nil {
			return err
		}
	}
	return nil
}

// gather copies some rows of m. If m is too large for the cache, each copy also fetches a later row.
func gather(dst []float32, m mat.Matrix, rows []int32) {
	if m.Cols == 1 {
		for i, row := range rows {
			dst[i] = m.Data[int(row)*m.Stride]
		}
		return
	}
	if len(m.Data) <= maxGathered || m.Cols > isa.Span {
		for i, row := range rows {
			copy(dst[i*m.Cols:], m.Data[int(row)*m.Stride:][:m.Cols])
		}
		return
	}
	const aheadFloats = 1024
	ahead := min(aheadFloats/m.Cols, 16) + 1
	for i, row := range rows {
		later := rows[min(i+ahead, len(rows)-1)]
		elementwise.CopyAhead(dst[i*m.Cols:][:m.Cols], m.Row(int(row)), m.Row(int(later)))
	}
}
