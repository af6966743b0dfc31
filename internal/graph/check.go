package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/stats"
)

// The limits of a graph.
const (
	MaxWidth = 1 << 24 // columns of a value, a row or a prediction; float32 counts exactly up to here
	MaxNodes = 1 << 18
	maxLive  = 1 << 26 // the scratch memory of one row, in float32 values
)

// Check reports the first node that does not fit its inputs, or holds a number that it cannot use.
// Nothing after it checks shapes again.
func (g *Graph) Check() error {
	if len(g.Nodes) > MaxNodes {
		return fmt.Errorf("the model has %d steps, and the limit is %d", len(g.Nodes), MaxNodes)
	}
	inputs, row := 0, 0
	for ; inputs < len(g.Nodes) && g.Nodes[inputs].Op == Input; inputs++ {
		width := g.Nodes[inputs].Width
		if width < 1 || width > MaxWidth-row {
			return fmt.Errorf("a model takes 1 to %d inputs, not %d", MaxWidth, int64(row)+int64(width))
		}
		row += width
	}
	if inputs == 0 || len(g.Outputs) == 0 || int(g.Meaning) >= len(MeaningNames) {
		return errors.New("a model needs an input and an output")
	}
	for i := inputs; i < len(g.Nodes); i++ {
		if err := g.CheckNode(i); err != nil {
			return fmt.Errorf("step %d: %w", i-inputs, err)
		}
	}
	prediction := 0
	for _, o := range g.Outputs {
		if o.Node < 0 || o.Node >= len(g.Nodes) {
			return fmt.Errorf("output %q is the value of no step", o.Name)
		}
		if prediction += g.Nodes[o.Node].Width; prediction > MaxWidth {
			return fmt.Errorf("a model gives at most %d outputs", MaxWidth)
		}
	}
	return g.Labels.Check(row, prediction)
}

// Check reports whether the names are too few or too many for a model's widths.
func (l *Labels) Check(inputs, outputs int) error {
	if n := len(l.Features); n != 0 && n != inputs {
		return fmt.Errorf("%d feature names for %d inputs", n, inputs)
	}
	if n := len(l.Classes); n != 0 && n != max(outputs, 2) {
		return fmt.Errorf("%d class names for %d classes", n, max(outputs, 2))
	}
	return nil
}

// roleOps holds the operation that can have each role.
var roleOps = map[Role]Op{Standardizes: Affine, Restores: Affine, Link: Activate}

// CheckNode is Check for one node other than an Input, given that the earlier ones pass.
func (g *Graph) CheckNode(i int) error {
	n := &g.Nodes[i]
	if err := g.checkWiring(n, i); err != nil {
		return err
	}
	op := &ops[n.Op]
	if width := op.width(g, n); width < 1 || width > MaxWidth || width != n.Width {
		return fmt.Errorf("a step has 1 to %d outputs, not %d", MaxWidth, width)
	}
	if n.Role != 0 && n.Op != roleOps[n.Role] {
		return fmt.Errorf("%s cannot have the role that it is given", op.name)
	}
	if op.check == nil {
		return nil
	}
	return op.check(g, n)
}

// checkWiring checks what the rule for a node's width relies on. The node is to have index i.
func (g *Graph) checkWiring(n *Node, i int) error {
	if n.Op == Input || n.Op >= NumOps {
		return fmt.Errorf("operation %d cannot stand here", n.Op)
	}
	if op := &ops[n.Op]; len(n.In) != op.arity && (op.arity != anyArity || len(n.In) == 0) {
		return fmt.Errorf("%s cannot read %d values", op.name, len(n.In))
	}
	if slices.ContainsFunc(n.In, func(in int) bool { return in < 0 || in >= i }) {
		return errors.New("it reads a value that no earlier step computes")
	}
	return nil
}

