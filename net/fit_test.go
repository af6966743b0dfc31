package net

import (
	"context"
	"errors"
	"flag"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/mat"
)

var soak = flag.Duration("soak", 0, "how long TestPredictDuringFit goes on")

func smallTrainer(c Config) (*Model, *Trainer) {
	model := must(Sequential(6, Dense(12, SiLU), Dropout(0.1), Dense(3, Softmax)))
	return model, must(model.Compile(c))
}

func TestRecordedTraining(t *testing.T) {
	x, y := labelled(90, 6, 2)
	isatest.Recorded(t, 0x3c4e3c9bdf3623af, func() (all []float32) {
		for i, hidden := range everyActivation {
			last := []Layer{Dense(1, Linear), Dense(1, Sigmoid), Dense(2, Softmax)}[i%3]
			model := must(Sequential(6, Dense(33, hidden), Dropout(0.2), last))
			optimizer := []Optimizer{Adam{WeightDecay: 0.1}, SGD{Momentum: 0.5}}[i%2]
			trainer := must(model.Compile(Config{Optimizer: optimizer, Seed: uint64(i), Schedule: StepDecay(1, 0.9)}))
			end := must(trainer.Fit(t.Context(), x, y, FitOptions{Epochs: 3, BatchSize: 20, Standardize: true, ValidationSplit: 0.2})).Epochs[2]
			all = append(append(all, parameters(model)...), float32(end.Loss), float32(end.Validation.Loss))
		}
		return all
	})
}

func TestWorkersKeepBits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	x, y := labelled(400, 150, 5)
	var want []float32
	var wantHistory History
	for _, workers := range []int{1, 2, -1} {
		model := must(Sequential(150, Dense(130, ReLU), Dropout(0.3), Dense(5, Softmax)))
		history := must(must(model.Compile(Config{})).Fit(t.Context(), x, y, FitOptions{BatchSize: 300, Workers: workers, ValidationX: x, ValidationY: y}))
		if want == nil {
			want, wantHistory = parameters(model), history
		}
		if wantSameBits(t, "with workers", parameters(model), want); !reflect.DeepEqual(history, wantHistory) {
			t.Errorf("%d workers give %v, not %v", workers, history, wantHistory)
		}
	}
}

func TestEveryActivationLearns(t *testing.T) {
	x, y := labelled(200, 4, 3)
	for _, hidden := range everyActivation {
		model := must(Sequential(4, Dense(12, hidden), Dense(3, Softmax)))
		must(must(model.Compile(Config{Optimizer: Adam{Rate: 0.03}})).Fit(t.Context(), withGaps(x), withGaps(y), FitOptions{Epochs: 25}))
		if score := must(model.Evaluate(x, y, 0)); score.Accuracy < 0.9 {
			t.Errorf("%v reaches %+v", hidden, score)
		}
	}
}

// Whatever stops a Fit, the next goes on from the last finished epoch.
func TestFitContinues(t *testing.T) {
	x, y := labelled(100, 6, 3)
	config, options := Config{Seed: 3, Schedule: StepDecay(2, 0.5)}, FitOptions{Epochs: 3, Standardize: true, ValidationSplit: 0.1}
	whole, trainer := smallTrainer(config)
	must(trainer.Fit(t.Context(), x, y, FitOptions{Epochs: 6, Standardize: true, ValidationSplit: 0.1}))

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	model, trainer := smallTrainer(config)
	if _, err := trainer.Fit(ctx, uniform(9, 100, 6), y, options); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled Fit gives %v", err)
	}
	ctx, cancel = context.WithCancel(t.Context())
	stopping := options
	stopping.Epochs, stopping.OnEpoch = 100, func(e Epoch) {
		if e.Number == 3 {
			cancel()
		}
	}
	if history, err := trainer.Fit(ctx, x, y, stopping); !errors.Is(err, context.Canceled) || history.Kept != 3 {
		t.Errorf("a Fit cancelled in epoch 3 keeps epoch %d: %v", history.Kept, err)
	}
	clone := model.Clone()
	kept, bad := parameters(clone), x.Clone()
	bad.Row(77)[4] = inf
	_, err := trainer.Fit(t.Context(), bad, y, FitOptions{})
	wantError(t, err, "x has +Inf at row 77, column 4")

	must(trainer.Fit(t.Context(), x, y, options))
	wantSameBits(t, "in parts", predicted(model, x), predicted(whole, x))
	wantSameBits(t, "a clone", parameters(clone), kept)
}

// countdown is cancelled at the given call of Done.
type countdown struct {
	context.Context
	cancel func()
	calls  int
}

