package net

import (
	"math"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/step"
	"github.com/simdml/simdml/internal/team"
	"github.com/simdml/simdml/mat"
)

const (
	// maxChunkRows is the most rows of a batch that are in flight. A larger
	// batch goes in chunks, which continue the same sums.
	maxChunkRows = 256
	// sumRows is the most rows in one float32 sum of a gradient. A larger batch adds such sums up in float64.
	sumRows = 4096
	// tileFloats is the size of a tile of the gradient, which stays in L2 until it is applied.
	tileFloats = 24576
	// workerShare is the least multiply-adds of a forward pass that pay for a worker's two waits in each step.
	workerShare = 1 << 20
)

// pass takes chunks of rows forward and backward, and updates the weights. It
// does so in two rounds, so that workers never share a sum: first they take
// rows through all stages and back, then they take tiles of the weights.
//
// Its products skip zeros as if weights and gradients were finite. One that is
// not reaches a bias or is a weight, so the epoch fails all the same.
type pass struct {
	*fit
	chunkRows  int
	stages     []stage
	firstDense int // no gradient is needed before this stage
	tiles      []tile
	constants  *constants

	inputs, targets []float32
	weights         []float32 // of each row in the batch's mean
	scores          []rowScore
	tileScratch     [][]float32 // for each worker
	gradient        []float32   // laid out as the parameters; only if a batch has several chunks
	total           []float64   // likewise; only if a batch has more than sumRows

	// The chunk in flight.
	batch, rows []int32
	at          int // in the batch
	rowsEach    int // for each task of the first round

	rowTask, tileTask func(index, worker int) // kept so that a step allocates nothing
}

// stage is a step with its buffers, or the dropout before a dense step.
type stage struct {
	*step.Step
	inputs, outputs int
	x, y, dx, dy    []float32 // values and gradients, a row after another
	relu            bool      // a dense step that also does the next stage's work
	done            bool      // that next stage
	parameters      int       // where a dense step's are

	dropColumns, dropRows []float32 // bits from which a dropout hashes its mask
}

// tile is some rows of a dense stage's parameters.
type tile struct {
	stage      *stage
	first, end int
}

// usePass gives the fit a pass with room for its batches.
func (f *fit) usePass() {
	widest := f.chain.Inputs
	for _, s := range f.chain.Steps {
		widest = max(widest, s.Outputs(widest))
	}
	rows := min(f.BatchSize, maxChunkRows, max(4*maxBlock/widest, 1))
	if f.pass == nil || f.pass.chunkRows < rows {
		f.pass = newPass(f.Trainer, rows)
	}
	f.pass.fit = f
	if f.BatchSize > f.pass.chunkRows && f.pass.gradient == nil {
		f.pass.gradient = mem.Aligned(f.parameters)
	}
	if f.BatchSize > sumRows && f.pass.total == nil {
		f.pass.total = make([]float64, f.parameters)
	}
}

func newPass(t *Trainer, rows int) *pass {
	buffer := func(width int) []float32 { return mem.Aligned(rows * width) }
	p := &pass{chunkRows: rows, constants: new(constants), firstDense: -1, scores: make([]rowScore, rows)}
	p.inputs, p.targets, p.weights = buffer(t.chain.Inputs), buffer(t.objective.width), buffer(1)
	p.rowTask, p.tileTask = p.takeRows, p.takeTile

	x, width, parameters := p.inputs, t.chain.Inputs, 0
	for i := range t.chain.Steps[:t.objective.steps] {
		s := stage{Step: &t.chain.Steps[i], inputs: width, x: x, parameters: parameters}
		if s.Dropout > 0 {
			drop := s
			drop.outputs, drop.y, drop.dropRows, drop.dropColumns = width, buffer(width), buffer(1), make([]float32, width)
			for j, r := 0, random(t.config.Seed, drawDropout, uint64(i)); j < width; j++ {
				drop.dropColumns[j] = keyOf(r.Uint64())
			}
			p.stages, s.x = append(p.stages, drop), drop.y
		}
		s.outputs = s.Outputs(width)
		// The result of a dense step is not needed again, so the next may work in place.
		if previous := len(p.stages) - 1; i > 0 && t.chain.Steps[i-1].Kind == step.Dense && !keepsInput(s.Step) {
			s.y, s.done = s.x, activationAt(t.chain.Steps, i) == ReLU
			p.stages[previous].relu = s.done
		} else if s.Kind == step.Affine && i == 0 && width%mem.Line == 0 { // else each row would wait for the last one's store
			s.y = s.x
		} else {
			s.y = buffer(s.outputs)
		}
		if s.Kind == step.Dense && p.firstDense < 0 {
			p.firstDense = len(p.stages)
		}
		p.stages = append(p.stages, s)
		x, width, parameters = s.y, s.outputs, parameters+parameterSize(s.Step)
	}

	dy := buffer(width)
	for i := len(p.stages) - 1; i >= p.firstDense; i-- {
		s := &p.stages[i]
		if s.dy, s.dx = dy, dy; i > p.firstDense && (s.dense() || s.Kind == step.Pick) {
			s.dx = buffer(s.inputs)
		}
		if dy = s.dx; s.dense() {
			p.addTiles(s)
		}
	}
	return p
}

