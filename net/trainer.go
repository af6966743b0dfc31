package net

import (
	"errors"
	"sync"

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
	model      *Model
	config     Config
	rule       rule
	method     string // what a checkpoint must have been trained with
	parameters int    // the room that they take in a state

	busy      sync.Mutex   // held through a Fit or a Restore
	graph     *graph.Graph // its dense weights are views of state
	objective *objective
	state     state
	stale     bool       // the state's weights and the graph may not be those of source
	pass      *pass      // kept so that many small Fits reuse its buffers
	snapshots []snapshot // likewise

	// These describe the last finished epoch. They change only under both locks.
	publishing sync.Mutex
	source     *graph.Plan // what the trainer last read from the model, or gave to it
	saved      state       // without the parameters, which source has
	stop       earlyStop
}

var (
	errNotCompiled = errors.New("net: a Trainer must come from Compile")
	errBusy        = errors.New("net: this trainer is already in a Fit")
)

// state is all that a step of training changes.
type state struct {
	progress
	// values holds the parameters, then each of the optimiser's moments in the same layout.
	// A layer's parameters are its weights with the bias as one more row.
	values []float32
}

func (t *Trainer) moments() []float32 { return t.state.values[t.parameters:] }

// Compile returns a trainer for m. It does not change m: layers that have
// weights keep them, and the others get theirs from the first epoch of Fit.
// Only dense layers are trained; other steps stay fixed.
func (m *Model) Compile(c Config) (*Trainer, error) {
	p := m.core().FrozenPlan()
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
	t := &Trainer{model: m, config: c, rule: r, source: p}
	for i := range p.Graph.Nodes {
		t.parameters += parameterSize(p.Graph, i)
	}
	t.state.values, t.saved.values = mem.Aligned(t.parameters*(1+r.moments)), mem.Aligned(t.parameters*r.moments)
	if err := t.read(p); err != nil {
		return nil, err
	}
	t.method = r.name + " with " + t.objective.loss.String()
	return t, nil
}

// read takes the graph and weights of p, and leaves the optimiser's state as it is.
func (t *Trainer) read(p *graph.Plan) error {
	g := p.Unpack()
	copyParameters(t.state.values, g)
	viewParameters(g, t.state.values)
	for i := range g.Nodes {
		if n := &g.Nodes[i]; n.Untrained {
			initialize(n.Weights, g, i, random(t.config.Seed, drawWeights, uint64(i-1)))
			n.Untrained = false
		}
	}
	err := t.setGraph(g)
	t.stale = err != nil
	return err
}

// eachLayer calls visit with each dense node of g, and its part of some parameters.
func eachLayer(g *graph.Graph, parameters []float32, visit func(n *graph.Node, weights, bias []float32)) {
	for i := range g.Nodes {
		if n := &g.Nodes[i]; n.Op == graph.Dense {
			size := g.InWidth(n) * n.Width
			visit(n, parameters[:size], parameters[size:size+n.Width])
			parameters = parameters[parameterSize(g, i):]
		}
	}
}

func copyParameters(dst []float32, g *graph.Graph) {
	eachLayer(g, dst, func(n *graph.Node, weights, bias []float32) {
		mem.Copy(weights[:len(n.Weights)], n.Weights)
		copy(bias, n.Bias)
	})
}

// viewParameters makes the dense nodes of g views of some parameters.
func viewParameters(g *graph.Graph, parameters []float32) {
	eachLayer(g, parameters, func(n *graph.Node, weights, bias []float32) { n.Weights, n.Bias = weights, bias })
}

func (t *Trainer) setGraph(g *graph.Graph) error {
	o, err := newObjective(t.config.Loss, g)
	if err == nil {
		g.Meaning, g.Fresh = o.meaning, false
		t.graph, t.objective, t.pass, t.snapshots = g, o, nil, nil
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
