package net

import (
	"fmt"
	"math"

	"github.com/simdml/simdml/internal/isa"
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
	data, err := newExamples(p, o, "x", x, "y", y)
	if err == nil {
		err = checkFinite("x", x)
	}
	if err != nil {
		return Score{}, err
	}
	total := m.evaluate(p, o, data, nil, nil)
	return total.mean(), nil
}

// examples are some rows of the caller's matrices.
type examples struct {
	x, y mat.Matrix
	rows []int32
}

// newExamples checks all but the values of x, and takes every row.
func newExamples(p *program, o *objective, xName string, x mat.Matrix, yName string, y mat.Matrix) (examples, error) {
	if err := checkMatrices(xName, x, yName, y); err != nil {
		return examples{}, err
	}
	if x.Rows < 1 || x.Rows > math.MaxInt32 {
		return examples{}, fmt.Errorf("net: %s has %d rows: it needs 1 to %d", xName, x.Rows, math.MaxInt32)
	}
	if x.Cols != p.inputs {
		return examples{}, fmt.Errorf("net: %s has %d columns, and the model takes %d inputs", xName, x.Cols, p.inputs)
	}
	if err := o.checkTargets(yName, y); err != nil {
		return examples{}, err
	}
	return examples{x, y, firstRows(x.Rows)}, nil
}

func firstRows(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// gather copies some rows of m. If m is too large for the cache, each copy also fetches a later row.
func gather(dst []float32, m mat.Matrix, rows []int32) {
	if len(m.Data) <= maxBlock || m.Cols > isa.Span {
		for i, row := range rows {
			copy(dst[i*m.Cols:], m.Row(int(row)))
		}
		return
	}
	const aheadFloats = 1024
	ahead := min(aheadFloats/m.Cols, 16) + 1
	for i, row := range rows {
		later := rows[min(i+ahead, len(rows)-1)]
		apply(&args{op: opCopy, n: m.Cols, rows: 1, dst: &dst[i*m.Cols:][:m.Cols][0], src: &m.Row(int(row))[0], left: &m.Row(int(later))[0]})
	}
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
