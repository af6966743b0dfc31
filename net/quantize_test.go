package net

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/mat"
)

var unbounded = QuantizeOptions{MaxError: math.Inf(1)}

func randomDense(inputs, units int, a Activation) Layer {
	w := mat.New(inputs, units)
	isatest.Fill(isatest.Rand(uint64(inputs*1000+units)), w.Data, float32(math.Sqrt(6/float64(inputs))))
	return DenseFrom(w, uniform(7, 1, units).Data, a)
}

func quantized(t *testing.T, m *Model, sample mat.Matrix, options QuantizeOptions) (*Model, QuantizeReport) {
	t.Helper()
	small, report, err := m.Quantize(sample, options)
	if err != nil {
		t.Fatal(err)
	}
	return small, report
}

// outputErrors works out afresh the RMS change of each output over its standard deviation.
func outputErrors(m, small *Model, x mat.Matrix) (errs []float64) {
	before, after, n := predicted(m, x), predicted(small, x), m.Outputs()
	for j := range n {
		var mean, variance, change float64
		for i := j; i < len(before); i += n {
			mean += float64(before[i]) / float64(x.Rows)
		}
		for i := j; i < len(before); i += n {
			variance += square(float64(before[i]) - mean)
			change += square(float64(after[i]) - float64(before[i]))
		}
		errs = append(errs, math.Sqrt(change/variance))
	}
	return errs
}

// kinds spells the report's layers: 8 for int8, a for asymmetric int8, and f for float32.
func kinds(report QuantizeReport) (text string) {
	for _, layer := range report.Layers {
		switch {
		case layer.Asymmetric:
			text += "a"
		case layer.Int8:
			text += "8"
		default:
			text += "f"
		}
	}
	return text
}

func TestQuantizeReportsWhatItDid(t *testing.T) {
	m := must(Sequential(50, randomDense(50, 70, ReLU), randomDense(70, 33, Tanh), randomDense(33, 3, Linear)))
	x := uniform(1, 300, 50)
	before := predicted(m, x)
	small, report := quantized(t, m, withGaps(x), QuantizeOptions{})
	wantSameBits(t, "the original", predicted(m, x), before)
	if kinds(report) != "88f" || report.Classifier || !strings.Contains(report.String(), "33×3   float32, too small to gain") {
		t.Errorf("the report is\n%v", report)
	}
	errs := outputErrors(m, small, x)
	for j, want := range errs {
		if !(want > 0 && math.Abs(report.OutputErrors[j]/want-1) < 1e-6) {
			t.Errorf("output %d changed by %v, and the report says %v", j, want, report.OutputErrors[j])
		}
	}
	if fresh := slices.Max(outputErrors(m, small, uniform(2, 1000, 50))); report.Error != slices.Max(report.OutputErrors) || fresh > 1.2*report.Error {
		t.Errorf("the report's error is %v, and on other rows it is %v", report.Error, fresh)
	}
	if again, report := quantized(t, small, x, QuantizeOptions{}); kinds(report) != "88f" || report.Error != 0 {
		t.Errorf("quantising again gives\n%v", report)
	} else {
		wantSameBits(t, "quantised again", predicted(again, x), predicted(small, x))
	}
}

func TestQuantizeGivesWayInSteps(t *testing.T) {
	m := must(Sequential(40, randomDense(40, 80, ReLU), randomDense(80, 80, ReLU), randomDense(80, 20, Linear)))
	x, options, seen := uniform(1, 200, 40), unbounded, []string{}
	for options.MaxError > 0 {
		small, report := quantized(t, m, x, options)
		if worst := slices.Max(outputErrors(m, small, x)); worst > options.MaxError {
			t.Fatalf("the error is %v under a bound of %v", worst, options.MaxError)
		}
		seen, options.MaxError = append(seen, kinds(report)), 0.999*report.Error
	}
	if len(seen) < 5 || seen[0] != "888" || seen[1] != "88a" || seen[len(seen)-1] != "fff" {
		t.Errorf("ever tighter bounds give %v", seen)
	}
}

func TestQuantizeGoesOnWithAPartlyQuantizedModel(t *testing.T) {
	m := must(Sequential(40, randomDense(40, 80, ReLU), randomDense(80, 80, ReLU), randomDense(80, 20, Linear)))
	x := uniform(1, 200, 40)
	partly, report := quantized(t, m, x, QuantizeOptions{MaxError: 0.009})
	wholly, after := quantized(t, partly, x, unbounded)
	worst := slices.Max(outputErrors(m, wholly, x))
	if n := strings.Count(kinds(report), "f"); n == 0 || n == 3 || strings.Contains(kinds(after), "f") || worst > 0.03 {
		t.Errorf("%s becomes %s, with an error of %v", kinds(report), kinds(after), worst)
	}
}

