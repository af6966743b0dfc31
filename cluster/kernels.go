package cluster

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/isa"
)

// This file holds the kernels' arguments and their portable twins. The
// formulas and layouts head gather.h, score.h and loops.h.

const (
	// batchRows is the most rows that are ranked at once. It also fixes the order of the seeding's sums.
	batchRows = 256
	// maxTileWidth and goTileWidth are tileWidth on AVX-512 and in portable Go.
	maxTileWidth, goTileWidth = 32, 8
	// ceiling stands for any score that is larger, so that no ranking holds an infinity.
	ceiling = 0x1p120
	// placeBits of a ranked score hold its centroid's place in a block.
	placeBits = 15
)

// tileWidth returns the number of rows in a tile.
func tileWidth() int { return 2 * isa.Active.Lanes() }

// blockHeights returns the two numbers of centroids that a block of a panel can have.
func blockHeights() (tall, low int) {
	if isa.Active == isa.AVX2 {
		return 6, 2
	}
	return 12, 4
}

// blockHeight returns the height of the next block when left centroids, a multiple of the low height, remain.
func blockHeight(left int) int {
	tall, low := blockHeights()
	if left < tall {
		return low
	}
	return tall
}

// rankConstants holds the 12 places, then the masks and the ceiling that score.h names.
//
//lint:ignore U1000 the assembly reads it
var rankConstants = func() (table [15]isa.Constant) {
	for i, bits := range [...]uint32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, ^uint32(placeBits), placeBits, math.Float32bits(ceiling)} {
		table[1+i] = isa.Splat(math.Float32frombits(bits))
	}
	return table
}()

type gatherArgs struct {
	dst, src, centre    []float32
	rows                []int32
	tiles, cols, stride int
	scale               float32
}

func gatherGo(a *gatherArgs) {
	width, centre := tileWidth(), a.centre[:a.cols]
	for t := range a.tiles {
		tile := a.dst[t*width*(1+a.cols):]
		for p, row := range a.rows[t*width:][:width] {
			var norm float32
			for l, v := range a.src[int(row)*a.stride:][:len(centre)] {
				v = float32(v * a.scale)
				tile[(1+l)*width+p] = v
				norm += square(v - centre[l])
			}
			tile[p] = norm
		}
	}
}

// The forms of a score.
const (
	expanded = iota // one multiply-add a column, but its terms may cancel
	direct          // squared differences
)

// The jobs of the score kernel.
const (
	rankOnly    = iota
	storeBounds // ranks, and stores a lower bound of each distance
	storeScores // does not rank
)

// margins turn scores into bounds that hold whatever the rounding. A score is
// at most shrink⁻² times its squared distance; settle gives the upper bound.
type margins struct{ keep, floor, widen, shrink, grow float32 }

func (m *margins) lower(score float32) float32 {
	bits := min(max(int32(math.Float32bits(score)), 0), int32(math.Float32bits(ceiling)))
	return root(math.Float32frombits(uint32(bits))) * m.shrink
}

func root(v float32) float32 { return float32(math.Sqrt(float64(v))) }

// ranking is what the score kernel found for each row of a batch.
type ranking struct {
	start        [batchRows]float32 // the row's own part of its scores
	best, second [batchRows]int32   // the bits of the least scores, ending in their places
	block        [batchRows]int32   // the first centroid of the best score's block

	label [batchRows]int32   // the nearest centroid, provided that slack > 0
	upper [batchRows]float32 // it is no further than this
	slack [batchRows]float32 // and every other is further by more than this
}

// withoutPlace returns the value of a ranked score.
func withoutPlace(ranked int32) float32 { return math.Float32frombits(uint32(ranked &^ placeBits)) }

func (r *ranking) settle(i int, m *margins) {
	r.label[i] = r.block[i] + r.best[i]&placeBits
	r.upper[i] = root(withoutPlace(r.best[i])+m.floor+m.widen*r.start[i]) * m.grow
	r.slack[i] = m.lower(withoutPlace(r.second[i])) - r.upper[i]
}

type scoreArgs struct {
	tile, panel, out []float32
	ranks            *ranking
	lane             int // of ranks, where the first tile's results go
	tiles, cols      int
	first, count     int // the centroids in panel; a first above 0 continues a ranking
	form, job        int
	outRow, outTile  int     // floats between the results of two centroids, and of two tiles
	ahead, aheadStep uintptr // memory to prefetch meanwhile, and its bytes for each column
	//lint:ignore U1000 the assembly keeps its place here
	block   int
	margins margins
}

func scoreGo(a *scoreArgs) {
	r := a.ranks
	for t := range a.tiles {
		tile, lane := a.tile[t*(1+a.cols)*goTileWidth:][:(1+a.cols)*goTileWidth], a.lane+t*goTileWidth
		for p := 0; p < goTileWidth && a.first == 0; p++ {
			i, top := lane+p, int32(math.Float32bits(ceiling))
			r.start[i], r.best[i], r.second[i], r.block[i] = 0, top, top, 0
			if a.form == expanded {
				r.start[i] = a.margins.keep * tile[p]
			}
		}
		for block, height := 0, 0; block < a.count; block += height {
			height = blockHeight(a.count - block)
			for place := range height {
				factors := a.panel[block*(1+a.cols)+place:]
				for p, v := range scoreLanes(r.start[lane:], tile[goTileWidth:], factors, height, a.form) {
					if i := lane + p; a.job != storeScores {
						ranked := int32(math.Float32bits(v))&^placeBits | int32(place)
						r.second[i] = min(r.second[i], max(r.best[i], ranked))
						if ranked < r.best[i] {
							r.best[i], r.block[i] = ranked, int32(a.first+block)
						}
					}
					if a.job == storeBounds {
						v = a.margins.lower(v)
					}
					if a.job != rankOnly {
						a.out[t*a.outTile+(block+place)*a.outRow+p] = v
					}
				}
			}
		}
		for p := range goTileWidth {
			r.settle(lane+p, &a.margins)
		}
	}
}

