package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/simdml/simdml/internal/team"
	"github.com/simdml/simdml/mat"
)

// SilhouetteOptions are the choices of Silhouette.
type SilhouetteOptions struct {
	// Sample is the most rows to score, drawn at random. 0 means 5,000, and
	// negative all rows. The time grows with its square.
	Sample int
	Seed   uint64
	// Standardize measures in standard units, as Config.Standardize does.
	Standardize bool
	// Workers is the most goroutines to use: 0 means 1, and negative all cores.
	Workers int
}

// Silhouette says how well labels separate the rows of x, from -1 to 1. Of
// several values of K, the one with the highest score fits the data best.
//
// It is the mean over rows of (b-a)/max(a,b), where a is the row's mean distance
// to the rest of its cluster, and b to the nearest other cluster. A row that is
// alone in its cluster scores 0.
func Silhouette(ctx context.Context, x mat.Matrix, labels []int32, options SilhouetteOptions) (float64, error) {
	if err := checkMatrix("data", x); err != nil {
		return 0, err
	}
	if len(labels) != x.Rows {
		return 0, fmt.Errorf("cluster: %d labels for %d rows", len(labels), x.Rows)
	}
	d := data{ctx: ctx, x: x, team: team.Start(team.Size(options.Workers))}
	defer d.team.Stop()
	size := min(cmp.Or(options.Sample, 5000), x.Rows)
	if size < 0 {
		size = x.Rows
	}
	// With the rows in order of their labels, each cluster is a run that ends at one of ends.
	rows := d.sample(size, rand.New(rand.NewPCG(options.Seed, 0)))
	slices.SortStableFunc(rows, func(i, j int) int { return cmp.Compare(labels[i], labels[j]) })
	var ends []int
	d.x = mat.New(size, x.Cols)
	for n, i := range rows {
		copy(d.x.Row(n), x.Row(i))
		if n+1 == size || labels[rows[n+1]] != labels[i] {
			ends = append(ends, n+1)
		}
	}
	if len(ends) < 2 {
		return 0, fmt.Errorf("cluster: a silhouette needs two clusters, and the %d rows it scores are in one", size)
	}
	if options.Standardize {
		standardUnits(x).convert(d.x.Data, d.x)
	}
	if !rescale(d.x.Data) {
		return 0, errors.New("cluster: the values are too far apart to standardize in float32")
	}

	blockRows := max(1, min(batchRows/4, 1<<22/size))
	buffers := make([][]float32, d.team.Size())
	total := d.sumBatches(1, func(total []float64, first, last, worker int) {
		for ; first < last && ctx.Err() == nil; first += blockRows {
			block := d.x.Slice(first, min(first+blockRows, last), 0, x.Cols)
			buffers[worker] = resize(buffers[worker], block.Rows*size)
			squares := mat.View(block.Rows, size, buffers[worker])
			mat.SquaredDistances(squares, block, d.x)
			for i := range block.Rows {
				total[0] += rowSilhouette(first+i, squares.Row(i), ends)
			}
		}
	})
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return total[0] / float64(size), nil
}

// rescale scales values by a power of two, so that the largest is near 2⁵⁰: no
// squared distance overflows, and few underflow. It reports whether all are finite.
func rescale(values []float32) bool {
	largest := float64(max(slices.Max(values), -slices.Min(values)))
	_, exponent := math.Frexp(largest)
	scale := math.Ldexp(1, 50-exponent)
	for i, v := range values {
		values[i] = float32(float64(v) * scale)
	}
	return largest <= math.MaxFloat32
}

// rowSilhouette scores row i, given its squared distances to all rows.
func rowSilhouette(i int, squares []float32, ends []int) float64 {
	own, other, first := 0.0, math.Inf(1), 0
	for _, end := range ends {
		sum := 0.0
		for _, v := range squares[first:end] {
			sum += float64(root(v))
		}
		switch {
		case i < first || i >= end:
			other = min(other, sum/float64(end-first))
		case end-first == 1:
			return 0
		default:
			own = sum / float64(end-first-1)
		}
		first = end
	}
	if own == other {
		return 0
	}
	return (other - own) / max(own, other)
}
