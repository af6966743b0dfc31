package mat

import (
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/quant"
)

// Int8 is a dense layer with int8 weights, laid out for this CPU. It is safe from many goroutines, and
// gives the same bits on every instruction set, portable Go included. It serves packages net and cluster,
// and its methods do not check shapes: to use int8 in a program, call net.Model.Quantize.
//
// The weights lie in panels of form.panelCols columns, of which the last may be narrower. A panel is a
// list of lines, and a line has one 32-bit word for each of the panel's columns:
//
//	start          the int32 at which a sum starts, which cancels the inputs' offset } for each span
//	weights ...    one line for each quad, which is four consecutive inputs          } of inputs
//	scale, bias    float32
//	total, zero    the sum of the column's weights, and their zero point; only if hasZeros
type Int8 struct {
	inputs, units int
	form          *int8Form
	panels        []int32
	lines         int // in each panel
	scaleLine     int
	offset        int32 // is added to each quantised input

	relu, hasBias  bool
	hasZeros       bool // the inputs or the weights have zero points
	hasWeightZeros bool
	input          quant.Input
	multiplier     multiplyArgs
	quantizer      quantizeArgs
	passes         quantizeKernels // zero if rows are rounded in Go
	passRows       int             // the rows that go through both passes together

	blockRows, callCols int // the most that one call of a kernel takes
}

const (
	// int8Span is the most inputs in one int32 sum: 255·255·int8Span is below 2³¹.
	int8Span = 1 << 15
	// int8Align is the number of columns to which panels are padded, and of bytes for quantised rows.
	int8Align = 16
	// maxPanelCols is the width of the widest form's panels.
	maxPanelCols = 64
	// tileRows is the number of rows that share each load of weights.
	tileRows = 4
	// Up to maxBlockRows quantised rows stay in L2 while the panels pass.
	maxBlockRows = 96
	// More than largeBatch values are unlikely to be in L2 already.
	largeBatch = 1 << 17
)

// Scratch returns the number of values that Mul needs as scratch for so many rows. RowSteps needs Scratch(1).
func (p *Int8) Scratch(rows int) int { return min(rows, p.blockRows) * p.quantizedLen() }

// Mul applies the layer to rows of x. Strides count values. If padded, each row of dst has room up
// to a multiple of 16 values, which is faster; what is left in that padding is unspecified.
func (p *Int8) Mul(dst []float32, dstStride int, x []float32, xStride, rows int, scratch []float32, padded bool) {
	for i := 0; i < rows; i += p.blockRows {
		n := min(p.blockRows, rows-i)
		p.quantize(scratch, x[i*xStride:], xStride, n)
		// If much of x follows a whole block, that is a large batch, of which the caller may pass a block at a time.
		var next []float32
		if end := (i + n) * xStride; n == p.blockRows && len(x)-end > largeBatch {
			next = x[end:]
		}
		p.mulQuantized(dst[i*dstStride:], dstStride, scratch, n, padded, next)
	}
}

// RowSteps returns the kernel calls that apply the layer to one row, with padded as for Mul. It
// returns nil if the layer needs Go code, or would take too long for one call of isa.Run.
func (p *Int8) RowSteps(dst, x, scratch isa.Operand, padded bool) []isa.Step {
	// One row waits for memory, which delivers weights at about a 16th of the rate that a tile uses them.
	if p.passes.measure == 0 || p.inputs > int8Span || 4*len(p.panels) > p.form.callWork/16 {
		return nil
	}
	steps := []isa.Step{
		{Kernel: p.passes.measure, Args: unsafe.Pointer(&p.quantizer), N: 1, Dst: scratch, X: x},
		{Kernel: p.passes.round, Args: unsafe.Pointer(&p.quantizer), N: 1, Dst: scratch, X: x},
	}
	for first, end := 0, p.storedCols(padded); first < end; {
		args := p.multiplier
		kernels := &p.form.kernels.multiply[p.choosePanels(&args, first, end, 0)]
		steps = append(steps, isa.Step{Kernel: kernels.row, Args: unsafe.Pointer(&args), N: 1, Dst: dst.Plus(first), X: scratch.Plus(headerLen)})
		first += args.cols
	}
	return steps
}

// Offset returns what the caller of Sums must add to each input, with wrap-around. It is 0 for a layer
// whose inputs are Symmetric and NonNegative.
func (p *Int8) Offset() int8 { return int8(p.offset) }

// Sums sets dst[i*dstStride+j] to the exact Σ q·w of row i and unit first+j, for each j below cols. The
// layer is Symmetric, with at most 32,768 inputs, and first is a multiple of 64. Weights are in -127..127, and so
// is each q, plus Offset. A row is read up to a multiple of 4 bytes, and what that padding holds does not matter.
func (p *Int8) Sums(dst []int32, dstStride int, q []int8, qStride, rows, first, cols int) {
	if p.form.split {
		panic("mat: on x86 without VNNI, Sums needs a layer whose inputs are NonNegative")
	}
	p.spanSums(dst, dstStride, q, qStride, rows, first, cols, 0)
}
