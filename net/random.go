package net

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
)

// The uses of random numbers. Each has streams of its own, so that no draw depends on another.
const (
	drawWeights = iota
	drawSplit
	drawOrder
	drawDropout
)

// random returns the stream for one use at one position, such as a layer or an epoch.
func random(seed, use, position uint64) *rand.PCG {
	return rand.NewPCG(scramble(seed), scramble(position<<3|use))
}

// scramble is the output function of SplitMix64.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// initialize draws uniform weights for a layer of a Sequential model: by He's rule before an
// activation that passes about half of its inputs, and otherwise by Glorot's.
func initialize(weights []float32, g *graph.Graph, layer int, r *rand.PCG) {
	units := g.Nodes[layer].Width
	fan := len(weights)/units + units
	if next := layer + 1; next < len(g.Nodes) && elementwise.Activations[g.Nodes[next].Activation].He {
		fan -= units
	}
	unit := float32(math.Sqrt(6/float64(fan))) * 0x1p-31
	for i := range weights {
		weights[i] = float32(int32(r.Uint64())) * unit
	}
}

// shuffle puts the rows in a random order, by Fisher and Yates's method.
func shuffle(ctx context.Context, rows []int32, source *rand.PCG) error {
	r := rand.New(source)
	for i := len(rows) - 1; i > 0; i-- {
		if i%pollValues == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		j := r.IntN(i + 1)
		rows[i], rows[j] = rows[j], rows[i]
	}
	return nil
}
