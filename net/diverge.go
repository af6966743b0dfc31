package net

import (
	"errors"
	"fmt"

	"github.com/simdml/simdml/internal/graph"
)

// ErrDiverged is in the error of a Fit whose loss or weights stopped being finite, or
// whose loss ended orders of magnitude above where it began.
var ErrDiverged = errors.New("training diverged")

// growthLimits holds the factor by which the loss on 2, 3, … rows may grow in one Fit; the last
// is for any more. The fewer the rows, the likelier that their loss was small by mere chance.
// One row says nothing at all.
var growthLimits = [...]float64{1e8, 1e6, 1e4, 1e4, 1e3, 1e3, 100}

// probeRows is the most rows that are scored after each epoch to see whether the loss has exploded.
const probeRows = 32

// explosionTest tells whether the training loss is far above its start. The loss in an Epoch cannot
// tell, as it was taken before each step. So the test scores a few rows, and all if those look bad.
type explosionTest struct {
	start   *graph.Plan
	samples [2]struct {
		examples
		startLoss float64 // 0 until it is needed
	}
}

func newExplosionTest(start *graph.Plan, train examples) explosionTest {
	probe := train.rows
	if len(probe) > probeRows {
		probe = make([]int32, probeRows)
		for i := range probe {
			probe[i] = train.rows[int64(i)*int64(len(train.rows))/probeRows]
		}
	}
	test := explosionTest{start: start}
	test.samples[0].examples, test.samples[1].examples = train.only(probe), train
	return test
}

// exploded reports whether p fails the explosion test.
func (f *fit) exploded(p *graph.Plan) (bool, error) {
	if len(f.train.rows) == 1 {
		return false, nil
	}
	limit := growthLimits[min(len(f.train.rows)-2, len(growthLimits)-1)]
	for i := range f.explosion.samples {
		s := &f.explosion.samples[i]
		now, err := f.score(p, s.examples)
		if err != nil {
			return false, err
		}
		// A loss of 1 a row is what guessing costs, so a start below it counts as that.
		floor := 0.0
		for _, row := range s.rows {
			floor += float64(s.weight(row))
		}
		if s.startLoss == 0 && !(now.objective <= limit*floor) {
			start, err := f.score(f.explosion.start, s.examples)
			if err != nil {
				return false, err
			}
			s.startLoss = start.objective
		}
		if now.objective <= limit*max(s.startLoss, floor) {
			return false, nil
		}
	}
	return true, nil
}

// diverged returns the error for a run that went wrong in the given epoch, and blames the data
// if it can. Reading x through beforehand would cost as much as a tenth of an epoch.
func (f *fit) diverged(epoch int, symptom string) error {
	if err := f.objective.checkInputs(f.ctx, f.train); err != nil {
		return err
	}
	return fmt.Errorf("net: %w in epoch %d: %s; lower the rate, or standardise the data", ErrDiverged, epoch, symptom)
}
