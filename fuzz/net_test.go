package fuzz

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
)

// Exp is left out: a few layers of it overflow float32 and not the reference.
var layerActivations = []net.Activation{
	net.Linear, net.Sigmoid, net.Tanh, net.ReLU, net.LeakyReLU(alpha), net.ELU(alpha),
	net.SiLU, net.GELU, net.GELUTanh, net.Softplus, net.Mish, net.HardSwish, net.Softmax, net.LogSoftmax,
}

func pick[T any](r *arena, choices ...T) T { return choices[r.IntN(len(choices))] }

func succeed(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatalf("on %v: %v", isa.Active, err)
	}
}

// randomNetwork has one to three dense layers, some with a skip connection after them.
func randomNetwork(t *testing.T, r *arena, inputs, outputs int) *net.Model {
	var layers []net.Layer
	for left, width := r.IntN(3), inputs; left >= 0; left-- {
		units, activation := outputs, pick(r, net.Linear, net.Sigmoid, net.Softmax)
		if left > 0 {
			units, activation = 1+r.IntN(90), pick(r, layerActivations...)
		} else if units == 1 && activation == net.Softmax {
			activation = net.Tanh
		}
		if r.IntN(4) == 0 {
			layers = append(layers, net.Dropout(0.3))
		}
		w := mat.View(width, units, r.vector(width*units, float32(1/math.Sqrt(float64(width)))))
		layers, width = append(layers, net.DenseFrom(w, pick(r, nil, r.vector(units, 1)), activation)), units
		if left > 0 && r.IntN(3) == 0 {
			w := mat.View(width, width, r.vector(width*width, float32(1/math.Sqrt(float64(width)))))
			layers = append(layers, net.Residual(net.Dropout(0.1), net.DenseFrom(w, nil, pick(r, layerActivations...))))
		}
	}
	model, err := net.Sequential(inputs, layers...)
	succeed(t, err)
	return model
}

// checkPredictions holds a model to the reference. It returns the outputs, and the reference's quadratic loss.
func checkPredictions(t *testing.T, r *arena, model *net.Model, x, y mat.Matrix) (outputs []float32, loss float64) {
	g, err := (*graph.Model)(model).Graph()
	succeed(t, err)
	dst, row := r.matrix(x.Rows, model.Outputs()), r.vector(model.Outputs(), 1)
	expected := slices.Clone(dst.Data)
	succeed(t, model.PredictBatch(dst, x))
	for i := range x.Rows {
		succeed(t, model.Predict(row, x.Row(i)))
		copy(expected[i*dst.Stride:], row)
		exact, err := ref.PredictGraph(g, x.Row(i))
		succeed(t, err)
		for j, want := range exact {
			if !ref.Near(row[j], want, 2e-4*max(math.Abs(want), 1)) {
				t.Fatalf("on %v, output %d of row %d is %v, not %v, in\n%v", isa.Active, j, i, row[j], want, model)
			}
			loss += math.Pow(want-float64(y.Row(i)[j]), 2) / float64(2*x.Rows)
		}
	}
	if at := isatest.FirstDifference(dst.Data, expected); at >= 0 {
		t.Fatalf("on %v, place %d of the batch is neither a gap left alone nor what Predict gives, in\n%v", isa.Active, at, model)
	}
	return dst.Data, loss
}

// checkNetwork predicts, scores and trains with the model that build gives.
func checkNetwork(t *testing.T, seed uint64, rows int, build func(r *arena) *net.Model) {
	isatest.Agree(t, func() []float32 {
		r := newArena(seed)
		defer r.free()
		r.special = false
		model := build(r)
		x, y := r.matrix(rows, model.Inputs()), r.matrix(rows, model.Outputs())
		for i := range rows { // one-hot rows suit every loss
			clear(y.Row(i))
			y.Row(i)[r.IntN(y.Cols)] = 1
		}
		given := slices.Concat(x.Data, y.Data)
		before, loss := checkPredictions(t, r, model, x, y)
		score, err := model.Evaluate(x, y, net.Quadratic)
		if succeed(t, err); math.Abs(score.Loss-loss) > 1e-3*max(loss, 1) {
			t.Fatalf("on %v the loss is %v, not %v, for\n%v", isa.Active, score.Loss, loss, model)
		}

		trainer, err := model.Compile(net.Config{Seed: seed, Loss: pick(r, 0, net.Quadratic),
			Optimizer: pick[net.Optimizer](r, nil, net.Adam{WeightDecay: 0.1}, net.SGD{Rate: 1e-4}, net.SGD{Rate: 1e-4, Momentum: 0.5})})
		succeed(t, err)
		weights := r.vector(rows, 1)
		for i, w := range weights {
			weights[i] = 1 + w/2
		}
		history, err := trainer.Fit(t.Context(), x, y, net.FitOptions{
			Epochs: 2, BatchSize: pick(r, 0, 1+r.IntN(rows), net.FullBatch), Workers: r.IntN(3),
			SampleWeights: pick(r, nil, weights), ValidationX: x, ValidationY: y,
		})
		if errors.Is(err, net.ErrDiverged) {
			return before
		}
		succeed(t, err)
		if !slices.Equal(given, slices.Concat(x.Data, y.Data)) {
			t.Fatalf("on %v, Fit changed the caller's rows", isa.Active)
		}
		after, _ := checkPredictions(t, r, model, x, y)
		return slices.Concat(before, after, []float32{float32(history.Epochs[1].Loss), float32(history.Epochs[1].Validation.Loss)})
	})
}

