package act

import (
	"fmt"
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// The kernels. apply.h and rows.h hold their formulas, and portable.go their twins.
const (
	opSigmoid = iota
	opTanh
	opExp
	opReLU
	opLeakyReLU
	opELU
	opSiLU
	opGELU
	opGELUTanh
	opSoftplus
	opLog

	opSigmoidGrad
	opTanhGrad
	opExpGrad
	opLeakyReLUGrad
	opELUGrad
	opSiLUGrad
	opGELUGrad
	opGELUTanhGrad
	opSoftplusGrad

	opExpBelow
	opDivide

	opMax
	opSumExp
	opSum
	opSumWeightedGrad
	opSoftmax
	opLogSoftmax
	opSoftmaxGrad
	opLogSoftmaxGrad
	opSpread

	//lint:ignore U1000 apply.h sizes its jump table by it
	opCount
)

// args is one call of a kernel: n elements or, from opMax on, rows of n.
type args struct {
	op             int
	dst, src, grad *float32
	n              int
	alpha          float32
	rows           int
	maxes, sums    *float32
}

func fits(dst, input []float32) bool {
	return len(dst) == len(input) && !mem.Shifted(dst, input)
}

func panicMisfit(dst, src, grad []float32) {
	for _, input := range [...][]float32{src, grad} {
		if len(input) != len(dst) {
			panic(fmt.Sprintf("act: dst has %d values and an input has %d", len(dst), len(input)))
		}
	}
	panic("act: dst overlaps an input without being it")
}

// each runs an element-wise kernel on src alone. Its first branch is all that a
// small layer pays, so it is kept short.
func each(op int, dst, src []float32, alpha float32) {
	if len(dst) > isa.Span || !fits(dst, src) {
		eachWithGrad(op, dst, src, src, alpha)
		return
	}
	x := unsafe.SliceData(src)
	apply(&args{op, unsafe.SliceData(dst), x, x, len(dst), alpha, 0, nil, nil})
}

func eachWithGrad(op int, dst, src, grad []float32, alpha float32) {
	if !fits(dst, src) || !fits(dst, grad) {
		panicMisfit(dst, src, grad)
	}
	for i := 0; i < len(dst); i += isa.Span {
		apply(&args{op, &dst[i], &src[i], &grad[i], min(isa.Span, len(dst)-i), alpha, 0, nil, nil})
	}
}

func (a *args) slice(first *float32) []float32 { return unsafe.Slice(first, a.n*max(a.rows, 1)) }
