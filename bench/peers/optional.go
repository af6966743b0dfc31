package main

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"

	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
	"github.com/simdml/simdml/onnx"
)

// These calls are looked up at run time, so that the peers can be timed beside a version of simdml that lacks them.

var errLacking = errors.New("this version lacks the call")

func quantize(model *net.Model, sample mat.Matrix) (*net.Model, error) {
	method := reflect.ValueOf(model).MethodByName("Quantize")
	if !method.IsValid() {
		return nil, errLacking
	}
	out := method.Call([]reflect.Value{reflect.ValueOf(sample), reflect.Zero(method.Type().In(1))})
	err, _ := out[2].Interface().(error)
	return out[0].Interface().(*net.Model), err
}

func (w *work) importModel() (*net.Model, error) {
	var options []onnx.Option
	if output, ok := any(onnx.Output).(func(...string) onnx.Option); ok && w.outputs != nil {
		options = append(options, output(w.outputs...))
	} else if w.outputs != nil {
		return nil, errLacking
	}
	return onnx.Load(os.DirFS(filepath.Dir(w.onnxFile)), filepath.Base(w.onnxFile), options...)
}