func TestUnitsMakeUpForOneAnother(t *testing.T) {
	// Only the sum of the units matters, and each weight is 0.4 above an integer.
	steps, x, dy, rounded := mat.New(16, 20), mat.New(1, 16), mat.New(1000, 20), make([]int8, 16*20)
	copy(steps.Data, slices.Repeat([]float32{0.4}, 16*20))
	copy(dy.Data, slices.Repeat([]float32{1}, 1000*20))
	roundWithFeedback(rounded, steps, x, dy)
	for row := range slices.Chunk(rounded, 20) {
		var sum int8
		for _, w := range row {
			sum += w
		}
		if sum != 8 {
			t.Fatalf("%v adds up to %d, not 8", row, sum)
		}
	}
}

func TestQuantizeKeepsTheSensitiveLayer(t *testing.T) {
	// The first layer adds 1000 to its outputs, and the second takes that off again, so its inputs hardly differ.
	same, offset := mat.New(40, 40), slices.Repeat([]float32{1000}, 40)
	for i := range 40 {
		same.Row(i)[i] = 1
	}
	m := must(Sequential(30, DenseFrom(uniform(3, 30, 40), offset, Linear), DenseFrom(same, slices.Repeat([]float32{-1000}, 40), Linear), randomDense(40, 30, Linear)))
	_, report := quantized(t, m, uniform(1, 200, 30), QuantizeOptions{})
	if kinds(report) != "8f8" || !strings.Contains(report.Layers[1].Reason, "too sensitive") || report.Error > 0.02 {
		t.Errorf("the report is\n%v", report)
	}
}

func TestQuantizeBalancesColumnsInDifferentUnits(t *testing.T) {
	w, x := uniform(1, 40, 32), uniform(2, 200, 40)
	for i := range 40 {
		unit := []float32{50000, 0.8, 1e-20, 1e20}[i%4]
		for j := range w.Cols {
			w.Row(i)[j] /= unit
		}
		for r := range x.Rows {
			x.Row(r)[i] *= unit
		}
	}
	sample := x.Clone()
	for r := range sample.Rows { // two columns are quiet in the sample, and only there
		sample.Row(r)[0], sample.Row(r)[1] = 0, sample.Row(r)[1]*1e-6
	}
	m := must(Sequential(40, DenseFrom(w, nil, Linear)))
	small, report := quantized(t, m, sample, QuantizeOptions{})
	if worst := slices.Max(outputErrors(m, small, x)); kinds(report) != "8" || worst > 0.015 {
		t.Errorf("the error is %v, and the report is\n%v", worst, report)
	}
}

func TestQuantizeKeepsTheBiasExactly(t *testing.T) {
	w, bias := uniform(1, 40, 32), uniform(2, 1, 32).Data
	for i := range w.Rows {
		w.Row(i)[0], w.Row(i)[1] = 0, 1e-9
	}
	bias[1] = 4
	small, report := quantized(t, must(Sequential(40, DenseFrom(w, bias, Linear))), uniform(3, 100, 40), QuantizeOptions{})
	if kinds(report) != "8" {
		t.Errorf("outputs that do not move give\n%v", report)
	}
	wantSameBits(t, "a row of zeros", predicted(small, mat.New(1, 40)), bias)
	wantSameBits(t, "units without weight", predicted(small, uniform(4, 1, 40))[:2], bias[:2])
}

func TestQuantizeTakesDegenerateSamples(t *testing.T) {
	m, x := must(Sequential(40, randomDense(40, 50, ReLU), randomDense(50, 30, Linear))), uniform(1, 200, 40)
	huge := uniform(2, 20, 40)
	huge.Row(3)[5], huge.Row(3)[6], huge.Row(3)[7] = 3e38, 3e38, 3e38
	for name, sample := range map[string]mat.Matrix{"zeros": mat.New(5, 40), "one row": uniform(2, 1, 40), "overflow": huge, "many rows": uniform(2, 4100, 40)} {
		small, _ := quantized(t, m, sample, unbounded)
		if worst := slices.Max(outputErrors(m, small, x)); !(worst < 0.06) {
			t.Errorf("%s: the error is %v", name, worst)
		}
		if _, report := quantized(t, m, sample, QuantizeOptions{}); !(report.Error <= 0.02) {
			t.Errorf("%s: the report is\n%v", name, report)
		}
	}
}

