package graph

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/mat"
)

// Plan is a graph made ready to run. It never changes once it is shared, except as reuse.go describes.
type Plan struct {
	// Graph is what the plan was made from, less its Labels and the dense layers' weights, which
	// exist only in packed form. Unpack gives them back.
	Graph           *Graph
	Inputs, Outputs int  // the columns of a row, and of its prediction
	Untrained       bool // a dense layer has no weights yet, so the plan cannot run
	BlockRows       int  // this many rows go through all calls together, while their values are in cache

	until *atomic.Pointer[Plan] // what Until last gave, since planning costs more than evaluating a few rows

	calls   []call
	scratch int        // the values of scratch that one row needs
	row     []segment  // the calls for a single row
	oneCall []isa.Step // the same, if assembly can do all of it on its own stack
	reuse   *reuse     // nil unless a trainer may refill the plan
}

const (
	blockFloats   = 4096    // two blocks of this size stay in L1
	minBlockRows  = 96      // below this, large layers wait for their weights
	cachedWeights = 1 << 19 // more come from L3 or memory for each block, so blocks are larger
	maxBlock      = 1 << 21 // bounds the scratch memory of very wide models
)

// NewPlan plans a graph that passes its Check. It flushes the denormals in the graph's slices to zero.
// It keeps those slices, except for the weights of dense layers.
func NewPlan(g *Graph) (*Plan, error) {
	g = g.Clone()
	g.Labels = Labels{}
	if slices.ContainsFunc(g.Nodes, func(n Node) bool { return n.Untrained }) {
		return &Plan{Graph: g, Inputs: TotalWidth(g.InputPorts()), Outputs: TotalWidth(g.OutputPorts()), Untrained: true}, nil
	}
	g.fuseReLU()
	for i := range g.Nodes {
		g.pack(&g.Nodes[i])
	}
	return planPacked(g)
}

func (g *Graph) pack(n *Node) {
	for _, values := range [...][]float32{n.Weights, n.Bias, n.Shift, n.Scale} {
		flushDenormals(values)
	}
	switch n.Op {
	case Dense:
		n.packed, n.Weights = mat.Pack(n.WeightMatrix(), n.Bias), nil
		if n.relu {
			n.packed = n.packed.WithReLU()
		}
	case Int8Dense:
		layer, rest := *n.Int8, *n.Int8
		layer.ReLU = layer.ReLU || n.relu
		layer.Input.NonNegative = g.nonNegative(&g.Nodes[n.In[0]])
		rest.Weights, rest.Scales, rest.Zeros, rest.Bias, rest.Input.Factors = nil, nil, nil, nil, nil
		n.packedInt8, n.Int8 = mat.PackInt8(&layer), &rest
	case Lookup:
		flushDenormals(n.Values)
	}
}

func (g *Graph) nonNegative(n *Node) bool {
	return n.Is(elementwise.ReLU) || n.Is(elementwise.Sigmoid) || n.Op == Int8Dense && n.Int8.ReLU ||
		n.Op == Clip && slices.Min(n.Low) >= 0
}

func flushDenormals(values []float32) {
	for i, v := range values {
		// The shift drops the sign, and the subtraction wraps zero around to the top of the range.
		if math.Float32bits(v)<<1-1 < 1<<24-1 {
			values[i] = 0
		}
	}
}

func planPacked(g *Graph) (*Plan, error) {
	lowered := g.lower(nil)
	last := len(lowered.Nodes) - 1
	places, scratch, err := lowered.assignPlaces(map[int]isa.Base{0: isa.Input, last: isa.Output}, nil)
	if err != nil {
		return nil, err
	}
	p := &Plan{Graph: g, Inputs: lowered.Nodes[0].Width, Outputs: lowered.Nodes[last].Width, scratch: scratch}
	p.calls, p.until = lowered.calls(places, 0, last+1), new(atomic.Pointer[Plan])
	p.chooseBlockRows()
	p.planRow()
	return p, nil
}

func (p *Plan) chooseBlockRows() {
	widest, weights := p.Outputs, int64(0)
	for i := range p.calls {
		n := p.calls[i].node
		if widest = max(widest, n.Width); n.Op == Dense { // an int8 layer gains nothing from larger blocks
			weights += n.products()
		}
	}
	p.BlockRows = max(blockFloats/widest/minBlockRows, 1) * minBlockRows
	if weights > cachedWeights {
		p.BlockRows = 4 * minBlockRows
	}
	p.BlockRows = max(min(p.BlockRows, maxBlock/max(p.scratch, widest)), 1)
}

// products returns the multiply-adds of one row through a dense layer, and 0 for any other node.
func (n *Node) products() int64 {
	if n.Op != Dense && n.Op != Int8Dense {
		return 0
	}
	return int64(n.inWidth) * int64(n.Width)
}

// Until returns a plan that shares p's weights and gives the values of other nodes. None of those may
// be a dense layer that only a ReLU reads, since the two are one call.
func (p *Plan) Until(outputs []Output) (*Plan, error) {
	if slices.Equal(outputs, p.Graph.Outputs) {
		return p.held(), nil
	}
	if last := p.until.Load(); last != nil && slices.Equal(outputs, last.Graph.Outputs) {
		return last, nil
	}
	g := *p.Graph
	g.Outputs = slices.Clone(outputs)
	shorter, err := planPacked(&g)
	p.until.Store(shorter)
	return shorter, err
}

// Unpack returns the plan's graph, with new copies of the dense layers' weights.
func (p *Plan) Unpack() *Graph {
	g := p.Graph.Clone()
	for i := range g.Nodes {
		switch n := &g.Nodes[i]; {
		case n.packed != nil:
			weights, bias := n.packed.Unpack()
			n.Weights, n.Bias = weights.Data, bias
			n.packed, n.relu = nil, false
		case n.packedInt8 != nil:
			layer := n.packedInt8.Unpack()
			layer.ReLU, layer.Input.NonNegative = n.Int8.ReLU, n.Int8.Input.NonNegative
			n.Int8, n.packedInt8, n.relu = layer, nil, false
		}
	}
	return g
}
