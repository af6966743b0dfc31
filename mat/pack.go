package mat

import "github.com/simdml/simdml/internal/isa"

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
		stride, rows := min(panel, padded(width)), 2*isa.Span/width
		for l := 0; l < depth; l += rows {
			copyPanels(&copyArgs{dst[j*depth+l*stride:], src[l*step+j:], min(rows, depth-l), width, stride, step, panel * depth})
		}
		j += width
	}
}

// transposeAny takes any shape, in blocks that bound the length of a call.
func transposeAny(dst, src []float32, rows, cols, dstRow, srcRow int) {
	const mostRows, mostCols = 256, 512
	for i := 0; i < rows; i += mostRows {
		for j := 0; j < cols; j += mostCols {
			args := copyArgs{dst: dst[j*dstRow+i:], src: src[i*srcRow+j:], rows: min(mostRows, rows-i), cols: min(mostCols, cols-j), dstRow: dstRow, srcRow: srcRow}
			if args.rows < pieceRows() || args.cols < pieceCols {
				transposeGo(&args)
			} else {
				transpose(&args)
			}
		}
	}
}
