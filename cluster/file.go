package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/modelfile"
	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/mat"
)

// Save writes the model as a safetensors file, the same on any CPU. Its tensor
// "centroids" is in standard units if the tensors "shift" and "scale" are there.
func (m *Model) Save(w io.Writer) error {
	if m.centroids == nil {
		return errNoCentroids
	}
	f := modelfile.New(modelfile.KMeans)
	modelfile.Set(f, "centroids", m.centroids.Data, m.K(), m.Inputs())
	modelfile.Set(f, "weights", m.weights, m.K())
	if m.Cosine() {
		f.Text["metric"] = "cosine"
	}
	if m.Standardized() {
		modelfile.Set(f, "shift", m.units.shift, m.Inputs())
		modelfile.Set(f, "scale", m.units.scale, m.Inputs())
	}
	f.SetNames("features", m.features)
	f.Metadata = m.Metadata()
	return f.Write(w)
}

// SaveFile replaces the file at path with the model, or leaves it as it was.
func (m *Model) SaveFile(path string) error { return modelfile.Save(path, m.Save) }

// LoadFile reads the model that SaveFile wrote.
func LoadFile(path string) (m *Model, err error) {
	err = modelfile.Load(path, func(r io.Reader) error {
		m, err = Load(r)
		return err
	})
	return m, err
}

// Load reads the model that Save wrote.
func Load(r io.Reader) (*Model, error) {
	f, err := modelfile.Read(r, modelfile.KMeans)
	if err != nil {
		return nil, fmt.Errorf("cluster: %w", err)
	}
	values, err := modelfile.Get[float32](f, "centroids", -1, -1)
	if err != nil {
		return nil, fmt.Errorf("cluster: %w", err)
	}
	shape := f.Shape("centroids")
	m, err := NewModel(mat.Matrix{Rows: shape[0], Cols: shape[1], Data: values, Stride: shape[1]})
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(m.loadColumns(f), m.loadWeights(f)); err != nil {
		return nil, fmt.Errorf("cluster: %w", err)
	}
	m.SetMetadata(f.Metadata)
	return m, nil
}

// loadColumns reads the columns' names and units.
func (m *Model) loadColumns(f *modelfile.File) (err error) {
	if m.features, err = f.Names("features"); err != nil {
		return err
	}
	if m.features != nil && len(m.features) != m.Inputs() {
		return fmt.Errorf("the file has %d feature names for %d columns", len(m.features), m.Inputs())
	}
	metric := f.Text["metric"]
	if m.units.cosine = metric == "cosine"; metric != "" && !m.units.cosine {
		return fmt.Errorf("the file has the unknown metric %q", metric)
	}
	if f.Shape("shift") == nil && f.Shape("scale") == nil {
		return nil
	}
	if m.units.cosine {
		return errors.New("the file has both a cosine metric and a shift and scale")
	}
	if m.units.shift, err = modelfile.Get[float32](f, "shift", m.Inputs()); err != nil {
		return err
	}
	if m.units.scale, err = modelfile.Get[float32](f, "scale", m.Inputs()); err != nil {
		return err
	}
	if stats.FirstNotFinite(slices.Concat(m.units.shift, m.units.scale)) >= 0 || slices.Min(m.units.scale) <= 0 {
		return errors.New("the file's shift and scale must be finite, and its scale above 0")
	}
	return nil
}

// loadWeights reads the clusters' weights. Files of version 1 have none, and keep those of NewModel.
func (m *Model) loadWeights(f *modelfile.File) (err error) {
	if f.Version == 1 {
		return nil
	}
	if m.weights, err = modelfile.Get[float64](f, "weights", m.K()); err != nil {
		return err
	}
	// No fit comes near the limit, under which a weight times a centroid is finite.
	if slices.ContainsFunc(m.weights, func(w float64) bool { return !(w >= 0 && w < math.MaxFloat32*0x1p64) }) {
		return errors.New("the file's weights must be finite and at least 0")
	}
	return nil
}
