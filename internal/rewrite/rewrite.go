// Package rewrite makes a graph faster without changing what it computes.
//
// It expects the graph as an importer first writes it down: each formula spelled out, and arithmetic
// with a constant as a binary node that reads a Constant. Each pass is a function from graph to graph
// whose time is linear in the sum of the nodes' sizes. No pass removes an Input node.
package rewrite

import (
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
)

// Erf stands for the error function, which has no kernel. It disappears where it is part of a GELU,
// and a graph that still has it afterwards cannot run.
const Erf = elementwise.Activation(len(elementwise.Activations))

// Recognize replaces spelled-out formulas by the nodes that compute them. It changes no weight, so it
// gives back the nodes of a graph that was itself spelled out for export.
func Recognize(g *graph.Graph) *graph.Graph {
	return dropUnused(pairAffines(recognizeFormulas(tidy(g)), false))
}

// Simplify is Recognize, and then folds shifts and scales wherever that costs no accuracy.
func Simplify(g *graph.Graph) *graph.Graph {
	g = foldIntoLayers(pairAffines(recognizeFormulas(tidy(g)), true))
	if g.Has(graph.Concat) {
		g = tidy(hoistAffines(hoistAffines(mergeAffines(g)))) // twice, since a scaler is often a scale and then a shift
	}
	return dropUnused(mergeAffines(g))
}

// A rule may replace node i of the new graph, which is a copy of node old of the previous one. It returns
// i to keep the node, or else the index of a node with the same value, which it may add.
type rule func(to *graph.Graph, old, i int) int

// apply runs a rule on the nodes that do one of the given operations, or on all if none is given. The
// nodes that the rule replaces stay in the graph, unused, until the next pass.
func apply(g *graph.Graph, r rule, ops ...graph.Op) *graph.Graph {
	if ops != nil && !slices.ContainsFunc(ops, g.Has) {
		return g
	}
	uses := g.Uses()
	return g.Rewrite(func(to *graph.Graph, old int, n graph.Node) int {
		if uses[old] == 0 && n.Op != graph.Input {
			return -1
		}
		i := to.Add(n, n.In...)
		if n.Op != graph.Input && (ops == nil || slices.Contains(ops, n.Op)) {
			i = r(to, old, i)
		}
		if n.Role != 0 {
			to.Nodes[i].Role = n.Role
		}
		return i
	})
}

// replaceLast puts n in the place of the node that a rule has been given, and returns its index.
func replaceLast(g *graph.Graph, n graph.Node, in ...int) int {
	g.Nodes = g.Nodes[:len(g.Nodes)-1]
	return g.Add(n, in...)
}

// dropUnused removes the nodes that the last rule has replaced.
func dropUnused(g *graph.Graph) *graph.Graph {
	if !slices.Contains(g.Uses(), 0) {
		return g
	}
	return apply(g, func(_ *graph.Graph, _, i int) int { return i })
}

// all reports whether every value equals want.
func all(values []float32, want float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return v != want })
}

func repeat(v float32, count int) []float32 { return slices.Repeat([]float32{v}, count) }

// mapped returns f of each element.
func mapped[From, To any](list []From, f func(From) To) []To {
	results := make([]To, len(list))
	for i, element := range list {
		results[i] = f(element)
	}
	return results
}

// uniform returns the number that fills n, if n is such a Constant.
func uniform(n *graph.Node) (v float32, ok bool) {
	if n.Op != graph.Constant {
		return 0, false
	}
	return n.Values[0], all(n.Values, n.Values[0])
}

func activate(g *graph.Graph, a elementwise.Activation, x int) int {
	return g.Add(graph.Node{Op: graph.Activate, Activation: a}, x)
}

// times returns k·x, spelled as an importer would.
func times(g *graph.Graph, k float64, x int) int {
	if float32(k) == 1 {
		return x
	}
	return g.Add(graph.Node{Op: graph.Mul}, x, g.Add(graph.Node{Op: graph.Constant, Values: repeat(float32(k), g.Nodes[x].Width)}))
}
