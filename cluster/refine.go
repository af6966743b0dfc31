package cluster

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/simdml/simdml/mat"
)

// breath returns the number of centroids that refine moves at first.
func (f *fit) breath() int {
	if !f.Refine || f.K == 1 {
		return 0
	}
	return min(max(5, f.K/16), f.K)
}

// refine is a local search after Fritzke's breathing k-means. It splits the
// clusters with the largest errors, iterates, drops as many of the least useful
// centroids, and iterates again. Each time that gains little, it moves fewer.
func (f *fit) refine(best outcome) (outcome, error) {
	now := best
	f.inTrials = true
	for n := f.breath(); n > 0 && best.inertia > 0; {
		f.progress.Inertia, f.refined = best.inertia, 1-math.Log1p(float64(n))/math.Log1p(float64(f.breath()))
		// Trials end once their moves are small beside the clusters.
		rough := 0.01 * best.inertia / f.totalWeight()
		larger, err := f.iterate(f.splitWorst(now.centroids, n), rough)
		if few, ok := errors.AsType[*TooFewPointsError](err); ok {
			n = few.Distinct - f.K
			now, err = f.iterate(now.centroids.Clone(), rough)
		} else if err == nil {
			now, err = f.iterate(f.dropIdlest(larger.centroids), rough)
			if gain := best.inertia - now.inertia; gain*float64(max(f.K, 100)) < best.inertia/10 {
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

// appraise returns, for the labels that c gave last, each cluster's inertia and
// what its rows would add to that if they went to their second nearest centroid.
func (f *fit) appraise(c *centroids) (inertia, use []float64) {
	var p panel
	p.packDirect(c.Matrix, f.scale(), 0)
	sums := f.sumBatches(2*c.Rows, func(sums []float64, first, last, worker int) {
		s, x := f.scratch[worker], rowsFrom(f.x, first)
		s.score(&x, counting[:last-first], &p, rankOnly, nil, 0)
		for i, j := range f.labels[first:last] {
			best, second, weight := float64(withoutPlace(s.ranks.best[i])), float64(withoutPlace(s.ranks.second[i])), f.weight(first+i)
			sums[j] += float64(weight * best)
			sums[c.Rows+int(j)] += float64(weight * (second - best))
		}
	})
	return sums[:c.Rows], sums[c.Rows:]
}

// rising returns the indexes of values in the order of those.
func rising(values []float64) []int {
	order := make([]int, len(values))
	for j := range order {
		order[j] = j
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	return order
}

// splitWorst returns c with n more centroids, each a little way from the
// centroid of one of the worst clusters towards a random row of it.
func (f *fit) splitWorst(c *centroids, n int) mat.Matrix {
	inertia, _ := f.appraise(c)
	larger := mat.New(c.Rows+n, c.Cols)
	copy(larger.Data, c.Data)
	for extra, j := range rising(inertia)[c.Rows-n:] {
		i := f.random.IntN(f.x.Rows)
		for tries := 0; tries < f.x.Rows && int(f.labels[i]) != j; tries++ {
			i = (i + 1) % f.x.Rows
		}
		for l, v := range f.x.Row(i) {
			larger.Row(c.Rows + extra)[l] = float32(0.875*c.Row(j)[l]) + float32(0.125*v)
		}
		if row := larger.Row(c.Rows + extra); f.Cosine {
			f.units.convertRow(row, row)
		}
	}
	return larger
}

// dropIdlest returns the K most useful of c. Two centroids that share a cluster
// each seem useless, so the neighbour of one that is dropped is spared.
func (f *fit) dropIdlest(c *centroids) mat.Matrix {
	_, use := f.appraise(c)
	kept := make([]bool, c.Rows)
	fill(kept, true)
	for range c.Rows - f.K {
		order := rising(use)
		j := order[slices.IndexFunc(order, func(j int) bool { return kept[j] })]
		kept[j] = false
		neighbour, least := j, math.Inf(1)
		for other := range c.Rows {
			if d := exactDistance(c.Row(j), c.Row(other)); kept[other] && d < least {
				neighbour, least = other, d
			}
		}
		use[neighbour] = math.Inf(1)
	}
	smaller := make([]float32, 0, f.K*c.Cols)
	for j := range c.Rows {
		if kept[j] {
			smaller = append(smaller, c.Row(j)...)
		}
	}
	return mat.View(f.K, c.Cols, smaller)
}
