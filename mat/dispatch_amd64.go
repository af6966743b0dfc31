//go:build !purego

package mat

import (
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

//go:noinline
func tile(args *tileArgs) {
	switch isa.Active {
	case isa.AVX512:
		if args.cols < 8 && mem.EndsPage(&args.c[(args.rows-1)*args.cRow]) {
			tileAtEndOfPage(args)
			return
		}
		tileAVX512(args)
	case isa.AVX2:
		tileAVX2(args)
	default:
		tileGo(args)
	}
}

// tileAtEndOfPage gives the last of some short rows to AVX2, which stores no more than each row.
// A masked store whose unused lanes reach a page that was never written takes over 100 ns.
func tileAtEndOfPage(args *tileArgs) {
	last := *args
	if args.rows -= mem.Line; args.rows > 0 {
		last.rows, last.c, last.a = mem.Line, last.c[args.rows*last.cRow:], last.a[args.rows*last.aRow:]
		tileAVX512(args)
	}
	tileAVX2(&last)
}

//go:noinline
func dots(args *dotsArgs) {
	switch isa.Active {
	case isa.AVX512:
		dotsAVX512(args)
	case isa.AVX2:
		dotsAVX2(args)
	default:
		dotsGo(args)
	}
}

//go:noinline
func row(args *rowArgs, c, a, first *float32, words *uint64, cols int) {
	switch isa.Active {
	case isa.AVX512:
		rowAVX512(args, c, a, first, words, cols)
	case isa.AVX2:
		rowAVX2(args, c, a, first, words, cols)
	default:
		rowGo(args, c, a, first, words, cols)
	}
}

//go:noinline
func nonzeros(args *nonzerosArgs) {
	switch isa.Active {
	case isa.AVX512:
		nonzerosAVX512(args)
	case isa.AVX2:
		nonzerosAVX2(args)
	default:
		nonzerosGo(args)
	}
}

//go:noinline
func copyPanels(args *copyArgs) {
	switch isa.Active {
	case isa.AVX512:
		copyPanelsAVX512(args)
	case isa.AVX2:
		copyPanelsAVX2(args)
	default:
		copyPanelsGo(args)
	}
}

//go:noinline
func transpose(args *copyArgs) {
	switch {
	case isa.Active == isa.AVX512 && args.rows >= 16 && args.cols >= 8:
		transposeAVX512(args)
	case isa.Active >= isa.AVX2: // its pieces are smaller
		transposeAVX2(args)
	default:
		transposeGo(args)
	}
}

//go:noinline
func dot(a, b *float32, n int) float32 {
	switch isa.Active {
	case isa.AVX512:
		return dotAVX512(a, b, n)
	case isa.AVX2:
		return dotAVX2(a, b, n)
	default:
		return dotGo(a, b, n)
	}
}

//go:noinline
func distance(a, b *float32, n int) float32 {
	switch isa.Active {
	case isa.AVX512:
		return distanceAVX512(a, b, n)
	case isa.AVX2:
		return distanceAVX2(a, b, n)
	default:
		return distanceGo(a, b, n)
	}
}

//go:noescape
func tileAVX512(args *tileArgs)

//go:noescape
func tileAVX2(args *tileArgs)

//go:noescape
func dotsAVX512(args *dotsArgs)

//go:noescape
func dotsAVX2(args *dotsArgs)

//go:noescape
func rowAVX512(args *rowArgs, c, a, first *float32, words *uint64, cols int)

//go:noescape
func rowAVX2(args *rowArgs, c, a, first *float32, words *uint64, cols int)

//go:noescape
func nonzerosAVX512(args *nonzerosArgs)

//go:noescape
func nonzerosAVX2(args *nonzerosArgs)

//go:noescape
func copyPanelsAVX512(args *copyArgs)

//go:noescape
func copyPanelsAVX2(args *copyArgs)

//go:noescape
func transposeAVX512(args *copyArgs)

//go:noescape
func transposeAVX2(args *copyArgs)

//go:noescape
func dotAVX512(a, b *float32, n int) float32

//go:noescape
func dotAVX2(a, b *float32, n int) float32

//go:noescape
func distanceAVX512(a, b *float32, n int) float32

//go:noescape
func distanceAVX2(a, b *float32, n int) float32
