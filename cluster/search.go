package cluster

import (
	"slices"
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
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

// counting lists the rows of a chunk.
var counting = func() (rows [chunkRows]int32) {
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}()

// rowScratch is one goroutine's memory for searching one row.
type rowScratch struct {
	squares    []float32
	converted  []float32 // rows in a model's units
	candidates []int32
}

// scratch adds the memory for searching many.
type scratch struct {
	rowScratch
	screenScratch
	unresolved []int32
	values     []float32
	ranks      *ranking
	tiles      []float32
	padded     []int32
	doubtful   []int32
	slack      []float32
	changes    []change
	neighbours []neighbour
}

// reserve makes room for k centroids.
func (s *rowScratch) reserve(k int) {
	if k = mem.RoundUp(k, 2*maxTileWidth); len(s.squares) < k {
		s.squares, s.candidates = mem.Aligned(k), make([]int32, k+1)
	}
}

// reserveRows makes room for searching rows of the given width, that many at a time.
func (s *scratch) reserveRows(rows, cols int) {
	if s.ranks == nil {
		s.ranks, s.padded = new(ranking), make([]int32, batchRows)
	}
	if len(s.slack) < rows {
		s.doubtful, s.slack, s.changes = make([]int32, rows), make([]float32, rows), make([]change, 2*rows)
		s.unresolved = make([]int32, rows)
	}
	s.tiles = resize(s.tiles, max(tileFloats, (1+cols)*tileWidth()))
}

// rowsFrom returns the rows of x from first on.
func rowsFrom(x mat.Matrix, first int) mat.Matrix {
	x.Rows, x.Data = x.Rows-first, x.Data[first*x.Stride:]
	return x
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

// firstForm returns the form that is quicker when it leaves little in doubt.
func firstForm(cols int) int {
	if cols == 1 || cols == 2 && isa.Active == isa.AVX512 {
		return direct
	}
	return expanded
}

// change is a row whose label a search replaced, or doubted, and its label before.
type change struct{ row, before int32 }

// search sets labels[i] for each i of rows, which rise and are below chunkRows,
// and lists in s.changes at least those that it changes. Every other centroid is
// further by more than slack[i]. It returns the form to start with when these
// rows, or rows like them, come again.
func (c *centroids) search(x mat.Matrix, rows, labels []int32, slack []float32, form int, s *scratch) (next int) {
	s.changes, next = s.changes[:0], form
	fewRows := tileWidth() / 6 // are quicker to search one by one than as a tile
	if len(rows) <= fewRows {
		for _, i := range rows {
			s.changes = append(s.changes, change{i, labels[i]})
		}
	}
	for first := form; form <= direct && len(rows) > fewRows; form++ {
		p, listed, doubtful := c.panel(form), len(s.changes), s.doubtful[:0]
		for batch := range slices.Chunk(rows, batchRows) {
			s.score(&x, batch, p, rankOnly, nil, 0)
			s.changes = s.ranks.scatter(batch, labels, slack, s.changes)
		}
		for _, c := range s.changes[listed:] {
			if !(slack[c.row] > 0) {
				doubtful = append(doubtful, c.row)
			}
		}
		if form > first { // these rows are listed already
			s.changes = s.changes[:listed]
		} else if len(doubtful) > batchRows/8+len(rows)/3 {
			next = direct
		}
		rows = doubtful
	}
	for _, i := range rows {
		labels[i], slack[i] = c.nearest(x.Row(int(i)), &s.rowScratch), 0
	}
	return next
}

// scatter hands out the results for a batch of rows, and appends to changes, which has room.
//
//go:noinline
func (r *ranking) scatter(rows, labels []int32, slack []float32, changes []change) []change {
	found, gaps, n := r.label[:len(rows)], r.slack[:len(rows)], len(changes)
	slack, changes = slack[:len(labels)], changes[:cap(changes)]
	for lane, i := range rows {
		label, gap, before := found[lane], gaps[lane], labels[i]
		labels[i], slack[i], changes[n] = label, gap, change{i, before}
		n += oneIf(label != before) | oneIf(!(gap > 0))
	}
	return changes[:n]
}
