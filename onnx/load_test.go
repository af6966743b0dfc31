package onnx

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const weights = "3x2:1,2,3,4,5,6" // takes 1,-2,3 to 10,12

func TestOperators(t *testing.T) {
	type row = []float32
	gelu, geluTanh := row{0.841345, -0.0455003, 2.99595}, row{0.841192, -0.0454023, 2.99636}
	normed := row{0.148250, -1.18600, 1.03775} // with epsilon 5/6
	const spread = "m ReduceMean x axes=-1,; c Sub x m; q Pow c 2; v ReduceMean q axes=1,; e Add v 0.8333333; s Sqrt e;"
	for _, c := range []struct {
		graph, steps string
		want         row // from 1,-2,3
	}{
		{"y Gemm x " + weights + " 2:1,2 alpha=0.5 beta=2.0", "dense", row{7, 10}},
		{"t Transpose x; y Gemm t 2x3:1,3,5,2,4,6 1 transA=1 transB=1", "dense", row{11, 13}},
		{"g Gemm " + weights + " x 2x1:1,2 transA=1 transB=1; y Transpose g", "dense", row{11, 14}},
		{"input x 3,1; y MatMul 2x3:1,3,5,2,4,6 x", "dense", row{10, 12}},
		{"input x 3,N; y MatMul 2x3:1,3,5,2,4,6 x", "dense", row{10, 12}},
		{"input x 3; m MatMul x " + weights + "; y Add 2:100,200 m", "dense", row{110, 212}},
		{"input x 5,1,3; y MatMul x 3:1,3,5", "dense", row{10}},
		{"w MatMul 3x1:1,2,3 1x2:1,2; y MatMul x w", "dense", row{6, 12}},
		{"l ReduceL2 2x3:3,4,0,0,0,2 i1:1; w Div 2x3:3,4,0,0,0,2 l; y Gemm x w transB=1", "dense", row{-1, 3}},
		{"opset 6; input x 1,1,1,3; s Sub x 1x1x1x3:1,1,1 broadcast=1; c Conv s 2x1x1x3:1,3,5,2,4,6 2:1,2 kernel_shape=1,3; y Flatten c",
			"affine dense", row{2, 2}},
		{"opset 6; input x N,3,1; y Add x 3:1,2,3 broadcast=1 axis=1", "affine", row{2, 0, 6}},
		{"y Sub 3:1,2,3 x", "affine", row{0, 4, 0}},
		{"y ml/Scaler x offset=1.0, scale=1.0,2.0,3.0", "affine", row{0, -6, 6}},
		{"m MatMul x " + weights + "; y BatchNormalization m 2:2,3 2:1,1 2:8,8 2:3,15 epsilon=1.0", "dense", row{3, 4}},
		{"a Max x -1; y Min 2 a", "clip", row{1, -1, 2}},
		{"y Clip x _ 2", "clip", row{1, -2, 2}},
		{"y Clip x 2 0.5", "clip", row{0.5, 0.5, 0.5}},
		{"opset 6; y Clip x min=0.0", "clip", row{1, 0, 3}},
		{"y PRelu x 1:0.25", "leaky_relu", row{1, -0.5, 3}},
		{"y Selu x", "elu affine", row{1.0507, -1.520167, 3.1521}},
		{"y HardSigmoid x", "affine clip", row{0.7, 0.1, 1}},
		{"y Swish x alpha=2.0", "affine silu affine", row{0.880797, -0.0359724, 2.99258}},
		{"s Sigmoid x; y Mul s x", "silu", row{0.731059, -0.238406, 2.85772}},
		{"h Mul 0.5 x; u Mul x 0.70710678; e Erf u; p Add 1 e; y Mul h p", "gelu", gelu},
		{"h Mul 0.5 x; n Neg x; u Mul n 0.70710678; e Erf u; p Sub 1 e; y Mul h p", "gelu", gelu},
		{"q Pow x 3; k Mul q 0.044715; s Sum x k; u Mul s 0.7978846; t Tanh u; p Add t 1; h Mul p 0.5; y Mul x h", "gelu_tanh", geluTanh},
		{"opset 13;" + spread + "y Div c s", "layer_norm", normed},
		{"opset 13;" + spread + "r Reciprocal s; f Mul r 3:2,2,2; n Neg m; o Mul n f; b Add o 3:0,0,1; p Mul x f; y Add p b",
			"layer_norm", row{2 * normed[0], 2 * normed[1], 2*normed[2] + 1}},
		{"opset 13;" + spread + "r Reciprocal s; f Mul r 3:2,2,2; o Mul m f; b Sub 3:0,0,1 o; p Mul x f; y Add p b",
			"layer_norm", row{2 * normed[0], 2 * normed[1], 2*normed[2] + 1}},
		{"opset 13;" + spread + "f Reciprocal s; n Neg m; o Mul n f; b Add o 3:0,0,0; p Mul x f; y Add p b", "layer_norm", normed},
		{"opset 13;" + spread + "r Reciprocal s; f Mul r 3:1,1,1; o Mul m f; b Sub 3:0,0,0 o; p Mul x f; y Add p b", "layer_norm", normed},
		{"opset 13; input x dN,3;" + strings.Replace(spread, "0.8333333", "d:0.8333333", 1) + "y Div c s", "layer_norm", normed},
		{"opset 11; input x N,1,3; y Softmax x", "softmax", row{0.118500, 0.00589975, 0.875601}},
		{"s Shape x; b Gather s i:0; u Unsqueeze b i1:0; c Concat u i2:1,-1 axis=0; r Reshape x c; y Squeeze r i1:1", "", row{1, -2, 3}},
		{"input x 4,3,1; t Transpose x perm=0,2,1; d Dropout t; c Cast d to=11; y Reshape c i2:4,3", "", row{1, -2, 3}},
		{"input x 1,3; n Size x; f Cast n to=1; y Mul x f", "affine", row{3, -6, 9}},
		{"s Shape x; z ConstantOfShape s; o Add z 1; y Sub o x", "affine", row{0, 3, -2}},
		{"s Shape x; q Equal s i:-1; w Where q i:1 s; e Expand 3:1,2,3 w; y Mul x e", "affine", row{1, -4, 9}},
		{"a,y Split x axis=1 num_outputs=2", "pick", row{3}},
		{"y Slice x i2:0,-1 i2:2000000000,-9 i2:0,1 i2:1,-2", "pick", row{3, 1}},
		{"m MatMul x " + weights + "; y Gather m i:-1 axis=1", "dense", row{12}},
		{"n Sub 1 x; y Concat n x axis=1", "affine concat", row{0, 3, -2, 1, -2, 3}},
		{"m MatMul x " + weights + "; r Reshape m i2:-1,1; y Identity r", "dense", row{10, 12}},
		{"s Softmax x; y Log s", "log_softmax", row{-2.132845, -5.132845, -0.132845}},
		{"r Relu x; y Add x r", "relu add", row{2, -2, 6}},
		{"a Tanh x; b Tanh x; y Sub a b", "tanh sub", row{0, 0, 0}},
		{"a Max x 3:0,-3,0; y Min a 3:0.5,1,4", "clip", row{0.5, -2, 3}},
		{"y PRelu x 3:1,2,3", "constant prelu", row{1, -4, 3}},
		{"s Softplus x; t Tanh s; y Mul t x", "mish", row{0.865098, -0.252501, 2.98653}},
		{"s HardSigmoid x alpha=0.16666667; y Mul x s", "hard_swish", row{0.666667, -0.333333, 3}},
		{"a Add x 3; c Clip a 0 6; m Mul x c; y Div m 6", "hard_swish", row{0.666667, -0.333333, 3}},
		{"g Greater x 20; s Softplus x; y Where g x s", "softplus", row{1.313262, 0.126928, 3.048587}},
		{"g Greater x 2; s Softplus x; y Where g x s", "constant greater softplus mask affine mask add", row{1.313262, 0.126928, 3}},
		{"l ReduceL2 x i1:1; c Clip l 1e-12; y Div x c", "l2_norm", row{0.267261, -0.534522, 0.801784}},
		{"q ReduceSumSquare x i1:1; c Max q 25; s Sqrt c; r Reciprocal s; y Mul x r", "l2_norm", row{0.2, -0.4, 0.6}},
		{"n Neg x; y ml/Normalizer n norm=MAX", "affine max_norm", row{-0.333333, 0.666667, -1}},
		{"y ml/LinearClassifier x coefficients=1.0,1.0,0.0 classlabels_ints=3,4 post_transform=LOGISTIC",
			"dense pick affine softmax", row{0.731059, 0.268941}},
		{"a,b,c Split x axis=1; s Mul a 2; t Sub c 1; y Concat s b t axis=1", "affine", row{2, -2, 2}},
		{"r Reshape x i2:1,-1; y MatMul r " + weights, "dense", row{10, 12}},
		{"y Add x 3:0,-Inf,0; output s; s Softmax y", "constant add softmax", row{0.119203, 0, 0.880797}},
		{"s Squeeze x; u Unsqueeze s i1:1; y Softmax u", "pick softmax pick softmax pick softmax concat", row{1, 1, 1}},
		{"input x N,1,3; s Squeeze x; y Gemm s " + weights, "dense", row{10, 12}},
		{"opset 28; y Relu x", "relu", row{1, 0, 3}},
		{"y Relu later; later Neg x; unused Sin x", "affine relu", row{0, 2, 0}},
	} {
		t.Run(c.graph, func(t *testing.T) {
			model, err := LoadBytes(assemble(c.graph))
			if err != nil {
				t.Fatal(err)
			}
			if got := outline(model); got != c.steps {
				t.Errorf("steps %q, want %q", got, c.steps)
			}
			checkRow(t, model, row{1, -2, 3}, c.want)
		})
	}
}

