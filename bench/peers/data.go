package main

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/mat"
)

// data returns rows and their classes. Only drawn data ask for the width.
func (w *work) data(width func() int, blobs int) (x, y mat.Matrix) {
	switch w.params["data"] {
	case "digits":
		x, y = dataset.Digits()
		return scaled(x, 1.0/16), y
	case "fashion":
		x = w.read(*fashionDir, "train-images-idx3-ubyte.gz", "-fashion")
		return scaled(x, 1.0/255), w.read(*fashionDir, "train-labels-idx1-ubyte.gz", "-fashion")
	case "birch1":
		return w.read(*corpusDir, "data/sipu_birch1.data", "-corpus"), y
	case "embeddings":
		return w.embeddings(w.int("n"), width()), y
	}
	x, y = w.normal(w.int("n"), width(), 1), mat.New(w.int("n"), 1)
	switch w.params["data"] {
	case "normal":
	case "uniform":
		for i := range x.Data {
			x.Data[i] = w.random.Float32()
		}
	case "blobs":
		spread := 5.0
		if strings.HasPrefix(w.kind, "Fit") { // classes that overlap, so that there is something left to learn
			spread = 2 / math.Sqrt(float64(x.Cols))
		}
		centres := w.normal(blobs, x.Cols, spread)
		for i := range x.Rows {
			blob := w.random.IntN(blobs)
			y.Data[i] = float32(blob)
			for j, c := range centres.Row(blob) {
				x.Row(i)[j] += c
			}
		}
	default:
		w.err = fmt.Errorf("data must be digits, fashion, birch1, embeddings, normal, uniform or blobs, not %q", w.params["data"])
	}
	return x, y
}

// embeddings imitates a text encoder's output: unit vectors around overlapping
// topics of unequal size, whose variance falls with the column.
func (w *work) embeddings(rows, cols int) mat.Matrix {
	const topics = 3000
	centres, x := w.normal(topics, cols, 1), w.normal(rows, cols, 1)
	spectrum := make([]float32, cols)
	for j := range spectrum {
		spectrum[j] = float32(1 / math.Sqrt(float64(j+1)))
	}
	for i := range rows {
		u := w.random.Float64() // squared, it gives topic t a share that falls as 1/√t
		row, length := x.Row(i), 0.0
		for j, c := range centres.Row(int(u * u * topics)) {
			row[j] = (row[j] + c) * spectrum[j]
			length += float64(row[j] * row[j])
		}
		scaled(mat.View(1, cols, row), float32(1/math.Sqrt(length)))
	}
	return x
}

// read returns the numbers in a file, whose folder the user gives with a flag.
func (w *work) read(dir, file, flag string) mat.Matrix {
	t, err := dataset.ReadFile(filepath.Join(dir, file), dataset.Options{})
	if err != nil {
		w.err = cmp.Or(w.err, fmt.Errorf("%w (see %s)", err, flag))
		return mat.New(1, 1)
	}
	return t.X
}

func scaled(m mat.Matrix, factor float32) mat.Matrix {
	for i := range m.Data {
		m.Data[i] *= factor
	}
	return m
}

func (w *work) normal(rows, cols int, scale float64) mat.Matrix {
	m := mat.New(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(scale * w.random.NormFloat64())
	}
	return m
}
