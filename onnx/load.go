// Package onnx converts between ONNX files and net.Model.
//
// [Load] reads the dense networks that PyTorch, Keras, scikit-learn, MATLAB and others export, with
// their branches, embeddings, recurrent state and int8 layers. It turns the graph into the model's own
// steps, so that an imported model runs as fast as one built in Go, and it refuses any graph that those
// steps cannot compute. [Save] goes the other way.
package onnx

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/modelfile"
	"github.com/simdml/simdml/net"
)

// Option changes what [Load] does.
type Option struct {
	outputs []string
	others  *[]string
}

// Output names the graph outputs that the model computes, in the order in which a prediction is to
// hold them. The default is the first one that depends on an input. Empty names are ignored.
func Output(names ...string) Option { return Option{outputs: names} }

// OtherOutputs makes a load store in names the graph's outputs that the model does not compute.
func OtherOutputs(names *[]string) Option { return Option{others: names} }

// Load reads the named ONNX file. Weights kept in files of their own must be in or below the same
// folder of fsys.
//
// A row of the model is one item of the batch: the inputs that the chosen outputs need, in the graph's
// order, each flattened in row-major order. It is computed in float32, and integers and booleans arrive
// as float32 too. Where an output is a chosen class, the model gives the scores and keeps the names of
// the classes.
func Load(fsys fs.FS, name string, options ...Option) (*net.Model, error) {
	return load(name+": ", options, func() *file {
		if !fs.ValidPath(path.Clean(name)) {
			refuse("the name must lie inside the fs.FS: for a path on disk, call LoadFile")
		}
		opened, err := fsys.Open(path.Clean(name))
		check(err)
		defer opened.Close()
		return parse(readAll(opened), fsys, path.Dir(name))
	})
}

// LoadFile is [Load] from a path on disk. The path may be a symbolic link, but weights are read only
// from within its folder.
func LoadFile(path string, options ...Option) (*net.Model, error) {
	var weights fs.FS // a folder that cannot be listed may still hold a readable model
	if root, err := os.OpenRoot(filepath.Dir(path)); err == nil {
		defer root.Close()
		weights = root.FS()
	}
	return load(path+": ", options, func() *file {
		opened, err := os.Open(path)
		check(err)
		defer opened.Close()
		return parse(readAll(opened), weights, ".")
	})
}

// LoadBytes is [Load] for a model that holds its own weights. It keeps no reference to data.
func LoadBytes(data []byte, options ...Option) (*net.Model, error) {
	return load("", options, func() *file {
		identify(bytes.NewReader(data), int64(len(data)))
		return parse(data, nil, "")
	})
}

func load(errorPrefix string, options []Option, open func() *file) (model *net.Model, err error) {
	var outputs []string
	others := new([]string)
	for _, option := range options {
		outputs, others = append(outputs, option.outputs...), cmp.Or(option.others, others)
	}
	outputs = slices.DeleteFunc(outputs, func(name string) bool { return name == "" })
	if err = try(func() {
		f := open()
		g := f.convert(outputs)
		planned, err := graph.NewModel(g)
		check(err)
		model, *others = (*net.Model)(planned), f.outputsBesides(g.Outputs)
	}); err != nil {
		return nil, fmt.Errorf("onnx: %s%w", errorPrefix, err)
	}
	return model, nil
}

func readAll(f fs.File) []byte {
	info, err := f.Stat()
	check(err)
	data := identify(f, info.Size())
	data.Grow(int(info.Size()) + bytes.MinRead)
	_, err = data.ReadFrom(io.LimitReader(f, maxFile))
	check(err)
	return data.Bytes()
}

// identify reads the start of a file and returns it. If the file is not ONNX, the refusal says what it is.
func identify(r io.Reader, size int64) *bytes.Buffer {
	if size > maxFile {
		refuse("the file is larger than the 2 GiB that ONNX allows")
	}
	var start bytes.Buffer
	kind, err := modelfile.Identify(io.TeeReader(r, &start))
	if kind == modelfile.Network || kind == modelfile.KMeans {
		check(kind.Misplaced())
	}
	// Identify expects ir_version first, but a writer may start with another field.
	const firstTags = "\x08\x12\x3a\x42" // of ir_version, producer_name, graph and opset_import
	isSafetensors := start.Len() > 8 && start.Bytes()[8] == '{'
	if bytes.IndexAny(start.Bytes(), firstTags) != 0 || isSafetensors {
		check(err)
	}
	return &start
}

// file is an ONNX model whose nodes and tensors are still encoded.
type file struct {
	files  fs.FS // where its weights may lie, or nil
	folder string
	size   int64

	body      message
	outputs   []string
	functions map[string]message
	opset     int
	metadata  map[string]string
	producer  string
	isOwn     bool // Save wrote it
}

func parse(model message, files fs.FS, folder string) *file {
	f := &file{files: files, folder: folder, size: int64(len(model)), body: model.child(modelGraph),
		functions: map[string]message{}, metadata: model.entries(modelMetadata), producer: model.text(modelProducer)}
	f.isOwn = f.producer == producerName
	opsets := model.children(modelOpset)
	if f.body == nil || opsets == nil {
		damaged()
	}
	for _, opset := range opsets {
		if qualified(opset.text(opsetDomain), "") == "" {
			f.opset = opset.integer(opsetVersion)
		}
	}
	for _, function := range model.children(modelFunction) {
		f.functions[qualified(function.text(functionDomain), function.text(functionName))] = function
	}
	f.outputs = outputNames(f.body)
	return f
}

func outputNames(body message) []string {
	return mapped(body.children(graphOutput), func(info message) string { return info.text(infoName) })
}
