package cluster

import (
	"math"

	"github.com/simdml/simdml/internal/isa"
)

const (
	// ceiling stands for any score that is larger, so that no ranking holds an infinity.
	ceiling = 0x1p120
	// placeBits masks the low bits of a ranked score, which hold its centroid's place in a block.
	placeBits = 15
)

// The entries of rankConstants. The first twelve are the places in a block.
const (
	valueBitsConstant = 12 + iota
	placeBitsConstant
	ceilingConstant
)

//lint:ignore U1000 the assembly reads it
var rankConstants = func() (table [ceilingConstant + 1]isa.Constant) {
	splat := func(bits uint32) isa.Constant { return isa.Splat(math.Float32frombits(bits)) }
	for place := range uint32(valueBitsConstant) {
		table[place] = splat(place)
	}
	table[valueBitsConstant], table[placeBitsConstant], table[ceilingConstant] = splat(^uint32(placeBits)), splat(placeBits), isa.Splat(ceiling)
	return table
}()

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

// margins turn scores into bounds that hold whatever the rounding. lower gives the lower bound of
// a distance, and ranking.settle the upper one. keep is the share of a row's norm that its scores start with.
type margins struct{ keep, floor, widen, shrink, grow float32 }

// lower clamps the score as an integer, which also takes care of NaN.
func (m *margins) lower(score float32) float32 {
	bits := min(max(int32(math.Float32bits(score)), 0), int32(math.Float32bits(ceiling)))
	return root(math.Float32frombits(uint32(bits))) * m.shrink
}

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

// scoreArgs is what the kernel in score.h reads.
type scoreArgs struct {
	tile, panel, out []float32
	ranks            *ranking
	lane             int // of ranks, where the first tile's results go
	tiles, cols      int
	first, count     int // the centroids in panel; a first above 0 continues a ranking
	form             int
	job              int
	outRow           int     // floats between the results of two centroids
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
						a.out[t*goTileWidth+(block+place)*a.outRow+p] = v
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
