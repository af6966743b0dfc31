package cluster

import (
	"math"
	"math/bits"
	"sync"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

const (
	// roundoff is the most relative error of one float32 operation.
	roundoff = 0x1p-24
	// underflow exceeds what a float32 sum of squares can lose near zero.
	underflow = 0x1p-110
)

// centroids is a matrix with what it takes to find the nearest of its rows. Each fast
// test proves a label by bounds or passes the row on, and the last test is in float64.
type centroids struct {
	mat.Matrix
	margins   margins   // of any float32 sum of squared differences
	strips    []float32 // a copy in the layout of the scan kernel, or nil where that would not pay
	callCount int       // the most centroids in one call of that kernel

	// Panels are packed when first needed, one for each form.
	panels [2]panel
	packed [2]sync.Once
}

// newCentroids keeps m.
func newCentroids(m mat.Matrix) *centroids {
	c := &centroids{Matrix: m, margins: directMargins(m.Cols)}
	// For one row, a strip costs about 4 cycles a column, and a centroid measured alone 30 cycles plus
	// its loads. Very wide rows gain too little for a second copy. The two ways round differently,
	// so every instruction set makes this choice with the widths of AVX-512.
	if m.Cols <= 512 && 4*m.Cols*tilesFor(m.Rows, 2*maxTileWidth)/m.Rows < m.Cols/16+30 {
		c.callCount = min(callCentroids, 8*callSteps/m.Cols&-(2*maxTileWidth))
		c.strips = mem.Aligned(mem.RoundUp(m.Rows, 2*tileWidth()) * m.Cols)
		fill(c.strips, infinity)
	}
	c.changed(0, m.Rows)
	return c
}

// directMargins allows for the rounding of a sum of cols squares, the place bits and a square root.
// It has so much to spare that float64 agrees with any order that the bounds prove.
func directMargins(cols int) margins {
	margin := float32(cols+64) * roundoff
	return margins{floor: 2 * underflow, shrink: 1 - margin, grow: 1 + margin}
}

// changed renews the copies of centroids first to last-1. Call it after changing them.
func (c *centroids) changed(first, last int) {
	c.packed = [2]sync.Once{}
	for j, width := first, 2*tileWidth(); j < last && c.strips != nil; j++ {
		lane := c.strips[j&-width*c.Cols+j&(width-1):]
		for l, v := range c.row(j) {
			lane[l*width] = v
		}
	}
}

// row is Row for a matrix with no gaps, and without its checks.
func (c *centroids) row(j int) []float32 { return c.Data[j*c.Cols:][:c.Cols] }

// exactDistance is the squared distance that defines a label.
func exactDistance(a, b []float32) (sum float64) {
	for l, v := range a {
		sum += square(float64(v) - float64(b[l]))
	}
	return sum
}

// closest settles near ties, overflow and underflow: it returns the nearest of
// the candidates, the lowest on a tie, or -1 for a row that is not finite.
func (c *centroids) closest(row []float32, candidates []int32) int32 {
	label, least := int32(-1), math.Inf(1)
	for _, j := range candidates {
		if d := exactDistance(row, c.row(int(j))); d < least || d == least && j < label {
			label, least = j, d
		}
	}
	return label
}

// distance returns the distance from row to centroid j, within the margins.
func (c *centroids) distance(row []float32, j int) float32 {
	if len(row) >= minKernelCols {
		if squared := mat.SquaredDistance(row, c.row(j)); inRange(squared) {
			return root(squared)
		}
	}
	return float32(math.Sqrt(exactDistance(row, c.row(j))))
}

// inRange reports whether a float32 sum of squares is safe from overflow and underflow.
func inRange(squared float32) bool { return squared > underflow/roundoff && squared < ceiling }

// measure puts the squared distances from row in s.squares. No centroid whose
// result is above limit can be the nearest, and sole is the nearest if that is already known, or -1.
func (c *centroids) measure(row []float32, s *rowScratch) (limit float32, sole int) {
	var a scanArgs
	a.row, a.cols, a.least = row, c.Cols, infinity
	a.stretch, a.floor = square(square(c.margins.grow)), 2*c.margins.floor
	for j := 0; j < c.Rows && c.strips != nil; j += c.callCount {
		a.strip, a.out = c.strips[j*c.Cols:], s.squares[j:]
		a.strips = tilesFor(min(c.callCount, c.Rows-j), 2*tileWidth())
		scan(&a)
	}
	for j := 0; j < c.Rows && c.strips == nil; j++ {
		s.squares[j] = mat.SquaredDistance(row, c.row(j))
		if s.squares[j] < a.least {
			a.least = s.squares[j]
		}
	}
	if limit = c.reach(a.least); limit == infinity {
		return limit, -1
	}
	if a.close>>closeShift == 1 && c.Rows <= c.callCount {
		return limit, int(a.close - 1<<closeShift)
	}
	return limit, -1
}

// tilesFor divides by a width, which is a power of two, and rounds up.
func tilesFor(rows, width int) int { return (rows + width - 1) >> bits.TrailingZeros(uint(width)) }

// nearest returns the label of one row, or -1 if it is not finite.
func (c *centroids) nearest(row []float32, s *rowScratch) int32 {
	if c.Rows*(1+c.Cols) <= 32 { // too little work for a kernel
		return c.closest(row, firstRows[:c.Rows])
	}
	limit, sole := c.measure(row, s)
	if sole >= 0 {
		return int32(sole)
	}
	candidates := s.candidates[:0]
	for j, squared := range s.squares[:c.Rows] {
		if squared <= limit {
			candidates = append(candidates, int32(j))
		}
	}
	if len(candidates) == 1 && limit < infinity {
		return candidates[0]
	}
	return c.closest(row, candidates)
}
