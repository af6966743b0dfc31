package net

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/mat"
)

func isWeight(w float32) bool { return w >= 0 && w <= math.MaxFloat32 }

func weightError(name string, index int, w float32) error {
	return fmt.Errorf("net: %s[%d] is %v: it must be finite and not negative", name, index, w)
}

func (o *objective) checkClassWeights(weights []float32) error {
	switch classes := max(o.width, 2); {
	case len(weights) == 0:
		return nil
	case !o.classifies || o.loss == BinaryCrossEntropy && o.width > 1:
		return errors.New("net: ClassWeights need each row to have one class: use SampleWeights")
	case len(weights) != classes:
		return fmt.Errorf("net: %d ClassWeights for %d classes", len(weights), classes)
	}
	for class, w := range weights {
		if !isWeight(w) {
			return weightError("ClassWeights", class, w)
		}
	}
	if slices.Max(weights) == 0 {
		return errors.New("net: ClassWeights are all 0, so nothing would be learnt")
	}
	return nil
}

// checkTargets names the first target in the given rows that the loss cannot take.
func (o *objective) checkTargets(ctx context.Context, name string, y mat.Matrix, rows []int32) error {
	if y.Cols == 1 && o.width > 1 && !o.takesIndices(1) {
		return fmt.Errorf("net: %s has 1 column, and %v reads %d outputs: class indices need Softmax last, or CrossEntropyOfLogits", name, o.loss, o.width)
	}
	if y.Cols != o.width && !o.takesIndices(y.Cols) {
		return fmt.Errorf("net: %s has %d columns, and the loss reads %d outputs", name, y.Cols, o.width)
	}
	if err := checkFinite(ctx, name, y, rows); err != nil || o.loss == Quadratic {
		return err
	}
	return eachBlock(ctx, rows, y.Cols, func(block []int32) error {
		for _, row := range block {
			if err := o.checkClassTarget(name, row, y.Data[int(row)*y.Stride:][:y.Cols]); err != nil {
				return err
			}
		}
		return nil
	})
}

// checkClassTarget checks one finite row of targets for a cross-entropy.
func (o *objective) checkClassTarget(name string, row int32, target []float32) error {
	if o.takesIndices(len(target)) {
		if v := target[0]; v < 0 || v >= float32(o.width) || v != float32(int(v)) {
			return fmt.Errorf("net: %s has %v at row %d, column 0: a class index is a whole number from 0 to %d", name, v, row, o.width-1)
		}
		return nil
	}
	var sum float64
	for j, v := range target {
		if v < 0 || v > 1 {
			return fmt.Errorf("net: %s has %v at row %d, column %d: %v takes targets from 0 to 1", name, v, row, j, o.loss)
		}
		sum += float64(v)
	}
	if o.loss == CrossEntropy && math.Abs(sum-1) > 0.01 {
		return fmt.Errorf("net: row %d of %s adds up to %v: CrossEntropy takes rows that add up to 1, or one column of class indices", row, name, float32(sum))
	}
	return nil
}

// allFinite uses that x − x is 0 for a finite x, and otherwise NaN.
func allFinite(values []float32) bool { return mat.SquaredDistance(values, values) == 0 }

// checkInputs is checkFinite for rows of inputs. A model that fills in missing values may be given NaN.
func (o *objective) checkInputs(ctx context.Context, e examples) error {
	if o.fillsNaN {
		return nil
	}
	return checkFinite(ctx, e.xName, e.x, e.rows)
}

// checkFinite names the first NaN or infinity in the given rows of m, which are in rising order.
func checkFinite(ctx context.Context, name string, m mat.Matrix, rows []int32) error {
	return eachBlock(ctx, rows, m.Cols, func(block []int32) error {
		first, end := int(block[0]), int(block[len(block)-1])+1
		if m.Stride == m.Cols && end-first == len(block) && allFinite(m.Data[first*m.Cols:end*m.Cols]) {
			return nil
		}
		for _, row := range block {
			if values := m.Row(int(row)); !allFinite(values) {
				j := stats.FirstNotFinite(values)
				return fmt.Errorf("net: %s has %v at row %d, column %d", name, values[j], row, j)
			}
		}
		return nil
	})
}
