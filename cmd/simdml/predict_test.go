package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
)

// saveSums saves, as "m" in a new folder, a model that gives a+b and 2a.
func saveSums(t *testing.T) {
	inFolder(t, nil)
	network, err := net.Sequential(2, net.DenseFrom(mat.View(2, 2, []float32{1, 2, 1, 0}), nil, net.Linear))
	if err == nil {
		err = network.SetNames([]string{"a", "b"}, nil)
	}
	if err == nil {
		err = network.SaveFile("m")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestPredict(t *testing.T) {
	saveSums(t)
	const header = "output_1,output_2\n"
	for _, c := range []struct {
		flags, input string
		want         result
	}{
		{"", "note;B;a\nx;0,25;1500000\n", result{0, header + "1500000.2,3000000\n", ""}},
		{"--target 1", "7 1e-9 0\n", result{0, header + "1e-09,2e-09\n", ""}},
		{"--skip-incomplete", "1,2\nNA,3\n4,5\n", result{0, header + "3,2\n,\n9,8\n", "skipped 1 incomplete row\n"}},
		{"", "1,2\n3,x\n", result{1, header + "3,2\n", "simdml: standard input: line 2, column 2: \"x\" is not a number; --ignore leaves a column out\n"}},
		{"", "1,2\n3e38,1\n", result{1, header + "3,2\n", "simdml: standard input: row 2 of the data makes the model overflow: it gives +Inf\n"}},
	} {
		if got := try(t.Context(), "predict m - "+c.flags, c.input); got != c.want {
			t.Errorf("%q: got %+v, want %+v", c.input, got, c.want)
		}
	}
}

func TestPredictKeepsTheOrderOfBatches(t *testing.T) {
	saveSums(t)
	input, want := []byte("a,b\n"), []byte("output_1,output_2\n")
	for i := range 40_000 {
		if i%1001 == 0 {
			input, want = append(input, "?,1\n"...), append(want, ",\n"...)
		}
		input, want = fmt.Appendf(input, "%d,1\n", i), fmt.Appendf(want, "%d,%d\n", i+1, 2*i)
	}
	for _, workers := range []string{"1", "5"} {
		if r := must(t, "predict m - --skip-incomplete --workers "+workers, string(input)); r.out != string(want) || r.log != "skipped 40 incomplete rows\n" {
			t.Errorf("%s workers: the output differs; %s", workers, r.log)
		}
	}
}

func TestPredictAnswersALivePipe(t *testing.T) {
	saveSums(t)
	in, ask := io.Pipe()
	answers, out := io.Pipe()
	status := make(chan int)
	go func() {
		defer out.Close()
		status <- run(t.Context(), []string{"predict", "m", "-"}, console{in: in, out: out, log: t.Output()})
	}()
	lines := bufio.NewScanner(answers)
	for _, turn := range [][]string{{"1,2\n", "output_1,output_2", "3,2"}, {"5,5\n6,", "10,10"}, {"1\n", "7,12"}} {
		io.WriteString(ask, turn[0])
		for _, want := range turn[1:] {
			if lines.Scan(); lines.Text() != want {
				t.Fatalf("after %q: got %q, want %q", turn[0], lines.Text(), want)
			}
		}
	}
	if ask.Close(); <-status != 0 {
		t.Error("the command failed")
	}
}

func TestPredictMatchesONNXRuntime(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(corpus(t, "onnx"), "*", "output.csv"))
	if len(files) == 0 {
		t.Fatal("there are no cases")
	}
	for _, file := range files {
		t.Chdir(filepath.Dir(file))
		out, opts := must(t, "predict model.onnx input.csv", "").out, dataset.Options{}
		if strings.HasPrefix(out, "class,") {
			opts.Ignore = []string{"class"}
		}
		got, err := dataset.Read(strings.NewReader(out), opts)
		want, wantErr := dataset.ReadFile(file, dataset.Options{})
		if err != nil || wantErr != nil || len(got.X.Data) != len(want.X.Data) {
			t.Fatalf("%s: %v, %v", file, err, wantErr)
		}
		for i, v := range want.X.Data {
			if math.Abs(float64(got.X.Data[i]-v)) > 1e-4*max(1, math.Abs(float64(v))) {
				t.Fatalf("%s: value %d is %v, want %v", file, i, got.X.Data[i], v)
			}
		}
	}
}

func TestPredictNamesTheRowThatOverflowsKMeans(t *testing.T) {
	inFolder(t, nil)
	must(t, "cluster - -k 1 --standardize -o k", "0.001,1\n0.002,5\n")
	const before = batchValues // more than a batch
	r := try(t.Context(), "predict k - --skip-incomplete", "1,2\nNA,2\n"+strings.Repeat("1,2\n", before-2)+"1,2\n3e38,1\n")
	if r.status != 1 || strings.Count(r.out, "\n") != 1+before+1 {
		t.Errorf("status %d after %d lines", r.status, strings.Count(r.out, "\n"))
	}
	wantText(t, r.log, fmt.Sprintf("row %d of the data", before+2))
}

func TestSeveralONNXOutputs(t *testing.T) {
	t.Chdir(filepath.Join(corpus(t, "onnx-graphs"), "residual_two_heads"))
	wantText(t, must(t, "info model.onnx", "").out, "\ninput tls_features: ", "\noutput service_type: ", "\noutput routing_decision: not chosen")
	header, _, _ := strings.Cut(must(t, "predict model.onnx input.csv --onnx-output routing_decision,service_type", "").out, "\n")
	if !strings.HasPrefix(header, "routing_decision_1,") || !strings.Contains(header, ",service_type_1,") {
		t.Error(header)
	}
}
