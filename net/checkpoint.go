package net

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/modelfile"
)

// A checkpoint is a model file with these further entries.
const (
	methodKey   = "training.method"   // text: the kind of optimiser, and the loss
	seedKey     = "training.seed"     // text
	progressKey = "training.progress" // float64: epochs, steps, the powers of both betas, and epochs since the best
	momentsKey  = "training.moments"
	bestKey     = "training.best" // parameters; this and the next only in the middle of early stopping
	lastKey     = "training.last"
)

// EpochsDone returns the number of epochs that the trainer has finished, those before a Restore included.
func (t *Trainer) EpochsDone() int {
	t.publishing.Lock()
	defer t.publishing.Unlock()
	return int(min(t.saved.epochs, math.MaxInt))
}

// Checkpoint writes the model and the state of its training, as they were after the last finished
// epoch. It may be called at any time, also from OnEpoch or another goroutine. Load can read the result as a model.
func (t *Trainer) Checkpoint(w io.Writer) error {
	if t.model == nil {
		return errNotCompiled
	}
	t.publishing.Lock()
	defer t.publishing.Unlock()
	g, err := t.model.core().Graph()
	if err != nil {
		return err
	}
	f, p := g.File(), t.saved.progress
	f.Text[methodKey], f.Text[seedKey] = t.method, strconv.FormatUint(t.config.Seed, 10)
	modelfile.Set(f, progressKey, []float64{float64(p.epochs), float64(p.steps), p.power1, p.power2, float64(t.stop.waited)}, 5)
	modelfile.Set(f, momentsKey, t.saved.values, len(t.saved.values))
	if t.stop.best != nil && t.model.plan() == t.source {
		for key, plan := range map[string]*graph.Plan{bestKey: t.stop.best, lastKey: t.stop.last} {
			values := make([]float32, t.parameters)
			copyParameters(values, plan.Unpack())
			modelfile.Set(f, key, values, len(values))
		}
	}
	return f.Write(w)
}

// Restore reads a checkpoint to the end of r, and gives the model and the trainer its state and its seed.
// With the same Config, data and options, Fit then goes on with the bits of an unbroken run.
// A checkpoint that is damaged, or is for other layers, another kind of optimiser or another loss,
// is refused and changes nothing.
func (t *Trainer) Restore(r io.Reader) error {
	if t.model == nil {
		return errNotCompiled
	}
	if !t.busy.TryLock() {
		return errBusy
	}
	defer t.busy.Unlock()
	if err := t.restore(r); err != nil {
		return fmt.Errorf("net: cannot restore the checkpoint: %w", err)
	}
	return nil
}

func (t *Trainer) restore(r io.Reader) error {
	f, err := modelfile.Read(r, modelfile.Network)
	if err != nil {
		return err
	}
	if method := f.Text[methodKey]; method == "" {
		return errors.New("the file holds a model but no state of training: open it with Load")
	} else if method != t.method {
		return fmt.Errorf("it is for %q, and the trainer has %q", method, t.method)
	}
	g, err := graph.FromFile(f)
	if err != nil {
		return err
	}
	if err := g.Check(); err != nil {
		return err
	}
	own := t.model.core().Labels()
	switch {
	case !bytes.Equal(outline(g), outline(t.graph)):
		return errors.New("it is for another network: the layers differ")
	case !agree(own.Features, g.Features):
		return errors.New("it is for another network: the names of the features differ")
	case !agree(own.Classes, g.Classes):
		return errors.New("it is for another network: the names of the classes differ")
	}
	seed, seedErr := strconv.ParseUint(f.Text[seedKey], 10, 64)
	saved, waited, stateErr := t.readState(f)
	p, planErr := graph.NewPlan(g)
	if err := cmp.Or(seedErr, stateErr, planErr); err != nil {
		return err
	}
	var stop earlyStop
	if f.Shape(bestKey) != nil {
		best, bestErr := t.readPlan(f, bestKey, g)
		last, lastErr := t.readPlan(f, lastKey, g)
		if err := cmp.Or(bestErr, lastErr); err != nil {
			return err
		}
		stop = earlyStop{best, last, waited}
	}

	t.publishing.Lock()
	defer t.publishing.Unlock()
	t.source, t.stop, t.saved.progress, t.config.Seed = p, stop, saved.progress, seed
	mem.Copy(t.saved.values, saved.values)
	t.rollBack()
	t.model.core().SetPlan(p)
	t.model.core().Relabel(func(l *graph.Labels) { *l = merged(*l, g.Labels) })
	return nil
}

func (t *Trainer) readState(f *modelfile.File) (s state, waited int, err error) {
	p, progressErr := modelfile.Get[float64](f, progressKey, 5)
	moments, momentsErr := modelfile.Get[float32](f, momentsKey, len(t.saved.values))
	if err := cmp.Or(progressErr, momentsErr); err != nil {
		return s, 0, err
	}
	secondMoments := moments[t.parameters:]
	if !(slices.Min(p) >= 0 && slices.Max(p) < 1<<53 && max(p[2], p[3]) < 1) || !allFinite(moments) ||
		len(secondMoments) > 0 && slices.Min(secondMoments) < 0 {
		return s, 0, errors.New("its optimiser's state is out of range")
	}
	return state{progress{uint64(p[0]), uint64(p[1]), p[2], p[3]}, moments}, int(min(p[4], math.MaxInt32)), nil
}

// readPlan returns the plan of g with the parameters in a tensor.
func (t *Trainer) readPlan(f *modelfile.File, key string, g *graph.Graph) (*graph.Plan, error) {
	values, err := modelfile.Get[float32](f, key, t.parameters)
	if err != nil {
		return nil, err
	}
	g = g.Clone()
	viewParameters(g, values)
	if err := g.Check(); err != nil {
		return nil, err
	}
	return graph.NewPlan(g)
}

// outline encodes what training leaves alone in a graph: all but its dense weights and its standardising.
func outline(g *graph.Graph) []byte {
	g = g.Rewrite(func(to *graph.Graph, _ int, n graph.Node) int {
		switch {
		case n.Role == graph.Standardizes || n.Role == graph.Restores:
			return n.In[0]
		case n.Op == graph.Dense:
			n.Weights, n.Bias = nil, make([]float32, n.Width)
		}
		return to.Add(n, n.In...)
	})
	g.Labels, g.Meaning = graph.Labels{}, 0
	var encoded bytes.Buffer
	_ = g.File().Write(&encoded) // it fails only on text that Checkpoint would have failed on
	return encoded.Bytes()
}

func agree(a, b []string) bool { return len(a) == 0 || len(b) == 0 || slices.Equal(a, b) }

// merged fills in the labels that a model lacks.
func merged(own, other graph.Labels) graph.Labels {
	if len(own.Features) == 0 {
		own.Features = other.Features
	}
	if len(own.Classes) == 0 {
		own.Classes = other.Classes
	}
	if len(own.Metadata) == 0 {
		own.Metadata = other.Metadata
	}
	return own
}
