package cluster

import (
	"math/bits"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

// Elkan's method (2003) keeps an upper bound of each row's distance to its centroid, and a lower
// bound of its distance to every other. The lower bounds lie as the score kernel stores them,
// [tile][centroid][lane], with infinity for a row's own centroid.

// wide reports whether a row takes so many vectors that keeping a bound costs far less than a score.
func (l *lloyd) wide() bool { return l.x.Cols >= 14*isa.Active.Lanes() }

// elkanFits reports whether the rows are wide, and their bounds take at most 128 MiB or half the size of the data.
func (l *lloyd) elkanFits() bool {
	return l.wide() && l.centroids.Rows <= max(l.x.Cols/2, 1<<25/l.x.Rows)
}

// startElkan gives each chunk its lower bounds.
func (l *lloyd) startElkan() {
	_, low := blockHeights()
	perRow := mem.RoundUp(l.centroids.Rows, low)
	l.lower = resize(l.lower, cap(l.slack)*perRow)
	for i := range l.chunks {
		c := &l.chunks[i]
		c.slack = l.slack[c.first:mem.RoundUp(c.last, maxTileWidth)]
		c.lower = l.lower[c.first*perRow:][:len(c.slack)*perRow]
	}
	for _, w := range l.workers {
		w.clear, w.zeros = atLeast(w.clear, perRow), atLeast(w.zeros, perRow)
	}
}

// assignElkan labels a chunk, a tile at a time, and lists its rows in w.changes.
func (l *lloyd) assignElkan(c *chunk, w *worker) {
	k, width, labels := len(l.tallies), tileWidth(), l.labels[c.first:c.last]
	// Measuring one rival takes as long as scoring several in a tile, which also renews every bound.
	vectors := l.x.Cols / isa.Active.Lanes()
	mostRivals := k * width / (4 + 120/vectors)
	fresh, perRow, doubts := labels[0] < 0, len(c.lower)/len(c.slack), 0
	w.changes = w.changes[:0]
	for i, label := range labels {
		w.changes = append(w.changes, change{int32(i), label})
	}
	t := elkanTile{centroids: l.centroids, worker: w, width: width}
	for first := 0; first < len(labels); first += width {
		t.x, t.labels = rowsFrom(l.x, c.first+first), labels[first:min(first+width, len(labels))]
		t.upper, t.lower = c.slack[first:], c.lower[first*perRow:]
		if !fresh {
			for p, label := range t.labels {
				t.upper[p] = t.upper[p]*(2-decay) + l.drift[label]
			}
			if rows, rivals := t.sift(t.upper, l.drift); rivals <= mostRivals {
				t.resolve(rows)
				continue
			}
		}
		rows := t.refresh(c.form)
		t.resolve(rows)
		doubts += bits.OnesCount32(rows)
	}
	if doubts > len(labels)/3 {
		c.form = direct
	}
}

// elkanTile holds the rows of one tile. A set of them is a mask with a bit for each lane.
type elkanTile struct {
	*centroids
	*worker
	x            mat.Matrix
	width        int
	labels       []int32
	upper, lower []float32
	limits       [maxTileWidth]float32
}

// sift lowers the bounds, and finds the rivals: centroids that might now be
// nearer to a row than its limit. It returns the rows that have any, and their number.
func (t *elkanTile) sift(limits, drift []float32) (rows uint32, rivals int) {
	a := siftArgs{limits: limits, decay: decay}
	for j := 0; j < t.Rows; j += callCentroids {
		a.bounds, a.drift, a.clear, a.count = t.lower[j*t.width:], drift[j:], t.clear[j:], min(callCentroids, t.Rows-j)
		sift(&a)
	}
	all := uint32(uint64(1)<<len(t.labels) - 1)
	for _, clear := range t.clear[:t.Rows] {
		rows |= all &^ clear
		rivals += bits.OnesCount32(all &^ clear)
	}
	return rows, rivals
}

// siftWidely is sift for the given rows, but also counts the centroids that will soon be rivals: a few more
// measurements now cost less than fetching the row again later. It returns false if there are too many.
func (t *elkanTile) siftWidely(rows uint32) bool {
	const reach, mostCentroids, mostEach = 1.08, 16, 2
	if t.Rows > mostCentroids {
		return false
	}
	clear(t.limits[:])
	for left := rows; left != 0; left &= left - 1 {
		p := bits.TrailingZeros32(left)
		t.limits[p] = t.upper[p] * reach
	}
	_, rivals := t.sift(t.limits[:], t.zeros)
	return rivals <= mostEach*bits.OnesCount32(rows)
}

// refresh scores every centroid, and returns the rows that are left in doubt.
func (t *elkanTile) refresh(form int) (rows uint32) {
	t.score(&t.x, firstRows[:len(t.labels)], t.panel(form), storeBounds, t.lower, t.width)
	for p := range t.labels {
		t.labels[p], t.upper[p] = min(t.ranks.label[p], int32(t.Rows-1)), t.ranks.upper[p]
		t.lower[int(t.labels[p])*t.width+p] = infinity
		rows |= uint32(oneIf(!(t.ranks.slack[p] > 0))) << p
	}
	return rows
}

func (t *elkanTile) row(p int) []float32 { return t.x.Data[p*t.x.Stride:][:t.x.Cols] }

// bounds brackets the distance from row p to centroid j.
func (t *elkanTile) bounds(p, j int) (upper, lower float32) {
	squared := mat.SquaredDistance(t.row(p), t.centroids.row(j))
	return root(squared+t.margins.floor) * t.margins.grow, t.margins.lower(squared - underflow)
}

// resolve measures the given rows against their own centroids, then against
// the rivals that remain. No measurement waits for the result of another.
func (t *elkanTile) resolve(rows uint32) {
	if rows == 0 {
		return
	}
	// For each row, the lower bound for its centroid, and the least for any other that was measured.
	var own, other [maxTileWidth]float32
	for left := rows; left != 0; left &= left - 1 { // so that the rows' TLB misses overlap
		touch(t.row(bits.TrailingZeros32(left)))
	}
	for left := rows; left != 0; {
		p := bits.TrailingZeros32(left)
		if left &= left - 1; left != 0 {
			fetch(t.row(bits.TrailingZeros32(left)))
		}
		t.upper[p], own[p] = t.bounds(p, int(t.labels[p]))
		other[p] = infinity
	}
	if !t.siftWidely(rows) {
		t.sift(t.upper, t.zeros)
	}
	n := 0
	for j, clear := range t.clear[:t.Rows] {
		t.candidates[n] = int32(j)
		n += oneIf(rows&^clear != 0)
	}
	for _, j := range t.candidates[:n] {
		for left := rows &^ t.clear[j]; left != 0; left &= left - 1 {
			p := bits.TrailingZeros32(left)
			upper, lower := t.bounds(p, int(j))
			t.lower[int(j)*t.width+p] = lower
			if upper < t.upper[p] {
				t.relabel(p, j, own[p])
				t.upper[p], own[p], lower = upper, lower, own[p]
			}
			other[p] = min(other[p], lower)
		}
	}
	for left := rows; left != 0; left &= left - 1 {
		if p := bits.TrailingZeros32(left); other[p] <= t.upper[p] {
			t.relabel(p, t.nearest(t.row(p), &t.rowScratch), own[p])
		}
	}
}

// relabel gives row p to centroid j, and its old centroid a lower bound again.
func (t *elkanTile) relabel(p int, j int32, lower float32) {
	t.lower[int(t.labels[p])*t.width+p] = lower
	t.labels[p], t.lower[int(j)*t.width+p] = j, infinity
}

// siftArgs is what the kernel in sift.h reads.
type siftArgs struct {
	bounds, limits, drift []float32
	clear                 []uint32
	count                 int
	decay                 float32
}

func siftGo(a *siftArgs) {
	for j, drift := range a.drift[:a.count] {
		bounds, bits := a.bounds[j*goTileWidth:][:goTileWidth], uint32(0)
		for p, limit := range a.limits[:goTileWidth] {
			bounds[p] = bounds[p]*a.decay - drift
			bits |= uint32(oneIf(bounds[p] > limit)) << p
		}
		a.clear[j] = bits
	}
}