// FuzzNetwork predicts, scores and trains with random networks, on rows that touch protected pages.
func FuzzNetwork(f *testing.F) {
	r := isatest.Rand(1)
	for seed := range uint64(100 / stride()) {
		f.Add(seed, uint8(r.IntN(40)), uint8(r.IntN(80)), uint8(r.IntN(3)*r.IntN(20)))
	}
	f.Fuzz(func(t *testing.T, seed uint64, rows, inputs, outputs uint8) {
		checkNetwork(t, seed, 1+int(rows), func(r *arena) *net.Model { return randomNetwork(t, r, 1+int(inputs), 1+int(outputs)) })
	})
}

// FuzzGraph does the same with random graphs that have been through a file.
func FuzzGraph(f *testing.F) {
	r := isatest.Rand(2)
	for seed := range uint64(300 / stride()) {
		f.Add(seed, uint8(r.IntN(20)), uint8(r.IntN(30)))
	}
	f.Fuzz(func(t *testing.T, seed uint64, rows, operations uint8) {
		checkNetwork(t, seed, 1+int(rows), func(r *arena) *net.Model {
			g := ref.RandomGraph(r.Rand, int(operations%32), true)
			// The last layer makes sure that there is something to train.
			width := g.Nodes[0].Width
			head := graph.Node{Op: graph.Dense, Weights: slices.Clone(r.vector(width, 0.1)), Bias: []float32{0}}
			g.Outputs = append(g.Outputs, graph.Output{Name: "head", Node: g.Add(head, 0)})
			built, err := graph.NewModel(g)
			succeed(t, err)
			var file bytes.Buffer
			succeed(t, (*net.Model)(built).Save(&file))
			model, err := net.Load(&file)
			succeed(t, err)
			if loaded, _ := (*graph.Model)(model).Graph(); !reflect.DeepEqual(loaded.Nodes, g.Nodes) || !slices.Equal(loaded.Outputs, g.Outputs) {
				t.Fatalf("the file changed the graph\n%v\ninto\n%v", (*net.Model)(built), model)
			}
			return model
		})
	})
}

// FuzzNetworkMisuse gives net zero values, fields that may not agree, values
// that may not be finite, and views that may overlap, all in one buffer between
// protected pages. No call panics, and only one that succeeds writes, to its dst.
func FuzzNetworkMisuse(f *testing.F) {
	for seed := range uint64(60) {
		f.Add(seed, 4, 3, 2, 6, 1)
	}
	for i, v := range []int{-1, 0, math.MaxInt, math.MinInt, math.MaxInt/2 + 1, math.MaxInt/4 + 1} {
		for seed := uint64(4 * i); seed < uint64(4*i+4); seed++ {
			f.Add(seed, v, 3, 2, 6, 1)
			f.Add(seed, 4, v, 2, 6, 1)
			f.Add(seed, 4, 3, v, 6, 1)
			f.Add(seed, 4, 3, 2, v, 1)
			f.Add(seed, 4, 3, 2, 6, v)
		}
	}
	f.Fuzz(func(t *testing.T, seed uint64, rows, inputs, outputs, stride, option int) {
		if inputs > 200 && inputs <= graph.MaxWidth || outputs > 200 && outputs <= graph.MaxWidth {
			t.Skip("right, but large")
		}
		isatest.Each(func(isa.Level) {
			r := newArena(seed)
			defer r.free()
			buffer := r.vector(512, 1)
			view := func(rows, cols int) mat.Matrix {
				if r.IntN(16) == 0 {
					return mat.Matrix{}
				}
				return r.looseView(buffer, rows, cols, stride)
			}
			vector := func(n int) []float32 {
				values := buffer[r.IntN(len(buffer)):]
				return values[:min(max(n, 0), len(values))]
			}
			expected := slices.Clone(buffer)
			wrote := func(values []float32) { copy(expected[mem.Offset(buffer, values):], values) }

			given := net.DenseFrom(view(inputs, outputs), pick(r, nil, vector(outputs)), pick(r, layerActivations...))
			model, err := net.Sequential(inputs, pick(r, given, given, given, net.Dense(outputs, net.Activation(option)), net.Layer{}))
			if err != nil {
				model = new(net.Model)
			}
			if dst := vector(outputs); model.Predict(dst, vector(inputs)) == nil {
				wrote(dst)
			}
			if dst := view(rows, outputs); model.PredictBatch(dst, view(rows, inputs)) == nil {
				for i := range dst.Rows {
					wrote(dst.Row(i))
				}
			}
			if class, err := model.Classify(vector(inputs)); err == nil && (class < 0 || class >= max(outputs, 2)) {
				t.Fatalf("class %d for %d outputs", class, outputs)
			}
			model.Evaluate(view(rows, inputs), view(rows, pick(r, outputs, 1)), pick(r, net.Quadratic, net.Loss(option)))
			trainer, err := model.Compile(net.Config{Loss: pick(r, net.Quadratic, net.Loss(option))})
			if err != nil {
				trainer = new(net.Trainer)
			}
			options := pick(r, net.FitOptions{BatchSize: option}, net.FitOptions{Workers: option}, net.FitOptions{Epochs: min(option, 3), Patience: option},
				net.FitOptions{ValidationSplit: 1 / float64(option)}, net.FitOptions{ValidationX: view(option, inputs), ValidationY: view(option, outputs)},
				net.FitOptions{SampleWeights: vector(rows)}, net.FitOptions{ClassWeights: vector(outputs)})
			options.Standardize = r.IntN(2) == 0
			if _, err := trainer.Fit(t.Context(), view(rows, inputs), view(rows, pick(r, outputs, outputs, 1)), options); err == nil {
				_, err = model.Weights()
				succeed(t, err)
			}
			if at := isatest.FirstDifference(buffer, expected); at >= 0 {
				t.Fatalf("on %v, place %d changed, which is in no dst", isa.Active, at)
			}
		})
	})
}
