package cluster

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/simdml/simdml/mat"
)

// firstSwaps returns the number of centroids that refine moves in its first trial.
func (f *fit) firstSwaps() int {
	if !f.Refine || f.K == 1 {
		return 0
	}
	return min(max(5, f.K/16), f.K)
}

// refine is a local search after Fritzke's breathing k-means. It splits the
// clusters with the largest errors, iterates, merges as many of the cheapest
// pairs, and iterates again. After each trial that gains little, it moves fewer. It ends
// at under 1% of the centroids, since so few gain next to nothing for the cost of a trial.
func (f *fit) refine(best outcome) (outcome, error) {
	now := best
	f.inTrials = true
	for n := f.firstSwaps(); n > f.K/128 && best.inertia > 0; {
		f.progress.Inertia, f.refined = best.inertia, 1-math.Log1p(float64(n))/math.Log1p(float64(f.firstSwaps()))
		// Trials end once their moves are small beside the clusters.
		rough := 0.01 * best.inertia / f.totalWeight()
		larger, err := f.iterate(f.splitWorst(now.centroids, n), rough)
		if few, ok := errors.AsType[*TooFewPointsError](err); ok {
			n = few.Distinct - f.K
			now, err = f.iterate(now.centroids.Clone(), rough)
		} else if err == nil {
			now, err = f.iterate(f.mergeDown(larger.centroids), rough)
			if best.inertia-now.inertia < best.inertia/1000 {
				n = n * 3 / 4
			}
		}
		if err != nil {
			return best, err
		}
		if now.inertia < best.inertia {
			best = now
		}
	}
	f.inTrials, f.refined = false, 1
	return f.iterate(best.centroids.Matrix, 0)
}

// splitWorst returns c with n more centroids, each a little way from the centroid
// of one of the clusters with most inertia towards a random row of it.
func (f *fit) splitWorst(c *centroids, n int) mat.Matrix {
	inertia, drawn := make([]float64, c.Rows), make([]int, c.Rows)
	for i, j := range f.labels {
		share := float64(f.weight(i) * square(float64(c.distance(f.row(i), int(j)))))
		if inertia[j] += share; f.random.Float64()*inertia[j] <= share { // reservoir sampling
			drawn[j] = i
		}
	}
	order := inOrder(c.Rows)
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(inertia[b], inertia[a]) })
	larger := mat.New(c.Rows+n, c.Cols)
	copy(larger.Data, c.Data)
	for extra, j := range order[:n] {
		centroid := larger.Row(c.Rows + extra)
		for l, v := range f.row(drawn[j]) {
			centroid[l] = float32(0.875*c.row(int(j))[l]) + float32(0.125*v)
		}
		if f.Cosine {
			f.units.convertRow(centroid, centroid)
		}
	}
	return larger
}
