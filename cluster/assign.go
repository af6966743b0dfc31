package cluster

import (
	"slices"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// decay makes up for the rounding of a bound that is lowered again and again.
const decay = 1 - 4*roundoff

// chunk is a run of rows that one worker labels at a time.
type chunk struct {
	first, last int
	form        int       // to search with first
	slack       []float32 // Hamerly's bound for each row, or nil if there is no room
	lower       []float32 // Elkan's lower bounds, or nil; with them, slack holds his upper ones
}

// worker is the memory of one goroutine of a fit.
type worker struct {
	scratch
	active []int32
	moves  []move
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
		c := chunk{first: first, last: min(first+length, rows), form: firstForm(l.x.Cols)}
		if end := mem.RoundUp(c.last, maxTileWidth); end <= len(l.slack) {
			c.slack = l.slack[first:end]
		}
		l.chunks = append(l.chunks, c)
	}
	if l.x.Cols >= elkanVectors*isa.Active.Lanes() && l.MaxIter > 1 {
		l.giveLowerBounds()
	}
}

// assign labels every row after the centroids drifted, and returns how many labels changed.
func (l *lloyd) assign() (moved int) {
	l.centroids.changed(0, len(l.tallies))
	l.findLosses()
	for wave := range slices.Chunk(l.chunks, waveChunks) {
		var changes [waveChunks]int
		l.team.Do(len(wave), func(i, worker int) {
			l.moves[i] = l.moves[i][:0]
			if l.ctx.Err() == nil {
				l.moves[i], changes[i] = l.assignChunk(&wave[i], l.moves[i], l.scratch[worker])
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
	} else {
		active, slack := counting[:len(labels)], c.slack
		if slack == nil {
			slack = w.slack
		} else if labels[0] >= 0 {
			active = spendSlack(w.active, slack, labels, l.loss)
		}
		c.form = l.centroids.search(rowsFrom(l.x, c.first), active, labels, slack, c.form, &w.scratch)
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
