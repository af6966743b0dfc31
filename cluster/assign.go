package cluster

import "slices"

// decay makes up for the rounding of a bound that is lowered again and again.
const decay = 1 - 4*roundoff

// chunk is a run of rows that one worker labels at a time.
type chunk struct {
	first, last int
	form        int       // the form of score to try first
	slack       []float32 // for each row, Hamerly's slack, or the upper bound of Elkan's method or of Yinyang
	lower       []float32 // Elkan's lower bounds, or nil
	measured    int       // the candidates that the screen left in the last pass
}

// worker is the memory of one goroutine of a fit.
type worker struct {
	scratch
	active []int32 // the rows of a chunk whose bounds no longer prove their labels
	before []int32 // a chunk's labels before a search
	moves  []move
	clear  []uint32  // the sift kernel's result for each centroid
	zeros  []float32 // drifts of 0, with which sift only tests the bounds
}

// waveChunks chunks are labelled before their moves are tallied, which bounds the memory for those.
const waveChunks = 64

// split divides the rows into chunks. There are enough for the workers
// to share, and each is so short that a cancellation is seen soon.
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
}

// chooseBounds starts the method that suits the shape of the data. Hamerly's needs no start.
func (l *lloyd) chooseBounds() {
	k, cols := l.centroids.Rows, l.x.Cols
	screen := screenPays(k, cols) || l.wide() && cols <= maxScreenCols // wide rows gain from its bounds alone
	if l.elkanFits() {                                                 // only the fastest int8 overtakes Elkan's method, and only with many centroids
		screen = screen && int8Speedup() >= 4 && k > 96
	}
	if screen && !l.coarse {
		l.startScreen()
	} else if l.elkanFits() {
		l.startElkan()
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
	// In the first pass, which moves every row, a poor start may be to blame. That verdict is taken only if Elkan's method can follow.
	if l.screen != nil && (moved < l.x.Rows || l.elkanFits()) {
		l.judgeScreen()
	}
	return moved
}

// assignChunk labels the rows whose bounds no longer prove their label, and
// lists the moves in order of the rows.
func (l *lloyd) assignChunk(c *chunk, shared []move, w *worker) (_ []move, changed int) {
	labels := l.labels[c.first:c.last]
	if c.lower != nil {
		l.assignElkan(c, w)
	} else if l.screen != nil {
		l.assignScreened(c, w)
	} else {
		active := firstRows[:len(labels)]
		if labels[0] >= 0 {
			active = lowerSlack(w.active, c.slack, labels, l.loss)
		}
		c.form = l.centroids.search(rowsFrom(l.x, c.first), active, labels, c.slack, c.form, &w.scratch)
	}
	// Other cores have the shared list in their caches, so many small writes to it would be slow.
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
