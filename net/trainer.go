package net

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/step"
	"github.com/simdml/simdml/mat"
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

	source     *program   // what the state was read from, or last published as
	chain      step.Chain // its dense weights are views of state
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
	p := m.current()
	if !slices.ContainsFunc(p.ops, func(o op) bool { return o.dense != nil }) {
		return nil, errors.New("net: the model has no dense layer to train")
	}
	var parameters int64
	for _, o := range p.ops {
		if o.dense != nil {
			parameters += int64(o.inputs+1) * int64(o.outputs)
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

// read takes the steps and weights of p, and leaves the optimiser's state as it is.
func (t *Trainer) read(p *program) error {
	chain := p.unpack()
	if t.state.values == nil {
		for i := range chain.Steps {
			t.parameters += parameterSize(&chain.Steps[i])
		}
		t.state.values = mem.Aligned(t.parameters * (1 + t.rule.moments))
	}
	rest := t.state.values
	for i := range chain.Steps {
		s := &chain.Steps[i]
		if s.Kind != step.Dense {
			continue
		}
		if slices.Contains(p.untrained, i) {
			initialize(s, activationAt(chain.Steps, i+1), random(t.config.Seed, drawWeights, uint64(i)))
		}
		n := len(s.Weights)
		mem.Copy(rest[:n], s.Weights)
		copy(rest[n:], s.Bias)
		s.Weights, s.Bias, rest = rest[:n], rest[n:n+len(s.Bias)], rest[parameterSize(s):]
	}
	if err := t.setChain(chain); err != nil {
		return err
	}
	t.source = p
	t.saved.copyFrom(&t.state)
	return nil
}

func (t *Trainer) setChain(chain step.Chain) error {
	o, err := newObjective(t.config.Loss, chain)
	if err == nil {
		t.chain, t.objective, t.pass = chain, o, nil
	}
	return err
}

// parameterSize returns the room that a step takes among the parameters.
func parameterSize(s *step.Step) int {
	if s.Kind != step.Dense {
		return 0
	}
	return mem.RoundUp(len(s.Weights)+len(s.Bias), mem.Line)
}

// snapshot returns a program with a copy of the weights, which must be finite.
func (t *Trainer) snapshot() *program {
	chain := t.chain
	chain.Steps = slices.Clone(chain.Steps)
	for i := range chain.Steps {
		if s := &chain.Steps[i]; s.Kind == step.Dense {
			s.Bias = slices.Clone(s.Bias)
		}
	}
	return programOf(chain)
}

// publish makes a snapshot the model's, and the state the one to fall back on.
func (t *Trainer) publish(p *program) {
	t.source = p
	t.model.program.Store(p)
	t.saved.copyFrom(&t.state)
}

// initialize draws uniform weights: by He's rule before an activation that
// passes about half of its inputs, and otherwise by Glorot's.
func initialize(s *step.Step, next Activation, r *rand.PCG) {
	units := len(s.Bias)
	fan := len(s.Weights)/units + units
	switch next.step().Func {
	case step.ReLU, step.LeakyReLU, step.ELU, step.SiLU, step.GELU, step.GELUTanh, step.Softplus:
		fan -= units
	}
	unit := float32(math.Sqrt(6/float64(fan))) * 0x1p-31
	for i := range s.Weights {
		s.Weights[i] = float32(int32(r.Uint64())) * unit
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

// weightsOf returns the weights of a dense step as a matrix.
func weightsOf(s *step.Step) mat.Matrix {
	return mat.View(len(s.Weights)/len(s.Bias), len(s.Bias), s.Weights)
}
