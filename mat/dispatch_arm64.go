//go:build !purego

package mat

import "github.com/simdml/simdml/internal/isa"

//go:noinline
func tile(args *tileArgs) {
	switch isa.Active {
	case isa.NEON:
		tileNEON(args)
	default:
		tileGo(args)
	}
}

//go:noinline
func dots(args *dotsArgs) {
	switch isa.Active {
	case isa.NEON:
		dotsNEON(args)
	default:
		dotsGo(args)
	}
}

//go:noinline
func row(args *rowArgs, c, a, first *float32, words *uint64, cols int) {
	switch isa.Active {
	case isa.NEON:
		rowNEON(args, c, a, first, words, cols)
	default:
		rowGo(args, c, a, first, words, cols)
	}
}

//go:noinline
func nonzeros(args *nonzerosArgs) {
	switch isa.Active {
	case isa.NEON:
		nonzerosNEON(args)
	default:
		nonzerosGo(args)
	}
}

//go:noinline
func copyPanels(args *copyArgs) {
	switch isa.Active {
	case isa.NEON:
		copyPanelsNEON(args)
	default:
		copyPanelsGo(args)
	}
}

//go:noinline
func transpose(args *copyArgs) {
	switch isa.Active {
	case isa.NEON:
		transposeNEON(args)
	default:
		transposeGo(args)
	}
}

//go:noinline
func dot(a, b *float32, n int) float32 {
	switch isa.Active {
	case isa.NEON:
		return dotNEON(a, b, n)
	default:
		return dotGo(a, b, n)
	}
}

//go:noinline
func distance(a, b *float32, n int) float32 {
	switch isa.Active {
	case isa.NEON:
		return distanceNEON(a, b, n)
	default:
		return distanceGo(a, b, n)
	}
}

//go:noescape
func tileNEON(args *tileArgs)

//go:noescape
func dotsNEON(args *dotsArgs)

//go:noescape
func rowNEON(args *rowArgs, c, a, first *float32, words *uint64, cols int)

//go:noescape
func nonzerosNEON(args *nonzerosArgs)

//go:noescape
func copyPanelsNEON(args *copyArgs)

//go:noescape
func transposeNEON(args *copyArgs)

//go:noescape
func dotNEON(a, b *float32, n int) float32

//go:noescape
func distanceNEON(a, b *float32, n int) float32
