package net

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/mem"
)

// Config says how a model is trained.
type Config struct {
	Loss      Loss      // by default, the one that suits the last layer
	Optimizer Optimizer // nil means Adam{}
	// Schedule, if not nil, gives the factor on the optimiser's rate in each
	// epoch. Epochs count from 0, and go on counting in later calls of Fit.
	Schedule func(epoch int) float64
	// Seed decides the first weights, the order of rows, dropout and the validation split.
	Seed uint64
}

// Trainer holds a model's training state from one Fit to the next.
type Trainer struct {
	model  *Model
	config Config
	rule   rule
	busy   sync.Mutex

	source     *graph.Plan  // what the state was read from, or last published as
	graph      *graph.Graph // its dense weights are views of state
	objective  *objective
	parameters int // the room that they take in a state
	state      state
	saved      state // as it was after the last finished epoch
	pass       *pass // kept so that many small Fits reuse its buffers
}

// state is all that a step of training changes.
type state struct {
	progress
	// values holds the parameters, then each of the optimiser's moments in the same layout.
	// A layer's parameters are its weights with the bias as one more row.
	values []float32
}

func (s *state) copyFrom(other *state) {
	if len(s.values) != len(other.values) {
		s.values = make([]float32, len(other.values))
	}
	s.progress = other.progress
	mem.Copy(s.values, other.values)
}

// Compile returns a trainer for m. It does not change m: layers that have
// weights keep them, and the others get theirs from the first epoch of Fit.
// Only dense layers are trained; other steps stay fixed.
func (m *Model) Compile(c Config) (*Trainer, error) {
	p := m.plan()
	if p.Graph.Has(graph.Int8Dense) {
		return nil, errors.New("net: a quantised model cannot be trained: train the float32 model, and quantise it again")
	}
	if !p.Graph.Has(graph.Dense) {
		return nil, errors.New("net: the model has no dense layer to train")
	}
	var parameters int64
	for i := range p.Graph.Nodes {
		if n := &p.Graph.Nodes[i]; n.Op == graph.Dense {
			parameters += int64(p.Graph.InWidth(n)+1) * int64(n.Width)
		}
	}
	if err := checkParameters(parameters); err != nil {
		return nil, err
	}
	if c.Optimizer == nil {
		c.Optimizer = Adam{}
	}
	r, err := c.Optimizer.rule()
	if err != nil {
		return nil, err
	}
	t := &Trainer{model: m, config: c, rule: r}
	if err := t.read(p); err != nil {
		return nil, err
	}
	return t, nil
}

// read takes the graph and weights of p, and leaves the optimiser's state as it is.
func (t *Trainer) read(p *graph.Plan) error {
	g := p.Unpack()
	if t.state.values == nil {
		for i := range g.Nodes {
			t.parameters += parameterSize(g, i)
		}
		t.state.values = mem.Aligned(t.parameters * (1 + t.rule.moments))
	}
	rest := t.state.values
	for i := range g.Nodes {
		n := &g.Nodes[i]
		if n.Op != graph.Dense {
			continue
		}
		size := g.InWidth(n) * n.Width
		weights, bias := rest[:size], rest[size:size+n.Width]
		if n.Untrained {
			initialize(weights, g, i, random(t.config.Seed, drawWeights, uint64(i-1)))
		}
		mem.Copy(weights[:len(n.Weights)], n.Weights)
		copy(bias, n.Bias)
		n.Weights, n.Bias, n.Untrained, rest = weights, bias, false, rest[parameterSize(g, i):]
	}
	if err := t.setGraph(g); err != nil {
		return err
	}
	t.source = p
	t.saved.copyFrom(&t.state)
	return nil
}

func (t *Trainer) setGraph(g *graph.Graph) error {
	o, err := newObjective(t.config.Loss, g)
	if err == nil {
		g.Meaning, g.Fresh = o.meaning, false
		t.graph, t.objective, t.pass = g, o, nil
	}
	return err
}

// parameterSize returns the room that a node takes among the parameters.
func parameterSize(g *graph.Graph, node int) int {
	n := &g.Nodes[node]
	if n.Op != graph.Dense {
		return 0
	}
	return mem.RoundUp((g.InWidth(n)+1)*n.Width, mem.Line)
}

// snapshot returns a plan with a copy of the weights, which must be finite.
func (t *Trainer) snapshot() (*graph.Plan, error) {
	g := t.graph.Clone()
	for i := range g.Nodes {
		if n := &g.Nodes[i]; n.Op == graph.Dense {
			n.Bias = slices.Clone(n.Bias)
		}
	}
	return graph.NewPlan(g)
}

// publish makes a snapshot the model's, and the state the one to fall back on.
func (t *Trainer) publish(p *graph.Plan) {
	t.source = p
	t.model.core().SetPlan(p)
	t.saved.copyFrom(&t.state)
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
