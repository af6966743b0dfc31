// Package onnx converts between ONNX files and net.Model.
//
// [Load] reads the dense networks that PyTorch, Keras, scikit-learn, MATLAB
// and others export. It turns the graph into the model's own steps, so that
// an imported model runs as fast as one built in Go, and it refuses any graph
// that those steps cannot compute. [Save] goes the other way.
package onnx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"

	"github.com/simdml/simdml/internal/modelfile"
	"github.com/simdml/simdml/internal/step"
	"github.com/simdml/simdml/net"
)

// Option changes what [Load] does.
type Option struct{ output string }

// Output names the graph output that the model computes. The default is the
// first one that depends on an input.
func Output(name string) Option { return Option{output: name} }

// Load reads the named ONNX file. Weights kept in files of their own must be
// in or below the same folder of fsys.
//
// A row of the model is one item of the graph's batch, flattened in row-major
// order, and is computed in float32. Where the graph ends by choosing a
// class, the model gives the scores and keeps the names of the classes.
func Load(fsys fs.FS, name string, options ...Option) (*net.Model, error) {
	var output string
	for _, option := range options {
		output = option.output
	}
	var model step.Model
	err := try(func() {
		var err error
		model, err = step.Build(loadChain(fsys, name, output))
		check(err)
	})
	if err != nil {
		return nil, fmt.Errorf("onnx: %s: %w", name, err)
	}
	return model.(*net.Model), nil
}

// readFile returns the encoded model. Of another kind of file, it says what that is.
func readFile(fsys fs.FS, name string) message {
	if name = path.Clean(name); !fs.ValidPath(name) {
		refuse("the name must lie inside the fs.FS: for a path p, pass os.DirFS(filepath.Dir(p)) and filepath.Base(p)")
	}
	f, err := fsys.Open(name)
	check(err)
	defer f.Close()
	info, err := f.Stat()
	check(err)
	if info.Size() > maxFile {
		refuse("the file is larger than the 2 GiB that ONNX allows")
	}
	var data bytes.Buffer
	kind, err := modelfile.Identify(io.TeeReader(f, &data))
	if kind == modelfile.Network || kind == modelfile.KMeans {
		check(kind.Misplaced())
	}
	// Identify expects ir_version first, but a writer may start with another field.
	const firstTags = "\x08\x12\x3a\x42" // of ir_version, producer_name, graph and opset_import
	isSafetensors := data.Len() > 8 && data.Bytes()[8] == '{'
	if bytes.IndexAny(data.Bytes(), firstTags) != 0 || isSafetensors {
		check(err)
	}
	data.Grow(int(info.Size()) + bytes.MinRead)
	_, err = data.ReadFrom(io.LimitReader(f, maxFile))
	check(err)
	return data.Bytes()
}

// maxAlternatives bounds the other outputs that are tried, to name those that would load.
const maxAlternatives = 32

func loadChain(fsys fs.FS, name, output string) step.Chain {
	model := readFile(fsys, name)
	body, opsets := model.child(modelGraph), model.children(modelOpset)
	if body == nil || opsets == nil {
		damaged()
	}
	var outputs []string
	for _, info := range body.children(graphOutput) {
		outputs = append(outputs, info.text(infoName))
	}
	others := outputs[:min(len(outputs), maxAlternatives)]
	if output != "" && !slices.Contains(outputs, output) {
		refuse("the graph has no output %q, only %q", output, others)
	}
	open := func(columnInput bool) *graph {
		g := &graph{files: fsys, folder: path.Dir(name), credited: map[string]bool{}, sources: map[string]*source{},
			budget: freeWork + workPerByte*int64(len(model)), columnInput: columnInput, metadata: model.entries(modelMetadata)}
		for _, opset := range opsets {
			if isStandard(opset.text(opsetDomain)) {
				g.opset = opset.integer(opsetVersion)
			}
		}
		g.index(body)
		return g
	}
	g := open(false)
	if output == "" {
		first := slices.IndexFunc(outputs, func(name string) bool { _, usesInput, _ := g.evaluate(name); return usesInput })
		if first < 0 {
			refuse("no output of the graph depends on an input")
		}
		output = outputs[first]
	}
	chain, err := g.chain(output, others)
	if err != nil && g.sawColumn { // an input of [n, 1] may be one row of n, not n rows of one
		if chain, err := open(true).chain(output, others); err == nil {
			return chain
		}
	}
	if err != nil {
		check(g.explain(err, output, others))
	}
	return chain
}

// explain adds to an output's error what would work instead.
func (g *graph) explain(err error, output string, outputs []string) error {
	if len(outputs) > 1 {
		loadable := slices.DeleteFunc(slices.Clone(outputs), func(name string) bool {
			_, err := g.chain(name, nil)
			return err != nil
		})
		advice := "no other output would load"
		if len(loadable) > 0 {
			advice = fmt.Sprintf("these outputs would load if named: %q", loadable)
		}
		err = fmt.Errorf("output %q: %w; %s", output, err, advice)
	}
	if errors.Is(err, errUnsupported) {
		err = fmt.Errorf("%w; supported are dense networks of Gemm, MatMul, activations such as Relu, normalising and reshaping (see docs/importing.md)", err)
	}
	return err
}

// chain returns the steps that compute an output. It takes class names from
// any of the other outputs that chooses among the same scores.
func (g *graph) chain(output string, others []string) (chain step.Chain, err error) {
	err = try(func() {
		v, _, err := g.evaluate(output)
		check(err)
		if v.link == nil {
			refuse("%q does not depend on an input", output)
		}
		check(v.link.unsupported)
		if v.link.input.batchFirst && !v.batchFirst() {
			refuse("%q has shape %v, in which the rows of a batch are interleaved", output, v.dims())
		}
		l := v.link
		for ; l.from != nil; l = l.from {
			chain.Steps = append(chain.Steps, l.step)
		}
		slices.Reverse(chain.Steps)
		chain.Inputs = l.width
		chain.Steps = pairUp(chain.Steps)
		if g.metadata[standardizedKey] == "" { // Save's own files keep their bits
			chain.Steps = fold(chain.Steps)
		}
		g.restoreNames(&chain)
		classes := v.classes
		for _, name := range others {
			if classes != nil {
				break
			}
			if other, _, _ := g.evaluate(name); other != nil && other.link == v.link {
				classes = other.classes
			}
		}
		if classes != nil {
			chain.Classes = classNames(classes)
		}
		check(chain.Check())
	})
	return chain, err
}
