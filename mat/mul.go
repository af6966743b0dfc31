package mat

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
