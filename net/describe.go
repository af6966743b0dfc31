package net

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/quant"
	"github.com/simdml/simdml/mat"
)

// Weights is a copy of a dense layer, in the form that DenseFrom takes.
type Weights struct {
	W          mat.Matrix
	Bias       []float32
	Activation Activation // the one that directly follows
}

// Weights returns the dense layers in order. If the model standardises, they work on standardised
// values: see [Model.Standardization]. Of an int8 layer it gives the numbers that the integers stand for.
func (m *Model) Weights() ([]Weights, error) {
	g, err := m.core().Graph()
	if err != nil {
		return nil, err
	}
	var layers []Weights
	after := activationsAfter(g)
	for i := range g.Nodes {
		switch n := &g.Nodes[i]; n.Op {
		case graph.Dense:
			layers = append(layers, Weights{n.WeightMatrix(), n.Bias, after[i]})
		case graph.Int8Dense:
			layers = append(layers, dequantize(n.Int8, after[i]))
		}
	}
	return layers, nil
}

// activationsAfter returns the activation that reads each node, or Linear.
func activationsAfter(g *graph.Graph) []Activation {
	after := make([]Activation, len(g.Nodes))
	for i := range g.Nodes {
		if n := &g.Nodes[i]; n.Op == graph.Activate {
			after[n.In[0]] = activationOf(n.Activation, n.Alpha)
		}
	}
	return after
}

func dequantize(d *quant.Dense, after Activation) Weights {
	layer := Weights{mat.New(d.Inputs, d.Units), make([]float32, d.Units), after}
	if copy(layer.Bias, d.Bias); d.ReLU {
		layer.Activation = ReLU
	}
	for at, integer := range d.Weights {
		w, input, unit := float32(integer), at/d.Units, at%d.Units
		if d.Zeros != nil {
			w -= float32(d.Zeros[unit])
		}
		if d.Input.Factors != nil {
			w *= d.Input.Factors[input]
		}
		layer.W.Data[at] = w * d.Scales[unit]
	}
	return layer
}

// Units relate raw values to standardised ones: raw = Mean + Spread·standardised, for each column.
// Spread is the standard deviation over the training rows, or 1 if the column was constant.
type Units struct{ Mean, Spread []float32 }

// Standardization returns what FitOptions.Standardize measured. Units that it did not measure are empty.
func (m *Model) Standardization() (inputs, targets Units) {
	g := m.plan().Graph
	if n := g.Find(graph.Standardizes); n != nil {
		inputs = unitsOf(*n)
	}
	if n := g.Find(graph.Restores); n != nil {
		targets = unitsOf(inverse(n))
	}
	return inputs, targets
}

func unitsOf(standardize graph.Node) (u Units) {
	for j, shift := range standardize.Shift {
		u.Mean, u.Spread = append(u.Mean, 0-shift), append(u.Spread, 1/standardize.Scale[j])
	}
	return u
}

// String returns a table of the steps, with their widths and numbers of parameters. Unless each
// step reads only the one before it, the lines are numbered and say which others they read.
func (m *Model) String() string {
	lines, isChain := summarize(m.plan().Graph)
	var text strings.Builder
	table, total := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0), int64(0)
	write := func(number, name, width, parameters, reads string) {
		if isChain {
			fmt.Fprintf(table, "%s\t%s\t%s\n", name, width, parameters)
		} else {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", number, name, reads, width, parameters)
		}
	}
	write("", "step", "width", "parameters", "reads")
	for i, l := range lines {
		write(strconv.Itoa(i), l.name, strconv.Itoa(l.width), fmt.Sprint(l.parameters), strings.Trim(fmt.Sprint(l.reads), "[]"))
		total += l.parameters
	}
	write("", "total", "", fmt.Sprint(total), "")
	table.Flush()
	return strings.TrimSuffix(text.String(), "\n")
}

// summaryLine is a line of the table that String gives.
type summaryLine struct {
	name       string
	width      int
	parameters int64
	reads      []int // earlier lines
}

func summarize(g *graph.Graph) (lines []summaryLine, isChain bool) {
	isChain = true
	uses, lineOf := g.Uses(), make([]int, len(g.Nodes))
	for i := range g.Nodes {
		n := &g.Nodes[i]
		l := summaryLine{width: n.Width}
		l.name, l.parameters = describe(g, n)
		for _, in := range n.In {
			l.reads = append(l.reads, lineOf[in])
		}
		isChain = isChain && (i == 0 || slices.Equal(n.In, []int{i - 1}))
		if n.Op == graph.Activate && uses[n.In[0]] == 1 && slices.Contains([]graph.Op{graph.Dense, graph.Int8Dense}, g.Nodes[n.In[0]].Op) {
			lineOf[i] = l.reads[0]
			lines[lineOf[i]].name += ", " + l.name
			continue
		}
		if n.Op == graph.Dense && n.Dropout > 0 {
			lines = append(lines, summaryLine{name: fmt.Sprint("dropout ", n.Dropout), width: g.InWidth(n), reads: l.reads})
			l.reads = []int{len(lines) - 1}
		}
		lineOf[i], lines = len(lines), append(lines, l)
	}
	return lines, isChain
}

func describe(g *graph.Graph, n *graph.Node) (name string, parameters int64) {
	name, parameters = strings.ReplaceAll(n.Op.String(), "_", " "), int64(len(n.Bias)+len(n.Shift)+len(n.Scale)+len(n.Values))
	switch n.Op {
	case graph.Input:
		if n.Name != inputName {
			name += " " + strconv.Quote(n.Name)
		}
	case graph.Dense:
		parameters += int64(g.InWidth(n)) * int64(n.Width)
	case graph.Int8Dense:
		if parameters = int64(g.InWidth(n)+1) * int64(n.Width); n.Int8.ReLU {
			name += ", relu"
		}
	case graph.Activate:
		name = activationOf(n.Activation, n.Alpha).String()
	case graph.Affine:
		name = "shift and scale"
	case graph.Clip:
		name = fmt.Sprintf("clip to [%v, %v]", slices.Min(n.Low), slices.Max(n.High))
	case graph.Pick:
		name = "pick columns"
	}
	return name, parameters
}
