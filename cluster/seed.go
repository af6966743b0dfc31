package cluster

import (
	"cmp"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

// randomRows returns K rows, drawn by weight. Should some be equal or missing,
// their clusters are refilled like any empty one.
func (f *fit) randomRows() mat.Matrix {
	start, left := mat.New(f.K, f.x.Cols), f.totalWeight()
	for i, j := 0, 0; i < f.x.Rows && j < f.K; i++ {
		w := f.weight(i)
		if f.random.Float64()*left < w*float64(f.K-j) {
			copy(start.Row(j), f.row(i))
			j++
		}
		left -= w
	}
	return start
}

// seeder is greedy k-means++ on a sample. The potential is the weighted sum of
// squared distances from the rows to their nearest seeds. Each round draws a pool of
// candidates by their shares of the potential, and keeps those that lower it most.
//
// The sample is drawn by the same shares, and again whenever the potential has fallen to a quarter.
// So it holds any group of rows that matters to the potential, however few they are.
type seeder struct {
	*fit
	seeds    mat.Matrix // has room for K
	panel    panel
	nearest  []float32 // each row's squared distance from the first measured seeds
	measured int

	// The sample, padded to whole batches with entries of weight 0.
	sample        []int32
	sampleWeights []float32
	sampleNearest []float32
	running       []float64 // the running sum of its potential

	pool      mat.Matrix // the candidates
	distances []float32  // squared, as [batch of the sample][candidate][row of the batch]
	gains     []float32  // [batch of the sample][candidate]
}

// farthest stands for any squared distance that is larger, so that a potential is finite.
const farthest = ceiling / batchRows

const (
	// trials is the number of candidates in a pool for each seed that it gives.
	trials = 2
	// poolStep and mostPool are whole blocks of the score kernel.
	poolStep, mostPool = 12, 240
	// poolFloats limits a pool's distances to the sample, so that they stay in the cache.
	poolFloats = 1 << 21
)

// seed returns the default start. It draws half as many seeds again as it needs, moves each to the
// mean of its rows, and merges the cheapest. That undoes the usual mistakes of k-means++, which
// are two seeds in one group and a seed on a stray row.
func (f *fit) seed() mat.Matrix {
	if f.K == 1 {
		return f.plusPlus(1)
	}
	l := f.newLloyd(f.plusPlus(min(f.K+ceilDiv(f.K, 2), f.x.Rows)))
	if l.assign(); f.ctx.Err() != nil {
		return mat.New(f.K, f.x.Cols) // the run that follows reports the error
	}
	l.update()
	return f.mergeDown(l.centroids)
}

// plusPlus returns the k seeds that a seeder finds.
func (f *fit) plusPlus(k int) mat.Matrix {
	// Eight rows a cluster are enough, and a quarter of the rows keeps the cost below that of one iteration.
	sampleSize := max(min(8*f.K, f.x.Rows/4), 2*f.K, 4096)
	room := mem.RoundUp(min(sampleSize+1, f.x.Rows), batchRows)
	poolRoom := max(min(mostPool, poolFloats/room, k)/poolStep, 1) * poolStep
	s := seeder{
		fit: f, seeds: mat.New(k, f.x.Cols), nearest: slices.Repeat([]float32{farthest}, f.x.Rows),
		sample: make([]int32, room), sampleWeights: mem.Aligned(room), sampleNearest: mem.Aligned(room), running: make([]float64, room),
		pool: mat.New(poolRoom, f.x.Cols), distances: mem.Aligned(poolRoom * room), gains: make([]float32, poolRoom*room/batchRows),
	}
	first, target := 0, float64(f.random.Float64()*f.totalWeight())
	for ; first < f.x.Rows-1 && target >= f.weight(first); first++ {
		target -= f.weight(first)
	}
	for j := range k { // seeds that are never found repeat the first, and their clusters are empty
		copy(s.seeds.Row(j), f.row(first))
	}
	s.seeds.Rows = 1
	for floor, potential := 0.0, 0.0; s.seeds.Rows < k && f.ctx.Err() == nil; potential = s.potential() {
		if potential <= floor {
			s.resample(sampleSize)
			if potential = s.potential(); potential == 0 {
				break
			}
			floor = potential / 4
		}
		// A pool goes stale as its candidates become seeds, so the first and last rounds are short.
		count := max(1, min(poolRoom/trials, s.seeds.Rows/2, (k-s.seeds.Rows)/2))
		s.drawPool(mem.RoundUp(count*trials, poolStep))
		s.choose(count, potential/2)
	}
	s.seeds.Rows = k
	return s.seeds
}

// resample draws at most size rows, each with a chance in proportion to its share of
// the potential, and weighs each by the inverse of that chance (systematic sampling).
func (s *seeder) resample(size int) {
	s.panel.packDirect(s.seeds.Slice(s.measured, s.seeds.Rows, 0, s.x.Cols), s.scale, 0)
	s.measured = s.seeds.Rows
	potential := s.sumBatches(1, func(total []float64, first, last, worker int) {
		w, x, sum := s.workers[worker], rowsFrom(s.x, first), 0.0
		w.score(&x, firstRows[:last-first], &s.panel, rankOnly, nil, 0)
		for i, best := range w.ranks.best[:last-first] {
			// The bits of floats that are not negative have their order, and an integer minimum is quicker.
			nearest := withoutPlace(min(int32(math.Float32bits(s.nearest[first+i])), best))
			s.nearest[first+i] = nearest
			sum += float64(s.weight(first+i) * float64(nearest))
		}
		total[0] += sum
	})[0]

	n, rows, total := 0, s.sample[:cap(s.sample)], s.totalWeight()
	step := potential / float64(size)
	ahead := float64(s.random.Float64() * step)
	for i, nearest := range s.nearest {
		share := float64(s.weight(i) * float64(nearest))
		if share > step { // the row is certain to be drawn
			share = step
		}
		if ahead -= share; ahead < 0 && n < len(rows) {
			rows[n], s.sampleNearest[n], s.sampleWeights[n] = int32(i), nearest, float32(s.weight(i)/total*(step/share))
			n, ahead = n+1, ahead+step
		}
	}
	s.sample = rows[:n]
	clear(s.sampleWeights[n:])
}

// potential returns the sample's potential, and sets s.running.
func (s *seeder) potential() (sum float64) {
	for i := range s.sample {
		sum += float64(s.sampleWeights[i] * s.sampleNearest[i])
		s.running[i] = sum
	}
	return sum
}

// drawPool draws n candidates from the sample, and measures them against it.
func (s *seeder) drawPool(n int) {
	s.pool.Rows = n
	running := s.running[:len(s.sample)]
	for j := range n {
		i, _ := slices.BinarySearch(running, (1-s.random.Float64())*running[len(running)-1])
		copy(s.pool.Row(j), s.row(int(s.sample[i])))
	}
	s.panel.packDirect(s.pool, s.scale, 0)
	s.team.Do(ceilDiv(len(s.sample), batchRows), func(batch, worker int) {
		if w, first := s.workers[worker], batch*batchRows; s.ctx.Err() == nil {
			w.score(&s.x, s.sample[first:min(first+batchRows, len(s.sample))], &s.panel, storeScores, s.distances[first*n:], batchRows)
			s.weigh(batch, 0, n, w.slack)
		}
	})
}

// weigh finds the gains of count candidates in one batch of the sample.
// What the last of them would make of sampleNearest goes to lowered.
func (s *seeder) weigh(batch, candidate, count int, lowered []float32) {
	var a gainArgs
	at := batch*s.pool.Rows + candidate
	a.distances, a.gains, a.count = s.distances[at*batchRows:], s.gains[at:], count
	a.nearest, a.weights, a.lowered = s.sampleNearest[batch*batchRows:], s.sampleWeights[batch*batchRows:], lowered
	gain(&a)
}

// choose makes seeds of the best candidates, until there are count more or the potential has fallen by
// enough. A gain only falls as seeds are added, so only the leader's needs finding again (lazy greedy).
func (s *seeder) choose(count int, enough float64) {
	type candidate struct {
		index int
		gain  float64
		seeds int // the number there were when gain was found
	}
	batches := ceilDiv(len(s.sample), batchRows)
	evaluate := func(index int) candidate {
		c := candidate{index: index, seeds: s.seeds.Rows}
		for batch := range batches {
			c.gain += float64(s.gains[batch*s.pool.Rows+index])
		}
		return c
	}
	byGain := func(a, b candidate) int { return cmp.Or(cmp.Compare(a.gain, b.gain), b.index-a.index) }
	queue := make([]candidate, s.pool.Rows)
	for index := range queue {
		queue[index] = evaluate(index)
	}
	slices.SortFunc(queue, byGain)
	for count > 0 && enough > 0 {
		leader := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		if leader.seeds < s.seeds.Rows {
			for batch := range batches {
				s.weigh(batch, leader.index, 1, s.workers[0].slack)
			}
			leader = evaluate(leader.index)
			at, _ := slices.BinarySearchFunc(queue, leader, byGain)
			queue = slices.Insert(queue, at, leader)
			continue
		}
		for batch := range batches {
			s.weigh(batch, leader.index, 1, s.sampleNearest[batch*batchRows:])
		}
		s.seeds.Rows++
		copy(s.seeds.Row(s.seeds.Rows-1), s.pool.Row(leader.index))
		count, enough = count-1, enough-leader.gain
	}
}
