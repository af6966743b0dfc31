package mat

import "github.com/simdml/simdml/internal/isa"

// This file holds the block sizes and thresholds of the float32 products. In the words of BLIS,
// tileHeights gives MR, panelWidth NR, blockHeight MC, blockDepth KC and blockCols NC.

// These choose the order of a sum, so they must not depend on the CPU. Nothing else here changes a bit.
const (
	narrowCols = 12
	narrowSpan = 4096 // terms of a narrow sum between two roundings to dst
	// smallWeights stay in any L1.
	smallWeights = 4096
)

// splitsK reports whether a Packed cuts each chain of FMAs in two. In a small or slim layer, one row
// spends its time waiting for that chain. In others it waits for the cache, and skips zeros instead.
func splitsK(cols, depth int) bool {
	return depth >= 16 && depth <= 1024 && (cols <= 2*group || depth*padded(cols) <= smallWeights)
}

// narrow reports whether a product has so few columns, for its depth, that it
// pays to vectorise along each sum and fold the lanes at the end.
func narrow(cols, depth int) bool { return cols <= narrowCols && depth >= 12*cols }

// narrowDistances is narrow for SquaredDistances, which then takes one pair of rows at a time.
func narrowDistances(cols, depth int) bool { return cols <= 8 && depth >= 4*cols*(cols+2) }

// The kernels are written for these sizes.
const (
	group      = 16        // panels are padded to so many columns: a cache line
	maxPanel   = 4 * group // the widest panel of any instruction set
	maxRowCols = 8 * group // the most columns of any row kernel
	dotsCols   = 4         // the most columns of a dots kernel
	copyRows   = 16        // the rows that copyPanels takes to each panel in turn
	pieceCols  = 4         // the fewest columns that the transpose kernel takes
)

// These bound the length of an assembly call, during which the collector must wait.
const (
	rowDepth                     = 4096         // terms in a call of a row kernel
	maxBlockCols                 = 1024         // columns in a block that is copied
	copyValues                   = 2 * isa.Span // in a call of copyPanels
	transposeRows, transposeCols = 256, 512
)

const (
	// blockRows rows of a stay in L2 while the panels of b pass. Tiles of 6, 8 and 12 rows divide it.
	blockRows = 96
	// Lines that are more than longStride values apart defeat the hardware's prefetching.
	longStride = 256
	// Lines that are a multiple of crowdedStride apart all fall into one set of L1.
	crowdedStride = 1024
	// With up to streamRows rows, a b that is not packed is read streamDepth rows
	// at a time: few enough for the hardware to prefetch each as a stream.
	streamRows, streamDepth = 4, 16
	// Skipping zeros pays only from so many columns and terms.
	sparseMinCols, sparseMinDepth = 64, 32
	// sparseRows rows pass each block of b that a sparse row kernel has brought into L1.
	sparseRows = 2 * blockRows
	// workerShare is the least multiply-adds that are worth starting a goroutine for.
	workerShare = 1 << 21
)

// level1 and level2 count floats. Where the CPU does not say, assume a small board's 32 KiB and its share of L2.
var level1, level2 = cacheFloats(isa.CacheBytes())

func cacheFloats(l1Bytes, l2Bytes int) (l1, l2 int) {
	const most = 2 << 20
	return min(max(l1Bytes, 32<<10), most) / 4, min(max(l2Bytes, 256<<10), most) / 4
}

// panelWidth returns the columns of a panel of b.
func panelWidth() int {
	if isa.Active == isa.AVX512 {
		return maxPanel
	}
	return group
}

// rowCols returns the most columns that a row kernel takes: eight chains or more.
func rowCols() int { return max(2*panelWidth(), 4*group) }

// pieceRows returns the fewest rows that the transpose kernel takes.
func pieceRows() int { return min(isa.Active.Lanes(), 8) }

// tileWidth returns the most columns in a tile. On AVX2, two or three rows span two panels to have enough chains.
func tileWidth(rows, term int) int {
	if isa.Active == isa.AVX2 && (rows == 2 || rows == 3) && term != termSquare {
		return 2 * group
	}
	return panelWidth()
}

