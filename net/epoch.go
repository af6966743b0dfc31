package net

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/mem"
)

// watched returns the rows that are scored after each epoch, which may be none.
func (f *fit) watched() examples {
	if f.Patience > 0 && f.validation.rows == nil {
		return f.train
	}
	return f.validation
}

// score evaluates p on some examples, if there are any.
func (f *fit) score(p *graph.Plan, data examples) (tally, error) {
	if len(data.rows) == 0 {
		return tally{}, nil
	}
	p, err := f.scoring(p)
	if err != nil {
		return tally{}, err
	}
	return f.model.evaluate(f.ctx, p, f.objective, data, f.workers)
}

// epoch trains, scores and records one epoch. The model gets the new weights only if they are sound,
// which means that the loss has not exploded. If it has, training goes on, since it may yet recover.
func (f *fit) epoch(number int, order []int32) (sound bool, err error) {
	trained, err := f.takeSteps(order)
	if err != nil {
		return false, err
	}
	p, err := f.snapshot()
	if err != nil {
		return false, err
	}
	watched, err := f.score(p, f.watched())
	if err != nil {
		return false, err
	}
	exploded, err := f.exploded(p, trained)
	if err != nil {
		return false, err
	}
	record := Epoch{Number: number, Score: trained.mean()}
	if f.validation.rows != nil {
		record.Validation = watched.mean()
	}
	f.history.Epochs = append(f.history.Epochs, record)
	if f.waited++; exploded {
		return false, nil
	}
	if f.Patience > 0 && watched.objective < f.lowest {
		f.best, f.lowest = p, watched.objective
	}
	if f.best == p || f.best == nil {
		f.history.Kept, f.waited = number, 0
	}
	f.publish(p, earlyStop{f.best, p, f.waited})
	return true, nil
}

// takeSteps takes every training row once, in an order that it draws into the given slice.
func (f *fit) takeSteps(order []int32) (total tally, err error) {
	factor := 1.0
	if f.config.Schedule != nil {
		factor = f.config.Schedule(int(min(f.state.epochs, math.MaxInt)))
		if err := checkBelow("the Schedule's factor", factor, math.MaxFloat32); err != nil {
			return total, err
		}
	}
	f.rule.startEpoch(factor, &f.pass.update)
	if mem.Copy(order, f.train.rows); !f.NoShuffle {
		if err := shuffle(f.ctx, order, random(f.config.Seed, drawOrder, f.state.epochs)); err != nil {
			return total, err
		}
	}
	for batch := range slices.Chunk(order, f.BatchSize) {
		f.rule.advance(&f.state.progress, factor, &f.pass.update)
		for at := 0; at < len(batch); at += f.pass.Rows {
			if closed(f.ctx.Done()) {
				return total, f.ctx.Err()
			}
			scores, err := f.pass.takeChunk(batch, at)
			if err != nil {
				return total, err
			}
			total.add(scores)
		}
		if math.IsNaN(total.objective) || math.IsInf(total.objective, 0) {
			return total, f.diverged(len(f.history.Epochs)+1, "the loss is no longer finite")
		}
	}
	// A first moment that is not finite spoils its weight, but an infinite second one only freezes it.
	if !allFinite(f.state.values[:f.parameters]) || !allFinite(f.moments()[f.parameters:]) {
		return total, f.diverged(len(f.history.Epochs)+1, "the weights are no longer finite")
	}
	f.state.epochs++
	return total, nil
}
