package rewrite

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/ref"
)

// The formulas are tested from package onnx, in the forms that exporters write.

func TestResultsStayTheSame(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 500 {
		g := ref.RandomGraph(r, 1+r.IntN(40), false)
		row := make([]float32, graph.TotalWidth(g.InputPorts()))
		for j := range row {
			row[j] = 2*r.Float32() - 1
		}
		want, _ := ref.PredictGraph(g, row)
		for _, rewritten := range []*graph.Graph{Recognize(g), Simplify(g)} {
			if err := rewritten.Check(); err != nil || !reflect.DeepEqual(rewritten.InputPorts(), g.InputPorts()) {
				t.Fatalf("graph %d: %v, inputs %v", i, err, rewritten.InputPorts())
			}
			got, _ := ref.PredictGraph(rewritten, row)
			if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-4*max(1, math.Abs(b)) }) {
				t.Errorf("graph %d: got %v, want %v", i, got, want)
			}
		}
		if again, _ := ref.PredictGraph(g, row); !slices.Equal(again, want) {
			t.Errorf("graph %d has been changed", i)
		}
	}
}

// chain returns a graph of one column that goes through the given nodes.
func chain(nodes ...graph.Node) *graph.Graph {
	g := new(graph.Graph)
	last := g.Add(graph.Node{Op: graph.Input, Width: 1})
	for _, n := range nodes {
		last = g.Add(n, last)
	}
	g.Outputs = []graph.Output{{Node: last}}
	return g
}

func TestOnlyAccurateFoldsAreMade(t *testing.T) {
	affine := func(shift, scale float32) graph.Node {
		return graph.Node{Op: graph.Affine, Shift: []float32{shift}, Scale: []float32{scale}}
	}
	dense := graph.Node{Op: graph.Dense, Weights: []float32{2}, Bias: []float32{1}}
	for name, c := range map[string]struct {
		g     *graph.Graph
		steps int
	}{
		"small shifts":           {chain(affine(1, 2), affine(3, 2)), 1},
		"nothing left":           {chain(affine(0, 2), affine(0, 0.5)), 0},
		"into a layer":           {chain(dense, affine(1, 2), affine(3, 0.5)), 1},
		"a large mean":           {chain(dense, affine(-1e6, 1)), 2},
		"a shift before a layer": {chain(affine(1, 2), dense), 2},
		"magnified later":        {chain(affine(-10, 1), affine(1e-7, 1), affine(0, 1e6)), 2},
		"rounded later":          {chain(affine(0, 3), affine(1, 1), graph.Node{Op: graph.Round}), 3},
	} {
		if got := len(Simplify(c.g).Nodes) - 1; got != c.steps {
			t.Errorf("%s: %d steps, want %d", name, got, c.steps)
		}
	}
}
