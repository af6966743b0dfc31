package net

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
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

// objective is a loss fitted to a graph.
type objective struct {
	loss       Loss           // one of the first three
	reads      []graph.Output // the outputs, or else the logits or standardised values behind them
	width      int            // of those
	classifies bool
	meaning    graph.Meaning // what the outputs are once the graph is trained
	fillsNaN   bool          // the graph takes NaN for a missing value

	// If the model gives raw values from standardised ones, these take targets the other way.
	standardize *elementwise.Call
	spreads     []float32
}

func newObjective(loss Loss, g *graph.Graph) (*objective, error) {
	link, natural := g.Find(graph.Link), Quadratic
	switch {
	case g.Meaning == graph.BothClasses && loss == Quadratic:
		link = nil
	case g.Meaning == graph.BothClasses:
		natural, loss = BinaryCrossEntropy, min(loss, BinaryCrossEntropy)
	case link != nil && link.Is(elementwise.Sigmoid):
		natural = BinaryCrossEntropy
	case link != nil:
		natural = CrossEntropy
	}
	loss = cmp.Or(loss, natural)
	o := &objective{loss: loss, reads: g.Outputs, classifies: true, meaning: g.Meaning, fillsNaN: g.Has(graph.FillMissing)}
	last := lastActivation(g)
	switch {
	case loss == Quadratic:
		o.classifies = link != nil
		if g.Meaning == graph.Scores || g.Meaning == graph.ClassLogits || g.Meaning == graph.LabelLogits {
			o.meaning = graph.Quantities
		}
		if restore := g.Find(graph.Restores); restore != nil {
			undo := inverse(restore)
			o.standardize = &elementwise.Call{Op: elementwise.ScaleShift, Cols: restore.Width, A: undo.Shift, B: undo.Scale}
			o.reads, o.spreads = []graph.Output{{Node: restore.In[0]}}, restore.Scale
		}
	case loss == natural && link != nil:
		o.reads = []graph.Output{{Node: link.In[0]}}
	case loss == BinaryCrossEntropyOfLogits && last == Linear:
		o.loss, o.meaning = BinaryCrossEntropy, graph.LabelLogits
	case loss == CrossEntropyOfLogits && last == Linear:
		o.loss, o.meaning = CrossEntropy, graph.ClassLogits
	default:
		return nil, fmt.Errorf("net: %v does not fit a last layer that is %v", loss, last)
	}
	for _, read := range o.reads {
		o.width += g.Nodes[read.Node].Width
	}
	if o.loss == CrossEntropy && o.width < 2 {
		return nil, fmt.Errorf("net: %v needs two or more outputs: for one, use Sigmoid and BinaryCrossEntropy", loss)
	}
	return o, nil
}

// lastActivation returns an activation that one of the outputs comes from, or Linear.
func lastActivation(g *graph.Graph) Activation {
	if link := g.Find(graph.Link); link != nil {
		return activationOf(link.Activation, 0)
	}
	for _, o := range g.Outputs {
		if n := &g.Nodes[o.Node]; n.Op == graph.Activate {
			return activationOf(n.Activation, n.Alpha)
		}
	}
	return Linear
}

// inverse returns the shift and scale that undo those of n.
func inverse(n *graph.Node) graph.Node {
	undo := graph.Node{Op: graph.Affine, Shift: slices.Clone(n.Shift), Scale: slices.Clone(n.Scale)}
	for j, scale := range n.Scale {
		undo.Shift[j], undo.Scale[j] = -n.Shift[j]*scale, 1/scale
	}
	return undo
}

// takesIndices reports whether targets of that width are class indices.
func (o *objective) takesIndices(cols int) bool { return o.loss == CrossEntropy && cols == 1 }
