package cluster

import (
	"math"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/mat"
)

// panel is a set of centroids as the score kernel reads them.
type panel struct {
	data    []float32
	count   int // with the padding, whose scores are infinite
	form    int
	centre  []float32
	scale   float32 // of the rows
	margins margins
}

func (c *centroids) panel(form int) *panel {
	p := &c.panels[form]
	c.packed[form].Do(func() {
		if form == direct || !p.packExpanded(c.Matrix) {
			p.packDirect(c.Matrix, 1, -underflow)
		}
	})
	return p
}

// pack lays out a bias and a row of factors for each row of m. The function
// puts a centroid's factors stride apart in dst, and returns its bias.
func (p *panel) pack(m mat.Matrix, factors func(dst []float32, stride int, centroid []float32) float32) {
	_, low := blockHeights()
	p.count = mem.RoundUp(m.Rows, low)
	p.data = resize(p.data, p.count*(1+m.Cols))
	for block, height := 0, 0; block < p.count; block += height {
		height = blockHeight(min(p.count-block, centroidsPerCall(m.Cols)))
		data := p.data[block*(1+m.Cols):][:height*(1+m.Cols)]
		if block+height > m.Rows {
			clear(data)
			fill(data[:height], infinity)
		}
		for place := range min(height, m.Rows-block) {
			data[place] = factors(data[height+place:], height, m.Row(block+place))
		}
	}
}

// packDirect makes scores that are the squared distances, of rows and
// centroids both multiplied by scale, plus bias.
func (p *panel) packDirect(m mat.Matrix, scale, bias float32) {
	p.form, p.scale, p.margins, p.centre = direct, scale, directMargins(m.Cols), resize(p.centre, m.Cols)
	p.pack(m, func(dst []float32, stride int, centroid []float32) float32 {
		for l, v := range centroid {
			if v *= scale; !stats.Finite(v) { // so that no difference is NaN
				v = math.MaxFloat32
			}
			dst[l*stride] = v
		}
		return bias
	})
}

// packExpanded makes scores from |x-c|² = |x-μ|² + (|e|² + 2μ·e) - 2x·e, where
// μ is the centroids' mean and e = c-μ. With r = |x-μ| and |x| ≤ r+|μ|, rounding
// costs less than γ·(3r² + 2|e|² + 4|μ||e|), which is taken off each score so
// that it is a lower bound. It reports false if a term could overflow.
func (p *panel) packExpanded(m mat.Matrix) bool {
	p.centre = meanRow(m)
	offset, worst := square(length(p.centre)), 0.0
	gamma := 1.02 * float64(m.Cols+8) * roundoff
	p.pack(m, func(dst []float32, stride int, centroid []float32) float32 {
		var norm, product float64
		for l, v := range centroid {
			e := float64(v) - float64(p.centre[l])
			dst[l*stride] = float32(-2 * e)
			norm += e * e
			product += e * float64(p.centre[l])
		}
		loss := gamma*(2*norm+4*math.Sqrt(offset*norm)) + underflow
		worst = max(worst, loss)
		return float32(norm + 2*product - loss)
	})
	p.form, p.scale, p.margins = expanded, 1, directMargins(0)
	p.margins.keep = float32(1 - 3*gamma)
	p.margins.floor, p.margins.widen = float32(2*worst), float32(6*gamma/(1-3*gamma))
	return worst < 0x1p70
}

// meanRow returns the mean of the rows of m.
func meanRow(m mat.Matrix) []float32 {
	sum, mean := accumulateArgs{sums: make([]float64, m.Cols)}, make([]float32, m.Cols)
	for j := range m.Rows {
		sum.add(m.Row(j), 1)
	}
	divide(mean, sum.sums, float64(m.Rows))
	return mean
}
