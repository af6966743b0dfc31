package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/mat"
)

// NearestN sets labels to the len(labels) centroids nearest to row, nearest first and the
// lowest first on a tie, and distances to their distances. distances may be nil.
// For a row that is not finite they are all -1 and NaN, and there is an error.
func (m *Model) NearestN(labels []int32, distances, row []float32) error {
	return m.NearestNBatch(labels, distances, mat.View(1, len(row), row), len(labels))
}

// NearestNBatch is NearestN for each row of x. The results of row i are labels[i*n:(i+1)*n], and
// likewise in distances. Every row gets its results, and the error names the first that is not finite.
func (m *Model) NearestNBatch(labels []int32, distances []float32, x mat.Matrix, n int) (err error) {
	if err := m.checkBatch(labels, distances, x, n); err != nil {
		return err
	}
	item := m.borrow(1)
	defer item.Release()
	s := &item.Value
	if len(s.neighbours) < m.K() {
		s.neighbours = make([]neighbour, m.K())
	}
	for i := range x.Rows {
		row := m.units.convertRow(s.converted, x.Row(i))
		var found []neighbour
		if stats.FirstNotFinite(row) < 0 {
			found = s.neighbours
			for j := range found {
				found[j] = neighbour{int32(j), exactDistance(row, m.centroids.row(j))}
			}
			slices.SortFunc(found, func(a, b neighbour) int {
				return cmp.Or(cmp.Compare(a.squared, b.squared), cmp.Compare(a.label, b.label))
			})
		} else if err == nil {
			err = m.units.badRow(i, x.Row(i))
		}
		for r := range n {
			label, distance := int32(-1), nan
			if found != nil {
				label, distance = found[r].label, m.centroids.distance(row, int(found[r].label))
			}
			if labels[i*n+r] = label; distances != nil {
				if r > 0 {
					distance = max(distance, distances[i*n+r-1])
				}
				distances[i*n+r] = distance
			}
		}
	}
	return err
}

// neighbour is a centroid and its squared distance from a row.
type neighbour struct {
	label   int32
	squared float64
}

// checkBatch checks the arguments of a call that gives n results for each row of x.
func (m *Model) checkBatch(labels []int32, distances []float32, x mat.Matrix, n int) error {
	switch err := cmp.Or(x.Check(), m.checkWidth(x.Cols)); {
	case err != nil:
		return err
	case n < 1 || n > m.K():
		return fmt.Errorf("cluster: cannot give the %d nearest of %d centroids", n, m.K())
	case int64(len(labels)) != int64(x.Rows)*int64(n) || distances != nil && len(distances) != len(labels):
		return fmt.Errorf("cluster: room for %d labels and %d distances, and %d rows need %d each", len(labels), len(distances), x.Rows, n)
	case x.Overlaps(mat.View(len(distances), 1, distances)):
		return errors.New("cluster: the distances overlap the rows")
	}
	return nil
}
