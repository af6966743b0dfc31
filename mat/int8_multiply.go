package mat

import (
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// multiplyArgs is what the kernels of int8_multiply.h read.
type multiplyArgs struct {
	panel        *int32 // the start line of the first panel
	panelBytes   int
	cols, quads  int
	dstRow, qRow int  // strides in bytes
	phases       int  // which of the phases below follow the sums
	smallGroups  bool // no group of weights exceeds quant.GroupLimit
	prefetchStep int  // the bytes by which a tile moves its prefetches on, for each four quads
}

const (
	phaseRowZero    = 1 << iota // take the inputs' zero point out
	phaseColumnZero             // and the weights'
	phaseScale                  // convert to float32, scale, and add the bias
	phaseReLU
)

// mulQuantized is Mul for rows that are already rounded. It prefetches as many rows of next.
func (p *Int8) mulQuantized(dst []float32, dstStride int, q []float32, rows int, padded bool, next []float32) {
	if p.form.kernels == nil || p.inputs > int8Span {
		p.mulInSpans(dst, dstStride, q, rows)
		return
	}
	args := p.multiplier
	args.dstRow = 4 * dstStride
	p.multiply(&args, dst, viewAs[int8](q[headerLen:]), rows, 0, p.storedCols(padded), 0, next)
}

// spanSums is Sums over the span that begins at the given input.
func (p *Int8) spanSums(dst []int32, dstStride int, q []int8, qStride, rows, first, cols, input int) {
	quads := p.form.quads(min(int8Span, p.inputs-input))
	if p.form.kernels != nil {
		args := multiplyArgs{quads: quads, dstRow: 4 * dstStride, qRow: qStride}
		p.multiply(&args, viewAs[float32](dst), q[p.form.rowBytes(input):], rows, first, first+cols, startLine(input), nil)
		return
	}
	for j := 0; j < cols; j += int8Align {
		weights := viewAs[int8](p.panels[(first+j)*p.lines+weightLine(input)*int8Align:])
		for i := range rows {
			sums := panelSumsGo(q[i*qStride+input:][:4*quads], weights)
			copy(dst[i*dstStride+j:i*dstStride+cols], sums[:])
		}
	}
}

func (p *Int8) storedCols(padded bool) int {
	if padded {
		return mem.RoundUp(p.units, int8Align)
	}
	return p.units
}

func (p *Int8) prepareMultiplier() {
	args := &p.multiplier
	*args = multiplyArgs{quads: p.form.quads(p.inputs), qRow: p.quantizer.qRow, phases: phaseScale}
	if p.hasZeros {
		args.phases |= phaseRowZero
	}
	if p.hasWeightZeros {
		args.phases |= phaseColumnZero
	}
	if p.relu {
		args.phases |= phaseReLU
	}
}

// choosePanels points args at the given line of as many panels as have one width, from column
// first up to at most column end, and returns the index of the kernels for that width.
func (p *Int8) choosePanels(args *multiplyArgs, first, end, line int) int {
	left := mem.RoundUp(p.units, int8Align) - first
	width := min(p.form.panelCols, left)
	if left > width {
		left &^= width - 1 // rounds down to whole panels, whose width is a power of two
	}
	args.panel, args.panelBytes = &p.panels[first*p.lines+line*width], 4*width*p.lines
	args.cols = min(left, end-first)
	return width/int8Align - 1
}

// multiply is the loop nest around the kernels. Column first goes to the start of dst.
func (p *Int8) multiply(args *multiplyArgs, dst []float32, q []int8, rows, first, end, line int, next []float32) {
	dstStride := args.dstRow / 4
	for i := 0; i < rows; i += p.blockRows {
		n := min(p.blockRows, rows-i)
		tiled := n / tileRows * tileRows
		for j := first; j < end; j += args.cols {
			kernels := &p.form.kernels.multiply[p.choosePanels(args, j, min(end, j+p.callCols), line)]
			if tiled > 0 {
				ahead := asFloat(&q[0]) // to prefetch nothing new
				if next != nil {
					ahead = p.planPrefetch(args, next, j, tiled)
				}
				isa.Call(kernels.tile, unsafe.Pointer(args), &dst[i*dstStride+j-first], asFloat(&q[i*args.qRow]), ahead, tiled)
			}
			if rest := i + tiled; n > tiled {
				isa.Call(kernels.row, unsafe.Pointer(args), &dst[rest*dstStride+j-first], asFloat(&q[rest*args.qRow]), nil, n-tiled)
			}
		}
	}
}

// planPrefetch shares the next rows out among the panels, and returns where the share of column j begins.
func (p *Int8) planPrefetch(args *multiplyArgs, next []float32, j, rows int) *float32 {
	// Four quads of a tile stand for four cache lines of float32 values, of which it can ask for two.
	panels := (p.units + p.form.panelCols - 1) / p.form.panelCols
	args.prefetchStep = min(4*64/panels, 2*64)
	return &next[min(j/p.form.panelCols*(rows*p.inputs/panels), len(next)-1)]
}

func asFloat(q *int8) *float32 { return (*float32)(unsafe.Pointer(q)) }
