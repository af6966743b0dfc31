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
	dstRow, qRow int // strides in bytes
	phases       int // which of the phases below follow the sums
	prefetchStep int // the bytes by which a tile moves its prefetches on, for each four quads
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
	p.multiply(p.form, &args, dst, viewAs[int8](q[headerLen:]), rows, 0, p.storedCols(padded), 0, next)
}

// Offset returns what the caller of Sums must add to each input, with wrap-around. It is 0 for a layer
// whose inputs are Symmetric and NonNegative.
func (p *Int8) Offset() int8 { return int8(p.offset) }

// Sums sets dst[i*dstStride+j] to the exact Σ q·w of row i and unit first+j, for each j below cols. The
// layer is Symmetric, with at most 32,768 inputs, and first is a multiple of 64. Weights are in -127..127, and so
// is each q, plus Offset. A row is read up to a multiple of 4 bytes, and what that padding holds does not matter.
func (p *Int8) Sums(dst []int32, dstStride int, q []int8, qStride, rows, first, cols int) {
	form := p.form
	if form.split { // the two forms lay out their weights alike
		form = &formAVX2Signed
	}
	p.spanSums(form, dst, dstStride, q, qStride, rows, first, cols, 0)
}

// spanSums is Sums over the span that begins at the given input.
func (p *Int8) spanSums(form *int8Form, dst []int32, dstStride int, q []int8, qStride, rows, first, cols, input int) {
	quads := form.quads(min(int8Span, p.inputs-input))
	if form.kernels != nil {
		args := multiplyArgs{quads: quads, dstRow: 4 * dstStride, qRow: qStride}
		p.multiply(form, &args, viewAs[float32](dst), q[form.rowBytes(input):], rows, first, first+cols, startLine(input), nil)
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
		left &^= width - 1
	}
	args.panel, args.panelBytes = &p.panels[first*p.lines+line*width], 4*width*p.lines
	args.cols = min(left, end-first)
	return width/int8Align - 1
}

// multiply is the loop nest around the kernels. Column first goes to the start of dst.
func (p *Int8) multiply(form *int8Form, args *multiplyArgs, dst []float32, q []int8, rows, first, end, line int, next []float32) {
	dstStride := args.dstRow / 4
	for i := 0; i < rows; i += p.blockRows {
		n := min(p.blockRows, rows-i)
		tiled := n / tileRows * tileRows
		for j := first; j < end; j += args.cols {
			kernels := &form.kernels.multiply[p.choosePanels(args, j, min(end, j+p.callCols), line)]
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

// mulInSpans adds the sums of the spans in int64, and does the phases in Go. It serves portable
// Go, and layers with so many inputs that an int32 could overflow.
func (p *Int8) mulInSpans(dst []float32, dstStride int, q []float32, rows int) {
	var sums [tileRows * maxPanelCols]int32
	var totals [tileRows * maxPanelCols]int64
	width, qStride := p.form.panelCols, p.quantizedLen()
	for first := 0; first < p.units; first += width {
		cols := min(width, p.units-first)
		for i := 0; i < rows; i += tileRows {
			n := min(tileRows, rows-i)
			clear(totals[:n*cols])
			for input := 0; input < p.inputs; input += int8Span {
				p.spanSums(p.form, sums[:], cols, viewAs[int8](q[i*qStride+headerLen:]), 4*qStride, n, first, cols, input)
				for j, sum := range sums[:n*cols] {
					totals[j] += int64(sum)
				}
			}
			for r := range n {
				header, _ := rowParts(q[(i+r)*qStride:])
				p.finishGo(dst[(i+r)*dstStride+first:][:cols], totals[r*cols:], header, first)
			}
		}
	}
}

// finishGo is the portable twin of the phases, for one row of the panel that begins at column first.
func (p *Int8) finishGo(dst []float32, sums []int64, row *rowHeader, first int) {
	for j := 0; j < len(dst) && p.form.split; j++ {
		sums[j] += int64(row.negatives)
	}
	if p.hasZeros {
		totals, zeros := p.line(first, p.scaleLine+lineTotal), p.line(first, p.scaleLine+lineZero)
		for j := range dst {
			sums[j] -= int64(row.zero)*int64(totals[j]) + int64(row.total)*int64(zeros[j])
		}
	}
	scales, bias := p.floatLine(first, lineScale), p.floatLine(first, lineBias)
	for j := range dst {
		// Some architectures would round twice on the way from int64 to float32. A float64 holds any sum.
		dst[j] = float32(float32(float64(sums[j]))*float32(row.scale*scales[j])) + bias[j]
		if p.relu {
			dst[j] = max(dst[j], 0)
		}
	}
}

// panelSumsGo is the portable twin of the kernels' inner loop.
func panelSumsGo(q, weights []int8) (sums [int8Align]int32) {
	for ; len(q) >= 4; q, weights = q[4:], weights[4*int8Align:] {
		q0, q1, q2, q3 := int32(q[0]), int32(q[1]), int32(q[2]), int32(q[3])
		line := (*[4 * int8Align]int8)(weights)
		for j := range sums {
			sums[j] += q0*int32(line[4*j]) + q1*int32(line[4*j+1]) + q2*int32(line[4*j+2]) + q3*int32(line[4*j+3])
		}
	}
	return sums
}
