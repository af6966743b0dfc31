// Package stats measures the columns of a data set.
package stats

import "math"

// Standardize returns the shift and scale with which (x+shift)*scale has mean 0 and variance 1 in
// each column. weight says how much each row counts, and nil means 1 for all. A row of weight 0 is
// not read, and at least one row must count. A constant column gets scale 1, so that a later,
// different value is not blown up. The values must be finite.
func Standardize(data []float32, rows, cols, stride int, weight []float32) (shift, scale []float32) {
	// Sums of differences from the heaviest row cancel little, and are exactly 0 for a constant column.
	heaviest := 0
	for i, w := range weight {
		if w > weight[heaviest] {
			heaviest = i
		}
	}
	origin := data[heaviest*stride:][:cols]
	total, sums, squares := 0.0, make([]float64, cols), make([]float64, cols)
	for i := range rows {
		w := 1.0
		if weight != nil {
			w = float64(weight[i])
		}
		if w == 0 {
			continue
		}
		total += w
		for j, v := range data[i*stride:][:cols] {
			d := float64(v) - float64(origin[j])
			weighted := float64(w * d)
			sums[j] += weighted
			squares[j] += float64(weighted * d)
		}
	}
	shift, scale = make([]float32, cols), make([]float32, cols)
	for j := range cols {
		offset := sums[j] / total
		spread := math.Sqrt(squares[j]/total - float64(offset*offset))
		shift[j], scale[j] = float32(-(float64(origin[j]) + offset)), 1
		if spread > 0x1p-120 {
			scale[j] = float32(max(1/spread, 0x1p-126)) // a model would drop a denormal
		}
	}
	return shift, scale
}
