package onnx

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/quant"
	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/net"
)

func modelOf(g *graph.Graph) *net.Model { return (*net.Model)(must(graph.NewModel(g))) }

func randomRow(r *rand.Rand, width int) []float32 {
	return generate(width, func(int) float32 { return 2*r.Float32() - 1 })
}

// checkRoundTrip saves and loads a model, and compares the bits of its results and all that describes it.
func checkRoundTrip(t *testing.T, model *net.Model) *net.Model {
	t.Helper()
	var file bytes.Buffer
	if err := Save(&file, model); err != nil {
		t.Fatal(err)
	}
	again, err := LoadBytes(file.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	type description struct {
		inputs, outputs []graph.Port
		labels          graph.Labels
		meaning         graph.Meaning
		roles           []graph.Role
	}
	describe := func(g *graph.Graph) description {
		roles := slices.DeleteFunc(mapped(g.Nodes, func(n graph.Node) graph.Role { return n.Role }), func(r graph.Role) bool { return r == 0 })
		return description{g.InputPorts(), g.OutputPorts(), g.Labels, g.Meaning, roles}
	}
	if got, want := describe(graphOf(again)), describe(graphOf(model)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	r := rand.New(rand.NewPCG(1, 2))
	for _, row := range [][]float32{make([]float32, model.Inputs()), filled(1, model.Inputs()), randomRow(r, model.Inputs())} {
		got, want := make([]float32, again.Outputs()), make([]float32, model.Outputs())
		gotErr, wantErr := again.Predict(got, row), model.Predict(want, row)
		same := func(a, b float32) bool { return a == b || a != a && b != b }
		if (gotErr == nil) != (wantErr == nil) || gotErr == nil && !slices.EqualFunc(got, want, same) {
			t.Errorf("got %v, %v from %s\nwant %v, %v from %s", got, gotErr, outline(again), want, wantErr, outline(model))
		}
	}
	return again
}

func TestSaveKeepsAChain(t *testing.T) {
	model, path := must(net.LoadFile("../net/testdata/version1.safetensors")), filepath.Join(t.TempDir(), "m.onnx")
	model.SetMetadata(map[string]string{"threshold": "0.3", "simdml.classes": "mine", "": "é"})
	checkRoundTrip(t, model)
	if err := SaveFile(path, model); err != nil {
		t.Fatal(err)
	}
	if got := must(LoadFile(path)).Metadata(); !reflect.DeepEqual(got, model.Metadata()) {
		t.Errorf("metadata %v", got)
	}
}

func TestSaveKeepsEveryActivation(t *testing.T) {
	for a, entry := range elementwise.Activations {
		var g graph.Graph
		n := graph.Node{Op: graph.Activate, Activation: elementwise.Activation(a), Alpha: float32(0.25 * truth(entry.HasAlpha))}
		g.Outputs = []graph.Output{{Name: "y", Node: g.Add(n, g.Add(graph.Node{Op: graph.Input, Name: "x", Width: 3}))}}
		if got := outline(checkRoundTrip(t, modelOf(&g))); got != entry.Name && n.Activation != elementwise.Identity {
			t.Errorf("%s comes back as %q", entry.Name, got)
		}
	}
}

func TestSaveKeepsRandomGraphs(t *testing.T) {
	r, seen := rand.New(rand.NewPCG(3, 4)), map[graph.Op]bool{}
	for range 200 {
		g := ref.RandomGraph(r, 1+r.IntN(25), true)
		for _, n := range g.Prune().Nodes {
			seen[n.Op] = true
		}
		checkRoundTrip(t, modelOf(g))
	}
	for op := range graph.NumOps {
		if !seen[op] && op != graph.Int8Dense {
			t.Errorf("no graph had %v", op)
		}
	}
}

// Under another producer's name, a saved graph goes through every rewrite.
func TestRewritesKeepRandomGraphs(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for i := range 300 {
		g := ref.RandomGraph(r, 1+r.IntN(25), false).Prune()
		if g.Nodes[0].Op != graph.Input {
			continue
		}
		var file bytes.Buffer
		if err := writeGraph(&file, g); err != nil {
			t.Fatal(err)
		}
		model := must(LoadBytes(bytes.Replace(file.Bytes(), []byte(producerName), []byte("others"), 1),
			Output(mapped(g.Outputs, func(o graph.Output) string { return o.Name })...)))
		row := randomRow(r, model.Inputs())
		got, want := must(ref.PredictGraph(graphOf(model), row)), must(ref.PredictGraph(g, row))
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-4*max(1, math.Abs(b)) }) {
			t.Errorf("graph %d: got %v, want %v", i, got, want)
		}
	}
}