func TestLargeMeansSurvive(t *testing.T) {
	const identity, means = " 3x3:1,0,0,0,1,0,0,0,1 ", " 3:1e6,1e6,1e6 "
	for _, graph := range []string{
		"s Sub x" + means + "; d Div s 3; y Gemm d" + identity + "3:0.01,0.01,0.01",
		"s Sub x" + means + "; a Add s 0.03; y Div a 3",
		"g MatMul x" + identity + "; y BatchNormalization g 3:1,1,1 3:0.01,0.01,0.01" + means + "3:9,9,9 epsilon=0.0",
		"input x dN,3; s Sub x d:999999.97; y Div s d:3",
	} {
		checkRow(t, must(LoadBytes(assemble(graph))), []float32{1e6, 1e6 + 3, 1e6 - 1.5}, []float32{0.01, 1.01, -0.49})
	}
}

func TestRefusals(t *testing.T) {
	for graph, want := range map[string]string{
		"y Sin x":                      `"Sin" node "y": this operator is not supported: export the model without it`,
		"y com.example/Relu x":         "com.example",
		"y Multinomial x":              "draws random numbers",
		"y Loop x":                     "export one step",
		"y ml/TreeEnsembleRegressor x": "tree",
		"y Relu x leak=0.5":            `attribute "leak"`,
		"opset 5; y Relu x":            "opset 5",
		"opset 99; y Relu x":           "opset 99",
		"y Relu z; z Relu y":           "cycle",
		"y Relu z":                     `gives "z"`,
		"y Relu x; y Tanh x":           "twice",
		"y Relu 1":                     "no output of the graph depends",
		"input x N,M; y Relu x":        "only the batch may be left open",
		"y Softmax x axis=0":           "across the batch",
		"y ReduceMean x":               "across the batch",
		"y Concat x x axis=0":          "across the batch",
		"y Slice x i1:0 i1:1000":       "across the batch",
		"y Reshape x i2:3,-1":          "mixes the batch",
		"y Transpose x":                "interleaved",
		"y Cast x to=8":                "text",
		"y Erf x":                      `"Erf" node "y": the error function is supported only as part of a GELU`,
		"y Dropout x 0.5 i:1":          "training mode",
		"opset 6; y Dropout x":         "training mode",
		"d,y Dropout x":                "only training uses",
		"y MatMul x 2x1:1,2":           "a row of 3 values meets weights for 2",
		"y MatMul x 3x1:1,2":           "2 values do not fit",
		"y MatMul x 3x1:1,2,NaN":       "NaN",
		"a ArgMax x; y Identity a":     "across the batch",
		"y Gather x x axis=1":          "constant table",
		"y Add x 2x1:1,2":              "varies along the batch",

		"f Flatten x axis=0; y Softmax f":                                "across the batch",
		"r Reshape x i2:-1,1; y Add r 3x1:1,2,3":                         "varies along the batch",
		"t Transpose x; y MatMul x t":                                    "varies along the batch",
		"input x dN,3; y Mul x d:1e-50":                                  "float32 cannot",
		"input x 1,1,3; y Conv x 1x1x2:1,2":                              "convolution",
		"input x 1,1,2; y Conv x 1x1x2:1,2 pads=0,1":                     "convolution",
		"input x 2,1,1; y RNN x 1x1x1:1 1x1x1:1 direction=bidirectional": "both ways",
		"input x 2,N,1; y RNN x 1x1x1:1 1x1x1:1":                         "export one time step",
		"input x T,1,1; y RNN x 1x1x1:1 1x1x1:1":                         "export one time step",
		"input x iN,1; y Mul x i:2654435761":                             "cannot hold exactly",
		"y ArgMax x axis=1 select_last_index=1":                          "first of the largest",
		"y ml/OneHotEncoder x cats_int64s=1,16777217":                    "cannot hold exactly",
		"y BatchNormalization x 1 1 1 1 training_mode=1":                 "training mode",
		"s Shape x end=1; f Cast s to=1; y Div x f":                      "batch size",
		"s Shape x end=1; d Add s i:2; y Reshape x d":                    "batch size",
		"u Div x 1.5; e Erf u; p Add e 1; y Mul x p":                     "Erf",
		"u Div x 1.4142135; e Erf u; p Add e 2; y Mul x p":               "Erf",
	} {
		t.Run(graph, func(t *testing.T) {
			_, err := LoadBytes(assemble(graph))
			wantError(t, err, want)
		})
	}
}

