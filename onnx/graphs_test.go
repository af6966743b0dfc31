package onnx

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/net"
)

func TestFormulas(t *testing.T) {
	type row = []float32
	nan := float32(math.NaN())
	for _, c := range []struct {
		graph    string
		in, want row
	}{
		{"input x N,1; y Div x 1e38", row{2e38}, row{2}},
		{"y Div 6 x", row{1, -2, 3}, row{6, -3, 2}},
		{"y Pow x -3", row{1, -2, 4}, row{1, -0.125, 0.015625}},
		{"y Pow x 1.5", row{0, 4, 9}, row{0, 8, 27}},
		{"y Pow 10 x", row{0, -1, 2}, row{1, 0.1, 100}},
		{"y Cast x to=7", row{1.9, -2.9, -0.5}, row{1, -2, 0}},
		{"y Ceil x", row{1.5, -2.5, 3}, row{2, -2, 3}},
		{"input x iN,3; y Div x i:41", row{41, -83, 40}, row{1, -2, 0}},
		{"input x iN,3; m Mul x i:7; a Add m i:1; y Equal a i3:8,22,50", row{1, 3, 7}, row{1, 1, 1}},
		{"input x bN,3; y Cast x to=1", row{0, 1, 5}, row{0, 1, 1}},
		{"n IsNaN x; l Less x 0; o Or n l; y Where o 7 x", row{nan, -1, 2}, row{7, 7, 2}},
		{"e Equal x x; y Where e x 7", row{nan, -1, 2}, row{7, -1, 2}},
		{"y ml/Imputer x imputed_value_floats=5.0,6.0,7.0 replaced_value_float=-1.0", row{1, -1, -1}, row{1, 6, 7}},
		{"y ml/OneHotEncoder x cats_int64s=2,4", row{4, 2, 3}, row{0, 1, 1, 0, 0, 0}},
		{"y ml/OneHotEncoder x cats_int64s=-1,0,1", row{-1.9999999, -0.99999994, 1}, row{1, 0, 0, 0, 1, 0, 0, 0, 1}},
		{"c Cast x to=7; y ml/OneHotEncoder c cats_int64s=-1,0,1", row{-1, 0.99999994, 2}, row{1, 0, 0, 0, 1, 0, 0, 0, 0}},
		{"y ml/LabelEncoder x keys_floats=2.0,4.5 values_int64s=7,0", row{4.5, 2, 3}, row{0, 7, -1}},
		{"input k iN,2; y OneHot k i:3 2:-1,5 axis=1", row{2, 0}, row{-1, 5, -1, -1, 5, -1}},
		{"input x N,3; input k iN,2; y GatherElements x k axis=1", row{5, 6, 7, 2, 0}, row{7, 5}},
		{"input x N,2,2; y GatherElements x i1x1x2:-1,0 axis=1", row{1, 2, 3, 4}, row{3, 2}},
		{"input x N,2,2; y GlobalAveragePool x", row{1, 2, 3, 4}, row{1.5, 3.5}},
		{"input x N,2,2; y ArgMin x axis=1", row{1, 4, 3, 2}, row{0, 1}},
		{"y RMSNormalization x 3:1,2,3 epsilon=0.0", row{2, -2, 2}, row{1, -2, 3}},
		{"y LpNormalization x p=1", row{1, -1, 2}, row{0.25, -0.25, 0.5}},
		{"r Range i:2 i:-1 i:-1; y Gather x r axis=1", row{1, 2, 3}, row{3, 2, 1}},
		{"s Shape x end=1; c Concat s i1:1 axis=0; t Tile 1x2:8,9 c; y Concat x t axis=1", row{1, 2, 3}, row{1, 2, 3, 8, 9}},
		{"input x 2,2; y Softmax x axis=0", row{0, 1, 0, 1}, row{0.5, 0.5, 0.5, 0.5}},
		{"input x 1,N,1; input h 1,N,1; y RNN x 1x1x1:2 1x1x1:3 1x2:1,-4 _ h", row{0.5, 1}, row{0.761594}},
		// Keras 2's layer norm makes each row a channel of a batch norm.
		{"opset 13; s Shape x; n Slice s i1:0 i1:1; c Concat i1:1 n i2:3,1 axis=0; r Reshape x c; m ReduceMean r axes=0,2,3; d Sub r m;" +
			"q ReduceSumSquare d axes=0,2,3 keepdims=0; t Shape r; g Gather t i3:0,2,3; p ReduceProd g keepdims=0; f Cast p to=1; v Div q f;" +
			"u Squeeze m i3:0,2,3; one Expand 1 n; zero Expand 0 n; b BatchNormalization r one zero u v epsilon=0.8333333; y Reshape b s",
			row{1, -2, 3}, row{0.148250, -1.18600, 1.03775}},
		// z = σ(1), r = σ(0.5), and the candidate is tanh(1 + 2·(r·0.5) + 0.25).
		{"input x N,1,1; input h N,1,1; s,y GRU x 1x3x1:1,0,1 1x3x1:0,1,2 1x6:0,0,0,0,0,0.25 _ h layout=1", row{1, 0.5}, row{0.622057}},
		// tf2onnx lists the absent peepholes. The gates are 0.25·x + 0.5, so the state is 0.75·tanh(0.75·tanh(1)).
		{"input x 1,N,1; s,y LSTM x 1x4x1:1,1,1,1 1x4x1:0,0,0,0 _ _ _ _ _ activations=HardSigmoid,tanh,Tanh activation_alpha=0.25,", row{1}, row{0.387178}},
		// With its state as an input, a graph that leaves time open runs one step.
		{"input x T,1,1; input h 1,1,1; y RNN x 1x1x1:2 1x1x1:3 1x2:1,-4 _ h", row{0.5, 1}, row{0.761594}},
		{"input x N,T,1; input h N,1,1; y RNN x 1x1x1:2 1x1x1:3 1x2:1,-4 _ h layout=1", row{0.5, 1}, row{0.761594}},
		{"input x iN,3; y Mod x i:7", row{16777215, -1, 14}, row{0, 6, 0}},
		{"y Mod x 2 fmod=1", row{5.5, -3, 4}, row{1.5, -1, 0}},
		{"input x iN,3; y Cast x to=3", row{300, -129, 127}, row{44, 127, 127}},
		{"a Greater x 0; b Greater x 1; y Xor a b", row{0, 1, 2}, row{0, 1, 0}},
		{"y Pow x 3:0.5,1.5,-0.5", row{0, 4, 4}, row{0, 8, 0.5}},
		{"input x N,2,2; y GlobalMaxPool x", row{1, 2, 4, 3}, row{2, 4}},
		{"input x N,2,2; t Transpose x perm=1,2,0; g GatherND t i3x2:1,0,0,1,-1,-1; y Transpose g", row{1, 2, 3, 4}, row{3, 2, 4}},
		// Each row has its own scale: 0.1 is 85 steps of 0.3/255.
		{"input x N,2; q,s,z DynamicQuantizeLinear x; m MatMulInteger q q2x1:1,1 z; c Cast m to=1; k Mul s 1; y Mul c k", row{0.1, 0.3}, row{0.4}},
		{"input x N,2; q QuantizeLinear x 1 u:0; d DequantizeLinear q 1 u:0; w DequantizeLinear q2x1:127,127 1; y MatMul d w", row{255, 1e30}, row{64770}},
		{"q QuantizeLinear x 2 q:1; y DequantizeLinear q 2 q:1", row{1, 3, -1000}, row{0, 4, -258}},
	} {
		t.Run(c.graph, func(t *testing.T) {
			model, err := LoadBytes(assemble(c.graph))
			if err != nil {
				t.Fatal(err)
			}
			checkRow(t, model, c.in, c.want)
			checkRoundTrip(t, model)
		})
	}
}

