package cluster

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

// merger joins clusters by Ward's criterion: first the two whose union adds least to the
// inertia. That cost is their squared distance over the sum of their inverse weights.
type merger struct {
	*fit
	means    mat.Matrix
	scaled   mat.Matrix  // the means times f.scale, and infinity for clusters that are gone or only pad
	inverse  []float64   // 1 over each cluster's weight
	lightest float64     // the largest of those
	heir     []int32     // the cluster that each was merged into, or itself
	pairs    []pair      // one for each cluster that is left
	buffers  [][]float32 // one for each worker
}

// pair is a cluster and its cheapest partner. Once either has merged with
// another, the pair is stale, and its cost is only a lower bound.
type pair struct {
	cluster, partner int32
	cost             float64
	stale            bool
}

// mergeDown merges the clusters that f.labels gives to c until K are left, and returns their centroids.
func (f *fit) mergeDown(c *centroids) mat.Matrix {
	m := merger{fit: f, means: c.Matrix, scaled: mat.New(mem.RoundUp(c.Rows, mem.Line), c.Cols), inverse: f.clusterWeights(c), heir: inOrder(c.Rows)}
	m.buffers = make([][]float32, f.team.Size())
	fill(m.scaled.Data, infinity)
	excess := c.Rows - f.K
	for j, weight := range m.inverse {
		if weight == 0 && excess > 0 {
			excess--
			continue
		}
		m.pairs, m.inverse[j] = append(m.pairs, pair{cluster: int32(j), stale: true}), 1/weight
		m.lightest = max(m.lightest, 1/weight)
		m.rescale(int32(j))
	}
	// Where many clusters want one partner, a round gets little done, so later rounds take stale pairs too.
	const carefulRounds = 8
	for round := 0; len(m.pairs) > f.K && f.ctx.Err() == nil; round++ {
		m.mergeCheapest(round < carefulRounds)
	}
	slices.SortFunc(m.pairs, func(a, b pair) int { return cmp.Compare(a.cluster, b.cluster) })
	merged := mat.New(f.K, c.Cols)
	for j := range f.K {
		copy(merged.Row(j), c.row(int(m.pairs[j].cluster)))
	}
	return merged
}

func (m *merger) rescale(j int32) {
	scaled := m.scaled.Row(int(j))
	for l, v := range m.means.Row(int(j)) {
		scaled[l] = clampFinite(v * m.scale)
	}
}

// mergeCheapest goes through as many of the cheapest pairs as there are clusters
// too many, and merges them. If careful, it merges no cluster twice.
func (m *merger) mergeCheapest(careful bool) {
	cheapest := m.pairs[:len(m.pairs)-m.K]
	for m.ctx.Err() == nil {
		slices.SortFunc(m.pairs, func(a, b pair) int { return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(a.cluster, b.cluster)) })
		if !slices.ContainsFunc(cheapest, func(p pair) bool { return p.stale }) {
			break
		}
		m.findPartners(m.pairs[:min(2*len(cheapest)+32, len(m.pairs))])
	}
	touched := make([]bool, m.means.Rows)
	for _, p := range cheapest {
		if a, b := m.survivor(p.cluster), m.survivor(p.partner); a != b && !(careful && (touched[a] || touched[b])) {
			touched[a], touched[b] = true, true
			m.merge(max(a, b), min(a, b))
		}
	}
	m.pairs = slices.DeleteFunc(m.pairs, func(p pair) bool { return m.heir[p.cluster] != p.cluster })
	for i, p := range m.pairs {
		m.pairs[i].stale = p.stale || touched[p.cluster] || touched[p.partner]
	}
}

// survivor returns the cluster that now holds the rows of j.
func (m *merger) survivor(j int32) int32 {
	for m.heir[j] != j {
		j = m.heir[j]
	}
	return j
}

// merge moves cluster a into b.
func (m *merger) merge(a, b int32) {
	sum, weight := accumulateArgs{sums: make([]float64, m.means.Cols)}, 1/m.inverse[a]+1/m.inverse[b]
	sum.add(m.means.Row(int(a)), 1/m.inverse[a])
	sum.add(m.means.Row(int(b)), 1/m.inverse[b])
	m.units.setCentroid(m.means.Row(int(b)), sum.sums, weight)
	m.heir[a], m.inverse[b] = b, 1/weight
	m.rescale(b)
	fill(m.scaled.Row(int(a)), infinity)
}

// findPartners renews those of the pairs that are stale.
func (m *merger) findPartners(pairs []pair) {
	var stale []*pair
	for i := range pairs {
		if pairs[i].stale {
			stale = append(stale, &pairs[i])
		}
	}
	blockRows := distanceBlockRows(m.scaled)
	m.team.Do(ceilDiv(len(stale), blockRows), func(index, worker int) {
		if m.ctx.Err() != nil {
			return
		}
		block := stale[index*blockRows : min((index+1)*blockRows, len(stale))]
		squares := distancesAmong(&m.buffers[worker], m.scaled, len(block), func(i int) int { return int(block[i].cluster) })
		for i, p := range block {
			m.findPartner(p, squares.Row(i))
		}
	})
}

// findPartner renews a pair, given the squared distances from its cluster to all.
func (m *merger) findPartner(p *pair, squares []float32) {
	squares[p.cluster] = infinity
	partner := m.pairs[oneIf(m.pairs[0].cluster == p.cluster)].cluster // in case every distance overflows
	own, cost := m.inverse[p.cluster], math.MaxFloat64
	a := shortlistArgs{limit: math.MaxFloat32} // no cluster beyond the limit can cost less
	for first := 0; first < len(squares); first += shortlistLength {
		for left := a.within(squares[first:]); left != 0; left &= left - 1 {
			j := first + bits.TrailingZeros64(left)
			if squared := float64(squares[j]); squared < cost*(own+m.inverse[j]) {
				partner, cost = int32(j), squared/(own+m.inverse[j])
				a.limit = clampFinite(float32(cost * (own + m.lightest)))
			}
		}
	}
	p.partner, p.cost, p.stale = partner, cost, false
}

// distanceBlockRows returns how many rows distancesAmong should take at once.
func distanceBlockRows(x mat.Matrix) int { return max(1, min(96, 1<<20/(x.Rows+x.Cols))) }

// distancesAmong returns the squared distances from n chosen rows of x to all of them, in a buffer that it may grow.
func distancesAmong(buffer *[]float32, x mat.Matrix, n int, chosen func(i int) int) mat.Matrix {
	*buffer = resize(*buffer, n*(x.Rows+x.Cols))
	squares, rows := mat.View(n, x.Rows, (*buffer)[:n*x.Rows]), mat.View(n, x.Cols, (*buffer)[n*x.Rows:])
	for i := range n {
		copy(rows.Row(i), x.Row(chosen(i)))
	}
	mat.SquaredDistances(squares, rows, x)
	return squares
}
