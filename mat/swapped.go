package mat

// runSwapped computes dstᵀ = bᵀ·aᵀ in scratch, and transposes that into dst. The bits are the same.
func (p *product) runSwapped() {
	item := scratch.Acquire()
	stride := oddStride(min(p.rows, maxBlockCols))
	sums := item.Value.reserve(max(p.cols, pieceRows()) * stride)
	for i := 0; i < p.rows; i += maxBlockCols {
		var q product
		q.c, q.a, q.b = sums, p.b, p.a[i*p.aRow:]
		q.rows, q.cols, q.depth = p.cols, min(maxBlockCols, p.rows-i), p.depth
		q.cRow, q.aRow, q.aStep, q.bStep, q.bCol = stride, p.bCol, p.bStep, p.aStep, p.aRow
		q.start, q.beta = p.start, p.beta
		if p.bias == nil {
			q.relu = p.relu
		}
		if p.start != startZero {
			transposeGo(&copyArgs{dst: sums, src: p.c[i*p.cRow:], rows: q.cols, cols: p.cols, dstRow: stride, srcRow: p.cRow})
		}
		q.runBlocks()
		for j, bias := range p.bias[:min(len(p.bias), p.cols)] {
			row := sums[j*stride:][:q.cols]
			for at, sum := range row {
				row[at] = rectify(sum+bias, p.relu)
			}
		}
		// With no gaps in dst, the kernel may write too much of a row, since the next covers it.
		done := 0
		if p.cols < pieceRows() && p.cRow == p.cols && q.cols > 2*pieceRows() {
			done = q.cols - (pieceRows()-1)/p.cols
			transposeAny(p.c[i*p.cRow:], sums, pieceRows(), done, p.cRow, stride)
		}
		transposeAny(p.c[(i+done)*p.cRow:], sums[done:], p.cols, q.cols-done, p.cRow, stride)
	}
	item.Release()
}
