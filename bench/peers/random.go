package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// drawWorkloads returns up to n different random workloads that keep accepts.
func drawWorkloads(n int, seed uint64, keep func(string) bool) []string {
	r := rand.New(rand.NewPCG(seed, 0))
	var names []string
	for tries := 0; len(names) < n && tries < 1000*n; tries++ {
		if name := drawOne(r); keep(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// drawOne keeps the work small enough for the slowest peer to take about a second.
func drawOne(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	size := func(lo, hi float64) int { // even on a log scale, and a power of two one time in four
		exponent := math.Log2(lo) + r.Float64()*math.Log2(hi/lo)
		if r.IntN(4) == 0 {
			exponent = math.Round(exponent)
		}
		return int(math.Round(math.Exp2(exponent)))
	}
	network := func(fewestOutputs float64) string {
		s := fmt.Sprint(size(2, 1024))
		for range 1 + r.IntN(3) {
			s += fmt.Sprint("-", size(3, 512))
		}
		return s + fmt.Sprint("-", size(fewestOutputs, 64))
	}
	switch r.IntN(10) {
	case 0, 1, 2:
		shape := fmt.Sprintf("/m=%d/n=%d/k=%d", size(1, 1200), size(1, 1200), size(1, 1200))
		return pick("Mul"+shape, "MulPacked"+shape, "Mul"+shape+"/trans="+pick("a", "b", "ab"))
	case 3:
		return pick(
			fmt.Sprintf("%s/n=%d", pick("Sigmoid", "Tanh"), size(4, 1e6)),
			fmt.Sprintf("SquaredDistance/d=%d", size(2, 2048)),
			fmt.Sprintf("SquaredDistances/m=%d/n=%d/d=%d", size(1, 1024), size(1, 1024), size(2, 1024)))
	case 4, 5, 6, 7:
		return fmt.Sprintf("Predict/net=%s/act=%s/last=%s/batch=%s", network(1),
			pick("relu", "relu", "tanh", "sigmoid", "elu", "leaky_relu", "gelu", "silu", "softplus"),
			pick("linear", "linear", "sigmoid", "tanh", "softmax"), pick("1", fmt.Sprint(size(2, 1024))))
	case 8:
		batch := size(4, 512)
		return fmt.Sprintf("Fit/data=blobs/n=%d/net=%s/act=%s/batch=%d",
			min(200*batch, 20000), network(4), pick("relu", "tanh", "sigmoid"), batch)
	}
	d, k := size(1, 512), size(2, 512)
	n := min(size(4000, 300000), 500_000_000/(k*(d+16)))
	return fmt.Sprintf("%s/data=%s/n=%d/d=%d/k=%d", pick("Lloyd", "Lloyd", "KMeans"), pick("uniform", "normal", "blobs"), n, d, k)
}
