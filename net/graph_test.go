package net

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/mat"
)

func reloaded(m *Model) *Model {
	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		panic(err)
	}
	return must(Load(&file))
}

func TestResidualAddsItsInput(t *testing.T) {
	double := DenseFrom(mat.View(2, 2, []float32{2, 0, 0, 2}), nil, ReLU)
	model := must(Sequential(2, Residual(double, Residual(double))))
	wantSameBits(t, "x + (2x + 4x), where positive", predicted(reloaded(model), mat.View(1, 2, []float32{1, -1})), []float32{7, -1})

	_, err := Sequential(2, Dense(3, ReLU), Residual(Dense(2, Linear)))
	wantError(t, err, "layer 1: a Residual takes 3 values, so its last layer must have 3 units, not 2")
	_, err = Sequential(2, Residual())
	wantError(t, err, "a Residual must end with a dense layer")
}

func TestResidualNetworkLearns(t *testing.T) {
	x, y := uniform(1, 400, 3), mat.New(400, 3)
	for i, v := range x.Data {
		y.Data[i] = 1000 + 50*v*x.Data[i/3*3]
	}
	model := must(Sequential(3, Residual(Dense(32, ReLU), Dropout(0.01), Dense(3, Linear))))
	must(must(model.Compile(Config{Optimizer: Adam{Rate: 0.01}})).Fit(t.Context(), x, y, FitOptions{Epochs: 60, Standardize: true}))
	if loss := must(reloaded(model).Evaluate(x, y, 0)).Loss; loss > 20 { // guessing the mean costs about 390
		t.Errorf("the loss is %v", loss)
	}
}

// recommender scores an item, given by its index, for some features. It also gives the item's embedding.
func recommender() *Model {
	g := new(graph.Graph)
	features, item := g.Add(graph.Node{Op: graph.Input, Name: "features", Width: 2}), g.Add(graph.Node{Op: graph.Input, Name: "item", Width: 1})
	vector := g.Add(graph.Node{Op: graph.Lookup, Name: "item", TableWidth: 2, Values: []float32{1, 2, 3, 4, 5, 6}}, item)
	score := g.Add(denseStep(4, 1), g.Add(graph.Node{Op: graph.Concat}, features, vector))
	g.Outputs = []graph.Output{{Name: "score", Node: score}, {Name: "vector", Node: vector}}
	return reloaded(must(newModel(g)))
}

func TestPorts(t *testing.T) {
	model := recommender()
	if in, out := model.InputPorts(), model.OutputPorts(); !slices.Equal(in, []Port{{"features", 0, 2}, {"item", 2, 1}}) || !slices.Equal(out, []Port{{"score", 0, 1}, {"vector", 1, 2}}) {
		t.Errorf("the ports are %v and %v", in, out)
	}
	if got := must(Sequential(3, Dense(2, Linear))).OutputPorts(); !slices.Equal(got, []Port{{"output", 0, 2}}) {
		t.Errorf("a Sequential model's ports are %v", got)
	}
	_, err := model.Classify([]float32{0, 0, 0})
	wantError(t, err, "2 output ports")
}

func TestBadIndexNamesTheInput(t *testing.T) {
	isatest.Each(func(isa.Level) {
		model, dst := recommender(), make([]float32, 3)
		wantSameBits(t, "the last item", predicted(model, mat.View(1, 3, []float32{0, 0, -1}))[1:], []float32{5, 6})
		for _, index := range []float32{3, -4, 0.5, nan, inf, 1e30} {
			wantError(t, model.Predict(dst, []float32{0, 0, index}), `input "item" gives the index`)
		}
		x, y := mat.New(5000, 3), mat.New(5000, 3)
		x.Row(4321)[2] = 7
		_, evaluateErr := model.Evaluate(x, y, 0)
		_, fitErr := must(model.Compile(Config{})).Fit(t.Context(), x, y, FitOptions{})
		for _, err := range []error{model.PredictBatch(y, x), evaluateErr, fitErr} {
			wantError(t, err, "row 4321")
			wantError(t, err, `input "item" gives the index 7, and its table takes whole numbers from 0 to 2`)
		}
	})
}

func TestModelThatFillsMissingValuesTrainsOnThem(t *testing.T) {
	g := new(graph.Graph)
	in := g.Add(graph.Node{Op: graph.Input, Width: 1})
	filled := g.Add(graph.Node{Op: graph.FillMissing}, in, g.Add(graph.Node{Op: graph.Constant, Values: []float32{2}}))
	g.Outputs = []graph.Output{{Node: g.Add(denseStep(1, 1), filled)}}
	model, x, y := must(newModel(g)), column(0, 1, nan), column(0, 1, 2)
	must(must(model.Compile(Config{Optimizer: SGD{Rate: 0.3}})).Fit(t.Context(), x, y, FitOptions{Epochs: 200}))
	if got := predicted(model, column(nan))[0]; !ref.Near(got, 2, 1e-3) {
		t.Errorf("a missing value gives %v, not 2", got)
	}
}

