package fuzz

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/simdml/simdml/cluster"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/mat"
)

// clusterKinds each turn a value v between -1 and 1, in row i and column l, into
// data that is hard in its own way.
var clusterKinds = []func(v float32, i, l int) float32{
	func(v float32, i, l int) float32 { return v },
	func(v float32, i, l int) float32 { return v + float32(i%7*(l%3)) },                       // groups
	func(v float32, i, l int) float32 { return v + 1e4 },                                      // a large offset
	func(v float32, i, l int) float32 { return v + float32(i%2)*1e6 },                         // groups far apart
	func(v float32, i, l int) float32 { return float32(int(2.5 * v)) },                        // duplicates and ties
	func(v float32, i, l int) float32 { return float32(int(1.5*v)) + 16777000 },               // ties at the last bit
	func(v float32, i, l int) float32 { return float32(math.Ldexp(float64(v), l%5*20-40)) },   // columns of mixed scale
	func(v float32, i, l int) float32 { return float32(math.Ldexp(float64(v), i%11*24-120)) }, // rows of mixed scale
	func(v float32, i, l int) float32 { return v * 3e38 },                                     // overflow
	func(v float32, i, l int) float32 { return v * 1e18 },                                     // near overflow
	func(v float32, i, l int) float32 { return v * 1e-21 },                                    // near underflow
	func(v float32, i, l int) float32 { return v * 1e-42 },                                    // denormals
	func(v float32, i, l int) float32 { return v * []float32{1e30, 1}[min(i%50, 1)] },         // outliers
	func(v float32, i, l int) float32 { return float32((i%9)*(l%5)) + v*1e-6 },                // near ties
	func(v float32, i, l int) float32 { return v * []float32{1e5, 1}[min(i%50+l, 1)] },        // outliers in one column
	func(v float32, i, l int) float32 { return max(v-0.9, 0) },                                // sparse
	func(v float32, i, l int) float32 { return float32(i*37%1009*(l%4)) + v },                 // a line, which drifts for long
}

func clusterData(a *arena, rows, cols int, kind uint8) mat.Matrix {
	a.special = false
	x := a.matrix(rows, cols)
	for i := range rows {
		for l, v := range x.Row(i) {
			x.Row(i)[l] = clusterKinds[int(kind)%len(clusterKinds)](v, i, l)
		}
	}
	return x
}

// FuzzKMeansSteps stops one run after more and more iterations. Each time the labels must be
// exactly those of float64, and the centroids the means under the labels before.
func FuzzKMeansSteps(f *testing.F) {
	for kind := range len(clusterKinds) {
		for i, shape := range [][3]int{{40, 1, 3}, {300, 2, 13}, {70, 3, 30}, {290, 9, 5}, {150, 229, 6}, {330, 108, 200}} { // the last takes the int8 screen
			if !testing.Short() || (kind+i)%5 == 0 && (i < 5 || kind == 0) {
				f.Add(uint64(kind+i), uint16(shape[0]), uint8(shape[1]), uint8(shape[2]), uint8(kind))
			}
		}
	}
	f.Fuzz(func(t *testing.T, seed uint64, rows uint16, cols, k, kind uint8) {
		a := newArena(seed)
		defer a.free()
		x := clusterData(a, max(int(rows)%1500, 1), max(int(cols), 1), kind)
		config := cluster.Config{K: max(int(k), 1), Seed: seed, Tol: -1, RandomStart: seed%2 == 0, Workers: int(seed % 3)}
		weights := slices.Repeat([]float32{1}, x.Rows)
		if seed%5 == 0 {
			for i := 1; i < x.Rows; i++ {
				weights[i] = []float32{0, 1, 0.3, 1e9}[a.IntN(4)]
			}
			config.Weights = weights
		}
		isatest.Agree(t, func() (centroids []float32) {
			var before *cluster.Result
			for config.MaxIter = 1; config.MaxIter <= 5; config.MaxIter++ {
				res, err := cluster.KMeans(t.Context(), x, config)
				if few, ok := errors.AsType[*cluster.TooFewPointsError](err); ok {
					if n := clusterDistinct(x, weights); few.Distinct != n || n >= config.K {
						t.Fatalf("%v: %v, but there are %d", isa.Active, err, n)
					}
					return nil
				} else if err != nil {
					t.Fatal(err)
				}
				clusterCheckLabels(t, x, weights, res)
				if before != nil && !before.Converged {
					clusterCheckMeans(t, x, weights, before, res)
				}
				before, centroids = res, append(res.Model.Centroids().Data, float32(res.Inertia))
			}
			return centroids
		})
	})
}

