package onnx_test

import (
	"bytes"
	"embed"
	"fmt"
	"log"

	"github.com/simdml/simdml/onnx"
)

//go:embed testdata/sklearn_columns/model.onnx
var files embed.FS

func ExampleLoad() {
	model, err := onnx.Load(files, "testdata/sklearn_columns/model.onnx")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Inputs(), "inputs, classes", model.Classes())
	// Output: 6 inputs, classes [10 20 30]
}

// A recurrent network takes its state as an input, and gives the new state as an output.
func ExampleOutput() {
	var others []string
	if _, err := onnx.LoadFile("testdata/graphs/gru/model.onnx", onnx.OtherOutputs(&others)); err != nil {
		log.Fatal(err)
	}
	model, err := onnx.LoadFile("testdata/graphs/gru/model.onnx", onnx.Output(others...))
	if err != nil {
		log.Fatal(err)
	}
	state := model.InputPorts()[1]
	row, next := make([]float32, model.Inputs()), make([]float32, model.Outputs())
	for range 3 {
		copy(row, []float32{1, 0, -1})
		if err := model.Predict(next, row); err != nil {
			log.Fatal(err)
		}
		copy(row[state.Start:], next)
	}
	fmt.Println(model.InputPorts())
	// Output: [{in0 0 3} {in1 3 4}]
}

func ExampleSave() {
	model, err := onnx.Load(files, "testdata/sklearn_columns/model.onnx", onnx.Output("probabilities"))
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := onnx.Save(&file, model); err != nil {
		log.Fatal(err)
	}
	again, err := onnx.LoadBytes(file.Bytes())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(again.Classes())
	// Output: [10 20 30]
}
