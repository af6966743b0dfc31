package net

import (
	"unsafe"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/isa"
)

const (
	opSGD = iota
	opAdam
	opCopy

	negligible = elementwise.Negligible
)

// Places among the numbers of an optimiser's step.
const (
	atRate = iota
	atKeep
	atBeta1
	atRest1
	atBeta2
	atRest2
	atEpsilon
)

type constants [atEpsilon + 1]isa.Constant

func (c *constants) update() *elementwise.Update {
	return &elementwise.Update{Rate: c[atRate], Keep: c[atKeep], Beta1: c[atBeta1], Rest1: c[atRest1],
		Beta2: c[atBeta2], Rest2: c[atRest2], Epsilon: c[atEpsilon]}
}

// args is a copy of n values from src to dst, during which left is fetched into the cache.
type args struct {
	op, n, rows    int
	dst, src, left *float32
}

func apply(a *args) {
	elementwise.CopyAhead(unsafe.Slice(a.dst, a.n), unsafe.Slice(a.src, a.n), unsafe.Slice(a.left, a.n))
}
