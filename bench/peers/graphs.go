package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/simdml/simdml/mat"
)

// prepareONNX gives normal random rows to a file under -onnx.
func (w *work) prepareONNX() error {
	file, err := url.PathUnescape(strings.ReplaceAll(w.params["file"], ":", "/"))
	if err != nil {
		return err
	}
	w.onnxFile, w.tolerance = filepath.Join(*onnxDir, file), 1e-3
	model, err := w.importModel()
	if err != nil {
		return err
	}
	w.inputs = []mat.Matrix{w.normal(w.batchRows(model.Inputs()), model.Inputs(), 1)}
	return nil
}

// prepareGraph reads a case of the corpus. Each value of a row is drawn from
// its column of the case's input.csv, so that indices and masks stay valid.
func (w *work) prepareGraph() error {
	dir, name := filepath.Join(*corpusDir, "onnx-graphs"), w.params["case"]
	cases, err := os.ReadFile(filepath.Join(dir, "CASES.tsv"))
	if err != nil {
		return fmt.Errorf("%w (see -corpus)", err)
	}
	for line := range strings.Lines(string(cases)) { // name, inputs, outputs and credits
		if fields := strings.Split(line, "\t"); len(fields) > 2 && fields[0] == name {
			w.outputs = strings.Fields(fields[2])
		}
	}
	if w.outputs == nil {
		return fmt.Errorf("%s has no case %q", dir, name)
	}
	w.onnxFile, w.tolerance = filepath.Join(dir, name, "model.onnx"), 1e-3
	examples := w.read(filepath.Join(dir, name), "input.csv", "-corpus")
	x := mat.New(w.batchRows(examples.Cols), examples.Cols)
	for i := range x.Data {
		x.Data[i] = examples.Row(w.random.IntN(examples.Rows))[i%x.Cols]
	}
	w.inputs = []mat.Matrix{x}
	return nil
}
