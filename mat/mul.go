package mat

import (
	"fmt"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/team"
)

// Mul sets dst to a·b.
//
// With k terms in a sum, its error is at most (k+2)·2⁻²⁴ times the sum of their magnitudes.
func Mul(dst, a, b Matrix) {
	var p product
	p.c, p.a, p.b = dst.Data, a.Data, b.Data
	p.measure(&dst, &a, &b, false, false)
	p.run()
}

// Options are the choices of MulWith. With none set, it is Mul.
type Options struct {
	TransA, TransB bool // use the transpose of a, or of b

	// Beta times the old dst is added. When it is 0, dst is not read.
	Beta float32
	// Bias, if not nil, is added to each row instead.
	Bias []float32
	// ReLU replaces negative results by 0.
	ReLU bool
	// FiniteB promises that b holds no NaN and no infinity. Zeros in a can then
	// be skipped, which is faster where half or more are zero. No bit changes.
	FiniteB bool

	// Workers is the most goroutines to use: 0 means 1, and negative all cores.
	// It does not change the result.
	Workers int
}

// MulWith sets dst to a·b + Beta·dst, where either of a and b may be transposed.
func MulWith(dst, a, b Matrix, o Options) {
	var p product
	p.c, p.a, p.b = dst.Data, a.Data, b.Data
	p.measure(&dst, &a, &b, o.TransA, o.TransB)
	switch {
	case o.Bias != nil:
		if o.Beta != 0 {
			panic("mat: Bias and Beta cannot both be set")
		}
		mustBeBias(o.Bias, dst.Cols)
		dst.mustNotOverlap(&Matrix{1, dst.Cols, o.Bias, dst.Cols})
		p.bias = o.Bias
	case o.Beta == 1:
		p.start, p.beta = startDst, 1
	case o.Beta != 0:
		p.start, p.beta = startScaled, o.Beta
	}
	if o.ReLU {
		p.relu = 1
	}
	p.skipZeros = o.FiniteB
	if o.TransA && p.cols == 1 && p.cRow == 1 && p.bias == nil {
		// A column is also a row, which fills the lanes: dstᵀ = bᵀ·a.
		p.rows, p.cols, p.cRow, p.skipZeros = 1, p.rows, p.rows, false
		p.a, p.b, p.aStep, p.bStep, p.bCol = p.b, p.a, p.bStep, p.aStep, 1
	}
	if o.Workers == 0 || o.Workers == 1 {
		p.run()
	} else {
		p.runShared(o.Workers)
	}
}

// SquaredDistances sets dst[i,j] to the squared distance between row i of a and
// row j of b. It sums squared differences, so nothing cancels: for d columns,
// the relative error is at most (d+3)·2⁻²⁴. It sums in another order than
// SquaredDistance, whose last bits may therefore differ.
func SquaredDistances(dst, a, b Matrix) {
	var p product
	p.c, p.a, p.b = dst.Data, a.Data, b.Data
	p.measure(&dst, &a, &b, false, true)
	p.term, p.narrow = termSquare, narrowDistances(p.cols, p.depth)
	p.run()
}

// measure checks the matrices and sets the sizes of their product. Callers set the
// slices: stored through a pointer, they would escape to the heap.
func (p *product) measure(dst, a, b *Matrix, transA, transB bool) {
	dst.mustBeValid()
	a.mustBeValid()
	b.mustBeValid()
	p.cRow = dst.Stride
	p.rows, p.depth, p.aRow, p.aStep = a.Rows, a.Cols, a.Stride, 1
	if transA {
		p.rows, p.depth, p.aRow, p.aStep = a.Cols, a.Rows, 1, a.Stride
	}
	bDepth := b.Rows
	p.cols, p.bStep, p.bCol = b.Cols, b.Stride, 1
	if transB {
		bDepth, p.cols, p.bStep, p.bCol = b.Cols, b.Rows, 1, b.Stride
	}
	if bDepth != p.depth || dst.Rows != p.rows || dst.Cols != p.cols {
		panic(fmt.Sprintf("mat: %s and %s do not give %s", a.shape(transA), b.shape(transB), dst.shape(false)))
	}
	dst.mustNotOverlap(a)
	dst.mustNotOverlap(b)
	p.narrow = !transA && narrow(p.cols, p.depth)
}

func (m *Matrix) shape(transposed bool) string {
	if transposed {
		return fmt.Sprintf("%d×%d (transposed)", m.Rows, m.Cols)
	}
	return fmt.Sprintf("%d×%d", m.Rows, m.Cols)
}

const overlapMessage = "mat: dst overlaps an input"

func (m *Matrix) mustNotOverlap(input *Matrix) {
	if m.overlaps(input) {
		panic(overlapMessage)
	}
}

func mustBeBias(bias []float32, cols int) {
	if len(bias) != cols {
		panic(fmt.Sprintf("mat: a bias of %d values for %d columns", len(bias), cols))
	}
}

// sharedProduct is a product cut into strips for workers.
type sharedProduct struct {
	product
	stripRows, stripCols int
	task                 func(index, worker int) // runStrip, kept so that a call allocates nothing
}

var sharedProducts mem.Pool[sharedProduct]

func (p *product) runShared(workers int) {
	work := float64(p.rows) * float64(p.cols) * float64(p.depth)
	workers = int(min(float64(team.Size(workers)), work/workerShare))
	if workers <= 1 {
		p.run()
		return
	}
	item := sharedProducts.Acquire()
	s := &item.Value
	if s.task == nil {
		s.task = s.runStrip
	}
	// Strips of columns share no packing, so they come first.
	s.product, s.stripRows, s.stripCols = *p, p.rows, p.cols
	if p.cols >= 2*rowWidth*workers || p.rows < blockRows && p.cols > rowWidth {
		s.stripCols = min(mem.RoundUp((p.cols+workers-1)/workers, rowWidth), blockCols(min(p.depth, blockDepth())))
	} else {
		s.stripRows = (p.rows + workers - 1) / workers
	}
	t := team.Start(workers)
	t.Do(((p.rows-1)/s.stripRows+1)*((p.cols-1)/s.stripCols+1), s.task)
	t.Stop()
	s.product = product{}
	item.Release()
}

func (s *sharedProduct) runStrip(index, _ int) {
	i, j := index*s.stripRows, 0
	if s.stripCols < s.cols {
		i, j = 0, index*s.stripCols
	}
	strip := s.part(i, min(i+s.stripRows, s.rows), j, min(j+s.stripCols, s.cols))
	strip.run()
}