func TestALargeShiftKeepsTheProducts(t *testing.T) {
	weights := "256x1:" + strings.Repeat("0.03,", 256)
	for _, graph := range []string{"m MatMul x " + weights + "; y Add m 1e6", "y Gemm x " + weights + " 1:1e6"} {
		if got := predict(must(LoadBytes(assemble("input x N,256;"+graph))), filled(1, 256)); got[0] != 1000007.6875 {
			t.Errorf("got %v", got)
		}
	}
}

func TestPorts(t *testing.T) {
	file := assemble("input a N,2; input unused N,5; input b N,1; input sized N,1; s Shape sized; z ConstantOfShape s;" +
		"trunk MatMul a 2x2:1,2,3,4; p Add trunk b; q Add trunk z; r Relu unused; output p q r")
	var others []string
	model := must(LoadBytes(file, Output("q"), OtherOutputs(&others), Output("p")))
	if got := fmt.Sprint(model.InputPorts(), model.OutputPorts(), others); got != fmt.Sprint(
		[]net.Port{{Name: "a", Width: 2}, {Name: "b", Start: 2, Width: 1}}, []net.Port{{Name: "q", Width: 2}, {Name: "p", Start: 2, Width: 2}}, []string{"r"}) {
		t.Error(got)
	}
	if steps := outline(model); strings.Count(steps, "dense") != 1 {
		t.Errorf("the trunk is not shared: %s", steps)
	}
	checkRow(t, model, []float32{1, 1, 10}, []float32{4, 6, 14, 16})
	_, err := LoadBytes(file, Output("p", "p"))
	wantError(t, err, "named twice")
}

