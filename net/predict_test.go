package net

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/mat"
)

// checkChain holds a chain to the reference, and each way of calling it to the same bits.
func checkChain(t *testing.T, c chain, rows int) []float32 {
	x := uniform(7, rows, c.Inputs)
	return isatest.Agree(t, func() []float32 {
		model := must(build(c))
		batch, width := predicted(model, x), model.Outputs()
		strided, row := withGaps(mat.New(rows, width)), make([]float32, width)
		if err := model.PredictBatch(strided, withGaps(x)); err != nil {
			t.Fatal(err)
		}
		wantSameBits(t, "with strides", strided.Clone().Data, batch)
		if gap := strided.Data[min(width, len(strided.Data)-1)]; rows > 1 && gap == gap {
			t.Error("a gap in dst was written")
		}
		for i := 0; i < rows; i += 1 + rows/5 {
			if err := model.Predict(row, x.Row(i)); err != nil {
				t.Fatal(err)
			}
			wantSameBits(t, "a row alone", row, batch[i*width:][:width])
			for j, want := range must(ref.PredictGraph(c.graph(), x.Row(i))) {
				if !ref.Near(row[j], want, 2e-5*max(math.Abs(want), 1)) {
					t.Fatalf("on %v, output %d of row %d is %v, not %v, in\n%v", isa.Active, j, i, row[j], want, model)
				}
			}
		}
		return batch
	})
}

func TestEveryStepInEveryPlace(t *testing.T) {
	for _, width := range []int{1, 3, 17, 100} {
		for _, s := range fixedSteps(width) {
			in, out := denseStep(5, width), denseStep(width, 2)
			checkChain(t, chain{Inputs: width, Steps: []graph.Node{s}}, 3)
			checkChain(t, chain{Inputs: width, Steps: []graph.Node{s, out}}, 2)
			checkChain(t, chain{Inputs: 5, Steps: []graph.Node{in, s}}, 19)
			checkChain(t, chain{Inputs: 5, Steps: []graph.Node{in, activationStep(Tanh), s, s, out}}, 9)
		}
	}
	checkChain(t, chain{Inputs: 2}, 2)
}

func TestWideSteps(t *testing.T) {
	const width = isa.Span + 21
	for _, s := range fixedSteps(width)[:4] {
		checkChain(t, chain{Inputs: width, Steps: []graph.Node{s}}, 2)
	}
}

func chainOfWidths(hidden, last Activation, widths ...int) chain {
	c := chain{Inputs: widths[0]}
	for i, units := range widths[1:] {
		c.Steps = append(c.Steps, denseStep(widths[i], units), activationStep(hidden))
	}
	c.Steps[len(c.Steps)-1] = activationStep(last)
	return c
}

func TestRecordedPredictions(t *testing.T) {
	chains := []chain{
		chainOfWidths(Sigmoid, Sigmoid, 2, 3, 1),
		chainOfWidths(Sigmoid, Softmax, 64, 25, 15, 10),
		chainOfWidths(ReLU, Linear, 1000, 130, 70, 2),
		{Inputs: 20, Steps: fixedSteps(20)[:5]},
	}
	checkChain(t, chains[0], 3000)
	var all []float32
	for _, c := range chains {
		all = append(all, checkChain(t, c, 101)...)
	}
	if all != nil {
		isatest.Recorded(t, 0x3e4e9d3fe8345520, func() []float32 { return all })
	}
}

func TestNaNReachesTheOutput(t *testing.T) {
	isatest.Each(func(level isa.Level) {
		for _, s := range fixedSteps(70)[1:] {
			model := must(build(chain{Inputs: 70, Steps: []graph.Node{s, denseStep(70, 80), activationStep(ReLU)}}))
			x, dst := make([]float32, 70), make([]float32, 80)
			x[69] = nan
			if model.Predict(dst, x); slices.ContainsFunc(dst, func(v float32) bool { return v == v }) {
				t.Errorf("on %v, a NaN is lost in\n%v", level, model)
			}
		}
	})
}

func TestPredictionAllocatesNothing(t *testing.T) {
	for _, width := range []int{3, 40, 300} {
		c := chainOfWidths(GELU, Softmax, 8, width, 2)
		c.Steps = append(fixedSteps(8)[:4], c.Steps...)
		model, x, batch := must(build(c)), uniform(1, 200, 8), mat.New(200, 2)
		allocations := testing.AllocsPerRun(3, func() {
			runtime.GC()
			runtime.GC()
			var row [8]float32 // stays on the stack
			var dst [2]float32
			model.Predict(dst[:], row[:])
			model.Classify(row[:])
			model.PredictBatch(batch, x)
		})
		if allocations != 0 {
			t.Errorf("%v allocations at width %d", allocations, width)
		}
	}
}

func TestDenormalWeightsAreDropped(t *testing.T) {
	w := column(1e-40, -1e-45, 0x1p-126)
	model := must(Sequential(3, DenseFrom(w, []float32{1e-39}, Linear)))
	wantSameBits(t, "the model", parameters(model), []float32{0, 0, 0x1p-126, 0})
	wantSameBits(t, "the caller's weights", w.Data, []float32{1e-40, -1e-45, 0x1p-126})
	norm := graph.Node{Op: graph.LayerNorm, Scale: []float32{1e-40, 1}, Bias: []float32{1, 1e-40}}
	norm = must(must(build(chain{Inputs: 2, Steps: []graph.Node{norm}})).core().Graph()).Nodes[1]
	wantSameBits(t, "a layer norm", slices.Concat(norm.Scale, norm.Bias), []float32{0, 1, 1, 0})
}

