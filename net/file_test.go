package net

import (
	"bytes"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/modelfile"
)

// frozenFile holds frozenGraph. Neither may change: users' files look like it.
const frozenFile = "testdata/version1.safetensors"

func frozenGraph() *graph.Graph {
	c := chain{Inputs: 2, Classes: []string{"a", "b", "c"}, Steps: []graph.Node{
		{Op: graph.Affine, Shift: []float32{-1e6, 0.5}, Scale: []float32{0.1, 3}, Role: graph.Standardizes},
		{Op: graph.Clip, Low: []float32{-5, -5}, High: []float32{inf, inf}},
		{Op: graph.Dense, Weights: []float32{0.1, -0.2, 0.3, 0.4, 0.5, -0.6}, Bias: []float32{1, 2, 3}, Dropout: 0.25},
		{Op: graph.LayerNorm, Scale: []float32{1, 2, 3}, Bias: []float32{0, -1, 1}, Epsilon: 1e-3},
		{Op: graph.Pick, Columns: []int{2, 0, 1}},
	}}
	for _, a := range []Activation{Linear, LeakyReLU(0.2), ELU(0.7), SiLU, GELU, GELUTanh, Softplus, ReLU, LogSoftmax, Exp, Tanh, Sigmoid, Softmax} {
		c.Steps = append(c.Steps, activationStep(a))
	}
	g := c.graph()
	g.Features = []string{"größe", `say "hi"`}
	return g
}

func TestFrozenFileOpens(t *testing.T) {
	model, err := LoadFile(frozenFile)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := model.core().Graph(); !reflect.DeepEqual(got, frozenGraph()) {
		t.Errorf("got\n%#v\nnot\n%#v", got, frozenGraph())
	}
}

func TestSavedFileIsTheSameOnEveryCPU(t *testing.T) {
	model, err := newModel(frozenGraph())
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "model.safetensors")
	if err := model.SaveFile(path); err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile(path)
	if sum := crc32.ChecksumIEEE(got); sum != 0x386a78a1 {
		t.Errorf("the file's checksum is %#x", sum)
	}
}

func TestSaveAndLoadKeepEveryBit(t *testing.T) {
	const inputs, units = 301, 257
	weights := make([]float32, inputs*units)
	for i := range weights {
		weights[i] = float32(math.Sin(float64(i)))
	}
	for _, steps := range [][]graph.Node{nil, {{Op: graph.Dense, Weights: weights, Bias: slices.Clone(weights[:units])}}} {
		model, err := build(chain{Inputs: inputs, Steps: steps})
		if err != nil {
			t.Fatal(err)
		}
		var file bytes.Buffer
		if err := model.Save(&file); err != nil {
			t.Fatal(err)
		}
		loaded, err := Load(&file)
		if err != nil {
			t.Fatal(err)
		}
		row, want, got := weights[:inputs], make([]float32, model.Outputs()), make([]float32, model.Outputs())
		if model.Predict(want, row) != nil || loaded.Predict(got, row) != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	for want, spoil := range map[string]func(*modelfile.File){
		"cluster.Load":         func(f *modelfile.File) { f.Kind = modelfile.KMeans },
		"ports do not match":   func(f *modelfile.File) { delete(f.Text, "input_names") },
		"no earlier step":      func(f *modelfile.File) { modelfile.Set(f, "1.reads", []float32{2}, 1) },
		"value of no step":     func(f *modelfile.File) { modelfile.Set(f, "ports.output_values", []float32{99}, 1) },
		"cannot have the role": func(f *modelfile.File) { f.Text["link_step"] = "2" },
		`"riddles"`:            func(f *modelfile.File) { f.Text["meaning"] = "riddles" },
		"not a list":           func(f *modelfile.File) { f.Text["classes"] = "[a]" },
		`"conv"`:               func(f *modelfile.File) { f.SetNames("steps", []string{"conv"}) },
		`no tensor "0.alpha"`:  func(f *modelfile.File) { f.SetNames("steps", []string{"elu"}) },
		"weights for 2 units":  func(f *modelfile.File) { modelfile.Set(f, "2.weights", make([]float32, 6), 3, 2) },
		"holds 0.5":            func(f *modelfile.File) { modelfile.Set(f, "4.columns", []float32{0.5}, 1) },
		"NaN":                  func(f *modelfile.File) { modelfile.Set(f, "2.bias", []float32{0, 0, float32(math.NaN())}, 3) },
	} {
		f := frozenGraph().File()
		spoil(f)
		var file bytes.Buffer
		if err := f.Write(&file); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(&file); err == nil || !strings.Contains(err.Error(), want) || strings.LastIndex(err.Error(), "net: ") != 0 {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Version 1 gives a clip two bounds, which become two for each column.
func TestClaimedWidthOfAClipIsRefused(t *testing.T) {
	f := modelfile.New(modelfile.Network)
	f.Version, f.Text["inputs"] = 1, "16777216"
	f.SetNames("steps", []string{"clip"})
	modelfile.Set(f, "0.bounds", []float32{0, 1}, 2)
	_, err := graph.FromFile(f)
	wantError(t, err, "cannot clip 16777216 columns")
}
