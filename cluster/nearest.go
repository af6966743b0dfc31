package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/mat"
)

var nan = float32(math.NaN())

// Nearest returns the centroid nearest to row, and its distance. With an error,
// as for a row that is not finite, they are -1 and NaN.
func (m *Model) Nearest(row []float32) (label int, distance float32, err error) {
	if err := m.checkWidth(len(row)); err != nil {
		return -1, nan, err
	}
	// A small model keeps its scratch on the stack, because the pool's atomics would be a large share of the call.
	const small = 2 * maxTileWidth
	var squares, converted [small]float32
	var candidates [small]int32
	var s rowScratch
	s.squares, s.converted, s.candidates = squares[:], converted[:], candidates[:]
	if m.centroids.Rows > small || m.units.room(len(row)) > small {
		if m.screened() != nil {
			candidates[0], squares[0] = -1, nan
			err := m.NearestN(candidates[:1], squares[:1], row)
			return int(candidates[0]), squares[0], err
		}
		item := m.borrow(1)
		defer item.Release()
		s = item.Value.rowScratch
	}
	x := m.units.convertRow(s.converted, row)
	if label = int(m.centroids.nearest(x, &s)); label < 0 {
		return -1, nan, m.units.badRow(0, row)
	}
	return label, m.centroids.distance(x, label), nil
}

// NearestBatch is Nearest for each row of x. distances may be nil, which is
// quicker. Every row gets its result, and the error names the first that is not finite.
func (m *Model) NearestBatch(labels []int32, distances []float32, x mat.Matrix) (err error) {
	if err := m.checkBatch(labels, distances, x, 1); err != nil {
		return err
	}
	length := min(chunkRows, max(batchRows, 1<<16/x.Cols&-batchRows)) // stays in cache for the distances
	item := m.borrow(length)
	defer item.Release()
	s, form, screen := &item.Value, firstForm(x.Cols), m.screened()
	s.reserveRows(length, x.Cols)
	for first := 0; first < x.Rows; first += length {
		found := labels[first:min(first+length, x.Rows)]
		chunk := m.units.convert(s.converted, x.Slice(first, first+len(found), 0, x.Cols))
		rows := firstRows[:len(found)]
		if screen != nil {
			if rows = screen.searchAll(chunk, found, s); len(rows) > len(found)/3 {
				screen = nil // bytes are too coarse for these rows
			}
		}
		form = m.centroids.search(chunk, rows, found, s.slack, form, s)
		if i := slices.Index(found, -1); i >= 0 && err == nil {
			err = m.units.badRow(first+i, x.Row(first+i))
		}
		for i := 0; i < len(found) && distances != nil; i++ {
			distances[first+i] = nan
			if found[i] >= 0 {
				distances[first+i] = m.centroids.distance(chunk.Row(i), int(found[i]))
			}
		}
	}
	return err
}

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
	screen, length := m.screened(), 1
	if screen != nil {
		length = screen.batchLength()
	}
	item := m.borrow(length)
	defer item.Release()
	s := &item.Value
	s.neighbours, s.values = atLeast(s.neighbours, m.K()), atLeast(s.values, mem.RoundUp(m.K(), mem.Line))
	for first := 0; first < x.Rows; first += length {
		batch := m.units.convert(s.converted, x.Slice(first, min(first+length, x.Rows), 0, x.Cols))
		if screen != nil {
			screen.score(screen.startBatch(batch, &s.screenScratch), firstRows[:batch.Rows], &s.screenScratch)
		}
		for place := range batch.Rows {
			i, row := first+place, batch.Row(place)
			var found []neighbour
			if screen != nil {
				found = screen.neighbours(row, place, n, s)
			} else {
				found = m.centroids.neighbours(row, n, s)
			}
			if found == nil && err == nil {
				err = m.units.badRow(i, x.Row(i))
			}
			m.report(labels[i*n:][:n], distances[min(i*n, len(distances)):], row, found)
		}
	}
	return err
}

// report writes out a row's neighbours, or -1 and NaN if it has none. distances may be empty.
func (m *Model) report(labels []int32, distances, row []float32, found []neighbour) {
	distance := float32(0)
	for r := range labels {
		if labels[r] = -1; found == nil {
			distance = nan
		} else if labels[r] = found[r].label; len(distances) > 0 {
			// Rounding must not make the distances of two near ties fall.
			distance = max(distance, m.centroids.distance(row, int(labels[r])))
		}
		if len(distances) > 0 {
			distances[r] = distance
		}
	}
}

// Distances sets dst[j] to the distance from row to centroid j. Its last bit
// may differ from Nearest's, and of two near ties only Nearest tells which is nearer.
func (m *Model) Distances(dst, row []float32) error {
	switch err := m.checkWidth(len(row)); {
	case err != nil:
		return err
	case len(dst) != m.K():
		return fmt.Errorf("cluster: room for %d distances, and %d centroids", len(dst), m.K())
	case mem.Overlap(dst, row):
		return errors.New("cluster: the distances overlap the row")
	}
	item := m.borrow(1)
	defer item.Release()
	s := &item.Value.rowScratch
	x := m.units.convertRow(s.converted, row)
	if limit, _ := m.centroids.measure(x, s); limit == infinity && stats.FirstNotFinite(x) >= 0 {
		fill(dst, nan)
		return m.units.badRow(0, row)
	}
	for j, squared := range s.squares[:len(dst)] {
		dst[j] = root(squared)
		if !inRange(squared) {
			dst[j] = m.centroids.distance(x, j)
		}
	}
	return nil
}

func (m *Model) checkWidth(cols int) error {
	if m.centroids == nil {
		return errNoCentroids
	}
	if cols != m.centroids.Cols {
		return fmt.Errorf("cluster: a row has %d values, and the model takes %d", cols, m.centroids.Cols)
	}
	return nil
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
