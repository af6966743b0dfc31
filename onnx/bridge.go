package onnx

import (
	"errors"
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	dag "github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/step"
	"github.com/simdml/simdml/net"
)

// The importer and the exporter work on chains. These two functions convert.
func init() { step.Build, step.Describe = modelOfChain, chainOfModel }

var opOfKind = []dag.Op{step.Dense: dag.Dense, step.Activate: dag.Activate, step.Affine: dag.Affine, step.Clip: dag.Clip, step.LayerNorm: dag.LayerNorm, step.Pick: dag.Pick}

func modelOfChain(c step.Chain) (step.Model, error) {
	g := &dag.Graph{Labels: dag.Labels{Features: c.Features, Classes: c.Classes}}
	g.Add(dag.Node{Op: dag.Input, Name: "input", Width: c.Inputs})
	for i, s := range c.Steps {
		n := dag.Node{Op: opOfKind[s.Kind], Weights: s.Weights, Bias: s.Bias, Shift: s.Shift, Scale: s.Scale, Epsilon: s.Epsilon, Columns: s.Columns,
			Activation: elementwise.Activation(s.Activation.Func), Alpha: s.Activation.Alpha}
		if width := g.Nodes[i].Width; s.Kind == step.Clip {
			n.Low, n.High = slices.Repeat([]float32{s.Min}, width), slices.Repeat([]float32{s.Max}, width)
		}
		g.Add(n, i)
	}
	g.Outputs = []dag.Output{{Name: "output", Node: len(c.Steps)}}
	if c.Standardized {
		g.RecordStandardizing()
	}
	g.RecordMeaning()
	m, err := dag.NewModel(g)
	return (*net.Model)(m), err
}

func chainOfModel(m step.Model) (c step.Chain, err error) {
	g, err := (*dag.Model)(m.(*net.Model)).Graph()
	if err != nil {
		return c, err
	}
	c = step.Chain{Inputs: m.Inputs(), Features: g.Features, Classes: g.Classes, Standardized: g.Find(dag.Standardizes) != nil}
	for i, n := range g.Nodes[1:] {
		kind := slices.Index(opOfKind, n.Op)
		if kind < 0 || n.In[0] != i || int(n.Activation) >= len(step.FuncNames) {
			return c, errors.New("only a chain of layers can be saved")
		}
		s := step.Step{Kind: step.Kind(kind), Weights: n.Weights, Bias: n.Bias, Shift: n.Shift, Scale: n.Scale, Epsilon: n.Epsilon, Columns: n.Columns,
			Activation: step.Activation{Func: step.Func(n.Activation), Alpha: n.Alpha}}
		if n.Op == dag.Clip {
			s.Min, s.Max = n.Low[0], n.High[0]
		}
		c.Steps = append(c.Steps, s)
	}
	return c, nil
}
