package main

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/simdml/simdml/act"
	"github.com/simdml/simdml/cluster"
	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
	"github.com/simdml/simdml/onnx"
)

var activations = map[string]net.Activation{
	"linear": net.Linear, "sigmoid": net.Sigmoid, "tanh": net.Tanh, "relu": net.ReLU, "elu": net.ELU(1),
	"leaky_relu": net.LeakyReLU(0.01), "gelu": net.GELU, "silu": net.SiLU, "softplus": net.Softplus, "softmax": net.Softmax,
}

func loadSimdml(w *work) (trial, error) { return simdml(w, w.int("workers")) }

func loadSerial(w *work) (trial, error) { return simdml(w, 1) }

func loadFloat32(w *work) (trial, error) { return simdmlPredict(w, w.model) }

// loadUnbounded lets no layer stay float32 for the sake of accuracy, which is how the int8 peers work.
func loadUnbounded(w *work) (trial, error) {
	return simdmlInt8(w, net.QuantizeOptions{MaxError: math.Inf(1)})
}

func loadPlain(w *work) (trial, error) { return simdmlKMeans(w, cluster.Config{}) }

// loadStep gives Fit all the rows at once, which leaves only the cost of the steps.
func loadStep(w *work) (trial, error) { return simdmlFitRows(w, w.inputs[0].Rows) }

// loadWider times a product of few rows with 16 more columns, and scales the time back.
// That shows what a stride of a power of two costs in conflicts between cache lines.
func loadWider(w *work) (trial, error) {
	n := w.int("n")
	if n%512 != 0 || w.int("m") > 16 {
		return trial{}, errNotItsJob
	}
	wider, err := newWork(strings.Replace(w.name, fmt.Sprint("/n=", n), fmt.Sprint("/n=", n+16), 1))
	if err != nil {
		return trial{}, err
	}
	t, err := simdmlMul(wider, 1)
	return t.scaled(w.flops / wider.flops), err
}

func simdml(w *work, workers int) (trial, error) {
	switch w.kind {
	case "Mul":
		return simdmlMul(w, workers)
	case "MulPacked":
		dst, a, b := w.operands()
		packed := mat.Pack(b, nil)
		return inProcess(dst.Data, func(calls int) {
			for range calls {
				packed.Mul(dst, a)
			}
		})
	case "Sigmoid":
		return elementwise(w, act.Sigmoid)
	case "Tanh":
		return elementwise(w, act.Tanh)
	case "SquaredDistance":
		return distances(w, func(dst, rows, to []float32, count, wrap int) {
			for i, d := 0, len(to); i < count; i++ {
				dst[i&wrap] = mat.SquaredDistance(rows[(i&wrap)*d:][:d], to)
			}
		})
	case "SquaredDistances":
		dst, a, b := w.operands()
		return inProcess(dst.Data, func(calls int) {
			for range calls {
				mat.SquaredDistances(dst, a, b)
			}
		})
	case "Predict":
		return loadFloat32(w)
	case "Int8":
		return simdmlInt8(w, net.QuantizeOptions{})
	case "ONNX", "Graph":
		model, err := w.importModel()
		if err != nil {
			return trial{}, err
		}
		return simdmlPredict(w, model)
	case "FitRow":
		return simdmlFitRows(w, 1)
	case "NearestN":
		return simdmlNearestN(w)
	case "Fit":
		return simdmlFit(w, workers)
	}
	return simdmlKMeans(w, cluster.Config{Workers: workers, Refine: w.kind == "Refine"})
}

func simdmlMul(w *work, workers int) (trial, error) {
	dst, a, b := w.operands()
	options := mat.Options{TransA: w.transposed()[0], TransB: w.transposed()[1], Workers: workers}
	plain := !options.TransA && !options.TransB && workers == 1
	return inProcess(dst.Data, func(calls int) {
		for range calls {
			if plain {
				mat.Mul(dst, a, b)
			} else {
				mat.MulWith(dst, a, b, options)
			}
		}
	})
}

func sequential(layers []layer) (*net.Model, error) {
	var dense []net.Layer
	for _, l := range layers {
		activation, ok := activations[l.activation]
		if !ok {
			return nil, fmt.Errorf("no activation is called %q", l.activation)
		}
		dense = append(dense, net.DenseFrom(l.weights, l.bias.Data, activation))
	}
	return net.Sequential(layers[0].weights.Rows, dense...)
}

func simdmlPredict(w *work, model *net.Model) (trial, error) {
	dst := mat.New(w.int("batch"), model.Outputs())
	predict := func(x *mat.Matrix) error { return model.PredictBatch(dst, *x) }
	if dst.Rows == 1 {
		predict = func(x *mat.Matrix) error { return model.Predict(dst.Data, x.Data) }
	}
	if w.params["output"] != "class" {
		return inBatches(w, dst.Data, predict)
	}
	classes := make([]float32, dst.Rows)
	return inBatches(w, classes, func(x *mat.Matrix) error {
		err := predict(x)
		for i := 0; i < dst.Rows && err == nil; i++ {
			var class int
			class, err = model.ClassOf(dst.Row(i))
			classes[i] = float32(class)
		}
		return err
	})
}

