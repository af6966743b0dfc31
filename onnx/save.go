package onnx

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/modelfile"
	"github.com/simdml/simdml/net"
)

// Save writes a model as an ONNX graph with an input or output for each of its ports, all float32
// matrices with any number of rows. The opset is 17, or 20 if the model uses GELU or Mish. The names of
// features and classes, and the model's metadata, go into the file's metadata. [Load] reads all of it
// back, to a model that gives the same bits.
func Save(w io.Writer, model *net.Model) error {
	g, err := (*graph.Model)(model).Graph()
	if err == nil {
		err = writeGraph(w, g)
	}
	if err != nil {
		return fmt.Errorf("onnx: %w", err)
	}
	return nil
}

// SaveFile is [Save] to a path. If it fails, a file already there stays whole.
func SaveFile(path string, model *net.Model) error {
	return modelfile.Save(path, func(w io.Writer) error { return Save(w, model) })
}

func writeGraph(w io.Writer, g *graph.Graph) error {
	e, irVersion := exporter{Graph: g, taken: make(map[string]bool, 3*len(g.Nodes)), opset: 17}, 8
	if slices.ContainsFunc(g.Nodes, func(n graph.Node) bool {
		return n.Is(elementwise.GELU) || n.Is(elementwise.GELUTanh) || n.Is(elementwise.Mish)
	}) {
		e.opset, irVersion = 20, 9
	}
	size := 0 // a guess, which spares most copies of the weights as the body grows
	for i := range g.Nodes {
		size += 256 + 4*(len(g.Nodes[i].Weights)+len(g.Nodes[i].Values)+2*g.Nodes[i].Width)
	}
	e.body = make(message, 0, size)
	for _, port := range g.InputPorts() {
		e.tensors = append(e.tensors, e.declare(graphInput, cmp.Or(port.Name, "input"), port.Width))
	}
	outputs := mapped(g.OutputPorts(), func(port graph.Port) string { return e.declare(graphOutput, cmp.Or(port.Name, "output"), port.Width) })
	for i := len(e.tensors); i < len(g.Nodes); i++ {
		e.tensors = append(e.tensors, e.spell(&g.Nodes[i]))
	}
	for i, o := range g.Outputs {
		e.addNode(outputs[i], "Identity", nil, e.rows(o.Node))
	}

	model := newMessage().withInteger(modelIRVersion, irVersion).withText(modelProducer, producerName).
		with(modelOpset, newMessage().withText(opsetDomain, "").withInteger(opsetVersion, e.opset))
	metadata := describe(g, e.tensors)
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		if !utf8.ValidString(key) || !utf8.ValidString(metadata[key]) {
			return errors.New("the model's names or metadata are not valid UTF-8")
		}
		model = model.with(modelMetadata, newMessage().withText(entryKey, key).withText(entryValue, metadata[key]))
	}
	if int64(len(model))+int64(len(e.body)) > maxFile || e.nodes > maxList || e.initializers > maxList {
		return fmt.Errorf("the model is larger than the 2 GiB that ONNX allows, or takes more than %d nodes", maxList)
	}
	// The graph comes last, so that a file that is cut short is never a model.
	e.body = e.body.withText(graphName, "network")
	if _, err := w.Write(model.withHeader(modelGraph, len(e.body))); err != nil {
		return err
	}
	_, err := w.Write(e.body)
	return err
}

// exporter builds the ONNX graph for a Graph.
type exporter struct {
	*graph.Graph
	opset               int
	body                message
	nodes, initializers int
	tensors             []string // the name of each node's value so far
	taken               map[string]bool
}

// newName returns stem, with a number after it if a tensor has that name already.
func (e *exporter) newName(stem string) string {
	name := stem
	for i := len(e.taken); e.taken[name]; i++ {
		name = stem + "_" + strconv.Itoa(i)
	}
	e.taken[name] = true
	return name
}

// declare adds an input or output, and returns its name.
func (e *exporter) declare(field protowire.Number, name string, columns int) string {
	name = e.newName(name)
	shape := newMessage().with(shapeDim, newMessage().withText(dimName, "batch")).with(shapeDim, newMessage().withInteger(dimValue, columns))
	tensor := newMessage().withInteger(typeElement, int(typeFloat)).with(typeShape, shape)
	e.body = e.body.with(field, newMessage().withText(infoName, name).with(infoType, newMessage().with(typeTensor, tensor)))
	return name
}

// addNode adds a node with one output, and an attribute unless that is nil.
func (e *exporter) addNode(output, operator string, attribute message, inputs ...string) string {
	m := newMessage().withText(nodeName, output).withText(nodeOperator, operator).withText(nodeOutput, output)
	for _, name := range inputs {
		m = m.withText(nodeInput, name)
	}
	if attribute != nil {
		m = m.with(nodeAttribute, attribute)
	}
	e.body, e.nodes = e.body.with(graphNode, m), e.nodes+1
	return output
}

// op and opWith add a node, and return the name that they choose for its output.
func (e *exporter) op(operator string, inputs ...string) string {
	return e.opWith(operator, nil, inputs...)
}

func (e *exporter) opWith(operator string, attribute message, inputs ...string) string {
	return e.addNode(e.newName(operator), operator, attribute, inputs...)
}

// initializer adds a constant tensor, and returns its name. It encodes the values straight into the body.
func initializer[T float32 | int64 | int8 | uint8](e *exporter, t dataType, values []T, shape ...int) string {
	name, size := e.newName("constant"), len(values)*encodings[t].size
	head := newMessage().withInteger(tensorType, int(t)).withText(tensorName, name)
	for _, size := range shape {
		head = head.withInteger(tensorDims, size)
	}
	head = head.withHeader(tensorRaw, size)
	e.body = append(e.body.withHeader(graphInitializer, len(head)+size), head...)
	e.body, _ = binary.Append(e.body, binary.LittleEndian, values) // fails only for types of no fixed size
	e.initializers++
	return name
}

func (e *exporter) scalar(x float32) string { return initializer(e, typeFloat, []float32{x}) }
func (e *exporter) vector(values []float32) string {
	return initializer(e, typeFloat, values, len(values))
}

func (e *exporter) integers(values ...int) string {
	return initializer(e, typeInt64, mapped(values, func(i int) int64 { return int64(i) }), len(values))
}

func newAttribute(name string, field int) message {
	return newMessage().withText(attributeName, name).withInteger(attributeType, field-1)
}

func floatAttribute(name string, f float32) message {
	return newAttribute(name, attributeFloat).withFloat(attributeFloat, f)
}

func intAttribute(name string, i int) message {
	return newAttribute(name, attributeInt).withInteger(attributeInt, i)
}
