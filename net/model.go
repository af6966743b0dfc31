// Package net builds, trains and runs dense neural networks.
//
// Sequential or Load gives a Model. Its Predict allocates nothing, starts no
// goroutine, and is safe from many goroutines, even while the model is being
// trained. Compile gives a Trainer, whose Fit trains it.
//
// A row's result does not depend on its batch. AVX-512, AVX2 and NEON give the
// same bits, in training too, for any number of workers. Errors count rows,
// columns and layers from 0.
package net

import (
	"fmt"
	"maps"
	"slices"

	"github.com/simdml/simdml/internal/graph"
)

// ErrNoWeights is the error of a model that is used before it is trained.
var ErrNoWeights = graph.ErrNoWeights

// Model is a network. Its methods are safe from many goroutines.
type Model graph.Model

func (m *Model) core() *graph.Model { return (*graph.Model)(m) }
func (m *Model) plan() *graph.Plan  { return m.core().Plan() }

// newModel checks a graph, and takes over its slices.
func newModel(g *graph.Graph) (*Model, error) {
	m, err := graph.NewModel(g)
	if err != nil {
		return nil, fmt.Errorf("net: %w", err)
	}
	return (*Model)(m), nil
}

// Inputs returns the number of values in a row that the model takes.
func (m *Model) Inputs() int { return m.plan().Inputs }

// Outputs returns the number of values that the model gives for a row.
func (m *Model) Outputs() int { return m.plan().Outputs }

// Port is one named input or output of a model. A row is the inputs side by side, and a prediction is
// the outputs side by side, so a port's values are row[Start : Start+Width].
type Port struct {
	Name         string
	Start, Width int
}

// InputPorts returns the parts of a row, in order. A Sequential model has one, named "input".
func (m *Model) InputPorts() []Port { return portsOf(m.plan().Graph.InputPorts()) }

// OutputPorts returns the parts of a prediction, in order. A Sequential model has one, named "output".
func (m *Model) OutputPorts() []Port { return portsOf(m.plan().Graph.OutputPorts()) }

func portsOf(inner []graph.Port) (ports []Port) {
	for _, port := range inner {
		ports = append(ports, Port(port))
	}
	return ports
}

// Clone returns a model with the same weights, which training m does not change.
func (m *Model) Clone() *Model { return (*Model)(m.core().Clone()) }

// Features returns the name of each input, or nil.
func (m *Model) Features() []string { return slices.Clone(m.core().Labels().Features) }

// Classes returns the name of each class that Classify can give, or nil.
func (m *Model) Classes() []string { return slices.Clone(m.core().Labels().Classes) }

// SetNames names the inputs and the classes. Either may be nil. A model with
// one output has two classes. The names are saved with the model.
func (m *Model) SetNames(features, classes []string) error {
	names := graph.Labels{Features: slices.Clone(features), Classes: slices.Clone(classes)}
	if err := names.Check(m.Inputs(), m.Outputs()); err != nil {
		return fmt.Errorf("net: %w", err)
	}
	m.core().Relabel(func(l *graph.Labels) { l.Features, l.Classes = names.Features, names.Classes })
	return nil
}

// Metadata returns a copy of what SetMetadata stored, or nil.
func (m *Model) Metadata() map[string]string { return maps.Clone(m.core().Labels().Metadata) }

// SetMetadata replaces the model's metadata by a copy of the given map. It is for whatever must ship with
// the model, such as a threshold, and is kept by both file formats, by Clone and by Quantize.
func (m *Model) SetMetadata(metadata map[string]string) {
	m.core().Relabel(func(l *graph.Labels) { l.Metadata = maps.Clone(metadata) })
}
