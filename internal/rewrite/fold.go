package rewrite

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/stats"
)

// maxFolds bounds the nodes that are folded into one layer, since each fold copies its weights.
const maxFolds = 6

// foldIntoLayers folds the Affine and Pick nodes that follow a layer into its weights and bias.
func foldIntoLayers(g *graph.Graph) *graph.Graph {
	uses, exact, folds := g.Uses(), mustBeExact(g), map[int]int{}
	return apply(g, func(to *graph.Graph, old, i int) int {
		n := &to.Nodes[i]
		if uses[g.Nodes[old].In[0]] != 1 || folds[n.In[0]] == maxFolds {
			return i
		}
		layer, count := to.Nodes[n.In[0]], folds[n.In[0]]
		switch {
		case n.Op == graph.Pick && layer.Op == graph.Dense && n.Width <= layer.Width:
			layer.Weights, layer.Bias = pickUnits(layer.Weights, layer.Width, n.Columns), pickUnits(layer.Bias, layer.Width, n.Columns)
		case n.Op == graph.Pick || layer.Op != graph.Dense && layer.Op != graph.LayerNorm:
			return i
		case all(layer.Bias, 0) && all(n.Scale, 1): // the Add after a MatMul, which is exact
			layer.Bias = n.Shift
		case exact[old] || !foldAffine(&layer, n):
			return i
		}
		i = replaceLast(to, layer, layer.In...)
		folds[i] = count + 1
		return i
	}, graph.Affine, graph.Pick)
}

// pickUnits returns some columns of a matrix.
func pickUnits(weights []float32, units int, columns []int) []float32 {
	picked := make([]float32, 0, len(weights)/units*len(columns))
	for row := range slices.Chunk(weights, units) {
		for _, j := range columns {
			picked = append(picked, row[j])
		}
	}
	return picked
}

// foldAffine makes a Dense or LayerNorm node do the Affine node after it too, if that is as accurate.
func foldAffine(layer, after *graph.Node) (ok bool) {
	bias := make([]float32, layer.Width)
	for j, scale := range after.Scale {
		b := (float64(layer.Bias[j]) + float64(after.Shift[j])) * float64(scale)
		if math.Abs(b) > maxOffset || !isModerate(float64(scale)) {
			return false
		}
		bias[j] = float32(b)
	}
	weights := &layer.Weights
	if layer.Op == graph.LayerNorm {
		weights = &layer.Scale
	}
	if layer.Bias = bias; !all(after.Scale, 1) {
		*weights = slices.Clone(*weights)
		for row := range slices.Chunk(*weights, layer.Width) {
			for j, scale := range after.Scale {
				row[j] *= scale
			}
		}
	}
	return stats.FirstNotFinite(*weights) < 0
}
