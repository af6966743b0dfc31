package cluster

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/simdml/simdml/internal/mem"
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
	weights    []float64
	units      units
	features   []string
	metadata   atomic.Pointer[map[string]string] // the map is replaced, never changed
	screen     *screen                           // see screened
	screenOnce sync.Once
	pool       mem.Pool[scratch]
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

// borrow returns scratch memory for that many rows at a time. The caller releases it.
func (m *Model) borrow(rows int) *mem.Item[scratch] {
	item := m.pool.Acquire()
	item.Value.rowScratch.reserve(m.K())
	item.Value.converted = resize(item.Value.converted, rows*m.units.room(m.Inputs()))
	return item
}

// screened returns the model's screen, which it builds on first use, or nil if that would not pay.
func (m *Model) screened() *screen {
	m.screenOnce.Do(func() {
		if c := m.centroids; screenPays(c.Rows, c.Cols) {
			// No bounds are kept, so a group is as wide as the widest int8 kernel.
			s, w := newScreen(c, meanRow(c.Matrix), inOrder(c.Rows), fitGroups(c.Rows, 64, 64)), new(screenScratch)
			w.reserve(s)
			for g := range s.groups {
				s.update(g, nil, w)
			}
			if s.checkSizes(); s.usable {
				m.screen = s
			}
		}
	})
	return m.screen
}