func checkDense(g *Graph, n *Node) error {
	if inputs := g.InWidth(n); !n.Untrained && int64(len(n.Weights)) != int64(inputs)*int64(n.Width) {
		return fmt.Errorf("%d weights for %d inputs and %d units", len(n.Weights), inputs, n.Width)
	}
	if i := stats.FirstNotFinite(n.Weights); i >= 0 {
		return fmt.Errorf("the weight at row %d, column %d is %v", i/n.Width, i%n.Width, n.Weights[i])
	}
	if !(n.Dropout >= 0 && n.Dropout < 1) {
		return fmt.Errorf("a dropout rate is from 0 to below 1, not %v", n.Dropout)
	}
	return checkVector("bias", n.Bias, n.Width)
}

func checkInt8(g *Graph, n *Node) error {
	if inputs := g.InWidth(n); n.Int8.Inputs != inputs {
		return fmt.Errorf("int8 weights for %d inputs, not %d", n.Int8.Inputs, inputs)
	}
	return cmp.Or(n.Int8.Check(), checkVector("bias", n.Int8.Bias, len(n.Int8.Bias)))
}

func checkActivate(_ *Graph, n *Node) error {
	if int(n.Activation) >= len(elementwise.Activations) {
		return fmt.Errorf("unknown activation %d", n.Activation)
	}
	if !stats.Finite(n.Alpha) {
		return fmt.Errorf("the activation's alpha is %v", n.Alpha)
	}
	return nil
}

func checkAffine(_ *Graph, n *Node) error {
	return cmp.Or(checkVector("shift", n.Shift, n.Width), checkVector("scale", n.Scale, n.Width))
}

func checkClip(_ *Graph, n *Node) error {
	if len(n.Low) != n.Width || len(n.High) != n.Width {
		return fmt.Errorf("%d lower and %d upper bounds for %d columns", len(n.Low), len(n.High), n.Width)
	}
	for j, low := range n.Low {
		if !(low <= n.High[j]) {
			return fmt.Errorf("cannot clip to the range from %v to %v", low, n.High[j])
		}
	}
	return nil
}

func checkEpsilon(_ *Graph, n *Node) error {
	if !stats.Finite(n.Epsilon) || n.Epsilon < 0 {
		return fmt.Errorf("the norm's epsilon is %v", n.Epsilon)
	}
	return nil
}

func checkLayerNorm(g *Graph, n *Node) error {
	return cmp.Or(checkEpsilon(g, n), checkVector("scale", n.Scale, n.Width), checkVector("bias", n.Bias, n.Width))
}

func checkPick(g *Graph, n *Node) error {
	inputs := g.InWidth(n)
	if i := slices.IndexFunc(n.Columns, func(j int) bool { return j < 0 || j >= inputs }); i >= 0 {
		return fmt.Errorf("no column %d among %d", n.Columns[i], inputs)
	}
	return nil
}

func checkConstant(_ *Graph, n *Node) error {
	if i := slices.IndexFunc(n.Values, func(v float32) bool { return v != v }); i >= 0 {
		return fmt.Errorf("constant %d is NaN", i)
	}
	return nil
}

func checkLookup(_ *Graph, n *Node) error {
	if rows := len(n.Values) / n.TableWidth; rows < 1 || rows > MaxWidth {
		return fmt.Errorf("a table has 1 to %d rows, not %d", MaxWidth, rows)
	}
	return checkVector("table value", n.Values, len(n.Values)/n.TableWidth*n.TableWidth)
}

func checkSameWidths(g *Graph, n *Node) error {
	if other := g.Nodes[n.In[1]].Width; other != n.Width {
		return fmt.Errorf("%s of %d and %d columns", ops[n.Op].name, n.Width, other)
	}
	return nil
}

func checkVector(name string, values []float32, width int) error {
	if len(values) != width {
		return fmt.Errorf("%s has %d values for %d columns", name, len(values), width)
	}
	if i := stats.FirstNotFinite(values); i >= 0 {
		return fmt.Errorf("%s %d is %v", name, i, values[i])
	}
	return nil
}
