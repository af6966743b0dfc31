package main

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

var onnxOps = map[string]string{
	"sigmoid": "Sigmoid", "tanh": "Tanh", "relu": "Relu", "elu": "Elu", "leaky_relu": "LeakyRelu",
	"gelu": "Gelu", "softplus": "Softplus", "softmax": "Softmax",
}

// loadONNXRuntime returns the loader of ONNX Runtime on the workload's model,
// once the named function of native/peers.py has rewritten the file.
func loadONNXRuntime(rewrite string) func(*work) (trial, error) {
	return func(original *work) (trial, error) {
		w := *original
		if w.layers != nil { // the file is written here and not by simdml, so that the answers are independent
			w.onnxFile = filepath.Join(scratch, "model.onnx")
			if err := os.WriteFile(w.onnxFile, onnxModel(&w), 0o600); err != nil {
				return trial{}, err
			}
		}
		if w.kind != "Predict" { // whose file is right as it is
			if _, err := python(rewrite, "onnxruntime")(&w); err != nil {
				return trial{}, err
			}
			w.onnxFile = filepath.Join(scratch, "rewritten.onnx")
		}
		return onnxRuntime(&w)
	}
}

// onnxModel encodes the network as PyTorch exports one, with a fixed batch size.
// The numbers are the fields of onnx.proto.
func onnxModel(w *work) []byte {
	const float = 1
	number := func(field protowire.Number, v int) []byte {
		return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), uint64(v))
	}
	nested := func(field protowire.Number, parts ...[]byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), slices.Concat(parts...))
	}
	text := func(field protowire.Number, s string) []byte { return nested(field, []byte(s)) }

	graph := text(2, "network")
	newName := func() string { return fmt.Sprint("v", len(graph)) }
	tensor := func(data []float32, dims ...[]byte) string {
		name := newName()
		raw, _ := binary.Append(nil, binary.LittleEndian, data)
		graph = append(graph, nested(5, slices.Concat(dims...), number(2, float), text(8, name), nested(9, raw))...)
		return name
	}
	node := func(op string, inputs ...string) string {
		name, fields := newName(), text(4, op)
		for _, input := range inputs {
			fields = append(fields, text(1, input)...)
		}
		graph = append(graph, nested(1, fields, text(2, name))...)
		return name
	}
	port := func(field protowire.Number, name string, width int) []byte {
		shape := nested(2, nested(1, number(1, w.int("batch"))), nested(1, number(1, width)))
		return nested(field, text(1, name), nested(2, nested(1, number(1, float), shape)))
	}

	x := "x"
	for _, l := range w.layers {
		units := number(1, l.weights.Cols)
		x = node("Gemm", x, tensor(l.weights.Data, number(1, l.weights.Rows), units), tensor(l.bias.Data, units))
		switch l.activation {
		case "linear":
		case "silu":
			x = node("Mul", x, node("Sigmoid", x))
		default:
			x = node(onnxOps[l.activation], x)
		}
	}
	return slices.Concat(number(1, 9), nested(8, number(2, 20)), // IR version, operator set
		nested(7, graph, port(11, "x", w.inputs[0].Cols), port(12, x, w.model.Outputs())))
}
