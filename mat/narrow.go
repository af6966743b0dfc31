package mat

import (
	"math"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// runNarrow takes a product of few columns, with the kernels that run along each sum.
func (p *product) runNarrow() {
	if p.term == termSquare {
		for i := range p.rows {
			for j := range p.cols {
				p.c[i*p.cRow+j] = SquaredDistance(p.a[i*p.aRow:][:p.depth], p.b[j*p.bCol:][:p.depth])
			}
		}
		return
	}
	var columns []float32 // of one span of b, if they must be brought together
	span := min(p.depth, narrowSpan)
	if p.bStep != 1 {
		item := scratch.Acquire()
		defer item.Release()
		columns = item.Value.reserve(group * padded(span))
	}
	height := narrowSpan / padded(span) * group // bounds the length of a call
	for l := 0; l < p.depth; l += span {
		b, bCol := p.b[l*p.bStep:], p.bCol
		if columns != nil {
			transposeNarrow(columns, b, min(span, p.depth-l), p.cols, padded(span), p.bStep)
			b, bCol = columns, padded(span)
		}
		for i := 0; i < p.rows; i += height {
			p.runDots(i, min(height, p.rows-i), l, b, bCol)
		}
	}
}

// transposeNarrow transposes rows of few columns into a dst with room for a group. The kernel takes
// whole pieces from each row for which src is long enough, and the columns too many go unused.
func transposeNarrow(dst, src []float32, rows, cols, dstRow, srcRow int) {
	taken, done := mem.RoundUp(cols, pieceCols), rows
	for done > 0 && (done-1)*srcRow+taken > len(src) {
		done--
	}
	if done < pieceRows() || isa.Active == isa.Go {
		done = 0
	} else {
		transpose(&copyArgs{dst: dst, src: src, rows: done, cols: taken, dstRow: dstRow, srcRow: srcRow})
	}
	if done < rows {
		transposeGo(&copyArgs{dst: dst[done:], src: src[done*srcRow:], rows: rows - done, cols: cols, dstRow: dstRow, srcRow: srcRow})
	}
}

// runDots takes up to narrowSpan steps, from l on, of the sums in some rows from i on.
func (p *product) runDots(i, rows, l int, b []float32, bCol int) {
	var d dotsArgs
	d.c, d.a, d.b = &p.c[i*p.cRow], &p.a[i*p.aRow+l], &b[0]
	d.rows, d.cols, d.depth, d.height = rows, p.cols, min(narrowSpan, p.depth-l), dotsHeight(p.cols)
	d.cRow, d.aRow, d.bCol = p.cRow, p.aRow, bCol
	d.first, d.firstRow, d.firstCol, d.beta, d.floor = d.c, p.cRow, 1, 1, floors[p.relu]
	switch {
	case l > 0:
	case p.start == startZero:
		d.first, d.firstRow = &zeros[0], 0
	case p.start == startBias:
		d.first, d.firstRow = &p.bias[0], 0
	case p.start == startScaled:
		d.beta = p.beta
	}
	if l+d.depth < p.depth {
		d.floor = floors[0]
	}
	if p.cols == 1 && p.cRow == 1 {
		// A column is also a row, of which four sums are finished at once.
		d.a, d.b, d.rows, d.cols, d.bCol = d.b, d.a, 1, rows, p.aRow
		if d.firstRow == 0 {
			same := [4]float32{*d.first, *d.first, *d.first, *d.first}
			d.first, d.firstCol = &same[0], 0
		}
	}
	dots(&d)
}

// floors holds the least result without ReLU and with it.
var floors = [2]float32{float32(math.Inf(-1)), 0}