func (w *work) importModel() (*net.Model, error) {
	return onnx.LoadFile(w.onnxFile, onnx.Output(w.outputs...))
}

func simdmlInt8(w *work, options net.QuantizeOptions) (trial, error) {
	model, _, err := w.model.Quantize(w.inputs[1], options)
	if err != nil {
		return trial{}, err
	}
	return simdmlPredict(w, model)
}

func simdmlNearestN(w *work) (trial, error) {
	model, err := cluster.NewModel(w.inputs[1])
	if err != nil {
		return trial{}, err
	}
	n := w.int("nearest")
	size := w.int("batch") * n
	labels, distances := make([]int32, size), make([]float32, size)
	if w.int("batch") == 1 {
		return inBatches(w, distances, func(x *mat.Matrix) error { return model.NearestN(labels, distances, x.Data) })
	}
	return inBatches(w, distances, func(x *mat.Matrix) error { return model.NearestNBatch(labels, distances, *x, n) })
}

// inBatches times call on the workload's batches in turn. The answer is what each leaves in out.
func inBatches(w *work, out []float32, call func(x *mat.Matrix) error) (trial, error) {
	x, size := w.inputs[0], w.int("batch")
	var batches []mat.Matrix
	for i := 0; i < x.Rows; i += size {
		batches = append(batches, x.Slice(i, i+size, 0, x.Cols))
	}
	return trial{
		run: func(calls int) (_ time.Duration, err error) {
			start := time.Now()
			for next := 0; calls > 0 && err == nil; calls-- {
				err = call(&batches[next])
				if next++; next == len(batches) {
					next = 0
				}
			}
			return time.Since(start), err
		},
		answer: func() (all []float32, err error) {
			for i := 0; i < len(batches) && err == nil; i++ {
				err = call(&batches[i])
				all = append(all, out...)
			}
			return all, err
		},
	}, nil
}

var training = net.Config{Loss: net.CrossEntropy, Optimizer: net.Adam{}, Seed: 1}

// simdmlFitRows takes a step for each row, in calls of Fit with that many rows, and gives the time of one step.
func simdmlFitRows(w *work, rows int) (trial, error) {
	x, y := w.inputs[0], w.inputs[1]
	t := trial{run: func(calls int) (time.Duration, error) {
		// A new trainer for each round keeps the few rows from being learnt until their gradients vanish.
		trainer, err := w.model.Clone().Compile(training)
		fit := func(call int) {
			if i := call * rows % x.Rows; err == nil {
				_, err = trainer.Fit(context.Background(), x.Slice(i, i+rows, 0, x.Cols), y.Slice(i, i+rows, 0, 1), net.FitOptions{BatchSize: 1})
			}
		}
		fit(0) // the first call allocates
		start := time.Now()
		for call := range calls {
			fit(call + 1)
		}
		return time.Since(start), err
	}}
	return t.scaled(1 / float64(rows)), nil
}

func simdmlFit(w *work, workers int) (trial, error) {
	options := net.FitOptions{Epochs: w.int("epochs"), BatchSize: w.int("batch"), Workers: workers}
	return scored(func() (meanLoss float64, _ error) {
		trainer, err := w.model.Clone().Compile(training)
		if err != nil {
			return 0, err
		}
		history, err := trainer.Fit(context.Background(), w.inputs[0], w.inputs[1], options)
		for _, epoch := range history.Epochs {
			meanLoss += epoch.Loss / float64(options.Epochs)
		}
		return meanLoss, err
	})
}

func simdmlKMeans(w *work, config cluster.Config) (trial, error) {
	config.K, config.Seed = w.int("k"), 1
	switch w.kind {
	case "Lloyd":
		config.Start, config.MaxIter, config.Tol = w.inputs[1], iterations, -1
	case "Codebook":
		config.MaxIter = iterations
	}
	return scored(func() (float64, error) {
		res, err := cluster.KMeans(context.Background(), w.inputs[0], config)
		if err != nil {
			return 0, err
		}
		return res.Inertia, nil
	})
}

// scored times a job whose answer is one number.
func scored(job func() (float64, error)) (trial, error) {
	var score float64
	return trial{
		run: func(calls int) (_ time.Duration, err error) {
			start := time.Now()
			for i := 0; i < calls && err == nil; i++ {
				score, err = job()
			}
			return time.Since(start), err
		},
		answer: func() ([]float32, error) { return []float32{float32(score)}, nil },
	}, nil
}
