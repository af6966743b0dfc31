package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/rewrite"
)

// importer evaluates the tensors that the chosen outputs need, each once. Constants become numbers,
// and whatever depends on an input becomes steps of the model.
type importer struct {
	*file
	main     *scope
	steps    graph.Graph
	inputs   []*value        // what each Input node stands for, once it is used
	budget   int64           // the numbers that the load may still compute
	credited map[string]bool // the weights files that have added to the budget

	reading    reading
	couldHelp  [numReadings]bool // the other readings that would change something in this graph
	takesState bool              // a recurrent operator has started from a state that is not constant
}

// reading is a way to understand the shapes of a graph, where ONNX does not say what a row is.
// If the usual one fails, the others are tried in turn.
type reading int

const (
	usualReading      reading = iota
	squeezeKeepsBatch         // a Squeeze without axes acts as it would on several rows
	fixedIsOneRow             // an input of fixed shape is one row, even if its first axis could be a batch
	openIsOneStep             // likewise, and every open axis has size 1, since one of them is time
	numReadings
)

func newImporter(f *file, r reading) *importer {
	m := &importer{file: f, reading: r, budget: freeWork + workPerByte*f.size, credited: map[string]bool{}}
	m.main = m.newScope(f.body, nil)
	m.steps.Nodes = make([]graph.Node, 0, len(m.main.sources)+1)
	for _, info := range f.body.children(graphInput) {
		if name := info.text(infoName); m.main.sources[name] == nil { // old exporters list the weights too
			step := m.steps.Add(graph.Node{Op: graph.Input, Name: name})
			m.inputs = append(m.inputs, nil)
			m.main.define(&source{outputs: []string{name}, usesInput: true, decode: func() *value { return m.input(info, step) }})
		}
	}
	return m
}

// spend takes work from the budget, and returns it so that it can size an allocation.
func (m *importer) spend(work int) int {
	if int64(work) > m.budget {
		refuse("the graph computes far more numbers than the file holds")
	}
	m.budget -= int64(work)
	return work
}

// emit adds a step that reads the given values, and returns its index.
func (m *importer) emit(n graph.Node, in ...*value) int {
	i := m.steps.Add(n, mapped(in, m.stepOf)...)
	if m.spend(workPerStep + m.steps.Nodes[i].Width); i > maxSteps {
		refuse("the graph takes more than %d steps", maxSteps)
	}
	if !n.Is(rewrite.Erf) {
		check(m.steps.CheckNode(i))
	}
	return i
}

// stepOf returns the step that computes v. For a constant, it adds one.
func (m *importer) stepOf(v *value) int {
	if v.computed && v.dataType != typeString {
		return v.step
	}
	requireKnown(v.typed(typeFloat).floats()...)
	return m.emit(graph.Node{Op: graph.Constant, Values: v.float32s()})
}

// requireKnown refuses a NaN, which most often stands for an open batch size.
func requireKnown(numbers ...float64) {
	if slices.ContainsFunc(numbers, math.IsNaN) {
		refuse("it computes with a constant that is NaN, or with the batch size: export the model for a batch of one row")
	}
}

// input decodes a graph input. Its batch axis is the one of open size, or else the first, unless the
// input is a single vector.
func (m *importer) input(info message, step int) *value {
	tensor := info.child(infoType).child(typeTensor)
	v := &value{dataType: dataType(tensor.integer(typeElement)), computed: true, step: step}
	if _, numeric := encodings[v.dataType]; !numeric || tensor.child(typeShape) == nil {
		refuse("an input must be a tensor of numbers with a stated shape: encode text before the model sees it")
	}
	for axis, dim := range tensor.child(typeShape).children(shapeDim) {
		size := dim.integer(dimValue)
		if size < 1 && v.batch.size != 0 {
			m.couldHelp[openIsOneStep] = true
			refuse("axes %d and %d both have no fixed size, and only the batch may be left open: export with the other one fixed", v.batch.axis, axis)
		}
		if size < 1 && m.reading != openIsOneStep {
			v.batch = batch{axis, anySize}
		}
		v.shape = append(v.shape, max(size, 1))
	}
	if v.batch.size == 0 && v.rank() > 1 && v.shape[0] > 1 && m.reading < fixedIsOneRow {
		m.couldHelp[fixedIsOneRow] = true
		v.batch, v.shape[0] = batch{0, v.shape[0]}, 1
	}
	m.inputs[step], m.steps.Nodes[step].Width = v, m.spend(v.size())
	if v.dataType == typeBool {
		return m.nonzero(v)
	}
	return v
}

