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
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"text/tabwriter"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/step"
	"github.com/simdml/simdml/mat"
)

// ErrNoWeights is the error of a model that is used before it is trained.
var ErrNoWeights = errors.New("net: the model has no weights yet: train it with Compile and Fit")

// Model is a network. Its methods are safe from many goroutines.
type Model struct {
	program atomic.Pointer[program]
	names   atomic.Pointer[names]
	scratch mem.Pool[[]float32]
}

type names struct{ features, classes []string }

func init() {
	step.Build = func(c step.Chain) (step.Model, error) { return newModel(c) }
	step.Describe = func(m step.Model) (step.Chain, error) { return m.(*Model).chain() }
}

// newModel takes over the chain's slices.
func newModel(chain step.Chain) (*Model, error) {
	if err := chain.Check(); err != nil {
		return nil, err
	}
	return modelOf(programOf(chain), &names{chain.Features, chain.Classes}), nil
}

func modelOf(p *program, n *names) *Model {
	m := new(Model)
	m.program.Store(p)
	m.names.Store(n)
	// The first prediction then allocates nothing either. A width costs a file no bytes, so it is bounded.
	m.borrow(min(p.rowScratch(), maxBlock)).Release()
	return m
}

// nothing is what a zero Model runs.
var nothing = program{untrained: []int{0}}

func (m *Model) current() *program {
	if p := m.program.Load(); p != nil {
		return p
	}
	return &nothing
}

func (m *Model) currentNames() names {
	if n := m.names.Load(); n != nil {
		return *n
	}
	return names{}
}

func (m *Model) chain() (step.Chain, error) {
	p, n := m.current(), m.currentNames()
	if p.untrained != nil {
		return step.Chain{}, ErrNoWeights
	}
	chain := p.unpack()
	chain.Features, chain.Classes = n.features, n.classes
	return chain, nil
}

// Inputs returns the number of values in a row that the model takes.
func (m *Model) Inputs() int { return m.current().inputs }

// Outputs returns the number of values that the model gives for a row.
func (m *Model) Outputs() int { return m.current().outputs }

// Clone returns a model with the same weights, which training m does not change.
func (m *Model) Clone() *Model { return modelOf(m.current(), m.names.Load()) }

// Features returns the name of each input, or nil.
func (m *Model) Features() []string { return slices.Clone(m.currentNames().features) }

// Classes returns the name of each class that Classify can give, or nil.
func (m *Model) Classes() []string { return slices.Clone(m.currentNames().classes) }

// SetNames names the inputs and the classes. Either may be nil. A model with
// one output has two classes. The names are saved with the model.
func (m *Model) SetNames(features, classes []string) error {
	if err := step.CheckNames(features, classes, m.Inputs(), m.Outputs()); err != nil {
		return fmt.Errorf("net: %w", err)
	}
	m.names.Store(&names{slices.Clone(features), slices.Clone(classes)})
	return nil
}

// Weights is a copy of a dense layer, in the form that DenseFrom takes.
type Weights struct {
	W          mat.Matrix
	Bias       []float32
	Activation Activation // the one that directly follows
}

// Weights returns the dense layers in order. If the model standardises, they work
// on standardised values: see [Model.Standardization].
func (m *Model) Weights() ([]Weights, error) {
	chain, err := m.chain()
	var layers []Weights
	for i, s := range chain.Steps {
		if s.Kind == step.Dense {
			layers = append(layers, Weights{weightsOf(&s), s.Bias, activationAt(chain.Steps, i+1)})
		}
	}
	return layers, err
}

// Units relate raw values to standardised ones: raw = Mean + Spread·standardised, for each column.
// Spread is the standard deviation over the training rows, or 1 if the column was constant.
type Units struct{ Mean, Spread []float32 }

// Standardization returns what FitOptions.Standardize measured. Units that it did not measure are empty.
func (m *Model) Standardization() (inputs, targets Units) {
	p := m.current()
	if !p.standardized || len(p.steps) < 2 {
		return inputs, targets
	}
	if s := &p.steps[0]; s.Kind == step.Affine {
		inputs = unitsOf(s)
	}
	if s := &p.steps[len(p.steps)-1]; s.Kind == step.Affine {
		targets = unitsOf(inverse(s))
	}
	return inputs, targets
}

func unitsOf(standardize *step.Step) (u Units) {
	for j, shift := range standardize.Shift {
		u.Mean, u.Spread = append(u.Mean, 0-shift), append(u.Spread, 1/standardize.Scale[j])
	}
	return u
}

// activationAt returns Linear unless there is a step i and it is an activation.
func activationAt(steps []step.Step, i int) Activation {
	if i < 0 || i >= len(steps) || steps[i].Kind != step.Activate {
		return Linear
	}
	return activationOf(steps[i].Activation)
}

// String returns a table of the steps, with their widths and numbers of parameters.
func (m *Model) String() string {
	var text strings.Builder
	p, table := m.current(), tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "step\twidth\tparameters\ninput\t%d\t0\n", p.inputs)
	width, total := p.inputs, 0
	for i := 0; i < len(p.steps); i++ {
		s := &p.steps[i]
		name, count := "", len(s.Bias)+len(s.Shift)+len(s.Scale)
		switch s.Kind {
		case step.Dense:
			if s.Dropout > 0 {
				fmt.Fprintf(table, "dropout %v\t%d\t0\n", s.Dropout, width)
			}
			name, count = "dense", count+width*len(s.Bias)
			if a := activationAt(p.steps, i+1); a != Linear {
				name, i = "dense, "+a.String(), i+1
			}
		case step.Activate:
			name = activationOf(s.Activation).String()
		case step.Affine:
			name = "shift and scale"
		case step.Clip:
			name = fmt.Sprintf("clip to [%v, %v]", s.Min, s.Max)
		case step.LayerNorm:
			name = "layer norm"
		case step.Pick:
			name = "pick columns"
		}
		width, total = s.Outputs(width), total+count
		fmt.Fprintf(table, "%s\t%d\t%d\n", name, width, count)
	}
	fmt.Fprintf(table, "total\t\t%d", total)
	table.Flush()
	return text.String()
}
