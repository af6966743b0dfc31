package cluster

import (
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

// The float32 search works on tiles, each of which holds as many rows as two vectors have lanes.
// It scores a tile against a panel of centroids, which is a run of blocks.

const (
	// batchRows is the most rows that are ranked at once. It also fixes the order of the seeding's sums.
	batchRows = 256
	// maxTileWidth and goTileWidth are tileWidth on AVX-512 and in portable Go.
	maxTileWidth, goTileWidth = 32, 8
)

// None of these changes a result.
const (
	// chunkRows is the most rows in one search, and so in one worker's task.
	chunkRows = 4096
	// tileFloats of gathered rows leave room in L1 for the centroids.
	tileFloats = 4096
	// callSteps is the most tiles × centroids × columns in one assembly call, and
	// callCentroids the most centroids in one call of the lighter kernels.
	callSteps, callCentroids = 1 << 16, 1 << 12
	// callCols is the most columns that one call gathers, or scores against a tall block.
	callCols = 1 << 14
)

// tileWidth returns the number of rows in a tile.
func tileWidth() int { return 2 * isa.Active.Lanes() }

// blockHeights returns the two numbers of centroids that a block of a panel can have.
func blockHeights() (tall, low int) {
	if isa.Active == isa.AVX2 {
		return 6, 2
	}
	return 12, 4
}

// blockHeight returns the height of the next block when left centroids, a multiple of the low height, remain.
func blockHeight(left int) int {
	tall, low := blockHeights()
	if left < tall {
		return low
	}
	return tall
}

// score runs the score kernel on at most batchRows rising rows of x. Their ranks
// go to s.ranks, and what the job stores to out, outRow floats to a centroid.
func (s *scratch) score(x *mat.Matrix, rows []int32, p *panel, job int, out []float32, outRow int) {
	width := tileWidth()
	if n := len(rows); n&(width-1) != 0 {
		copy(s.padded, rows)
		rows = s.padded[:mem.RoundUp(n, width)]
		fill(rows[n:], rows[n-1])
	}
	var g gatherArgs
	g.dst, g.src, g.centre, g.cols, g.stride, g.scale = s.tiles, x.Data, p.centre, x.Cols, x.Stride, p.scale
	var a scoreArgs
	a.tile, a.ranks, a.cols, a.form, a.margins = s.tiles, s.ranks, x.Cols, p.form, p.margins
	a.job, a.outRow = job, outRow

	tall, _ := blockHeights()
	depth := 1 + x.Cols
	callRows := max(1, min(tileFloats/(depth*width), callSteps/(depth*p.count))) * width
	callCount := centroidsPerCall(x.Cols)
	for ; a.lane < len(rows); a.lane += callRows {
		g.rows = rows[a.lane:min(a.lane+callRows, len(rows))]
		g.tiles = tilesFor(len(g.rows), width)
		first, last := int(g.rows[0]), int(g.rows[len(g.rows)-1])
		if last*x.Stride+4 > len(x.Data) { // the kernel would read past the end
			gatherGo(&g)
		} else if x.Cols > callCols {
			gatherInPieces(g)
		} else {
			gather(&g)
		}
		// The rows that follow are fetched meanwhile, unless few of them will be wanted.
		a.ahead, a.aheadStep = uintptr(unsafe.Pointer(&x.Data[last*x.Stride])), 0
		if span := last + 1 - first; span < 8*len(g.rows) && x.Stride < 2*x.Cols {
			a.aheadStep = uintptr(min(128, 1+4*span*tall*x.Stride/(g.tiles*x.Cols)/max(p.count, tall)))
		}
		a.tiles = g.tiles
		for a.first = 0; a.first < p.count; a.first += callCount {
			a.panel, a.count = p.data[a.first*depth:], min(callCount, p.count-a.first)
			if job != rankOnly {
				a.out = out[a.first*outRow+a.lane:]
			}
			score(&a)
			a.ahead += a.aheadStep * uintptr(callCount/tall*x.Cols)
		}
	}
}

// centroidsPerCall returns how many one call of the score kernel may take.
func centroidsPerCall(cols int) int {
	tall, low := blockHeights()
	if cols > callCols {
		return low
	}
	return max(1, callSteps/((1+cols)*tall)) * tall
}
