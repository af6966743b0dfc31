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
	height := narrowRows(p.cols, span)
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

// runDots takes up to narrowSpan terms, from l on, of the sums in some rows from i on.
func (p *product) runDots(i, rows, l int, b []float32, bCol int) {
	var d dotsArgs
	var bias [narrowCols]float32
	c, a := p.c[i*p.cRow:], p.a[i*p.aRow+l:]
	d.depth, d.beta, d.floor = min(narrowSpan, p.depth-l), p.beta, floors[0]
	if l > 0 {
		d.beta = 1
	}
	if l+d.depth == p.depth {
		d.floor = floors[p.relu]
		copy(bias[:], p.bias)
	}
	if p.cols == 1 && p.cRow == 1 && rows >= dotsCols {
		// A column is also a row, of which four sums are finished at once.
		same := [dotsCols]float32{bias[0], bias[0], bias[0], bias[0]}
		d.b, d.bias, d.bCol, d.bNext, d.cNext, d.tiles = &a[0], &same[0], p.aRow, dotsCols*p.aRow, dotsCols, rows/dotsCols
		dots(&d, &c[0], &b[0], 1, dotsCols)
		if rest := rows % dotsCols; rest > 0 {
			d.b, d.tiles = &a[(rows-rest)*p.aRow], 1
			dots(&d, &c[rows-rest], &b[0], 1, rest)
		}
		return
	}
	d.cRow, d.aRow, d.bCol = p.cRow, p.aRow, bCol
	for j := 0; j < p.cols; j += dotsCols {
		cols := min(dotsCols, p.cols-j)
		d.b, d.bias = &b[j*bCol], &bias[j]
		for done, height := 0, dotsHeight(cols); done < rows; height /= 2 {
			if d.tiles = (rows - done) >> (height / 2); d.tiles > 0 { // height/2 is the logarithm of 1, 2 and 4
				d.cNext, d.aNext = height*p.cRow, height*p.aRow
				dots(&d, &c[done*p.cRow+j], &a[done*p.aRow], height, cols)
				done += d.tiles * height
			}
		}
	}
}

// floors holds the least result without ReLU and with it.
var floors = [2]float32{float32(math.Inf(-1)), 0}