func TestAPreparedInputIsNoDefault(t *testing.T) {
	file := assemble("scaled Div x 2; action MatMul scaled " + weights + "; output scaled action")
	_, err := LoadBytes(file)
	wantError(t, err, "only prepares an input", `["scaled" "action"]`)
	checkRow(t, must(LoadBytes(file, Output("scaled"))), []float32{2, 4, 6}, []float32{1, 2, 3})
}

func TestBadIndicesNameTheirInput(t *testing.T) {
	const inputs = "input x N,1; input k iN,1; input j iN,1;"
	for graph, want := range map[string]string{
		"e Gather 3:1,2,3 k; y Add x e":                                              `"k"`,
		"d Cast k to=11; i Cast d to=7; e Gather 3:1,2,3 i; y Add x e":               `"k"`,
		"c Concat j k axis=1; s Gather c i1:1 axis=1; y Gather 3:1,2,3 s":            `"k"`,
		"c Concat j k axis=1; y Gather 3:1,2,3 c":                                    `"j or k"`,
		"e ml/OneHotEncoder k cats_int64s=0,1,2 zeros=0; f Flatten e; y Add x f":     `"k" holds a category`,
		"f Cast k to=1; z Mul f 0; a Add x z; y GatherElements a k axis=1; output y": `"k"`,
	} {
		model := must(LoadBytes(assemble(inputs + graph)))
		k := slices.IndexFunc(model.InputPorts(), func(p net.Port) bool { return p.Name == "k" })
		for _, index := range []float32{3, -4, 0.5, 1e30, float32(math.NaN())} {
			row := make([]float32, model.Inputs())
			row[k] = index
			wantError(t, model.Predict(make([]float32, model.Outputs()), row), want)
		}
	}
}

func TestMeaningsOfScikitOutputs(t *testing.T) {
	for name, want := range map[string]struct {
		meaning graph.Meaning
		classes int
	}{
		"graphs/column_transformer": {graph.ClassProbabilities, 3},
		"graphs/one_versus_rest":    {graph.ClassProbabilities, 3},
		"graphs/multi_label":        {graph.LabelProbabilities, 3},
		"graphs/data_frame":         {graph.Quantities, 0},
		"sklearn_far_from_zero":     {graph.BothClasses, 2},
	} {
		if g := graphOf(must(Load(os.DirFS("testdata"), name+"/model.onnx"))); g.Meaning != want.meaning || len(g.Classes) != want.classes {
			t.Errorf("%s gives %s for %q", name, graph.MeaningNames[g.Meaning], g.Classes)
		}
	}
}

// withNodes adds nodes to an assembled model.
func withNodes(model message, nodes ...message) message {
	body := slices.Clone(model.child(modelGraph))
	for _, node := range nodes {
		body = body.with(graphNode, node)
	}
	return message{}.withInteger(modelIRVersion, 8).with(modelOpset, model.child(modelOpset)).with(modelGraph, body)
}

