package act

import (
	"fmt"
	"unsafe"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

func forward(a elementwise.Activation, dst, src []float32, alpha float32) {
	if !fits(dst, src) {
		panicMisfit(dst, src, src)
	}
	if kernel, args := elementwise.Quick(a.Forward(), len(dst)); kernel != 0 && alpha == 0 {
		isa.Call(kernel, args, unsafe.SliceData(dst), unsafe.SliceData(src), nil, len(dst))
		return
	}
	elementwise.Apply(a.Forward(), dst, src, nil, alpha)
}

func backward(a elementwise.Activation, dst, grad, src []float32, alpha float32) {
	if !fits(dst, src) || !fits(dst, grad) {
		panicMisfit(dst, src, grad)
	}
	if kernel, args := elementwise.Quick(a.Backward(), len(dst)); kernel != 0 && alpha == 0 {
		isa.Call(kernel, args, unsafe.SliceData(dst), unsafe.SliceData(src), unsafe.SliceData(grad), len(dst))
		return
	}
	elementwise.Apply(a.Backward(), dst, src, grad, alpha)
}

func eachRow(op elementwise.Op, dst, src, grad []float32, cols int) {
	if !fits(dst, src) || !fits(dst, grad) {
		panicMisfit(dst, src, grad)
	}
	rows := min(len(dst), 1)
	if cols != len(dst) {
		if cols < 1 || len(dst)%cols != 0 {
			panic(fmt.Sprintf("act: %d values are not rows of %d", len(dst), cols))
		}
		rows = len(dst) / cols
	}
	elementwise.ApplyRows(op, dst, src, grad, rows, cols)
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
