package act

import (
	"fmt"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

const (
	blockRows = 32 // the most rows that go through each pass together
	shortRow  = 48 // up to this length, rows leave many lanes empty unless they are taken end to end
)

// eachRow runs the passes that end with the given kernel.
func eachRow(op int, dst, src, grad []float32, cols int) {
	if !fits(dst, src) || !fits(dst, grad) {
		panicMisfit(dst, src, grad)
	}
	switch {
	case cols != len(dst) && (cols < 1 || len(dst)%cols != 0):
		panic(fmt.Sprintf("act: %d values are not rows of %d", len(dst), cols))
	case len(dst) == 0:
	case op == opSoftmax && cols == len(dst) && cols <= isa.Span: // a prediction, which notices any overhead
		var greatest, sum float32
		a := args{opMax, &dst[0], &src[0], &src[0], cols, 0, 1, &greatest, &sum}
		for _, a.op = range [...]int{opMax, opSumExp, opSoftmax} {
			apply(&a)
		}
	case op == opSoftmax && cols <= shortRow && len(dst) > 4*cols:
		softmaxShortRows(dst, src, cols)
	default:
		eachBlock(op, dst, src, grad, cols)
	}
}

// softmaxShortRows gives the bits that eachBlock would. It spreads each row's
// max, and then its sum, along the row, so that exp and the division fill whole vectors.
func softmaxShortRows(dst, src []float32, cols int) {
	const size = blockRows * mem.Line
	var perRow [size / 4]float32
	var spread [size + mem.Line]float32
	for rows := min(size/cols, len(perRow)); len(dst) > 0; dst, src = dst[rows*cols:], src[rows*cols:] {
		if len(dst) < rows*cols {
			rows = len(dst) / cols
		}
		byRow := args{opMax, &spread[0], &src[0], &dst[0], cols, 0, rows, &perRow[0], &perRow[0]}
		flat := args{opExpBelow, &dst[0], &src[0], &spread[0], rows * cols, 0, 0, nil, nil}
		for range 2 { // dst = exp(src - max), and then dst /= sum
			apply(&byRow)
			byRow.op = opSpread
			apply(&byRow)
			apply(&flat)
			byRow.op, flat.op, flat.src = opSum, opDivide, &dst[0]
		}
	}
}

func eachBlock(op int, dst, src, grad []float32, cols int) {
	var maxes, sums [blockRows]float32
	a := args{maxes: &maxes[0], sums: &sums[0]}
	for len(dst) > 0 {
		a.rows = 1
		if cols < len(dst) {
			a.rows = max(min(len(dst), isa.Span, blockRows*min(cols, isa.Span))/cols, 1)
		}
		switch op {
		case opSoftmaxGrad:
			a.pass(opSumWeightedGrad, dst, src, grad, cols)
		case opLogSoftmaxGrad:
			a.pass(opSum, dst, src, grad, cols)
		default:
			a.pass(opMax, dst, src, grad, cols)
			a.pass(opSumExp, dst, src, grad, cols)
		}
		if op == opLogSoftmax {
			apply(&args{op: opLog, dst: &sums[0], src: &sums[0], grad: &sums[0], n: a.rows})
		}
		a.pass(op, dst, src, grad, cols)
		dst, src, grad = dst[a.rows*cols:], src[a.rows*cols:], grad[a.rows*cols:]
	}
}

// pass runs one kernel over a block of rows, or over one long row a span at a time.
func (a *args) pass(op int, dst, src, grad []float32, cols int) {
	greatest, sum := values[minusInfinity], 0.0
	for i := 0; i < cols; i += isa.Span {
		apply(&args{op, &dst[i], &src[i], &grad[i], min(isa.Span, cols-i), 0, a.rows, a.maxes, a.sums})
		if cols <= isa.Span {
			return
		}
		greatest, sum = max(greatest, *a.maxes), sum+float64(*a.sums)
	}
	if op == opMax {
		*a.maxes = greatest
	} else if op < opSoftmax {
		*a.sums = float32(sum)
	}
}
