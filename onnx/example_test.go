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
