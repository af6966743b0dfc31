package net

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/simdml/simdml/internal/modelfile"
)

func checkpointOf(trainer *Trainer) []byte {
	var file bytes.Buffer
	must(0, trainer.Checkpoint(&file))
	return file.Bytes()
}

func TestRestoreGivesTheBitsOfAnUnbrokenRun(t *testing.T) {
	x, y := labelled(80, 6, 3)
	for _, c := range []struct {
		optimizer Optimizer
		last      Layer
		patience  int
	}{
		{Adam{Rate: 0.1, WeightDecay: 0.1}, Dense(3, Softmax), 0},
		{Adam{Rate: 0.3}, Dense(3, Softmax), 3},
		{SGD{Rate: 0.2, Momentum: 0.9}, Dense(1, Linear), 2},
	} {
		start := func(seed uint64) (*Model, *Trainer) {
			model := must(Sequential(6, Dense(9, SiLU), Dropout(0.2), Residual(Dense(9, ReLU)), c.last))
			return model, must(model.Compile(Config{Optimizer: c.optimizer, Seed: seed, Schedule: StepDecay(2, 0.9)}))
		}
		const epochs = 25
		options := FitOptions{Epochs: epochs, Standardize: true, ValidationSplit: 0.2, Patience: c.patience}
		whole, trainer := start(5)
		var files [][]byte
		recording := options
		recording.OnEpoch = func(Epoch) { files = append(files, checkpointOf(trainer)) }
		want := must(trainer.Fit(t.Context(), x, y, recording)).Epochs
		if c.patience > 0 && len(want) == epochs {
			t.Fatal("the run does not stop early")
		}
		finish := func(what string, model *Model, trainer *Trainer, done int) {
			rest := options
			rest.Epochs -= trainer.EpochsDone()
			got := must(trainer.Fit(t.Context(), x, y, rest)).Epochs
			if !slices.EqualFunc(got, want[done:], func(a, b Epoch) bool { return a.Score == b.Score && a.Validation == b.Validation }) {
				t.Errorf("%s after epoch %d, the history is %v, not %v", what, done, got, want[done:])
			}
			wantSameBits(t, what, predicted(model, x), predicted(whole, x))
		}
		for done := 1; done <= min(len(want), epochs-1); done++ {
			model, trainer := start(0)
			must(0, trainer.Restore(bytes.NewReader(files[done-1])))
			finish("restored", model, trainer, done)
			if done == len(want) {
				break
			}

			model, trainer = start(5)
			ctx, cancel := context.WithCancel(t.Context())
			stopping := options
			stopping.OnEpoch = func(e Epoch) {
				if e.Number == done {
					cancel()
				}
			}
			if _, err := trainer.Fit(ctx, x, y, stopping); !errors.Is(err, context.Canceled) {
				t.Fatal(err)
			}
			cancel()
			restored, other := start(0)
			must(0, other.Restore(bytes.NewReader(checkpointOf(trainer))))
			wantSameBits(t, "a restored model", predicted(restored, x), predicted(model, x))
			finish("cancelled and restored", restored, other, done)
			finish("cancelled", model, trainer, done)
		}
	}
}

func TestRestoreBringsTheNames(t *testing.T) {
	x, y := labelled(20, 6, 3)
	model, trainer := smallTrainer(Config{})
	must(0, model.SetNames(nil, []string{"a", "b", "c"}))
	model.SetMetadata(map[string]string{"threshold": "3"})
	must(trainer.Fit(t.Context(), x, y, FitOptions{}))
	file := checkpointOf(trainer)
	wantSameBits(t, "a checkpoint as a model", predicted(must(Load(bytes.NewReader(file))), x), predicted(model, x))
	model, trainer = smallTrainer(Config{})
	if must(0, trainer.Restore(bytes.NewReader(file))); len(model.Classes()) != 3 || model.Metadata()["threshold"] != "3" {
		t.Errorf("the classes are %q and the metadata %q", model.Classes(), model.Metadata())
	}
	must(0, model.SetNames(nil, []string{"c", "b", "a"}))
	wantError(t, trainer.Restore(bytes.NewReader(file)), "another network")
}

func TestBadCheckpointChangesNothing(t *testing.T) {
	x, y := labelled(20, 6, 3)
	trained := func(c Config, layers ...Layer) []byte {
		trainer := must(must(Sequential(6, layers...)).Compile(c))
		must(trainer.Fit(t.Context(), x, y, FitOptions{}))
		return checkpointOf(trainer)
	}
	model, trainer := smallTrainer(Config{})
	if err := trainer.Checkpoint(new(bytes.Buffer)); err != ErrNoWeights {
		t.Errorf("before training, Checkpoint gives %v", err)
	}
	must(trainer.Fit(t.Context(), x, y, FitOptions{OnEpoch: func(Epoch) { wantError(t, trainer.Restore(nil), "already in a Fit") }}))
	good := checkpointOf(trainer)
	spoiled := func(spoil func(*modelfile.File)) []byte {
		var file bytes.Buffer
		f := must(modelfile.Read(bytes.NewReader(good), modelfile.Network))
		spoil(f)
		must(0, f.Write(&file))
		return file.Bytes()
	}
	var plain bytes.Buffer
	must(0, model.Save(&plain))
	type attempt struct {
		file []byte
		text string
	}
	attempts := []attempt{
		{plain.Bytes(), "no state of training"},
		{trained(Config{}, Dense(13, SiLU), Dropout(0.1), Dense(3, Softmax)), "another network"},
		{trained(Config{}, Dense(12, ReLU), Dropout(0.1), Dense(3, Softmax)), "another network"},
		{trained(Config{}, Dense(12, SiLU), Dense(3, Softmax)), "another network"},
		{trained(Config{Optimizer: SGD{}}, Dense(12, SiLU), Dropout(0.1), Dense(3, Softmax)), "SGD with CrossEntropy"},
		{spoiled(func(f *modelfile.File) { modelfile.Set(f, momentsKey, []float32{1}, 1) }), "shape"},
		{spoiled(func(f *modelfile.File) { modelfile.Set(f, bestKey, []float32{1}, 1) }), "shape"},
		{spoiled(func(f *modelfile.File) { must(modelfile.Get[float32](f, momentsKey, -1))[trainer.parameters] = -1 }), "out of range"},
		{spoiled(func(f *modelfile.File) { must(modelfile.Get[float64](f, progressKey, -1))[2] = math.NaN() }), "out of range"},
	}
	for at := 0; at < len(good); at += 61 {
		flipped := slices.Clone(good)
		flipped[at] ^= 4
		attempts = append(attempts, attempt{good[:at], "cannot restore"}, attempt{flipped, "cannot restore"})
	}
	for _, a := range attempts {
		if wantError(t, trainer.Restore(bytes.NewReader(a.file)), a.text); !bytes.Equal(checkpointOf(trainer), good) {
			t.Fatalf("the trainer changed after %q", a.text)
		}
	}
}
