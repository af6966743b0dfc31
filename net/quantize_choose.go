package net

import (
	"cmp"
	"slices"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/quant"
)

// precision is a way to run a candidate. Each has less error than the one before, and takes longer.
type precision int

const (
	symmetric  precision = iota
	asymmetric           // has twice as many steps for inputs that lie mostly on one side of zero
	unquantized
	precisions
)

// timePerWeight is typical of the instruction sets. Like gainsFromInt8, it must not depend on the CPU.
var timePerWeight = [precisions]float64{1, 1.15, 3}

// choose returns a fast model whose error is within maxError.
func (q *quantizer) choose(maxError float64) (small *Model, report QuantizeReport, err error) {
	chosen := slices.Repeat([]precision{symmetric}, len(q.candidates))
	if small, report, err = q.try(chosen); err != nil || report.Error <= maxError {
		return small, report, err
	}
	upgrades, err := q.rankUpgrades()
	taken := 0
	for ; err == nil && report.Error > maxError; taken++ { // with every upgrade taken, the error is 0
		if u := upgrades[taken]; u.to > chosen[u.candidate] {
			chosen[u.candidate] = u.to
			small, report, err = q.try(chosen)
		}
	}
	// The last upgrade may have removed so much error that earlier ones are no longer needed.
	for _, u := range slices.Backward(upgrades[:taken]) {
		without := slices.Clone(chosen)
		without[u.candidate] = min(chosen[u.candidate], u.to-1)
		if faster, itsReport, failure := q.try(without); failure == nil && itsReport.Error <= maxError {
			chosen, small, report = without, faster, itsReport
		}
	}
	return small, report, err
}

// upgrade raises a candidate's precision by one.
type upgrade struct {
	candidate int
	to        precision
	worth     float64 // the squared error that it removes, over the time that it adds
}

// rankUpgrades measures each candidate by itself, and returns all upgrades, the most worthwhile first.
// Layers round independently, so their squared errors add up.
func (q *quantizer) rankUpgrades() (upgrades []upgrade, err error) {
	for i := range q.candidates {
		c, alone := &q.candidates[i], slices.Repeat([]precision{unquantized}, len(q.candidates))
		for _, p := range []precision{asymmetric, symmetric} {
			alone[i] = p
			_, report, err := q.try(alone)
			if err != nil {
				return nil, err
			}
			c.errorAlone[p] = report.Error
			added := float64(len(c.layer.Weights)) * (timePerWeight[p+1] - timePerWeight[p])
			upgrades = append(upgrades, upgrade{i, p + 1, (square(c.errorAlone[p]) - square(c.errorAlone[p+1])) / added})
		}
	}
	slices.SortStableFunc(upgrades, func(a, b upgrade) int { return cmp.Compare(b.worth, a.worth) })
	return upgrades, nil
}

// try builds the model in which each candidate has the given precision, and measures its error.
func (q *quantizer) try(chosen []precision) (*Model, QuantizeReport, error) {
	g := q.graph.Clone()
	for i, c := range q.candidates {
		n, layer := &g.Nodes[c.node], *c.layer
		if chosen[i] == asymmetric {
			layer.Input.Scheme = quant.Dynamic
		}
		if chosen[i] != unquantized {
			*n = graph.Node{Op: graph.Int8Dense, In: n.In, Width: n.Width, Name: n.Name, Int8: &layer}
		}
	}
	small, err := newModel(g)
	if err != nil {
		return nil, QuantizeReport{}, err
	}
	report, err := q.original.compare(small, q.sample)
	return small, report, err
}
