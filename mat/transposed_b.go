package mat

import (
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
)

// transposedArgs are the arguments of transposed_b.h.
type transposedArgs struct {
	copyArgs         // first, so that it has the same address
	x                *float32
	xRows, xRowBytes int
}

// runTransposedB multiplies a few rows by a transposed b. The kernel takes whole groups of columns
// and of terms. The loop nest takes what is left of each, and with it the bias and ReLU.
func (p *product) runTransposedB() {
	cols, depth := p.cols&^(group-1), p.depth&^(group-1)
	if p.bias != nil || p.relu != 0 {
		depth = (p.depth - 1) &^ (group - 1)
	}
	for i := 0; i < p.rows && p.start == startZero; i++ {
		clear(p.c[i*p.cRow:][:cols])
	}
	for j, width := 0, transposedCols(p.bCol); j < cols; j += width {
		for l := 0; l < depth; l += rowDepth {
			var t transposedArgs
			t.dst, t.src, t.x = p.c[j:], p.b[j*p.bCol+l:], &p.a[l]
			t.rows, t.cols, t.xRows = min(width, cols-j), min(rowDepth, depth-l), p.rows
			t.dstRow, t.srcRow, t.xRowBytes = p.cRow, p.bCol, 4*p.aRow
			isa.Call(kernels[isa.Active].transposedB, unsafe.Pointer(&t), nil, nil, nil, 0)
		}
	}
	if depth < p.depth {
		rest := p.part(0, p.rows, 0, cols)
		rest.a, rest.b, rest.depth, rest.start = p.a[depth:], p.b[depth:], p.depth-depth, startDst
		rest.runBlocks()
	}
	if cols < p.cols {
		rest := p.part(0, p.rows, cols, p.cols)
		rest.runBlocks()
	}
}
