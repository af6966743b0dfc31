package elementwise

import (
	"math"

	"github.com/simdml/simdml/internal/isa"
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

func runRowWise(op Op, given *args, dst, x, y Rows, rows, cols int) {
	if op == softmax && cols <= shortRow && rows > 4 {
		softmaxShortRows(dst, x, rows, cols)
		return
	}
	var stats [2 * blockRows]float32
	a := *given
	a.stats = stats[:]
	for i, n := 0, 0; i < rows; i += n {
		n = rowsPerCall(min(rows-i, blockRows), cols)
		x, y := x.from(i, 0), y.from(i, 0)
		for k, reduction := range reductions[op] {
			reduce(reduction, &a, Rows{stats[k*blockRows:], 1}, x, y, n, cols)
		}
		if sums := stats[blockRows:][:n]; op == logSoftmax {
			Apply(Log.Forward(), sums, sums, nil, 0)
		}
		mapRows(op, &a, dst.from(i, 0), x, y, n, cols)
	}
}

// softmaxShortRows gives the bits of the usual passes, but takes exp once, on rows laid end to end.
func softmaxShortRows(dst, x Rows, rows, cols int) {
	var buffer [512]float32
	var stats [128]float32
	a := args{stats: stats[:]}
	packed, perRow := Rows{buffer[:], cols}, Rows{stats[:], 1}
	for i, n := 0, min(len(buffer)/cols, len(stats)); i < rows; i += n {
		n = min(n, rows-i)
		run(opGreatest, &a, perRow, x.from(i, 0), Rows{}, n, cols)
		run(opCentre, &a, packed, x.from(i, 0), Rows{}, n, cols)
		run(opExpOfNegative, &a, packed, packed, Rows{}, 1, n*cols)
		run(RowSum, &a, perRow, packed, Rows{}, n, cols)
		run(L1Norm, &a, dst.from(i, 0), packed, Rows{}, n, cols) // its kernel divides by the statistic
	}
}

// reduce runs a kernel that writes one value a row. It takes a long row a span at a time,
// and joins the spans in float64.
func reduce(op Op, a *args, dst, x, y Rows, rows, cols int) {
	for i, n := 0, 0; i < rows; i += n {
		n = rowsPerCall(rows-i, cols)
		if cols <= isa.Span {
			run(op, a, dst.from(i, 0), x.from(i, 0), y.from(i, 0), n, cols)
			continue
		}
		part, total := *a, 0.0
		if op != RowMax { // whose finish is the same for a part as for a row
			part.partial = 1
		}
		for j := 0; j < cols; j += isa.Span {
			var result [1]float32
			run(op, &part, Rows{Data: result[:]}, x.from(i, j), y.from(i, j), 1, min(isa.Span, cols-j))
			if j > 0 && op.takesMax() {
				total = max(total, float64(result[0]))
			} else {
				total += float64(result[0])
			}
		}
		dst.Data[i*dst.Stride] = finish(op, a, float32(total))
	}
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

func (op Op) takesMax() bool { return op == RowMax || op == opGreatest || op == opMaxAbs }