func (s *stage) dense() bool { return s.Kind == step.Dense && s.dropRows == nil }

// keyOf returns random bits that are no NaN, so that any CPU copies them unchanged.
func keyOf(bits uint64) float32 { return math.Float32frombits(uint32(bits) &^ (1 << 30)) }

func (p *pass) addTiles(s *stage) {
	const rowsOfKernel = 24 // whole tiles of 6 or 8 rows
	height := max(tileFloats/s.outputs/rowsOfKernel, 1) * rowsOfKernel
	for first := 0; first <= s.inputs; first += height {
		p.tiles = append(p.tiles, tile{s, first, min(first+height, s.inputs+1)})
	}
}

// workersFor returns how many workers are worth having, and makes room for them.
func (p *pass) workersFor(option, batchSize int) int {
	work, largest := 0.0, 0
	for _, t := range p.tiles {
		size := (t.end - t.first) * t.stage.outputs
		work, largest = work+float64(size), max(largest, size)
	}
	workers := int(max(min(float64(team.Size(option)), work*float64(min(batchSize, p.chunkRows))/workerShare), 1))
	for len(p.tileScratch) < workers {
		p.tileScratch = append(p.tileScratch, mem.Aligned(largest))
	}
	return workers
}

// takeChunk trains on the rows of a batch from at on, and returns their scores.
// The weights change with the batch's last chunk.
func (p *pass) takeChunk(batch []int32, at int) []rowScore {
	p.batch, p.at, p.rows = batch, at, batch[at:min(at+p.chunkRows, len(batch))]
	workers := p.pacer.Next(p.workers)
	p.rowsEach = (len(p.rows)-1)/workers.Size() + 1
	workers.Do((len(p.rows)-1)/p.rowsEach+1, p.rowTask)
	workers.Do(len(p.tiles), p.tileTask)
	return p.scores[:len(p.rows)]
}

// span is some rows of the chunk.
type span struct{ first, end int }

func (r span) of(buffer []float32, width int) []float32 { return buffer[r.first*width : r.end*width] }

func (r span) matrix(buffer []float32, width int) mat.Matrix {
	return mat.Matrix{Rows: r.end - r.first, Cols: width, Data: r.of(buffer, width), Stride: width}
}

func (p *pass) takeRows(index, _ int) {
	r := span{index * p.rowsEach, min((index+1)*p.rowsEach, len(p.rows))}
	gather(r.of(p.inputs, p.chain.Inputs), p.train.x, p.rows[r.first:r.end])
	for i := range p.stages {
		switch s := &p.stages[i]; {
		case s.dense():
			mat.MulWith(r.matrix(s.y, s.outputs), r.matrix(s.x, s.inputs), weightsOf(s.Step), mat.Options{Bias: s.Bias, ReLU: s.relu, FiniteB: true})
		case s.dropRows != nil:
			for row := r.first; row < r.end; row++ {
				s.dropRows[row] = keyOf(scramble(scramble(p.config.Seed^scramble(p.state.steps)) + uint64(p.at+row)))
			}
			p.drop(s, r, s.y, s.x)
		case !s.done:
			forward(s.Step, r.of(s.y, s.outputs), r.of(s.x, s.inputs), s.inputs)
		}
	}
	p.takeLoss(r)
	for i := len(p.stages) - 1; i > p.firstDense; i-- {
		switch s := &p.stages[i]; {
		case s.dense():
			mat.MulWith(r.matrix(s.dx, s.inputs), r.matrix(s.dy, s.outputs), weightsOf(s.Step), mat.Options{TransB: true, FiniteB: true})
		case s.dropRows != nil:
			p.drop(s, r, s.dx, s.dy)
		default:
			backward(s.Step, r.of(s.dx, s.inputs), r.of(s.dy, s.outputs), r.of(s.y, s.outputs), r.of(s.x, s.inputs), s.inputs)
		}
	}
}

