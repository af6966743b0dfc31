package team

import "time"

// Pacer decides whether a series of similar steps runs on a team or on the caller alone. A team
// can be slower when cores are busy or share no cache, and only timing shows that. So the Pacer
// alternates between a long stretch of the faster mode and a short trial of the other.
// The zero Pacer starts with the team.
type Pacer struct {
	mode    int              // 0 with the team, 1 alone
	cost    [2]time.Duration // of one step in each mode, when it was last tried
	steps   int              // taken in this stretch
	length  int              // of this stretch, in steps
	started time.Time
}

const trialSteps, stretchSteps = 4, 128

// Next returns the team for the next step: t or nil.
func (p *Pacer) Next(t *Team) *Team {
	if t == nil {
		return nil
	}
	p.advance(time.Now)
	return [2]*Team{t, nil}[p.mode]
}

func (p *Pacer) advance(now func() time.Time) {
	switch {
	case p.length == 0:
		p.length = stretchSteps / 4
	case p.steps == 1: // the first step of a stretch only warms the caches
		p.started = now()
	case p.steps == p.length:
		p.cost[p.mode] = max(now().Sub(p.started)/time.Duration(p.steps-1), 1)
		p.mode, p.steps, p.length = 1-p.mode, 0, trialSteps
		if this, other := p.cost[p.mode], p.cost[1-p.mode]; this > 0 && this < other {
			// The more that a trial loses, the more rarely it is repeated.
			p.length = stretchSteps * int(min(other/this, 64)+1)
		}
	}
	p.steps++
}