func clusterDistinct(x mat.Matrix, weights []float32) (n int) {
	for i := range x.Rows {
		first := weights[i] > 0
		for j := 0; j < i && first; j++ {
			first = weights[j] == 0 || !slices.Equal(x.Row(i), x.Row(j))
		}
		if first {
			n++
		}
	}
	return n
}

func clusterCheckLabels(t *testing.T, x mat.Matrix, weights []float32, res *cluster.Result) {
	centroids, inertia := res.Model.Centroids(), 0.0
	for i, got := range res.Labels {
		want, squared := ref.Nearest(x.Row(i), centroids.Data)
		if inertia += float64(weights[i]) * squared; int(got) != want {
			t.Fatalf("%v: after %d iterations row %d has label %d, not %d", isa.Active, res.Iterations, i, got, want)
		}
	}
	if math.Abs(res.Inertia-inertia) > 1e-12*inertia || slices.Contains(res.Sizes, 0) {
		t.Fatalf("%v: inertia %v, not %v; sizes %v", isa.Active, res.Inertia, inertia, res.Sizes)
	}
}

func clusterCheckMeans(t *testing.T, x mat.Matrix, weights []float32, before, after *cluster.Result) {
	centroids := after.Model.Centroids()
	for j := range centroids.Rows {
		refilled := false
		for i := range x.Rows {
			refilled = refilled || slices.Equal(x.Row(i), centroids.Row(j))
		}
		for l := 0; l < x.Cols && !refilled; l += 1 + l/8 {
			var values, shares []float32
			for i, label := range before.Labels {
				if int(label) == j {
					values, shares = append(values, x.Row(i)[l]), append(shares, weights[i])
				}
			}
			want, magnitude := ref.Mean(values, shares)
			if got := centroids.Row(j)[l]; !ref.Near(got, want, 0x1p-23*math.Abs(want)+1e-10*magnitude+0x1p-149) {
				t.Fatalf("%v: after %d iterations centroid %d has %v in column %d, not %v", isa.Active, after.Iterations, j, got, l, want)
			}
		}
	}
}

// FuzzClusterModel checks every way of asking a model, on rows that need not be finite.
func FuzzClusterModel(f *testing.F) {
	for n := range 300 {
		if !testing.Short() || n < 45 {
			f.Add(uint64(n), uint16(1+n*7%97), uint8(1+n%19+n%13/12*90), uint16(1+n%41), uint8(n))
		}
	}
	for kind := range len(clusterKinds) { // shapes that take the int8 screen
		if !testing.Short() || kind%3 == 0 {
			f.Add(uint64(kind), uint16(20), uint8(255-9*kind), uint16(130+17*kind), uint8(kind))
		}
	}
	f.Add(uint64(2), uint16(30), uint8(50), uint16(4200), uint8(1)) // groups of more than 64
	f.Add(uint64(1), uint16(40), uint8(17), uint16(4200), uint8(0)) // more than one call's worth of centroids
	f.Fuzz(func(t *testing.T, seed uint64, rows uint16, cols uint8, k uint16, kind uint8) {
		a := newArena(seed)
		defer a.free()
		x := clusterData(a, max(int(rows)%600, 1), max(int(cols), 1), kind)
		centroids := clusterData(a, max(int(k)%5000, 1), x.Cols, kind+uint8(seed%7/6)).Clone()
		copy(centroids.Row(a.IntN(centroids.Rows)), x.Row(0))
		for range seed % 4 {
			x.Row(a.IntN(x.Rows))[a.IntN(x.Cols)] = specials[a.IntN(len(specials))]
		}
		want, squares := make([]int, x.Rows), make([]float64, x.Rows)
		for i := range want {
			want[i], squares[i] = ref.Nearest(x.Row(i), centroids.Data)
		}
		near := func(got float32, squared float64) bool {
			return ref.Near(got, math.Sqrt(squared), float64(x.Cols+8)*0x1p-24*math.Sqrt(squared))
		}
		isatest.Agree(t, func() []float32 {
			model, err := cluster.NewModel(centroids)
			if err != nil {
				t.Fatal(err)
			}
			labels, distances, all := make([]int32, x.Rows), a.vector(x.Rows, 1), a.vector(centroids.Rows, 1)
			if err := model.NearestBatch(labels, distances, x); (err != nil) != slices.Contains(want, -1) {
				t.Fatalf("%v: the batch gives %v", isa.Active, err)
			}
			for i := range x.Rows {
				label, distance, err := model.Nearest(x.Row(i))
				if label != want[i] || int(labels[i]) != want[i] || (err != nil) != (label < 0) {
					t.Fatalf("%v: row %d is %d alone (%v) and %d in a batch, not %d", isa.Active, i, label, err, labels[i], want[i])
				}
				if isatest.FirstDifference([]float32{distance}, distances[i:i+1]) >= 0 || label >= 0 && !near(distance, squares[i]) {
					t.Fatalf("%v: row %d is at %v alone and %v in a batch, not %v", isa.Active, i, distance, distances[i], math.Sqrt(squares[i]))
				}
			}
			clusterCheckNearestN(t, model, x, 1+int(seed%uint64(min(centroids.Rows, 40))), near)
			last := x.Rows - 1
			if err := model.Distances(all, x.Row(last)); (err != nil) != (want[last] < 0) {
				t.Fatalf("%v: Distances gives %v", isa.Active, err)
			}
			for j, got := range all {
				if _, squared := ref.Nearest(x.Row(last), centroids.Row(j)); want[last] >= 0 && !near(got, squared) {
					t.Fatalf("%v: centroid %d is at %v, not %v", isa.Active, j, got, math.Sqrt(squared))
				}
			}
			return slices.Concat(distances, all)
		})
	})
}

