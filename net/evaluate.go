package net

import (
	"cmp"
	"context"
	"fmt"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/team"
	"github.com/simdml/simdml/mat"
)

// Evaluate returns the model's loss and accuracy on rows x with targets y.
func (m *Model) Evaluate(x, y mat.Matrix, loss Loss) (Score, error) {
	p, ctx := m.core().FrozenPlan(), context.Background()
	if p.Untrained {
		return Score{}, ErrNoWeights
	}
	o, err := newObjective(loss, p.Graph)
	if err != nil {
		return Score{}, err
	}
	data, err := newExamples(ctx, p.Inputs, o, examples{x: x, y: y, xName: "x", yName: "y"}, nil)
	if err == nil {
		err = o.checkInputs(ctx, data)
	}
	if err == nil {
		p, err = p.Until(o.reads)
	}
	if err != nil {
		return Score{}, err
	}
	total, err := m.evaluate(ctx, p, o, data, nil)
	if err != nil {
		return Score{}, err
	}
	return total.mean(), nil
}

// maxGathered bounds the inputs of a block of rows that evaluate copies.
const maxGathered = 1 << 20

// evaluate scores the examples a block at a time, with a plan that ends where the loss reads.
func (m *Model) evaluate(ctx context.Context, p *graph.Plan, o *objective, data examples, workers *team.Team) (total tally, err error) {
	blockRows := max(min(p.BlockRows, maxGathered/p.Inputs, len(data.rows)), 1)
	blocks := (len(data.rows)-1)/blockRows + 1
	tallies, failures := make([]tally, blocks), make([]error, blocks)
	scores := make([]rowScore, workers.Size()*blockRows)
	workers.Do(blocks, func(block, worker int) {
		if closed(ctx.Done()) {
			failures[block] = ctx.Err()
			return
		}
		rows := data.rows[block*blockRows:]
		rows = rows[:min(blockRows, len(rows))]
		in, out := mem.RoundUp(len(rows)*p.Inputs, mem.Line), len(rows)*o.width
		scratch := m.core().AcquireScratch(in + 3*out)
		defer scratch.Release()
		x, rest := scratch.Value[:len(rows)*p.Inputs], scratch.Value[in:]
		outputs, targets, work := rest[:out], rest[out:2*out], rest[2*out:3*out]
		own := scores[worker*blockRows:][:len(rows)]

		gather(x, data.x, rows)
		to, from := mat.View(len(rows), o.width, outputs), mat.View(len(rows), p.Inputs, x)
		if err := m.core().PredictBatch(p, &to, &from); err != nil {
			failures[block] = data.blame(rows, err)
			return
		}
		o.loadTargets(targets, own, data.y, rows)
		o.score(own, outputs, targets, work)
		weigh(own, data.weights, rows)
		tallies[block].add(own)
	})
	for _, t := range tallies {
		total.merge(t)
	}
	return total, cmp.Or(failures...)
}

// blame names the row of x behind an error from running the given rows.
func (e *examples) blame(rows []int32, err error) error {
	return fmt.Errorf("net: row %d of %s: %w", rows[err.(*graph.IndexError).Row], e.xName, err)
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
