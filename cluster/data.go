package cluster

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/team"
	"github.com/simdml/simdml/mat"
)

// data is a set of weighted rows, and the workers that pass over them.
type data struct {
	ctx     context.Context
	x       mat.Matrix
	weights []float32 // nil if all are 1
	team    *team.Team
}

// row is x.Row without its checks, which narrow rows would feel.
func (d *data) row(i int) []float32 { return d.x.Data[i*d.x.Stride:][:d.x.Cols] }

func (d *data) weight(i int) float64 {
	if d.weights == nil {
		return 1
	}
	return float64(d.weights[i])
}

func (d *data) totalWeight() (total float64) {
	if d.weights == nil {
		return float64(d.x.Rows)
	}
	for _, w := range d.weights {
		total += float64(w)
	}
	return total
}

// sumBatches returns width sums, to which add contributes for each batch of rows.
// The rows are split in a way that does not depend on the workers, so neither do the sums.
func (d *data) sumBatches(width int, add func(sums []float64, first, last, worker int)) []float64 {
	const maxStripes, gap = 64, 16 // the gap keeps stripes off one another's cache lines
	batches := (d.x.Rows + batchRows - 1) / batchRows
	length := (batches + maxStripes - 1) / maxStripes * batchRows
	stripes := (d.x.Rows-1)/length + 1
	sums := make([]float64, stripes*(width+gap))
	d.team.Do(stripes, func(stripe, worker int) {
		for first := stripe * length; first-stripe*length < length && first < d.x.Rows && d.ctx.Err() == nil; first += batchRows {
			add(sums[stripe*(width+gap):][:width], first, min(first+batchRows, d.x.Rows), worker)
		}
	})
	for stripe := 1; stripe < stripes; stripe++ {
		for l, v := range sums[stripe*(width+gap):][:width] {
			sums[l] += v
		}
	}
	return sums[:width]
}

// mean returns the mean row, and checks on the way that every value is finite.
func (d *data) mean() (mat.Matrix, error) {
	together := 1 // this many short rows are summed as one long row, if there are no gaps between them
	if d.x.Cols < 4*minKernelCols && d.x.Stride == d.x.Cols && d.weights == nil {
		together = 4 * minKernelCols
	}
	sums := d.sumBatches(together*d.x.Cols, func(sums []float64, first, last, _ int) {
		a, step := accumulateArgs{sums: sums}, 1
		if together > 1 && last-first == batchRows {
			step = together
		}
		for i := first; i < last; i += step {
			a.add(d.x.Data[i*d.x.Stride:][:step*d.x.Cols], d.weight(i))
		}
	})
	mean, total := mat.New(1, d.x.Cols), d.totalWeight()
	for l, sum := range sums[:d.x.Cols] {
		for at := l + d.x.Cols; at < len(sums); at += d.x.Cols {
			sum += sums[at]
		}
		if math.IsNaN(sum) || math.IsInf(sum, 0) {
			return mean, checkFinite("data", d.x)
		}
		mean.Data[l] = float32(sum / total)
	}
	return mean, nil
}

// inertia returns the weighted sum of squared distances to the labelled centres,
// or to the first if labels is nil.
func (d *data) inertia(centres mat.Matrix, labels []int32) (total float64) {
	for _, sum := range d.sumBatches(d.x.Cols, func(sums []float64, first, last, _ int) {
		a, cols, sum := accumulateArgs{sums: sums, centre: centres.Data}, centres.Cols, 0.0
		for i := first; i < last; i++ {
			if labels != nil {
				a.centre = centres.Data[int(labels[i])*cols:]
			}
			if cols < minKernelCols {
				sum += float64(d.weight(i) * exactDistance(d.row(i), a.centre))
			} else {
				a.add(d.row(i), d.weight(i))
			}
		}
		sums[0] += sum
	}) {
		total += sum
	}
	return total
}

// findScale returns a power of two that brings the usual distance between rows to
// where float32 can hold its square. It is 1 for all but extreme data.
func (d *data) findScale() float32 {
	const pairs = 15
	squares := make([]float64, 0, pairs)
	for i, stride := 0, d.x.Rows/pairs+1; i+1 < d.x.Rows; i += stride {
		if v := exactDistance(d.x.Row(i), d.x.Row(min(i+stride, d.x.Rows-1))); v > 0 {
			squares = append(squares, v)
		}
	}
	slices.Sort(squares)
	if len(squares) > 0 {
		if _, exponent := math.Frexp(squares[len(squares)/2]); max(exponent, -exponent) > 50 {
			return float32(math.Ldexp(1, min(max(-exponent/2, -126), 126)))
		}
	}
	return 1
}

// dropWeightless leaves out the rows of weight 0, by copying the others.
func (d *data) dropWeightless() {
	weights := slices.DeleteFunc(slices.Clone(d.weights), func(w float32) bool { return w == 0 })
	x, next := mat.New(len(weights), d.x.Cols), 0
	for i, w := range d.weights {
		if w > 0 {
			copy(x.Row(next), d.row(i))
			next++
		}
	}
	d.x, d.weights = x, weights
}

// distinct counts the different rows.
func (d *data) distinct() int {
	rows := inOrder(d.x.Rows)
	compare := func(i, j int32) int { return slices.CompareFunc(d.x.Row(int(i)), d.x.Row(int(j)), cmp.Compare) }
	slices.SortFunc(rows, compare)
	return len(slices.CompactFunc(rows, func(i, j int32) bool { return compare(i, j) == 0 }))
}
