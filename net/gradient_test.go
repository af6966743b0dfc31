package net

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/mat"
)

// exactLoss is the textbook formula on the graph's outputs, in float64.
func exactLoss(g *graph.Graph, loss Loss, x, y mat.Matrix, weights []float32) (sum float64) {
	for i := range x.Rows {
		a := must(ref.PredictGraph(g, x.Row(i)))
		switch {
		case loss == BinaryCrossEntropyOfLogits:
			ref.ActivateRow(elementwise.Sigmoid, 0, a)
		case loss == CrossEntropyOfLogits || lastActivation(g) == LogSoftmax && loss == CrossEntropy:
			ref.ActivateRow(elementwise.Softmax, 0, a)
		}
		for j, target := range y.Row(i) {
			switch t, w := float64(target), float64(weights[i]); loss {
			case Quadratic:
				sum += w * (t - a[j]) * (t - a[j]) / 2
			case CrossEntropy, CrossEntropyOfLogits:
				sum -= w * t * math.Log(a[j])
			default:
				sum -= w * (t*math.Log(a[j]) + (1-t)*math.Log(1-a[j])) / float64(len(a))
			}
		}
	}
	return sum / float64(x.Rows)
}

// checkGradient takes one step of gradient descent at rate 1, which subtracts the gradient itself.
func checkGradient(t *testing.T, g *graph.Graph, loss Loss, rows int) {
	x, y, weights := uniform(2, rows, graph.TotalWidth(g.InputPorts())), mat.New(rows, graph.TotalWidth(g.OutputPorts())), make([]float32, rows)
	for i := range rows {
		y.Row(i)[i%y.Cols], weights[i] = 0.75, float32(i%3+1)/2
		y.Row(i)[0] += 0.25
	}
	var want []float64
	for _, s := range g.Nodes {
		for _, values := range [][]float32{s.Weights, s.Bias} {
			for i := 0; s.Op == graph.Dense && i < len(values); i++ {
				const h = 0x1p-16
				old := values[i]
				values[i] = old + h
				above, high := exactLoss(g, loss, x, y, weights), values[i]
				values[i] = old - h
				want = append(want, (above-exactLoss(g, loss, x, y, weights))/float64(high-values[i]))
				values[i] = old
			}
		}
	}
	wantLoss := exactLoss(g, loss, x, y, weights)
	unweighted := exactLoss(g, loss, x, y, slices.Repeat([]float32{1}, rows))
	isatest.Agree(t, func() []float32 {
		model := must(newModel(g))
		before, score := parameters(model), must(model.Evaluate(x, y, loss))
		trainer := must(model.Compile(Config{Loss: loss, Optimizer: SGD{Rate: 1}}))
		history := must(trainer.Fit(t.Context(), x, y, FitOptions{BatchSize: FullBatch, SampleWeights: weights}))
		if got := history.Epochs[0].Loss; math.Abs(got/wantLoss-1) > 1e-5 || math.Abs(score.Loss/unweighted-1) > 1e-5 {
			t.Errorf("%v is %v and %v, not %v and %v, in\n%v", loss, got, score.Loss, wantLoss, unweighted, model)
		}
		after := parameters(model)
		for i := range want {
			if got := before[i] - after[i]; !ref.Near(got, want[i], 1e-5+1e-4*math.Abs(want[i])) {
				t.Fatalf("on %v, gradient %d of %v is %v, not %v, in\n%v", isa.Active, i, loss, got, want[i], model)
			}
		}
		return after
	})
}

func TestGradientsAgreeWithFiniteDifferences(t *testing.T) {
	heads := map[Loss][]Activation{
		Quadratic: {Linear}, BinaryCrossEntropy: {Sigmoid}, CrossEntropy: {Softmax, LogSoftmax},
		BinaryCrossEntropyOfLogits: {Linear}, CrossEntropyOfLogits: {Linear},
	}
	for _, s := range fixedSteps(5) {
		checkGradient(t, chain{Inputs: 5, Steps: []graph.Node{s, denseStep(5, 5), s}}.graph(), Quadratic, 4)
		checkGradient(t, chain{Inputs: 3, Steps: []graph.Node{denseStep(3, 5), activationStep(Tanh), s, denseStep(5, 1)}}.graph(), Quadratic, 4)
		for loss, lasts := range heads {
			for _, last := range lasts {
				checkGradient(t, chain{Inputs: 3, Steps: []graph.Node{denseStep(3, 5), s, denseStep(5, 2), activationStep(last)}}.graph(), loss, 4)
			}
		}
	}
	checkGradient(t, chainOfWidths(Tanh, Softmax, 2, 3, 2).graph(), CrossEntropy, 2*maxChunkRows+9)
}

