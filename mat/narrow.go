package mat

import (
	"math"

	"github.com/simdml/simdml/internal/isa"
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
		loan := scratch.Borrow()
		defer loan.Return()
		columns = loan.Value.reserve(narrowCols * padded(span))
	}
	height := max(level1/2/span, 4) &^ 3 // rows that stay in L1 while the columns pass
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

// transposeNarrow transposes rows of few columns into a dst with room for narrowCols.
// The kernel takes that many from each row for which src is long enough, and the rest go unused.
func transposeNarrow(dst, src []float32, rows, cols, dstRow, srcRow int) {
	done := min(rows, (len(src)-narrowCols)/srcRow)
	if done < narrowCols || isa.Active == isa.Go {
		done = 0
	} else {
		transpose(&copyArgs{dst: dst, src: src, rows: done, cols: narrowCols, dstRow: dstRow, srcRow: srcRow})
	}
	if done < rows {
		transposeGo(&copyArgs{dst: dst[done:], src: src[done*srcRow:], rows: rows - done, cols: cols, dstRow: dstRow, srcRow: srcRow})
	}
}

// runDots takes up to narrowSpan steps, from l on, of the sums in some rows from i on.
func (p *product) runDots(i, rows, l int, b []float32, bCol int) {
	first, firstRow, beta := p.c[i*p.cRow:], p.cRow, float32(1)
	switch {
	case l > 0:
	case p.start == startZero:
		first, firstRow = zeros[:], 0
	case p.start == startBias:
		first, firstRow = p.bias, 0
	case p.start == startScaled:
		beta = p.beta
	}
	depth, relu := min(narrowSpan, p.depth-l), p.relu
	if l+depth < p.depth {
		relu = 0
	}
	c, a := p.c[i*p.cRow:], &p.a[i*p.aRow+l]
	if rows == 1 {
		rowDots(c[:p.cols], a, &b[0], &first[0], depth, bCol, beta, relu)
		return
	}
	width := 1
	if isa.Active == isa.AVX512 {
		width = 4
	}
	for j := 0; j < p.cols; j += width {
		dots(&dotsArgs{&c[j], a, &b[j*bCol], &first[j], rows, min(width, p.cols-j), depth, p.cRow, p.aRow, bCol, firstRow, beta, floors[relu]})
	}
}

// floors holds the least result without ReLU and with it.
var floors = [2]float32{float32(math.Inf(-1)), 0}

// rowDots takes one row. A product commutes, so the columns can fill the kernel's four rows.
func rowDots(c []float32, a, b, first *float32, depth, bCol int, beta float32, relu int) {
	dots(&dotsArgs{&c[0], b, a, first, len(c), 1, depth, 1, bCol, 0, 1, beta, floors[relu]})
}
