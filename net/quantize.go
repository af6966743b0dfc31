package net

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/quant"
	"github.com/simdml/simdml/mat"
)

// QuantizeOptions are the settings of [Model.Quantize]. The zero value has the defaults.
type QuantizeOptions struct {
	// MaxError bounds the report's Error. 0 means 0.02. With +Inf, every layer that gains from int8 gets it.
	MaxError float64
}

// QuantizeReport says what Quantize did, and how the model's answers on the sample changed.
type QuantizeReport struct {
	// Error is the greatest of OutputErrors and ClassChanges.
	Error float64
	// OutputErrors has the RMS change of each output, as a share of its standard deviation.
	// An output that hardly moves is measured against a floor, which docs/quantizing.md gives.
	OutputErrors []float64
	// ClassChanges is the share of rows whose class changed. It is 0 unless Classifier is set.
	ClassChanges float64
	Classifier   bool
	// Layers has the dense layers, in the order of [Model.Weights].
	Layers []QuantizedLayer
}

// QuantizedLayer says what became of a dense layer.
type QuantizedLayer struct {
	Inputs, Units int
	Int8          bool
	Asymmetric    bool   // its inputs are rounded over their range, not their magnitude: finer, and a little slower
	Reason        string // why the layer stays float32
}

// Quantize returns a copy of m whose dense layers have int8 weights, which makes it about a quarter of
// the size, and faster on SIMD. sample holds rows like those that the model will be given; a few
// hundred are enough. Layers that are too small to gain stay float32. So do the most sensitive ones,
// as many as it takes to keep the error on the sample within MaxError. The copy cannot be trained.
func (m *Model) Quantize(sample mat.Matrix, options QuantizeOptions) (*Model, QuantizeReport, error) {
	m = m.Clone() // training may replace the original's weights meanwhile
	maxError := cmp.Or(options.MaxError, 0.02)
	if !(maxError > 0) {
		return nil, QuantizeReport{}, fmt.Errorf("net: MaxError is %v: it must be above 0", maxError)
	}
	if err := m.checkSample(sample); err != nil {
		return nil, QuantizeReport{}, err
	}
	q, err := newQuantizer(m, sample)
	if err != nil {
		return nil, QuantizeReport{}, err
	}
	small, report, err := q.tryBothSchemes(q.candidates, maxError)
	if err == nil && report.Error > maxError {
		err = q.sortBySensitivity()
	}
	for kept := 1; err == nil && report.Error > maxError; kept++ { // with every layer kept, the error is 0
		small, report, err = q.tryBothSchemes(q.candidates[kept:], maxError)
	}
	if err != nil {
		return nil, QuantizeReport{}, err
	}
	report.Layers = q.describeLayers(small)
	return small, report, nil
}

func (m *Model) checkSample(sample mat.Matrix) error {
	if err := sample.Check(); err != nil {
		return fmt.Errorf("net: sample: %w", err)
	}
	if sample.Rows == 0 {
		return errors.New("net: the sample has no rows")
	}
	if err := checkWidths(m.plan(), m.Outputs(), sample.Cols); err != nil {
		return err
	}
	rows := make([]int32, sample.Rows)
	for i := range rows {
		rows[i] = int32(i)
	}
	return checkFinite(context.Background(), "the sample", sample, rows)
}

// gainsFromInt8 reports whether a layer's products outweigh the work of rounding its inputs and scaling its
// sums. It must not depend on the CPU, or one model would give different files on different machines.
func gainsFromInt8(inputs, units int) bool {
	return inputs >= 16 && inputs <= quant.MaxInputs && units >= 16 && inputs*units > 1024
}

// quantizer holds what Quantize needs to try one choice of layers after another.
type quantizer struct {
	graph      *graph.Graph // of the original model
	sample     mat.Matrix
	original   *answers
	candidates []candidate
}

// candidate is a dense layer that is large enough for int8.
type candidate struct {
	node       int
	layer      *quant.Dense
	errorAlone float64 // of the model in which only this layer is int8
}

func newQuantizer(m *Model, sample mat.Matrix) (q *quantizer, err error) {
	q = &quantizer{sample: sample}
	if q.original, err = newAnswers(m, sample); err != nil {
		return nil, err
	}
	if q.graph, err = m.core().Graph(); err != nil {
		return nil, err
	}
	var inputs []graph.Output
	for i, uses := range q.graph.Uses() {
		if n := &q.graph.Nodes[i]; n.Op == graph.Dense && uses > 0 && gainsFromInt8(q.graph.InWidth(n), n.Width) {
			q.candidates, inputs = append(q.candidates, candidate{node: i}), append(inputs, graph.Output{Node: n.In[0]})
		}
	}
	if inputs == nil {
		return q, nil
	}
	values, err := m.valuesOf(inputs, sample)
	if err != nil {
		return nil, err
	}
	first := 0
	for i := range q.candidates {
		n := &q.graph.Nodes[q.candidates[i].node]
		end := first + q.graph.InWidth(n)
		q.candidates[i].layer, first = roundLayer(n.WeightMatrix(), n.Bias, values.Slice(0, values.Rows, first, end)), end
	}
	return q, nil
}

