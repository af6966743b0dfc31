package cluster

import (
	"slices"
)

// decay makes up for the rounding of a bound that is lowered again and again.
const decay = 1 - 4*roundoff

// chunk is a run of rows that one worker labels at a time.
type chunk struct {
	first, last int
	form        int // to search with first
	// slack is Hamerly's bound for each row or, while the chunk goes through the screen, Yinyang's upper bound.
	slack      []float32
	lower      []float32 // Elkan's lower bounds, or nil
	unscreened int       // the passes left before the chunk goes through the screen again
}

// worker is the memory of one goroutine of a fit.
type worker struct {
	scratch
	active []int32
	moves  []move
	before []int32   // the chunk's labels
	clear  []uint32  // what the sift kernel found for each centroid
	zeros  []float32 // its drifts, to test bounds again
}

// waveChunks chunks are labelled before their moves are tallied, which bounds the memory for those.
const waveChunks = 64

// split divides the rows into chunks: enough to share, and each short enough to be cancelled soon.
func (l *lloyd) split() {
	rows, k := l.x.Rows, len(l.tallies)
	length := min(chunkRows, 1<<29/k/l.x.Cols)
	if l.team.Size() > 1 {
		length = min(length, rows/(16*l.team.Size()))
	}
	length = max(length&-batchRows, batchRows)
	for first := 0; first < rows; first += length {
		last := min(first+length, rows)
		l.chunks = append(l.chunks, chunk{first: first, last: last, form: firstForm(l.x.Cols), slack: l.slack[first:last]})
	}
	if cols := l.x.Cols; elkanPays(k, cols) {
		l.startElkan()
	} else if screenPays(k, cols) || wide(cols) && cols <= maxScreenCols { // wide rows gain from the bounds alone
		l.startScreen()
	}
}

// assign labels every row after the centroids drifted, and returns how many labels changed.
func (l *lloyd) assign() (moved int) {
	l.centroids.changed(0, len(l.tallies))
	l.findLosses()
	if l.screen != nil {
		l.updateScreen()
	}
	length := waveChunks
	if l.team.Size() == 1 { // the rows are then tallied while they are in the cache
		length = 1
	}
	for wave := range slices.Chunk(l.chunks, length) {
		var changes [waveChunks]int
		l.team.Do(len(wave), func(i, worker int) {
			l.moves[i] = l.moves[i][:0]
			if l.ctx.Err() == nil {
				l.moves[i], changes[i] = l.assignChunk(&wave[i], l.moves[i], l.workers[worker])
			}
		})
		l.shareClusters(func(first, last, worker int) {
			for _, moves := range l.moves[:len(wave)] {
				l.tallyMoves(moves, first, last, worker)
			}
		})
		for _, n := range changes {
			moved += n
		}
	}
	clear(l.drift)
	return moved
}

// findLosses applies the triangle inequality: a row's own centroid can have
// gone away by its drift, and another come closer by the largest of the rest.
func (l *lloyd) findLosses() {
	var largest, next float32
	for _, d := range l.drift {
		largest, next = max(largest, d), max(next, min(largest, d))
	}
	for j, d := range l.drift {
		l.loss[j] = d + largest
		if d == largest {
			l.loss[j] = d + next
		}
	}
}

// assignChunk labels the rows whose bounds no longer prove their label, and
// lists the moves in order of the rows.
func (l *lloyd) assignChunk(c *chunk, shared []move, w *worker) (_ []move, changed int) {
	labels := l.labels[c.first:c.last]
	if c.lower != nil {
		l.assignElkan(c, w)
	} else if l.screen != nil && c.unscreened == 0 {
		l.assignScreened(c, w)
	} else {
		active := counting[:len(labels)]
		if labels[0] >= 0 {
			active = spendSlack(w.active, c.slack, labels, l.loss)
		}
		c.form = l.centroids.search(rowsFrom(l.x, c.first), active, labels, c.slack, c.form, &w.scratch)
		if c.unscreened--; c.unscreened == 0 {
			fill(c.slack, infinity)
		}
	}
	// The list is made in the worker's own memory, as other cores have read the shared one.
	moves := w.moves[:0]
	for _, change := range w.changes {
		if row, label := int32(c.first)+change.row, labels[change.row]; label != change.before {
			changed++
			moves = append(moves, move{row, label})
			if change.before >= 0 {
				moves = append(moves, move{^row, change.before})
			}
		}
	}
	return append(shared, moves...), changed
}

// spendSlack is Hamerly's test with his two bounds kept as their difference.
// It lists, in active, the rows that have no slack left.
//
//go:noinline
func spendSlack(active []int32, slack []float32, labels []int32, loss []float32) []int32 {
	n, slack, active := 0, slack[:len(labels)], active[:len(labels)]
	for i, label := range labels {
		left := slack[i]*decay - loss[label]
		slack[i], active[n] = left, int32(i)
		n += oneIf(!(left > 0))
	}
	return active[:n]
}
