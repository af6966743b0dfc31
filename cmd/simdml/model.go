package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/simdml/simdml/cluster"
	"github.com/simdml/simdml/internal/graph"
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
	otherOutputs    []string // those of an ONNX graph that were not chosen
	description     string
	metadata        map[string]string

	// predict sets the outputs of each row of x and, unless labels is empty, its class.
	// A row that overflows a network is no error here: its outputs are not finite.
	predict func(outputs mat.Matrix, labels []int32, x mat.Matrix) error
	// predictRow is the call that a program would make for a single row.
	predictRow func(outputs, row []float32) error
}

// modelFlags adds the flags of every command that reads a model, and returns its loader.
func modelFlags(flags *flag.FlagSet) func(c console, path string) (*model, error) {
	var outputs []string
	listFlag(flags, &outputs, "onnx-output", "the `names` of the ONNX outputs to compute, with commas between")
	return func(c console, path string) (m *model, err error) {
		c.progress = nil
		err = c.read(path, func(in io.Reader) error {
			m, err = loadModel(in, path, outputs)
			return err
		})
		return m, err
	}
}

func loadModel(in io.Reader, path string, outputs []string) (*model, error) {
	var start bytes.Buffer
	kind, err := modelfile.Identify(io.TeeReader(in, &start))
	if err != nil {
		return nil, err
	}
	whole := io.MultiReader(&start, in)
	var network *net.Model
	var otherOutputs []string
	options := []onnx.Option{onnx.Output(outputs...), onnx.OtherOutputs(&otherOutputs)}
	switch {
	case kind != modelfile.ONNX && outputs != nil:
		return nil, usageError("--onnx-output is only for ONNX files")
	case kind == modelfile.KMeans:
		return loadKMeans(whole)
	case kind == modelfile.Network:
		network, err = net.Load(whole)
	case path != "-" && isRegular(stat(in)): // its folder may hold the weights
		network, err = onnx.LoadFile(path, options...)
	default:
		var data []byte
		if data, err = io.ReadAll(whole); err == nil {
			network, err = onnx.LoadBytes(data, options...)
		}
	}
	if err != nil { // the caller names the file, and a flag names the outputs
		return nil, errors.New(strings.NewReplacer("onnx: "+path+": ", "", "name the outputs that you want", "name with --onnx-output those that you want").Replace(err.Error()))
	}
	m, err := networkModel(network, kind)
	if err == nil {
		m.otherOutputs = otherOutputs
	}
	return m, err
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
	} else if kmeans.Cosine() {
		description += ", by cosine"
	}
	return &model{kind: modelfile.KMeans, inputs: kmeans.Inputs(), features: kmeans.Features(), metadata: kmeans.Metadata(),
		classes: numbered("", 0, kmeans.K()), header: []string{clusterColumn}, description: description,
		predict: func(_ mat.Matrix, labels []int32, x mat.Matrix) error {
			return kmeans.NearestBatch(labels, nil, x)
		},
		predictRow: func(_, row []float32) error {
			_, _, err := kmeans.Nearest(row)
			return err
		}}, nil
}

func networkModel(network *net.Model, kind modelfile.Kind) (*model, error) {
	m := &model{kind: kind, network: network, inputs: network.Inputs(), outputs: network.Outputs(),
		features: network.Features(), metadata: network.Metadata(), classes: network.Classes(), description: network.String(), predictRow: network.Predict}
	m.predict = func(outputs mat.Matrix, labels []int32, x mat.Matrix) error {
		err := network.PredictBatch(outputs, x)
		for i := 0; i < len(labels) && m.classes != nil; i++ {
			class, _ := network.ClassOf(outputs.Row(i)) // it fails only on a NaN, which the caller sees in outputs
			labels[i] = int32(class)
		}
		return err
	}
	g, err := (*graph.Model)(network).Graph()
	if err != nil {
		return nil, err
	}
	_, err = network.ClassOf(make([]float32, m.outputs))
	canClassify, prefix := err == nil, "score_"
	meaning := g.Meaning
	if meaning == graph.ClassProbabilities || meaning == graph.BothClasses || meaning == graph.LabelProbabilities {
		prefix = "p_"
	}
	isMultiLabel := meaning == graph.LabelProbabilities && m.outputs > 1
	if m.classes == nil && canClassify && !isMultiLabel && (m.outputs == 1 || prefix == "p_" || meaning == graph.ClassLogProbabilities) {
		m.classes = numbered("", 0, max(2, m.outputs))
	}
	switch ports := network.OutputPorts(); {
	case m.classes != nil:
		m.header = classHeader(prefix, m.classes[len(m.classes)-m.outputs:]) // a lone output is that of the second class
	case len(ports) > 1:
		for _, port := range ports {
			m.header = append(m.header, numbered(port.Name+"_", 1, port.Width)...)
		}
	case m.outputs == 1:
		m.header = []string{"prediction"}
	default:
		m.header = numbered("output_", 1, m.outputs)
	}
	return m, nil
}

func classHeader(prefix string, classes []string) []string {
	return append([]string{"class"}, each(classes, func(class string) string { return prefix + class })...)
}

// giveProbabilities makes m give the probability of every class in place of its outputs.
func (m *model) giveProbabilities() error {
	if m.network == nil {
		return usageError("--probabilities is only for networks")
	}
	m.outputs = max(2, m.outputs)
	if err := m.network.Probabilities(make([]float32, m.outputs), make([]float32, m.inputs)); err != nil {
		return err
	}
	if m.classes == nil {
		m.classes = numbered("", 0, m.outputs)
	}
	m.header, m.predictRow = classHeader("p_", m.classes), m.network.Probabilities
	m.predict = func(outputs mat.Matrix, labels []int32, x mat.Matrix) error {
		for i := range x.Rows {
			if err := m.predictRow(outputs.Row(i), x.Row(i)); err != nil {
				return err
			}
			class, _ := m.network.Classify(x.Row(i)) // it fails only on a NaN, which the caller sees in outputs
			labels[i] = int32(class)
		}
		return nil
	}
	return nil
}

func saveNetwork(path string, network *net.Model) error {
	if hasExtension(path, ".onnx") {
		return uninterrupted(path, func(path string) error { return onnx.SaveFile(path, network) })
	}
	return uninterrupted(path, network.SaveFile)
}
