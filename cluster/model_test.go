package cluster

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/simdml/simdml/internal/modelfile"
	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/mat"
)

func TestNoCancellation(t *testing.T) {
	model, _ := NewModel(column(10001, 10000, 0))
	for _, rows := range []int{1, 32} {
		labels, distances := make([]int32, rows), make([]float32, rows)
		err := model.NearestBatch(labels, distances, column(slices.Repeat([]float32{10000}, rows)...))
		if err != nil || labels[rows-1] != 1 || distances[rows-1] != 0 {
			t.Errorf("among %d rows: %v, %v, %v", rows, labels, distances, err)
		}
	}
	all := make([]float32, 3)
	if err := model.Distances(all, []float32{10000}); err != nil || !slices.Equal(all, []float32{1, 0, 10000}) {
		t.Errorf("distances %v, %v", all, err)
	}
}

func TestModelFromManyGoroutines(t *testing.T) {
	x := groups(300, 128, 20, 1)
	res := mustFit(t, x, Config{K: 140, Standardize: true, MaxIter: 3})
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			labels := make([]int32, x.Rows)
			if err := res.Model.NearestBatch(labels, nil, x); err != nil || !slices.Equal(labels, res.Labels) {
				t.Errorf("the batch differs from the fit: %v", err)
			}
			for i, want := range res.Labels {
				if got, _, err := res.Model.Nearest(x.Row(i)); got != int(want) {
					t.Errorf("row %d: %d, not %d: %v", i, got, want, err)
				}
			}
		})
	}
	group.Wait()
}

func TestNoAllocation(t *testing.T) {
	for k, cols := range map[int]int{8: 20, 100: 20, 130: 200} { // the last has a screen
		x := groups(300, cols, 20, 1)
		model := mustFit(t, x, Config{K: k, Standardize: true, MaxIter: 1}).Model
		stream, _ := model.Stream()
		labels, distances := make([]int32, x.Rows), make([]float32, x.Rows)
		if n := testing.AllocsPerRun(3, func() {
			runtime.GC()
			onStack := [200]float32{1}
			row := onStack[:cols]
			_, _, err := model.Nearest(row)
			if errors.Join(err, model.NearestBatch(labels, distances, x), model.Distances(distances[:k], row), stream.AddBatch(x),
				model.NearestN(labels[:8], distances[:8], row), model.NearestNBatch(labels, nil, x.Slice(0, 100, 0, cols), 3)) != nil {
				t.Fatal("a call failed")
			}
		}); n != 0 {
			t.Errorf("k=%d: %v allocations", k, n)
		}
	}
}

func TestModelErrors(t *testing.T) {
	x := column(1, 2)
	model, _ := NewModel(x)
	stream, _ := model.Stream()
	third := func(_ int, _ float32, err error) error { return err }
	second := func(_ any, err error) error { return err }
	for _, c := range []struct {
		err  error
		want string
	}{
		{third(model.Nearest([]float32{1, 2})), "has 2 values, and the model takes 1"},
		{third(model.Nearest([]float32{nan})), "column 0 is NaN"},
		{third(new(Model).Nearest(nil)), "no centroids"},
		{new(Model).Save(io.Discard), "no centroids"},
		{second(new(Model).Stream()), "no centroids"},
		{model.NearestBatch(make([]int32, 1), nil, x), "room for 1 labels"},
		{model.NearestBatch(make([]int32, 2), x.Data, x), "overlap"},
		{model.NearestBatch(make([]int32, 2), nil, column(0, infinity)), "row 1, column 0 is +Inf"},
		{model.NearestN(make([]int32, 3), nil, []float32{0}), "the 3 nearest of 2"},
		{model.NearestN(nil, nil, []float32{0}), "the 0 nearest"},
		{model.NearestN(make([]int32, 2), make([]float32, 1), []float32{0}), "and 1 distances"},
		{model.NearestNBatch(make([]int32, 3), nil, x, 2), "2 rows need 2 each"},
		{second(KMeans(t.Context(), x, Config{K: 1, Cosine: true, Standardize: true})), "cannot both be set"},
		{model.Distances(make([]float32, 1), []float32{0}), "room for 1 distances"},
		{second(NewModel(column(nan))), "is NaN"},
		{second(NewModel(mat.Matrix{})), "empty"},
		{second(NewStream(0, 1)), "0 centroids"},
		{second(NewStream(math.MaxInt, 2)), "cannot have"},
		{second(stream.Add(nil)), "has 0 values"},
		{stream.AddBatch(column(5, nan)), "row 1, column 0 is NaN"},
		{second(Silhouette(t.Context(), x, []int32{0}, SilhouetteOptions{})), "1 labels for 2 rows"},
		{second(Silhouette(t.Context(), x, []int32{3, 3}, SilhouetteOptions{})), "two clusters"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v, not an error with %q", c.err, c.want)
		}
	}
	if sizes := stream.Sizes(); !slices.Equal(sizes, []int64{0, 0}) {
		t.Errorf("a refused batch left sizes %v", sizes)
	}
}

