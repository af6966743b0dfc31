package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An entry gives targets to workloads. A workload is its name, and a value
// with commas stands for one workload each.
//
// A target "a|b=2" asks for twice the speed of the faster of peers a and b.
// "best" is every library, and "go" every Go library. All targets separated by
// spaces must be met; of those joined by "_or_", one.
type entry struct{ names, targets string }

// A group is a part of the table that -group can choose.
type group struct {
	name    string
	entries []entry
}

const (
	tiny    = "Predict/net=2-3-1/act=sigmoid/last=sigmoid"
	small   = "Predict/net=64-25-15-1/act=sigmoid/last=sigmoid"
	policy  = "Predict/net=48-64-64-12/act=tanh/last=linear"
	robot   = "Predict/net=48-512-256-128-12/act=elu/last=linear"
	images  = "Predict/net=784-128-10/act=relu/last=softmax"
	encoder = "Predict/net=640-128x4-8-128x4-640/act=relu/last=linear"
	large   = "Predict/net=1024x4/act=relu/last=linear"

	blasPeers = "openblas|onednn|onednn-matmul"
)

// table lists the workloads and their targets under an instruction set.
func table(isa string) []group {
	if isa == "go" {
		return []group{{"matmul", []entry{
			{"Mul/m=64/n=64/k=64", "naive=3"},
			{"Mul/m=256/n=256/k=256", "naive=3"},
			{"Mul/m=67/n=131/k=259", "naive=3"},
		}}}
	}
	tinyShapes, shapes := randomShapes()
	return []group{
		{"predict", []entry{
			{tiny + "/batch=1", "onnxruntime=30 best=1"},
			{small + "/batch=1", "onnxruntime=15 best=1"},
			{policy + "/batch=1", "onnxruntime=10 best=1"},
			{robot + "/batch=1", "onnxruntime=2.2 best=1"},
			{images + "/batch=1", "onnxruntime=2.2 best=1"},
			{encoder + "/batch=1", "onnxruntime=3 best=1"},
			{large + "/batch=1", "onnxruntime=1.5 best=1"},
			{tiny + "/batch=1024", "onnxruntime=3 best=1"},
			{small + "/batch=1024", "onnxruntime=1.5 best=1"},
			{policy + "/batch=1024", "onnxruntime=1.3 best=1"},
			{robot + "/batch=1024", "peak=0.88 best=1"},
			{images + "/batch=1024", "peak=0.88 best=1"},
			{encoder + "/batch=1024", "peak=0.88 best=1"},
			{large + "/batch=1024", "peak=0.88 best=1"},
		}},
		{"widths", []entry{ // just past a whole number of vectors
			{"Predict/net=5-50x4-5/act=relu/batch=1", "onnxruntime=10 best=1"},
			{"Predict/net=200-300-300-100-7/act=relu/batch=1", "onnxruntime=2.5 best=1"},
			{"Predict/net=200-300-300-100-7/act=relu/batch=12", "onnxruntime=1.15 best=1"},
			{"Predict/net=30-50-21-4/act=tanh/batch=12", "onnxruntime=3 best=1"},
			{"Predict/net=30-50-21-4/act=tanh/batch=500", "onnxruntime=1.3 best=1"},
			{"Predict/net=600-96-20/act=sigmoid/batch=500", "onnxruntime=1.1 best=1"},
		}},
		{"batches", each([]string{tiny, small, policy, robot, images, encoder, large}, "/batch=2,3,4,8,16,32,64,128,256,512", "best=1")},
		{"graphs", []entry{
			{"Graph/case=residual_two_heads,history_encoder,policy_with_gru_state,policy_with_lstm,embeddings_ncf/batch=1", "onnxruntime=1"},
			{"Graph/case=tabular_resnet,pairwise_ranker/batch=1,16,1024", "onnxruntime=1"},
			{"Graph/case=logistic_regression/output=class/batch=1", "onnxruntime=1"},
			{"Graph/case=masked_actions/output=class/batch=1,16,1024", "onnxruntime=1"},
		}},
		{"int8", each([]string{
			"Int8/net=48-64-64-12,48-512-256-128-12,784-128-10,640-128x4-8-128x4-640,1024x4",
			"Int8/net=200-300-300-100-7,600-96-20,123-250-250-9",
		}, "/act=relu/batch=1,16,1024", "best=0.85 float32=1")},
		{"train", []entry{
			{"Fit/data=fashion/net=784-128-10/act=relu/batch=32", "jax=1.5 pytorch=4"},
			{"Fit/data=fashion/net=784-100-10/act=relu/batch=50", "jax=1.5"},
			{"Fit/data=fashion/net=784-128-10/act=relu/batch=256", "jax=1.4 sklearn=2"},
			{"Fit/data=fashion/net=784-300-100-10/act=relu/batch=200", "jax=1.3"},
			{"Fit/data=fashion/net=784-512-512-10/act=relu/batch=128", "jax=1.3 pytorch=2"},
			{"Fit/data=fashion/net=784-512-512-10/act=relu/batch=128/workers=2", "serial=1.6"},
			{"Fit/data=digits/net=64-25-15-10/act=sigmoid/batch=32/epochs=100", "sklearn=25"},
			{"FitRow/data=blobs/n=256/net=64-25-15-10,784-128-10,200-300-300-100-7/act=relu", "step=0.333"},
		}},
		{"matmul", []entry{
			{"Mul/m=16/n=16/k=16", "openblas=1 go=2"},
			{"Mul/m=64/n=64/k=64", "openblas=1 go=2"},
			{"Mul/m=256/n=256/k=256", "peak=0.9 vek=2"},
			{"Mul/m=1024/n=1024/k=1024", "peak=0.9 vek=2"},
			{"Mul/m=1500/n=1500/k=1500", "peak=0.9 vek=2"},
			{"Mul/m=2048/n=2048/k=2048", "peak=0.9 vek=2"},
			{"Mul/m=32/n=128/k=784", blasPeers + "=1"},
			{"Mul/m=67/n=131/k=259", blasPeers + "=1"},
			{"Mul/m=1000/n=10/k=128", blasPeers + "=1"},
			{"MulPacked/m=32/n=128/k=784", "libxsmm=1"},
			{"MulPacked/m=67/n=131/k=259", "libxsmm=1"},
			{"MulPacked/m=1000/n=10/k=128", "libxsmm=1"},
			{"Mul/m=256/n=256/k=256/trans=a,b,ab", "best=1"},
			{"Mul/m=1024/n=1024/k=1024/workers=2", "serial=1.8"},
		}},
		{"awkward", []entry{ // unaligned operands, few rows by a transposed b, and strides that are powers of two
			{"Mul/m=1/n=300/k=600/offset=1", blasPeers + "=1"},
			{"Mul/m=900/n=7/k=150/offset=1", blasPeers + "=1"},
			{"Mul/m=48/n=200/k=500/offset=1", blasPeers + "=1"},
			{"Mul/m=1,2,4,8/n=128/k=784/trans=b", "best=0.8"},
			{"Mul/m=1,3,6/n=500/k=100/trans=b", "best=0.8"},
			{"Mul/m=8/n=1024/k=512", "wider=0.9"},
			{"Mul/m=4/n=2048/k=256", "wider=0.9"},
			{"Mul/m=16/n=512/k=1024", "wider=0.9"},
		}},
		{"shapes", shapes},
		{"tiny-shapes", tinyShapes},
		{"vectors", []entry{
			{"Sigmoid/n=4096", "go=2"},
			{"Tanh/n=4096", "go=2"},
			{"SquaredDistance/d=16,24,128,768,1024", "go=1.25"},
			{"SquaredDistances/m=256/n=256/d=16,128,768", "go=3_or_limit=0.8"},
		}},
		{"lloyd", []entry{
			{"Lloyd/data=uniform/n=500000/d=2/k=50", "best=8"},
			{"Lloyd/data=normal/n=80000/d=12/k=200", byISA(isa, "best=5", "best=6")},
			{"Lloyd/data=normal/n=60000/d=96/k=300", byISA(isa, "best=2", "best=3")},
			{"Lloyd/data=fashion/k=80", "best=4"},
			{"Lloyd/data=uniform/n=10000/d=8/k=16", "best=1"}, // small enough for muesli
		}},
		{"kmeans", slices.Concat(
			clustering("/data=uniform/n=1000000/d=3/k=64", "best=8"),
			clustering("/data=normal/n=65536/d=8/k=256", "best=6"),
			clustering("/data=blobs/n=200000/d=32/k=100", "best=4"),
			clustering("/data=normal/n=100000/d=128/k=256", "best=1.7"),
			clustering("/data=fashion/k=10,256", "best=4"),
			[]entry{{"Refine/data=birch1/k=10000", "plain=0.125"}},
		)},
		{"embeddings", each([]string{
			"Codebook/data=embeddings/n=60000/d=96/k=800",
			"Codebook/data=embeddings/n=40000/d=512/k=1200",
			"Codebook/data=embeddings/n=100000/d=384/k=1024",
			"Codebook/data=embeddings/n=100000/d=768/k=2048",
		}, "", byISA(isa, "faiss=2", "faiss=3.5"))},
		{"nearest", []entry{
			{"NearestN/d=512/k=1000/nearest=8/batch=1", "faiss=6"},
			{"NearestN/d=384/k=1200/nearest=8/batch=1", "faiss=6"},
			{"NearestN/d=512/k=1000/nearest=8/batch=1024", byISA(isa, "faiss=1.5", "faiss=2.5")},
			{"NearestN/d=384/k=1200/nearest=8/batch=1024", byISA(isa, "faiss=1.5", "faiss=2.5")},
		}},
	}
}