func (c *countdown) Done() <-chan struct{} {
	if c.calls--; c.calls == 0 {
		c.cancel()
	}
	return c.Context.Done()
}

// An epoch that is cancelled while it is scored must not stand with a loss of 0.
func TestCancellingAtEveryMoment(t *testing.T) {
	x, y := labelled(50, 6, 3)
	options := FitOptions{Epochs: 3, Standardize: true, ValidationSplit: 0.2}
	whole, trainer := smallTrainer(Config{})
	want := must(trainer.Fit(t.Context(), x, y, options)).Epochs
	for calls := 1; calls <= 9; calls++ {
		ctx, cancel := context.WithCancel(t.Context())
		model, trainer := smallTrainer(Config{})
		history, err := trainer.Fit(&countdown{ctx, cancel, calls}, x, y, options)
		if cancel(); !errors.Is(err, context.Canceled) || !slices.Equal(history.Epochs, want[:history.Kept]) {
			t.Fatalf("cancelled at call %d, the history is %v: %v", calls, history.Epochs, err)
		}
		rest := options
		rest.Epochs -= history.Kept
		must(trainer.Fit(t.Context(), x, y, rest))
		wantSameBits(t, "the rest", predicted(model, x), predicted(whole, x))
	}
}

func TestIndicesAndOneHotAgree(t *testing.T) {
	x, y := labelled(50, 6, 3)
	oneHot, perRow, perClass := mat.New(50, 3), make([]float32, 50), []float32{0.5, 2, 3}
	for i, class := range y.Data {
		oneHot.Row(i)[int(class)], perRow[i] = 1, perClass[int(class)]
	}
	want, trainer := smallTrainer(Config{})
	must(trainer.Fit(t.Context(), x, y, FitOptions{SampleWeights: perRow}))
	for _, targets := range []mat.Matrix{y, oneHot} {
		model, trainer := smallTrainer(Config{})
		must(trainer.Fit(t.Context(), x, targets, FitOptions{ClassWeights: perClass}))
		wantSameBits(t, "with class weights", parameters(model), parameters(want))
	}
}

func TestStandardizeTakesAndGivesRawValues(t *testing.T) {
	x, y := uniform(1, 300, 2), mat.New(300, 1)
	for i := range x.Rows {
		row := x.Row(i)
		y.Data[i], row[0], row[1] = 5e6+2000*row[0], 1e6+10*row[0], 0.1
	}
	model := must(Sequential(2, Dense(1, Linear)))
	trainer := must(model.Compile(Config{Optimizer: SGD{Rate: 0.1}}))
	history := must(trainer.Fit(t.Context(), x, y, FitOptions{Epochs: 10, Standardize: true, ValidationX: x, ValidationY: y}))
	// Rows of another scale must not change the steps.
	must(trainer.Fit(t.Context(), x.Slice(0, 2, 0, 2), y.Slice(0, 2, 0, 1), FitOptions{Standardize: true}))
	got := predicted(model, mat.View(2, 2, []float32{1e6 + 5, 0.1, 1e6 + 5, 0.11}))
	if math.Abs(float64(got[0])-5.001e6) > 5 || math.Abs(float64(got[1]-got[0])) > 50 {
		t.Errorf("the predictions are %v, not 5.001e6", got)
	}
	inputs, targets := model.Standardization()
	if math.Abs(float64(inputs.Mean[0])-1e6) > 1 || inputs.Mean[1] != 0.1 || inputs.Spread[1] != 1 ||
		math.Abs(float64(targets.Mean[0])-5e6) > 200 || math.Abs(float64(targets.Spread[0]/inputs.Spread[0])-200) > 1 {
		t.Errorf("the units are %v and %v", inputs, targets)
	}
	// Inputs near 1e6 are rounded to 1/16, which is an error of 3.6 in the target's units.
	if loss := history.Epochs[9].Validation.Loss; loss < 3 || loss > 12 {
		t.Errorf("the loss is %v, not about 6.5", loss)
	}
}

