package embedtest

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
)

const module = "github.com/simdml/simdml"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("starts other programs")
	}
	var messages strings.Builder
	command := exec.Command(name, args...)
	command.Stderr = &messages
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, &messages)
	}
	return string(out)
}

// savedModel writes a network with a wide hidden layer, which takes zeros to [1 2].
func savedModel(t *testing.T, width int) string {
	random := func(rows, cols int) mat.Matrix {
		return mat.View(rows, cols, isatest.Fill(isatest.Rand(1), make([]float32, rows*cols), 0.1))
	}
	model := must(net.Sequential(width, net.DenseFrom(random(width, width), nil, net.Tanh), net.DenseFrom(random(width, 2), []float32{1, 2}, net.Linear)))
	path := filepath.Join(t.TempDir(), "model.safetensors")
	if err := model.SaveFile(path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestImportsPointOneWay(t *testing.T) {
	// Beyond the standard library, this module's internal packages and the two that describe the CPU:
	for name, allowed := range map[string][]string{"mat": nil, "act": nil, "net": {"mat", "act"}, "cluster": {"mat", "act"}} {
		pattern := regexp.MustCompile(`^(` + module + `/(internal/\w+|` + strings.Join(append(allowed, name), "|") + `)|` +
			`golang.org/x/sys/(cpu|unix|windows))$`)
		for _, arch := range []string{"amd64", "arm64", "arm"} {
			t.Setenv("GOOS", "linux")
			t.Setenv("GOARCH", arch)
			t.Setenv("CGO_ENABLED", "1")
			list := run(t, "go", "list", "-deps", "-f", `{{if or (not .Standard) .CgoFiles (eq .Name "testing")}}{{.ImportPath}}{{end}}`, module+"/"+name)
			if others := slices.DeleteFunc(strings.Fields(list), pattern.MatchString); len(others) > 0 {
				t.Errorf("on %s, %s links %v", arch, name, others)
			}
		}
	}
}

func TestPredictingAddsLittleToAProgram(t *testing.T) {
	empty, predict := filepath.Join(t.TempDir(), "empty.exe"), filepath.Join(t.TempDir(), "predict.exe")
	run(t, "go", "build", "-o", empty, "./testdata/empty")
	run(t, "go", "build", "-o", predict, "./testdata/predict")
	growth := must(os.Stat(predict)).Size() - must(os.Stat(empty)).Size()
	if t.Logf("the program grows by %d bytes", growth); growth > 1.25e6 {
		t.Error("that is over 1.25 MB")
	}
	if out := run(t, predict, savedModel(t, 10)); out != "[1 2] <nil>\n" {
		t.Errorf("the program prints %q", out)
	}
}

func TestAModelKeepsOneCopyOfItsWeights(t *testing.T) {
	const width = 500
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	path, before := savedModel(t, width), heap()
	model := must(net.LoadFile(path))
	must(model.Classify(make([]float32, width)))
	copies := (heap() - before) / (4 * width * (width + 2))
	if t.Logf("the model keeps %.2f times its weights", copies); copies < 0.9 || copies > 1.15 {
		t.Error("that is not about one copy")
	}
	runtime.KeepAlive(model)
}

// The profiler's signal lands inside kernels, and must walk from there to their callers.
func TestProfilingSeesThroughKernels(t *testing.T) {
	if testing.Short() || mat.ISA() == "go" {
		t.Skip("needs a kernel that runs at full speed")
	}
	model := must(net.LoadFile(savedModel(t, 300)))
	x, want, got := mat.View(100, 300, isatest.Fill(isatest.Rand(2), make([]float32, 100*300), 1)), mat.New(100, 2), mat.New(100, 2)
	model.PredictBatch(want, x)
	for range 50 { // a busy machine may take no sample in one round
		var profile bytes.Buffer
		if pprof.StartCPUProfile(&profile) != nil {
			t.Skip("the profiler is in use")
		}
		same := true
		for start := time.Now(); time.Since(start) < 300*time.Millisecond; {
			same = same && model.PredictBatch(got, x) == nil && slices.Equal(got.Data, want.Data)
		}
		if pprof.StopCPUProfile(); !same {
			t.Fatal("profiling changed a prediction")
		}
		names := must(io.ReadAll(must(gzip.NewReader(&profile))))
		if regexp.MustCompile(`/mat/\w+\.[hs]`).Match(names) && bytes.Contains(names, []byte("PredictBatch")) {
			return
		}
	}
	t.Error("no profile has both a kernel and its caller")
}
