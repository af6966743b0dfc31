// Package elementwise holds the kernels of a network other than its products: activations,
// arithmetic between rows, normalising, and the steps of training. Nothing here checks its
// arguments or allocates while it runs, and every SIMD set gives the same bits.
package elementwise

import (
	"slices"
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
)

// Op is one of the operations below, or an Activation's Forward or Backward.
// NaN in gives NaN out, except where a comment says otherwise.
type Op uint8

const (
	Copy       Op = iota
	Fill          // Alpha
	ScaleShift    // (x + A)·B
	Clip          // min(max(x, A), B)
	Add
	Sub
	Mul
	Div // a divisor of -0 counts as +0
	Min
	Max
	Greater // 1 if x > y, else 0
	GreaterOrEqual
	Equal
	Mask        // +0 where y is 0, whatever x is, and elsewhere x
	PRelu       // y·x where x is below 0, and elsewhere x
	FillMissing // y where x is NaN, and elsewhere x
	Round       // to a whole number, with ties to even
	DropSmall   // 0 where |x| is below 2⁻⁵⁰, and elsewhere x
	Broadcast   // the one column of x, in every column
	RowSum      // into the one column of dst
	RowMax
	LayerNorm // (x - mean)/√(variance + Alpha), then times A plus B unless both are nil
	L1Norm    // x/max(norm, Alpha); a row of zeros stays zero
	L2Norm
	MaxNorm

	// The passes of rowwise.go.
	opGreatest
	opSumExp
	opSumY
	opSumProducts
	opMean
	opInverseDeviation
	opL1
	opL2
	opMaxAbs
	opStandardize
	opLogOfSum
	opSpreadMax
	opSpreadSum
	opExpBelow
	opShare
	opSoftmaxOfRow

	// The kernels of training.go.
	opResidual
	opDropout
	opCopyAhead
	opSGD
	opAdam

	firstActivation
	opCount = int(firstActivation) + 2*len(Activations)
)

// Rows is an operand. A Stride of 0 repeats one row, and an operand that is not read is the zero value.
type Rows struct {
	Data   []float32
	Stride int
}

// from returns the values from a row and a column on.
func (r Rows) from(row, col int) []float32 { return skip(r.Data, row*r.Stride+col) }

// skip drops n values, unless the array is one that is not read.
func skip(values []float32, n int) []float32 { return values[min(n, len(values)):] }

// Call is an operation on rows of Cols values. Any number of goroutines may run one at once.
type Call struct {
	Op    Op
	Cols  int
	Alpha float32
	A, B  []float32 // one value a column, in the place of y
}

// Run applies the operation to some rows. dst may be x or y, and must not otherwise overlap them.
func (c *Call) Run(dst, x, y Rows, rows int) {
	op, cols := c.kernel(), c.Cols
	if c.A != nil {
		y = Rows{Data: c.A}
	}
	if op == RowSum || op == RowMax || reductions[op] != nil {
		c.runRowWise(dst, x, y, rows, leastGradient)
		return
	}
	if op != Broadcast && c.A == nil && dst.Stride == cols && x.packed(cols) && y.packed(cols) {
		rows, cols = 1, rows*cols // end to end, the rows fill every vector
	}
	// A small batch would notice another Go call, and even the writing of arguments.
	switch short := isa.Active != isa.Go && uint(rows-1) < blockRows && cols <= isa.Span/blockRows; {
	case short && rows == 1 && c.Alpha == 0 && c.B == nil:
		isa.Call(kernels[isa.Active][op], unsafe.Pointer(&plainCall), first(dst.Data), first(x.Data), first(y.Data), cols)
	case short:
		a := args{z: c.B, alpha: c.Alpha, threshold: leastGradient}
		a.setRows(rows, cols, dst.Stride, x.Stride, y.Stride)
		isa.Call(kernels[isa.Active][op], unsafe.Pointer(&a), first(dst.Data), first(x.Data), first(y.Data), cols)
	default:
		mapRows(op, &args{z: c.B, alpha: c.Alpha, threshold: leastGradient}, dst, x, y, rows, cols)
	}
}

func (r Rows) packed(cols int) bool { return r.Stride == cols || r.Data == nil }

// Steps returns the work of Run on one row, for isa.Run, or nil if isa.Active is Go or the row is longer
// than isa.Span. The steps may overwrite the first 256 bytes of isa.Spill. The caller keeps A alive.
func (c *Call) Steps(dst, x, y isa.Operand) []isa.Step {
	if isa.Active == isa.Go || c.Cols > isa.Span {
		return nil
	}
	if c.A != nil {
		y = isa.Fixed(c.A)
	}
	a := &args{z: c.B, width: float64(c.Cols), alpha: c.Alpha, threshold: leastGradient}
	return appendSteps(nil, c.kernel(), a, dst, x, y, c.Cols)
}

func appendSteps(steps []isa.Step, op Op, a *args, dst, x, y isa.Operand, cols int) []isa.Step {
	add := func(op Op, dst, x isa.Operand, n int) {
		steps = slices.Grow(steps, 1)[:len(steps)+1]
		s := &steps[len(steps)-1] // filled in place, since a copy would wait for these stores
		s.Kernel, s.Args, s.N, s.Dst, s.X, s.Y = kernels[isa.Active][op], unsafe.Pointer(a), n, dst, x, y
	}
	stats := isa.Operand{Base: isa.Spill}
	if op == softmax {
		op = opSoftmaxOfRow
	}
	for i, reduction := range reductions[op] {
		add(reduction, stats.Plus(i*blockRows), x, cols)
	}
	if op == logSoftmax {
		add(opLogOfSum, stats.Plus(blockRows), stats.Plus(blockRows), 1)
	}
	add(op, dst, x, cols)
	return steps
}

func (c *Call) kernel() Op {
	if c.Op == LayerNorm && c.A == nil {
		return opStandardize
	}
	return c.Op
}
