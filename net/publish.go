package net

import (
	"slices"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/mem"
)

// snapshot is a packed copy of the trainer's weights at one moment.
type snapshot struct {
	plan    *graph.Plan // for the model
	scoring *graph.Plan // with the same weights, but ending where the loss reads
}

// earlyStop is how far Patience has come.
type earlyStop struct {
	best, last *graph.Plan // the weights with the lowest loss, which may be nil, and those of the latest epoch
	waited     int         // the epochs since the best
}

// snapshot returns a plan with the present weights, which must be finite. It reuses an earlier one if it can.
func (f *fit) snapshot() (*graph.Plan, error) {
	needed := [...]*graph.Plan{f.source, f.explosion.start, f.stop.best, f.stop.last}
	for i := len(f.snapshots) - 1; i >= 0; i-- {
		if p := f.snapshots[i].plan; !slices.Contains(needed[:], p) {
			if p.Refill(f.graph) {
				return p, nil
			}
			f.snapshots = slices.Delete(f.snapshots, i, i+1)
		}
	}
	g := f.graph.Clone()
	for i := range g.Nodes {
		if n := &g.Nodes[i]; n.Op == graph.Dense {
			n.Bias = slices.Clone(n.Bias)
		}
	}
	p, err := graph.NewPlan(g)
	if err != nil {
		return nil, err
	}
	s := snapshot{plan: p.Reusable()}
	if s.scoring, err = p.Until(f.objective.reads); err != nil {
		return nil, err
	}
	f.snapshots = append(f.snapshots, s)
	return s.plan, nil
}

// scoring returns the plan that computes what the loss reads from the weights of p.
func (t *Trainer) scoring(p *graph.Plan) (*graph.Plan, error) {
	for _, s := range t.snapshots {
		if s.plan == p {
			return s.scoring, nil
		}
	}
	return p.Until(t.objective.reads)
}

// publish gives the model a snapshot, and makes the present state the one to fall back on.
func (t *Trainer) publish(p *graph.Plan, stop earlyStop) {
	t.publishing.Lock()
	defer t.publishing.Unlock()
	t.source, t.stale, t.stop, t.saved.progress = p, false, stop, t.state.progress
	mem.Copy(t.saved.values, t.moments())
	t.model.core().SetPlan(p)
}

// rollBack undoes the steps since the last publish. The next Fit reads the weights from the model.
func (t *Trainer) rollBack() {
	t.state.progress, t.stale = t.saved.progress, true
	mem.Copy(t.moments(), t.saved.values)
}

// keepBest ends a Fit by giving the model the best weights, if Patience has found any.
// A Fit that was interrupted leaves its early stopping for the next one to take up.
func (t *Trainer) keepBest(interrupted bool) {
	t.publishing.Lock()
	defer t.publishing.Unlock()
	if best := t.stop.best; best != nil && best != t.source {
		t.source, t.stale = best, true
		t.model.core().SetPlan(best)
	}
	if !interrupted {
		t.stop = earlyStop{}
	}
}

// catchUp gives the trainer the weights that a Fit starts from. These are the model's, unless the
// Fit takes up the early stopping of an interrupted one.
func (t *Trainer) catchUp(withPatience bool) error {
	t.publishing.Lock()
	defer t.publishing.Unlock()
	if t.model.plan() != t.source { // another trainer has been at work
		t.source, t.stale, t.stop = t.model.core().FrozenPlan(), true, earlyStop{}
	}
	if withPatience && t.stop.best != nil {
		err := t.read(t.stop.last)
		t.stale = true // until the first epoch, the model may have other weights
		return err
	}
	if t.stop = (earlyStop{}); t.stale {
		return t.read(t.source)
	}
	return nil
}
