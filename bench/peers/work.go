package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
)

const (
	iterations   = 20  // of a Lloyd or Codebook workload
	sampleRows   = 512 // on which an Int8 workload is calibrated
	distanceRows = 4   // that SquaredDistance takes in turn; few enough to stay in L1
)

// work is a workload with its data. Every peer gets the same inputs:
//
//	Mul, MulPacked                   a and b, as they lie in memory
//	Sigmoid, Tanh                    one row
//	SquaredDistance(s)               a and b
//	Predict                          several batches of rows, then each layer's weights and bias
//	Int8                             the same, with a sample to calibrate on after the batches
//	ONNX, Graph                      several batches of rows
//	Fit, FitRow                      rows, classes, then each layer's starting weights and bias
//	Lloyd, KMeans, Codebook, Refine  rows, then the starting centroids
//	NearestN                         several batches of rows, then the centroids
type work struct {
	name, kind string
	params     map[string]string
	inputs     []mat.Matrix
	layers     []layer
	model      *net.Model // in float32, of the layers
	onnxFile   string     // the model, for ONNX Runtime
	outputs    []string   // the outputs wanted of onnxFile, or nil for its default one
	flops      float64    // of one call, or 0 if it has no fixed count
	exact      []float32  // the float32 answer to an Int8 workload
	tolerance  float64    // between answers, relative to their largest element
	random     *rand.Rand
	err        error // the first bad parameter
}

type layer struct {
	weights, bias mat.Matrix
	activation    string
}

// newWork makes the data of a workload, which depend only on its name.
func newWork(name string) (*work, error) {
	parts := strings.Split(name, "/")
	w := &work{name: name, kind: parts[0], params: map[string]string{"workers": "1", "epochs": "1", "last": "linear"},
		tolerance: 1e-4, random: rand.New(rand.NewPCG(1, 2))}
	for _, part := range parts[1:] {
		key, value, _ := strings.Cut(part, "=")
		w.params[key] = value
	}
	w.int("workers")
	switch w.kind {
	case "Mul", "MulPacked":
		w.prepareProduct()
	case "Sigmoid", "Tanh":
		w.inputs = []mat.Matrix{w.normal(1, w.int("n"), 3)}
	case "SquaredDistance":
		w.inputs = []mat.Matrix{w.normal(distanceRows, w.int("d"), 1), w.normal(1, w.int("d"), 1)}
	case "SquaredDistances":
		m, n, d := w.int("m"), w.int("n"), w.int("d")
		w.inputs = []mat.Matrix{w.normal(m, d, 1), w.normal(n, d, 1)}
		w.flops = 2 * float64(m) * float64(n) * float64(d) // as the limit counts them
	case "Predict", "Int8":
		w.preparePrediction()
	case "ONNX":
		w.err = cmp.Or(w.prepareONNX(), w.err)
	case "Graph":
		w.err = cmp.Or(w.prepareGraph(), w.err)
	case "Fit", "FitRow":
		w.prepareTraining()
	case "Lloyd", "KMeans", "Codebook", "Refine":
		w.prepareClustering()
	case "NearestN":
		k, d := w.int("k"), w.int("d")
		w.int("nearest")
		x := w.embeddings(k+w.batchRows(d), d)
		w.inputs = []mat.Matrix{x.Slice(k, x.Rows, 0, d), x.Slice(0, k, 0, d)}
	default:
		return nil, fmt.Errorf("no kind of workload is called %q", w.kind)
	}
	return w, w.err
}

func (w *work) prepareProduct() {
	m, n, k := w.int("m"), w.int("n"), w.int("k")
	for i, in := range []mat.Matrix{w.normal(m, k, 1), w.normal(k, n, 1)} {
		if w.transposed()[i] {
			in = mat.View(in.Cols, in.Rows, in.Data)
		}
		w.inputs = append(w.inputs, w.shifted(in))
	}
	w.flops = 2 * float64(m) * float64(n) * float64(k)
}

// shifted moves m to the workload's offset, which counts floats past the start of a cache line.
func (w *work) shifted(m mat.Matrix) mat.Matrix {
	if w.params["offset"] == "" {
		return m
	}
	offset := w.int("offset")
	data := mat.New(1, offset+len(m.Data)).Data[offset:]
	copy(data, m.Data)
	return mat.View(m.Rows, m.Cols, data)
}

