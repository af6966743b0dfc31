package cluster

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/simdml/simdml/internal/team"
	"github.com/simdml/simdml/mat"
)

// SilhouetteOptions are the choices of Silhouette.
type SilhouetteOptions struct {
	// Sample is the most rows to score. 0 means 5,000, and negative all rows. They are drawn
	// at random from every cluster, however small. The time grows with the square of Sample.
	Sample int
	Seed   uint64
	// Standardize and Cosine measure rows as they do in Config.
	Standardize, Cosine bool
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
	if options.Cosine && options.Standardize {
		return 0, errCosineStandardize
	}
	u := units{cosine: options.Cosine}
	if options.Standardize {
		u = standardUnits(x, nil)
	}
	if err := u.checkZeros(x); err != nil {
		return 0, err
	}
	scored := min(cmp.Or(options.Sample, 5000), x.Rows)
	if scored < 0 {
		scored = x.Rows
	}
	sample, strata := sampleClusters(x, labels, scored, rand.New(rand.NewPCG(options.Seed, 0)))
	if len(strata) < 2 {
		return 0, fmt.Errorf("cluster: a silhouette needs two clusters, and all %d rows are in one", x.Rows)
	}
	if u.convert(sample.Data, sample); !rescale(sample.Data) {
		return 0, errTooFarApart
	}

	// Small clusters make the sample larger than was asked, so the rows to score are spread evenly over it.
	position := func(i int) int { return int(int64(i) * int64(sample.Rows) / int64(scored)) }
	d := data{ctx: ctx, x: sample.Slice(0, scored, 0, x.Cols), team: team.Start(team.Size(options.Workers))}
	defer d.team.Stop()
	blockRows := distanceBlockRows(sample)
	buffers := make([][]float32, d.team.Size())
	sums := d.sumBatches(2, func(sums []float64, first, last, worker int) {
		for ; first < last && ctx.Err() == nil; first += blockRows {
			rows := min(blockRows, last-first)
			squares := distancesAmong(&buffers[worker], sample, rows, func(i int) int { return position(first + i) })
			for i := range rows {
				score, weight := rowSilhouette(position(first+i), squares.Row(i), strata)
				sums[0] += float64(weight * score)
				sums[1] += weight
			}
		}
	})
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return sums[0] / sums[1], nil
}

// stratum is the part of a sample that comes from one cluster.
type stratum struct {
	first, end int // its rows in the sample
	size       int // of the whole cluster
}

// sampleClusters draws at least n rows, grouped by cluster. Each cluster gives its
// share of n, but no fewer rows than it takes to estimate a mean distance to it.
func sampleClusters(x mat.Matrix, labels []int32, n int, random *rand.Rand) (mat.Matrix, []stratum) {
	const fewest = 16
	var strata []stratum
	index := map[int32]int{}
	for _, label := range labels {
		j, ok := index[label]
		if !ok {
			j, index[label], strata = len(strata), len(strata), append(strata, stratum{})
		}
		strata[j].size++
	}
	total, next, unseen := 0, make([]int, len(strata)), make([]int, len(strata))
	for j := range strata {
		s := &strata[j]
		share := int((int64(s.size)*int64(n)-1)/int64(x.Rows)) + 1
		s.first, s.end = total, total+min(max(share, fewest), s.size)
		total, next[j], unseen[j] = s.end, s.first, s.size
	}
	sample := mat.New(total, x.Cols)
	for i, label := range labels { // selection sampling, within each cluster
		j := index[label]
		if random.IntN(unseen[j]) < strata[j].end-next[j] {
			copy(sample.Row(next[j]), x.Row(i))
			next[j]++
		}
		unseen[j]--
	}
	return sample, strata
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

// rowSilhouette scores row i of a sample, given its squared distances to all of them.
// The weight is the number of rows of the data that it stands for.
func rowSilhouette(i int, squares []float32, strata []stratum) (score, weight float64) {
	own, other := 0.0, math.Inf(1)
	for _, s := range strata {
		sum, count := 0.0, float64(s.end-s.first)
		for _, v := range squares[s.first:s.end] {
			sum += float64(root(v))
		}
		switch {
		case i < s.first || i >= s.end:
			other = min(other, sum/count)
		case s.size == 1:
			return 0, 1
		default:
			own, weight = sum/(count-1), float64(s.size)/count
		}
	}
	if own == other {
		return 0, weight
	}
	return (other - own) / max(own, other), weight
}
