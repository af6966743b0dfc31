// Package cluster groups rows by k-means.
//
// Results are exact: each label is the centroid that a plain float64 loop over
// Σ(x-c)² picks, the lowest on a tie, and sums are kept in float64. One seed gives
// the same bits for any number of workers, and on AVX-512, AVX2 and NEON.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/team"
	"github.com/simdml/simdml/mat"
)

// Config holds the choices of KMeans. It needs only K, or Start.
type Config struct {
	// K is the number of clusters. If it is 0, Start gives it.
	K int
	// Seed fixes the random draws.
	Seed uint64

	// Start gives the first centroids, a row each, in the units of the data.
	// Without it they come from greedy k-means++ and merging or, with RandomStart, are random rows.
	Start       mat.Matrix
	RandomStart bool
	// Restarts is the number of starts to try, of which the lowest inertia wins.
	// 0 means 1, and a given Start is tried once.
	Restarts int
	// Refine follows each start with a local search, which moves centroids from
	// where they are least useful to where the error is largest.
	Refine bool

	// Weights, if not nil, says how much each row counts. None may be negative.
	// A row of weight 0 gets a label, and has no other effect.
	Weights []float32
	// Standardize gives each column mean 0 and variance 1 over the weighted rows.
	// The Model takes and reports raw values, but distances and inertia are in standard units.
	Standardize bool
	// Cosine groups rows by direction (spherical k-means): rows and centroids are scaled
	// to length 1, here and in the Model. A distance is then √(2 - 2·cos).
	Cosine bool
	// Features, if not nil, names the columns. The Model keeps the names.
	Features []string

	// MaxIter is the most iterations of one run. 0 means 300.
	MaxIter int
	// Tol ends a run once the centroids' squared moves add up to at most Tol times
	// the columns' mean variance, or less if far rows inflate that.
	// 0 means 1e-4, and negative means until no label changes.
	Tol float64
	// OnIteration, if not nil, is called after each iteration, on the calling goroutine.
	OnIteration func(Progress)

	// Workers is the most goroutines to use: 0 means 1, and negative all cores.
	Workers int
}

// Result is a clustering. Its labels, sizes and inertia belong to the Model's
// centroids, and no cluster is empty.
type Result struct {
	Model   *Model
	Labels  []int32 // of each row
	Sizes   []int   // the number of rows in each cluster
	Inertia float64 // the weighted sum of squared distances from rows to their centroids

	Iterations int  // of the restart that won, with Refine's trials
	Converged  bool // false if MaxIter ended its last run
}

// TooFewPointsError says that the data cannot fill K clusters.
type TooFewPointsError struct {
	K        int
	Distinct int // the number of different rows, leaving out those with no weight
}

func (e *TooFewPointsError) Error() string {
	return fmt.Sprintf("cluster: cannot make %d clusters: the number of distinct points is %d", e.K, e.Distinct)
}

// KMeans groups the rows of x, which must be finite and at most 65,536 wide. It
// does not change x. If ctx ends first, it returns that error. docs/kmeans.md gives the memory that it takes.
func KMeans(ctx context.Context, x mat.Matrix, config Config) (*Result, error) {
	if err := config.complete(x); err != nil {
		return nil, err
	}
	// Each worker needs this many operations an iteration, or waking it costs more than it saves.
	const workerShare = 1 << 18
	work := float64(x.Rows) * float64(x.Cols+4) * float64(config.K+16)
	workers := team.Start(int(min(float64(team.Size(config.Workers)), work/workerShare)))
	defer workers.Stop()
	f := &fit{Config: config, data: data{ctx, x, config.Weights, workers}}
	if err := f.convert(); err != nil {
		return nil, err
	}
	if err := f.prepare(); err != nil {
		return nil, err
	}
	best, err := f.run()
	if err != nil {
		return nil, err
	}
	model := &Model{centroids: best.centroids, weights: f.clusterWeights(best.centroids), units: f.units, features: slices.Clone(config.Features)}
	result := &Result{
		Model: model, Labels: f.labelAll(x, best.centroids), Sizes: make([]int, config.K),
		Inertia: best.inertia, Iterations: best.iterations, Converged: best.converged,
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for _, label := range result.Labels {
		result.Sizes[label]++
	}
	return result, nil
}

// complete fills in the defaults, and checks all but the values of x.
func (c *Config) complete(x mat.Matrix) error {
	if err := checkShape("data", x); err != nil {
		return err
	}
	c.K, c.MaxIter, c.Tol = cmp.Or(c.K, c.Start.Rows), cmp.Or(c.MaxIter, 300), cmp.Or(c.Tol, 1e-4)
	badWeight := slices.IndexFunc(c.Weights, func(w float32) bool { return !(w >= 0 && w < infinity) })
	switch {
	case c.K < 1:
		return fmt.Errorf("cluster: K is %d, and must be at least 1", c.K)
	case c.MaxIter < 0 || c.Restarts < 0:
		return fmt.Errorf("cluster: MaxIter is %d and Restarts is %d, and neither may be negative", c.MaxIter, c.Restarts)
	case c.Cosine && c.Standardize:
		return errCosineStandardize
	case math.IsNaN(c.Tol):
		return errors.New("cluster: Tol is NaN")
	case c.Weights != nil && len(c.Weights) != x.Rows:
		return fmt.Errorf("cluster: %d weights for %d rows", len(c.Weights), x.Rows)
	case badWeight >= 0:
		return fmt.Errorf("cluster: the weight of row %d is %v, and must be finite and at least 0", badWeight, c.Weights[badWeight])
	case c.Weights != nil && slices.Max(c.Weights) == 0:
		return errors.New("cluster: every weight is 0")
	case len(c.Features) != 0 && len(c.Features) != x.Cols:
		return fmt.Errorf("cluster: %d feature names for %d columns", len(c.Features), x.Cols)
	case c.Start.Rows == 0 && c.Start.Data == nil:
		c.Restarts = max(c.Restarts, 1)
		return nil
	case c.RandomStart:
		return errors.New("cluster: Start and RandomStart cannot both be set")
	case c.Start.Rows != c.K || c.Start.Cols != x.Cols:
		return fmt.Errorf("cluster: Start is %d×%d, and must be %d×%d", c.Start.Rows, c.Start.Cols, c.K, x.Cols)
	}
	c.Restarts = 1
	return checkMatrix("Start", c.Start)
}
