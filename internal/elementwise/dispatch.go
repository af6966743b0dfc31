package elementwise

import (
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// kernelTable holds the kernel of each Op on one instruction set. kernels.h fills it in.
type kernelTable [opCount]isa.Kernel

var (
	kernelsNEON, kernelsAVX2, kernelsAVX512 kernelTable

	kernels = [...]*kernelTable{isa.NEON: &kernelsNEON, isa.AVX2: &kernelsAVX2, isa.AVX512: &kernelsAVX512}
)

// args is what a kernel needs beside dst, x, y and the length of a row. The zero value is one row.
type args struct {
	moreRows           int
	dstGap, xGap, yGap int // bytes from the end of a row to the start of the next
	resultStep         int // bytes from one result of a reduction to the next

	z      []float32 // a third operand, which is the same for every row
	stats  []float32 // one value a row, and a second one blockRows further on
	update *Update

	width   float64 // of the whole row
	partial int     // 1 if a reduction has only a part of the row, and so must not finish its result

	alpha     float32
	threshold float32 // a gradient, or dropout's hash, that is below this gives 0
}

func (a *args) setRows(rows, cols, dstStride, xStride, yStride int) {
	a.moreRows, a.dstGap, a.xGap, a.yGap = rows-1, 4*(dstStride-cols), 4*(xStride-cols), 4*(yStride-cols)
}

func call(op Op, a *args, dst, x, y *float32, cols int) {
	isa.Call(kernels[isa.Active][op], unsafe.Pointer(a), dst, x, y, cols)
}

// first is the address of an operand, which may be empty.
func first(values []float32) *float32 { return unsafe.SliceData(values) }

// Apply runs an element-wise operation on slices of one length.
func Apply(op Op, dst, x, y []float32, alpha float32) {
	a := args{alpha: alpha, threshold: minNormal}
	if kernel, _ := Quick(op, len(dst)); kernel != 0 {
		isa.Call(kernel, unsafe.Pointer(&a), first(dst), first(x), first(y), len(dst))
		return
	}
	mapRows(op, &a, Rows{Data: dst}, Rows{Data: x}, Rows{Data: y}, 1, len(dst))
}

// Quick returns what one isa.Call needs to do the work of Apply on n values with an alpha of 0, or 0 if it cannot.
// It is inlined, and so spares a short slice a third of its time.
func Quick(op Op, n int) (kernel isa.Kernel, arguments unsafe.Pointer) {
	if isa.Active == isa.Go || n > isa.Span {
		return 0, nil
	}
	return kernels[isa.Active][op], unsafe.Pointer(&plainApply)
}

// These are the arguments of Apply and of Run for one row with no parameters.
var plainApply, plainCall = args{threshold: minNormal}, args{threshold: leastGradient}

// rowsPerCall returns how many of some rows one call may take without keeping the collector waiting.
func rowsPerCall(rows, cols int) int {
	if rows == 1 || rows <= blockRows && cols <= isa.Span/blockRows { // spares small calls a division
		return rows
	}
	return min(rows, max(isa.Span/(cols+mem.Line), 1))
}

// mapRows runs a kernel that writes whole rows, or its twin.
func mapRows(op Op, a *args, dst, x, y Rows, rows, cols int) {
	switch {
	case isa.Active == isa.Go:
		for i := range rows {
			mapGo(op, a, skip(a.stats, i), dst.from(i, 0)[:cols], x.from(i, 0), y.from(i, 0))
		}
	case rows > 0 && cols <= isa.Span && rowsPerCall(rows, cols) == rows:
		a.setRows(rows, cols, dst.Stride, x.Stride, y.Stride)
		call(op, a, first(dst.Data), first(x.Data), first(y.Data), cols)
	default:
		mapPieces(op, a, dst, x, y, rows, cols)
	}
}

// mapPieces cuts long work into several calls.
func mapPieces(op Op, a *args, dst, x, y Rows, rows, cols int) {
	piece := *a
	for i, n := 0, 0; i < rows; i += n {
		n = rowsPerCall(rows-i, cols)
		piece.setRows(n, cols, dst.Stride, x.Stride, y.Stride)
		for j := 0; j < cols; j += isa.Span {
			piece.z, piece.stats = skip(a.z, j), skip(a.stats, i)
			xPiece := x.from(i, j)
			if op == Broadcast {
				xPiece = x.from(i, 0)
			}
			call(op, &piece, first(dst.from(i, j)), first(xPiece), first(y.from(i, j)), min(isa.Span, cols-j))
		}
	}
}
