package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/simdml/simdml/net"
	"github.com/simdml/simdml/onnx"
)

// These calls are looked up at run time, so that the peers can be timed beside a version of simdml that lacks them.

var errLacking = errors.New("this version lacks the call")

func (w *work) importModel() (*net.Model, error) {
	var options []onnx.Option
	if output, ok := any(onnx.Output).(func(...string) onnx.Option); ok && w.outputs != nil {
		options = append(options, output(w.outputs...))
	} else if w.outputs != nil {
		return nil, errLacking
	}
	return onnx.Load(os.DirFS(filepath.Dir(w.onnxFile)), filepath.Base(w.onnxFile), options...)
}
