package net

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/mat"
)

// withJunk puts a row of the given value, with the given target and weight 0, before every third row.
func withJunk(x, y mat.Matrix, value, target float32) (junkX, junkY mat.Matrix, weights []float32) {
	var xs, ys []float32
	for i := range x.Rows {
		if i%3 == 0 {
			xs, ys, weights = append(xs, slices.Repeat([]float32{value}, x.Cols)...), append(ys, target), append(weights, 0)
		}
		xs, ys, weights = append(xs, x.Row(i)...), append(ys, y.Data[i]), append(weights, 1)
	}
	return mat.View(len(ys), x.Cols, xs), column(ys...), weights
}

func TestRowsOfWeightZeroAreAbsent(t *testing.T) {
	x, y := labelled(90, 6, 2)
	for _, last := range []Layer{Dense(1, Linear), Dense(3, Softmax)} {
		for _, options := range []FitOptions{{Epochs: 2}, {Epochs: 9, Standardize: true, ValidationSplit: 0.2, Patience: 2}} {
			train := func(x, y mat.Matrix, o FitOptions) ([]float32, []Epoch) {
				model := must(Sequential(6, Dense(8, GELU), Dropout(0.1), last))
				history := must(must(model.Compile(Config{})).Fit(t.Context(), x, y, o))
				return predicted(model, uniform(4, 5, 6)), history.Epochs
			}
			want, wantEpochs := train(x, y, options)
			check := func(x, y mat.Matrix, o FitOptions) {
				got, epochs := train(x, y, o)
				if wantSameBits(t, "with rows of weight 0", got, want); !reflect.DeepEqual(epochs, wantEpochs) {
					t.Errorf("the history is %v, not %v", epochs, wantEpochs)
				}
			}
			for _, junk := range []float32{-9999, 3e38, nan} {
				junkX, junkY, weights := withJunk(x, y, junk, junk)
				o := options
				o.SampleWeights = weights
				check(junkX, junkY, o)
				if last.activation == Softmax {
					junkX, junkY, _ = withJunk(x, y, junk, 2)
					o.SampleWeights, o.ClassWeights = nil, []float32{1, 1, 0}
					check(junkX, junkY, o)
				}
			}
		}
	}
}

func TestGivenValidationRowsOfWeightZeroAreAbsent(t *testing.T) {
	x, y := labelled(30, 6, 2)
	junkX, junkY, _ := withJunk(x, y, 3e38, 2)
	model, trainer := smallTrainer(Config{})
	history := must(trainer.Fit(t.Context(), x, y, FitOptions{ClassWeights: []float32{1, 5, 0}, ValidationX: junkX, ValidationY: junkY}))
	if got, want := history.Epochs[0].Validation, must(model.Evaluate(x, y, 0)); got != want {
		t.Errorf("the validation score is %v, not %v", got, want)
	}
}

func TestStandardizeIsWeighted(t *testing.T) {
	near := func(u Units, mean, spread float64) bool {
		return math.Abs(float64(u.Mean[0])-mean) < 1e-5 && math.Abs(float64(u.Spread[0])-spread) < 1e-5
	}
	model := must(Sequential(1, Dense(1, Linear)))
	must(must(model.Compile(Config{})).Fit(t.Context(), column(1e9, 0, 10), column(-1e9, 5, 0), FitOptions{Standardize: true, SampleWeights: []float32{1e-30, 1, 4}}))
	if inputs, targets := model.Standardization(); !near(inputs, 8, 4) || !near(targets, 1, 2) {
		t.Errorf("with sample weights the units are %v and %v", inputs, targets)
	}
	model = must(Sequential(1, Dense(1, Sigmoid)))
	must(must(model.Compile(Config{})).Fit(t.Context(), column(0, 10), column(0, 1), FitOptions{Standardize: true, SampleWeights: []float32{1, 2}, ClassWeights: []float32{1, 2}}))
	if inputs, _ := model.Standardization(); !near(inputs, 8, 4) {
		t.Errorf("with class weights the units are %v", inputs)
	}
}

