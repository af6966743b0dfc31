package net

import (
	"cmp"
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
const probeRows = 16

// explosionTest tells whether the training loss is far above its start. The loss in an Epoch was taken
// before each step, so it cannot tell alone. If it or the loss on a few rows looks bad, all rows decide.
type explosionTest struct {
	start      *graph.Plan
	probe, all sample
	err        error // the first from scoring
}

// sample is some training rows. Its losses are weighted means.
type sample struct {
	examples
	totalWeight float64
	startLoss   float64 // 0 until it is needed
}

func newSample(e examples) sample {
	s := sample{examples: e, totalWeight: float64(len(e.rows))}
	if len(e.weights) > 0 {
		s.totalWeight = 0
		for _, row := range e.rows {
			s.totalWeight += float64(e.weights[row])
		}
	}
	return s
}

func newExplosionTest(start *graph.Plan, train examples) explosionTest {
	probe := train.rows
	if len(probe) > probeRows {
		probe = make([]int32, probeRows)
		for i := range probe {
			probe[i] = train.rows[int64(i)*int64(len(train.rows))/probeRows]
		}
	}
	return explosionTest{start: start, probe: newSample(train.only(probe)), all: newSample(train)}
}

// exploded reports whether p, after an epoch with the given tally, fails the explosion test.
func (f *fit) exploded(p *graph.Plan, epoch tally) (bool, error) {
	if len(f.train.rows) == 1 {
		return false, nil
	}
	test, limit := &f.explosion, growthLimits[min(len(f.train.rows)-2, len(growthLimits)-1)]
	lossOf := func(p *graph.Plan, s *sample) float64 {
		total, err := f.score(p, s.examples)
		test.err = cmp.Or(test.err, err)
		return total.objective / s.totalWeight
	}
	farAbove := func(loss float64, s *sample) bool {
		if loss <= limit { // guessing costs about 1, so a start below that counts as 1
			return false
		}
		if s.startLoss == 0 {
			s.startLoss = lossOf(test.start, s)
		}
		return !(loss <= limit*s.startLoss)
	}
	during := epoch.objective / test.all.totalWeight
	suspect := farAbove(lossOf(p, &test.probe), &test.probe) || farAbove(during, &test.probe) && farAbove(during, &test.all)
	exploded := suspect && farAbove(lossOf(p, &test.all), &test.all)
	return exploded, test.err
}

// diverged returns the error for a run that went wrong in the given epoch, and blames the data
// if it can. Reading x through beforehand would cost as much as a tenth of an epoch.
func (f *fit) diverged(epoch int, symptom string) error {
	if err := f.objective.checkInputs(f.ctx, f.train); err != nil {
		return err
	}
	return fmt.Errorf("net: %w in epoch %d: %s; lower the rate, or standardise the data", ErrDiverged, epoch, symptom)
}
