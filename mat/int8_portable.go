package mat

import (
	"math"
	"unsafe"

	"github.com/simdml/simdml/internal/quant"
)

// rowParts returns the header and the bytes of a quantised row.
func rowParts(row []float32) (*rowHeader, []int8) {
	return (*rowHeader)(unsafe.Pointer(&row[0])), viewAs[int8](row[headerLen:])
}

// quantizeGo is the portable twin of a measure kernel and a round kernel.
func (p *Int8) quantizeGo(row, x []float32) {
	header, bytes := rowParts(row)
	*header = p.measureGo(x)
	low, high := float64(p.quantizer.low-header.zero), float64(p.quantizer.high-header.zero)
	for i := range x {
		var steps float64
		if p.input.Scheme == quant.Symmetric {
			steps = float64(p.timesFactor(x, i)) * float64(header.inverse) // exact, as in a fused multiply-add
		} else {
			steps = min(max(float64(p.timesFactor(x, i)/header.scale), low), high)
		}
		rounded := int32(math.RoundToEven(steps))
		header.total += rounded
		bytes[i] = int8(rounded + header.zero + p.offset)
	}
	if p.form.split {
		header.negatives = splitSigns(bytes, len(x))
	}
}

// splitSigns spreads the first n bytes out as the split form stores them, and returns the row's negatives.
func splitSigns(bytes []int8, n int) (negatives int32) {
	clear(bytes[n:])
	for i := n - 1; i >= 0; i-- { // backwards, since each byte moves to a later place
		q, at := bytes[i], i/4*8+i%4
		bytes[i] = 0
		bytes[at], bytes[at+4] = max(q, -q), q>>7 // the shift fills the mask with the sign bit
		negatives -= int32(min(q, 0))
	}
	return negatives
}

func (p *Int8) measureGo(x []float32) (header rowHeader) {
	var low, high float32
	for i := range x {
		v := p.timesFactor(x, i)
		low, high = min(low, v), max(high, v)
	}
	extent := max(high, -low, leastMagnitude)
	switch p.input.Scheme {
	case quant.Symmetric:
		header.scale, header.inverse = float32(extent*(1.0/127)), 127/extent
	case quant.Dynamic:
		extent = high - low
		header.scale = max(extent/255, leastScale)
		header.zero = int32(math.RoundToEven(float64(-low/header.scale))) - 128
	case quant.Static:
		header.scale, header.zero = p.quantizer.scale, p.quantizer.zero
	}
	header.scale += extent - extent // NaN unless the extent is finite
	return header
}

func (p *Int8) timesFactor(x []float32, i int) float32 {
	if p.input.Factors == nil {
		return x[i]
	}
	return float32(x[i] * p.input.Factors[i])
}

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
				p.spanSums(sums[:], cols, viewAs[int8](q[i*qStride+headerLen:]), 4*qStride, n, first, cols, input)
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
