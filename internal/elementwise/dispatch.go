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
	moreRows                    int
	dstStride, xStride, yStride int

	z      []float32 // a third operand, which is the same for every row
	stats  []float32 // one value a row, and a second one blockRows further on
	update *Update

	width   float64 // of the whole row
	partial int     // 1 if a reduction has only a part of the row, and so must not finish its result

	alpha, threshold float32
}

// Apply runs an element-wise operation on slices of one length. It is the quick way in for a short one.
func Apply(op Op, dst, x, y []float32, alpha float32) {
	a := args{alpha: alpha}
	if isa.Active == isa.Go || len(dst) > isa.Span {
		mapRows(op, &a, Rows{Data: dst}, Rows{Data: x}, Rows{Data: y}, 1, len(dst))
		return
	}
	call(op, &a, dst, x, y, len(dst))
}

func call(op Op, a *args, dst, x, y []float32, cols int) {
	isa.Call(kernels[isa.Active][op], unsafe.Pointer(a), unsafe.SliceData(dst), unsafe.SliceData(x), unsafe.SliceData(y), cols)
}

// run makes one call of a kernel or of its twin, on at least one row.
func run(op Op, a *args, dst, x, y Rows, rows, cols int) {
	if isa.Active == isa.Go {
		for i := range rows {
			portable(op, a, skip(a.stats, i), dst.from(i, 0).Data, x.from(i, 0).Data, y.from(i, 0).Data, cols)
		}
		return
	}
	a.moreRows, a.dstStride, a.xStride, a.yStride = rows-1, dst.Stride, x.Stride, y.Stride
	call(op, a, dst.Data, x.Data, y.Data, cols)
}

// rowsPerCall returns how many of some rows one call may take without keeping the collector waiting.
func rowsPerCall(rows, cols int) int {
	if rows == 1 || rows <= blockRows && cols <= isa.Span/blockRows { // spares small calls a division
		return rows
	}
	return min(rows, max(isa.Span/(cols+mem.Line), 1))
}

// mapRows runs a kernel that writes whole rows, in as many calls as it takes.
func mapRows(op Op, a *args, dst, x, y Rows, rows, cols int) {
	if cols <= isa.Span && rows > 0 && rowsPerCall(rows, cols) == rows {
		run(op, a, dst, x, y, rows, cols)
		return
	}
	part := *a
	for i, n := 0, 0; i < rows; i += n {
		n = rowsPerCall(rows-i, cols)
		for j := 0; j < cols; j += isa.Span {
			part.z, part.stats = skip(a.z, j), skip(a.stats, i)
			xPart := x.from(i, j)
			if op == Broadcast {
				xPart = x.from(i, 0)
			}
			run(op, &part, dst.from(i, j), xPart, y.from(i, j), n, min(isa.Span, cols-j))
		}
	}
}