func TestGradientsOfRandomGraphs(t *testing.T) {
	graphs, checked := 300, map[graph.Op]bool{}
	if testing.Short() {
		graphs = 30
	}
	for seed := uint64(0); graphs > 0; seed++ {
		g := ref.RandomGraph(isatest.Rand(seed), 9, true)
		size := 0
		for _, n := range g.Nodes {
			size += len(n.Weights)
		}
		if size > 600 || !learns(g) {
			continue
		}
		checkGradient(t, g, Quadratic, 3)
		for _, n := range g.Prune().Nodes {
			checked[n.Op] = true
		}
		graphs--
	}
	for op := graph.Input; op < graph.NumOps && !testing.Short(); op++ {
		if !checked[op] && op != graph.Int8Dense {
			t.Errorf("no graph had %v", op)
		}
	}
}

func learns(g *graph.Graph) bool { return len(must(graph.NewTraining(g, 1, nil)).Layers) > 0 }

// A layer this large has several blocks, and its bias falls in one of its own.
func TestGradientOfEveryBlock(t *testing.T) {
	const inputs, units, rows = 144, 300, 3
	x, y := uniform(1, rows, inputs), uniform(2, rows, units)
	model := must(Sequential(inputs, DenseFrom(mat.New(inputs, units), nil, Linear)))
	must(must(model.Compile(Config{Optimizer: SGD{Rate: rows}})).Fit(t.Context(), x, y, FitOptions{}))
	for at, got := range parameters(model) {
		want, _ := ref.Sum(0, rows, func(i int) float32 { return append(x.Row(i), 1)[at/units] }, func(i int) float32 { return y.Row(i)[at%units] }, ref.Product)
		if !ref.Near(got, want, 1e-5) {
			t.Fatalf("parameter %d is %v, not %v", at, got, want)
		}
	}
}

