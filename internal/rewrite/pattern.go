package rewrite

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
)

// A pattern describes the formula that ends at a node. It returns each way in which node i fits,
// given the variables that m has bound already.
type pattern func(m match, i int) []match

// match says which node of a graph each variable of a pattern stands for.
type match struct {
	*graph.Graph
	bound [numVariables]int // the index plus 1, or 0 while the variable is free
}

// A variable fits any node, and the same one wherever it appears in a pattern.
type variable uint8

const (
	varX variable = iota // the argument of the formula
	varA
	varB
	varC
	varD
	numVariables
)

func (m *match) bind(v variable, i int)     { m.bound[v] = i + 1 }
func (m match) has(v variable) bool         { return m.bound[v] != 0 }
func (m match) index(v variable) int        { return m.bound[v] - 1 }
func (m match) node(v variable) *graph.Node { return &m.Nodes[m.index(v)] }

// first returns the first number of a Constant.
func (m match) first(v variable) float32 { return m.node(v).Values[0] }

// named fits what p fits, and binds v to that node.
func named(v variable, p pattern) pattern {
	return func(m match, i int) []match {
		if m.has(v) && m.index(v) != i {
			return nil
		}
		m.bind(v, i)
		return p(m, i)
	}
}

// where fits a node that passes a test, and whose operands fit the given patterns.
func where(test func(g *graph.Graph, n *graph.Node) bool, operands ...pattern) pattern {
	return func(m match, i int) []match {
		n := &m.Nodes[i]
		if !test(m.Graph, n) {
			return nil
		}
		ways := []match{m}
		for k, operand := range operands {
			var next []match
			for _, way := range ways {
				next = append(next, operand(way, n.In[k])...)
			}
			ways = next
		}
		return ways
	}
}

func oneOf(patterns ...pattern) pattern {
	return func(m match, i int) (ways []match) {
		for _, p := range patterns {
			ways = append(ways, p(m, i)...)
		}
		return ways
	}
}

func op(o graph.Op, operands ...pattern) pattern {
	return where(func(_ *graph.Graph, n *graph.Node) bool { return n.Op == o }, operands...)
}

func add(a, b pattern) pattern { return oneOf(op(graph.Add, a, b), op(graph.Add, b, a)) }
func mul(a, b pattern) pattern { return oneOf(op(graph.Mul, a, b), op(graph.Mul, b, a)) }
func sub(a, b pattern) pattern { return op(graph.Sub, a, b) }
func div(a, b pattern) pattern { return op(graph.Div, a, b) }

func call(a elementwise.Activation, operand pattern) pattern {
	return where(func(_ *graph.Graph, n *graph.Node) bool { return n.Is(a) }, operand)
}

func anything(m match, _ int) []match { return []match{m} }

// vector fits any Constant, and scalar one whose columns are all alike.
func vector(v variable) pattern { return named(v, op(graph.Constant)) }
func scalar(v variable) pattern {
	return named(v, where(func(_ *graph.Graph, n *graph.Node) bool { _, ok := uniform(n); return ok }))
}

// number fits a Constant that is filled with want, give or take the rounding of float32.
func number(want float64) pattern {
	return where(func(_ *graph.Graph, n *graph.Node) bool {
		v, ok := uniform(n)
		return ok && near(float64(v), want, 1e-6)
	})
}

func near(have, want, tolerance float64) bool { return math.Abs(have-want) <= tolerance*math.Abs(want) }

// spread fits a value of one column, which may have been broadcast to several.
func spread(p pattern) pattern {
	column := func(m match, i int) []match {
		if m.Nodes[i].Width != 1 {
			return nil
		}
		return p(m, i)
	}
	return oneOf(column, op(graph.Pick, column))
}

// clip fits a Clip between the given bounds.
func clip(low, high float32, p pattern) pattern {
	return where(func(_ *graph.Graph, n *graph.Node) bool {
		return n.Op == graph.Clip && all(n.Low, low) && all(n.High, high)
	}, p)
}

// atLeast fits a Clip that has only lower bounds.
func atLeast(p pattern) pattern {
	return where(func(_ *graph.Graph, n *graph.Node) bool {
		return n.Op == graph.Clip && slices.Min(n.High) >= math.MaxFloat32
	}, p)
}

// mean fits the sum of a row over its width.
func mean(p pattern) pattern {
	return where(func(g *graph.Graph, n *graph.Node) bool {
		if n.Op != graph.Div || g.Nodes[n.In[0]].Op != graph.RowSum {
			return false
		}
		count, ok := uniform(&g.Nodes[n.In[1]])
		return ok && count == float32(g.InWidth(&g.Nodes[n.In[0]]))
	}, op(graph.RowSum, p))
}

func square(p pattern) pattern     { return op(graph.Mul, p, p) }
func negative(p pattern) pattern   { return mul(number(-1), p) }
func reciprocal(p pattern) pattern { return div(number(1), p) }
