package net

import (
	"io"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/mat"
)

func TestOneRowAtATimeGivesTheBitsOfOneFit(t *testing.T) {
	x, y := labelled(30, 6, 3)
	whole, trainer := smallTrainer(Config{})
	must(trainer.Fit(t.Context(), x, y, FitOptions{BatchSize: 1, NoShuffle: true}))

	model, trainer := smallTrainer(Config{})
	plans, dst := map[*graph.Plan]bool{}, make([]float32, 3)
	var clone *Model
	var cloned []float32
	for i := range x.Rows {
		must(trainer.Fit(t.Context(), x.Slice(i, i+1, 0, 6), y.Slice(i, i+1, 0, 1), FitOptions{}))
		if n := testing.AllocsPerRun(1, func() { model.Predict(dst, x.Row(i)); model.Classify(x.Row(i)) }); n > 0 {
			t.Errorf("predicting allocates %v times", n)
		}
		if wantSameBits(t, "a row", dst, predicted(reloaded(model), x)[3*i:][:3]); i == 10 {
			clone, cloned = model.Clone(), parameters(model)
		}
		plans[model.plan()] = true
	}
	wantSameBits(t, "row by row", parameters(model), parameters(whole))
	wantSameBits(t, "a clone", parameters(clone), cloned)
	if len(plans) > 3 {
		t.Errorf("%d plans were built", len(plans))
	}
}

// All units of the model learn alike, so a reader that met weights of two moments would see them differ.
func TestOnlineFitNeverShowsMixedWeights(t *testing.T) {
	const width = 100
	model := must(Sequential(width, DenseFrom(mat.New(width, width), nil, Linear)))
	trainer, x := must(model.Compile(Config{Optimizer: SGD{Rate: 1e-5}})), uniform(1, 1, width)
	y := mat.New(1, width)
	for j := range y.Data {
		y.Data[j] = 1
	}
	must(trainer.Fit(t.Context(), x, y, FitOptions{}))
	var done atomic.Bool
	var running sync.WaitGroup
	for _, read := range []func(dst []float32){
		func(dst []float32) { model.Predict(dst, x.Data) },
		func(dst []float32) { copy(dst, predicted(model, uniform(1, 3, width))) },
		func(dst []float32) { copy(dst, must(model.Weights())[0].W.Row(7)) },
		func([]float32) { must(0, trainer.Checkpoint(io.Discard)) },
	} {
		running.Go(func() {
			for dst := make([]float32, width); !done.Load(); runtime.Gosched() {
				if read(dst); dst[0] != dst[width-1] {
					t.Errorf("the units give %v and %v", dst[0], dst[width-1])
					return
				}
			}
		})
	}
	for range 300 {
		must(trainer.Fit(t.Context(), x, y, FitOptions{}))
	}
	done.Store(true)
	running.Wait()
}

func TestTrainingWithMaskedLogits(t *testing.T) {
	x, y := labelled(100, 4, 2)
	oneHot := mat.New(100, 3)
	for i, class := range y.Data {
		oneHot.Row(i)[int(class)] = 1
	}
	for _, c := range []struct {
		loss Loss
		y    mat.Matrix
	}{{CrossEntropyOfLogits, y}, {CrossEntropyOfLogits, oneHot}, {BinaryCrossEntropyOfLogits, oneHot}} {
		g := must(must(Sequential(4, DenseFrom(mat.New(4, 3), nil, Linear))).core().Graph())
		mask := g.Add(graph.Node{Op: graph.Constant, Values: []float32{0, 0, float32(math.Inf(-1))}})
		g.Outputs[0].Node = g.Add(graph.Node{Op: graph.Add}, g.Outputs[0].Node, mask)
		model := must(newModel(g))
		must(must(model.Compile(Config{Loss: c.loss, Optimizer: Adam{Rate: 0.1}})).Fit(t.Context(), x, c.y, FitOptions{Epochs: 20}))
		if score := must(model.Evaluate(x, c.y, c.loss)); !(score.Loss < 0.2) || score.Accuracy < 0.95 {
			t.Errorf("%v reaches %+v", c.loss, score)
		}
	}
}
