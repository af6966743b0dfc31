package mat

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// worthSkipping reports whether so much of a is zero, as after a ReLU, that the sparse row
// kernels beat the microkernels. It judges by a sample, which is safe since both give the same bits.
func (p *product) worthSkipping() bool {
	if p.cols < sparseMinCols || p.depth < sparseMinDepth || p.depth > rowDepth || p.rows < 2 || p.start == startScaled || isa.Active == isa.Go {
		return false
	}
	// The first batch makes room, so that a later one which happens to be sparse allocates nothing.
	firstSparse.Do(func() { borrowSparse(0).Release() })
	lines, length, stride := p.rows, p.depth, p.aRow
	if p.aStep != 1 {
		lines, length, stride = p.depth, p.rows, p.aStep
	}
	// The sample is eight runs of 64 values. They lie along a diagonal, since
	// the edges of an image are emptier than its middle.
	var words [8]uint64
	runs, run := min(lines, len(words)), min(length, 64)
	nonzeros(&words[0], &p.a[0], runs, run, max(lines/len(words), 1)*stride+(length-run)/len(words))
	nonzero := 0
	for _, word := range words[:runs] {
		nonzero += bits.OnesCount64(word)
	}
	return 16*nonzero < runs*run*densest(p.rows, p.cols)
}

// sparseBlock is the scratch in which some rows of a meet the columns of one row kernel.
type sparseBlock struct {
	depth int       // rows of b that stay in L1 while all rows pass
	b     []float32 // those rows, unless they can be read in place
	sums  []float32 // padded rows, in which the sums wait for the next rows of b
	masks []uint64  // from nonzeros.h: those of all rows of a, for one block of depth after another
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

// runSparse takes one row at a time through the sparse row kernels, and leaves the last few columns to the microkernels.
func (p *product) runSparse() {
	width, cols, height, depth := rowCols(), sparseCols(p.cols), sparseHeight(p.rows, p.depth), sparseDepth()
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
	c, x                 *float32
	rows, cols           int
	cRow, xRow, startRow int
	ahead                int // how far past each row of x to prefetch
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
		r.x, r.xRow, r.start, r.startRow, r.c, r.cRow, r.cols = &p.a[l], p.aRow, &start[0], startRow, &s.sums[0], width, width
		if l+s.depth >= p.depth {
			r.c, r.cRow, r.cols, r.relu = &p.c[j], p.cRow, cols, p.relu
			if p.bias != nil {
				copy(bias[:], p.bias[j:j+cols])
				r.bias = &bias[0]
			}
		}
		isa.Call(kernels[isa.Active].eachRow, unsafe.Pointer(&r), r.c, r.x, (*float32)(unsafe.Pointer(&s.masks[words])), 0)
		start, startRow, words = s.sums, width, words+p.rows*wordsFor(s.depth)
	}
}
