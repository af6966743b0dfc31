package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

// graph evaluates the tensors that an output needs, each once.
type graph struct {
	files    fs.FS
	folder   string
	credited map[string]bool // the weights files that have added to the budget
	budget   int64

	columnInput bool // reads a fixed input of shape [n, 1] as one row, not n
	sawColumn   bool // there is such an input

	opset    int
	metadata map[string]string
	sources  map[string]*source
}

// source is a node, an initializer or an input, and then what it gave.
type source struct {
	field   int // graphNode, graphInitializer or graphInput
	encoded message
	outputs []string

	started   bool
	values    map[string]*value
	err       error
	usesInput bool // known even if err is set
}

// spend takes work from the budget, and returns it so that it can size an allocation.
func (g *graph) spend(work int) int {
	if int64(work) > g.budget {
		refuse("the graph computes far more numbers than the file holds")
	}
	g.budget -= int64(work)
	return work
}

// index notes the source of each tensor that a graph defines.
func (g *graph) index(body message) {
	define := func(field int, encoded message, names ...string) {
		s := &source{field: field, encoded: encoded, outputs: names}
		for _, name := range names {
			if g.sources[name] != nil && name != "" {
				refuse("the graph defines %q twice", name)
			}
			g.sources[name] = s
		}
	}
	for _, m := range body.children(graphInitializer) {
		define(graphInitializer, m, m.text(tensorName))
	}
	for _, m := range body.children(graphInput) {
		if name := m.text(infoName); g.sources[name] == nil { // old exporters list the weights too
			define(graphInput, m, name)
		}
	}
	for _, m := range body.children(graphNode) {
		define(graphNode, m, m.texts(nodeOutput)...)
	}
}

var errCycle = errors.New("the graph has a cycle")

// evaluate returns a tensor, and whether it depends on the values of an input.
func (g *graph) evaluate(name string) (v *value, usesInput bool, err error) {
	s := g.sources[name]
	if s == nil {
		return nil, true, fmt.Errorf("no node, input or dense initializer gives %q", name)
	}
	if !s.started {
		s.started, s.usesInput, s.err = true, true, errCycle // what a node finds if it reaches itself
		s.err = try(func() { g.run(s) })
	}
	if v = s.values[name]; v == nil && s.err == nil {
		return nil, s.usesInput, fmt.Errorf("%q: only the first output of %s is supported", name, s.encoded.text(nodeOperator))
	}
	return v, s.usesInput, s.err
}

func (g *graph) run(s *source) {
	if s.field == graphNode {
		g.runNode(s)
		return
	}
	decode := g.input
	if s.field == graphInitializer {
		decode, s.usesInput = g.tensor, false
	}
	if err := try(func() { s.values = map[string]*value{s.outputs[0]: decode(s.encoded)} }); err != nil {
		refuse("tensor %q: %w", s.outputs[0], err)
	}
}

func (g *graph) runNode(s *source) {
	n := newNode(g, s)
	var failed error
	usesInput := n.hasSubgraph // which may read any tensor
	for _, name := range s.encoded.texts(nodeInput) {
		var v *value
		if name != "" {
			var uses bool
			var err error
			v, uses, err = g.evaluate(name)
			usesInput, failed = usesInput || uses, cmp.Or(failed, err)
		}
		n.inputs = append(n.inputs, v)
	}
	s.usesInput = usesInput && n.operator != "Shape" && n.operator != "Size"
	check(failed)
	var results []*value
	if err := try(func() { results = n.run() }); err != nil {
		check(n.blame(err))
	}
	s.values = map[string]*value{}
	for i, v := range results {
		s.values[s.outputs[i]] = v
	}
}

// branch runs the side of an If that a constant chooses. PyTorch writes one
// for squeeze, to ask whether the axis has size 1.
func (n *node) branch() []*value {
	body := n.attributes["else_branch"].child(attributeGraph)
	if n.in(0).scalar() != 0 {
		body = n.attributes["then_branch"].child(attributeGraph)
	}
	outputs := body.children(graphOutput)
	n.spend(len(body))
	if len(outputs) != len(n.outputs) || len(n.sources) > maxList {
		refuse("its branch has %d outputs for %d, or the graph more than %d tensors", len(outputs), len(n.outputs), maxList)
	}
	n.index(body)
	return generate(len(outputs), func(i int) *value {
		v, _, err := n.evaluate(outputs[i].text(infoName))
		check(err)
		return v
	})
}

// input decodes a graph input. Its batch axis is the one of open size, or
// else the first, unless the input is a single vector.
func (g *graph) input(info message) *value {
	tensor := info.child(infoType).child(typeTensor)
	v := &value{dataType: dataType(tensor.integer(typeElement))}
	if _, numeric := encodings[v.dataType]; !numeric || tensor.child(typeShape) == nil {
		refuse("an input must be a tensor of numbers with a stated shape")
	}
	for axis, dim := range tensor.child(typeShape).children(shapeDim) {
		size := dim.integer(dimValue)
		if size < 1 && v.batch.size != 0 {
			refuse("axes %d and %d both have no fixed size, and only the batch may be left open", v.batch.axis, axis)
		}
		if size < 1 {
			v.batch, size = batch{axis, anySize}, 1
		}
		v.shape = append(v.shape, size)
	}
	if v.batch.size == 0 && v.rank() > 1 && v.shape[0] > 1 {
		isColumn := slices.Equal(v.shape[1:], []int{1})
		g.sawColumn = g.sawColumn || isColumn
		if !isColumn || !g.columnInput {
			v.batch, v.shape[0] = batch{0, v.shape[0]}, 1
		}
	}
	v.link = &link{width: g.spend(v.size()), input: &input{info.text(infoName), v.batchFirst()}}
	return v
}

// batchFirst reports whether the rows of v lie one after another.
func (v *value) batchFirst() bool { return v.batch.size == 0 || product(v.shape[:v.batch.axis]) == 1 }