func (p *pass) drop(s *stage, r span, dst, src []float32) {
	elementwise.Dropout(r.of(dst, s.inputs), r.of(src, s.inputs), s.dropColumns, r.of(s.dropRows, 1), s.Dropout)
}

// takeLoss scores the rows, and sets the gradient at the last stage.
func (p *pass) takeLoss(r span) {
	o, last := p.objective, &p.stages[len(p.stages)-1]
	rows, scores := p.rows[r.first:r.end], p.scores[r.first:r.end]
	targets, gradient, weights := r.of(p.targets, o.width), r.of(last.dy, o.width), r.of(p.weights, 1)
	o.loadTargets(targets, scores, p.train.y, rows)
	predictions := o.score(scores, r.of(last.y, o.width), targets, gradient)

	share := 1 / float32(len(p.batch))
	if o.loss == BinaryCrossEntropy {
		share /= float32(o.width)
	}
	for i := range scores {
		s, weight := &scores[i], float32(1)
		if len(p.SampleWeights) > 0 {
			weight = p.SampleWeights[rows[i]]
		}
		if len(p.ClassWeights) > 0 {
			weight *= p.ClassWeights[s.class]
		}
		weights[i], s.loss, s.aim = weight*share, s.loss*float64(weight), s.aim*float64(weight)
	}
	cols := o.width
	if len(p.SampleWeights)+len(p.ClassWeights) == 0 {
		cols = len(gradient) // with one weight the rows go end to end, and fill the vectors
	}
	elementwise.Residual(gradient, predictions, targets, weights, cols)
}

// takeTile sums a tile of the gradient over the chunk and, if the batch ends here, applies it.
func (p *pass) takeTile(index, worker int) {
	t, all := p.tiles[index], span{0, len(p.rows)}
	s := t.stage
	at, size := s.parameters+t.first*s.outputs, (t.end-t.first)*s.outputs
	gradient, options := p.tileScratch[worker][:size], mat.Options{TransA: true, FiniteB: true}
	chunk, chunksOfSum, last := p.at/p.chunkRows, sumRows/p.chunkRows, p.at+len(p.rows) == len(p.batch)
	if len(p.rows) < len(p.batch) {
		gradient = p.gradient[at : at+size]
	}
	long := len(p.batch) > sumRows
	if chunk > 0 && !(long && chunk%chunksOfSum == 0) {
		options.Beta = 1
	}
	dy, weightRows := all.matrix(s.dy, s.outputs), min(t.end, s.inputs)-t.first
	x := all.matrix(s.x, s.inputs).Slice(0, all.end, t.first, t.first+weightRows)
	mat.MulWith(span{0, weightRows}.matrix(gradient, s.outputs), x, dy, options)
	if t.end > s.inputs { // the bias is the weight of an input that is always 1
		mat.MulWith(span{weightRows, weightRows + 1}.matrix(gradient, s.outputs), all.matrix(ones, 1), dy, options)
	}
	if long && (last || (chunk+1)%chunksOfSum == 0) {
		addUp(p.total[at:at+size], gradient, chunk < chunksOfSum)
	}
	if !last {
		return
	}
	values := p.state.values[at:]
	if p.rule.op == opSGD {
		p.constants.update().SGD(values, gradient[:size], values[p.parameters:])
	} else {
		p.constants.update().Adam(values, gradient[:size], values[p.parameters:], values[2*p.parameters:])
	}
}

// addUp adds part to total, or starts total with it, and leaves the rounded result in part.
func addUp(total []float64, part []float32, start bool) {
	for j, v := range part {
		if start {
			total[j] = 0
		}
		total[j] += float64(v)
		part[j] = float32(total[j])
	}
}
