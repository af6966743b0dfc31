package graph

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestEveryOperationIsComplete(t *testing.T) {
	names := map[string]bool{"": true}
	for op := range NumOps {
		entry := &ops[op]
		builtIn := op == Dense || op == Input || op == Constant || op == Concat
		switch {
		case names[entry.name]:
			t.Errorf("operation %d needs a name of its own in the table", op)
		case entry.width == nil || backward[op] == nil:
			t.Errorf("%v needs a rule for its width and a backward pass, which may be noGradient", op)
		case !builtIn && (entry.kernel == nil) == (entry.run == nil):
			t.Errorf("%v needs either a kernel or a function to run", op)
		}
		names[entry.name] = true
	}
}

func TestEveryFieldOfANodeIsSaved(t *testing.T) {
	var n Node
	savedByOwnCode := []string{"Op", "In", "Width", "Name", "Role", "Untrained", "Int8", "Activation", "Columns", "TableWidth"}
	for field := range reflect.TypeOf(n).Fields() {
		name := strings.ToLower(field.Name)
		if field.IsExported() && n.vectors()[name] == nil && n.numbers()[name] == nil && !slices.Contains(savedByOwnCode, field.Name) {
			t.Errorf("file.go does not save Node.%s", field.Name)
		}
	}
}

// plan returns the plan of a graph of one input, whose output is the node that build returns.
func plan(t *testing.T, inputs int, build func(g *Graph, x int) int) *Plan {
	g := new(Graph)
	g.Outputs = []Output{{Node: build(g, g.Add(Node{Op: Input, Width: inputs}))}}
	m, err := NewModel(g)
	if err != nil {
		t.Fatal(err)
	}
	return m.Plan()
}

func TestSlicesAndConcatsAreNotCopied(t *testing.T) {
	p := plan(t, 4, func(g *Graph, x int) int {
		left := g.Add(Node{Op: Round}, g.Add(Node{Op: Pick, Columns: []int{0, 1}}, x))
		right := g.Add(Node{Op: Round}, g.Add(Node{Op: Pick, Columns: []int{2, 3}}, x))
		both := g.Add(Node{Op: Concat}, right, left)
		return g.Add(Node{Op: Concat}, g.Add(Node{Op: RowSum}, both), both)
	})
	if len(p.calls) != 3 || p.scratch != 0 {
		t.Errorf("%d calls and %d values of scratch, where 3 calls can write straight to dst", len(p.calls), p.scratch)
	}
}

func TestGradientOfManySlicesTakesLinearWork(t *testing.T) {
	const width = 500
	g := new(Graph)
	x := g.Add(Node{Op: Dense, Weights: make([]float32, width), Bias: make([]float32, width)}, g.Add(Node{Op: Input, Width: 1}))
	for j := range 2 * width {
		g.Outputs = append(g.Outputs, Output{Node: g.Add(Node{Op: Pick, Columns: []int{j / 2}}, x)})
	}
	training, err := NewTraining(g, 1, nil)
	if err != nil {
		t.Fatal(err)
	}
	columns := 0
	for _, c := range training.backward {
		columns += c.kernel.Cols
	}
	if columns > 10*width {
		t.Errorf("the backward pass writes %d columns for a value of %d", columns, width)
	}
}
