package mat

import (
	"math/bits"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// product is a checked multiplication, or table of distances, in the kernel's
// terms: its tileArgs describe the whole job, and run cuts that into calls.
type product struct {
	tileArgs
	bCol      int  // between the columns of a b that is not packed
	packed    bool // b is in the panels of a Packed
	narrow    bool // the kernel runs along the sums; a packed b then holds columns
	skipZeros bool // b is finite, so a zero of a adds nothing
}

var zeros [maxSweep]float32

// buffers is the scratch memory of one product.
type buffers struct {
	values []float32
	words  []uint64
}

var scratch mem.Pool[buffers]

// reserve returns n aligned values.
func (b *buffers) reserve(n int) []float32 {
	if len(b.values) < n {
		b.values = mem.Aligned(max(n, min(2*len(b.values), level2)))
	}
	return b.values[:n]
}

func (p *product) run() {
	// Such a product has nothing to copy and nothing to cut into blocks, unless it is wide.
	small := p.rows <= blockRows && p.depth <= blockRows && p.bCol == 1 && p.term != termSquare
	switch {
	case p.rows == 0 || p.cols == 0:
	case p.depth == 0:
		for i := range p.rows {
			row := p.c[i*p.cRow:][:p.cols]
			for j, c := range row {
				if c = p.first(c); p.bias != nil {
					c += p.bias[j]
				}
				row[j] = rectify(c, p.relu)
			}
		}
	case p.narrow:
		p.runNarrow()
	case p.aRow == 1 && p.worthSwapping():
		p.runSwapped()
	case p.skipZeros && p.worthSkipping():
		p.runSparse()
	case small && p.cols <= panelWidth():
		p.height = tileHeight(p.cols)
		if !p.packed {
			p.term = inPlaceTerm(p.cols)
		}
		tile(&p.tileArgs)
	case small && p.cols <= 4*rowWidth:
		p.runBlock(0, p.cols, 0, p.depth, nil, nil)
	default:
		p.runBlocks()
	}
}

func inPlaceTerm(cols int) int {
	if cols&(isa.Active.Lanes()-1) != 0 {
		return termProductTail
	}
	return termProduct
}

// plan says which operands are copied, and the size of a block of b.
func (p *product) plan() (packA, packB bool, depth, cols int) {
	packA = p.aStep > 1 && (worthCopying(p.aStep, p.cols/2) || p.cols > panelWidth() && p.aStep > level2/p.depth)
	packB = !p.packed && (p.bCol != 1 || p.term == termSquare || worthCopying(p.bStep, p.rows) || p.cols%group != 0 && p.rows > 2*blockRows)
	switch {
	case p.term == termHalves: // the kernel cuts the whole sum in two
		depth = p.depth
	case p.packed && p.rows <= tileHeight(panelWidth()): // one tile reads each weight once, fastest from end to end
		return false, false, evenBlock(p.depth, rowDepth), p.cols
	case p.bCol != 1 && p.rows <= blockRows/4:
		// Transposing b is most of the work, so its result stays in L1.
		limit := level1 / 2 / panelWidth()
		depth = evenBlock(p.depth, limit)
		return packA, packB, depth, min(limit/depth*panelWidth(), p.cols, maxBlockCols)
	case !p.packed && !packB && p.rows <= streamRows && p.bStep > 4*rowWidth:
		depth = evenBlock(p.depth, streamDepth)
	case isa.Active >= isa.AVX2 && p.aStep == 1 && p.depth <= 1024 && p.cols <= level2/2/p.depth:
		// All of b stays in L2, and a then streams through once, which the kernel prefetches.
		depth = p.depth
	default:
		depth = evenBlock(p.depth, blockDepth())
	}
	if p.cols > maxBlockCols || depth*p.cols > level2/2 {
		return packA, packB, depth, blockCols(depth)
	}
	return packA, packB, depth, p.cols
}

// evenBlock returns the size, at most limit, that cuts n into the fewest and most even blocks.
func evenBlock(n, limit int) int {
	if n <= limit {
		return n
	}
	return (n-1)/((n-1)/limit+1) + 1
}

// runBlocks is the loop nest: a block of b stays in cache while all rows of a pass.
func (p *product) runBlocks() {
	packA, packB, depth, cols := p.plan()
	var aBlock, bBlock []float32
	if packA || packB {
		item := scratch.Acquire()
		defer item.Release()
		aSize := depth * packedRows
		buffer := item.Value.reserve(aSize + depth*mem.RoundUp(cols, rowWidth))
		if packA {
			aBlock = buffer[:aSize]
		}
		if packB {
			bBlock = buffer[aSize:]
		}
	}
	for j := 0; j < p.cols; j += cols {
		for l := 0; l < p.depth; l += depth {
			p.runBlock(j, min(cols, p.cols-j), l, min(depth, p.depth-l), aBlock, bBlock)
		}
	}
}

// packedRows is the stride of a copied block of a transposed a: an odd number of lines.
const packedRows = blockRows + group

// runBlock takes steps l0 to l0+depth-1 of the sums in columns j0 to j0+cols-1.
// It copies a and b first into whichever of aBlock and bBlock is given.
func (p *product) runBlock(j0, cols, l0, depth int, aBlock, bBlock []float32) {
	panel := panelWidth()
	var t tileArgs // filled a field at a time, since a copy would wait for the stores that made p
	t.depth, t.cRow, t.aRow, t.aStep, t.bStep = depth, p.cRow, p.aRow, p.aStep, p.bStep
	t.start, t.term, t.relu, t.beta = p.start, p.term, p.relu, p.beta
	if l0 > 0 {
		t.start = startDst
	}
	bias := p.bias
	if l0+depth < p.depth {
		t.relu, bias = 0, nil
	}
	if bBlock != nil {
		pack(bBlock, p.b[l0*p.bStep+j0*p.bCol:], depth, cols, p.bStep, p.bCol)
	}
	height := blockHeight(depth, p.cols)
	for i := 0; i < p.rows; i += height {
		rows := min(height, p.rows-i)
		t.a = p.a[i*p.aRow+l0*p.aStep:]
		if aBlock != nil {
			copyPanels(&copyArgs{aBlock, t.a, depth, rows, packedRows, p.aStep, panel})
			t.a, t.aStep = aBlock, packedRows
		}
		j := j0
		if rows == 1 && bBlock == nil && !p.packed && t.aStep == 1 && t.start != startScaled {
			j += t.sweepRow(p.c[i*p.cRow+j:][:cols], p.b[l0*p.bStep+j:], bias[min(j, len(bias)):])
		}
		for j < j0+cols {
			t.rows, t.allRows, t.cols = rows, rows, min(panel, j0+cols-j)
			t.more = min(max((j0+cols-j)>>bits.TrailingZeros(uint(panel)), 1), panelsPerCall(rows*depth)) - 1
			t.height = tileHeight(t.cols)
			t.c = p.c[i*p.cRow+j:]
			if bias != nil {
				t.bias = bias[j:]
			}
			switch {
			case bBlock != nil:
				t.b, t.bStep, t.bPanel = bBlock[(j-j0)*depth:], padded(t.cols), panel*depth
			case p.packed:
				t.b, t.bStep, t.bPanel = p.b[j*p.depth+l0*padded(t.cols):], padded(t.cols), panel*p.depth
			default:
				t.b, t.term, t.bPanel = p.b[l0*p.bStep+j:], inPlaceTerm(t.cols), panel
			}
			j += (1 + t.more) * panel
			tile(&t)
		}
	}
}

// sweepRow takes one row, whose tiles would have too few chains, through whole
// sweeps of b in place. It returns the columns that it has done.
func (t *tileArgs) sweepRow(c, b, bias []float32) (done int) {
	r := rowArgs{depth: t.depth, bStep: t.bStep, bPanel: group, b2Step: t.bStep, start: &zeros[0], relu: t.relu}
	for width := sweepWidth(); done+width <= len(c); done += width {
		if t.start == startDst {
			r.start = &c[done]
		}
		if bias != nil {
			r.bias = &bias[done]
		}
		r.b, r.b2 = &b[done], &b[done+width/2]
		denseRow(&r, &c[done], &t.a[0], width)
	}
	return done
}

// part returns the product for some rows and columns of dst.
func (p *product) part(i0, i1, j0, j1 int) product {
	q := *p
	q.rows, q.cols = i1-i0, j1-j0
	q.c, q.a, q.b = p.c[i0*p.cRow+j0:], p.a[i0*p.aRow:], p.b[j0*p.bCol:]
	if p.packed {
		q.b, q.bStep = p.b[j0*p.depth:], padded(q.cols)
	}
	if p.bias != nil {
		q.bias = p.bias[j0:]
	}
	return q
}
