package onnx

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/net"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func readRows(path string) (rows [][]float32) {
	for _, record := range must(csv.NewReader(bytes.NewReader(must(os.ReadFile(path)))).ReadAll()) {
		rows = append(rows, generate(len(record), func(j int) float32 { return float32(must(strconv.ParseFloat(record[j], 32))) }))
	}
	return rows
}

func predict(model *net.Model, row []float32) []float32 {
	got := make([]float32, model.Outputs())
	return must(got, model.Predict(got, row))
}

// checkRow compares relative to the row's largest value.
func checkRow(t *testing.T, model *net.Model, row, want []float32) {
	t.Helper()
	got, tolerance := predict(model, row), 1e-4*float64(max(slices.Max(want), -slices.Min(want)))
	if !slices.EqualFunc(got, want, func(g, w float32) bool { return math.Abs(float64(g-w)) <= tolerance }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// checkExports compares each model under root with what ONNX Runtime computed.
func checkExports(t *testing.T, root string) {
	eachModel(t, root, func(t *testing.T, folder string, model *net.Model, err error) {
		if filepath.Base(folder) == "refuse_conv" {
			wantError(t, err, `"Conv"`, "convolutional network")
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		checkRoundTrip(t, model)
		if filepath.Base(folder) == "refuse_int8" { // which came with no answers; see onnx-int8
			return
		}
		text, _ := os.ReadFile(filepath.Join(folder, "labels.txt"))
		labels, want := strings.Fields(string(text)), readRows(filepath.Join(folder, "output.csv"))
		for i, row := range readRows(filepath.Join(folder, "input.csv")) {
			checkRow(t, model, row, want[i])
			if len(labels) > 0 {
				if got := model.Classes()[must(model.Classify(row))]; got != labels[i] {
					t.Errorf("row %d is %q, want %q", i, got, labels[i])
				}
			}
		}
	})
}

func eachModel(t *testing.T, root string, test func(t *testing.T, folder string, model *net.Model, err error)) {
	paths := must(filepath.Glob(filepath.Join(root, "*", "model.onnx")))
	if len(paths) == 0 {
		t.Fatal("no models in", root)
	}
	for _, path := range paths {
		folder := filepath.Dir(path)
		t.Run(filepath.Base(folder), func(t *testing.T) {
			model, err := Load(os.DirFS(root), filepath.Base(folder)+"/model.onnx")
			test(t, folder, model, err)
		})
	}
}

func corpus(t *testing.T, name string) string {
	root := os.Getenv("SIMDML_CORPUS")
	if root == "" {
		t.Skip("SIMDML_CORPUS is not set")
	}
	return filepath.Join(root, name)
}

func TestOwnExports(t *testing.T) { checkExports(t, "testdata") }

func TestPublicExports(t *testing.T) { checkExports(t, corpus(t, "onnx")) }

// checkGraphs runs the cases in root/CASES.tsv, whose first columns give the folder, the inputs and the outputs.
func checkGraphs(t *testing.T, root string) {
	portNames := func(ports []net.Port) string {
		return strings.Join(mapped(ports, func(p net.Port) string { return p.Name }), " ")
	}
	for _, line := range strings.Split(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(root, "CASES.tsv"))))), "\n")[1:] {
		cells := strings.Split(line, "\t")
		t.Run(cells[0], func(t *testing.T) {
			folder := filepath.Join(root, cells[0])
			model, err := LoadFile(filepath.Join(folder, "model.onnx"), Output(strings.Fields(cells[2])...))
			if err != nil {
				t.Fatal(err)
			}
			t.Log(outline(model))
			if in, out := portNames(model.InputPorts()), portNames(model.OutputPorts()); in != cells[1] || out != cells[2] {
				t.Fatalf("ports %q and %q", in, out)
			}
			if g := graphOf(model); g.Has(graph.Int8Dense) && g.Has(graph.Dense) ||
				!g.Has(graph.Int8Dense) && (strings.HasPrefix(cells[0], "static") || strings.HasPrefix(cells[0], "dynamic")) {
				t.Errorf("a quantised layer runs in float32: %s", outline(model))
			}
			want := readRows(filepath.Join(folder, "output.csv"))
			for i, row := range readRows(filepath.Join(folder, "input.csv")) {
				checkRow(t, model, row, want[i])
			}
			checkRoundTrip(t, model)
		})
	}
}

func TestOwnGraphs(t *testing.T) {
	checkGraphs(t, cmp.Or(os.Getenv("SIMDML_GRAPHS"), "testdata/graphs"))
}

func TestPublicGraphs(t *testing.T) { checkGraphs(t, corpus(t, "onnx-graphs")) }

func TestPublicInt8(t *testing.T) { checkGraphs(t, corpus(t, "onnx-int8")) }

func TestBackendCases(t *testing.T) {
	eachModel(t, corpus(t, "onnx-backend"), func(t *testing.T, folder string, model *net.Model, err error) {
		if err != nil {
			t.Fatal(err)
		}
		rows := func(name string, width int) [][]float32 {
			tensor := new(importer).tensor(must(os.ReadFile(filepath.Join(folder, "test_data_set_0", name))))
			return slices.Collect(slices.Chunk(tensor.float32s(), width))
		}
		want := rows("output_0.pb", model.Outputs())
		for i, row := range rows("input_0.pb", model.Inputs()) {
			checkRow(t, model, row, want[i])
		}
	})
}
