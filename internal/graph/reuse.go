package graph

import (
	"sync"
	"sync/atomic"
)

// Building a plan costs many steps of training, so a trainer writes new weights into a plan that it
// published earlier. That is safe only while nobody reads the plan, so predictions hold a read lock
// on it. The lock would slow a small model down, so a plan that is much used is frozen: it is then
// never written again, and is read without a lock like any other.

// usesBeforeFreezing is the number of locked predictions that cost about as much as a new small plan.
const usesBeforeFreezing = 1024

// reuse is the part of a Plan that lets it be refilled.
type reuse struct {
	unlocked *Plan // the same plan without this part, for those who hold the lock
	lock     sync.RWMutex
	uses     atomic.Int32
	frozen   atomic.Bool
}

// Reusable returns a plan with p's memory, for Refill. p itself must not be given to a Model.
func (p *Plan) Reusable() *Plan {
	q := *p
	q.reuse = &reuse{unlocked: p}
	return &q
}

// Refill gives a Reusable plan the weights of g, from which it was made. They must be finite and not
// denormal. The plan must not be a model's present one. It reports false if the plan is frozen or being read.
func (p *Plan) Refill(g *Graph) bool {
	if !p.reuse.lock.TryLock() {
		return false
	}
	defer p.reuse.lock.Unlock()
	if !p.mayChange() {
		return false
	}
	for i := range g.Nodes {
		if n := &g.Nodes[i]; n.Op == Dense {
			p.Graph.Nodes[i].packed.Refill(n.Weights, n.Bias)
		}
	}
	return true
}

func (p *Plan) mayChange() bool { return p.reuse != nil && !p.reuse.frozen.Load() }

// hold returns the model's present plan, whose weights stay as they are until release is called on it.
func (m *Model) hold() *Plan {
	for {
		p := m.Plan()
		if p.reuse == nil {
			return p
		}
		if p.reuse.lock.TryRLock() {
			if m.Plan() == p {
				return p
			}
			p.reuse.lock.RUnlock()
		}
	}
}

// held returns the form of a held plan that runs without asking for the lock again.
func (p *Plan) held() *Plan {
	if p.reuse == nil {
		return p
	}
	return p.reuse.unlocked
}

func (p *Plan) release() {
	if r := p.reuse; r != nil {
		if r.uses.Add(1) >= usesBeforeFreezing {
			r.frozen.Store(true)
		}
		r.lock.RUnlock()
	}
}

// FrozenPlan is Plan for a caller that keeps the result, or reads its weights with Until or Unpack.
func (m *Model) FrozenPlan() *Plan {
	p := m.hold()
	defer p.release()
	if p.reuse != nil {
		p.reuse.frozen.Store(true)
	}
	return p
}