func TestProbabilities(t *testing.T) {
	one, three := column(1), mat.View(1, 3, []float32{0, 1, 2})
	z := float32(math.Log(3))
	named := must(Sequential(1, DenseFrom(one, nil, Linear)))
	wantError(t, named.Probabilities(make([]float32, 2), []float32{z}), "name them with SetNames")
	named.SetNames(nil, []string{"no", "yes"})
	trained := func(w mat.Matrix, loss Loss, y mat.Matrix) *Model {
		m := must(Sequential(1, DenseFrom(w, nil, Linear)))
		must(must(m.Compile(Config{Loss: loss, Schedule: func(int) float64 { return 0 }})).Fit(t.Context(), one, y, FitOptions{}))
		return reloaded(m)
	}
	squares := trained(three, Quadratic, mat.New(1, 3))
	wantError(t, squares.Probabilities(make([]float32, 3), []float32{z}), "gives quantities")
	squares.SetNames(nil, []string{"a", "b", "c"})
	binary, softmax, labels := []float64{0.25, 0.75}, []float64{1. / 13, 3. / 13, 9. / 13}, []float64{0.5, 0.75, 0.9}
	for name, c := range map[string]struct {
		model *Model
		want  []float64
	}{
		"a sigmoid":       {must(Sequential(1, DenseFrom(one, nil, Sigmoid))), binary},
		"a named logit":   {named, binary},
		"a trained logit": {trained(one, BinaryCrossEntropyOfLogits, one), binary},
		"a softmax":       {must(Sequential(1, DenseFrom(three, nil, Softmax))), softmax},
		"a log-softmax":   {must(Sequential(1, DenseFrom(three, nil, LogSoftmax))), softmax},
		"logits":          {must(Sequential(1, DenseFrom(three, nil, Linear))), softmax},
		"sigmoids":        {must(Sequential(1, DenseFrom(three, nil, Sigmoid))), labels},
		"label logits":    {trained(three, BinaryCrossEntropyOfLogits, mat.New(1, 3)), labels},
		"least squares":   {squares, []float64{0, 1. / 3, 2. / 3}},
	} {
		got, row := make([]float32, len(c.want)), []float32{z}
		if n := testing.AllocsPerRun(2, func() { must(0, c.model.Probabilities(got, row)) }); n != 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
		for j, want := range c.want {
			if !ref.Near(got[j], want, 1e-6) {
				t.Errorf("%s: %v, not %v", name, got, c.want)
			}
		}
		if class := must(c.model.Classify([]float32{0.2})); class != len(got)-1 {
			t.Errorf("%s: the class is %d", name, class)
		}
		wantError(t, c.model.Probabilities(got[:1], row), "dst has room for 1")
	}
}

func TestMetadataTravelsWithTheModel(t *testing.T) {
	model, given := must(Sequential(1, Dense(1, Linear))), map[string]string{"threshold": "0.25", "": "é\n\"", "simdml": "9"}
	want := maps.Clone(given)
	model.SetMetadata(given)
	clear(given)
	clear(model.Metadata())
	model.SetNames([]string{"x"}, nil)
	must(must(model.Compile(Config{})).Fit(t.Context(), column(1), column(1), FitOptions{}))
	if got := reloaded(model.Clone()).Metadata(); !maps.Equal(got, want) {
		t.Errorf("the metadata is %q", got)
	}
}

func TestLargeBiasKeepsTheProducts(t *testing.T) {
	isatest.Each(func(level isa.Level) {
		for _, units := range []int{1, 20, 100} {
			w := mat.View(256, units, slices.Repeat([]float32{0.03}, 256*units))
			model := must(Sequential(256, DenseFrom(w, slices.Repeat([]float32{1e6}, units), Linear)))
			for _, rows := range []int{1, 9} {
				if got := predicted(model, mat.View(rows, 256, slices.Repeat([]float32{1}, rows*256)))[0]; !ref.Near(got, 1000007.68, 0.07) {
					t.Errorf("on %v, %d rows by %d units give %v", level, rows, units, got)
				}
			}
		}
	})
}

