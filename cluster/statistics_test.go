package cluster

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/mat"
)

func uniform(rows, cols int, limit float32) mat.Matrix {
	return mat.View(rows, cols, isatest.Fill(isatest.Rand(1), make([]float32, rows*cols), limit))
}

func throughFile(t *testing.T, model *Model) *Model {
	t.Helper()
	var file bytes.Buffer
	if err := model.Save(&file); err != nil {
		t.Fatal(err)
	}
	loaded, err := Load(&file)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestRowsOfWeightZeroOnlyGetALabel(t *testing.T) {
	clean := uniform(400, 3, 0.01)
	x, weights := mat.New(3*clean.Rows, 3), make([]float32, 3*clean.Rows)
	for i := range clean.Rows {
		fill(x.Row(3*i), []float32{-9999, 3e38}[i%2])
		copy(x.Row(3*i+1), clean.Row(i))
		copy(x.Row(3*i+2), clean.Row(i))
		weights[3*i+1] = 1
	}
	for _, config := range []Config{{}, {Standardize: true}, {Cosine: true}, {RandomStart: true}, {Refine: true}, {Tol: 0.01}} {
		config.K = 7
		want := mustFit(t, clean, config)
		config.Weights = weights
		got := mustFit(t, x, config)
		if !slices.Equal(got.Model.Centroids().Data, want.Model.Centroids().Data) || got.Inertia != want.Inertia || !slices.Equal(got.Model.weights, want.Model.weights) {
			t.Errorf("the inertia is %v, and %v without the rows", got.Inertia, want.Inertia)
		}
		for i, label := range want.Labels {
			if got.Labels[3*i] < 0 || got.Labels[3*i+1] != label || got.Labels[3*i+2] != label {
				t.Fatalf("rows from %d have the labels %v, and %d is right for the last two", 3*i, got.Labels[3*i:][:3], label)
			}
		}
	}
}

func TestStandardizeIsWeighted(t *testing.T) {
	weighted := mustFit(t, column(0, 4), Config{K: 1, Standardize: true, Weights: []float32{3, 1}})
	if math.Abs(weighted.Inertia-4) > 1e-5 {
		t.Errorf("rows of variance 1 and weight 4 have the inertia %v", weighted.Inertia)
	}
}

func TestFarRowsDoNotSetTheTolerance(t *testing.T) {
	for _, far := range []int{1, 50, 2500} {
		x := uniform(5000, 2, 5)
		for i := range far {
			x.Row(i)[0] += 999999
		}
		for _, config := range []Config{{K: 9}, {K: 9, Standardize: true}} {
			got := mustFit(t, x, config)
			config.Tol = -1
			if want := mustFit(t, x, config); got.Inertia > 1.02*want.Inertia {
				t.Errorf("with %d far rows it stops at %v after %d iterations, short of %v", far, got.Inertia, got.Iterations, want.Inertia)
			}
		}
	}
}

func TestSilhouetteSamplesEveryCluster(t *testing.T) {
	x, labels := uniform(100004, 1, 0.5), make([]int32, 100004)
	for i := 70000; i < 70004; i++ {
		x.Data[i], labels[i] = x.Data[i]+500, 1
	}
	if got, err := Silhouette(t.Context(), x, labels, SilhouetteOptions{Sample: 1000}); err != nil || math.Abs(got-(1-1.0/3/500)) > 1e-4 {
		t.Errorf("4 far rows among 100,000 give %v, %v", got, err)
	}

	// The small clusters give more than their share of the sample, and must not weigh more for it.
	x, labels = uniform(3000, 1, 0.5), make([]int32, 3000)
	for i := range 300 {
		x.Data[i], labels[i] = x.Data[i]+500, int32(1+i%20)
	}
	want, _ := Silhouette(t.Context(), x, labels, SilhouetteOptions{Sample: -1})
	if got, err := Silhouette(t.Context(), x, labels, SilhouetteOptions{Sample: 200}); err != nil || math.Abs(got-want) > 0.01 {
		t.Errorf("a sample gives %v, and all rows %v: %v", got, want, err)
	}
}

func TestStreamGoesOnFromAModel(t *testing.T) {
	x := column(append(slices.Repeat([]float32{10}, 49), 1000)...)
	add := func(model *Model, value float32) *Model {
		stream, _ := model.Stream()
		if _, err := stream.Add([]float32{value}); err != nil {
			t.Fatal(err)
		}
		model, _ = stream.Model()
		return model
	}
	fitted := mustFit(t, x, Config{K: 2}).Model
	given, _ := NewModel(column(10, 1000))
	for name, c := range map[string]struct {
		model *Model
		want  float64
	}{
		"a fit":              {fitted, 11},
		"a file":             {throughFile(t, fitted), 11},
		"a stream":           {throughFile(t, add(fitted, 10)), 10 + 50.0/51},
		"a standardized fit": {mustFit(t, x, Config{K: 2, Standardize: true}).Model, 11},
		"a weighted fit":     {mustFit(t, column(10, 1000), Config{K: 2, Weights: []float32{24, 1}}).Model, 12},
		"given centroids":    {given, 35},
	} {
		if got := slices.Min(add(c.model, 60).Centroids().Data); !ref.Near(got, c.want, 1e-4) {
			t.Errorf("after %s the centroid moves to %v, not %v", name, got, c.want)
		}
	}
}

// The files, and the answers here, are those of the last release that wrote version 1.
func TestVersion1FilesGiveTheSameAnswers(t *testing.T) {
	x, _ := dataset.Digits()
	for name, want := range map[string]struct {
		sizes []int
		total float64 // of the distances
	}{
		"v1_digits":              {[]int{162, 197, 179, 370, 120, 178, 181, 158, 162, 90}, 44796.16780471802},
		"v1_digits_standardized": {[]int{134, 380, 178, 183, 255, 179, 75, 167, 100, 146}, 10043.550523519516},
	} {
		model, err := LoadFile("testdata/" + name + ".safetensors")
		if err != nil {
			t.Fatal(err)
		}
		labels, distances := make([]int32, x.Rows), make([]float32, x.Rows)
		if err := model.NearestBatch(labels, distances, x); err != nil {
			t.Fatal(err)
		}
		sizes, total := make([]int, model.K()), 0.0
		for i, label := range labels {
			sizes[label]++
			total += float64(distances[i])
		}
		if !slices.Equal(sizes, want.sizes) || math.Abs(total/want.total-1) > 1e-7 || mat.ISA() != "go" && total != want.total {
			t.Errorf("%s gives the sizes %v, and distances that add up to %v", name, sizes, total)
		}
	}
}
