package net

import (
	"fmt"
	"slices"

	"github.com/simdml/simdml/internal/step"
)

// Loss is the cost that training lowers. The zero Loss suits the last layer:
// BinaryCrossEntropy after Sigmoid, CrossEntropy after Softmax or LogSoftmax,
// and otherwise Quadratic.
type Loss uint8

const (
	// Quadratic is 1/(2n) Σ‖y − a‖² over n rows.
	Quadratic Loss = iota + 1
	// BinaryCrossEntropy needs Sigmoid last, and targets from 0 to 1. It is the mean over rows and outputs.
	BinaryCrossEntropy
	// CrossEntropy needs Softmax or LogSoftmax last. Its targets are one column
	// of class indices, or rows that add up to 1, such as one-hot rows.
	CrossEntropy
	// BinaryCrossEntropyOfLogits is for a model that leaves out the last Sigmoid, as PyTorch's often do.
	BinaryCrossEntropyOfLogits
	// CrossEntropyOfLogits is for a model that leaves out the last Softmax.
	CrossEntropyOfLogits
)

// String returns the name of the constant.
func (l Loss) String() string {
	names := [...]string{"the default loss", "Quadratic", "BinaryCrossEntropy", "CrossEntropy", "BinaryCrossEntropyOfLogits", "CrossEntropyOfLogits"}
	if int(l) >= len(names) {
		return fmt.Sprintf("Loss(%d)", uint8(l))
	}
	return names[l]
}

// objective is a loss fitted to a chain of steps.
type objective struct {
	loss       Loss // one of the first three
	steps      int  // the loss reads the result of this many steps: logits, or standardised values
	width      int  // of that result
	classifies bool

	// If the model gives raw values from standardised ones, these take targets the other way.
	standardize *step.Step
	spreads     []float32
}

func newObjective(loss Loss, chain step.Chain) (*objective, error) {
	steps := chain.Steps
	if loss != Quadratic && endsWithBothClasses(chain) {
		steps, loss = steps[:len(steps)-2], min(loss, BinaryCrossEntropy)
	}
	last, natural := activationAt(steps, len(steps)-1), Quadratic
	switch last {
	case Sigmoid:
		natural = BinaryCrossEntropy
	case Softmax, LogSoftmax:
		natural = CrossEntropy
	}
	if loss == 0 {
		loss = natural
	}
	chain.Steps = steps
	o := &objective{loss: loss, steps: len(steps), width: chain.Outputs(), classifies: true}
	switch {
	case loss == Quadratic:
		o.classifies = natural != Quadratic
		if chain.Standardized && steps[len(steps)-1].Kind == step.Affine {
			o.steps--
			o.standardize, o.spreads = inverse(&steps[o.steps]), steps[o.steps].Scale
		}
	case loss == natural:
		o.steps--
	case last == Linear && (loss == BinaryCrossEntropyOfLogits || loss == CrossEntropyOfLogits):
		o.loss -= BinaryCrossEntropyOfLogits - BinaryCrossEntropy
	default:
		return nil, fmt.Errorf("net: %v does not fit a last layer that is %v", loss, last)
	}
	if o.loss == CrossEntropy && o.width < 2 {
		return nil, fmt.Errorf("net: %v needs two or more outputs: for one, use Sigmoid and BinaryCrossEntropy", loss)
	}
	return o, nil
}

// endsWithBothClasses recognises scikit-learn's binary classifier, which turns one sigmoid p into 1−p and p.
func endsWithBothClasses(chain step.Chain) bool {
	n := len(chain.Steps)
	if activationAt(chain.Steps, n-3) != Sigmoid {
		return false
	}
	pick, affine := chain.Steps[n-2], chain.Steps[n-1]
	chain.Steps = chain.Steps[:n-2]
	return chain.Outputs() == 1 && len(pick.Columns) == 2 &&
		slices.Equal(affine.Shift, []float32{-1, 0}) && slices.Equal(affine.Scale, []float32{-1, 1})
}

// inverse returns the shift and scale that undo s.
func inverse(s *step.Step) *step.Step {
	undo := &step.Step{Kind: step.Affine, Shift: slices.Clone(s.Shift), Scale: slices.Clone(s.Scale)}
	for j, scale := range s.Scale {
		undo.Shift[j], undo.Scale[j] = -s.Shift[j]*scale, 1/scale
	}
	return undo
}

// takesIndices reports whether targets of that width are class indices.
func (o *objective) takesIndices(cols int) bool { return o.loss == CrossEntropy && cols == 1 }
