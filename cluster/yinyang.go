package cluster

import (
	"cmp"
	"slices"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/mat"
)

// Rows that go through the screen keep the bounds of Yinyang k-means (Ding et al., 2015): an upper
// bound of the distance to their own centroid, and a lower bound for each group of the others.
// A group is scored again only when its centroids may have come near.

// groupSize returns the number of centroids that share a bound. Smaller groups are
// skipped more often, but scoring one must take longer than keeping its bound does.
func groupSize(k, cols int) int {
	lanes := isa.Active.Lanes()
	return fitGroups(k, 64*lanes*lanes/cols, max(16, 2*lanes))
}

// startScreen groups the centroids, and gives each chunk its rows as bytes and their bounds.
func (l *lloyd) startScreen() {
	k, size := l.centroids.Rows, groupSize(l.centroids.Rows, l.x.Cols)
	order := inOrder(k)
	l.centroids.bisect(order, size, make([]float32, k))
	l.screen = newScreen(l.centroids, l.centre.Data, order, size)
	l.groupOf, l.groupDrift = make([]int32, k), make([]float32, len(l.screen.groups))
	for slot, j := range order {
		l.groupOf[j] = int32(slot / size)
	}
	for _, w := range l.workers {
		w.screenScratch.reserve(l.screen)
	}
	l.lower = resize(l.lower, l.x.Rows*len(l.groupDrift))
	fresh := l.quantized.bytes == nil // the rows are the same in every run
	l.quantized.reserve(l.x.Rows, l.x.Cols)
	l.team.Do(len(l.chunks), func(i, worker int) {
		c := &l.chunks[i]
		if fill(c.slack, infinity); fresh && l.ctx.Err() == nil {
			l.screen.rows.quantizeRows(l.quantized.from(c.first), rowsFrom(l.x, c.first), c.last-c.first, l.workers[worker].mixed)
		}
	})
	fill(l.drift, ceiling) // so that updateScreen rounds them all
}

// bisect orders centroids so that each run of size lies close together. It sorts them
// along the line between two that are far apart, and then each half likewise.
func (c *centroids) bisect(order []int32, size int, keys []float32) {
	if len(order) <= size {
		return
	}
	byKey := func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) }
	furthestFrom := func(pole int32) int32 { // also sets the keys to the squared distances
		for _, j := range order {
			keys[j] = mat.SquaredDistance(c.row(int(pole)), c.row(int(j)))
		}
		return slices.MaxFunc(order, byKey)
	}
	opposite := c.row(int(furthestFrom(furthestFrom(order[0]))))
	for _, j := range order {
		keys[j] -= mat.SquaredDistance(opposite, c.row(int(j)))
	}
	slices.SortFunc(order, byKey)
	half := ceilDiv(len(order), 2*size) * size
	c.bisect(order[:half], size, keys)
	c.bisect(order[half:], size, keys)
}

// updateScreen follows the centroids' moves, and finds the largest in each group.
func (l *lloyd) updateScreen() {
	s := l.screen
	l.team.Do(len(s.groups), func(g, worker int) {
		s.update(g, l.drift, &l.workers[worker].screenScratch)
	})
	s.checkSizes()
	clear(l.groupDrift)
	for j, g := range l.groupOf {
		l.groupDrift[g] = max(l.groupDrift[g], l.drift[j])
	}
}

// assignScreened labels a chunk through the screen, and lists the rows that moved in w.changes.
func (l *lloyd) assignScreened(c *chunk, w *worker) {
	s, groups := l.screen, len(l.groupDrift)
	rows := screenedRows{rowsFrom(l.x, c.first), l.quantized.from(c.first), l.labels[c.first:c.last], c.slack, l.lower[c.first*groups:]}
	before, batch, unresolved := append(w.before[:0], rows.labels...), w.active[:0], w.unresolved[:0]
	for i, label := range before {
		wanted := s.allGroups()
		if rows.upper[i] < infinity {
			rows.upper[i] = rows.upper[i]*(2-decay) + l.drift[label]
			if wanted = loosen(rows.lower[i*groups:], l.groupDrift, rows.upper[i]); wanted == 0 {
				continue
			}
			wanted |= 1 << (l.groupOf[label] % maxGroups)
		}
		fetch(rows.quantized.row(i))
		if w.wanted[len(batch)], batch = wanted, append(batch, int32(i)); len(batch) == w.batch {
			batch, unresolved = batch[:0], s.search(&rows, batch, unresolved, &w.screenScratch)
		}
	}
	unresolved = s.search(&rows, batch, unresolved, &w.screenScratch)
	c.form = l.centroids.search(rows.x, unresolved, rows.labels, w.slack, c.form, &w.scratch)
	c.measured, w.measured = w.measured+len(unresolved)*s.mostCandidates(), 0
	w.changes = w.changes[:0]
	for i, label := range before {
		if label != rows.labels[i] {
			w.changes = append(w.changes, change{int32(i), label})
		}
	}
}

// judgeScreen gives up the screen if bytes are too coarse for the data, as when one column dwarfs the rest.
func (l *lloyd) judgeScreen() {
	measured := 0.0
	for _, c := range l.chunks {
		measured += float64(c.measured)
	}
	if l.coarse = measured > float64(l.x.Rows)*float64(l.screen.mostCandidates())/2; l.coarse {
		l.screen, l.quantized = nil, quantizedRows{}
		clear(l.lower[:cap(l.lower)])
		clear(l.slack)
		if l.chooseBounds(); l.elkanFits() { // these bounds prove nothing, so every row is searched again
			fill(l.slack, infinity)
		}
	}
}

// loosen lowers a row's bounds by the groups' drifts, and returns the groups that are no longer beyond upper.
//
//go:noinline
func loosen(lower, drift []float32, upper float32) (near uint64) {
	lower = lower[:len(drift)]
	for g, d := range drift {
		lower[g] = lower[g]*decay - d
		near |= uint64(oneIf(lower[g] <= upper)) << (g & (maxGroups - 1))
	}
	return near
}
