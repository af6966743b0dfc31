package net

import (
	"fmt"
	"io"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/modelfile"
)

// Save writes the model as a safetensors file, which is the same on every CPU.
func (m *Model) Save(w io.Writer) error {
	g, err := m.core().Graph()
	if err != nil {
		return err
	}
	return g.File().Write(w)
}

// SaveFile is [Model.Save] to a path. After a crash or a full disk, a file
// that was already there is still whole.
func (m *Model) SaveFile(path string) error { return modelfile.Save(path, m.Save) }

// Load reads, to the end of r, a model that [Model.Save] wrote. It refuses a
// file that is cut short or damaged.
func Load(r io.Reader) (*Model, error) {
	f, err := modelfile.Read(r, modelfile.Network)
	if err != nil {
		return nil, fmt.Errorf("net: %w", err)
	}
	g, err := graph.FromFile(f)
	if err != nil {
		return nil, fmt.Errorf("net: %w", err)
	}
	return newModel(g)
}

// LoadFile is [Load] from a path.
func LoadFile(path string) (m *Model, err error) {
	err = modelfile.Load(path, func(r io.Reader) error {
		m, err = Load(r)
		return err
	})
	return m, err
}
