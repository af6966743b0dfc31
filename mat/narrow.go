package mat

import (
	"math"
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// runNarrow takes a product of few columns, with the kernel that runs along each sum.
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
	for l, height := 0, narrowRows(p.cols, span); l < p.depth; l += span {
		b, bCol := p.b[l*p.bStep:], p.bCol
		if columns != nil {
			rows, done := min(span, p.depth-l), 0
			if isa.Active != isa.Go && rows >= pieceRows()+2 {
				done = rows - 2 // the kernel takes whole pieces, whose extra columns must not lie past the end of b
				transpose(&copyArgs{columns, b, done, mem.RoundUp(p.cols, pieceCols), padded(span), p.bStep, 0})
			}
			transposeGo(&copyArgs{columns[done:], b[done*p.bStep:], rows - done, p.cols, padded(span), p.bStep, 0})
			b, bCol = columns, padded(span)
		}
		for i := 0; i < p.rows; i += height {
			p.runDots(i, min(height, p.rows-i), l, b, bCol)
		}
	}
}

// runDots takes up to narrowSpan terms, from l on, of the sums in some rows from i on.
func (p *product) runDots(i, rows, l int, b []float32, bCol int) {
	var d dotsArgs
	bias := zeros[:narrowCols]
	c, a := p.c[i*p.cRow:], p.a[i*p.aRow+l:]
	d.depth, d.beta, d.floor = min(narrowSpan, p.depth-l), p.beta, floors[0]
	if l > 0 {
		d.beta = 1
	}
	if l+d.depth == p.depth {
		d.floor = floors[p.relu]
		if p.packed {
			bias = p.bias
		} else if p.bias != nil { // the kernel reads whole quarters
			bias = make([]float32, narrowCols)
			copy(bias, p.bias)
		}
	}
	if p.cols == 1 && p.cRow == 1 {
		// A column is also a row, of which four sums are finished at once.
		same := [dotsCols]float32{bias[0], bias[0], bias[0], bias[0]}
		d.b, d.bias, d.bCol, d.rows, d.cols, d.height = &a[0], &same[0], p.aRow, 1, rows, 1
		dots(&d, &c[0], &b[0])
		return
	}
	d.b, d.bias, d.biasStep, d.cols = &b[0], &bias[0], dotsCols, p.cols
	d.cRow, d.aRow, d.bCol = p.cRow, p.aRow, bCol
	for done, height := 0, dotsHeight(p.cols); done < rows; done, height = done+d.rows, height/2 {
		if rows-done == 3 && done > 0 && d.beta == 0 {
			done, height = done-1, 4 // one tile that repeats a row is faster than two low ones
		}
		if d.rows, d.height = (rows-done)&^(height-1), height; d.rows > 0 {
			dots(&d, &c[done*p.cRow], &a[done*p.aRow])
		}
	}
}

// floors holds the least result without ReLU and with it.
var floors = [2]float32{float32(math.Inf(-1)), 0}

// dotsArgs are the arguments of dots.h.
type dotsArgs struct {
	b, bias                   *float32
	rows, cols, depth, height int
	cRow, aRow, bCol          int
	biasStep                  int // from four columns to the next: 4, or 0 if they share their values
	beta, floor               float32
}

// dotsGo is the portable twin of dots.h.
func dotsGo(d *dotsArgs, dst, x *float32) {
	at := func(first *float32, i int) *float32 { return &unsafe.Slice(first, i+1)[i] }
	for i := range d.rows {
		for j := range d.cols {
			c, sum := at(dst, i*d.cRow+j), dotGo(unsafe.Slice(at(x, i*d.aRow), d.depth), unsafe.Slice(at(d.b, j*d.bCol), d.depth))
			if d.beta != 0 {
				sum += float32(d.beta * *c)
			}
			*c = max(sum+*at(d.bias, j/dotsCols*d.biasStep+j%dotsCols), d.floor)
		}
	}
}
