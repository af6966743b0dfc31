package net

import (
	"math"

	"github.com/simdml/simdml/act"
	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/mat"
)

const signBit = 1 << 31

// rowScore is how one row fared.
type rowScore struct {
	class     int32   // of its target
	isIndex   bool    // the target was given as that class
	correct   float32 // the share of its outputs that were
	loss      float64
	objective float64 // the loss that training lowers, which differs for standardised targets
}

// classOf returns the class of a row of y, or 0 for regression.
func (o *objective) classOf(target []float32) int32 {
	switch {
	case o.takesIndices(len(target)):
		return int32(target[0])
	case o.classifies:
		return int32(classOf(target))
	}
	return 0
}

// loadTargets sets the rows of targets, and the classes of scores, from the given rows of y.
func (o *objective) loadTargets(targets []float32, scores []rowScore, y mat.Matrix, rows []int32) {
	if o.takesIndices(y.Cols) {
		clear(targets)
		for i, row := range rows {
			scores[i].class, scores[i].isIndex = int32(y.Data[int(row)*y.Stride]), true
			targets[i*o.width+int(scores[i].class)] = 1
		}
		return
	}
	gather(targets, y, rows)
	for i := range scores {
		scores[i].class, scores[i].isIndex = o.classOf(targets[i*o.width:][:o.width]), false
	}
	if o.standardize != nil {
		all := graph.Rows{Data: targets, Stride: o.width}
		o.standardize.Run(all, all, graph.Rows{}, len(rows))
	}
}

// score compares outputs with targets. It returns the predictions whose
// difference from the targets is the gradient, for which it may use work.
func (o *objective) score(scores []rowScore, outputs, targets, work []float32) []float32 {
	switch o.loss {
	case BinaryCrossEntropy:
		// The loss is softplus(z) − y·z. Taking max(z, 0) out of softplus keeps a small loss exact.
		for i, z := range outputs {
			work[i] = math.Float32frombits(math.Float32bits(z) | signBit) // -|z|
		}
		act.Softplus(work, work)
	case CrossEntropy:
		act.LogSoftmaxRows(work, outputs, o.width)
	}
	for i := range scores {
		s, at := &scores[i], i*o.width
		output, target := outputs[at:at+o.width], targets[at:at+o.width]
		s.correct = 0
		switch o.loss {
		case BinaryCrossEntropy:
			s.loss, s.correct = binaryScore(output, target, work[at:])
		case CrossEntropy:
			if s.loss = -float64(work[at+int(s.class)]); !s.isIndex {
				s.loss = crossEntropy(target, work[at:at+o.width])
			}
		default:
			s.loss = float64(mat.SquaredDistance(output, target) / 2)
		}
		if s.objective = s.loss; o.standardize != nil {
			s.loss = 0
			for j, spread := range o.spreads {
				miss := float64(output[j]-target[j]) * float64(spread)
				s.loss += float64(miss * miss / 2)
			}
		}
		if o.classifies && o.loss != BinaryCrossEntropy && hasClass(output, int(s.class)) {
			s.correct = 1
		}
	}
	switch o.loss {
	case BinaryCrossEntropy:
		act.Sigmoid(work, outputs)
	case CrossEntropy:
		act.Exp(work, work)
	default:
		return outputs
	}
	return work
}

// hasClass is classOf(outputs) == class, with branches that are easy to predict once the model is mostly right.
func hasClass(outputs []float32, class int) bool {
	if len(outputs) == 1 {
		return classOf(outputs) == class
	}
	top := outputs[class]
	for j, v := range outputs {
		if v >= top && j != class && (v > top || j < class) {
			return false
		}
	}
	return true
}

// crossEntropy returns -Σ target·logProbability. A class that a mask has ruled out has a logarithm
// of -∞, which counts for nothing where the target is 0.
func crossEntropy(target, logProbabilities []float32) (loss float64) {
	if loss := mat.Dot(target, logProbabilities); loss == loss {
		return -float64(loss)
	}
	for j, share := range target {
		if share != 0 {
			loss -= float64(share * logProbabilities[j])
		}
	}
	return loss
}

func binaryScore(logits, targets, tails []float32) (loss float64, correct float32) {
	for j, z := range logits {
		term := tails[j] + (max(z, 0) - float32(targets[j]*z))
		if term == term || z != z || targets[j] != min(max(z, 0), 1) { // else a mask made z infinite, on the target's side
			loss += float64(term)
		}
		if (z >= 0) == (targets[j] >= 0.5) {
			correct++
		}
	}
	return loss / float64(len(logits)), correct / float32(len(logits))
}

// Score says how well a model does on some rows.
type Score struct {
	// Loss is the mean over the rows, in the targets' own units.
	Loss float64
	// Accuracy is the share of rows given their target's class or, under
	// BinaryCrossEntropy, of outputs. It is 0 under Quadratic, unless the last
	// layer is a Sigmoid, Softmax or LogSoftmax.
	Accuracy float64
}

// weigh multiplies the losses of the given rows by their weights, if there are any.
func weigh(scores []rowScore, weights []float32, rows []int32) {
	if len(weights) == 0 {
		return
	}
	for i, row := range rows {
		scores[i].loss *= float64(weights[row])
		scores[i].objective *= float64(weights[row])
	}
}

// tally adds up scores, in the order given.
type tally struct {
	loss, objective, correct float64
	rows                     int
}

func (t *tally) add(scores []rowScore) {
	sum := *t // a local copy stays in registers
	for i := range scores {
		sum.loss += scores[i].loss
		sum.objective += scores[i].objective
		sum.correct += float64(scores[i].correct)
	}
	sum.rows += len(scores)
	*t = sum
}

func (t *tally) merge(other tally) {
	*t = tally{t.loss + other.loss, t.objective + other.objective, t.correct + other.correct, t.rows + other.rows}
}

func (t *tally) mean() Score { return Score{t.loss / float64(t.rows), t.correct / float64(t.rows)} }