// These tell tile.h the height of the next tile, by its vectors and by the rows that are left, from 1 to
// 16 or more. It is the most whose sums fit in registers, except that two tiles share the last rows
// evenly, since a low one has too few chains to fill the pipelines.
//
//lint:file-ignore U1000 only the assembly reads them
var (
	tileHeightsNEON   = [4][16]int32{upTo5, upTo5, upTo5, upTo5}
	tileHeightsAVX2   = [4][16]int32{upTo12, upTo6, {1: 2, 3}, {1: 2, 3}}
	tileHeightsAVX512 = [4][16]int32{upTo12, upTo8, upTo8, upTo6}

	upTo5  = [16]int32{1, 2, 3, 4, 5, 3, 4, 4, 5, 5, 5, 5, 5, 5, 5, 5}
	upTo6  = [16]int32{1, 2, 3, 4, 5, 6, 4, 4, 5, 5, 6, 6, 5, 5, 5, 6}
	upTo8  = [16]int32{1, 2, 3, 4, 5, 6, 7, 8, 5, 5, 6, 6, 7, 7, 8, 8}
	upTo12 = [16]int32{1, 2, 3, 4, 5, 6, 7, 8, 5, 5, 6, 12, 7, 7, 8, 12}
)

// dotsHeight returns the most rows in a tile of the dots kernel.
func dotsHeight(cols int) int {
	if isa.Active == isa.AVX2 && cols > 2 {
		return 2
	}
	return 4
}

// narrowRows returns the rows of a in a block of a narrow product. They stay in L1 if more than one
// tile of columns must read them, and otherwise only bound the length of a call.
func narrowRows(cols, depth int) int {
	if cols > dotsCols {
		return max(level1/2/depth&^3, 4)
	}
	return narrowSpan / padded(depth) * group
}

