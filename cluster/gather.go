package cluster

// gatherArgs is what the kernel in gather.h reads.
type gatherArgs struct {
	dst, src, centre    []float32
	rows                []int32
	tiles, cols, stride int
	scale               float32
}

func gatherGo(a *gatherArgs) {
	width, centre := tileWidth(), a.centre[:a.cols]
	for t := range a.tiles {
		tile := a.dst[t*width*(1+a.cols):]
		for p, row := range a.rows[t*width:][:width] {
			var norm float32
			for l, v := range a.src[int(row)*a.stride:][:len(centre)] {
				v = float32(v * a.scale)
				tile[(1+l)*width+p] = v
				norm += square(v - centre[l])
			}
			tile[p] = norm
		}
	}
}

// gatherInPieces gathers one tile, from its last columns to its first. Each
// piece leaves its share of the norms where the next writes its last column.
func gatherInPieces(whole gatherArgs) {
	var norms [maxTileWidth]float32
	width := tileWidth()
	for g, end := whole, whole.cols; end > 0; end -= g.cols {
		first := max(0, end-callCols)
		g.dst, g.src, g.centre, g.cols = whole.dst[first*width:], whole.src[first:], whole.centre[first:], end-first
		gather(&g)
		for p, norm := range g.dst[:width] {
			norms[p] += norm
		}
	}
	copy(whole.dst, norms[:width])
}