func TestChoiceOfOutput(t *testing.T) {
	const graph = "input x N,3; input mask N,3; version Identity 3; noise RandomNormalLike x; sample Add x noise; mean Tanh x; masked Mul x mask;"
	file := assemble(graph + "output version sample masked mean")
	_, err := LoadBytes(file)
	wantError(t, err, `output "sample"`, "RandomNormalLike", `would load: ["masked" "mean"]`)
	_, err = LoadBytes(file, Output("typo"))
	wantError(t, err, `no output "typo"`, `"mean"`)
	named, first := must(LoadBytes(file, Output("mean"))), must(LoadBytes(assemble(graph+"output version mean sample"), Output("")))
	if outline(named) != "tanh" || outline(first) != "tanh" {
		t.Errorf("steps %q and %q", outline(named), outline(first))
	}
}

func TestClassNames(t *testing.T) {
	for graph, want := range map[string]string{
		"y ArgMax x axis=-1 keepdims=0":                                        "0 1 2",
		"y ml/ZipMap x classlabels_int64s=7,-1,3":                              "7 -1 3",
		"a ArgMax x axis=1; y Gather s3:a,b,c a":                               "a b c",
		"a ArgMax x axis=1; f Gather 3:0.1,1.5,2 a; y Cast f to=7":             "0 1 2",
		"a ArgMax x axis=1; y ml/ArrayFeatureExtractor 3:0.1,1.5,2 a":          "0.1 1.5 2",
		"y Relu x; a ArgMax y axis=1; label Gather s3:a,b,c a; output y label": "a b c",
		"y Relu x; a ArgMax x axis=1; label Gather s3:a,b,c a; output y label": "",
	} {
		if got := strings.Join(must(LoadBytes(assemble(graph))).Classes(), " "); got != want {
			t.Errorf("%s: classes %q, want %q", graph, got, want)
		}
	}
}