func TestEarlyStoppingKeepsTheBestEpoch(t *testing.T) {
	x, y := labelled(60, 6, 3)
	noise := uniform(5, 60, 6)
	model, trainer := smallTrainer(Config{Optimizer: Adam{Rate: 0.01}})
	history := must(trainer.Fit(t.Context(), x, y, FitOptions{Epochs: 500, Patience: 4, ValidationX: noise, ValidationY: y}))
	best := slices.MinFunc(history.Epochs, func(a, b Epoch) int { return int(math.Copysign(1, a.Validation.Loss-b.Validation.Loss)) })
	if history.Kept != best.Number || len(history.Epochs) != best.Number+4 || must(model.Evaluate(noise, y, 0)) != best.Validation {
		t.Errorf("epoch %d of %d is kept, and the best is %d", history.Kept, len(history.Epochs), best.Number)
	}
	kept := parameters(model)
	trainer.config.Schedule = func(int) float64 { return 0 }
	must(trainer.Fit(t.Context(), x, y, FitOptions{}))
	wantSameBits(t, "the next Fit's start", parameters(model), kept)
}

func TestValidationRowsAreNotTrainedOn(t *testing.T) {
	x, y := labelled(40, 6, 3)
	var results [2][]float32
	for i := range results {
		model, trainer := smallTrainer(Config{Seed: 8})
		held := must(trainer.Fit(t.Context(), x, y, FitOptions{Standardize: true, ValidationSplit: 0.25})).HeldOut
		results[i] = predicted(model, uniform(3, 2, 6))
		x.Row(int(held[3]))[0] = 1000
	}
	wantSameBits(t, "with a held-out row changed", results[0], results[1])
}

func TestSplitTakesItsShareOfEachClass(t *testing.T) {
	y := column(slices.Concat([]float32{1}, slices.Repeat([]float32{0}, 32), slices.Repeat([]float32{2}, 7))...)
	for seed := range uint64(20) {
		_, trainer := smallTrainer(Config{Seed: seed})
		var counts [3]int
		for _, row := range must(trainer.Fit(t.Context(), uniform(1, 40, 6), y, FitOptions{ValidationSplit: 0.25})).HeldOut {
			counts[int(y.Data[row])]++
		}
		if counts != [3]int{8, 0, 2} && counts != [3]int{8, 0, 1} {
			t.Fatalf("seed %d holds out %v rows of each class", seed, counts)
		}
	}
}

func TestDivergenceKeepsFiniteWeights(t *testing.T) {
	x, y := uniform(1, 64, 2), uniform(2, 64, 1)
	model := must(Sequential(2, Dense(1, Linear)))
	var last []float32
	history, err := must(model.Compile(Config{Optimizer: SGD{Rate: 50}, Schedule: func(epoch int) float64 { return []float64{0.001, 1}[min(epoch, 1)] }})).Fit(t.Context(), x, y, FitOptions{Epochs: 100, OnEpoch: func(Epoch) { last = parameters(model) }})
	if !errors.Is(err, ErrDiverged) || history.Kept == 0 || !allFinite(last) {
		t.Fatalf("after %d epochs the weights are %v: %v", history.Kept, last, err)
	}
	wantSameBits(t, "the last finite weights", parameters(model), last)
}

func TestFineTuningLeavesOtherStepsFixed(t *testing.T) {
	// scikit-learn's binary classifier: a scaler, layers, and then 1-p and p.
	c := chainOfWidths(Tanh, Sigmoid, 4, 8, 1)
	c.Steps = append(append(fixedSteps(4)[1:2], c.Steps...),
		graph.Node{Op: graph.Pick, Columns: []int{0, 0}}, graph.Node{Op: graph.Affine, Shift: []float32{-1, 0}, Scale: []float32{-1, 1}})
	c.Classes = []string{"no", "yes"}
	x, y := labelled(200, 4, 2)
	for _, loss := range []Loss{0, BinaryCrossEntropy, CrossEntropy} {
		model := must(build(c))
		trainer := must(model.Compile(Config{Loss: loss, Optimizer: Adam{Rate: 0.05}}))
		_, err := trainer.Fit(t.Context(), x, y, FitOptions{Standardize: true})
		wantError(t, err, "trained without it")
		must(trainer.Fit(t.Context(), x, y, FitOptions{Epochs: 40}))
		tuned := must(model.core().Graph())
		if inputs, targets := model.Standardization(); inputs.Mean != nil || targets.Mean != nil {
			t.Error("imported steps pass for those of Standardize")
		}
		if score := must(model.Evaluate(x, y, loss)); score.Accuracy < 0.9 || !slices.Equal(tuned.Nodes[1].Scale, fixedSteps(4)[1].Scale) || tuned.Classes[1] != "yes" {
			t.Errorf("%v reaches %+v with %+v", loss, score, tuned.Nodes[1])
		}
	}
}

