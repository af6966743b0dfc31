package bench

import (
	"fmt"
	"io"
	"testing"

	"github.com/simdml/simdml/cluster"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/mat"
)

// clusterShapes are columns and centroids.
var clusterShapes = [][2]int{{1, 8}, {3, 16}, {3, 64}, {8, 256}, {32, 100}, {128, 256}, {784, 10}, {1536, 64}, {16, 4096}}

// eachClusterShape runs body on rows in loose groups, as many as take some milliseconds to label.
func eachClusterShape(b *testing.B, body func(b *testing.B, x mat.Matrix, k int)) {
	for _, shape := range clusterShapes {
		cols, k := shape[0], shape[1]
		rows := 1 << 29 / ((cols + 8) * (k + 32))
		eachISA(b, fmt.Sprintf("n=%d/d=%d/k=%d", rows, cols, k), func(b *testing.B) {
			x, groups, r := random(rows, cols, 1), random(k+k/2, cols, 1), isatest.Rand(1)
			for i := range rows {
				for l, v := range groups.Row(r.IntN(groups.Rows)) {
					x.Row(i)[l] += v
				}
			}
			body(b, x, k)
		})
	}
}

func clusterFit(b *testing.B, x mat.Matrix, config cluster.Config) *cluster.Result {
	res, err := cluster.KMeans(b.Context(), x, config)
	if err != nil {
		b.Fatal(err)
	}
	return res
}

func clusterModel(b *testing.B, x mat.Matrix, k int) *cluster.Model {
	return clusterFit(b, x, cluster.Config{K: k, RandomStart: true, MaxIter: 1}).Model
}

func BenchmarkLloyd(b *testing.B) {
	eachClusterShape(b, func(b *testing.B, x mat.Matrix, k int) {
		passes := 0
		for b.Loop() {
			passes = 1 + clusterFit(b, x, cluster.Config{Start: x.Slice(0, k, 0, x.Cols), MaxIter: 20, Tol: -1}).Iterations
		}
		reportEach(b, passes*x.Rows, "row")
	})
}

func BenchmarkKMeans(b *testing.B) {
	eachClusterShape(b, func(b *testing.B, x mat.Matrix, k int) {
		for b.Loop() {
			clusterFit(b, x, cluster.Config{K: k})
		}
	})
}

func BenchmarkRefine(b *testing.B) {
	x := random(20000, 2, 1)
	eachISA(b, "n=20000/d=2/k=50", func(b *testing.B) {
		for b.Loop() {
			clusterFit(b, x, cluster.Config{K: 50, Refine: true})
		}
	})
}

// eachClusterRow times a call that takes one row, on each of a few rows in turn.
func eachClusterRow(b *testing.B, prepare func(model *cluster.Model) func(row []float32) error) {
	eachClusterShape(b, func(b *testing.B, x mat.Matrix, k int) {
		call := prepare(clusterModel(b, x, k))
		for i := 0; b.Loop(); i++ {
			if err := call(x.Row(i % 1024)); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkNearest(b *testing.B) {
	eachClusterRow(b, func(model *cluster.Model) func([]float32) error {
		return func(row []float32) error { _, _, err := model.Nearest(row); return err }
	})
}

func BenchmarkNearestN(b *testing.B) {
	eachClusterRow(b, func(model *cluster.Model) func([]float32) error {
		labels, distances := make([]int32, 8), make([]float32, 8)
		return func(row []float32) error { return model.NearestN(labels, distances, row) }
	})
}

func BenchmarkCentroidDistances(b *testing.B) {
	eachClusterRow(b, func(model *cluster.Model) func([]float32) error {
		dst := make([]float32, model.K())
		return func(row []float32) error { return model.Distances(dst, row) }
	})
}

func BenchmarkStream(b *testing.B) {
	eachClusterRow(b, func(model *cluster.Model) func([]float32) error {
		stream, _ := model.Stream()
		return func(row []float32) error { _, err := stream.Add(row); return err }
	})
}

func BenchmarkNearestBatch(b *testing.B) {
	eachClusterShape(b, func(b *testing.B, x mat.Matrix, k int) {
		model, labels := clusterModel(b, x, k), make([]int32, x.Rows)
		for b.Loop() {
			if err := model.NearestBatch(labels, nil, x); err != nil {
				b.Fatal(err)
			}
		}
		reportEach(b, x.Rows, "row")
		reportFlops(b, float64(x.Rows*x.Cols*k))
	})
}

func BenchmarkSilhouette(b *testing.B) {
	x := random(100000, 32, 1)
	eachISA(b, "n=100000/d=32", func(b *testing.B) {
		labels := clusterFit(b, x, cluster.Config{K: 8, MaxIter: 3}).Labels
		for b.Loop() {
			if _, err := cluster.Silhouette(b.Context(), x, labels, cluster.SilhouetteOptions{}); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkClusterSave(b *testing.B) {
	model := clusterModel(b, random(1024, 128, 1), 256)
	for b.Loop() {
		if err := model.Save(io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}
