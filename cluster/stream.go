package cluster

import (
	"fmt"
	"slices"

	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/mat"
)

// Stream is k-means for rows that come one after another (MacQueen's method).
// Each row goes to its nearest centroid, which becomes the mean of the rows that
// it has won so far. Memory does not grow with the rows, and batches change
// nothing but the number of calls. A Stream is for one goroutine at a time.
type Stream struct {
	model   Model // its centroids change
	k       int
	sums    []float64
	weights []float64 // of the rows in sums
	sizes   []int64
	seeds   []float32 // the distinct rows so far, until there are k
	cols    int
	scratch rowScratch
}

// NewStream returns a stream whose centroids start at the first k distinct rows,
// each of cols values. If the rows come sorted, Model.Stream starts better.
func NewStream(k, cols int) (*Stream, error) {
	if k < 1 || cols < 1 || cols > maxCols || k > 1<<27/cols {
		return nil, fmt.Errorf("cluster: a stream cannot have %d centroids of %d values: each must be at least 1, with at most %d values in one and %d in all", k, cols, maxCols, 1<<27)
	}
	return newStream(k, cols), nil
}

func newStream(k, cols int) *Stream {
	s := &Stream{k: k, cols: cols, sums: make([]float64, k*cols), weights: make([]float64, k), sizes: make([]int64, k)}
	s.scratch.reserve(k)
	s.scratch.converted = make([]float32, cols)
	return s
}

// Stream returns a stream that goes on from the model: each centroid counts for the rows
// that formed it, or for one row if it came from NewModel or a file of version 1. The
// stream keeps the model's units, feature names and metadata. The model does not change.
func (m *Model) Stream() (*Stream, error) {
	if m.centroids == nil {
		return nil, errNoCentroids
	}
	s := newStream(m.K(), m.Inputs())
	s.model.centroids, s.model.units, s.model.features = newCentroids(m.centroids.Clone()), m.units, m.features
	s.model.SetMetadata(m.Metadata())
	copy(s.weights, m.weights)
	for i, v := range m.centroids.Data {
		s.sums[i] = float64(v) * m.weights[i/s.cols]
	}
	return s, nil
}

// Add takes in one row, and returns the centroid that won it.
func (s *Stream) Add(row []float32) (label int, err error) {
	if err := s.check(mat.View(1, len(row), row)); err != nil {
		return -1, err
	}
	return s.add(row), nil
}

// AddBatch takes in each row of x in turn or, if it returns an error, none.
func (s *Stream) AddBatch(x mat.Matrix) error {
	if err := s.check(x); err != nil {
		return err
	}
	for i := range x.Rows {
		s.add(x.Row(i))
	}
	return nil
}

func (s *Stream) check(x mat.Matrix) error {
	if err := x.Check(); err != nil {
		return err
	}
	if x.Cols != s.cols || s.k == 0 {
		return fmt.Errorf("cluster: a row has %d values, and the stream takes %d", x.Cols, s.cols)
	}
	for i := range x.Rows {
		if stats.FirstNotFinite(s.model.units.convertRow(s.scratch.converted, x.Row(i))) >= 0 {
			return s.model.units.badRow(i, x.Row(i))
		}
	}
	return nil
}

func (s *Stream) add(row []float32) (label int) {
	row = s.model.units.convertRow(s.scratch.converted, row)
	c := s.model.centroids
	if c == nil {
		label = s.seed(row)
	} else {
		label = int(c.nearest(row, &s.scratch))
	}
	s.sizes[label]++
	s.weights[label]++
	sum := accumulateArgs{sums: s.sums[label*s.cols:][:s.cols]}
	sum.add(row, 1)
	if c != nil {
		s.model.units.setCentroid(c.Row(label), sum.sums, s.weights[label])
		c.changed(label, label+1)
	}
	return label
}

// seed returns the seed that equals row, making one if there is none.
func (s *Stream) seed(row []float32) (label int) {
	for seed := range slices.Chunk(s.seeds, s.cols) {
		if slices.Equal(seed, row) {
			return label
		}
		label++
	}
	s.seeds = append(s.seeds, row...)
	if label+1 == s.k {
		s.model.centroids, s.seeds = newCentroids(mat.View(s.k, s.cols, s.seeds)), nil
	}
	return label
}

// Sizes returns the number of rows that each centroid has won in this stream.
func (s *Stream) Sizes() []int64 { return slices.Clone(s.sizes) }

// Model returns the centroids as they are now; later rows do not change it.
// Until k distinct rows have come, the error is a *TooFewPointsError.
func (s *Stream) Model() (*Model, error) {
	if s.model.centroids == nil {
		return nil, &TooFewPointsError{K: s.k, Distinct: len(s.seeds) / max(s.cols, 1)}
	}
	m := &Model{centroids: newCentroids(s.model.centroids.Clone()), units: s.model.units, features: s.model.features}
	m.SetMetadata(s.model.Metadata())
	m.weights = slices.Clone(s.weights)
	for j := 0; j < s.k && m.Cosine(); j++ {
		m.weights[j] = length(s.sums[j*s.cols:][:s.cols])
	}
	return m, nil
}
