package cluster

import (
	"math/bits"

	"github.com/simdml/simdml/internal/mem"
)

// nthSmallest returns the n-th smallest of values, counted from 1, and may reorder them.
// Their capacity is a multiple of 16.
func nthSmallest(values []float32, n int) float32 {
	if len(values) <= shortlistLength {
		return nthOfFew(values, n)
	}
	// The smallest so far form a max-heap, so most of the others cost one comparison.
	heap := values[:n]
	siftDown := func(at int, v float32) {
		for child := 2*at + 1; child < n; at, child = child, 2*child+1 {
			child += oneIf(heap[min(child+1, n-1)] > heap[child])
			if heap[child] <= v {
				break
			}
			heap[at] = heap[child]
		}
		heap[at] = v
	}
	for at := n/2 - 1; at >= 0; at-- {
		siftDown(at, heap[at])
	}
	for _, v := range values[n:] {
		if v < heap[0] {
			siftDown(0, v)
		}
	}
	return heap[0]
}

// nthOfFew is quickselect on a set of bits, which has few branches to mispredict.
func nthOfFew(values []float32, n int) (nth float32) {
	var a shortlistArgs
	padded, all := values[:mem.RoundUp(len(values), mem.Line)], uint64(1)<<len(values)-1
	for open := all; open != 0; {
		pivot := bits.TrailingZeros64(open)
		a.limit = values[pivot]
		if within := a.within(padded) & all; bits.OnesCount64(within) >= n {
			nth, open = a.limit, open&within&^(1<<pivot)
		} else {
			open &^= within
		}
	}
	return nth
}
