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

	"github.com/simdml/simdml/internal/modelfile"
	"github.com/simdml/simdml/internal/step"
)

// frozenFile holds frozenChain. Neither may change: users' files look like it.
const frozenFile = "testdata/version1.safetensors"

func frozenChain() step.Chain {
	c := step.Chain{Inputs: 2, Features: []string{"größe", `say "hi"`}, Classes: []string{"a", "b", "c"}, Standardized: true}
	c.Steps = []step.Step{
		{Kind: step.Affine, Shift: []float32{-1e6, 0.5}, Scale: []float32{0.1, 3}},
		{Kind: step.Clip, Min: -5, Max: float32(math.Inf(1))},
		{Kind: step.Dense, Weights: []float32{0.1, -0.2, 0.3, 0.4, 0.5, -0.6}, Bias: []float32{1, 2, 3}, Dropout: 0.25},
		{Kind: step.LayerNorm, Scale: []float32{1, 2, 3}, Bias: []float32{0, -1, 1}, Epsilon: 1e-3},
		{Kind: step.Pick, Columns: []int{2, 0, 1}},
	}
	for _, a := range []step.Activation{
		{Func: step.Linear}, {Func: step.LeakyReLU, Alpha: 0.2}, {Func: step.ELU, Alpha: 0.7}, {Func: step.SiLU},
		{Func: step.GELU}, {Func: step.GELUTanh}, {Func: step.Softplus}, {Func: step.ReLU}, {Func: step.LogSoftmax},
		{Func: step.Exp}, {Func: step.Tanh}, {Func: step.Sigmoid}, {Func: step.Softmax},
	} {
		c.Steps = append(c.Steps, step.Step{Kind: step.Activate, Activation: a})
	}
	return c
}

func TestFrozenFileOpens(t *testing.T) {
	model, err := LoadFile(frozenFile)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := model.chain(); !reflect.DeepEqual(got, frozenChain()) {
		t.Errorf("got %+v", got)
	}
}

func TestSavedFileIsTheSameOnEveryCPU(t *testing.T) {
	model, err := newModel(frozenChain())
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "model.safetensors")
	if err := model.SaveFile(path); err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile(path)
	if sum := crc32.ChecksumIEEE(got); sum != 0xd4e1dd0e {
		t.Errorf("the file's checksum is %#x", sum)
	}
}

func TestSaveAndLoadKeepEveryBit(t *testing.T) {
	const inputs, units = 301, 257
	weights := make([]float32, inputs*units)
	for i := range weights {
		weights[i] = float32(math.Sin(float64(i)))
	}
	for _, steps := range [][]step.Step{nil, {{Kind: step.Dense, Weights: weights, Bias: slices.Clone(weights[:units])}}} {
		model, err := newModel(step.Chain{Inputs: inputs, Steps: steps})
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
		"cluster.Load":        func(f *modelfile.File) { f.Kind = modelfile.KMeans },
		"number of inputs":    func(f *modelfile.File) { delete(f.Text, "inputs") },
		"not a list":          func(f *modelfile.File) { f.Text["classes"] = "[a]" },
		`"conv"`:              func(f *modelfile.File) { f.SetNames("steps", []string{"conv"}) },
		`no tensor "0.alpha"`: func(f *modelfile.File) { f.SetNames("steps", []string{"elu"}) },
		"shape [3 2]":         func(f *modelfile.File) { modelfile.Set(f, "2.weights", make([]float32, 6), 3, 2) },
		"column 0.5":          func(f *modelfile.File) { modelfile.Set(f, "4.columns", []float32{0.5}, 1) },
		"NaN":                 func(f *modelfile.File) { modelfile.Set(f, "2.bias", []float32{0, 0, float32(math.NaN())}, 3) },
	} {
		data, _ := os.ReadFile(frozenFile)
		f, err := modelfile.Read(bytes.NewReader(data), modelfile.Network)
		if err != nil {
			t.Fatal(err)
		}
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