func TestQuantizeRefusesBadInput(t *testing.T) {
	m, notFinite := must(Sequential(40, randomDense(40, 50, ReLU))), uniform(1, 5, 40)
	notFinite.Row(3)[7] = float32(math.Inf(-1))
	refuses := func(m *Model, sample mat.Matrix, maxError float64, text string) {
		t.Helper()
		_, _, err := m.Quantize(sample, QuantizeOptions{MaxError: maxError})
		wantError(t, err, text)
	}
	refuses(m, mat.Matrix{}, 0, "no rows")
	refuses(m, uniform(1, 5, 41), 0, "takes 40 inputs a row, not 41")
	refuses(m, notFinite, 0, "-Inf at row 3, column 7")
	refuses(m, mat.Matrix{Rows: 2, Cols: 40}, 0, "sample")
	refuses(m, uniform(1, 5, 40), -1, "MaxError is -1")
	refuses(m, uniform(1, 5, 40), math.NaN(), "MaxError is NaN")
	refuses(must(Sequential(40, Dense(50, ReLU))), uniform(1, 5, 40), 0, "no weights")
}

func TestQuantizedModelDoesEverythingButTrain(t *testing.T) {
	m := must(Sequential(40, randomDense(40, 60, ReLU), Residual(randomDense(60, 60, Tanh)), randomDense(60, 3, Softmax)))
	m.SetMetadata(map[string]string{"threshold": "0.4"})
	if err := m.SetNames(strings.Split("0123456789abcdefghijklmnopqrstuvwxyzABCD", ""), []string{"a", "b", "c"}); err != nil {
		t.Fatal(err)
	}
	x := uniform(1, 1000, 40)
	small, report := quantized(t, m, x, unbounded)
	changed := 0.0
	for i := range x.Rows {
		if must(m.Classify(x.Row(i))) != must(small.Classify(x.Row(i))) {
			changed++
		}
	}
	if kinds(report) != "88f" || !report.Classifier || changed == 0 || report.ClassChanges != changed/1000 {
		t.Errorf("%v rows changed class, and the report is\n%v", changed, report)
	}
	var file bytes.Buffer
	if err := small.Save(&file); err != nil {
		t.Fatal(err)
	}
	loaded := must(Load(&file))
	wantSameBits(t, "the loaded model", predicted(loaded, x), predicted(small, x))
	labels := func(m *Model) any {
		return []any{m.Metadata(), m.Features(), m.Classes(), m.InputPorts(), m.OutputPorts()}
	}
	if !reflect.DeepEqual(labels(loaded), labels(m)) || !strings.Contains(loaded.String(), "int8 dense, relu") {
		t.Errorf("the loaded model has %v and is\n%v", labels(loaded), loaded)
	}
	_, err := small.Compile(Config{})
	wantError(t, err, "a quantised model cannot be trained")
	y := mat.New(x.Rows, 3)
	if n := testing.AllocsPerRun(3, func() {
		_ = small.Predict(y.Row(0), x.Row(0))
		_ = small.PredictBatch(y, x)
		_, _ = small.Classify(x.Row(0))
	}); n > 0 {
		t.Errorf("predicting makes %v allocations", n)
	}
}

// The hash ties arm64 to amd64, in the choice of weights as well as in the kernels.
func TestQuantizedBitsAreTheSameEverywhere(t *testing.T) {
	x := uniform(1, 103, 45)
	answers := func() (all []float32) {
		m := must(Sequential(45, randomDense(45, 70, ReLU), randomDense(70, 81, ELU(1)), randomDense(81, 17, Linear)))
		_, loose := quantized(t, m, x, unbounded)
		for _, options := range []QuantizeOptions{unbounded, {MaxError: 0.999 * loose.Error}} {
			small, _ := quantized(t, m, x, options)
			batch, row := predicted(small, x), make([]float32, 17)
			for i := range x.Rows {
				_ = small.Predict(row, x.Row(i))
				wantSameBits(t, "a row alone", row, batch[17*i:][:17])
			}
			all = append(all, batch...)
		}
		return all
	}
	isatest.Recorded(t, 0xdcb376a4625c3073, answers)
	var first []float32
	isatest.EachInt8(func(name string) {
		if name != "go" {
			got := answers()
			if first == nil {
				first = got
			}
			wantSameBits(t, name, got, first)
		}
	})
}

func TestQuantizeRandomGraphs(t *testing.T) {
	layers := 0
	for seed := range uint64(150) {
		m := (*Model)(must(graph.NewModel(ref.RandomGraph(isatest.Rand(seed), 12, false))))
		x := uniform(seed, 20, m.Inputs())
		if m.PredictBatch(mat.New(x.Rows, m.Outputs()), x) != nil {
			continue // the rows are no indices for its embedding
		}
		_, report := quantized(t, m, x, QuantizeOptions{})
		if layers += len(report.Layers) - strings.Count(kinds(report), "f"); !(report.Error <= 0.02) {
			t.Errorf("seed %d: the report is\n%v", seed, report)
		}
	}
	if layers < 5 {
		t.Errorf("only %d layers became int8", layers)
	}
}