// blocking says which operands are copied, and the size of a block of b.
func (p *product) blocking() (packA, packB bool, depth, cols int) {
	packA = p.aStep > 1 && (worthCopying(p.aStep, p.cols/2) || p.cols > panelWidth() && p.aStep > level2/p.depth)
	// Where a row is not a whole number of lines, most loads would straddle two.
	packB = p.mustPackB() || !p.packed && (worthCopying(p.bStep, p.rows) || p.cols%group != 0 && p.rows > 2*blockRows)
	switch {
	case p.term == termSplitK: // the microkernel cuts the whole sum in two
		depth = p.depth
	case p.packed && p.rows <= 6: // one tile reads each weight once, fastest from end to end
		return false, false, evenBlock(p.depth, rowDepth), p.cols
	case p.bCol != 1 && p.rows <= blockRows/4: // transposing b is most of the work, so its result stays in L1
		width := panelWidth()
		if p.rows < 4 && p.term != termSquare { // so few rows need several panels to have enough chains
			width = maxPanel
		}
		limit := level1 / 2 / width
		depth = evenBlock(p.depth, limit)
		return packA, packB, depth, min(limit/depth*width, p.cols, maxBlockCols)
	case isa.Active == isa.AVX2 && !p.packed && p.bCol == 1 && p.bStep%crowdedStride == 0 && p.rows > streamRows && p.rows <= blockRows/2:
		// Reading such a b in place is slower than copying it to L1, a few long rows at a time.
		return packA, true, evenBlock(p.depth, 2*streamDepth), min(p.cols, 2*maxPanel)
	case !p.packed && !packB && p.rows <= streamRows && p.bStep > longStride:
		depth = evenBlock(p.depth, streamDepth)
		if p.bStep%crowdedStride != 0 && p.bStep <= 4*level2/p.depth {
			depth = evenBlock(p.depth, 8*streamDepth) // a b that is in cache gains more from fewer passes over dst
		}
	case isa.Active >= isa.AVX2 && p.aStep == 1 && p.depth <= 1024 && p.cols <= level2/2/p.depth:
		// All of b stays in L2, and a then streams through once, which the microkernel prefetches.
		depth = p.depth
	case isa.Active >= isa.AVX2 && p.aStep == 1 && (p.packed && p.rows > blockRows || packB && p.rows >= 4*blockRows):
		// The microkernel prefetches whole rows of a but not pieces. With many rows, that outweighs
		// reading a once for each of more and narrower blocks of b.
		depth = evenBlock(p.depth, min(level2/2/maxPanel, 2048))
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

// blockDepth returns how much of a sum is taken between a load and a store of
// dst. A narrow panel of that depth fills half of L1. A wide one streams from L2.
func blockDepth() int {
	if isa.Active == isa.AVX512 {
		return 512
	}
	return min(level1/2/group, 512)
}

// shallowAndWide reports whether the sums are so short, and the rows so long, that writing dst sets the pace.
func (p *product) shallowAndWide() bool { return p.depth <= 32 && p.cols > longStride }

// waitsForDst reports whether those writes also miss the caches.
func (p *product) waitsForDst() bool {
	return p.shallowAndWide() && p.rows*p.cols > 2*level2 && isa.Active != isa.Go
}

// blockHeight returns the rows that go through each panel in turn.
func (p *product) blockHeight(depth int) int {
	switch {
	case p.shallowAndWide() && (near(p.cRow, crowdedStride) || isa.Active != isa.AVX512 && near(p.cRow, crowdedStride/2)):
		return blockRows / 8 // more rows of dst would evict each other from L1
	case p.shallowAndWide():
		return blockRows / 2
	case depth <= 64 && p.cols <= panelWidth(): // one panel, so only the length of a call matters
		return 8 * blockRows
	case depth > 512 && p.rows > blockRows: // the rows take a quarter of L2, in whole tiles
		const step = blockRows / 4
		return min(max(level2/4/depth/step, 1)*step, blockRows)
	}
	return blockRows
}

// near reports whether a stride is within a quarter of a line of a multiple of period.
func near(stride, period int) bool { return (stride+group/4)%period <= group/2 }

// callCols bounds the length of a call that takes so many values of a through each panel.
func callCols(values int) int {
	switch {
	case values <= 2048:
		return 16 * panelWidth()
	case values <= 3*rowDepth: // lets a tile of three rows span two panels
		return 2 * panelWidth()
	}
	return panelWidth()
}

// isSmall reports whether a product has nothing to copy and nothing to cut into blocks, and fits in one call.
func isSmall(rows, cols, depth int) bool {
	return rows <= blockRows && depth <= 128 && cols <= min(callCols(rows*depth), longStride)
}

// blockCols returns how many columns of b, at the given depth, fill half of L2.
func blockCols(depth int) int {
	return min(max(level2/2/depth/maxPanel, 1)*maxPanel, maxBlockCols)
}

// worthCopying reports whether a block whose lines are stride apart should be copied together before
// so many rows or columns use it. A power of two is worst, as its lines crowd into few cache sets.
func worthCopying(stride, uses int) bool {
	if stride%crowdedStride == 0 {
		return uses >= panelWidth()
	}
	return stride > longStride && uses >= 3*panelWidth()
}

// worthSwappingA reports whether a product whose a is transposed is faster as dstᵀ = bᵀ·aᵀ,
// where its rows fill the lanes that few columns leave empty.
func (p *product) worthSwappingA() bool {
	if p.cols >= 2*group || p.depth == 1 || p.packed || p.term == termSquare || isa.Active == isa.Go {
		return false
	}
	// Roughly, a cycle takes two vector FMAs, or moves one value to its transposed place.
	lanes, rows, depth := isa.Active.Lanes(), min(p.rows, maxBlockCols), min(p.depth, rowDepth)
	moves := p.cols
	if p.cRow == p.cols && p.start == startZero && p.bias == nil {
		moves = 2 // for each row: nothing comes in, and the transpose kernel writes it out
	}
	direct := rows * ((p.cols + lanes - 1) &^ (lanes - 1)) * depth
	swapped := p.cols*((rows+lanes-1)&^(lanes-1))*depth + 2*lanes*(2*rows*moves+256)
	if p.bCol != 1 && p.cols < pieceRows() {
		direct += 2 * lanes * p.cols * depth
	}
	return swapped < direct
}

// worthSwappingB is the same for a transposed b. The swapped product transposes a and dst in its place,
// at about four values a cycle, which pays if the rows are few and fill their vectors.
func (p *product) worthSwappingB() bool {
	lanes := isa.Active.Lanes()
	if p.rows < pieceRows() || p.rows > blockRows || p.cols > level2/2/oddStride(p.rows) || isa.Active == isa.Go ||
		p.start != startZero || p.bias != nil || p.term != termProduct {
		return false
	}
	idle := -p.rows & (lanes - 1)
	return 2*idle*p.cols*p.depth/lanes+p.rows*(p.depth+2*p.cols)+2048 < p.cols*p.depth
}

// sparseDepth returns how many rows of b, as wide as a row kernel takes them, fill three quarters of L1.
func sparseDepth() int { return min(level1*3/4/rowCols()&^(group-1), 128) }

// sparseCols returns how many of cols columns go to the sparse row kernels. A last few would have too few chains.
func sparseCols(cols int) int {
	if rest := cols % rowCols(); rest <= sparseMinCols-group {
		return cols - rest
	}
	return cols
}

// sparseHeight returns the rows in a block of a sparse product, which fill at most half of L2.
func sparseHeight(rows, depth int) int { return evenBlock(rows, min(sparseRows, level2/2/depth)) }

// densest returns the sixteenths of a that are not zero at which the microkernels catch up with
// the sparse row kernels, which load a vector of b for each FMA. Small ARM cores feel that most.
func densest(rows, cols int) int {
	if rows < 16 || cols <= rowCols()/2 {
		return [...]int{isa.NEON: 4, isa.AVX2: 9, isa.AVX512: 6}[isa.Active]
	}
	return [...]int{isa.NEON: 5, isa.AVX2: 11, isa.AVX512: 11}[isa.Active]
}
