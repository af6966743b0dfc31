package graph

import (
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
)

// Meaning says what a graph's outputs are. Classes exclude one another, and labels do not.
type Meaning uint8

const (
	Scores                Meaning = iota // no more is known: they may be logits or quantities
	Quantities                           // they were fitted by least squares
	ClassLogits                          // a softmax would give probabilities
	LabelLogits                          // a sigmoid would give probabilities
	ClassProbabilities                   // they add up to 1
	ClassLogProbabilities                // the logarithms of those
	LabelProbabilities                   // each from a sigmoid of its own
	BothClasses                          // 1−p and p from one sigmoid p, as scikit-learn gives them
)

// MeaningNames holds what files call each Meaning.
var MeaningNames = [...]string{
	Scores: "scores", Quantities: "quantities", ClassLogits: "class_logits", LabelLogits: "label_logits",
	ClassProbabilities: "class_probabilities", ClassLogProbabilities: "class_log_probabilities",
	LabelProbabilities: "label_probabilities", BothClasses: "both_classes",
}

// RecordMeaning sets Meaning, and gives a node the role Link, from the way that a graph ends. It is
// for sources that do not say, and is called once the graph is complete.
func (g *Graph) RecordMeaning() {
	if len(g.Outputs) != 1 {
		return
	}
	last := &g.Nodes[g.Outputs[0].Node]
	if last.Op == L1Norm { // scikit-learn makes probabilities add up to 1 once more
		if in := &g.Nodes[last.In[0]]; in.Is(elementwise.Softmax) {
			last = in
		} else if in.Is(elementwise.Sigmoid) {
			g.Meaning = ClassProbabilities
			return
		}
	}
	switch sigmoid := g.sigmoidOfBothClasses(last); {
	case sigmoid != nil:
		g.Meaning, sigmoid.Role = BothClasses, Link
	case last.Is(elementwise.Sigmoid):
		g.Meaning, last.Role = LabelProbabilities, Link
	case last.Is(elementwise.Softmax):
		g.Meaning, last.Role = ClassProbabilities, Link
	case last.Is(elementwise.LogSoftmax):
		g.Meaning, last.Role = ClassLogProbabilities, Link
	}
}

// Is reports whether n applies the given activation.
func (n *Node) Is(a elementwise.Activation) bool { return n.Op == Activate && n.Activation == a }

// sigmoidOfBothClasses returns the node p if n computes 1−p and p, and otherwise nil. There are two
// ways to write that: an Affine node on two copies of p, or a Concat of an Affine node and p.
func (g *Graph) sigmoidOfBothClasses(n *Node) *Node {
	isAffine := func(n *Node, shift, scale []float32) bool {
		return n.Op == Affine && slices.Equal(n.Shift, shift) && slices.Equal(n.Scale, scale)
	}
	var p *Node
	switch {
	case isAffine(n, []float32{-1, 0}, []float32{-1, 1}) && g.Nodes[n.In[0]].Op == Pick:
		p = &g.Nodes[g.Nodes[n.In[0]].In[0]]
	case n.Op == Concat && len(n.In) == 2:
		if first := &g.Nodes[n.In[0]]; isAffine(first, []float32{-1}, []float32{-1}) && first.In[0] == n.In[1] {
			p = &g.Nodes[n.In[1]]
		}
	}
	if p == nil || p.Width != 1 || !p.Is(elementwise.Sigmoid) {
		return nil
	}
	return p
}

// RecordStandardizing gives their roles to the nodes that a Fit put around a network. It is for
// sources that say only that there are such nodes: files of version 1, and ONNX files from Save.
func (g *Graph) RecordStandardizing() {
	if len(g.Nodes) < 3 {
		return
	}
	if first := &g.Nodes[1]; first.Op == Affine {
		first.Role = Standardizes
	}
	if last := &g.Nodes[g.Outputs[0].Node]; last.Op == Affine && last.Role == 0 {
		g.Meaning, last.Role = Quantities, Restores
	}
}