func (w *work) preparePrediction() {
	// The layers are drawn first, so that every batch size has the same ones.
	widths := w.widths()
	weights := w.drawLayers(widths, w.params["last"])
	sample := w.normal(sampleRows, widths[0], 1)
	x := w.normal(w.batchRows(widths[0]), widths[0], 1)
	if w.kind == "Predict" {
		w.inputs = w.withLayers(x)
		w.flops = 2 * weights * float64(w.int("batch"))
	} else if w.err == nil {
		w.inputs = w.withLayers(x, sample)
		exact := mat.New(x.Rows, w.model.Outputs())
		w.exact, w.tolerance, w.err = exact.Data, 0.25, w.model.PredictBatch(exact, x)
	}
}

func (w *work) prepareTraining() {
	widths := w.widths()
	x, y := w.data(func() int { return widths[0] }, widths[len(widths)-1])
	// Forward, weight gradient and input gradient, which the first layer does without.
	perRow := 6*w.drawLayers(widths, "softmax") - 2*float64(widths[0]*widths[1])
	w.inputs = w.withLayers(x, y)
	if w.kind == "Fit" {
		w.flops = perRow * float64(x.Rows) * float64(w.int("epochs"))
	}
	w.tolerance = 0.1 // the answer is the mean loss, and each peer shuffles in its own way
}

func (w *work) prepareClustering() {
	k := w.int("k")
	x, _ := w.data(func() int { return w.int("d") }, k+k/2)
	start := mat.New(min(k, x.Rows), x.Cols)
	for i, row := range w.random.Perm(x.Rows)[:start.Rows] {
		copy(start.Row(i), x.Row(row))
	}
	w.inputs = []mat.Matrix{x, start}
	w.tolerance = 0.25 // the answer is the inertia, and each peer seeds in its own way
	if w.kind == "Lloyd" {
		w.flops = 2 * iterations * float64(len(x.Data)) * float64(k)
		if w.params["data"] != "blobs" { // among blobs clusters fall empty, and each peer refills them in its own way
			w.tolerance = 0.005
		}
	}
}

func (w *work) int(key string) int { return w.positive(key, w.params[key]) }

func (w *work) positive(key, value string) int {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 {
		w.err = cmp.Or(w.err, fmt.Errorf("%s needs a positive number, not %q", key, value))
		return 1
	}
	return n
}

func (w *work) transposed() [2]bool {
	return [2]bool{strings.Contains(w.params["trans"], "a"), strings.Contains(w.params["trans"], "b")}
}

// widths reads "640-128x4-8", where 128x4 stands for four layers of 128.
func (w *work) widths() []int {
	var widths []int
	for part := range strings.SplitSeq(w.params["net"], "-") {
		width, count, _ := strings.Cut(part, "x")
		widths = append(widths, slices.Repeat([]int{w.positive("net", width)}, w.positive("net", cmp.Or(count, "1")))...)
	}
	if len(widths) < 2 {
		w.err = cmp.Or(w.err, errors.New("net needs at least two widths"))
		return []int{1, 1}
	}
	return widths
}

// batchRows returns the number of rows in the batches that calls take in turn.
// There are at least two batches, and about 128 KB of small ones, so that rows
// vary without driving the weights out of L2.
func (w *work) batchRows(width int) int {
	batch := w.int("batch")
	return batch * max(2, min(32768/width, 1024)/batch)
}

// drawLayers draws random layers, builds the model, and returns its number of weights.
func (w *work) drawLayers(widths []int, lastActivation string) (weights float64) {
	for i, units := range widths[1:] {
		scale := math.Sqrt(2 / float64(widths[i]+units))
		w.layers = append(w.layers, layer{w.normal(widths[i], units, scale), w.normal(1, units, 0.05), w.params["act"]})
		weights += float64(widths[i] * units)
	}
	w.layers[len(w.layers)-1].activation = lastActivation
	if w.err == nil {
		w.model, w.err = sequential(w.layers)
	}
	return weights
}

// withLayers returns the inputs followed by each layer's weights and bias.
func (w *work) withLayers(inputs ...mat.Matrix) []mat.Matrix {
	for _, l := range w.layers {
		inputs = append(inputs, l.weights, l.bias)
	}
	return inputs
}

// quality returns the figure that stands beside a peer's time, or 0 if the workload has none.
// For int8 it is the RMS error over the RMS of the float32 answer, and for k-means the inertia.
func (w *work) quality(answer []float32) float64 {
	switch {
	case w.kind == "Int8" && len(answer) == len(w.exact):
		var errorSquares, squares float64
		for i, want := range w.exact {
			errorSquares += math.Pow(float64(answer[i]-want), 2)
			squares += math.Pow(float64(want), 2)
		}
		return math.Sqrt(errorSquares / squares)
	case len(answer) == 1 && slices.Contains([]string{"KMeans", "Codebook", "Refine"}, w.kind):
		return float64(answer[0])
	}
	return 0
}