// scoreLanes scores one centroid, whose factors lie step apart, with a register for each lane.
func scoreLanes(start, columns, factors []float32, step, form int) [goTileWidth]float32 {
	f, x := factors[0], start[:goTileWidth]
	s0, s1, s2, s3, s4, s5, s6, s7 := x[0]+f, x[1]+f, x[2]+f, x[3]+f, x[4]+f, x[5]+f, x[6]+f, x[7]+f
	for x, at := columns, step; len(x) >= goTileWidth; x, at = x[goTileWidth:], at+step {
		f := factors[at]
		if form == expanded {
			s0, s1, s2, s3 = s0+x[0]*f, s1+x[1]*f, s2+x[2]*f, s3+x[3]*f
			s4, s5, s6, s7 = s4+x[4]*f, s5+x[5]*f, s6+x[6]*f, s7+x[7]*f
		} else {
			s0, s1, s2, s3 = s0+square(x[0]-f), s1+square(x[1]-f), s2+square(x[2]-f), s3+square(x[3]-f)
			s4, s5, s6, s7 = s4+square(x[4]-f), s5+square(x[5]-f), s6+square(x[6]-f), s7+square(x[7]-f)
		}
	}
	return [...]float32{s0, s1, s2, s3, s4, s5, s6, s7}
}

func square[T float32 | float64](v T) T { return T(v * v) }

// closeShift puts the number of close results above the sum of their indexes.
const closeShift = 16

type scanArgs struct {
	strip, row, out       []float32
	strips, cols          int
	least, stretch, floor float32
	close                 int32
}

func scanGo(a *scanArgs) {
	const width = 2 * goTileWidth
	for s := range a.strips {
		sums := (*[width]float32)(a.out[s*width:])
		clear(sums[:])
		for l, v := range a.row {
			for p, c := range (*[width]float32)(a.strip[(s*a.cols+l)*width:]) {
				sums[p] += square(c - v)
			}
		}
		a.least = min(a.least, slices.Min(sums[:]))
	}
	a.close = 0
	for j, v := range a.out[:a.strips*width] {
		a.close += int32(oneIf(v < a.least*a.stretch+a.floor) * (1<<closeShift + j))
	}
}

type siftArgs struct {
	bounds, limits, drift []float32
	clear                 []uint32
	count                 int
	decay                 float32
}

func siftGo(a *siftArgs) {
	for j, drift := range a.drift[:a.count] {
		bounds, bits := a.bounds[j*goTileWidth:][:goTileWidth], uint32(0)
		for p, limit := range a.limits[:goTileWidth] {
			bounds[p] = bounds[p]*a.decay - drift
			bits |= uint32(oneIf(bounds[p] > limit)) << p
		}
		a.clear[j] = bits
	}
}

// oneIf returns 1 or 0. It compiles without a branch, which loops over unpredictable rows need.
func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

type potentialArgs struct {
	distances, nearest, weights, sums []float32
	count                             int
}

func potentialGo(a *potentialArgs) {
	for j := range a.count {
		var sum float32
		for i, distance := range a.distances[j*batchRows:][:batchRows] {
			distance = min(distance, a.nearest[i])
			if j == 0 {
				a.nearest[i] = distance
			}
			sum += a.weights[i] * distance
		}
		a.sums[j] = sum
	}
}

type accumulateArgs struct {
	sums, errors []float64
	row, centre  []float32
	cols         int
	weight       float64
}

func accumulateGo(a *accumulateArgs) { a.addFrom(0, a.cols) }

// addFrom does the kernel's work for columns first to last-1.
func (a *accumulateArgs) addFrom(first, last int) {
	sums, row, weight := a.sums[:last], a.row[:last], a.weight
	switch {
	case a.centre != nil:
		for l := first; l < last; l++ {
			sums[l] += float64(weight * square(float64(row[l])-float64(a.centre[l])))
		}
	case a.errors != nil:
		for l := first; l < last; l++ {
			addWatched(&sums[l], &a.errors[l], float64(weight*float64(row[l])))
		}
	default:
		for l := first; l < last; l++ {
			sums[l] += float64(weight * float64(row[l]))
		}
	}
}

// addWatched adds term to sum, and the square of what rounding lost to errors.
func addWatched(sum, errors *float64, term float64) {
	old := *sum
	total := old + term
	kept := total - old
	*sum, *errors = total, *errors+square(old-(total-kept)+(term-kept))
}

// narrow rows, of fewer columns than this, are too short for the kernel and not worth a call.
const narrow = 8

// add accumulates a row as long as the sums.
func (a *accumulateArgs) add(row []float32, weight float64) {
	a.row, a.weight, a.cols = row, weight, len(row)&-narrow
	if a.cols > 0 {
		accumulate(a)
	}
	if a.cols < len(row) {
		a.addFrom(a.cols, len(row))
	}
}