func TestStreamKeepsRunningMeans(t *testing.T) {
	const k, cols = 6, 11
	x := groups(500, cols, 4, 1)
	copy(x.Row(1), x.Row(0))
	byRow, _ := NewStream(k, cols)
	sums, sizes := make([]float64, k*cols), make([]int64, k)
	var means []float32
	for i := range x.Rows {
		want, squared := ref.Nearest(x.Row(i), means)
		if _, err := byRow.Model(); (err != nil) != (len(means) < k*cols) {
			t.Fatalf("after %d rows: %v", i, err)
		}
		if len(means) < k*cols && squared > 0 {
			want, means = len(means)/cols, append(means, x.Row(i)...)
		}
		if got, err := byRow.Add(x.Row(i)); got != want {
			t.Fatalf("row %d went to %d, not %d: %v", i, got, want, err)
		}
		sizes[want]++
		for l, v := range x.Row(i) {
			sums[want*cols+l] += float64(v)
			means[want*cols+l] = float32(sums[want*cols+l] / float64(sizes[want]))
		}
	}
	byBatch, _ := NewStream(k, cols)
	if err := errors.Join(byBatch.AddBatch(x.Slice(0, 3, 0, cols)), byBatch.AddBatch(x.Slice(3, 500, 0, cols))); err != nil {
		t.Fatal(err)
	}
	for _, stream := range []*Stream{byRow, byBatch} {
		model, _ := stream.Model()
		if !slices.Equal(stream.Sizes(), sizes) || stream.AddBatch(x) != nil || !slices.Equal(model.Centroids().Data, means) {
			t.Errorf("sizes %v and centroids %v", stream.Sizes(), model.Centroids().Data)
		}
	}
}

func TestSilhouetteFindsK(t *testing.T) {
	x := groups(3000, 6, 5, 0.1)
	var scores []float64
	for k := 3; k < 8; k++ {
		score, err := Silhouette(t.Context(), x, mustFit(t, x, Config{K: k}).Labels, SilhouetteOptions{Sample: 300, Standardize: true})
		if scores = append(scores, score); err != nil {
			t.Fatal(err)
		}
	}
	if slices.Max(scores) != scores[2] {
		t.Errorf("k from 3 to 7 scores %v, and 5 is right", scores)
	}
}

func TestSilhouetteAtAnyScale(t *testing.T) {
	for _, s := range []float32{1, 1e-35, 1e35} {
		got, err := Silhouette(t.Context(), column(0, 5*s, s), []int32{-4, 9, -4}, SilhouetteOptions{})
		if want := (0.8 + 0 + 0.75) / 3; err != nil || math.Abs(got-want) > 1e-6 {
			t.Errorf("at %v: %v, not %v: %v", s, got, want, err)
		}
	}
}

func TestMetadata(t *testing.T) {
	model, _ := NewModel(column(1, 2))
	if got := model.Metadata(); got != nil {
		t.Errorf("a new model has the metadata %q", got)
	}
	want := map[string]string{"kind": "größe \"1\"\n", "features": "", "": "x"}
	given := maps.Clone(want)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			model.SetMetadata(given)
			clear(model.Metadata())
		})
	}
	group.Wait()
	clear(given)

	loaded := throughFile(t, model)
	stream, _ := loaded.Stream()
	loaded.SetMetadata(nil)
	streamed, _ := stream.Model()
	if got := streamed.Metadata(); !maps.Equal(got, want) || loaded.Metadata() != nil {
		t.Errorf("after a file and a stream the metadata is %q, and once removed it is %q", got, loaded.Metadata())
	}
}

// Every later version must open this file.
func TestFrozenFile(t *testing.T) {
	const frozen = "testdata/v1.safetensors"
	model, err := LoadFile(frozen)
	if err != nil {
		t.Fatal(err)
	}
	label, distance, err := model.Nearest([]float32{12, 300})
	if label != 1 || !ref.Near(distance, 1/math.Sqrt(26), 1e-6) || err != nil || !model.Standardized() ||
		!slices.Equal(model.Features(), []string{"größe", `a "b"`}) || !slices.Equal(model.Centroids().Row(1), []float32{11, 300}) {
		t.Errorf("centroids %v and features %q give %v, %v, %v", model.Centroids().Data, model.Features(), label, distance, err)
	}
	path := filepath.Join(t.TempDir(), "again")
	err = model.SaveFile(path)
	again, loadErr := LoadFile(path)
	if err != nil || loadErr != nil || !slices.Equal(again.Centroids().Data, model.Centroids().Data) {
		t.Errorf("saved again, the model differs: %v, %v", err, loadErr)
	}
}

func TestLoadRefusesWrongContent(t *testing.T) {
	for want, spoil := range map[string]func(f *modelfile.File){
		"network":           func(f *modelfile.File) { f.Kind = modelfile.Network },
		"has shape [2]":     func(f *modelfile.File) { modelfile.Set(f, "centroids", []float32{1, 2}, 2) },
		"is empty":          func(f *modelfile.File) { modelfile.Set[float32](f, "centroids", nil, 0, 1) },
		"is NaN":            func(f *modelfile.File) { modelfile.Set(f, "centroids", []float32{nan}, 1, 1) },
		"2 feature names":   func(f *modelfile.File) { f.SetNames("features", []string{"a", "b"}) },
		"weights must be":   func(f *modelfile.File) { modelfile.Set(f, "weights", []float64{1, -1}, 2) },
		"unknown metric":    func(f *modelfile.File) { f.Text["metric"] = "taxicab" },
		"both a cosine":     func(f *modelfile.File) { f.Text["metric"] = "cosine" },
		"its scale above 0": func(f *modelfile.File) { modelfile.Set(f, "scale", []float32{0}, 1) },
		`tensor "shift"`:    func(f *modelfile.File) { modelfile.Set(f, "shift", []float32{0, 0}, 2) },
	} {
		f, file := modelfile.New(modelfile.KMeans), new(bytes.Buffer)
		modelfile.Set(f, "centroids", []float32{1, 2}, 2, 1)
		modelfile.Set(f, "shift", []float32{0}, 1)
		modelfile.Set(f, "weights", []float64{1, 2}, 2)
		modelfile.Set(f, "scale", []float32{1}, 1)
		if spoil(f); f.Write(file) != nil {
			t.Fatal("cannot write the file for", want)
		}
		if _, err := Load(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, not an error with %q", err, want)
		}
	}
}
