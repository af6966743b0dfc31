package net_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
)

// version1Folder holds files that commit 517cbe9 saved, and what it answered from them. None may change.
const version1Folder = "testdata/version1/"

type version1Answers struct {
	File              string
	Features, Classes []string
	X, Outputs, Y     []float32
	Labels            []int // empty if the model has no classes
	Score             net.Score
	Layers            []string
	Inputs, Targets   net.Units
}

func TestVersion1FilesKeepTheirAnswers(t *testing.T) {
	var files []version1Answers
	text, err := os.ReadFile(version1Folder + "answers.json")
	if err != nil || json.Unmarshal(text, &files) != nil || len(files) == 0 {
		t.Fatalf("the answers are unreadable: %v", err)
	}
	for _, want := range files {
		t.Run(want.File, func(t *testing.T) {
			model, err := net.LoadFile(version1Folder + want.File)
			if err != nil {
				t.Fatal(err)
			}
			want.check(t, model)

			var file bytes.Buffer
			if err := model.Save(&file); err != nil {
				t.Fatal(err)
			}
			if model, err = net.Load(&file); err != nil {
				t.Fatal(err)
			}
			want.check(t, model)
		})
	}
}

func (want version1Answers) check(t *testing.T, model *net.Model) {
	t.Helper()
	rows := len(want.X) / model.Inputs()
	x, outputs := mat.View(rows, model.Inputs(), want.X), mat.New(rows, len(want.Outputs)/rows)
	if err := model.PredictBatch(outputs, x); err != nil {
		t.Fatal(err)
	}
	// The order of a sum may change between releases, which moves a result by a few units
	// in the last place of its terms. The largest value in the column stands for those.
	largest := make([]float64, outputs.Cols)
	for i, v := range want.Outputs {
		largest[i%outputs.Cols] = max(largest[i%outputs.Cols], math.Abs(float64(v)))
	}
	for i, v := range want.Outputs {
		if !(math.Abs(float64(outputs.Data[i]-v)) <= 4e-6*largest[i%outputs.Cols]) {
			t.Errorf("output %d is %v, not %v", i, outputs.Data[i], v)
		}
	}
	var labels []int
	for i := range rows {
		if label, err := model.Classify(x.Row(i)); err == nil {
			labels = append(labels, label)
		}
	}
	if !slices.Equal(labels, want.Labels) || !slices.Equal(model.Features(), want.Features) || !slices.Equal(model.Classes(), want.Classes) {
		t.Errorf("the labels are %v, the features %q and the classes %q", labels, model.Features(), model.Classes())
	}
	score, err := model.Evaluate(x, mat.View(rows, len(want.Y)/rows, want.Y), 0)
	if err != nil || !(math.Abs(score.Loss-want.Score.Loss) <= 1e-5*want.Score.Loss) || score.Accuracy != want.Score.Accuracy {
		t.Errorf("the score is %v, not %v: %v", score, want.Score, err)
	}
	if inputs, targets := model.Standardization(); !reflect.DeepEqual(inputs, want.Inputs) || !reflect.DeepEqual(targets, want.Targets) {
		t.Errorf("the units are %v and %v", inputs, targets)
	}
	if len(want.Targets.Mean) > 0 && model.Probabilities(make([]float32, max(outputs.Cols, 2)), x.Row(0)) == nil {
		t.Error("standardised targets are taken for logits")
	}
	weights, err := model.Weights()
	var layers []string
	for _, layer := range weights {
		layers = append(layers, fmt.Sprintf("%dx%d %v", layer.W.Rows, layer.W.Cols, layer.Activation))
	}
	if err != nil || !slices.Equal(layers, want.Layers) {
		t.Errorf("the layers are %q, not %q: %v", layers, want.Layers, err)
	}
}