// ifNode has two branches that both call their result t.
func ifNode(output, condition, input, then, otherwise string) message {
	branch := func(name, operator string) message {
		body := appendNode(nil, "t", operator, []string{input}).with(graphOutput, message{}.withText(infoName, "t"))
		return message{}.withText(attributeName, name).with(attributeGraph, body)
	}
	return message{}.withText(nodeInput, condition).withText(nodeOutput, output).withText(nodeOperator, "If").
		with(nodeAttribute, branch("then_branch", then)).with(nodeAttribute, branch("else_branch", otherwise))
}

func TestIf(t *testing.T) {
	file := func(condition string) message {
		return withNodes(assemble("s Shape x; "+condition), ifNode("a", "q", "x", "Relu", "Neg"), ifNode("y", "q", "a", "Tanh", "Relu"))
	}
	checkRow(t, must(LoadBytes(file("d Gather s i1:1; q Equal d i:3"))), []float32{1, -2, 0}, []float32{0.761594, 0, 0})
	checkRow(t, must(LoadBytes(file("d Gather s i1:1; q Equal d i:1"))), []float32{1, -2, 3}, []float32{0, 2, 0})
	for condition, want := range map[string]string{"q Greater x 0": "different path", "q Gather s i1:0": "known number"} {
		_, err := LoadBytes(file(condition))
		wantError(t, err, `"If"`, want)
	}
}

func TestFunctions(t *testing.T) {
	function := func(domain, operator string) message {
		node := message{}.withText(nodeInput, "in").withText(nodeOutput, "out").withText(nodeOperator, operator).withText(nodeDomain, domain).
			with(nodeAttribute, message{}.withText(attributeName, "alpha").withText(attributeReference, "slope"))
		return message{}.withText(functionName, "Leak").withText(functionDomain, "my").withText(functionInput, "in").
			withText(functionOutput, "out").with(functionNode, node).with(functionDefault, floatAttribute("slope", 0.5))
	}
	const calls = "a my/Leak x slope=0.25; y my/Leak a"
	checkRow(t, must(LoadBytes(assemble(calls).with(modelFunction, function("", "LeakyRelu")))), []float32{1, -8, 3}, []float32{1, -1, 3})
	_, err := LoadBytes(assemble(calls).with(modelFunction, function("my", "Leak")))
	wantError(t, err, "nested")
}

func TestWeightsStayInTheirFolder(t *testing.T) {
	root := t.TempDir()
	folder := filepath.Join(root, "model")
	must(0, os.MkdirAll(filepath.Join(folder, "data"), 0o777))
	for _, path := range []string{filepath.Join(root, "secret"), filepath.Join(folder, "data", "w")} {
		must(0, os.WriteFile(path, []byte(strings.Repeat("\x00\x00\x80\x3f", 3)), 0o666))
	}
	links := map[string]string{"inside": "data/w", "data/up": "../inside", "out": "../secret", "absolute": filepath.Join(root, "secret"), "parent": "..", "loop": "loop"}
	for name, target := range links {
		if os.Symlink(filepath.FromSlash(target), filepath.Join(folder, name)) != nil {
			t.Skip("no symbolic links here")
		}
	}
	for location, loads := range map[string]bool{"inside": true, "data/up": true, "out": false, "absolute": false, "parent/secret": false, "loop": false} {
		file := assemble("y Add x w", tensorHead("w", typeFloat, 3).withInteger(tensorLocation, 1).
			with(tensorExternal, message{}.withText(entryKey, "location").withText(entryValue, location)))
		must(0, os.WriteFile(filepath.Join(folder, "m.onnx"), file, 0o666))
		_, fromPath := LoadFile(filepath.Join(folder, "m.onnx"))
		_, fromDirFS := Load(os.DirFS(root), "model/m.onnx")
		for _, err := range []error{fromPath, fromDirFS} {
			if !loads {
				wantError(t, err, "escapes")
			} else if err != nil {
				t.Error(err)
			}
		}
		_, err := LoadBytes(file)
		wantError(t, err, "must come with the model")
	}
}
