package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/simdml/simdml/cluster"
	"github.com/simdml/simdml/internal/modelfile"
	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
	"github.com/simdml/simdml/onnx"
)

// A model is a network or a set of centroids, as the commands see both.
type model struct {
	kind            modelfile.Kind
	network         *net.Model // nil for k-means
	inputs, outputs int
	features        []string
	classes         []string // nil if the model gives only numbers
	header          []string // for the class, if there is one, and the outputs
	description     string

	// predict sets the outputs of each row of x and, unless labels is empty, its class.
	// A row that overflows is no error here: its outputs are not finite, or its label is -1.
	predict func(outputs mat.Matrix, labels []int32, x mat.Matrix) error
	// predictRow is the call that a program would make for a single row.
	predictRow func(outputs, row []float32) error
}

// modelFlags adds the flags of every command that reads a model, and returns its loader.
func modelFlags(flags *flag.FlagSet) func(c console, path string) (*model, error) {
	var options []onnx.Option
	flags.Func("onnx-output", "the `name` of the ONNX output to compute (default: the first)", func(name string) error {
		options = []onnx.Option{onnx.Output(name)}
		return nil
	})
	return func(c console, path string) (m *model, err error) {
		c.progress = nil
		err = c.read(path, func(in io.Reader) error {
			m, err = loadModel(in, path, options)
			return err
		})
		return m, err
	}
}

func loadModel(in io.Reader, path string, options []onnx.Option) (*model, error) {
	var start bytes.Buffer
	kind, err := modelfile.Identify(io.TeeReader(in, &start))
	if err != nil {
		return nil, err
	}
	whole := io.MultiReader(&start, in)
	var network *net.Model
	switch {
	case kind != modelfile.ONNX && options != nil:
		return nil, usageError("--onnx-output is only for ONNX files")
	case kind == modelfile.KMeans:
		return loadKMeans(whole)
	case kind == modelfile.Network:
		network, err = net.Load(whole)
	default:
		var folder fs.FS = modelFolder(path)
		if path == "-" || !isRegular(stat(in)) {
			data, err := io.ReadAll(whole)
			if err != nil {
				return nil, err
			}
			folder = fstest.MapFS{filepath.Base(path): {Data: data}}
		}
		network, err = onnx.Load(folder, filepath.Base(path), options...)
		if err != nil { // the caller names the file
			err = errors.New(strings.Replace(err.Error(), filepath.Base(path)+": ", "", 1))
		}
	}
	if err != nil {
		return nil, err
	}
	return networkModel(network, kind)
}

const clusterColumn = "cluster"

func loadKMeans(in io.Reader) (*model, error) {
	kmeans, err := cluster.Load(in)
	if err != nil {
		return nil, err
	}
	description := fmt.Sprintf("%s of %s", count(kmeans.K(), "centroid"), count(kmeans.Inputs(), "column"))
	if kmeans.Standardized() {
		description += ", standardised"
	}
	return &model{kind: modelfile.KMeans, inputs: kmeans.Inputs(), features: kmeans.Features(),
		classes: numbered("", 0, kmeans.K()), header: []string{clusterColumn}, description: description,
		predict: func(_ mat.Matrix, labels []int32, x mat.Matrix) error {
			if err := kmeans.NearestBatch(labels, nil, x); err != nil && !slices.Contains(labels, -1) {
				return err
			}
			return nil
		},
		predictRow: func(_, row []float32) error {
			_, _, err := kmeans.Nearest(row)
			return err
		}}, nil
}

func networkModel(network *net.Model, kind modelfile.Kind) (*model, error) {
	m := &model{kind: kind, network: network, inputs: network.Inputs(), outputs: network.Outputs(),
		features: network.Features(), classes: network.Classes(), description: network.String(), predictRow: network.Predict}
	m.predict = func(outputs mat.Matrix, labels []int32, x mat.Matrix) error {
		err := network.PredictBatch(outputs, x)
		for i := range labels {
			class, _ := network.ClassOf(outputs.Row(i)) // it fails only on a NaN, which the caller sees in outputs
			labels[i] = int32(class)
		}
		return err
	}
	layers, err := network.Weights()
	if err != nil {
		return nil, err
	}
	last := net.Linear
	if len(layers) > 0 {
		last = layers[len(layers)-1].Activation
	}
	_, err = network.ClassOf(make([]float32, m.outputs))
	canClassify := err == nil // a lone output must be a sigmoid
	if m.classes == nil && canClassify && (m.outputs == 1 || last == net.Softmax || last == net.LogSoftmax) {
		m.classes = numbered("", 0, max(2, m.outputs))
	}
	switch {
	case m.classes != nil && canClassify:
		prefix := "score_"
		if last == net.Softmax || last == net.Sigmoid {
			prefix = "p_"
		}
		m.header = []string{"class"}
		for _, class := range m.classes[len(m.classes)-m.outputs:] { // a lone output is that of the second class
			m.header = append(m.header, prefix+class)
		}
	case m.outputs == 1:
		m.classes, m.header = nil, []string{"prediction"}
	default:
		m.header = numbered("output_", 1, m.outputs)
	}
	return m, nil
}

func saveNetwork(path string, network *net.Model) error {
	if hasExtension(path, ".onnx") {
		return uninterrupted(path, func(path string) error { return onnx.SaveFile(path, network) })
	}
	return uninterrupted(path, network.SaveFile)
}
