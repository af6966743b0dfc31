package mat

import (
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/quant"
)

// rowHeader begins a quantised row. A byte for each input follows it: q plus the layer's offset. The split form
// stores two bytes for each.
type rowHeader struct {
	scale   float32 // NaN if an input is not finite
	inverse float32 // what Symmetric multiplies by
	zero    int32   // the zero point; like q, it has 128 subtracted if the scheme is unsigned
	total   int32   // Σ (q-zero), which only layers with zero points use

	negatives int32 // Σ |q| over the negative q, which only the split form uses
	_         [3]int32
}

const headerLen = int(unsafe.Sizeof(rowHeader{}) / 4)

// quantizeArgs is what the kernels of int8_quantize.h read.
type quantizeArgs struct {
	cols       int
	xRow, qRow int      // strides in bytes
	factors    *float32 // padded to whole vectors
	offset     int32

	scale     float32 // for Static
	zero      int32   // for Static
	low, high int32   // the range of q
}

const (
	// A row's magnitude counts as at least leastMagnitude, so that 127 divided by it is finite.
	leastMagnitude = 0x1p-119
	leastScale     = 0x1p-126
	// quantizeBlock values stay in L1 between the pass that measures them and the pass that rounds them.
	quantizeBlock = 4096
	// maxAssemblyInputs bounds the length of a call that takes a single row.
	maxAssemblyInputs = 1 << 19
)

// quantizeConstants are the numbers that the kernels read from int8Constants.
type quantizeConstants struct {
	lowBytes, interleaveHalves   [8]int32 // for AVX2
	signBit, magnitudeBits       uint32
	leastMagnitude, leastScale   float32
	levels, step, unsignedLevels float32
	rounder, rounderPlus128      float32
}

//lint:ignore U1000 the assembly reads it
var int8Constants = quantizeConstants{
	lowBytes: [8]int32{255, 255, 255, 255, 255, 255, 255, 255}, interleaveHalves: [8]int32{0, 4, 1, 5, 2, 6, 3, 7},
	signBit: 1 << 31, magnitudeBits: 1<<31 - 1,
	leastMagnitude: leastMagnitude, leastScale: leastScale,
	levels: 127, step: 1.0 / 127, unsignedLevels: 255,
	rounder: 0x1.8p23, rounderPlus128: 0x1.8p23 + 128,
}

func (p *Int8) prepareQuantizer() {
	in := &p.input
	p.quantizer = quantizeArgs{cols: p.inputs, offset: p.offset, low: -128, high: 127}
	p.quantizer.qRow = 4*headerLen + p.form.rowBytes(mem.RoundUp(p.inputs, int8Align))
	kernels := 2 * in.Scheme
	if in.Factors != nil {
		p.quantizer.factors = &in.Factors[0]
		kernels++
	}
	if in.Scheme == quant.Static {
		var shift int32
		if max(in.Max, in.Zero) > 127 {
			shift = 128
		}
		q := &p.quantizer
		q.scale, q.zero, q.low, q.high = in.Scale, in.Zero-shift, in.Min-shift, in.Max-shift
	}
	if p.quantizesInAssembly() {
		p.passes, p.passRows = p.form.kernels.passes[kernels], max(quantizeBlock/p.inputs, 1)
	}
}

// quantizedLen returns the number of float32 values that a quantised row takes up.
func (p *Int8) quantizedLen() int { return p.quantizer.qRow / 4 }

// quantize rounds rows of x, and writes them to q one after another.
func (p *Int8) quantize(q, x []float32, xStride, rows int) {
	qStride := p.quantizedLen()
	if p.passes.measure == 0 {
		for i := range rows {
			p.quantizeGo(q[i*qStride:][:qStride], x[i*xStride:][:p.inputs])
		}
		return
	}
	args := p.quantizer
	args.xRow = 4 * xStride
	for i := 0; i < rows; i += p.passRows {
		n := min(p.passRows, rows-i)
		isa.Call(p.passes.measure, unsafe.Pointer(&args), &q[i*qStride], &x[i*xStride], nil, n)
		isa.Call(p.passes.round, unsafe.Pointer(&args), &q[i*qStride], &x[i*xStride], nil, n)
	}
}

func (p *Int8) quantizesInAssembly() bool {
	// Weights with zero points need the row's total. Only roundAffine finds that, and
	// it counts the zeros that pad the row, so the clamp must leave those at zero.
	q := &p.quantizer
	hasTotal := p.input.Scheme != quant.Symmetric && q.low <= q.zero && q.zero <= q.high
	return p.form.kernels != nil && p.inputs <= maxAssemblyInputs && (hasTotal || !p.hasWeightZeros)
}