// A mean is a target for the geometric mean over a selection.
type mean struct {
	title, ours string
	selection
	target string
}

func means(isa string) []mean {
	int8Rows := func(rows string) selection { return selection{groups: "int8", pattern: "/batch=" + rows + "$"} }
	return []mean{
		{"One row, against LiteRT", "simdml", oneRow, "litert=1.8"},
		{"One row through real graphs, against ONNX Runtime", "simdml", graphsOneRow, "onnxruntime=2.2"},
		{"int8 with no bound on the error, one row, against the fastest int8 peer", "unbounded", int8OneRow, byISA(isa, "best=2", "best=1.6")},
		{"int8 with no bound, 16 rows", "unbounded", int8Rows("16"), "best=1.3"},
		{"int8 with no bound, 1,024 rows", "unbounded", int8Rows("1024"), "best=1.05"},
		{"int8 with the default bound, one row, against the fastest int8 peer", "simdml", int8OneRow, byISA(isa, "best=2", "best=1.6")},
		{"int8 with the default bound, 16 rows", "simdml", int8Rows("16"), "best=1.3"},
		{"int8 with the default bound, 1,024 rows", "simdml", int8Rows("1024"), "best=1.05"},
		{"A default k-means fit, against scikit-learn", "simdml", selection{groups: "kmeans", pattern: "^KMeans/"}, "sklearn=5"},
	}
}

