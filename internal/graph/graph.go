// Package graph holds a network as plain data, and runs it.
//
//	Sequential, trainer, file, onnx  ->  Graph  ->  Plan  ->  kernels
//
// A Graph lists nodes, each of which computes one value: a matrix with a row for each row of the
// batch and a fixed width. ops.go has the table of operations. A Plan gives each value a place in
// memory and lists the kernel calls. A Training does the same for a graph and its derivative.
package graph

import (
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/quant"
	"github.com/simdml/simdml/mat"
)

// Graph is a network. Nobody changes a Graph, or a slice in it, once it is shared.
type Graph struct {
	// Nodes starts with the Input nodes, in the order in which a row holds them. Every other node
	// comes after those that it reads.
	Nodes   []Node
	Outputs []Output // in the order in which a prediction holds them
	Meaning Meaning
	Labels

	// Fresh marks a graph straight from Sequential, to which a Fit may still add standardising.
	Fresh bool
}

// Output names the value of a node as a result of the graph.
type Output struct {
	Name string
	Node int
}

// Labels is the text that travels with a network.
type Labels struct {
	Features []string // none, or a name for each column of a row
	Classes  []string // none, or a name for each output column (two for a single one)
	Metadata map[string]string
}

// Node is one operation. The comment on each Op says which fields it reads.
type Node struct {
	Op    Op
	In    []int // the nodes whose values it reads
	Width int   // the columns of its value
	Name  string
	Role  Role

	Weights      []float32 // row-major, with a row for each input and a column for each unit
	Bias         []float32
	Dropout      float32 // the share of a Dense node's inputs that training drops
	Untrained    bool    // a Dense node whose Weights are nil, since training is to choose them
	Int8         *quant.Dense
	Activation   elementwise.Activation
	Alpha        float32
	Shift, Scale []float32
	Low, High    []float32
	Epsilon      float32
	Columns      []int
	Values       []float32
	TableWidth   int

	// Only the nodes of a Plan or a Training have these.
	packed     *mat.Packed // stands for Weights
	packedInt8 *mat.Int8   // stands for Int8.Weights
	run        runFunc     // stands for the operation's own, in training
	relu       bool        // the dense layer also does the ReLU after it
	source     int         // the node that this one was lowered from
	inWidth    int         // the columns of the first value that it reads
	start      int         // the first column of a slice
}

// Role records what a node is for, where its operation does not say.
type Role uint8

const (
	Standardizes Role = iota + 1 // the Affine node that a Fit put before the network
	Restores                     // the Affine node that turns standardised outputs into raw ones
	Link                         // the activation that turns logits into the outputs' probabilities
)

// Add appends a node that reads the given ones, and returns its index. It works out the node's
// Width, except for an Input. Whether the node makes sense is left to Check.
func (g *Graph) Add(n Node, in ...int) int {
	n.In = in
	g.Nodes = append(g.Nodes, n)
	added := &g.Nodes[len(g.Nodes)-1] // a pointer to n would move it to the heap
	added.Width = ops[n.Op].width(g, added)
	return len(g.Nodes) - 1
}

// Port is a named range of columns in a row or in a prediction.
type Port struct {
	Name         string
	Start, Width int
}

// InputPorts returns where each Input node lies in a row.
func (g *Graph) InputPorts() (ports []Port) {
	for i := 0; i < len(g.Nodes) && g.Nodes[i].Op == Input; i++ {
		ports = append(ports, Port{g.Nodes[i].Name, TotalWidth(ports), g.Nodes[i].Width})
	}
	return ports
}

// OutputPorts returns where each output lies in a prediction.
func (g *Graph) OutputPorts() (ports []Port) {
	for _, o := range g.Outputs {
		ports = append(ports, Port{o.Name, TotalWidth(ports), g.Nodes[o.Node].Width})
	}
	return ports
}

// TotalWidth returns the columns of ports that lie side by side.
func TotalWidth(ports []Port) int {
	if len(ports) == 0 {
		return 0
	}
	last := ports[len(ports)-1]
	return last.Start + last.Width
}

// InWidth returns the width of the first value that n reads.
func (g *Graph) InWidth(n *Node) int { return g.Nodes[n.In[0]].Width }

// Has reports whether any node does op.
func (g *Graph) Has(op Op) bool {
	return slices.ContainsFunc(g.Nodes, func(n Node) bool { return n.Op == op })
}

// Find returns the node that has a role, or nil.
func (g *Graph) Find(role Role) *Node {
	for i := range g.Nodes {
		if g.Nodes[i].Role == role {
			return &g.Nodes[i]
		}
	}
	return nil
}

// Uses counts, for each node, the outputs and the nodes that read it. Nodes that lead to no output
// do not count, and have a count of 0 themselves.
func (g *Graph) Uses() []int {
	uses := make([]int, len(g.Nodes))
	for _, o := range g.Outputs {
		uses[o.Node]++
	}
	for i := len(g.Nodes) - 1; i >= 0; i-- {
		if uses[i] > 0 {
			for _, in := range g.Nodes[i].In {
				uses[in]++
			}
		}
	}
	return uses
}

// Rewrite returns a new graph in which visit has replaced each node in turn. visit gets the old
// index and a copy of the node, whose In already points into the new graph. It adds to that graph
// whatever is to stand for the node, and returns the index of the value. To keep the node as it is,
// it returns to.Add(n, n.In...).
func (g *Graph) Rewrite(visit func(to *Graph, old int, n Node) int) *Graph {
	to := *g
	to.Nodes, to.Outputs = make([]Node, 0, len(g.Nodes)+2), slices.Clone(g.Outputs) // lower adds two
	moved := make([]int, len(g.Nodes))
	for i, n := range g.Nodes {
		n.In = slices.Clone(n.In)
		for j, in := range n.In {
			n.In[j] = moved[in]
		}
		moved[i] = visit(&to, i, n)
	}
	for i, o := range to.Outputs {
		to.Outputs[i].Node = moved[o.Node]
	}
	return &to
}

// Prune returns the graph without the nodes that lead to no output, Input nodes included.
func (g *Graph) Prune() *Graph {
	uses := g.Uses()
	return g.Rewrite(func(to *Graph, old int, n Node) int {
		if uses[old] == 0 {
			return -1
		}
		return to.Add(n, n.In...)
	})
}

// Clone returns a graph whose nodes and outputs may be changed. The slices in them stay shared.
func (g *Graph) Clone() *Graph {
	c := *g
	c.Nodes, c.Outputs = slices.Clone(g.Nodes), slices.Clone(g.Outputs)
	return &c
}
