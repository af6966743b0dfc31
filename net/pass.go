package net

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/team"
)

const (
	// maxChunkRows is the most rows of a batch that are in flight. A larger
	// batch goes in chunks, which continue the same sums.
	maxChunkRows = 256
	// sumRows is the most rows in one float32 sum of a gradient. A larger batch adds such sums up in float64.
	sumRows = 4096
	// sharedBlock is the number of values in a block of the gradient, which stays in L2 until it is applied.
	// Each block packs the layer's DY anew, so a lone worker, who need not share them out, takes larger ones.
	sharedBlock, loneBlock = 24576, 2 * 24576
	// workerShare is the least multiply-adds in a forward pass for each worker. With less, waiting for the others costs more than it saves.
	workerShare = 1 << 20
)

// pass takes chunks of rows forward and backward, and updates the weights. It
// does so in two rounds, so that workers never share a sum: first they take
// rows through the graph and back, then they take blocks of the weights.
//
// Its products skip inputs that are zero, which would hide a NaN in a weight or a gradient. No harm
// comes of that: such a gradient also spoils a bias, and each epoch ends by checking all parameters.
type pass struct {
	*fit
	*graph.Training
	rowsAsked int // Training.Rows may be fewer
	blockSize int
	blocks    []block
	update    elementwise.Update

	targets      []float32
	weights      []float32 // of each row in the batch's mean
	scores       []rowScore
	failures     []error     // of each task of the first round
	blockScratch [][]float32 // for each worker
	gradient     []float32   // laid out as the parameters; only if a batch has several chunks
	total        []float64   // likewise; only if a batch has more than sumRows

	// The chunk in flight.
	batch, rows []int32
	at          int // in the batch
	rowsEach    int // for each task of the first round

	rowTask, blockTask func(index, worker int) // kept so that a step allocates nothing
}

// usePass gives the fit a pass with room for its batches. It keeps the last one if that will do.
func (f *fit) usePass() (err error) {
	rows, blockSize := min(f.BatchSize, maxChunkRows), sharedBlock
	if team.Size(f.Workers) == 1 && rows >= 16 {
		blockSize = loneBlock * (1 + rows/128) // more rows take longer to pack
	}
	if f.pass == nil || f.pass.rowsAsked < rows || blockSize == sharedBlock && f.pass.blockSize != sharedBlock {
		if f.pass, err = newPass(f.Trainer, rows, blockSize); err != nil {
			return err
		}
	}
	f.pass.fit = f
	if f.BatchSize > f.pass.Rows && f.pass.gradient == nil {
		f.pass.gradient = mem.Aligned(f.parameters)
	}
	if f.BatchSize > sumRows && f.pass.total == nil {
		f.pass.total = make([]float64, f.parameters)
	}
	return nil
}

func newPass(t *Trainer, rows, blockSize int) (*pass, error) {
	g := *t.graph
	g.Outputs = t.objective.reads
	training, err := graph.NewTraining(&g, rows, t.dropoutKeys)
	if err != nil {
		return nil, fmt.Errorf("net: %w", err)
	}
	if len(training.Layers) == 0 {
		return nil, errors.New("net: no dense layer can be trained, since the outputs have no gradient (they are rounded, compared or chosen)")
	}
	p := &pass{Training: training, rowsAsked: rows, blockSize: blockSize, scores: make([]rowScore, training.Rows), failures: make([]error, training.Rows)}
	p.targets, p.weights = mem.Aligned(p.Rows*t.objective.width), mem.Aligned(p.Rows)
	p.rowTask, p.blockTask = p.takeRows, p.takeBlock
	node, at := 0, 0
	for i := range p.Layers {
		for ; node < p.Layers[i].Node; node++ {
			at += parameterSize(&g, node)
		}
		p.addBlocks(&p.Layers[i], at)
	}
	return p, nil
}

// dropoutKeys returns the bits from which, with those of a row, a layer's dropout hashes its mask.
func (t *Trainer) dropoutKeys(node, width int) []float32 {
	keys, r := make([]float32, width), random(t.config.Seed, drawDropout, uint64(node-1))
	for j := range keys {
		keys[j] = keyOf(r.Uint64())
	}
	return keys
}

// keyOf makes a float32 of random bits. It clears the top bit of the exponent, since some CPUs change a NaN in copying it.
func keyOf(bits uint64) float32 { return math.Float32frombits(uint32(bits) &^ (1 << 30)) }

// workersFor returns how many workers are worth having, and makes room for them.
func (p *pass) workersFor(option, batchSize int) int {
	work, largest := 0.0, 0
	for _, b := range p.blocks {
		work, largest = work+float64(b.size), max(largest, b.size)
	}
	workers := int(max(min(float64(team.Size(option)), work*float64(min(batchSize, p.Rows))/workerShare), 1))
	for len(p.blockScratch) < workers {
		p.blockScratch = append(p.blockScratch, mem.Aligned(largest))
	}
	return workers
}

// takeChunk trains on the rows of a batch from at on, and returns their scores.
// The weights change with the batch's last chunk.
func (p *pass) takeChunk(batch []int32, at int) ([]rowScore, error) {
	p.batch, p.at, p.rows = batch, at, batch[at:min(at+p.Rows, len(batch))]
	workers := p.pacer.Next(p.workers)
	p.rowsEach = (len(p.rows)-1)/workers.Size() + 1
	tasks := (len(p.rows)-1)/p.rowsEach + 1
	workers.Do(tasks, p.rowTask)
	if err := cmp.Or(p.failures[:tasks]...); err != nil {
		return nil, err
	}
	workers.Do(len(p.blocks), p.blockTask)
	return p.scores[:len(p.rows)], nil
}

// rowRange is some rows of the chunk.
type rowRange struct{ first, end int }

func (r rowRange) of(buffer []float32, width int) []float32 {
	return buffer[r.first*width : r.end*width]
}

func (p *pass) takeRows(task, _ int) {
	r := rowRange{task * p.rowsEach, min((task+1)*p.rowsEach, len(p.rows))}
	rows := p.rows[r.first:r.end]
	gather(r.of(p.Input, p.train.x.Cols), p.train.x, rows)
	for row := r.first; row < r.end && p.RowKeys != nil; row++ {
		p.RowKeys[row] = keyOf(scramble(scramble(p.config.Seed^scramble(p.state.steps)) + uint64(p.at+row)))
	}
	if err := p.Forward(r.first, r.end); err != nil {
		p.failures[task] = p.train.blame(rows, err)
		return
	}
	p.failures[task] = nil
	p.takeLoss(r)
	p.Backward(r.first, r.end)
}

// takeLoss scores the rows, and sets the gradient at the graph's result.
func (p *pass) takeLoss(r rowRange) {
	o, rows, scores := p.objective, p.rows[r.first:r.end], p.scores[r.first:r.end]
	targets, gradient, weights := r.of(p.targets, o.width), r.of(p.Gradient, o.width), r.of(p.weights, 1)
	o.loadTargets(targets, scores, p.train.y, rows)
	predictions := o.score(scores, r.of(p.Result, o.width), targets, gradient)
	weigh(scores, p.train.weights, rows)

	share := 1 / float32(len(p.batch))
	if o.loss == BinaryCrossEntropy {
		share /= float32(o.width)
	}
	for i, row := range rows {
		weights[i] = p.train.weight(row) * share
	}
	cols := o.width
	if len(p.train.weights) == 0 {
		cols = len(gradient) // with one weight the rows go end to end, and fill the vectors
	}
	elementwise.Residual(gradient, predictions, targets, weights, cols)
}
