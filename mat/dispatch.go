package mat

import (
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// kernelTable holds the assembly kernels of one instruction set. kernels.h fills it in.
type kernelTable struct {
	tile, dots, eachRow, nonzeros, copyPanels, transpose, dot, distance isa.Kernel

	denseRow, sparseRow, splitRow [maxRowCols / group]isa.Kernel // by groups of columns, less one
}

var (
	kernelsNEON, kernelsAVX2, kernelsAVX512 kernelTable

	kernels = [...]*kernelTable{isa.Go: {}, isa.NEON: &kernelsNEON, isa.AVX2: &kernelsAVX2, isa.AVX512: &kernelsAVX512}
)

// call runs a kernel that has all of its arguments in a struct.
func call[Args tileArgs | copyArgs](kernel isa.Kernel, args *Args) {
	isa.Call(kernel, unsafe.Pointer(args), nil, nil, nil, 0)
}

func tile(args *tileArgs) {
	switch {
	case isa.Active == isa.Go:
		tileGo(args)
	case isa.Active == isa.AVX512 && args.cols < 8 && mem.EndsPage(&args.c[(args.rows-1)*args.cRow]):
		tileAtEndOfPage(args)
	default:
		call(kernels[isa.Active].tile, args)
	}
}

// tileAtEndOfPage gives the last of some short rows to AVX2, which stores no more than each row.
// A masked store whose unused lanes reach a page that was never written takes over 100 ns.
func tileAtEndOfPage(args *tileArgs) {
	last := *args
	last.width, last.bStep = group, args.lastStep
	if args.rows -= mem.Line; args.rows > 0 {
		last.rows, last.c, last.a = mem.Line, last.c[args.rows*last.cRow:], last.a[args.rows*last.aRow:]
		call(kernelsAVX512.tile, args)
	}
	call(kernelsAVX2.tile, &last)
}

func dots(args *dotsArgs, dst, x *float32) {
	if isa.Active == isa.Go {
		dotsGo(args, dst, x)
		return
	}
	isa.Call(kernels[isa.Active].dots, unsafe.Pointer(args), dst, x, nil, 0)
}

type nonzerosArgs struct{ rows, xRow int }

// nonzeros has no portable twin, since portable Go gains nothing by skipping zeros.
func nonzeros(masks *uint64, x *float32, rows, depth, xRow int) {
	isa.Call(kernels[isa.Active].nonzeros, unsafe.Pointer(&nonzerosArgs{rows, xRow}), (*float32)(unsafe.Pointer(masks)), x, nil, depth)
}

func copyPanels(args *copyArgs) {
	if isa.Active == isa.Go {
		copyPanelsGo(args)
		return
	}
	call(kernels[isa.Active].copyPanels, args)
}

func transpose(args *copyArgs) {
	switch {
	case isa.Active == isa.Go || args.rows < pieceRows() || args.cols < pieceCols:
		transposeGo(args)
	case isa.Active == isa.AVX512 && (args.rows < 16 || args.cols < 8): // AVX2 takes smaller pieces
		call(kernelsAVX2.transpose, args)
	default:
		call(kernels[isa.Active].transpose, args)
	}
}