func TestEncodingsOfWeights(t *testing.T) {
	head := func(t dataType) message { return tensorHead("w", t, 3) }
	for _, c := range []struct {
		tensor message
		want   []float32
	}{
		{head(typeFloat16).withText(tensorRaw, "\x00\xc0\xff\x7b\x01\x00"), []float32{-2, 65504, 0x1p-24}},
		{head(typeFloat16).withInteger(tensorInt32s, 0x3c00).with(tensorInt32s, message{0, 0x80, 0x70}), []float32{1, 0, 0.5}},
		{head(typeBfloat16).withText(tensorRaw, "\x80\x3f\x00\xc0\x00\x00"), []float32{1, -2, 0}},
		{head(typeInt8).withText(tensorRaw, "\x01\xff\x80"), []float32{1, -1, -128}},
		{parseTensor("w", "d3", "0.1,-2,1e30"), []float32{0.1, -2, 1e30}},
	} {
		model := must(LoadBytes(assemble("f Cast w to=1; y Mul x f", c.tensor)))
		if got := predict(model, []float32{1, 1, 1}); !slices.Equal(got, c.want) {
			t.Errorf("got %v, want %v", got, c.want)
		}
	}
	for x, want := range map[float64]float64{2049: 2048, 2051: 2052, 65519: 65504, -65520: math.Inf(-1), 0x3p-25: 0x1p-23} {
		if got := typeFloat16.round(x); got != want {
			t.Errorf("%v as float16 is %v, want %v", x, got, want)
		}
	}
}

