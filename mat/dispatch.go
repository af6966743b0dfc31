package mat

import (
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// kernelTable holds the assembly kernels of one instruction set. kernels.h fills it in.
type kernelTable struct {
	tile, dots, row, nonzeros, copyPanels, transpose, dot, distance isa.Kernel
}

var (
	kernelsNEON, kernelsAVX2, kernelsAVX512 kernelTable

	kernels = [...]*kernelTable{isa.NEON: &kernelsNEON, isa.AVX2: &kernelsAVX2, isa.AVX512: &kernelsAVX512}
)

// call runs a kernel that has all of its arguments in a struct.
func call[Args tileArgs | dotsArgs | nonzerosArgs | copyArgs](kernel isa.Kernel, args *Args) {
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
	if args.rows -= mem.Line; args.rows > 0 {
		last.rows, last.c, last.a = mem.Line, last.c[args.rows*last.cRow:], last.a[args.rows*last.aRow:]
		call(kernelsAVX512.tile, args)
	}
	call(kernelsAVX2.tile, &last)
}

func dots(args *dotsArgs) {
	if isa.Active == isa.Go {
		dotsGo(args)
		return
	}
	call(kernels[isa.Active].dots, args)
}

func row(args *rowArgs, c, a *float32, words *uint64, cols int) {
	if isa.Active == isa.Go {
		rowGo(args, c, a, cols)
		return
	}
	isa.Call(kernels[isa.Active].row, unsafe.Pointer(args), c, a, (*float32)(unsafe.Pointer(words)), cols)
}

// nonzeros has no portable twin, since portable Go gains nothing by skipping zeros.
func nonzeros(args *nonzerosArgs) { call(kernels[isa.Active].nonzeros, args) }

func copyPanels(args *copyArgs) {
	if isa.Active == isa.Go {
		copyPanelsGo(args)
		return
	}
	call(kernels[isa.Active].copyPanels, args)
}

func transpose(args *copyArgs) {
	switch {
	case isa.Active == isa.Go:
		transposeGo(args)
	case isa.Active == isa.AVX512 && (args.rows < 16 || args.cols < 8): // AVX2 takes smaller pieces
		call(kernelsAVX2.transpose, args)
	default:
		call(kernels[isa.Active].transpose, args)
	}
}
