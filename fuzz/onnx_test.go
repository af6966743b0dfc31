package fuzz

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/net"
	"github.com/simdml/simdml/onnx"
)

func onnxLoad(file, weights []byte) (*net.Model, error) {
	return onnx.Load(fstest.MapFS{"model.onnx": {Data: file}, "model.onnx.data": {Data: weights}}, "model.onnx")
}

// FuzzONNX checks that any file is refused cheaply, or gives a model that survives Save and Load.
func FuzzONNX(f *testing.F) {
	paths, _ := filepath.Glob("../onnx/testdata/*/model.onnx")
	graphs, _ := filepath.Glob("../onnx/testdata/graphs/*/model.onnx")
	weights, err := os.ReadFile("../onnx/testdata/torch_dynamo/model.onnx.data")
	if err != nil {
		f.Fatal(err)
	}
	for _, path := range append(paths, graphs...) {
		f.Add(modelFileSeed(f, path))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		var model *net.Model
		var err error
		modelFileLimitMemory(t, 64<<20+1000*len(file), func() { model, err = onnxLoad(file, weights) })
		if err != nil || model.Inputs() > 1000 {
			return
		}
		var saved bytes.Buffer
		if onnx.Save(&saved, model) != nil {
			return // names that are not UTF-8
		}
		again, err := onnxLoad(saved.Bytes(), nil)
		if err != nil {
			t.Fatal(err)
		}
		same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
		if got, want := onnxReference(again), onnxReference(model); !slices.EqualFunc(got, want, same) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func onnxReference(model *net.Model) []float64 {
	g, _ := (*graph.Model)(model).Graph()
	row := make([]float32, model.Inputs())
	for j := range row {
		row[j] = float32(j%5) - 1
	}
	outputs, _ := ref.PredictGraph(g, row) // nil if an index is out of range
	return outputs
}
