package main

import (
	"slices"
	"strings"
	"time"
)

// A peer is anything timed on a workload.
type peer struct {
	name  string
	class class
	kinds string // of the workloads it takes part in
	load  func(*work) (trial, error)
}

type class int

const (
	own       class = iota // simdml
	yardstick              // no library: simdml in another setting, a plain loop, or a limit of the CPU
	goLibrary
	nativeLibrary
)

// A trial is a peer made ready for one workload.
type trial struct {
	run    func(calls int) (time.Duration, error) // does the work that many times
	answer func() ([]float32, error)              // of run(1); nil if it has none to check
	close  func()                                 // may be nil
	caveat string                                 // what keeps this from being the peer's best case
}

// scaled returns a trial whose times are those of t multiplied by factor. It has no answer.
func (t trial) scaled(factor float64) trial {
	return trial{close: t.close, run: func(calls int) (time.Duration, error) {
		took, err := t.run(calls)
		return time.Duration(float64(took) * factor), err
	}}
}

const everyKind = "Mul MulPacked Sigmoid Tanh SquaredDistance SquaredDistances Predict Int8 ONNX Graph Fit FitRow Lloyd KMeans Codebook Refine NearestN"

var onnxRuntime = cProgram("onnxruntime", "onnxruntime.c", "include/onnxruntime", "-lonnxruntime")

var peers = []peer{
	{"simdml", own, everyKind, loadSimdml},
	{"serial", yardstick, "Mul Fit Lloyd KMeans", loadSerial},
	{"float32", yardstick, "Int8", loadFloat32},
	{"unbounded", yardstick, "Int8", loadUnbounded},
	{"wider", yardstick, "Mul", loadWider},
	{"step", yardstick, "FitRow", loadStep},
	{"plain", yardstick, "Refine", loadPlain},
	{"peak", yardstick, "Mul MulPacked Predict Fit Lloyd", cpuLimit("peak")},
	{"limit", yardstick, "SquaredDistances", cpuLimit("limit", "-DSUBTRACT")},
	{"naive", yardstick, "Mul", loadNaive},

	{"gonum", goLibrary, "Mul", loadGonum},
	{"vek", goLibrary, "Mul SquaredDistance SquaredDistances", loadVek},
	{"tphakala", goLibrary, "Mul Sigmoid Tanh SquaredDistance SquaredDistances", loadTphakala},
	{"gomlx", goLibrary, "Mul Sigmoid Tanh", loadGomlx},
	{"muesli", goLibrary, "Lloyd", loadMuesli},

	{"openblas", nativeLibrary, "Mul MulPacked", cProgram("openblas", "openblas.c", "include/openblas_config.h", "-lopenblas")},
	{"onednn", nativeLibrary, "Mul", cProgram("onednn", "onednn.c", "include/dnnl.h", "-ldnnl", "-DSGEMM")},
	{"onednn-matmul", nativeLibrary, "Mul MulPacked", cProgram("onednn-matmul", "onednn.c", "include/dnnl.h", "-ldnnl")},
	{"libxsmm", nativeLibrary, "MulPacked", cProgram("libxsmm", "libxsmm.c", "", "-lxsmm", "-lxsmmnoblas", "-lm", "-lpthread", "-ldl")},
	{"onnxruntime", nativeLibrary, "Predict ONNX Graph", loadONNXRuntime("prune")},
	{"onnxruntime-dynamic", nativeLibrary, "Int8", loadONNXRuntime("quantize_dynamic")},
	{"onnxruntime-static", nativeLibrary, "Int8", loadONNXRuntime("quantize_static")},
	{"litert", nativeLibrary, "Predict", python("litert", "tensorflow")},
	{"litert-dynamic", nativeLibrary, "Int8", python("litert_dynamic", "tensorflow")},
	{"litert-static", nativeLibrary, "Int8", python("litert_static", "tensorflow")},
	{"sklearn", nativeLibrary, "Fit Lloyd KMeans", python("sklearn", "sklearn")},
	{"elkan", nativeLibrary, "Lloyd", python("elkan", "sklearn")},
	{"faiss", nativeLibrary, "Lloyd Codebook NearestN", python("faiss", "faiss")},
	{"pytorch", nativeLibrary, "Fit", python("pytorch", "torch")},
	{"jax", nativeLibrary, "Fit", python("jax", "jax")},
}

// takesPart reports whether p belongs in w. On several workers simdml races only itself.
func (p peer) takesPart(w *work, isa string) bool {
	switch {
	case !slices.Contains(strings.Fields(p.kinds), w.kind):
		return false
	case p.class == own:
		return true
	case p.name == "serial" || w.int("workers") > 1:
		return p.name == "serial" && w.int("workers") > 1
	case p.name == "naive" || isa == "go":
		return p.name == "naive" && isa == "go"
	}
	return true
}

// among reports whether p is one of a target's peers, such as "vek|gonum", "go" or "best".
func (p peer) among(group string) bool {
	return group == "best" && p.class >= goLibrary ||
		group == "go" && p.class == goLibrary ||
		slices.Contains(strings.Split(group, "|"), p.name)
}

// inProcess times loop, which leaves its answer in out. The adapter holds the
// loop, so that calls of a few nanoseconds are direct ones.
func inProcess(out []float32, loop func(calls int)) (trial, error) {
	return trial{
		run: func(calls int) (time.Duration, error) {
			start := time.Now()
			loop(calls)
			return time.Since(start), nil
		},
		answer: func() ([]float32, error) { return out, nil },
	}, nil
}