func TestAgreesWithPyTorch(t *testing.T) {
	var record struct {
		X     []float32
		Start [][]float32
		Runs  []struct {
			Loss, Optimizer string
			Y               []float32
			LastLoss        float64
			End             [][]float32
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/pytorch.json")), &record); err != nil || len(record.Runs) != 12 {
		t.Fatal(len(record.Runs), err)
	}
	optimizers := map[string]Optimizer{
		"sgd": SGD{Rate: 0.1}, "momentum": SGD{Rate: 0.1, Momentum: 0.9}, "adam": Adam{},
		"adamw": Adam{Rate: 0.02, Beta1: 0.8, Beta2: 0.99, Epsilon: 1e-3, WeightDecay: 0.1},
	}
	lasts := map[string]Activation{"Quadratic": Linear, "BinaryCrossEntropy": Sigmoid, "CrossEntropy": Softmax}
	isatest.Each(func(level isa.Level) {
		for _, run := range record.Runs {
			model := must(Sequential(4,
				DenseFrom(mat.View(4, 5, record.Start[0]), record.Start[1], Tanh),
				DenseFrom(mat.View(5, 3, record.Start[2]), record.Start[3], lasts[run.Loss])))
			trainer := must(model.Compile(Config{Optimizer: optimizers[run.Optimizer]}))
			history := must(trainer.Fit(t.Context(), mat.View(20, 4, record.X), mat.View(20, len(run.Y)/20, run.Y), FitOptions{Epochs: 5, BatchSize: 5, NoShuffle: true}))
			got := append(parameters(model), float32(history.Epochs[4].Loss))
			for i, want := range append(slices.Concat(run.End...), float32(run.LastLoss)) {
				if !ref.Near(got[i], float64(want), 1e-5) {
					t.Fatalf("%s with %s on %v: value %d is %v, not %v", run.Loss, run.Optimizer, level, i, got[i], want)
				}
			}
		}
	})
}

func TestSaturatedLosses(t *testing.T) {
	for _, c := range []struct {
		w    mat.Matrix
		last Activation
		want []float32
	}{
		{column(100), Sigmoid, []float32{99, -1}},
		{mat.View(1, 2, []float32{0, 100}), Softmax, []float32{1, 99, 1, -1}},
	} {
		model := must(Sequential(1, DenseFrom(c.w, nil, c.last)))
		history := must(must(model.Compile(Config{Optimizer: SGD{Rate: 1}})).Fit(t.Context(), column(1), column(0), FitOptions{}))
		if wantSameBits(t, "after a gradient of 1", parameters(model), c.want); history.Epochs[0].Loss != 100 {
			t.Errorf("the loss is %v, not 100", history.Epochs[0].Loss)
		}
	}
}

func TestMomentsNeverBecomeDenormal(t *testing.T) {
	isatest.Each(func(level isa.Level) {
		for _, optimizer := range []Optimizer{Adam{Beta2: 0.9}, Adam{WeightDecay: 100}, SGD{Momentum: 0.9}} {
			trainer := must(must(Sequential(1, DenseFrom(column(1), nil, Linear))).Compile(Config{Optimizer: optimizer}))
			// Only the first row has an input, so the weight gets one gradient of 1 and then zeros.
			must(trainer.Fit(t.Context(), column(1), column(0), FitOptions{}))
			must(trainer.Fit(t.Context(), mat.New(20, 1), mat.New(20, 1), FitOptions{Epochs: 100, BatchSize: 1, OnEpoch: func(Epoch) {
				if slices.ContainsFunc(trainer.state.values, func(v float32) bool { return v != 0 && math.Abs(float64(v)) < 0x1p-126 }) {
					t.Fatalf("%v on %v keeps a denormal: %v", optimizer, level, trainer.state.values)
				}
			}}))
		}
	})
}

// With weights 0 and targets 1, one row's step writes the dropout's mask into the weights.
func TestDropoutMask(t *testing.T) {
	const inputs = 4001
	x := mat.View(1, inputs, slices.Repeat([]float32{1}, inputs))
	var masks [][]float32
	for seed := range uint64(2) {
		var mask []float32
		isatest.Each(func(isa.Level) {
			model := must(Sequential(inputs, Dropout(0.75), DenseFrom(mat.New(inputs, 1), nil, Linear)))
			must(must(model.Compile(Config{Optimizer: SGD{Rate: 1}, Seed: seed})).Fit(t.Context(), x, column(1), FitOptions{}))
			if mask != nil {
				wantSameBits(t, "the mask", parameters(model)[:inputs], mask)
			}
			mask = parameters(model)[:inputs]
		})
		masks = append(masks, mask)
	}
	var kept, both int
	for j, v := range masks[0] {
		if v != 0 && v != 4 {
			t.Fatalf("an input became %v, not 0 or 4", v)
		}
		kept, both = kept+int(v/4), both+int(v*masks[1][j]/16)
	}
	if kept < 900 || kept > 1100 || both < 190 || both > 310 {
		t.Errorf("%d of %d inputs are kept, and %d under two seeds", kept, inputs, both)
	}
}

// The gradient must go back through the mask that the row went forward through.
func TestDropoutGradient(t *testing.T) {
	const units = 50
	model := must(Sequential(1, DenseFrom(mat.View(1, units, slices.Repeat([]float32{1}, units)), nil, ReLU),
		Dropout(0.5), DenseFrom(column(slices.Repeat([]float32{1}, units)...), nil, Linear)))
	must(must(model.Compile(Config{Optimizer: SGD{}})).Fit(t.Context(), column(1), column(0), FitOptions{}))
	layers := must(model.Weights())
	if wantSameBits(t, "the two layers", layers[0].W.Data, layers[1].W.Data); !slices.Contains(layers[0].W.Data, 1) || slices.Min(layers[0].W.Data) == 1 {
		t.Error("all units or none were dropped")
	}
}

// One float32 sum over all rows would be 1% out here, and would stop growing at 2²⁴ rows.
func TestGradientOfHugeBatch(t *testing.T) {
	rows := 1_000_000
	if testing.Short() {
		rows = 100_000
	}
	x := column(slices.Repeat([]float32{1}, rows)...)
	model := must(Sequential(1, DenseFrom(column(0), nil, Linear)))
	trainer := must(model.Compile(Config{Optimizer: SGD{Rate: 0.25}}))
	for _, want := range []float64{0.25, 0.375} {
		must(trainer.Fit(t.Context(), x, x, FitOptions{BatchSize: FullBatch}))
		for _, got := range parameters(model) {
			if math.Abs(float64(got)-want) > 1e-4*want {
				t.Errorf("a step gives %v, not %v", got, want)
			}
		}
	}
}
