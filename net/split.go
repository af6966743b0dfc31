package net

import (
	"context"
	"math"
)

// split holds out a share of each class. A class's rows, in their order, fall into groups
// of about 1/share, and the seed picks one row from each group. A row's side thus depends
// on earlier rows alone, and stays the same when more rows are appended.
//
// The first row of a class is always trained on. The first row that repeats a class is
// always held out, so that even a few rows have something to validate on.
func split(ctx context.Context, e examples, o *objective, share float64, seed uint64) (train, held []int32, err error) {
	// Positions count the rows of one class.
	type class struct{ position, groups, groupEnd, pick int64 }
	classes, key := make([]class, max(o.width, 2)), random(seed, drawSplit, 0).Uint64()
	train = make([]int32, 0, len(e.rows))
	held = make([]int32, 0, int(share*float64(len(e.rows)))+min(len(classes), len(e.rows)))
	err = eachBlock(ctx, e.rows, e.y.Cols, func(block []int32) error {
		for _, row := range block {
			index := o.classOf(e.y.Row(int(row)))
			c := &classes[index]
			if c.position == c.groupEnd {
				c.groups++
				c.groupEnd = max(int64(min(math.Round(float64(c.groups)/share), 1<<40)), c.position+1)
				draw := scramble(key ^ scramble(uint64(index)<<32|uint64(c.groups)))
				c.pick = max(c.position+int64(draw%uint64(c.groupEnd-c.position)), 1)
			}
			if len(held) == 0 && c.position == 1 {
				c.pick = 1
			}
			if c.position == c.pick {
				held = append(held, row)
			} else {
				train = append(train, row)
			}
			c.position++
		}
		return nil
	})
	return train, held, err
}
