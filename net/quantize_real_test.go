package net_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
	"github.com/simdml/simdml/onnx"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func checked[T any](value T, err error) T {
	check(err)
	return value
}

func folderOf(t *testing.T, variable string) string {
	if os.Getenv(variable) == "" || testing.Short() {
		t.Skipf("%s names no folder, or the run is short", variable)
	}
	return os.Getenv(variable)
}

// footprint returns the bytes of a model's file, and of the heap that the loaded model holds.
func footprint(m *net.Model) (file, memory float64) {
	var saved bytes.Buffer
	check(m.Save(&saved))
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	var copies [10]*net.Model
	before := heap()
	for i := range copies {
		copies[i] = checked(net.Load(bytes.NewReader(saved.Bytes())))
	}
	memory = (heap() - before) / float64(len(copies))
	runtime.KeepAlive(&copies)
	return float64(len(saved.Bytes())), memory
}

func TestQuantizeFashionMNIST(t *testing.T) {
	folder := folderOf(t, "SIMDML_FASHION")
	read := func(part string) *dataset.Table {
		labels := checked(os.Open(filepath.Join(folder, part+"-labels-idx1-ubyte.gz")))
		defer labels.Close()
		return checked(dataset.ReadFile(filepath.Join(folder, part+"-images-idx3-ubyte.gz"), dataset.Options{Labels: labels}))
	}
	train, test := read("train"), read("t10k")
	for _, standardize := range []bool{true, false} {
		m := checked(net.Sequential(784, net.Dense(128, net.ReLU), net.Dense(10, net.Softmax)))
		checked(checked(m.Compile(net.Config{})).Fit(t.Context(), train.X, train.Y, net.FitOptions{Epochs: 10, Standardize: standardize}))
		small, report, err := m.Quantize(train.X.Slice(0, 500, 0, 784), net.QuantizeOptions{})
		check(err)
		before, after := checked(m.Evaluate(test.X, test.Y, 0)).Accuracy, checked(small.Evaluate(test.X, test.Y, 0)).Accuracy
		file, memory := footprint(m)
		smallFile, smallMemory := footprint(small)
		t.Logf("standardised: %v; accuracy %.4f, then %.4f; file %.3f and memory %.3f of their size\n%v", standardize, before, after, smallFile/file, smallMemory/memory, report)
		mostMemory := 0.3
		if standardize { // each input's mean and spread stay float32
			mostMemory = 0.32
		}
		if before-after > 0.002 || smallFile/file >= 0.3 || smallMemory/memory >= mostMemory {
			t.Error("the model loses too much accuracy, or keeps too much of its size")
		}
		for _, x := range [][]float32{train.X.Data, test.X.Data} {
			for i := range x {
				x[i] /= 255
			}
		}
	}
}

func TestQuantizeStandardisedRawColumns(t *testing.T) {
	wine := checked(dataset.ReadFile(filepath.Join(folderOf(t, "SIMDML_CORPUS"), "data", "winequality-red.csv"), dataset.Options{Target: "quality"}))
	m := checked(net.Sequential(wine.X.Cols, net.Dense(128, net.ReLU), net.Dense(64, net.ReLU), net.Dense(1, net.Linear)))
	checked(checked(m.Compile(net.Config{})).Fit(t.Context(), wine.X, wine.Y, net.FitOptions{Epochs: 20, Standardize: true}))
	small, report, err := m.Quantize(wine.X, net.QuantizeOptions{})
	check(err)
	before, after := checked(m.Evaluate(wine.X, wine.Y, 0)).Loss, checked(small.Evaluate(wine.X, wine.Y, 0)).Loss
	if t.Log(report); !report.Layers[1].Int8 || math.Abs(after/before-1) > 0.005 {
		t.Errorf("the loss goes from %v to %v", before, after)
	}
}

// Each real model is quantised as far as it can be, and must give the same answers after a trip through ONNX.
func TestQuantizeRealModels(t *testing.T) {
	paths, runs := checked(filepath.Glob(filepath.Join(folderOf(t, "SIMDML_CORPUS"), "onnx*", "*", "model.onnx"))), 0
	for _, path := range paths {
		m, err := onnx.LoadFile(path)
		if err != nil {
			continue // some are there to be refused, or need an output named
		}
		x := mat.New(512, m.Inputs())
		isatest.Fill(isatest.Rand(1), x.Data, 1)
		want, got := mat.New(x.Rows, m.Outputs()), mat.New(x.Rows, m.Outputs())
		for _, maxError := range []float64{math.Inf(1), 0.02} {
			small, report, err := m.Quantize(x, net.QuantizeOptions{MaxError: maxError})
			if err != nil && m.PredictBatch(want, x) != nil {
				break // the rows are no indices for its embedding
			}
			check(err)
			if report.Error > 0 {
				runs++
				t.Logf("%s, within %v:\n%v", filepath.Base(filepath.Dir(path)), maxError, report)
			}
			var file bytes.Buffer
			check(onnx.Save(&file, small))
			check(small.PredictBatch(want, x))
			check(checked(onnx.LoadBytes(file.Bytes())).PredictBatch(got, x))
			if i := isatest.FirstDifference(got.Data, want.Data); i >= 0 && report.Error > 0 || !(report.Error <= maxError) {
				t.Errorf("%s: the error is %v, and after ONNX the first value that differs is %d", path, report.Error, i)
			}
		}
	}
	if runs < 10 {
		t.Errorf("only %d runs quantised anything", runs)
	}
}
