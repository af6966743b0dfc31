package elementwise

import (
	"math"
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

const (
	blockRows = 32 // the most rows that go through each pass together, so that their waits overlap
	shortRow  = 48 // up to this length, rows leave many lanes empty unless they are taken end to end

	softmax        = firstActivation + 2*Op(Softmax)
	softmaxGrad    = softmax + 1
	logSoftmax     = firstActivation + 2*Op(LogSoftmax)
	logSoftmaxGrad = logSoftmax + 1
)

// reductions lists the passes that come before a row-wise operation's own kernel. Each leaves one statistic a row.
var reductions = [opCount][]Op{
	softmax:        {opGreatest, opSumExp},
	logSoftmax:     {opGreatest, opSumExp}, // and then the logarithm of the sum
	softmaxGrad:    {opSumProducts},
	logSoftmaxGrad: {opSumY},
	LayerNorm:      {opMean, opInverseDeviation},
	opStandardize:  {opMean, opInverseDeviation},
	L1Norm:         {opL1},
	L2Norm:         {opL2},
	MaxNorm:        {opMaxAbs},
}

// ApplyRows is Apply for a row-wise activation, on rows that lie end to end.
func ApplyRows(op Op, dst, x, y []float32, rows, cols int) {
	if kernel, _ := Quick(op, cols); kernel != 0 && rows == 1 {
		if op == softmax {
			call(opSoftmaxOfRow, &plainApply, first(dst), first(x), nil, cols)
			return
		}
		var steps [4]isa.Step
		list := appendSteps(steps[:0], op, &plainApply, isa.Operand{Base: isa.Output}, isa.Operand{Base: isa.Input}, isa.Operand{Base: isa.Scratch}, cols)
		isa.Run(list, first(dst), first(x), first(y))
		return
	}
	(&Call{Op: op, Cols: cols}).runRowWise(Rows{dst, cols}, Rows{x, cols}, Rows{y, cols}, rows, minNormal)
}

func (c *Call) runRowWise(dst, x, y Rows, rows int, threshold float32) {
	op, cols := c.kernel(), c.Cols
	if op == softmax && cols <= shortRow && rows > 4 && isa.Active != isa.Go {
		softmaxShortRows(dst, x, rows, cols)
		return
	}
	var stats [2 * blockRows]float32
	a := args{resultStep: 4, z: c.B, stats: stats[:], width: float64(cols), alpha: c.Alpha, threshold: threshold}
	if op == RowSum || op == RowMax {
		a.resultStep = 4 * dst.Stride
	}
	for i, n := 0, 0; i < rows; i += n {
		out, x0, y0 := dst.from(i, 0), x.from(i, 0), y.from(i, 0)
		if n = 1; isa.Active == isa.Go {
			rowGo(op, &a, out, x0[:cols], y0)
			continue
		}
		n = rowsPerCall(min(rows-i, blockRows), cols)
		a.setRows(n, cols, dst.Stride, x.Stride, y.Stride)
		if op == RowSum || op == RowMax {
			reduce(op, &a, &out[0], x0, y0, cols)
			continue
		}
		for k, reduction := range reductions[op] {
			reduce(reduction, &a, &stats[k*blockRows], x0, y0, cols)
		}
		if op == logSoftmax {
			call(opLogOfSum, &plainApply, &stats[blockRows], &stats[blockRows], nil, n)
		}
		if cols <= isa.Span {
			call(op, &a, first(out), first(x0), first(y0), cols)
		} else {
			mapPieces(op, &a, Rows{Data: out}, Rows{Data: x0}, Rows{Data: y0}, 1, cols)
		}
	}
}

// softmaxShortRows gives the bits of the usual passes. It lays the rows end to end, and spreads each
// row's max and then its sum along the row, so that exp and the division fill whole vectors.
func softmaxShortRows(dst, x Rows, rows, cols int) {
	const room = isa.SpillBytes / 4 / 2 // for each of two buffers
	values, spread := isa.Operand{Base: isa.Spill}, isa.Operand{Base: isa.Spill}.Plus(room)
	var flat, in, byRow, out args
	var steps [5]isa.Step
	table := kernels[isa.Active]
	steps[0] = isa.Step{Kernel: table[Copy], Args: unsafe.Pointer(&in), Dst: values, X: isa.Operand{Base: isa.Input}}
	steps[1] = isa.Step{Kernel: table[opSpreadMax], Args: unsafe.Pointer(&byRow), N: cols, Dst: spread, X: values}
	steps[2] = isa.Step{Kernel: table[opExpBelow], Args: unsafe.Pointer(&flat), Dst: values, X: values, Y: spread}
	steps[3] = isa.Step{Kernel: table[opSpreadSum], Args: unsafe.Pointer(&byRow), N: cols, Dst: spread, X: values}
	steps[4] = isa.Step{Kernel: table[opShare], Args: unsafe.Pointer(&out), Dst: isa.Operand{Base: isa.Output}, X: values, Y: spread}
	for i, n := 0, (room-mem.Line)/cols; i < rows; i += n {
		n = min(n, rows-i)
		byRow.moreRows, steps[2].N = n-1, n*cols
		steps[0].N, steps[4].N = in.join(n, cols, cols, x.Stride, cols), out.join(n, cols, dst.Stride, cols, cols)
		isa.Run(steps[:], &dst.Data[i*dst.Stride], &x.Data[i*x.Stride], nil)
	}
}

// join is setRows, except that it makes one long row of rows that have no gaps. It returns the length of a row.
func (a *args) join(rows, cols, dstStride, xStride, yStride int) int {
	if dstStride == cols && xStride == cols && yStride == cols {
		return rows * cols
	}
	a.setRows(rows, cols, dstStride, xStride, yStride)
	return cols
}

// reduce runs a kernel that writes one value a row. A long row comes alone, and goes a span
// at a time, with the spans joined in float64.
func reduce(op Op, a *args, dst *float32, x, y []float32, cols int) {
	if cols <= isa.Span {
		call(op, a, dst, first(x), first(y), cols)
		return
	}
	piece, total := *a, 0.0
	if op != RowMax { // whose finish is the same for a span as for a row
		piece.partial = 1
	}
	for j := 0; j < cols; j += isa.Span {
		call(op, &piece, dst, &x[j], first(skip(y, j)), min(isa.Span, cols-j))
		if j > 0 && (op == RowMax || op == opGreatest || op == opMaxAbs) {
			total = max(total, float64(*dst))
		} else {
			total += float64(*dst)
		}
	}
	*dst = finish(op, a, float32(total))
}

// finish turns a row's sum into its statistic.
func finish(op Op, a *args, sum float32) float32 {
	switch op {
	case opMean:
		return float32(float64(sum) / a.width)
	case opInverseDeviation:
		return float32(1 / math.Sqrt(float64(sum)/a.width+float64(a.alpha)))
	case opL1, opL2, opMaxAbs:
		if op == opL2 {
			sum = float32(math.Sqrt(float64(sum)))
		}
		if sum = max(sum, a.alpha); sum < minNormal {
			return 1
		}
	}
	return sum
}
