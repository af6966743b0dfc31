package onnx

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/simdml/simdml/internal/step"
	"github.com/simdml/simdml/net"
)

func TestSaveKeepsEveryKindOfStep(t *testing.T) {
	model, folder := must(net.LoadFile("../net/testdata/version1.safetensors")), t.TempDir()
	if err := SaveFile(filepath.Join(folder, "m.onnx"), model); err != nil {
		t.Fatal(err)
	}
	got, want := must(step.Describe(must(Load(os.DirFS(folder), "m.onnx")))), must(step.Describe(model))
	want.Steps = slices.DeleteFunc(slices.Clone(want.Steps), func(s step.Step) bool {
		return s.Kind == step.Activate && s.Activation.Func == step.Linear
	})
	want.Steps[2].Dropout = 0 // only training reads it
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestSaveKeepsEveryActivation(t *testing.T) {
	for f := step.Linear + 1; int(f) < len(step.FuncNames); f++ {
		activation := step.Activation{Func: f}
		if f == step.LeakyReLU || f == step.ELU {
			activation.Alpha = 0.25
		}
		var file bytes.Buffer
		if err := writeChain(&file, &step.Chain{Inputs: 3, Steps: []step.Step{{Kind: step.Activate, Activation: activation}}}); err != nil {
			t.Fatal(err)
		}
		model, err := loadBytes(file.Bytes())
		if err != nil {
			t.Errorf("%s: %v", step.FuncNames[f], err)
		} else if got := must(step.Describe(model)).Steps; len(got) != 1 || got[0].Activation != activation {
			t.Errorf("%s comes back as %+v", step.FuncNames[f], got)
		}
	}
}

func TestNoPartOfASavedFileLoads(t *testing.T) {
	var file bytes.Buffer
	if err := Save(&file, must(Load(os.DirFS("testdata"), "sklearn_columns/model.onnx"))); err != nil {
		t.Fatal(err)
	}
	for length := range file.Len() + 1 {
		if _, err := loadBytes(file.Bytes()[:length]); (err == nil) != (length == file.Len()) {
			t.Errorf("%d of %d bytes: %v", length, file.Len(), err)
		}
	}
}
