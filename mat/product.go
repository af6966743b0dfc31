package mat

import (
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// product is a checked multiplication, or table of distances, in the microkernel's
// terms: its tileArgs describe the whole job, and run cuts that into calls.
type product struct {
	tileArgs
	bCol      int  // between the columns of a b that is not packed
	packed    bool // b is in the panels of a Packed
	narrow    bool // the dots kernels serve; a packed b then holds columns
	skipZeros bool // b is finite, so a zero of a adds nothing
}

var zeros [maxRowCols]float32

// buffers is the scratch memory of one product.
type buffers struct {
	values []float32
	masks  []uint64
}

var scratch mem.Pool[buffers]

// reserve returns n aligned values.
func (b *buffers) reserve(n int) []float32 {
	if len(b.values) < n {
		b.values = mem.Aligned(max(n, min(2*len(b.values), level2)))
	}
	return b.values[:n]
}

// run chooses among the kernels. Apart from narrow, no choice changes a bit of the result.
func (p *product) run() {
	switch {
	case p.rows == 0 || p.cols == 0:
	case p.depth == 0:
		for i := range p.rows {
			row := p.c[i*p.cRow:][:p.cols]
			for j, c := range row {
				if c = p.startFrom(c); p.bias != nil {
					c += p.bias[j]
				}
				row[j] = rectify(c, p.relu)
			}
		}
	case p.narrow:
		p.runNarrow()
	case p.aRow == 1 && p.worthSwappingA():
		p.runSwapped()
	case p.skipZeros && p.worthSkipping():
		p.runSparse()
	case p.bCol != 1 && p.worthSwappingB():
		p.runSwapped()
	case p.packed || !isSmall(p.rows, p.cols, p.depth) || p.rows == 1 && p.cols > panelWidth():
		p.runBlocks()
	case !p.mustPackB():
		p.useInPlace()
		tile(&p.tileArgs)
	case p.depth*padded(p.cols) <= smallWeights:
		item := scratch.Acquire()
		panels := item.Value.reserve(smallWeights)
		pack(panels, p.b, p.depth, p.cols, p.bStep, p.bCol)
		p.b = panels
		p.usePanels(p.depth)
		tile(&p.tileArgs)
		item.Release()
	default:
		p.runBlocks()
	}
}

// mustPackB reports whether the kernels cannot read b where it is.
func (p *product) mustPackB() bool {
	return !p.packed && (p.bCol != 1 || !canReadGroups(p.b[(p.depth-1)*p.bStep:], p.cols))
}

// canReadGroups reports whether assembly may read a row of cols values in whole groups. What lies
// past the row goes to lanes that are never stored, so it only has to be in the slice or on the same page.
func canReadGroups(row []float32, cols int) bool {
	return cap(row) >= padded(cols) || !mem.EndsPage(&row[cols-1])
}

// runBlocks is the loop nest: a block of b stays in cache while every row of a uses it.
func (p *product) runBlocks() {
	if p.bCol == 1 && p.depth > max(p.rows, 2*group) && p.mustPackB() { // b ends a page, so only its last rows need a copy
		head, tail, cut := *p, *p, p.depth-group
		head.depth, head.bias, head.relu = cut, nil, 0
		tail.a, tail.b, tail.depth, tail.start = p.a[cut*p.aStep:], p.b[cut*p.bStep:], group, startDst
		head.runBlocks()
		tail.runBlocks()
		return
	}
	packA, packB, depth, cols := p.blocking()
	var aBlock, bBlock []float32
	if packA || packB {
		item := scratch.Acquire()
		defer item.Release()
		aSize := 0
		if packA {
			aSize = depth * oddStride(blockRows)
		}
		buffer := item.Value.reserve(aSize + depth*mem.RoundUp(cols, maxPanel))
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

// runBlock takes terms l0 to l0+depth-1 of the sums in columns j0 to j0+cols-1.
// It copies a and b first into whichever of aBlock and bBlock is given.
func (p *product) runBlock(j0, cols, l0, depth int, aBlock, bBlock []float32) {
	var t tileArgs // filled a field at a time, since a copy would wait for the stores that made p
	t.depth, t.cRow, t.aRow, t.aStep, t.bStep = depth, p.cRow, p.aRow, p.aStep, p.bStep
	t.start, t.term, t.beta = p.start, p.term, p.beta
	if l0 > 0 {
		t.start = startDst
	} else if t.start == startZero && p.waitsForDst() {
		t.start = startZeroUncached
	}
	var bias []float32
	if l0+depth == p.depth {
		t.relu, bias = p.relu, p.bias
	}
	if bBlock != nil {
		pack(bBlock, p.b[l0*p.bStep+j0*p.bCol:], depth, cols, p.bStep, p.bCol)
	}
	height, end := p.blockHeight(depth), j0+cols
	for i := 0; i < p.rows; i += height {
		rows, j := min(height, p.rows-i), j0
		t.a = p.a[i*p.aRow+l0*p.aStep:]
		if aBlock != nil {
			copyPanels(&copyArgs{aBlock, t.a, depth, rows, oddStride(blockRows), p.aStep, panelWidth()})
			t.a, t.aStep = aBlock, oddStride(blockRows)
		}
		if rows == 1 && !p.packed {
			j += t.oneRow(p.c[i*p.cRow+j:][:cols], p.b[l0*p.bStep+j*p.bCol:], bBlock, bias[min(j, len(bias)):])
		}
		for j < end {
			cols := min(callCols(rows*depth), end-j)
			if p.packed && l0 > 0 && cols > panelWidth() {
				cols &^= panelWidth() - 1 // a narrower panel has its row l0 elsewhere
			}
			t.c, t.bias, t.rows, t.cols = p.c[i*p.cRow+j:], bias[min(j, len(bias)):], rows, cols
			switch {
			case bBlock != nil:
				t.b = bBlock[(j-j0)*depth:]
				t.usePanels(depth)
			case p.packed:
				t.b = p.b[j*p.depth+l0*min(padded(cols), panelWidth()):]
				t.usePanels(p.depth)
			default:
				t.b = p.b[l0*p.bStep+j:]
				t.useInPlace()
			}
			tile(&t)
			j += cols
		}
	}
}

// oneRow gives a single row, whose tiles would have too few chains, to the row kernels.
// They read bBlock if it is given, and otherwise b. It returns how many columns it has done.
func (t *tileArgs) oneRow(c, b, bBlock, bias []float32) int {
	if t.aStep != 1 || t.start == startScaled || t.term != termProduct {
		return 0
	}
	cols := len(c)
	if isa.Active == isa.Go || !canReadGroups(c, cols) || bias != nil && !canReadGroups(bias, cols) {
		cols &^= panelWidth() - 1
	}
	r := rowArgs{depth: t.depth, bStep: t.bStep, bPanel: group, b2Step: t.bStep}
	for j := 0; j < cols; j += rowCols() {
		if bBlock != nil {
			r = rowOfPanels(bBlock[j*t.depth:], t.depth, padded(min(rowCols(), len(c)-j)), 0, t.depth)
		} else {
			r.b, r.b2 = &b[j], &b[min(j+maxPanel, cols-1)]
		}
		r.start, r.relu = &zeros[0], t.relu
		if t.start == startDst {
			r.start = &c[j]
		}
		if bias != nil {
			r.bias = &bias[j]
		}
		denseRow(&r, &c[j], &t.a[0], min(rowCols(), cols-j))
	}
	return cols
}

// part returns the product for some rows and columns of dst.
func (p *product) part(i0, i1, j0, j1 int) product {
	q := *p
	q.rows, q.cols = i1-i0, j1-j0
	q.c, q.a, q.b = p.c[i0*p.cRow+j0:], p.a[i0*p.aRow:], p.b[j0*p.bCol:]
	if p.packed {
		q.b = p.b[j0*p.depth:]
	}
	if p.bias != nil {
		q.bias = p.bias[j0:]
	}
	return q
}