func TestSignOfZeroDoesNotReachAQuotient(t *testing.T) {
	isatest.Each(func(level isa.Level) {
		g := new(graph.Graph)
		x := g.Add(graph.Node{Op: graph.Input, Width: 2})
		ones := g.Add(graph.Node{Op: graph.Constant, Values: []float32{1, 1}})
		g.Outputs = []graph.Output{{Node: g.Add(graph.Node{Op: graph.Div}, ones, x)}}
		zeros := mat.View(1, 2, []float32{0, float32(math.Copysign(0, -1))})
		wantSameBits(t, level.String(), predicted(must(newModel(g)), zeros), []float32{inf, inf})
	})
}

// A long graph needs no more scratch than a short one, and one that is too wide is refused.
func TestLimitsOfAGraph(t *testing.T) {
	g := new(graph.Graph)
	x := g.Add(graph.Node{Op: graph.Input, Width: 4})
	for range 20_000 {
		x = g.Add(graph.Node{Op: graph.Max}, x, g.Add(graph.Node{Op: graph.Activate, Activation: elementwise.Abs}, x))
	}
	g.Outputs = []graph.Output{{Node: x}}
	model := must(newModel(g))
	wantSameBits(t, "a long graph", predicted(model, mat.View(1, 4, []float32{-1, 2, -3, 4})), []float32{1, 2, 3, 4})
	if rows := model.plan().BlockRows; rows < 96 {
		t.Errorf("blocks have only %d rows, so the scratch is not reused", rows)
	}

	g = new(graph.Graph)
	x = g.Add(graph.Node{Op: graph.Input, Width: graph.MaxWidth})
	var sums, copies []int
	for range 5 {
		copies = append(copies, g.Add(graph.Node{Op: graph.Round}, x))
	}
	for _, c := range copies {
		sums = append(sums, g.Add(graph.Node{Op: graph.RowSum}, c))
	}
	g.Outputs = []graph.Output{{Node: g.Add(graph.Node{Op: graph.Concat}, sums...)}}
	_, err := newModel(g)
	wantError(t, err, "working memory")
	g.Outputs[0].Node = g.Add(graph.Node{Op: graph.Concat}, x, x)
	_, err = newModel(g)
	wantError(t, err, "a step has 1 to 16777216 outputs")
}

// A column that is there twice ties with itself for the greatest.
func TestGradientsWithTies(t *testing.T) {
	twice := graph.Node{Op: graph.Pick, Columns: []int{0, 1, 0, 1}}
	for _, op := range []graph.Op{graph.MaxNorm, graph.RowMax} {
		checkGradient(t, chain{Inputs: 3, Steps: []graph.Node{denseStep(3, 2), twice, {Op: op}}}.graph(), Quadratic, 4)
	}
}

func TestPickOfManyRunsIsOneStep(t *testing.T) {
	const width = 16 * 1000
	pick := graph.Node{Op: graph.Pick}
	for j := range width / 2 {
		pick.Columns = append(pick.Columns, j/8*16+j%8)
	}
	g := chain{Inputs: 1, Steps: []graph.Node{denseStep(1, width), pick}}.graph()
	if n := testing.AllocsPerRun(1, func() { must(graph.NewTraining(g, 1, nil)) }); n > 200 {
		t.Errorf("planning 1000 runs takes %v allocations", n)
	}
}

func TestStringIgnoresDropoutOutsideDenseLayers(t *testing.T) {
	g := new(graph.Graph)
	g.Add(graph.Node{Op: graph.Input, Width: 1})
	g.Outputs = []graph.Output{{Node: g.Add(graph.Node{Op: graph.Constant, Values: []float32{1}, Dropout: 0.5})}}
	if text := reloaded(must(newModel(g))).String(); strings.Contains(text, "dropout") {
		t.Errorf("the model is\n%s", text)
	}
}

// Workers share a Training's scratch, so no row may touch the memory of another.
func TestRowsOfAChunkTrainInAnyOrder(t *testing.T) {
	const rows = 9
	for seed := range uint64(100) {
		g := ref.RandomGraph(isatest.Rand(seed), 20, true)
		x := uniform(seed, rows, graph.TotalWidth(g.InputPorts()))
		train := func(parts ...[2]int) (all []float32) {
			training := must(graph.NewTraining(g, rows, nil))
			width := len(training.Result) / rows
			for _, part := range parts {
				first, end := part[0], part[1]
				copy(training.Input[first*x.Cols:end*x.Cols], x.Data[first*x.Cols:])
				must(0, training.Forward(first, end))
				copy(training.Gradient[first*width:end*width], training.Result[first*width:])
				training.Backward(first, end)
			}
			for _, l := range training.Layers {
				all = slices.Concat(all, l.X.Clone().Data, l.DY.Clone().Data)
			}
			return all
		}
		wantSameBits(t, "in parts", train([2]int{4, rows}, [2]int{0, 1}, [2]int{1, 4}), train([2]int{0, rows}))
	}
}