func TestClassify(t *testing.T) {
	binary := must(Sequential(1, DenseFrom(column(1), nil, Sigmoid)))
	three := must(Sequential(1, DenseFrom(mat.View(1, 3, []float32{-1, 1, 1}), nil, Linear)))
	got := []int{must(binary.Classify([]float32{-1})), must(binary.Classify([]float32{0})), must(three.Classify([]float32{-1})), must(three.Classify([]float32{1}))}
	if !slices.Equal(got, []int{0, 1, 0, 1}) {
		t.Errorf("the classes are %v", got)
	}
	_, err := three.Classify([]float32{nan})
	wantError(t, err, "NaN")
	_, err = must(Sequential(1, DenseFrom(column(1), nil, Linear))).Classify([]float32{1})
	wantError(t, err, "no classes")

	wantError(t, three.SetNames(nil, []string{"a", "b"}), "2 class names for 3 classes")
	if err := binary.SetNames([]string{"heat"}, []string{"raw", "done"}); err != nil || binary.Clone().Classes()[1] != "done" {
		t.Errorf("the names are lost: %v", err)
	}
}

func TestModelWithoutWeights(t *testing.T) {
	untrained := must(Sequential(1, DenseFrom(column(1), nil, Tanh), Dense(1, Sigmoid)))
	must(untrained.Compile(Config{}))
	for _, model := range []*Model{untrained, untrained.Clone(), new(Model), new(Model).Clone()} {
		_, weightsErr := model.Weights()
		_, classifyErr := model.Classify([]float32{1})
		_, evaluateErr := model.Evaluate(column(1), column(1), 0)
		for i, err := range []error{model.Predict([]float32{0}, []float32{1}), model.PredictBatch(column(0, 0), column(1, 1)), weightsErr, classifyErr, evaluateErr} {
			if !errors.Is(err, ErrNoWeights) {
				t.Errorf("call %d gives %v", i, err)
			}
		}
	}
}

func TestPredictErrors(t *testing.T) {
	model, buffer := must(build(chainOfWidths(Tanh, Tanh, 2, 3))), make([]float32, 20)
	wantError(t, model.Predict(buffer[:3], buffer[3:6]), "takes 2 inputs a row, not 3")
	wantError(t, model.Predict(buffer[:4], buffer[4:6]), "gives 3 outputs a row, not 4")
	wantError(t, model.Predict(buffer[:3], buffer[2:4]), "overlaps")
	wantError(t, model.PredictBatch(mat.New(2, 3), mat.New(3, 2)), "dst has 2 rows and x has 3")
	wantError(t, model.PredictBatch(mat.View(2, 3, buffer[:6]), mat.View(2, 2, buffer[5:9])), "overlaps")
	wantError(t, model.PredictBatch(mat.New(2, 3), mat.Matrix{Rows: 2, Cols: 2, Data: buffer}), "stride 0")
	table := mat.View(4, 5, buffer)
	if err := errors.Join(model.PredictBatch(mat.New(0, 3), mat.New(0, 2)), model.PredictBatch(table.Slice(0, 4, 2, 5), table.Slice(0, 4, 0, 2))); err != nil {
		t.Error(err)
	}
}

func TestSequentialErrors(t *testing.T) {
	for text, layers := range map[string][]Layer{
		"must end with a dense layer":         nil,
		"must end with a dense":               {Dense(1, Linear), Dropout(0.5)},
		"layer 1: a layer has 1 to":           {Dense(2, ReLU), Dense(0, ReLU)},
		"layer 0: a dropout rate":             {Dropout(1), Dense(1, Linear)},
		"over the limit":                      {Dense(1<<10, ReLU), Dense(1<<24, ReLU)},
		"3×1 weights for 2 inputs":            {DenseFrom(column(1, 2, 3), nil, Linear)},
		"a bias of 2 values for 1 units":      {DenseFrom(column(1, 2), []float32{1, 2}, Linear)},
		"the weight at row 1, column 0 is +I": {DenseFrom(column(1, inf), nil, Linear)},
		"do not make a 2×1 matrix":            {DenseFrom(mat.Matrix{Rows: 2, Cols: 1}, nil, Linear)},
		"unknown activation":                  {Dense(1, 256)},
		"alpha is NaN":                        {Dense(1, ELU(nan))},
	} {
		_, err := Sequential(2, layers...)
		wantError(t, err, text)
	}
	_, err := Sequential(0, Dense(1, Linear))
	wantError(t, err, "inputs, not 0")
}

func TestWeightsRebuildTheModel(t *testing.T) {
	model := must(build(chainOfWidths(ELU(0.5), Softmax, 200, 70, 130, 3)))
	var layers []Layer
	for _, w := range must(model.Weights()) {
		layers = append(layers, DenseFrom(w.W, w.Bias, w.Activation))
	}
	x := uniform(1, 3, 200)
	wantSameBits(t, "rebuilt", predicted(must(Sequential(200, layers...)), x), predicted(model, x))
	if got := fmt.Sprint(layers[0].activation); got != "elu(0.5)" {
		t.Errorf("the activation is %s", got)
	}
}

func TestAClaimedWidthReservesLittle(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	must(build(chain{Inputs: graph.MaxWidth, Steps: []graph.Node{activationStep(Tanh)}}))
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 8<<20 {
		t.Errorf("%d bytes were allocated", after.TotalAlloc-before.TotalAlloc)
	}
}