func TestCompileErrors(t *testing.T) {
	for _, c := range []struct {
		last   Activation
		config Config
		text   string
	}{
		{Sigmoid, Config{Loss: CrossEntropy}, "CrossEntropy does not fit a last layer that is sigmoid"},
		{Linear, Config{Loss: BinaryCrossEntropy}, "does not fit a last layer that is linear"},
		{Softmax, Config{Loss: CrossEntropyOfLogits}, "does not fit"},
		{Softmax, Config{}, "two or more outputs"},
		{Linear, Config{Loss: 99}, "Loss(99)"},
		{Linear, Config{Optimizer: Adam{Rate: -1}}, "Rate is -1"},
		{Linear, Config{Optimizer: Adam{Beta2: 1}}, "Beta2 is 1"},
		{Linear, Config{Optimizer: SGD{Momentum: math.NaN()}}, "Momentum is NaN"},
	} {
		_, err := must(Sequential(2, Dense(1, c.last))).Compile(c.config)
		wantError(t, err, c.text)
	}
	_, err := new(Model).Compile(Config{})
	wantError(t, err, "no dense layer")
}

func TestFitErrors(t *testing.T) {
	x, y := labelled(4, 6, 3)
	badX := x.Clone()
	badX.Row(2)[5] = nan
	for _, c := range []struct {
		x, y    mat.Matrix
		options FitOptions
		text    string
	}{
		{badX, y, FitOptions{}, "x has NaN at row 2, column 5"},
		{badX, y, FitOptions{Standardize: true}, "x has NaN at row 2, column 5"},
		{badX, mat.New(4, 1), FitOptions{ValidationSplit: 0.75}, "x has NaN at row 2, column 5"},
		{x, y, FitOptions{ValidationX: badX, ValidationY: y}, "ValidationX has NaN at row 2, column 5"},
		{x, column(0, 1, inf, 1), FitOptions{}, "y has +Inf at row 2, column 0"},
		{x, column(0, 3, 0, 1), FitOptions{}, "y has 3 at row 1, column 0: a class index is a whole number from 0 to 2"},
		{x, column(0, 0, 0, 0.5), FitOptions{}, "y has 0.5 at row 3"},
		{x, mat.New(4, 3), FitOptions{}, "row 0 of y adds up to 0"},
		{x, mat.View(4, 3, slices.Repeat([]float32{0, 2, -1}, 4)), FitOptions{}, "y has 2 at row 0, column 1"},
		{x, mat.New(4, 2), FitOptions{}, "y has 2 columns"},
		{x, column(0), FitOptions{}, "x has 4 rows and y has 1"},
		{mat.New(4, 5), y, FitOptions{}, "x has 5 columns, and the model takes 6"},
		{mat.Matrix{}, mat.Matrix{}, FitOptions{}, "x has 0 rows"},
		{x, y, FitOptions{BatchSize: -1}, "must not be negative"},
		{x, y, FitOptions{SampleWeights: []float32{1}}, "1 SampleWeights for 4 rows"},
		{x, y, FitOptions{SampleWeights: []float32{1, 1, -1, 1}}, "SampleWeights[2] is -1"},
		{x, y, FitOptions{ClassWeights: []float32{1, 1}}, "2 ClassWeights for 3 classes"},
		{x, y, FitOptions{ClassWeights: []float32{0, 0, 0}}, "are all 0"},
		{x.Slice(0, 3, 0, 6), column(0, 1, 2), FitOptions{ValidationSplit: 0.5}, "3 rows are too few"},
		{x, y, FitOptions{ValidationSplit: 1}, "ValidationSplit is 1"},
		{x, y, FitOptions{ValidationSplit: 0.5, ValidationX: x}, "cannot both be set"},
	} {
		model, trainer := smallTrainer(Config{})
		_, err := trainer.Fit(t.Context(), c.x, c.y, c.options)
		if wantError(t, err, c.text); !model.plan().Untrained {
			t.Errorf("%q left weights in the model", c.text)
		}
	}
	_, err := must(must(Sequential(6, Dense(3, Linear))).Compile(Config{})).Fit(t.Context(), x, y, FitOptions{})
	wantError(t, err, "class indices need Softmax")
	_, err = new(Trainer).Fit(t.Context(), x, y, FitOptions{})
	wantError(t, err, "must come from Compile")
}

func TestStepsAllocateNothing(t *testing.T) {
	x, y := labelled(400, 6, 3)
	_, trainer := smallTrainer(Config{})
	allocations := func(batch int) float64 {
		return testing.AllocsPerRun(2, func() { trainer.Fit(t.Context(), x, y, FitOptions{BatchSize: batch}) })
	}
	if few, many := allocations(200), allocations(2); many > few {
		t.Errorf("2 steps allocate %v times, and 200 steps %v times", few, many)
	}
}

