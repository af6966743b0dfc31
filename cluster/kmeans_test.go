package cluster

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/mat"
)

func column(values ...float32) mat.Matrix { return mat.View(len(values), 1, values) }

// groups returns rows that lie within spread of one of the given number of random centres.
func groups(rows, cols, centres int, spread float32) mat.Matrix {
	r, x := isatest.Rand(1), mat.New(rows, cols)
	centre := isatest.Fill(r, make([]float32, centres*cols), 1)
	for i, v := range isatest.Fill(r, x.Data, spread) {
		x.Data[i] = v + centre[i%len(centre)]
	}
	return x
}

func mustFit(t testing.TB, x mat.Matrix, config Config) *Result {
	t.Helper()
	res, err := KMeans(t.Context(), x, config)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// bitsOf returns everything in a result, in a form that isatest compares.
func bitsOf(res *Result) []float32 {
	high := float32(res.Inertia)
	all := append(res.Model.Centroids().Data, high, float32(res.Inertia-float64(high)), float32(res.Iterations))
	for _, label := range res.Labels {
		all = append(all, float32(label))
	}
	return all
}

func mustBeExact(t *testing.T, x mat.Matrix, res *Result) {
	t.Helper()
	centroids, sizes := res.Model.Centroids(), make([]int, res.Model.K())
	for i, got := range res.Labels {
		if want, _ := ref.Nearest(x.Row(i), centroids.Data); int(got) != want {
			t.Fatalf("%v: row %d has label %d, not %d", isa.Active, i, got, want)
		}
		sizes[got]++
	}
	if !slices.Equal(sizes, res.Sizes) || slices.Contains(sizes, 0) {
		t.Fatalf("%v: the sizes are %v, and the labels give %v", isa.Active, res.Sizes, sizes)
	}
}

func TestKnownCentroids(t *testing.T) {
	for name, c := range map[string]struct {
		x      mat.Matrix
		config Config
		want   []float32
	}{
		"far from each other": {column(0, 0, 1, 1, 1e6, 1e6, 1e6+1, 1e6+1), Config{K: 4}, []float32{0, 1, 1e6, 1e6 + 1}},
		"an empty cluster":    {column(0, 0, 10), Config{Start: column(0, 0)}, []float32{0, 10}},
		"an outlier leaves":   {column(1e18, 1, 3, 1.2e18), Config{Start: column(0, 2.2e18)}, []float32{2, 1.1e18}},
		"weights":             {column(0, 4, 100, 7e7), Config{K: 2, Weights: []float32{3, 1, 2, 0}}, []float32{1, 100}},
		"one cluster":         {column(1, 2, 6), Config{K: 1, Refine: true}, []float32{3}},
		"a cluster a row":     {column(1, 2, 6), Config{K: 3, Refine: true, RandomStart: true}, []float32{1, 2, 6}},
		"one point to spare":  {column(1, 1, 2, 2, 6, 6, 9, 9), Config{K: 3, Refine: true}, []float32{1.5, 6, 9}},
	} {
		isatest.Each(func(level isa.Level) {
			c.config.Tol = -1
			got := mustFit(t, c.x, c.config).Model.Centroids().Data
			if slices.Sort(got); !slices.EqualFunc(got, c.want, func(a, b float32) bool { return ref.Near(a, float64(b), 1e-7*float64(b)) }) {
				t.Errorf("%s on %v: centroids %v, not %v", name, level, got, c.want)
			}
		})
	}
}

// The outlier is in one column of many, beside columns that are larger still.
func TestOutlierLeavesOneColumn(t *testing.T) {
	x, start := mat.New(4, 20), mat.New(2, 20)
	fill(x.Data, 1e30)
	fill(start.Data, 1e30)
	for i, v := range []float32{1e18, 1, 3, 1.2e18} {
		x.Row(i)[5] = v
	}
	start.Row(0)[5], start.Row(1)[5] = 0, 2.2e18
	isatest.Each(func(level isa.Level) {
		if got := mustFit(t, x, Config{Start: start, Tol: -1}).Model.Centroids().Row(0)[5]; got != 2 {
			t.Errorf("%v: the centroid is %v, not 2", level, got)
		}
	})
}

func TestSmallInertia(t *testing.T) {
	if got := mustFit(t, column(-1.0001, -0.9999, 0.9999, 1.0001), Config{K: 2}).Inertia; math.Abs(got-4.0013e-8) > 1e-12 {
		t.Errorf("the inertia is %v, not 4.0013e-8", got)
	}
}

func TestLongSum(t *testing.T) {
	if testing.Short() {
		t.Skip("takes 400 MiB")
	}
	x := column(slices.Repeat([]float32{1}, 1<<25)...)
	if got := mustFit(t, x, Config{Start: column(0), Tol: -1, Workers: -1}).Model.Centroids().Data[0]; got != 1 {
		t.Errorf("the mean is %v, not 1", got)
	}
}

func TestTooFewPoints(t *testing.T) {
	for _, c := range []struct {
		x        mat.Matrix
		config   Config
		distinct int
	}{
		{column(0, 0, 1, 1), Config{K: 3}, 2},
		{column(5, 5, 5, 5), Config{K: 2, RandomStart: true}, 1},
		{column(5, 5, 6), Config{K: math.MaxInt, Standardize: true}, 2},
		{column(0, float32(math.Copysign(0, -1)), 1), Config{Start: column(7, 8, 9)}, 2},
		{column(1, 2, 3), Config{K: 3, Weights: []float32{1, 0, 1}}, 2},
	} {
		_, err := KMeans(t.Context(), c.x, c.config)
		if few, ok := errors.AsType[*TooFewPointsError](err); !ok || few.Distinct != c.distinct {
			t.Errorf("%v: got %v, and there are %d distinct points", c.x.Data, err, c.distinct)
		}
	}
}

func TestBadInput(t *testing.T) {
	x := column(1, 2, 3)
	for want, c := range map[string]struct {
		x      mat.Matrix
		config Config
	}{
		"K is 0":                 {x, Config{}},
		"is empty":               {mat.New(0, 3), Config{K: 1}},
		"do not make":            {mat.Matrix{Rows: 2, Cols: 2, Stride: 2}, Config{K: 1}},
		"past the limit":         {mat.New(1, maxCols+1), Config{K: 1}},
		"row 1, column 0 is NaN": {column(1, nan), Config{K: 1, Weights: []float32{1, 0}}},
		"column 0 is +Inf":       {column(infinity, 1), Config{K: 1, Standardize: true}},
		"too far apart":          {column(3e38, 3e38, 3e38, -3e38), Config{K: 1, Standardize: true}},
		"MaxIter is -1":          {x, Config{K: 1, MaxIter: -1}},
		"Tol is NaN":             {x, Config{K: 1, Tol: math.NaN()}},
		"2 weights for 3":        {x, Config{K: 1, Weights: []float32{1, 1}}},
		"row 2 is -1":            {x, Config{K: 1, Weights: []float32{1, 1, -1}}},
		"every weight is 0":      {x, Config{K: 1, Weights: []float32{0, 0, 0}}},
		"2 feature names":        {x, Config{K: 1, Features: []string{"a", "b"}}},
		"both be set":            {x, Config{Start: x, RandomStart: true}},
		"must be 2×1":            {x, Config{K: 2, Start: x}},
		"Start: row 0":           {x, Config{Start: column(nan)}},
		"Start: mat":             {x, Config{Start: mat.Matrix{Rows: 2, Cols: 1, Stride: 1}}},
	} {
		if _, err := KMeans(t.Context(), c.x, c.config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, not an error with %q", err, want)
		}
	}
}

func TestTiesGoToTheLowestIndex(t *testing.T) {
	grid := mat.View(6*5000, 2, slices.Repeat([]float32{1, 0, 1, 2, 1, 4, 4, 0, 4, 2, 4, 4}, 5000))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	want := bitsOf(mustFit(t, grid, Config{K: 2, Seed: 3}))
	for _, workers := range []int{2, 7} {
		res := mustFit(t, grid, Config{K: 2, Seed: 3, Workers: workers})
		if mustBeExact(t, grid, res); !slices.Equal(bitsOf(res), want) {
			t.Errorf("%d workers give another result", workers)
		}
	}
	mustBeExact(t, grid, mustFit(t, grid, Config{Start: mat.View(2, 2, []float32{1, 2, 4, 2}), MaxIter: 1}))
}

// The workers decide the chunks' length, and the instruction set whether the screen is used and its groups.
func TestSameBitsHoweverItRuns(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	weights := isatest.Fill(isatest.Rand(2), make([]float32, 3000), 1)
	for i, w := range weights {
		weights[i] = max(w, 0)
	}
	for _, c := range []struct {
		x      mat.Matrix
		config Config
		hash   uint64
	}{
		{groups(3000, 3, 40, 0.1), Config{K: 25, Seed: 1, Refine: true, Weights: weights}, 0x46e9e7ddc325137},
		{groups(2000, 13, 9, 1), Config{K: 7, Seed: 2, Restarts: 2, Standardize: true}, 0xc313a6ce83c0183d},
		{groups(700, 100, 150, 2), Config{K: 230, Seed: 4, Cosine: true, MaxIter: 4}, 0xab443829ed99c643},
		{groups(600, 226, 5, 3), Config{K: 6, Seed: 3}, 0x452bde2ca7d2c350},
	} {
		if testing.Short() && c.config.Cosine {
			continue // it is slow under emulation
		}
		original := c.x.Clone()
		isatest.Recorded(t, c.hash, func() []float32 {
			res := mustFit(t, c.x, c.config)
			if !c.config.Standardize && !c.config.Cosine {
				mustBeExact(t, c.x, res)
			}
			for _, workers := range []int{2, 3} {
				config := c.config
				config.Workers = workers
				if i := isatest.FirstDifference(bitsOf(mustFit(t, c.x, config)), bitsOf(res)); i >= 0 {
					t.Errorf("%v: %d workers change value %d", isa.Active, workers, i)
				}
			}
			return bitsOf(res)
		})
		if !slices.Equal(c.x.Data, original.Data) {
			t.Error("the data changed")
		}
	}
}

// scikit-learn 1.9.1, in float64 from the first ten digits with tol=0, gives these.
func TestDigitsAsScikitLearn(t *testing.T) {
	x, _ := dataset.Digits()
	res := mustFit(t, x, Config{Start: x.Slice(0, 10, 0, 64), Tol: -1})
	if want := []int{179, 120, 89, 178, 163, 370, 181, 199, 164, 154}; !slices.Equal(res.Sizes, want) || math.Abs(res.Inertia-1167859.384) > 0.01 {
		t.Errorf("sizes %v and inertia %v", res.Sizes, res.Inertia)
	}
	score, err := Silhouette(t.Context(), x, res.Labels, SilhouetteOptions{Workers: 2})
	if err != nil || math.Abs(score-0.1878600) > 1e-6 {
		t.Errorf("silhouette %v, %v", score, err)
	}
}

func TestScaleChangesNoLabel(t *testing.T) {
	x := groups(500, 2, 12, 0.05)
	want := mustFit(t, x, Config{K: 12, Refine: true}).Labels
	for _, scale := range []float32{0x1p-90, 0x1p100} {
		scaled := x.Clone()
		for i := range scaled.Data {
			scaled.Data[i] *= scale
		}
		if !slices.Equal(mustFit(t, scaled, Config{K: 12, Refine: true}).Labels, want) {
			t.Errorf("a scale of %v changes the labels", scale)
		}
	}
}

func TestRestartsAndRefineImprove(t *testing.T) {
	const k = 36
	x := mat.New(40*k, 2)
	for i, noise := range isatest.Fill(isatest.Rand(1), x.Data, 0.3) {
		x.Data[i] = noise + float32([]int{i / 2 % 6, i / 12 % 6}[i%2])
	}
	ideal := mustFit(t, x, Config{Start: x.Slice(0, k, 0, 2)}).Inertia
	once := mustFit(t, x, Config{K: k, Seed: 1, RandomStart: true})
	restarted := mustFit(t, x, Config{K: k, Seed: 1, RandomStart: true, Restarts: 10})
	refined := mustFit(t, x, Config{K: k, Seed: 1, RandomStart: true, Refine: true})
	mustBeExact(t, x, restarted)
	mustBeExact(t, x, refined)
	if !(restarted.Inertia < once.Inertia && refined.Inertia < 1.001*ideal) {
		t.Errorf("inertia %v once, %v restarted, %v refined, and %v is ideal", once.Inertia, restarted.Inertia, refined.Inertia, ideal)
	}
}

func TestStandardize(t *testing.T) {
	// The middle column has the groups, the first only noise, and the last is constant.
	x := mat.View(4, 3, []float32{1000, 0, 0.1, 1200, 0, 0.1, 1100, 1, 0.1, 1300, 1, 0.1})
	res := mustFit(t, x, Config{Start: x.Slice(1, 3, 0, 3), Standardize: true})
	if got := res.Model.Centroids().Data; !slices.Equal(got, []float32{1100, 0, 0.1, 1200, 1, 0.1}) || math.Abs(res.Inertia-3.2) > 1e-6 {
		t.Errorf("centroids %v, inertia %v", got, res.Inertia)
	}
	if label, distance, err := res.Model.Nearest([]float32{1200, 1, 2.1}); label != 1 || !ref.Near(distance, 2, 1e-6) || err != nil {
		t.Errorf("got %v, %v, %v", label, distance, err)
	}
}

func TestProgressAndLimits(t *testing.T) {
	for _, spread := range []float32{1, 1e-6} { // tight groups make the quick inertia cancel
		var seen []Progress
		x := groups(2000, 4, 3, spread)
		res := mustFit(t, x, Config{K: 9, Tol: -1, OnIteration: func(p Progress) { seen = append(seen, p) }})
		last := seen[len(seen)-1]
		if len(seen) != res.Iterations || last.Iteration != res.Iterations || last.Moved != 0 || !res.Converged || math.Abs(last.Inertia/res.Inertia-1) > 1e-6 {
			t.Errorf("%d calls, the last with %+v, for %d iterations and inertia %v", len(seen), last, res.Iterations, res.Inertia)
		}
		if short := mustFit(t, x, Config{K: 9, Tol: -1, MaxIter: 2}); short.Iterations != 2 || short.Converged {
			t.Errorf("MaxIter 2 gives %d iterations, converged %v", short.Iterations, short.Converged)
		}
		if loose := mustFit(t, x, Config{K: 9, Tol: 0.1}); loose.Iterations >= res.Iterations || !loose.Converged {
			t.Errorf("a loose tolerance takes %d of %d iterations", loose.Iterations, res.Iterations)
		}
	}
}

func TestProgressThroughRefine(t *testing.T) {
	var last Progress
	lowest, shares := math.Inf(1), map[float64]bool{}
	res := mustFit(t, groups(2000, 4, 3, 1), Config{K: 9, Tol: -1, Refine: true, Restarts: 2, OnIteration: func(p Progress) {
		if p.Done < last.Done || p.Done > float64(p.Restart+1)/2 || p.Restart == last.Restart && p.Iteration > 1 && p.Inertia > last.Inertia*(1+1e-6) {
			t.Errorf("%+v follows %+v", p, last)
		}
		last, lowest, shares[p.Done] = p, min(lowest, p.Inertia), true
	}})
	if math.Abs(lowest/res.Inertia-1) > 1e-6 || last.Done != 1 || len(shares) < 10 {
		t.Errorf("the lowest inertia is %v for %v, and Done ends at %v after %d values", lowest, res.Inertia, last.Done, len(shares))
	}
}

// The widest rows are gathered in pieces, and scored against low blocks.
func TestWidestRows(t *testing.T) {
	x := groups(40, 2*callCols+2, 20, 0.3)
	isatest.Each(func(level isa.Level) {
		mustBeExact(t, x, mustFit(t, x, Config{K: 13, MaxIter: 2}))
		got := gatherArgs{dst: make([]float32, (1+x.Cols)*tileWidth()), src: x.Data, centre: x.Row(39), rows: firstRows[:], tiles: 1, cols: x.Cols, stride: x.Stride, scale: 1}
		want := got
		want.dst = slices.Clone(got.dst)
		gatherInPieces(got)
		if gatherGo(&want); !slices.EqualFunc(got.dst, want.dst, func(a, b float32) bool { return ref.Near(a, float64(b), 1e-3*math.Abs(float64(b))) }) {
			t.Errorf("%v: the pieces differ from the whole", level)
		}
	})
}

// countdown is a context that ends after it has been asked so many times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancelAnywhere(t *testing.T) {
	x := groups(600, 2, 5, 0.5)
	for asks := 0; ; asks += 1 + asks/16 {
		ctx := &countdown{t.Context(), asks}
		res, err := KMeans(ctx, x, Config{K: 4, Refine: true, Restarts: 2})
		if ctx.left >= 0 {
			mustBeExact(t, x, res)
			return
		}
		if res != nil || !errors.Is(err, context.Canceled) {
			t.Fatalf("cancelled after %d checks, it returns %v", asks, err)
		}
	}
}

// The formula is that of docs/kmeans.md, less its constant part. Garbage counts here too.
func TestMemoryStaysWithinItsFormula(t *testing.T) {
	if testing.Short() {
		t.Skip("takes large matrices")
	}
	for _, c := range []struct{ rows, cols, k, perRow int }{{2000000, 2, 8, 20}, {30000, 256, 64, 3*256 + 320}, {40000, 256, 1000, 3*256 + 320}} {
		x := groups(c.rows, c.cols, 100, 1)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		mustFit(t, x, Config{K: c.k, MaxIter: 2})
		runtime.ReadMemStats(&after)
		if used, limit := after.TotalAlloc-before.TotalAlloc, uint64(c.rows*c.perRow+c.k*(128*c.cols+2048)+4<<20); used > limit {
			t.Errorf("%v takes %d bytes, and may take %d", c, used, limit)
		}
	}
}