func int8Graph(r *rand.Rand, input quant.Input, zeros, bias bool) *graph.Graph {
	const inputs, units = 21, 5
	randomBytes := func(count int) []int8 { return generate(count, func(int) int8 { return int8(r.Uint32()) }) }
	d := &quant.Dense{Inputs: inputs, Units: units, Weights: randomBytes(inputs * units), Input: input, ReLU: zeros,
		Scales: generate(units, func(int) float32 { return r.Float32() / 100 })}
	if zeros {
		d.Zeros = randomBytes(units)
	}
	if bias {
		d.Bias = randomRow(r, units)
	}
	g := new(graph.Graph)
	x := g.Add(graph.Node{Op: graph.Input, Name: "x", Width: inputs})
	x = g.Add(graph.Node{Op: graph.Affine, Shift: randomRow(r, inputs), Scale: filled(2, inputs), Role: graph.Standardizes}, x)
	x = g.Add(graph.Node{Op: graph.Int8Dense, Int8: d}, x)
	x = g.Add(graph.Node{Op: graph.Affine, Shift: randomRow(r, units), Scale: filled(3, units), Role: graph.Restores}, x)
	g.Outputs = []graph.Output{{Name: "y", Node: x}}
	return g
}

var int8Inputs = []quant.Input{
	{}, {Factors: generate(21, func(i int) float32 { return float32(i) / 7 })}, {Scheme: quant.Dynamic},
	{Scheme: quant.Dynamic, Factors: generate(21, func(i int) float32 { return float32(i) / 7 })},
	{Scheme: quant.Static, Scale: 0.013, Zero: 9, Min: -128, Max: 127},
	{Scheme: quant.Static, Scale: 0.013, Zero: 0, Min: 0, Max: 255},
	{Scheme: quant.Static, Scale: 0.3, Zero: 3, Min: 0, Max: 15},
}

func TestSaveKeepsInt8Layers(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for _, input := range int8Inputs {
		for variant := range 4 {
			again := outline(checkRoundTrip(t, modelOf(int8Graph(r, input, variant&1 != 0, variant&2 != 0))))
			if !strings.Contains(strings.Replace(again, " relu", "", 1), "int8_dense affine") || input.Max != 15 && !strings.HasPrefix(again, "affine int8") {
				t.Errorf("%+v comes back as %s", input, again)
			}
		}
	}
}

func TestSaveTellsPortsOfOneNameApart(t *testing.T) {
	var g graph.Graph
	x := g.Add(graph.Node{Op: graph.Input, Name: "constant", Width: 2})
	g.Outputs = []graph.Output{{Name: "constant", Node: x}, {Name: "constant", Node: g.Add(graph.Node{Op: graph.Pick, Columns: []int{1}}, x)}}
	var file bytes.Buffer
	if err := writeGraph(&file, &g); err != nil {
		t.Fatal(err)
	}
	checkRow(t, must(LoadBytes(file.Bytes())), []float32{1, 2}, []float32{1, 2, 2})
}

func TestNoPartOfASavedFileLoads(t *testing.T) {
	var file bytes.Buffer
	if err := Save(&file, must(Load(os.DirFS("testdata"), "sklearn_columns/model.onnx"))); err != nil {
		t.Fatal(err)
	}
	for length := range file.Len() + 1 {
		if _, err := LoadBytes(file.Bytes()[:length]); (err == nil) != (length == file.Len()) {
			t.Errorf("%d of %d bytes: %v", length, file.Len(), err)
		}
	}
}
