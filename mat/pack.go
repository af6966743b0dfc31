package mat

func padded(cols int) int { return (cols + group - 1) &^ (group - 1) }

// oddStride returns room for cols values in an odd number of lines, so that rows spread over the cache.
func oddStride(cols int) int { return padded(cols) | group }

// pack lays out depth×cols elements src[l*step + j*col] as panels, one after
// another. Each is row-major, and the last is padded only to a whole group.
func pack(dst, src []float32, depth, cols, step, col int) {
	panel := panelWidth()
	if col != 1 {
		for j := 0; j < cols; j += panel {
			width := min(panel, cols-j)
			transposeAny(dst[j*depth:], src[j*col:], width, depth, padded(width), col)
		}
		return
	}
	whole := cols &^ (panel - 1)
	for j := 0; j < cols; {
		width := min(whole-j, maxBlockCols)
		if j == whole {
			width = cols - whole
		}
		stride, rows := min(panel, padded(width)), copyValues/width
		for l := 0; l < depth; l += rows {
			copyPanels(&copyArgs{dst[j*depth+l*stride:], src[l*step+j:], min(rows, depth-l), width, stride, step, panel * depth})
		}
		j += width
	}
}

// transposeAny transposes src in blocks that bound the length of a call.
func transposeAny(dst, src []float32, rows, cols, dstRow, srcRow int) {
	for i := 0; i < rows; i += transposeRows {
		for j := 0; j < cols; j += transposeCols {
			transpose(&copyArgs{dst[j*dstRow+i:], src[i*srcRow+j:], min(transposeRows, rows-i), min(transposeCols, cols-j), dstRow, srcRow, 0})
		}
	}
}

// copyArgs are the arguments of pack.h and transpose.h, whose portable twins follow.
type copyArgs struct {
	dst, src                 []float32
	rows, cols               int // of src
	dstRow, srcRow, dstPanel int
}

func copyPanelsGo(c *copyArgs) {
	for i := range c.rows {
		src := c.src[i*c.srcRow:][:c.cols]
		for j := 0; j < c.cols; j += group {
			copy(c.dst[j/group*c.dstPanel+i*c.dstRow:], src[j:min(j+group, c.cols)])
		}
	}
}

func transposeGo(c *copyArgs) {
	dst, src, dstRow, srcRow := c.dst, c.src, c.dstRow, c.srcRow
	// The inner loop takes the longer side.
	if c.rows > c.cols {
		for j := range c.cols {
			row, at := dst[j*dstRow:][:c.rows], j
			for i := range row {
				row[i], at = src[at], at+srcRow
			}
		}
		return
	}
	for i := range c.rows {
		at := i
		for _, v := range src[i*srcRow:][:c.cols] {
			dst[at], at = v, at+dstRow
		}
	}
}