// clusterCheckNearestN holds the n nearest centroids, in a batch and alone, to a stable sort in float64.
func clusterCheckNearestN(t *testing.T, model *cluster.Model, x mat.Matrix, n int, near func(float32, float64) bool) {
	labels, distances := make([]int32, (x.Rows+1)*n), make([]float32, (x.Rows+1)*n)
	alone, aloneDistances := labels[x.Rows*n:], distances[x.Rows*n:]
	batchErr := model.NearestNBatch(labels[:x.Rows*n], distances[:x.Rows*n], x, n)
	centroids := model.Centroids()
	order, squares := make([]int32, centroids.Rows), make([]float64, centroids.Rows)
	for i := range x.Rows {
		for j := range order {
			order[j] = int32(j)
			_, squares[j] = ref.Nearest(x.Row(i), centroids.Row(j))
		}
		slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(squares[a], squares[b]) })
		bad := math.IsInf(squares[0], 1)
		if bad {
			order = slices.Repeat([]int32{-1}, len(order))
		}
		err := model.NearestN(alone, aloneDistances, x.Row(i))
		if !slices.Equal(alone, order[:n]) || !slices.Equal(labels[i*n:][:n], order[:n]) || (err != nil) != bad || bad && batchErr == nil {
			t.Fatalf("%v: row %d has the nearest %v alone (%v) and %v in a batch, not %v", isa.Active, i, alone, err, labels[i*n:][:n], order[:n])
		}
		if isatest.FirstDifference(aloneDistances, distances[i*n:][:n]) >= 0 || !slices.IsSorted(aloneDistances) {
			t.Fatalf("%v: row %d has the distances %v alone and %v in a batch", isa.Active, i, aloneDistances, distances[i*n:][:n])
		}
		for r, distance := range aloneDistances {
			if bad != (distance != distance) || !bad && !near(distance, squares[order[r]]) {
				t.Fatalf("%v: row %d is not at %v from centroid %d", isa.Active, i, distance, order[r])
			}
		}
	}
}

// FuzzClusterLoad wants an error, or a model that works and saves.
func FuzzClusterLoad(f *testing.F) {
	x := mat.View(3, 2, []float32{0, 1, 2, 3, 5, 8})
	res, err := cluster.KMeans(f.Context(), x, cluster.Config{K: 2, Standardize: true, Features: []string{"a", "b"}})
	var file bytes.Buffer
	if err != nil || res.Model.Save(&file) != nil {
		f.Fatal(err)
	}
	f.Add(file.Bytes())
	f.Add(file.Bytes()[:file.Len()-1])
	f.Fuzz(func(t *testing.T, file []byte) {
		if model, err := cluster.Load(bytes.NewReader(file)); err == nil {
			if _, _, err := model.Nearest(model.Centroids().Row(0)); err != nil || model.Save(new(bytes.Buffer)) != nil {
				t.Fatal(err)
			}
		}
	})
}
