package mat

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// worthSkipping reports whether so much of a is zero, as after a ReLU, that the
// row kernel beats tiles. It judges by a sample, which is safe since both give the same bits.
func (p *product) worthSkipping() bool {
	if p.cols < maxPanel || p.depth < 32 || p.depth > rowDepth || p.rows < 2 || p.start == startScaled || isa.Active == isa.Go {
		return false
	}
	// So that what allocates is the first batch, and not the first that happens to be sparse.
	firstSparse.Do(func() { borrowSparse(0).Release() })
	lines, length, stride := p.rows, p.depth, p.aRow
	if p.aStep != 1 {
		lines, length, stride = p.depth, p.rows, p.aStep
	}
	// Runs of one word lie along a diagonal, since the edges of an image are emptier than its middle.
	var words [8]uint64
	runs, run := min(lines, len(words)), min(length, 64)
	nonzeros(&words[0], &p.a[0], runs, run, max(lines/len(words), 1)*stride+(length-run)/len(words))
	nonzero := 0
	for _, word := range words[:runs] {
		nonzero += bits.OnesCount64(word)
	}
	return 16*nonzero < runs*run*densest(p.rows, p.cols)
}

// sparseBlock is the scratch in which some rows of a meet one sweep of b.
type sparseBlock struct {
	depth int       // steps of b that stay in L1 while all rows pass
	b     []float32 // those steps, unless they can be read in place
	sums  []float32 // padded rows, in which the sums wait for the next steps
	masks []uint64  // the marks of nonzeros, for all rows of one block of steps after another
}

var firstSparse sync.Once

// borrowSparse lends room for the largest sparseBlock, and for extra values after it.
func borrowSparse(extra int) *mem.Item[buffers] {
	item := scratch.Acquire()
	item.Value.reserve((sparseRows+sparseDepth())*rowCols() + extra)
	if item.Value.masks == nil {
		// The rows fill at most half of L2, and each needs at most a word for 32 values, and two more.
		item.Value.masks = make([]uint64, level2/2/32+2*sparseRows)
	}
	return item
}

func wordsFor(depth int) int { return (depth + 63) / 64 }

// runSparse takes one row at a time through the row kernel, and leaves the last few columns to tiles.
func (p *product) runSparse() {
	width, cols := rowCols(), p.cols
	if rest := cols % width; rest <= maxPanel-group {
		cols -= rest
	}
	height, depth := evenBlock(p.rows, min(sparseRows, level2/2/p.depth)), sparseDepth()
	transposed, aRow := 0, oddStride(p.depth)
	if p.aStep != 1 {
		transposed = height * aRow
	}
	item := borrowSparse(transposed)
	buffer := item.Value.values
	block := sparseBlock{depth, buffer[height*width:], buffer[:height*width], item.Value.masks}
	for i := 0; i < p.rows; i += height {
		q := p.part(i, min(i+height, p.rows), 0, cols)
		if p.aStep != 1 {
			rows := buffer[(height+depth)*width:]
			transposeAny(rows, q.a, p.depth, q.rows, aRow, p.aStep)
			q.a, q.aRow = rows, aRow
		}
		for l, at := 0, 0; l < p.depth; l, at = l+depth, at+q.rows*wordsFor(depth) {
			nonzeros(&block.masks[at], &q.a[l], q.rows, min(depth, p.depth-l), q.aRow)
		}
		for j := 0; j < cols; j += width {
			q.sparseColumns(j, min(width, cols-j), &block)
		}
	}
	item.Release()
	if cols < p.cols {
		rest := p.part(0, p.rows, cols, p.cols)
		rest.run()
	}
}

// eachRowArgs has the kernel eachRow call a sparse row kernel on several rows.
type eachRowArgs struct {
	rowArgs              // first, so that it has the same address
	kernel               isa.Kernel
	rows, cols           int
	cRow, xRow, startRow int
	ahead                int // how far past each row of x to prefetch
	//lint:ignore U1000 the kernel keeps its place here
	c, x uintptr
}

// sparseColumns takes all rows through cols columns from j on.
func (p *product) sparseColumns(j, cols int, s *sparseBlock) {
	width, words := padded(cols), 0
	start, startRow := zeros[:], 0
	if p.start == startDst {
		start, startRow = s.sums, width
		copyPanels(&copyArgs{s.sums, p.c[j:], p.rows, cols, width, p.cRow, panelWidth()})
	}
	var bias [maxRowCols]float32 // the kernel reads whole groups
	for l := 0; l < p.depth; l += s.depth {
		var r eachRowArgs
		switch steps := min(s.depth, p.depth-l); {
		case p.packed:
			r.rowArgs = rowOfPanels(p.b[j*p.depth:], p.depth, width, l, steps)
		case p.bCol == 1 && p.bStep == width && cols == width:
			r.b, r.b2 = &p.b[l*width+j], &p.b[l*width+j+min(maxPanel, width-1)]
			r.depth, r.bStep, r.bPanel, r.b2Step = steps, width, group, width
		default:
			pack(s.b, p.b[l*p.bStep+j*p.bCol:], steps, cols, p.bStep, p.bCol)
			r.rowArgs = rowOfPanels(s.b, steps, width, 0, steps)
		}
		r.kernel, r.rows, r.ahead = kernels[isa.Active].sparseRow[width/group-1], p.rows, p.rows*p.aRow
		r.xRow, r.start, r.startRow, r.cRow, r.cols = p.aRow, &start[0], startRow, width, width
		dst := &s.sums[0]
		if l+s.depth >= p.depth {
			dst, r.cRow, r.cols, r.relu = &p.c[j], p.cRow, cols, p.relu
			if p.bias != nil {
				copy(bias[:], p.bias[j:j+cols])
				r.bias = &bias[0]
			}
		}
		isa.Call(kernels[isa.Active].eachRow, unsafe.Pointer(&r), dst, &p.a[l], (*float32)(unsafe.Pointer(&s.masks[words])), 0)
		start, startRow, words = s.sums, width, words+p.rows*wordsFor(s.depth)
	}
}
