package cluster

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/mat"
)

func TestCosineIgnoresLength(t *testing.T) {
	x := groups(600, 40, 9, 1)
	scaled := x.Clone()
	for i, v := range scaled.Data {
		scaled.Data[i] = float32(math.Ldexp(float64(v), i/x.Cols%11*20-90))
	}
	config := Config{K: 12, Cosine: true, Refine: true, Tol: -1}
	res := mustFit(t, scaled, config)
	if !slices.Equal(bitsOf(res), bitsOf(mustFit(t, x, config))) {
		t.Error("the rows' lengths change the fit")
	}

	model, centroids := throughFile(t, res.Model), res.Model.Centroids()
	sums := make([]float64, len(centroids.Data))
	for i, want := range res.Labels {
		for l, v := range x.Row(i) {
			sums[int(want)*x.Cols+l] += float64(v) / length(x.Row(i))
		}
		cos := float64(mat.Dot(x.Row(i), centroids.Row(int(want)))) / length(x.Row(i))
		if label, distance, err := model.Nearest(scaled.Row(i)); label != int(want) || !ref.Near(distance, math.Sqrt(2-2*cos), 1e-5) {
			t.Fatalf("row %d has label %d at %v, not %d at cosine %v: %v", i, label, distance, want, cos, err)
		}
	}
	for i, v := range centroids.Data {
		if want := sums[i] / length(sums[i/x.Cols*x.Cols:][:x.Cols]); !ref.Near(v, want, 1e-6) {
			t.Fatalf("value %d of the centroids is %v, not %v", i, v, want)
		}
	}
}

func TestCosineStream(t *testing.T) {
	x := mat.View(4, 2, []float32{3, 4, 30, -40, 0, 7, 0, 0.5})
	model := mustFit(t, x.Slice(0, 2, 0, 2), Config{K: 1, Cosine: true}).Model
	for i := 2; i < 4; i++ {
		stream, _ := throughFile(t, model).Stream()
		if _, err := stream.Add(x.Row(i)); err != nil {
			t.Fatal(err)
		}
		model, _ = stream.Model()
	}
	got, norm := model.Centroids().Data, math.Hypot(1.2, 2)
	if !model.Cosine() || !ref.Near(got[0], 1.2/norm, 1e-6) || !ref.Near(got[1], 2/norm, 1e-6) {
		t.Errorf("the centroid is %v, and should point along (1.2, 2)", got)
	}
}

func TestCosineOfRowsThatCancel(t *testing.T) {
	res := mustFit(t, column(2, -3), Config{K: 1, Cosine: true})
	if got := throughFile(t, res.Model).Centroids().Data[0]; got*got != 1 || res.Inertia != 4 {
		t.Errorf("the centroid is %v, and the inertia %v", got, res.Inertia)
	}
}

func TestCosineNamesARowOfZeros(t *testing.T) {
	x := column(1, -1, 0)
	model := mustFit(t, x.Slice(0, 2, 0, 1), Config{K: 2, Cosine: true}).Model
	stream, _ := model.Stream()
	_, fitErr := KMeans(t.Context(), x, Config{K: 2, Cosine: true})
	_, scoreErr := Silhouette(t.Context(), x, []int32{0, 1, 1}, SilhouetteOptions{Cosine: true})
	for i, err := range []error{fitErr, scoreErr, stream.AddBatch(x), model.NearestBatch(make([]int32, 3), nil, x), model.NearestNBatch(make([]int32, 6), nil, x, 2)} {
		if zero, ok := errors.AsType[*ZeroRowError](err); !ok || zero.Row != 2 {
			t.Errorf("call %d gives %v", i, err)
		}
	}
}
