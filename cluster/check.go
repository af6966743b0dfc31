package cluster

import (
	"fmt"
	"math"

	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/mat"
)

const (
	// maxCols bounds the length of an assembly call, and keeps the error bounds far below 1.
	maxCols = 1 << 16
	// maxRows leaves room for a row's index, rounded up to a whole chunk, in an int32.
	maxRows = math.MaxInt32 - chunkRows
)

func checkShape(name string, x mat.Matrix) error {
	switch err := x.Check(); {
	case err != nil:
		return fmt.Errorf("cluster: %s: %w", name, err)
	case x.Rows == 0 || x.Cols == 0:
		return fmt.Errorf("cluster: %s: a %d×%d matrix is empty", name, x.Rows, x.Cols)
	case x.Cols > maxCols || x.Rows > maxRows:
		return fmt.Errorf("cluster: %s: a %d×%d matrix is past the limit of %d×%d", name, x.Rows, x.Cols, maxRows, maxCols)
	}
	return nil
}

// checkFinite names the first value of x that is not finite.
func checkFinite(name string, x mat.Matrix) error {
	for i := range x.Rows {
		if l := stats.FirstNotFinite(x.Row(i)); l >= 0 {
			return fmt.Errorf("cluster: %s: row %d, column %d is %v", name, i, l, x.Row(i)[l])
		}
	}
	return nil
}

// checkMatrix is checkShape, then checkFinite.
func checkMatrix(name string, x mat.Matrix) error {
	if err := checkShape(name, x); err != nil {
		return err
	}
	return checkFinite(name, x)
}
