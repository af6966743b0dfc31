package net_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
)

func ExampleModel_Quantize() {
	r := rand.New(rand.NewPCG(1, 2))
	random := func(rows, cols int) mat.Matrix {
		m := mat.New(rows, cols)
		for i := range m.Data {
			m.Data[i] = r.Float32() - 0.5
		}
		return m
	}
	model, err := net.Sequential(48, net.DenseFrom(random(48, 128), nil, net.ReLU), net.DenseFrom(random(128, 4), nil, net.Linear))
	if err != nil {
		log.Fatal(err)
	}

	sample := random(500, 48) // rows like those that the model will be given
	small, report, err := model.Quantize(sample, net.QuantizeOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(small.Outputs(), report.Layers[0].Int8, report.Layers[1].Reason, report.Error <= 0.02)
	// Output: 4 true too small to gain true
}
