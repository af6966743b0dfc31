//go:build !(amd64 || arm64) || purego

package mat

func tile(args *tileArgs) { tileGo(args) }

func dots(args *dotsArgs) { dotsGo(args) }

func row(args *rowArgs, c, a, first *float32, words *uint64, cols int) {
	rowGo(args, c, a, first, words, cols)
}

func nonzeros(args *nonzerosArgs) { nonzerosGo(args) }

func copyPanels(args *copyArgs) { copyPanelsGo(args) }

func transpose(args *copyArgs) { transposeGo(args) }

func dot(a, b *float32, n int) float32 { return dotGo(a, b, n) }

func distance(a, b *float32, n int) float32 { return distanceGo(a, b, n) }
