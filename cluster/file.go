package cluster

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/simdml/simdml/internal/modelfile"
	"github.com/simdml/simdml/internal/step"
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
func LoadFile(path string) (*Model, error) { return modelfile.Load(path, Load) }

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
	if err := m.loadColumns(f); err != nil {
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
	if f.Shape("shift") == nil && f.Shape("scale") == nil {
		return nil
	}
	if m.units.shift, err = modelfile.Get[float32](f, "shift", m.Inputs()); err != nil {
		return err
	}
	if m.units.scale, err = modelfile.Get[float32](f, "scale", m.Inputs()); err != nil {
		return err
	}
	if step.FirstNotFinite(slices.Concat(m.units.shift, m.units.scale)) >= 0 || slices.Min(m.units.scale) <= 0 {
		return errors.New("the file's shift and scale must be finite, and its scale above 0")
	}
	return nil
}