// valuesOf returns the values of some nodes, side by side, for evenly spaced rows of the sample.
func (m *Model) valuesOf(nodes []graph.Output, sample mat.Matrix) (mat.Matrix, error) {
	p, err := m.core().FrozenPlan().Until(nodes)
	if err != nil {
		return mat.Matrix{}, fmt.Errorf("net: %w", err)
	}
	const mostRows = 4096
	every := (sample.Rows + mostRows - 1) / mostRows
	sample.Rows, sample.Stride = (sample.Rows+every-1)/every, sample.Stride*every
	values := mat.New(sample.Rows, p.Outputs)
	return values, m.core().PredictBatch(p, &values, &sample)
}

// tryBothSchemes prefers the symmetric scheme, which is faster. The asymmetric one
// has twice as many steps for inputs that lie mostly on one side of zero.
func (q *quantizer) tryBothSchemes(chosen []candidate, maxError float64) (*Model, QuantizeReport, error) {
	small, report, err := q.try(chosen, quant.Symmetric)
	if err == nil && report.Error > maxError {
		return q.try(chosen, quant.Dynamic)
	}
	return small, report, err
}

// try builds the model in which the chosen layers are int8, and measures its error.
func (q *quantizer) try(chosen []candidate, scheme quant.Scheme) (*Model, QuantizeReport, error) {
	g := q.graph.Clone()
	for _, c := range chosen {
		n, layer := &g.Nodes[c.node], *c.layer
		layer.Input.Scheme = scheme
		*n = graph.Node{Op: graph.Int8Dense, In: n.In, Width: n.Width, Name: n.Name, Int8: &layer}
	}
	small, err := newModel(g)
	if err != nil {
		return nil, QuantizeReport{}, err
	}
	report, err := q.original.compare(small, q.sample)
	return small, report, err
}

// sortBySensitivity puts first the candidate that does the most harm by itself.
func (q *quantizer) sortBySensitivity() error {
	for i := range q.candidates {
		_, report, err := q.try(q.candidates[i:i+1], quant.Dynamic)
		if err != nil {
			return err
		}
		q.candidates[i].errorAlone = report.Error
	}
	slices.SortStableFunc(q.candidates, func(a, b candidate) int { return cmp.Compare(b.errorAlone, a.errorAlone) })
	return nil
}

func (q *quantizer) describeLayers(small *Model) (layers []QuantizedLayer) {
	g := small.plan().Graph
	for i := range g.Nodes {
		n := &g.Nodes[i]
		if n.Op != graph.Dense && n.Op != graph.Int8Dense {
			continue
		}
		layer := QuantizedLayer{Inputs: g.InWidth(n), Units: n.Width, Int8: n.Op == graph.Int8Dense}
		switch at := slices.IndexFunc(q.candidates, func(c candidate) bool { return c.node == i }); {
		case layer.Int8:
			layer.Asymmetric = n.Int8.Input.Scheme != quant.Symmetric
		case at >= 0:
			layer.Reason = fmt.Sprintf("too sensitive: by itself it gives an error of %.2f%%", 100*q.candidates[at].errorAlone)
		default:
			layer.Reason = "too small to gain"
		}
		layers = append(layers, layer)
	}
	return layers
}

// String returns a table of the layers, and the errors.
func (r QuantizeReport) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "layer\tshape\tweights")
	for i, layer := range r.Layers {
		kind := "int8"
		if !layer.Int8 {
			kind = "float32, " + layer.Reason
		} else if layer.Asymmetric {
			kind += ", with asymmetric inputs"
		}
		fmt.Fprintf(table, "%d\t%d×%d\t%s\n", i, layer.Inputs, layer.Units, kind)
	}
	table.Flush()
	if len(r.OutputErrors) > 0 {
		fmt.Fprintf(&text, "The worst output changed by %.2f%% of its spread.", 100*slices.Max(r.OutputErrors))
	}
	if r.Classifier {
		fmt.Fprintf(&text, " %.2f%% of the rows changed class.", 100*r.ClassChanges)
	}
	return text.String()
}
