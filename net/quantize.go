package net

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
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
// hundred are enough. Layers that are too small to gain stay float32. So do those that are most sensitive for
// their size, as many as it takes to keep the error on the sample within MaxError. The copy cannot be trained.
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
	small, report, err := q.choose(maxError)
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
	errorAlone [precisions]float64 // of the model in which only this layer is int8
}

func newQuantizer(m *Model, sample mat.Matrix) (q *quantizer, err error) {
	q = &quantizer{sample: sample}
	if q.original, err = newAnswers(m, sample); err != nil {
		return nil, err
	}
	if q.graph, err = m.core().Graph(); err != nil {
		return nil, err
	}
	for i, uses := range q.graph.Uses() {
		if n := &q.graph.Nodes[i]; n.Op == graph.Dense && uses > 0 && gainsFromInt8(q.graph.InWidth(n), n.Width) {
			q.candidates = append(q.candidates, candidate{node: i})
		}
	}
	traces, err := q.trace()
	if err != nil {
		return nil, fmt.Errorf("net: %w", err)
	}
	for i, c := range q.candidates {
		n := &q.graph.Nodes[c.node]
		q.candidates[i].layer = roundLayer(n.WeightMatrix(), n.Bias, traces[c.node].X, traces[c.node].DY)
	}
	return q, nil
}

// trace returns, for each candidate's node, its inputs on evenly spaced rows of the sample, and gradients at its outputs.
// Those are of sums of the model's outputs with random signs, so they show which errors of the layer matter.
func (q *quantizer) trace() (map[int]graph.Layer, error) {
	const traceRows, mostGradients = 4096, 1 << 22
	g, traces := q.graph.Clone(), map[int]graph.Layer{}
	for i := range g.Nodes {
		g.Nodes[i].Dropout = 0
	}
	every := (q.sample.Rows + traceRows - 1) / traceRows
	distinct := (q.sample.Rows + every - 1) / every // these rows repeat, each time with other signs
	for _, c := range q.candidates {
		n := &g.Nodes[c.node]
		traces[c.node] = graph.Layer{X: mat.New(distinct, g.InWidth(n)), DY: mat.New(min(traceRows, mostGradients/n.Width+1), n.Width)}
		g.Outputs = append(g.Outputs, graph.Output{Node: c.node}) // so that it is traced even if no gradient reaches it
	}
	t, err := graph.NewTraining(g, 128, nil)
	spreads, signs, width := q.original.spreads, rand.NewPCG(1, 2), graph.TotalWidth(g.OutputPorts())
	for first := 0; err == nil && len(traces) > 0 && first < traceRows; first += t.Rows {
		for i := range t.Rows {
			copy(t.Input[i*q.sample.Cols:], q.sample.Row((first+i)%distinct*every))
		}
		err = t.Forward(0, t.Rows)
		clear(t.Gradient)
		for i := range t.Rows {
			for j, spread := range spreads {
				t.Gradient[i*width+j] = float32((float64(signs.Uint64()&2) - 1) / spread)
			}
		}
		t.Backward(0, t.Rows)
		for _, layer := range t.Layers {
			copyRows(traces[layer.Node].X, first, layer.X)
			copyRows(traces[layer.Node].DY, first, layer.DY)
		}
	}
	return traces, err
}

// copyRows copies as many rows of src as fit in dst, from row first on.
func copyRows(dst mat.Matrix, first int, src mat.Matrix) {
	for i := range min(src.Rows, dst.Rows-first) {
		copy(dst.Row(first+i), src.Row(i))
	}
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
			layer.Reason = fmt.Sprintf("too sensitive: by itself it gives an error of %.2f%%", 100*q.candidates[at].errorAlone[asymmetric])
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
