package cluster

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/mat"
)

// Model assigns rows to fixed centroids. It is safe from many goroutines, and
// its methods that take rows allocate nothing once they have been used.
//
// Distances are Euclidean, not squared, and in standard units if the model was
// fitted with Standardize, or between unit vectors with Cosine. For d columns their relative error is below (d+8)·2⁻²⁴.
type Model struct {
	centroids *centroids // in units
	// A centroid times its weight is the sum of its cluster's weighted rows, from which a Stream goes on.
	// With Cosine, a row therefore adds only its component along the centroid.
	weights  []float64
	units    units
	features []string
	metadata atomic.Pointer[map[string]string] // the map is replaced, never changed
	pool     mem.Pool[scratch]
}

// NewModel returns a model with a copy of the given centroids, one a row.
func NewModel(centroids mat.Matrix) (*Model, error) {
	if err := checkMatrix("centroids", centroids); err != nil {
		return nil, err
	}
	return &Model{centroids: newCentroids(centroids.Clone()), weights: slices.Repeat([]float64{1}, centroids.Rows)}, nil
}

// matrix returns the centroids as they are kept, which is none for the zero Model.
func (m *Model) matrix() mat.Matrix {
	if m.centroids == nil {
		return mat.Matrix{}
	}
	return m.centroids.Matrix
}

// K returns the number of centroids.
func (m *Model) K() int { return m.matrix().Rows }

// Inputs returns the number of values in a row.
func (m *Model) Inputs() int { return m.matrix().Cols }

// Features returns the names of the columns, or nil.
func (m *Model) Features() []string { return slices.Clone(m.features) }

// SetMetadata replaces the model's metadata with a copy of the given map. The
// metadata is saved with the model and kept by its streams. Save needs valid UTF-8.
func (m *Model) SetMetadata(metadata map[string]string) {
	if len(metadata) == 0 {
		m.metadata.Store(nil)
		return
	}
	metadata = maps.Clone(metadata)
	m.metadata.Store(&metadata)
}

// Metadata returns a copy of the model's metadata, or nil if it has none.
func (m *Model) Metadata() map[string]string {
	if metadata := m.metadata.Load(); metadata != nil {
		return maps.Clone(*metadata)
	}
	return nil
}

// Standardized reports whether the model standardizes rows before it measures them.
func (m *Model) Standardized() bool { return m.units.shift != nil }

// Cosine reports whether the model scales rows to length 1 before it measures them.
func (m *Model) Cosine() bool { return m.units.cosine }

// Centroids returns a copy of the centroids, one a row, in the units of the data.
func (m *Model) Centroids() mat.Matrix {
	raw := m.matrix().Clone()
	for i := 0; i < len(raw.Data) && m.Standardized(); i++ {
		l := i % raw.Cols
		raw.Data[i] = float32(float64(raw.Data[i])/float64(m.units.scale[l]) - float64(m.units.shift[l]))
	}
	return raw
}

var errNoCentroids = errors.New("cluster: the model has no centroids; get one from KMeans, NewModel or Load")

func (m *Model) checkWidth(cols int) error {
	if m.centroids == nil {
		return errNoCentroids
	}
	if cols != m.centroids.Cols {
		return fmt.Errorf("cluster: a row has %d values, and the model takes %d", cols, m.centroids.Cols)
	}
	return nil
}

// borrow lends scratch memory for that many rows at a time, which must be returned.
func (m *Model) borrow(rows int) *mem.Item[scratch] {
	item := m.pool.Acquire()
	item.Value.reserve(m.K())
	item.Value.converted = resize(item.Value.converted, rows*m.units.room(m.Inputs()))
	return item
}

var nan = float32(math.NaN())

// Nearest returns the centroid nearest to row, and its distance. With an error,
// as for a row that is not finite, they are -1 and NaN.
func (m *Model) Nearest(row []float32) (label int, distance float32, err error) {
	if err := m.checkWidth(len(row)); err != nil {
		return -1, nan, err
	}
	// A small model is done in less time than a pool takes, and has no need to share one.
	const small = 2 * maxTileWidth
	var squares, converted [small]float32
	var candidates [small]int32
	var s rowScratch
	s.squares, s.converted, s.candidates = squares[:], converted[:], candidates[:]
	if m.centroids.Rows > small || m.units.room(len(row)) > small {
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
	s, form := &item.Value, firstForm(x.Cols)
	s.reserveRows(length, x.Cols)
	for first := 0; first < x.Rows; first += length {
		found := labels[first:min(first+length, x.Rows)]
		chunk := rowsFrom(x, first)
		chunk.Rows = len(found)
		chunk = m.units.convert(s.converted, chunk)
		form = m.centroids.search(chunk, counting[:len(found)], found, s.slack, form, s)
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
