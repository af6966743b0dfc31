// Package stats measures the columns of a data set.
package stats

import (
	"math"
	"slices"
)

// Columns gathers the weighted mean and variance of each column, a row at a time. The zero value has seen no rows.
type Columns struct {
	// The sums are of differences from an origin, so that they cancel little and are exactly 0 for a constant column.
	origin        []float32
	sums, squares []float64
	weight        float64 // of all rows so far
}

// Add counts a row of finite values. A row of weight 0 is not read.
func (c *Columns) Add(row []float32, weight float32) {
	w := float64(weight)
	if w == 0 {
		return
	}
	if c.origin == nil {
		c.origin, c.sums, c.squares = slices.Clone(row), make([]float64, len(row)), make([]float64, len(row))
	} else if w > c.weight {
		c.moveOrigin(row) // the origin so far may be an outlier that hardly counts
	}
	c.weight += w
	origin, sums, squares := c.origin[:len(row)], c.sums[:len(row)], c.squares[:len(row)]
	for j, v := range row {
		d := float64(v) - float64(origin[j])
		weighted := float64(w * d)
		sums[j] += weighted
		squares[j] += float64(weighted * d)
	}
}

func (c *Columns) moveOrigin(row []float32) {
	for j, v := range row {
		d := float64(c.origin[j]) - float64(v)
		moved := c.sums[j] + float64(c.weight*d)
		c.squares[j] += float64(d * (c.sums[j] + moved))
		c.sums[j], c.origin[j] = moved, v
	}
}

// Standardize returns the shift and scale with which (x+shift)*scale has mean 0 and variance 1 in
// each column. A constant column gets scale 1, so that a later, different value is not blown up.
func (c *Columns) Standardize() (shift, scale []float32) {
	shift, scale = make([]float32, len(c.origin)), make([]float32, len(c.origin))
	for j, origin := range c.origin {
		offset := c.sums[j] / c.weight
		spread := math.Sqrt(c.squares[j]/c.weight - float64(offset*offset))
		shift[j], scale[j] = float32(-(float64(origin) + offset)), 1
		if spread > 0x1p-120 {
			scale[j] = float32(max(1/spread, 0x1p-126)) // a model would drop a denormal
		}
	}
	return shift, scale
}

// Standardize is [Columns.Standardize] for the rows of a matrix. weight says how much each row
// counts, and nil means 1 for all. At least one row must count.
func Standardize(data []float32, rows, cols, stride int, weight []float32) (shift, scale []float32) {
	var c Columns
	for i := range rows {
		w := float32(1)
		if weight != nil {
			w = weight[i]
		}
		c.Add(data[i*stride:][:cols], w)
	}
	return c.Standardize()
}