func TestHeldOutRowsKeepTheirSampleWeights(t *testing.T) {
	model := must(Sequential(1, DenseFrom(column(0), nil, Linear)))
	o := FitOptions{ValidationSplit: 0.5, SampleWeights: []float32{1, 0.25}}
	if loss := must(must(model.Compile(Config{})).Fit(t.Context(), column(0, 0), column(0, 4), o)).Epochs[0].Validation.Loss; loss != 2 {
		t.Errorf("the validation loss is %v, not 2", loss)
	}
}

func TestPatienceKeepsTheWeightsThatCame(t *testing.T) {
	x, y := labelled(300, 6, 3)
	trained, trainer := smallTrainer(Config{Optimizer: Adam{Rate: 0.01}})
	must(trainer.Fit(t.Context(), x, y, FitOptions{Epochs: 15}))
	for _, o := range []FitOptions{{}, {BatchSize: FullBatch}, {ValidationSplit: 0.2}, {ValidationX: x, ValidationY: y}} {
		o.Epochs, o.Patience = 20, 2
		model := trained.Clone()
		history := must(must(model.Compile(Config{Optimizer: Adam{Rate: 1.5}})).Fit(t.Context(), x, y, o))
		if wantSameBits(t, "after a harmful rate", parameters(model), parameters(trained)); history.Kept != 0 || len(history.Epochs) != 2 {
			t.Errorf("epoch %d of %d is kept", history.Kept, len(history.Epochs))
		}
		// Dropout raises the loss of an epoch, which must not hide a small gain.
		if history = must(must(model.Compile(Config{})).Fit(t.Context(), x, y, o)); history.Kept == 0 && o.ValidationSplit == 0 {
			t.Error("a helpful rate changes nothing")
		}
	}
}

func TestSplitSurvivesAppendedRows(t *testing.T) {
	x, y := labelled(1797, 6, 3)
	for _, share := range []float64{0.01, 0.1, 0.2, 0.33, 0.5, 0.9} {
		heldOut := func(rows int, seed uint64) []int32 {
			_, trainer := smallTrainer(Config{Seed: seed})
			return must(trainer.Fit(t.Context(), x.Slice(0, rows, 0, 6), y.Slice(0, rows, 0, 1), FitOptions{ValidationSplit: share})).HeldOut
		}
		all := heldOut(1797, 1)
		for _, rows := range []int{4, 50, 1700, 1796} {
			end, _ := slices.BinarySearch(all, int32(rows))
			if held := heldOut(rows, 1); !slices.Equal(held, all[:end]) {
				t.Errorf("a share of %v of %d rows holds out %v, and later %v", share, rows, held, all[:end])
			}
		}
		var excess [3]float64
		for _, class := range y.Data {
			excess[int(class)] -= share
		}
		for _, row := range all {
			excess[int(y.Data[row])]++
		}
		if slices.Max(excess[:]) > 1.5 || slices.Min(excess[:]) < -1.5 || slices.Equal(all, heldOut(1797, 2)) {
			t.Errorf("a share of %v is off by %v rows, or ignores the seed", share, excess)
		}
	}
}

// pollCounter is cancelled at the given call of Err.
type pollCounter struct {
	context.Context
	calls, cancelAt int
}

func (c *pollCounter) Err() error {
	if c.calls++; c.calls >= c.cancelAt {
		return context.Canceled
	}
	return nil
}

func TestPreparationSeesTheContext(t *testing.T) {
	const blocks = 3
	x, y := uniform(1, blocks*pollValues, 1), mat.New(blocks*pollValues, 1)
	o := FitOptions{Standardize: true, ValidationSplit: 0.01, ClassWeights: []float32{1, 2}, BatchSize: 256}
	// The passes list the rows, check y twice, weigh, split, check x, measure x and shuffle.
	for cancelAt := 1; cancelAt < 8*blocks; cancelAt++ {
		model := must(Sequential(1, Dense(1, Sigmoid)))
		_, err := must(model.Compile(Config{})).Fit(&pollCounter{t.Context(), 0, cancelAt}, x, y, o)
		if _, noWeights := model.Weights(); !errors.Is(err, context.Canceled) || noWeights == nil {
			t.Fatalf("cancelled at look %d, Fit gives %v", cancelAt, err)
		}
	}
}

