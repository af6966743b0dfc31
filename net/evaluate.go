package net

import (
	"context"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/step"
	"github.com/simdml/simdml/internal/team"
	"github.com/simdml/simdml/mat"
)

// Evaluate returns the model's loss and accuracy on rows x with targets y.
func (m *Model) Evaluate(x, y mat.Matrix, loss Loss) (Score, error) {
	p := m.current()
	if p.untrained != nil {
		return Score{}, ErrNoWeights
	}
	o, err := newObjective(loss, step.Chain{Inputs: p.inputs, Steps: p.steps, Standardized: p.standardized})
	if err != nil {
		return Score{}, err
	}
	data, err := newExamples(context.Background(), p.inputs, o, examples{x: x, y: y, xName: "x", yName: "y"}, nil)
	if err == nil {
		err = checkFinite(context.Background(), "x", x, data.rows)
	}
	if err != nil {
		return Score{}, err
	}
	total := m.evaluate(p, o, data, nil, nil)
	return total.mean(), nil
}

// evaluate scores the examples a block at a time. It gives up once done is closed.
func (m *Model) evaluate(p *program, o *objective, data examples, workers *team.Team, done <-chan struct{}) (total tally) {
	ops := p.opsFor(o.steps)
	blockRows := max(min(p.blockRows, maxBlock/p.inputs, len(data.rows)), 1)
	tallies, scores := make([]tally, (len(data.rows)-1)/blockRows+1), make([]rowScore, workers.Size()*blockRows)
	workers.Do(len(tallies), func(block, worker int) {
		if closed(done) {
			return
		}
		rows := data.rows[block*blockRows:]
		rows = rows[:min(blockRows, len(rows))]
		size, in, out := p.blockScratch(len(rows)), len(rows)*p.inputs, len(rows)*o.width
		item := m.borrow(size + mem.RoundUp(in, mem.Line) + 3*out)
		defer item.Release()
		x, rest := item.Value[size:size+in], item.Value[size+mem.RoundUp(in, mem.Line):]
		outputs, targets, work := rest[:out], rest[out:2*out], rest[2*out:3*out]
		own := scores[worker*blockRows:][:len(rows)]

		gather(x, data.x, rows)
		runBlock(ops, len(rows), o.width, strided{outputs, o.width}, strided{x, p.inputs}, item.Value[:size])
		o.loadTargets(targets, own, data.y, rows)
		o.score(own, outputs, targets, work)
		weigh(own, data.weights, rows)
		tallies[block].add(own)
	})
	for _, t := range tallies {
		total.merge(t)
	}
	return total
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
