package net

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/simdml/simdml/internal/modelfile"
	"github.com/simdml/simdml/internal/step"
)

// stepNames holds what files call each kind of step. An activation goes by its function's name.
var stepNames = [...]string{
	step.Dense: "dense", step.Activate: "", step.Affine: "affine", step.Clip: "clip", step.LayerNorm: "layer_norm", step.Pick: "pick",
}

// Save writes the model as a safetensors file, which is the same on every CPU.
func (m *Model) Save(w io.Writer) error {
	chain, err := m.chain()
	if err != nil {
		return err
	}
	f := modelfile.New(modelfile.Network)
	names := make([]string, len(chain.Steps))
	for i := range chain.Steps {
		names[i] = storeStep(f, i, &chain.Steps[i])
	}
	f.Text["inputs"] = strconv.Itoa(chain.Inputs)
	f.Text["standardized"] = strconv.FormatBool(chain.Standardized)
	f.SetNames("steps", names)
	f.SetNames("features", chain.Features)
	f.SetNames("classes", chain.Classes)
	return f.Write(w)
}

// SaveFile is [Model.Save] to a path. After a crash or a full disk, a file
// that was already there is still whole.
func (m *Model) SaveFile(path string) error { return modelfile.Save(path, m.Save) }

// Load reads, to the end of r, a model that [Model.Save] wrote. It refuses a
// file that is cut short or damaged.
func Load(r io.Reader) (*Model, error) {
	m, err := load(r)
	if err != nil {
		return nil, fmt.Errorf("net: %w", err)
	}
	return m, nil
}

func load(r io.Reader) (*Model, error) {
	f, err := modelfile.Read(r, modelfile.Network)
	if err != nil {
		return nil, err
	}
	inputs, err := strconv.Atoi(f.Text["inputs"])
	if err != nil {
		return nil, fmt.Errorf("the file's number of inputs is %q", f.Text["inputs"])
	}
	names, stepsErr := f.Names("steps")
	features, featuresErr := f.Names("features")
	classes, classesErr := f.Names("classes")
	if err := cmp.Or(stepsErr, featuresErr, classesErr); err != nil {
		return nil, err
	}
	chain := step.Chain{Inputs: inputs, Features: features, Classes: classes, Standardized: f.Text["standardized"] == "true"}
	for i, name := range names {
		s, err := loadStep(f, i, name, inputs)
		if err != nil {
			return nil, err
		}
		chain.Steps, inputs = append(chain.Steps, s), s.Outputs(inputs)
	}
	return newModel(chain)
}

// LoadFile is [Load] from a path.
func LoadFile(path string) (*Model, error) { return modelfile.Load(path, Load) }

func tensorName(index int, part string) string { return strconv.Itoa(index) + "." + part }

// storeStep adds the tensors of a step to f, and returns the step's name.
func storeStep(f *modelfile.File, index int, s *step.Step) string {
	vector := func(part string, values ...float32) { modelfile.Set(f, tensorName(index, part), values, len(values)) }
	switch s.Kind {
	case step.Dense:
		modelfile.Set(f, tensorName(index, "weights"), s.Weights, len(s.Weights)/len(s.Bias), len(s.Bias))
		vector("bias", s.Bias...)
		if s.Dropout > 0 {
			vector("dropout", s.Dropout)
		}
	case step.Activate:
		if hasAlpha(s.Activation.Func) {
			vector("alpha", s.Activation.Alpha)
		}
		return step.FuncNames[s.Activation.Func]
	case step.Affine:
		vector("shift", s.Shift...)
		vector("scale", s.Scale...)
	case step.Clip:
		vector("bounds", s.Min, s.Max)
	case step.LayerNorm:
		vector("scale", s.Scale...)
		vector("bias", s.Bias...)
		vector("epsilon", s.Epsilon)
	case step.Pick:
		columns := make([]float32, len(s.Columns))
		for j, column := range s.Columns {
			columns[j] = float32(column) // exact up to step.MaxWidth
		}
		vector("columns", columns...)
	}
	return stepNames[s.Kind]
}

func loadStep(f *modelfile.File, index int, name string, inputs int) (s step.Step, err error) {
	const anySize = -1
	tensor := func(part string, shape ...int) []float32 {
		values, missing := modelfile.Get[float32](f, tensorName(index, part), shape...)
		if err = cmp.Or(err, missing); missing != nil {
			return []float32{0, 0} // enough to index until err is returned
		}
		return values
	}
	if function := slices.Index(step.FuncNames[:], name); function >= 0 {
		s = step.Step{Kind: step.Activate, Activation: step.Activation{Func: step.Func(function)}}
		if hasAlpha(s.Activation.Func) {
			s.Activation.Alpha = tensor("alpha", 1)[0]
		}
		return s, err
	}
	switch s.Kind = step.Kind(slices.Index(stepNames[:], name)); s.Kind {
	case step.Dense:
		s.Weights, s.Bias = tensor("weights", inputs, anySize), tensor("bias", anySize)
		if f.Shape(tensorName(index, "dropout")) != nil {
			s.Dropout = tensor("dropout", 1)[0]
		}
	case step.Affine:
		s.Shift, s.Scale = tensor("shift", inputs), tensor("scale", inputs)
	case step.Clip:
		bounds := tensor("bounds", 2)
		s.Min, s.Max = bounds[0], bounds[1]
	case step.LayerNorm:
		s.Scale, s.Bias, s.Epsilon = tensor("scale", inputs), tensor("bias", inputs), tensor("epsilon", 1)[0]
	case step.Pick:
		for _, column := range tensor("columns", anySize) {
			if float32(int32(column)) != column {
				return s, fmt.Errorf("step %d picks column %v", index, column)
			}
			s.Columns = append(s.Columns, int(column))
		}
	default:
		return s, fmt.Errorf("step %d is %q, which this simdml does not know: upgrade simdml", index, name)
	}
	return s, err
}
