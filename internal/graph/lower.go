package graph

import (
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
)

// fuseReLU marks each dense layer whose only reader is a ReLU, which the matmul kernels do for free.
func (g *Graph) fuseReLU() {
	uses := g.Uses()
	for i := range g.Nodes {
		if n := &g.Nodes[i]; uses[i] > 0 && n.Is(elementwise.ReLU) && uses[n.In[0]] == 1 {
			layer := &g.Nodes[n.In[0]]
			layer.relu = layer.Op == Dense || layer.Op == Int8Dense
		}
	}
}

// lower returns the graph in the form that assignPlaces takes. Node 0 is the whole row, and the last
// node is a Concat of the outputs. Picks of neighbouring columns have become slices, and nodes that
// lead to no output are gone. before, unless it is nil, may put nodes in front of each node.
func (g *Graph) lower(before func(to *Graph, n *Node)) *Graph {
	uses, ports := g.Uses(), g.InputPorts()
	lowered := g.Rewrite(func(to *Graph, old int, n Node) int {
		if old == 0 {
			to.Add(Node{Op: Input, Width: TotalWidth(ports)})
		}
		if n.source = old; uses[old] == 0 {
			return -1
		}
		if before != nil {
			before(to, &n)
		}
		switch {
		case n.Op == Input:
			return to.slice(0, ports[old].Start, n.Width)
		case n.Is(elementwise.Identity), n.Is(elementwise.ReLU) && to.Nodes[n.In[0]].relu:
			return n.In[0]
		case n.Op == Pick:
			return to.lowerPick(n)
		case n.Op == Concat:
			return to.concat(n.In)
		case n.Op == Dense:
			return to.Add(n, to.withOwnRows(n.In[0]))
		case n.Op == Int8Dense:
			return to.Add(n, to.withOwnRows(n.In[0]), to.Add(Node{Op: opBuffer, Width: n.packedInt8.Scratch(1)}))
		}
		return to.Add(n, n.In...)
	})
	outputs := make([]int, len(lowered.Outputs))
	for i, o := range lowered.Outputs {
		outputs[i] = o.Node
	}
	lowered.Add(Node{Op: Concat}, outputs...)
	return lowered
}

// slice returns some neighbouring columns of x.
func (g *Graph) slice(x, start, width int) int {
	switch n := &g.Nodes[x]; {
	case width == n.Width:
		return x
	case n.Op == Constant:
		return g.Add(Node{Op: Constant, Values: n.Values[start : start+width]})
	}
	return g.Add(Node{Op: opSlice, start: start, Width: width}, x)
}

// concat needs no copy of parts that already lie side by side, as neighbouring inputs do.
func (g *Graph) concat(parts []int) int {
	first, width := g.Nodes[parts[0]], 0
	for _, part := range parts {
		n := &g.Nodes[part]
		if n.Op != opSlice || n.In[0] != first.In[0] || n.start != first.start+width {
			return g.Add(Node{Op: Concat}, parts...)
		}
		width += n.Width
	}
	return g.slice(first.In[0], first.start, width)
}

// withOwnRows copies a constant, of which all rows share one, since a matmul needs a true matrix.
func (g *Graph) withOwnRows(x int) int {
	if g.Nodes[x].Op == Constant {
		return g.Add(Node{Op: Concat}, x)
	}
	return x
}

// lowerPick leaves to a loop in Go only a Pick whose columns are scattered.
func (g *Graph) lowerPick(n Node) int {
	x, columns := n.In[0], n.Columns
	if len(columns) > 1 && slices.Min(columns) == slices.Max(columns) {
		return g.broadcast(g.slice(x, columns[0], 1), len(columns))
	}
	ends := make([]int, 0, 1) // of each run of neighbouring columns
	for j := range columns {
		if j+1 == len(columns) || columns[j+1] != columns[j]+1 {
			ends = append(ends, j+1)
		}
	}
	// A call that copies one run costs about as much as picking eight columns. The number of runs
	// is bounded, since a node for each takes far more memory than its columns do.
	const fewRuns, mostRuns, longRun = 4, 32, 8
	if len(ends) > min(max(fewRuns, len(columns)/longRun), mostRuns) {
		return g.Add(n, x)
	}
	runs, first := make([]int, len(ends)), 0
	for i, end := range ends {
		runs[i], first = g.slice(x, columns[first], end-first), end
	}
	if len(runs) == 1 {
		return runs[0]
	}
	return g.Add(Node{Op: Concat}, runs...)
}

func (g *Graph) broadcast(x, width int) int { return g.Add(Node{Op: opBroadcast, Width: width}, x) }