func TestFiniteDivergence(t *testing.T) {
	x, y := dataset.Digits()
	x, y = x.Slice(0, 200, 0, 64), y.Slice(0, 200, 0, 1)
	for _, o := range []FitOptions{{}, {Epochs: 3}, {BatchSize: FullBatch}, {Epochs: 9, Patience: 2, ValidationSplit: 0.2}} {
		model := must(Sequential(64, Dense(16, Sigmoid), Dense(10, Softmax)))
		wild := must(model.Compile(Config{Optimizer: SGD{Rate: 1e6}}))
		if history, err := wild.Fit(t.Context(), x, y, o); !errors.Is(err, ErrDiverged) || history.Kept != 0 {
			t.Errorf("a new model keeps epoch %d: %v", history.Kept, err)
		}
		must(must(model.Compile(Config{})).Fit(t.Context(), x, y, FitOptions{}))
		want := parameters(model)
		if _, err := wild.Fit(t.Context(), x, y, o); !errors.Is(err, ErrDiverged) {
			t.Errorf("a trained model gives %v", err)
		}
		wantSameBits(t, "after diverging", parameters(model), want)
	}
}

// A model that calls every row the common class is right on almost any few rows.
func TestDivergenceShowsInRareRows(t *testing.T) {
	x, y := mat.New(320, 1), mat.New(320, 1)
	y.Data[1], y.Data[2] = 1, 1
	model := must(Sequential(1, Dense(1, Sigmoid)))
	if _, err := must(model.Compile(Config{Optimizer: SGD{Rate: 1e8}})).Fit(t.Context(), x, y, FitOptions{}); !errors.Is(err, ErrDiverged) {
		t.Errorf("Fit gives %v", err)
	}
}

func TestNoFalseDivergence(t *testing.T) {
	t.Run("a spike that passes", func(t *testing.T) {
		model := must(Sequential(1, DenseFrom(column(0), nil, Linear)))
		trainer := must(model.Compile(Config{Optimizer: SGD{Rate: 1}, Schedule: func(epoch int) float64 { return []float64{1e4, 1}[epoch] }}))
		history := must(trainer.Fit(t.Context(), mat.New(8, 1), column(1, 1, 1, 1, 1, 1, 1, 1), FitOptions{Epochs: 2}))
		if history.Epochs[1].Loss < 1e7 || history.Kept != 2 {
			t.Errorf("the history is %+v", history)
		}
	})
	t.Run("one huge target", func(t *testing.T) {
		x, y := uniform(1, 500, 2), mat.New(500, 1)
		y.Data[7] = 1e6
		model := must(Sequential(2, Dense(1, Linear)))
		if _, err := must(model.Compile(Config{Optimizer: SGD{}})).Fit(t.Context(), x, y, FitOptions{Epochs: 5}); err != nil {
			t.Error(err)
		}
	})
	t.Run("online, in raw units", func(t *testing.T) {
		x, y := uniform(1, 2000, 3), uniform(2, 2000, 1)
		for i := range x.Data {
			x.Data[i] *= 1e5
		}
		for _, rows := range []int{1, 2, 4, 8} {
			trainer := must(must(Sequential(3, Dense(8, ReLU), Dense(1, Linear))).Compile(Config{}))
			for i := 0; i < x.Rows; i += rows {
				if _, err := trainer.Fit(t.Context(), x.Slice(i, i+rows, 0, 3), y.Slice(i, i+rows, 0, 1), FitOptions{}); err != nil {
					t.Fatalf("%d rows from %d: %v", rows, i, err)
				}
			}
		}
	})
}

func TestTrainingLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a large model")
	}
	_, err := must(Sequential(1<<12, Dense(MaxParameters>>12, Linear))).Compile(Config{})
	wantError(t, err, "the limit for training")
}