// scope holds the tensors that a graph, a branch of an If or a function defines.
type scope struct {
	sources   map[string]*source
	outer     *scope             // the scope around a branch, whose tensors it may read
	depth     int                // the number of branches and functions around this scope
	arguments map[string]message // the attributes that a function was called with
}

// source is whatever defines a tensor: a node, an initializer or an input. It keeps its results.
type source struct {
	outputs []string
	node    message       // nil for an initializer or an input
	decode  func() *value // gives the value of an initializer or an input

	started bool
	values  []*value
	err     error

	// These are known even if err is set, and serve to choose the default output.
	usesInput bool // the result depends on the values of an input
	usesLayer bool // it also passes through a layer's weights
}

func (m *importer) newScope(body message, outer *scope) *scope {
	tensors, nodes := body.children(graphInitializer), body.children(graphNode)
	s := &scope{sources: make(map[string]*source, len(tensors)+len(nodes)+1), outer: outer}
	for _, tensor := range tensors {
		s.define(&source{outputs: []string{tensor.text(tensorName)}, decode: func() *value { return m.tensor(tensor) }})
	}
	s.defineNodes(nodes)
	return s
}

func (s *scope) defineNodes(nodes []message) {
	for _, node := range nodes {
		s.define(&source{outputs: node.texts(nodeOutput), node: node})
	}
}

func (s *scope) define(src *source) {
	for _, name := range src.outputs {
		if s.sources[name] != nil && name != "" {
			refuse("the graph defines %q twice", name)
		}
		s.sources[name] = src
	}
}

// evaluate runs the source of a tensor, unless it has run already, and returns it.
func (m *importer) evaluate(s *scope, name string) *source {
	src := s.sources[name]
	switch {
	case src == nil && s.outer != nil:
		return m.evaluate(s.outer, name)
	case src == nil:
		return &source{usesInput: true, err: fmt.Errorf("no node, input or dense initializer gives %q", name)}
	case src.started:
	case src.node != nil:
		src.started, src.usesInput, src.err = true, true, errCycle // the error stands only if the node depends on itself
		src.err = try(func() { m.runNode(s, src) })
	default:
		src.started = true
		if err := try(func() { src.values = []*value{src.decode()} }); err != nil {
			src.err = fmt.Errorf("tensor %q: %w", name, err)
		}
	}
	return src
}

var errCycle = errors.New("the graph has a cycle")

// value returns one output of a source that has run.
func (s *source) value(name string) *value {
	check(s.err)
	i := slices.Index(s.outputs, name)
	if i >= len(s.values) {
		refuse("%q is an output of %s that only training uses: export the model in evaluation mode", name, s.node.text(nodeOperator))
	}
	return s.values[i]
}

func (m *importer) runNode(s *scope, src *source) {
	n := newNode(m, s, src)
	names := src.node.texts(nodeInput)
	var failed error
	usesInput, usesLayer := n.hasSubgraph, false // a subgraph may read any tensor
	for _, name := range names {
		if name != "" {
			in := m.evaluate(s, name)
			m.spend(len(in.outputs) / 16) // for finding the name among them
			usesInput, usesLayer, failed = usesInput || in.usesInput, usesLayer || in.usesLayer, cmp.Or(failed, in.err)
		}
	}
	src.usesInput = usesInput && n.operator != "Shape" && n.operator != "Size"
	src.usesLayer = src.usesInput && (usesLayer || slices.Contains(layerOperators, n.operator))
	check(failed)
	n.inputs = mapped(names, func(name string) *value {
		if name == "" {
			return nil
		}
		return m.evaluate(s, name).value(name)
	})
	if err := try(func() { src.values = n.run() }); err != nil {
		refuse("%s: %w", n.title(), err)
	}
}
