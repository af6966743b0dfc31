package onnx

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/net"
)

// assemble encodes a model from statements that semicolons separate:
//
//	opset 13         the default is 20
//	input x N,3      the default, with a batch of any size; d, i or b in front gives a type
//	output y z       the default is y
//	y Op x 2x1:1,2 axis=1
//
// An operand is a name, a number, _ for none, or shape:values with a type in
// front (i, d, s, or q and u for int8 and uint8) unless it is float32. A comma makes an attribute a list.
// Any extra messages are initializers.
func assemble(text string, extra ...message) message {
	var body message
	opset, outputs, hasInput := 20, []string{"y"}, false
	for statement := range strings.SplitSeq(text, ";") {
		switch words := strings.Fields(statement); words[0] {
		case "opset":
			opset = must(strconv.Atoi(words[1]))
		case "output":
			outputs = words[1:]
		case "input":
			body, hasInput = body.with(graphInput, inputInfo(words[1], words[2])), true
		default:
			body = appendNode(body, words[0], words[1], words[2:])
		}
	}
	if !hasInput {
		body = body.with(graphInput, inputInfo("x", "N,3"))
	}
	for _, name := range outputs {
		body = body.with(graphOutput, message{}.withText(infoName, name))
	}
	for _, tensor := range extra {
		body = body.with(graphInitializer, tensor)
	}
	return message{}.withInteger(modelIRVersion, 8).with(modelGraph, body).with(modelOpset, message{}.withInteger(opsetVersion, opset))
}

func inputInfo(name, dims string) message {
	var shape message
	t := typeFloat
	if prefixed, ok := map[byte]dataType{'d': typeDouble, 'i': typeInt64, 'b': typeBool}[dims[0]]; ok {
		t, dims = prefixed, dims[1:]
	}
	for dim := range strings.SplitSeq(dims, ",") {
		if size, err := strconv.Atoi(dim); err == nil {
			shape = shape.with(shapeDim, message{}.withInteger(dimValue, size))
		} else {
			shape = shape.with(shapeDim, message{}.withText(dimName, dim))
		}
	}
	tensor := message{}.withInteger(typeElement, int(t)).with(typeShape, shape)
	return message{}.withText(infoName, name).with(infoType, message{}.with(typeTensor, tensor))
}

func appendNode(body message, outputs, operator string, operands []string) message {
	domain, operator, qualified := strings.Cut(operator, "/")
	if !qualified {
		domain, operator = "", domain
	}
	node := message{}.withText(nodeOperator, operator).withText(nodeDomain, strings.Replace(domain, "ml", "ai.onnx.ml", 1))
	for name := range strings.SplitSeq(outputs, ",") {
		node = node.withText(nodeOutput, name)
	}
	for i, operand := range operands {
		if name, value, ok := strings.Cut(operand, "="); ok {
			node = node.with(nodeAttribute, parseAttribute(name, value))
			continue
		}
		if _, err := strconv.ParseFloat(operand, 64); err == nil {
			operand = ":" + operand
		}
		if shape, values, ok := strings.Cut(operand, ":"); ok {
			operand = outputs + "." + strconv.Itoa(i)
			body = body.with(graphInitializer, parseTensor(operand, shape, values))
		}
		node = node.withText(nodeInput, strings.Trim(operand, "_"))
	}
	return body.with(graphNode, node)
}

func tensorHead(name string, t dataType, shape ...int) message {
	m := message{}.withText(tensorName, name).withInteger(tensorType, int(t))
	for _, size := range shape {
		m = m.withInteger(tensorDims, size)
	}
	return m
}

func split(list, separator string) []string {
	return strings.Fields(strings.ReplaceAll(list, separator, " "))
}

func parseTensor(name, shape, values string) message {
	dims := strings.TrimLeft(shape, "idsqu")
	t := map[string]dataType{"": typeFloat, "i": typeInt64, "d": typeDouble, "s": typeString, "q": typeInt8, "u": typeUint8}[strings.TrimSuffix(shape, dims)]
	m := tensorHead(name, t)
	for _, size := range split(dims, "x") {
		m = m.withInteger(tensorDims, must(strconv.Atoi(size)))
	}
	for _, value := range split(values, ",") {
		switch x, _ := strconv.ParseFloat(value, 64); t {
		case typeFloat:
			m = m.withFloat(tensorFloats, float32(x))
		case typeInt8, typeUint8:
			m = m.withInteger(tensorInt32s, int(x))
		case typeInt64:
			m = m.withInteger(tensorInt64s, int(x))
		case typeDouble:
			m = protowire.AppendFixed64(protowire.AppendTag(m, tensorDoubles, protowire.Fixed64Type), math.Float64bits(x))
		default:
			m = m.withText(tensorStrings, value)
		}
	}
	return m
}

func parseAttribute(name, values string) message {
	var m message
	var field protowire.Number
	if strings.Contains(values, ",") {
		field = attributeFloats - attributeFloat
	}
	for _, value := range split(values, ",") {
		if n, err := strconv.Atoi(value); err == nil {
			m = m.withInteger(field+attributeInt, n)
		} else if x, err := strconv.ParseFloat(value, 32); err == nil {
			m = m.withFloat(field+attributeFloat, float32(x))
		} else {
			m = m.withText(field+attributeString, value)
		}
	}
	return m.withText(attributeName, name)
}

func graphOf(model *net.Model) *graph.Graph { return must((*graph.Model)(model).Graph()) }

// outline lists the steps of a model.
func outline(model *net.Model) string {
	g := graphOf(model)
	return strings.Join(mapped(g.Nodes[len(g.InputPorts()):], func(n graph.Node) string {
		if n.Op == graph.Activate {
			return n.Activation.String()
		}
		return n.Op.String()
	}), " ")
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %q", err, part)
		}
	}
}

func narrow(numbers []float64) []float32 {
	return mapped(numbers, func(x float64) float32 { return float32(x) })
}
