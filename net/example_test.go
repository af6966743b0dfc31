package net_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math"
	"strconv"

	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
)

// A network learns exclusive or.
func Example() {
	x := mat.View(4, 2, []float32{0, 0, 0, 1, 1, 0, 1, 1})
	y := mat.View(4, 1, []float32{0, 1, 1, 0})
	model, err := net.Sequential(2, net.Dense(8, net.Tanh), net.Dense(1, net.Sigmoid))
	if err != nil {
		log.Fatal(err)
	}
	trainer, err := model.Compile(net.Config{Optimizer: net.Adam{Rate: 0.05}})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := trainer.Fit(context.Background(), x, y, net.FitOptions{Epochs: 300}); err != nil {
		log.Fatal(err)
	}
	out := make([]float32, 1)
	for i := range x.Rows {
		if err := model.Predict(out, x.Row(i)); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%v %.1f\n", x.Row(i), out[0])
	}
	// Output:
	// [0 0] 0.0
	// [0 1] 1.0
	// [1 0] 1.0
	// [1 1] 0.0
}

// An autoencoder finds readings that do not fit together. Its errors are taken
// in standard units, or the column with the largest values would drown the others.
func ExampleModel_Standardization() {
	normal := mat.New(200, 2) // a pump's speed, and its vibration
	for i := range normal.Rows {
		copy(normal.Row(i), []float32{1000 + 10*float32(i), 0.01 + float32(i)/1e4})
	}
	model, err := net.Sequential(2, net.Dense(1, net.Linear), net.Dense(2, net.Linear))
	if err != nil {
		log.Fatal(err)
	}
	trainer, err := model.Compile(net.Config{Optimizer: net.Adam{Rate: 0.02}})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := trainer.Fit(context.Background(), normal, normal, net.FitOptions{Epochs: 100, Standardize: true}); err != nil {
		log.Fatal(err)
	}
	// The threshold goes into the model's file, beside the spreads.
	model.SetMetadata(map[string]string{"threshold": "1"})
	var file bytes.Buffer
	if err := model.Save(&file); err != nil {
		log.Fatal(err)
	}

	if model, err = net.Load(&file); err != nil {
		log.Fatal(err)
	}
	threshold, err := strconv.ParseFloat(model.Metadata()["threshold"], 32)
	if err != nil {
		log.Fatal(err)
	}
	units, _ := model.Standardization()
	rebuilt := make([]float32, 2)
	for _, reading := range [][]float32{{1500, 0.015}, {1500, 0.03}, {1500, float32(math.NaN())}} {
		if err := model.Predict(rebuilt, reading); err != nil {
			log.Fatal(err)
		}
		var score float32
		for j, spread := range units.Spread {
			miss := (reading[j] - rebuilt[j]) / spread
			score += float32(miss * miss) // the conversion keeps ARM from fusing, and so from other bits
		}
		fmt.Println(reading, "unusual:", !(score <= float32(threshold))) // a dead sensor's NaN counts too
	}
	// Output:
	// [1500 0.015] unusual: false
	// [1500 0.03] unusual: true
	// [1500 NaN] unusual: true
}

func ExampleDenseFrom() {
	w := mat.View(2, 3, []float32{
		1, 0, -1, // the first input's weight in each of three units
		0, 1, -1,
	})
	model, err := net.Sequential(2, net.DenseFrom(w, []float32{0, 10, 0}, net.ReLU))
	if err != nil {
		log.Fatal(err)
	}
	out := make([]float32, 3)
	err = model.Predict(out, []float32{1, 2})
	fmt.Println(out, err)
	// Output: [1 12 0] <nil>
}

func ExampleModel_String() {
	model, err := net.Sequential(64, net.Dense(25, net.ELU(1)), net.Dropout(0.2), net.Dense(10, net.Softmax))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model)
	// Output:
	// step            width  parameters
	// input           64     0
	// dense, elu(1)   25     1625
	// dropout 0.2     25     0
	// dense, softmax  10     260
	// total                  1885
}
