package dataset

import (
	"slices"

	"github.com/simdml/simdml/mat"
)

// This file finds mistyped numbers. An outlier is one of a few cells that an empty stretch
// parts from the rest of their column. A heavy tail thins out gradually, so it has none.

// outlierGap is the length of that stretch, in ranges of the rest of the column.
const outlierGap = 5

// clipOutlier moves an outlier to the nearer end of the range. An empty range clips nothing.
func clipOutlier(v float32, within [2]float32) float32 {
	low, high := within[0], within[1]
	if low < high && max(low-v, v-high) > outlierGap*(high-low) {
		return min(max(v, low), high)
	}
	return v
}

// sortedSample returns about n cells from all over column j of x, or all if there are fewer. Gaps are left out.
func sortedSample(x mat.Matrix, j, n int) []float32 {
	sample := make([]float32, 0, min(n+1, x.Rows))
	for i := 0; i < x.Rows; i += 1 + (x.Rows-1)/n {
		if v := x.Row(i)[j]; !isGap(v) {
			sample = append(sample, v)
		}
	}
	slices.Sort(sample)
	return sample
}

// rangeWithoutOutliers returns the range of the other cells if column j of x has outliers, and else an empty one.
func rangeWithoutOutliers(x mat.Matrix, j int, sample []float32, all extent) (within [2]float32) {
	if len(sample) < 20 {
		return within
	}
	trimmed := 2 + len(sample)/50
	core := [2]float32{sample[trimmed], sample[len(sample)-1-trimmed]}
	if clipOutlier(all.low, core) == all.low && clipOutlier(all.high, core) == all.high {
		return within
	}
	tails := slices.Clone(core[:])
	for i := range x.Rows {
		if v := x.Row(i)[j]; v < core[0] || v > core[1] {
			tails = append(tails, v)
		}
	}
	slices.Sort(tails)
	few, last := min(2+x.Rows/500, 10), len(tails)-1
	middle := slices.Index(tails, core[0])
	low, high := min(few, middle), max(last-few, middle+1)
	for { // the range takes in each neighbour that is no outlier to it
		within = [2]float32{tails[low], tails[high]}
		switch {
		case low > 0 && clipOutlier(tails[low-1], within) == tails[low-1]:
			low--
		case high < last && clipOutlier(tails[high+1], within) == tails[high+1]:
			high++
		case low == 0 && high == last:
			return [2]float32{}
		default:
			return within
		}
	}
}

// clipOutliers clips the outliers in column j of x, which is that column of the file, and names each in t.Notes.
// It returns the result of rangeWithoutOutliers.
func (r *Reader) clipOutliers(t *Table, x mat.Matrix, j, column int, sample []float32, all extent) [2]float32 {
	within := rangeWithoutOutliers(x, j, sample, all)
	for i := 0; i < x.Rows && within[0] < within[1]; i++ {
		if v := &x.Row(i)[j]; !isGap(*v) && clipOutlier(*v, within) != *v {
			note := failf("Numeric", "%v looks mistyped beside the column's %v to %v, and is clipped to that range", *v, within[0], within[1])
			t.Notes, *v = append(t.Notes, r.locateIn(t, note, i, column)), clipOutlier(*v, within)
		}
	}
	return within
}