func TestExternalWeights(t *testing.T) {
	const ones = "\x00\x00\x80\x3f\x00\x00\x80\x3f\x00\x00\x80\x3f"
	for where, want := range map[string]string{
		"location=./data/w offset=2 length=12": "",
		"location=data/w offset=3":             "cut short",
		"location=data/w offset=-1":            "cut short",
		"location=data/w length=14":            "do not fit",
		"location=data":                        "cut short",
		"location=lost":                        "must come with the model",
		"location=../other":                    "outside",
		"location=/other":                      "outside",
	} {
		tensor := tensorHead("w", typeFloat, 3).withInteger(tensorLocation, 1)
		for entry := range strings.FieldsSeq(where) {
			key, value, _ := strings.Cut(entry, "=")
			tensor = tensor.with(tensorExternal, message{}.withText(entryKey, key).withText(entryValue, value))
		}
		model, err := Load(fstest.MapFS{
			"a/m.onnx": {Data: assemble("y Add x w", tensor)}, "a/data/w": {Data: []byte("--" + ones)}, "other": {Data: []byte(ones)},
		}, "a/m.onnx")
		if want != "" {
			wantError(t, err, want)
		} else {
			checkRow(t, must(model, err), []float32{1, 2, 3}, []float32{2, 3, 4})
		}
	}
}

func TestOtherFiles(t *testing.T) {
	for want, file := range map[string][]byte{
		"empty":            nil,
		"not a model file": []byte("x,y\n1,2\n3,4\n"),
		"export the model": []byte("PK\x03\x04\x00\x00\x08\x08\x00"),
		"net.Load":         must(os.ReadFile("../net/testdata/version1.safetensors")),
	} {
		_, err := LoadBytes(file)
		wantError(t, err, want)
	}
	files := fstest.MapFS{"m.onnx": {Data: assemble("y Relu x")}}
	must(Load(files, "./m.onnx"))
	_, err := Load(files, "/m.onnx")
	wantError(t, err, "LoadFile")
	if _, err := Load(fstest.MapFS{}, "lost.onnx"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestSmallFilesCannotAskForMuchMemory(t *testing.T) {
	doubling, widening := "c0 Identity 1:1;", "input x N,100000; c0 Neg x;"
	for i := range 60 {
		doubling += fmt.Sprintf("c%d Concat c%d c%[2]d axis=0;", i+1, i)
		widening += fmt.Sprintf("c%d Add c%d 1;", i+1, i)
	}
	for _, graph := range []string{
		"y MatMul x 3x100000000:1",
		"y MatMul x 65536x65536x65536x65536:",
		"input x N,16000000; y Neg x",
		"w ConstantOfShape i2:3,100000000; y MatMul x w",
		"s Slice 0x500000000: i1:0 i1:500000000 i1:1; y Add x s",
		"a Expand 1 i2:20000,1; b Transpose a; w MatMul a b; y Add x w",
		"input x N,300000,1; y Softmax x",
		"input x N,5000,1; t Transpose x perm=0,2,1; y MatMul x t",
		"y OneHot x i:100000000 2:0,1",
		"y Tile x i2:1,100000000",
		"input x N,20000; t Expand 1 i2:1,20000; y Gather t x",
		"input x N,200000;" + strings.Join(generate(200, func(i int) string { return fmt.Sprintf("a%d ArgMax x axis=1", i) }), ";") +
			"; y Sum " + strings.Join(generate(200, func(i int) string { return fmt.Sprint("a", i) }), " "),
		doubling + "y Add x c60",
		widening + "y Neg c60",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := LoadBytes(assemble(graph))
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || allocated > 96<<20 {
			t.Errorf("%.50s: %v after %d bytes", graph, err, allocated)
		}
	}
}

func TestLongestChain(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	var graph strings.Builder
	for i := range maxList - 2 {
		fmt.Fprintf(&graph, "c%d Identity c%d;", i+1, i)
	}
	fmt.Fprintf(&graph, "c0 Identity x; y Relu c%d", maxList-2)
	checkRow(t, must(LoadBytes(assemble(graph.String()))), []float32{1, -2, 3}, []float32{1, 0, 3})
	_, err := LoadBytes(assemble(graph.String() + "; z Relu y"))
	wantError(t, err, "more than 100000")
}

// BenchmarkLoadLongGraph shows whether the time for each node stays the same as a graph grows.
func BenchmarkLoadLongGraph(b *testing.B) {
	for _, blocks := range []int{100, 1000, 10000} {
		var text strings.Builder
		for i := range blocks {
			fmt.Fprintf(&text, "m%[1]d MatMul c%[1]d 3x3:1,0,0,0,1,0,0,0,1; s%[1]d Mul m%[1]d 0.5; t%[1]d Tanh s%[1]d; c%[2]d Add t%[1]d c%[1]d;", i, i+1)
		}
		file := assemble(text.String() + fmt.Sprintf("c0 Identity x; y Relu c%d", blocks))
		b.Run(fmt.Sprint("nodes=", 4*blocks), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(LoadBytes(file))
			}
		})
	}
}