func TestTwoTrainersShareAMatrix(t *testing.T) {
	x, y := labelled(200, 6, 3)
	original := x.Clone()
	var running sync.WaitGroup
	for seed := range uint64(2) {
		_, trainer := smallTrainer(Config{Seed: seed})
		running.Go(func() { must(trainer.Fit(t.Context(), x, y, FitOptions{Epochs: 3, Standardize: true})) })
	}
	running.Wait()
	wantSameBits(t, "the caller's rows", x.Data, original.Data)
}

// Every prediction during training must be that of one whole epoch's model. With
// -soak it goes on for that long, and checks that memory does not grow.
func TestPredictDuringFit(t *testing.T) {
	x, y := labelled(200, 40, 3)
	probe := x.Slice(0, 3, 0, 40)
	var heap []uint64
	for start := time.Now(); len(heap) == 0 || time.Since(start) < *soak; {
		model := must(build(chainOfWidths(ReLU, Softmax, 40, 300, 3)))
		var running sync.WaitGroup
		ctx, finish := context.WithCancel(t.Context())
		seen, valid := make([]map[[9]float32]bool, 8), map[[9]float32]bool{[9]float32(predicted(model, probe)): true}
		for i := range seen {
			seen[i] = map[[9]float32]bool{}
			running.Go(func() {
				for row := make([]float32, 3); ctx.Err() == nil; runtime.Gosched() {
					model.Predict(row, probe.Row(0))
					seen[i][[9]float32(predicted(model, probe))], seen[i][[9]float32(slices.Repeat(row, 3))] = true, true
				}
			})
		}
		valid[[9]float32(slices.Repeat(predicted(model, probe)[:3], 3))] = true
		must(must(model.Compile(Config{})).Fit(ctx, x, y, FitOptions{Epochs: 5, BatchSize: 200, Workers: 2, OnEpoch: func(Epoch) {
			all := predicted(model, probe)
			valid[[9]float32(all)], valid[[9]float32(slices.Repeat(all[:3], 3))] = true, true
			runtime.GC()
		}}))
		finish()
		running.Wait()
		for i := range seen {
			for outputs := range seen[i] {
				if !valid[outputs] {
					t.Fatalf("no epoch's model gives %v", outputs)
				}
			}
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		heap = append(heap, stats.HeapAlloc)
	}
	if last := heap[len(heap)-1]; last > heap[0]+4<<20 {
		t.Errorf("over %d rounds the heap grew from %d to %d bytes", len(heap), heap[0], last)
	}
}

func TestFashionMNIST(t *testing.T) {
	folder := os.Getenv("SIMDML_FASHION")
	if folder == "" || testing.Short() {
		t.Skip("SIMDML_FASHION names no folder with Fashion-MNIST's four files")
	}
	read := func(part string) *dataset.Table {
		labels := must(os.Open(filepath.Join(folder, part+"-labels-idx1-ubyte.gz")))
		defer labels.Close()
		table := must(dataset.ReadFile(filepath.Join(folder, part+"-images-idx3-ubyte.gz"), dataset.Options{Labels: labels}))
		for i := range table.X.Data {
			table.X.Data[i] /= 255
		}
		return table
	}
	train, test := read("train"), read("t10k")
	model := must(Sequential(784, Dense(128, ReLU), Dense(10, Softmax)))
	must(must(model.Compile(Config{})).Fit(t.Context(), train.X, train.Y, FitOptions{Epochs: 10}))
	score := must(model.Evaluate(test.X, test.Y, 0))
	if t.Logf("%+v", score); score.Accuracy < 0.875 {
		t.Error("the accuracy is below 0.875")
	}
}

func TestGatherFromLargeMatrix(t *testing.T) {
	m, dst := uniform(1, maxGathered/87+1, 87), make([]float32, 3*87)
	isatest.Each(func(isa.Level) {
		clear(dst)
		gather(dst, m, []int32{int32(m.Rows - 1), 0, 500})
		wantSameBits(t, "the rows", dst, slices.Concat(m.Row(m.Rows-1), m.Row(0), m.Row(500)))
	})
}

func TestAccuracyGivesATieToTheFirstClass(t *testing.T) {
	model := must(Sequential(1, DenseFrom(mat.View(1, 3, []float32{-1, 1, 1}), nil, Softmax)))
	if score := must(model.Evaluate(column(1, 1, 1, -1), column(0, 1, 2, 0), 0)); score.Accuracy != 0.5 {
		t.Errorf("the accuracy is %v, not 0.5", score.Accuracy)
	}
}
