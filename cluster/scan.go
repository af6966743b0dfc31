package cluster

import "slices"

// closeShift is where scanArgs.close counts the results that are close to the least.
// The bits below hold the sum of their indexes, which is the label if the count is 1.
const closeShift = 16

// scanArgs is what the kernel in scan.h reads and writes.
type scanArgs struct {
	strip, row, out       []float32
	strips, cols          int
	least, stretch, floor float32
	close                 int32
}

func scanGo(a *scanArgs) {
	const width = 2 * goTileWidth
	for s := range a.strips {
		sums := (*[width]float32)(a.out[s*width:])
		clear(sums[:])
		for l, v := range a.row {
			for p, c := range (*[width]float32)(a.strip[(s*a.cols+l)*width:]) {
				sums[p] += square(c - v)
			}
		}
		a.least = min(a.least, slices.Min(sums[:]))
	}
	a.close = 0
	for j, v := range a.out[:a.strips*width] {
		a.close += int32(oneIf(v < a.least*a.stretch+a.floor) * (1<<closeShift + j))
	}
}
