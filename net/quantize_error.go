package net

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/mat"
)

// answers holds a model's outputs on a sample, against which quantised models are measured.
type answers struct {
	outputs    mat.Matrix
	spreads    []float64
	classifier bool
}

func newAnswers(m *Model, sample mat.Matrix) (*answers, error) {
	a := &answers{outputs: mat.New(sample.Rows, m.Outputs())}
	if err := m.PredictBatch(a.outputs, sample); err != nil {
		return nil, err
	}
	meaning := m.plan().Graph.Meaning
	_, err := m.meaning(m.plan())
	a.classifier = err == nil && (len(m.Classes()) > 0 || meaning != graph.Scores && meaning != graph.Quantities)

	// Outputs may be in different units, so a floor never comes from another output that moves more.
	const shareOfMean, leastProbability = 1e-3, 0.01
	for _, c := range finiteMoments(a.outputs) {
		spread := max(math.Sqrt(c.squares/max(c.count, 1)), shareOfMean*math.Abs(c.mean))
		if meaning == graph.ClassProbabilities || meaning == graph.LabelProbabilities || meaning == graph.BothClasses {
			spread = max(spread, leastProbability)
		}
		a.spreads = append(a.spreads, spread)
	}
	// An output that is always 0 has no unit of its own. It takes the least spread of the others.
	least := math.Inf(1)
	for _, spread := range a.spreads {
		if spread > 0 {
			least = min(least, spread)
		}
	}
	for j := range a.spreads {
		if a.spreads[j] == 0 && !math.IsInf(least, 1) {
			a.spreads[j] = least
		}
	}
	return a, nil
}

// moments are the count and mean of some values, and the sum of their squared differences from the mean.
type moments struct{ count, mean, squares float64 }

// finiteMoments measures each column by Welford's method. It passes over NaN and infinity.
func finiteMoments(m mat.Matrix) []moments {
	columns := make([]moments, m.Cols)
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			if c := &columns[j]; stats.Finite(v) {
				before := float64(v) - c.mean
				c.count++
				c.mean += before / c.count
				c.squares += float64(before * (float64(v) - c.mean))
			}
		}
	}
	return columns
}

// compare fills in the errors of a report.
func (a *answers) compare(m *Model, sample mat.Matrix) (QuantizeReport, error) {
	outputs := mat.New(sample.Rows, m.Outputs())
	if err := m.PredictBatch(outputs, sample); err != nil {
		return QuantizeReport{}, err
	}
	report := QuantizeReport{Classifier: a.classifier, OutputErrors: make([]float64, outputs.Cols)}
	squares, changed := make([]float64, outputs.Cols), 0
	for i := range sample.Rows {
		before, after := a.outputs.Row(i), outputs.Row(i)
		for j := range squares {
			squares[j] += squaredChange(before[j], after[j])
		}
		if a.classifier {
			// A row without a class has a NaN, which squaredChange has seen.
			was, _ := m.ClassOf(before)
			if is, _ := m.ClassOf(after); is != was {
				changed++
			}
		}
	}
	for j, sum := range squares {
		if sum > 0 {
			report.OutputErrors[j] = math.Sqrt(sum/float64(sample.Rows)) / a.spreads[j]
		}
	}
	report.ClassChanges = float64(changed) / float64(sample.Rows)
	report.Error = max(report.ClassChanges, slices.Max(report.OutputErrors))
	return report, nil
}

// squaredChange is 0 for an infinity or a NaN that stays, such as a masked logit, and infinite for one that comes or goes.
func squaredChange(before, after float32) float64 {
	change := float64(after) - float64(before)
	switch {
	case before == after || before != before && after != after:
		return 0
	case change != change:
		return math.Inf(1)
	}
	return float64(change * change)
}
