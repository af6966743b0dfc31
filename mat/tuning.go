package mat

import (
	"github.com/klauspost/cpuid/v2"

	"github.com/simdml/simdml/internal/isa"
)

// None of these change a result's bits.
const (
	// group is the number of columns to which panels are padded: a cache line.
	group = 16
	// rowWidth is the columns of the widest panel, and maxSweep the most that the row kernel takes.
	rowWidth, maxSweep = 4 * group, 8 * group
	// rowDepth is the longest row that it takes, which bounds the length of the call.
	rowDepth = 4096
	// blockRows rows of a stay in L2 while the panels of b pass, and bound the
	// length of one assembly call. Tiles of 6, 8 and 12 rows divide it.
	blockRows = 96
	// maxBlockCols bounds the length of a call that copies a block.
	maxBlockCols = 1024
	// With up to streamRows rows, a b that is not packed is read streamDepth rows
	// at a time: few enough for the hardware to prefetch each as a stream.
	streamRows, streamDepth = 4, 16
	// dotsCols is the most columns in a tile of the dots kernels.
	dotsCols = 4
	// pieceCols is the fewest columns that the transpose kernel takes.
	pieceCols = 4
	// sparseRows rows pass each block of b that the row kernel has brought into L1.
	sparseRows = 2 * blockRows
	// workerShare is the least multiply-adds that are worth starting a goroutine for.
	workerShare = 1 << 21
)

// These choose the order of a sum, so they must not depend on the CPU.
const (
	narrowCols = 12
	narrowSpan = 4096 // steps of a narrow sum between two roundings to dst
	// smallWeights stay in any L1.
	smallWeights = 4096
)

// inHalves reports whether a Packed cuts each chain of FMAs in two. One row waits
// for that chain if the layer is small or slim. Others wait for the cache, and skip zeros instead.
func inHalves(cols, depth int) bool {
	return depth >= 16 && depth <= 1024 && (cols <= 2*group || depth*padded(cols) <= smallWeights)
}

// narrow reports whether a product has so few columns, for its depth, that it
// pays to vectorise along each sum and fold the lanes at the end.
func narrow(cols, depth int) bool { return cols <= narrowCols && depth >= 12*cols }

// narrowDistances is narrow for SquaredDistances, which then takes one pair of rows at a time.
func narrowDistances(cols, depth int) bool { return cols <= 8 && depth >= 4*cols*(cols+2) }

// Where the CPU does not say, assume a small board's 32 KiB and its share of L2.
var (
	level1 = cacheFloats(cpuid.CPU.Cache.L1D, 32<<10)
	level2 = cacheFloats(cpuid.CPU.Cache.L2, 256<<10)
)

func cacheFloats(bytes, otherwise int) int {
	if bytes < otherwise {
		bytes = otherwise
	}
	return min(bytes, 2<<20) / 4
}

// panelWidth returns the columns of the widest tile.
func panelWidth() int {
	if isa.Active == isa.AVX512 {
		return 64
	}
	return group
}

// sweepWidth returns the most columns that the row kernel takes at once: eight chains or more.
func sweepWidth() int {
	if isa.Active == isa.AVX512 {
		return maxSweep
	}
	return rowWidth
}

// pieceRows returns the fewest rows that the transpose kernel takes.
func pieceRows() int { return min(isa.Active.Lanes(), 8) }

// tileHeight returns the most rows whose sums fit in registers.
func tileHeight(cols int) int {
	switch {
	case isa.Active == isa.NEON:
		return 5
	case cols > panelWidth()-isa.Active.Lanes():
		return 6
	case cols <= isa.Active.Lanes(): // bound by loads, of which a taller tile has fewer
		return 12
	}
	return 8
}

// dotsHeight is tileHeight for the dots kernel.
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

// blockDepth returns how much of a sum is taken between a load and a store of
// dst. A narrow panel of that depth fills half of L1. A wide one streams from L2.
func blockDepth() int {
	if isa.Active == isa.AVX512 {
		return 512
	}
	return min(level1/2/group, 512)
}

// blockHeight returns the rows that go through each panel in turn. Short sums
// are bound by the writing of dst, which is fastest along a few rows at a time.
func blockHeight(depth, cols int) int {
	switch {
	case depth <= 32 && cols > 4*rowWidth:
		return blockRows / 8
	case depth <= 64 && cols <= panelWidth(): // one panel, so only the length of a call matters
		return 8 * blockRows
	}
	return blockRows
}

// panelsPerCall bounds the length of a call that takes so many values of a through each panel.
func panelsPerCall(values int) int {
	if values > 2048 {
		return 1
	}
	return 16
}

// blockCols returns how many columns of b, at the given depth, fill half of L2.
func blockCols(depth int) int {
	return min(max(level2/2/depth/rowWidth, 1)*rowWidth, maxBlockCols)
}

// worthCopying reports whether a block whose lines are stride apart should be
// copied together before it is used by so many rows or columns. Long strides
// defeat prefetching, and powers of two crowd into few cache sets.
func worthCopying(stride, uses int) bool {
	switch {
	case stride%1024 == 0:
		return uses >= panelWidth()
	case stride > 4*rowWidth:
		return uses >= 3*panelWidth()
	}
	return false
}

// sweepDepth returns how many steps of a sweep fill three quarters of L1.
func sweepDepth() int { return min(level1*3/4/sweepWidth()&^(group-1), 128) }

// densest returns the sixteenths of a that are not zero at which tiles catch up
// with the row kernel, which loads a vector of b for each FMA. Small ARM cores feel that most.
func densest(rows, cols int) int {
	if rows < 16 || cols <= sweepWidth()/2 {
		return [...]int{isa.NEON: 4, isa.AVX2: 9, isa.AVX512: 6}[isa.Active]
	}
	return [...]int{isa.NEON: 5, isa.AVX2: 11, isa.AVX512: 11}[isa.Active]
}

// starved reports whether a tile of so many rows has so few chains that the row kernel is always faster.
func starved(rows int) bool { return rows == 2 && isa.Active == isa.AVX2 }