func byISA(isa, others, avx512 string) string {
	if isa == "avx512" {
		return avx512
	}
	return others
}

// each gives the same ending and targets to several names.
func each(names []string, ending, targets string) (entries []entry) {
	for _, name := range names {
		entries = append(entries, entry{name + ending, targets})
	}
	return entries
}

// clustering times the data with fixed iterations, on two workers, and as a whole default fit.
func clustering(data, targets string) []entry {
	return []entry{{"Lloyd" + data, targets}, {"Lloyd" + data + "/workers=2", "serial=1.7"}, {"KMeans" + data, "sklearn=2"}}
}

// randomShapes draws 100 products, and sets apart those of at most 16³, where
// the cost of the call outweighs the arithmetic.
func randomShapes() (tiny, others []entry) {
	for _, name := range drawWorkloads(100, 909, func(name string) bool { return strings.HasPrefix(name, "Mul") }) {
		var m, n, k int
		fmt.Sscanf(name[strings.Index(name, "/"):], "/m=%d/n=%d/k=%d", &m, &n, &k)
		if m*n*k <= 16*16*16 {
			tiny = append(tiny, entry{name, "best=1"})
		} else {
			others = append(others, entry{name, "best=0.7"})
		}
	}
	return tiny, others
}

// listed returns the workloads of the named groups in order, and the targets of each.
// With no name, it takes every group.
func listed(isa string, groups ...string) (names []string, targets map[string]string) {
	targets = map[string]string{}
	for _, g := range table(isa) {
		if groups != nil && !slices.Contains(groups, g.name) {
			continue
		}
		for _, e := range g.entries {
			for _, name := range expand(e.names) {
				names = append(names, name)
				targets[name] = e.targets
			}
		}
	}
	return names, targets
}

// A selection is the workloads of some groups that match a regexp. The label is a template for its submatches.
type selection struct{ groups, pattern, label string }

func (sel selection) workloads(isa string) (names, labels []string) {
	pattern := regexp.MustCompile(sel.pattern)
	all, _ := listed(isa, strings.Fields(sel.groups)...)
	for _, name := range all {
		if pattern.MatchString(name) {
			label := pattern.ReplaceAllString(name, sel.label)
			names, labels = append(names, name), append(labels, strings.ReplaceAll(label, "/", " "))
		}
	}
	return names, labels
}

// The tables, the chart and the means share these.
var (
	oneRow       = selection{"predict", `^Predict/net=([^/]*)/act=(\w+)/.*/batch=1$`, "$1 $2"}
	manyRows     = selection{"predict", `^Predict/net=([^/]*)/act=(\w+)/.*/batch=1024$`, "$1 $2"}
	graphsOneRow = selection{"graphs", `^Graph/case=(\w+)/.*batch=1$`, "$1"}
	int8OneRow   = selection{"int8", `^Int8/net=([^/]*)/.*/batch=1$`, "$1"}
	trainingRuns = selection{"train", `^Fit/data=\w+/net=([^/]*)/act=\w+/batch=(\d+)(/epochs=\d+)?$`, "$1, batch $2"}
)

// expand turns "Mul/m=1,2/n=3" into "Mul/m=1/n=3" and "Mul/m=2/n=3".
func expand(pattern string) []string {
	parts := strings.Split(pattern, "/")
	names := []string{parts[0]}
	for _, part := range parts[1:] {
		key, values, _ := strings.Cut(part, "=")
		var longer []string
		for _, name := range names {
			for value := range strings.SplitSeq(values, ",") {
				longer = append(longer, name+"/"+key+"="+value)
			}
		}
		names = longer
	}
	return names
}
