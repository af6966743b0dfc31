package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/mat"
)

type result struct {
	status   int
	out, log string
}

// try runs a command line, split at spaces, on the given standard input.
func try(ctx context.Context, line, input string) result {
	var out, log bytes.Buffer
	status := run(ctx, strings.Fields(line), console{in: strings.NewReader(input), out: &out, log: &log})
	return result{status, out.String(), log.String()}
}

func must(t *testing.T, line, input string) result {
	t.Helper()
	r := try(t.Context(), line, input)
	if r.status != 0 {
		t.Fatalf("simdml %s: status %d: %s", line, r.status, r.log)
	}
	return r
}

// inFolder moves the test to a new folder that holds the given files.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// figure returns the number that follows name in text.
func figure(t *testing.T, text, name string) float64 {
	t.Helper()
	match := regexp.MustCompile(name + ` (\S+)`).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %s in\n%s", name, text)
	}
	v, err := strconv.ParseFloat(match[1], 64)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in\n%s", part, text)
		}
	}
}

// blobs returns a CSV file in which each class in turn has a row near x = 100 times its index.
func blobs(rows int, classes ...string) string {
	file, rng := []byte("x,y,kind\n"), rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		file = fmt.Appendf(file, "%.2f,%.2f,%s\n", float64(i%len(classes)*100)+rng.NormFloat64(), rng.NormFloat64(), classes[i%len(classes)])
	}
	return string(file)
}

const quick = " --hidden 8 --epochs 30 --rate 0.05"

func TestDemo(t *testing.T) {
	if testing.Short() {
		t.Skip("trains for 100 epochs")
	}
	out := must(t, "demo", "").out
	wantText(t, out, "isa "+mat.ISA()+"\n", "64-25-15-10", "\ntraining ", "\nprediction ")
	if figure(t, out, "accuracy") < 0.95 || figure(t, out, "inertia") > 1.23e6 {
		t.Error(out)
	}
}

func TestHelp(t *testing.T) {
	overview := must(t, "--help", "").out
	for _, cmd := range commands {
		wantText(t, overview, cmd.summary)
		wantText(t, must(t, cmd.name+" --help", "").out, "Example:\n  simdml "+cmd.name)
	}
	help := must(t, "help train", "").out
	for _, field := range reflect.VisibleFields(reflect.TypeFor[dataset.Options]()) {
		if e := (dataset.Error{Option: field.Name}); !strings.HasSuffix(e.Message(""), " ") { // it has a remedy
			wantText(t, help, "  "+flagOf[field.Name]+" ")
			wantText(t, flagOf[field.Name], "--")
		}
	}
}

func TestMistakesGetOneLineAndCostNothing(t *testing.T) {
	files := map[string]string{"data.txt": blobs(40, "a", "b"), "gap.txt": "x,y\n1,2\n3,\n", "-odd": "1,2\n"}
	inFolder(t, files)
	must(t, "train data.txt --target kind -o m"+quick, "")
	must(t, "cluster -k 1 -o k -- -odd", "")
	files["m"] = content(t, "m")
	for line, want := range map[string]string{
		"trian":                            `no command "trian"`,
		"predict m":                        "takes MODEL DATA",
		"train data.txt --epoch 3":         "-epoch",
		"train data.txt --epochs 0":        "whole number from 1",
		"train data.txt --activation step": `"sigmoid"`,
		"train data.txt --validation 20":   "below 1",
		"train data.txt -o m":              "--target",
		"train data.txt --target kind":     "-o",
		"train data.txt --target z -o m":   `data.txt: no column is named "z"`,
		"train data.txt --target x -o m --numeric kind --missing b": `line 2, column 3 ("kind"): "a" is text in a column of numbers`,
		"train gap.txt --target x -o m --categorical z":             `no column is named "z"`,
		"cluster gap.txt -k 1 --cosine --standardize":               "together",
		"train absent --target x -o no/m":                           "save no",
		"train data.txt --target 3 -o data.txt":                     "is not a model",
		"train data.txt --target 3 -o .":                            "save .",
		"train - --labels - -o m":                                   "standard input",
		"train data.txt --target 3 -o m --hidden 99999,99999":       "limit",
		"cluster gap.txt":                                           "-k",
		"cluster gap.txt -k 5..2":                                   "from 6",
		"cluster data.txt --ignore 3 -k 41":                         "40 rows",
		"cluster data.txt -k 2 -o labels.csv":                       "the output is a model",
		"predict data.txt m":                                        "data.txt: this is not a model",
		"predict m absent":                                          "absent",
		"predict m -":                                               "standard input: the file is empty",
		"convert m ./m":                                             "both the input and the output",
		"convert k k.onnx":                                          "k-means",
	} {
		r := try(t.Context(), line, "")
		if r.status == 0 || r.out != "" || strings.Count(r.log, "\n") != 1 || !strings.Contains(r.log, want) {
			t.Errorf("simdml %s: %+v, want %q", line, r, want)
		}
	}
	if status := run(t.Context(), []string{"convert", "m", ""}, console{out: io.Discard, log: io.Discard}); status != 2 {
		t.Errorf("an empty output name gives status %d", status)
	}
	for name, want := range files {
		if content(t, name) != want {
			t.Errorf("%s was changed", name)
		}
	}
	if left, _ := filepath.Glob("*"); len(left) != len(files)+1 {
		t.Errorf("the folder holds %q", left)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) {
	return 0, &os.PathError{Op: "write", Path: "out", Err: errors.New("the disk is full")}
}

func TestLostOutputIsAnError(t *testing.T) {
	inFolder(t, map[string]string{"data": strings.Repeat("1,2\n5,7\n", 50_000)})
	must(t, "cluster - -k 1 -o k", "1,2")
	appended, err := os.OpenFile("data", os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer appended.Close()
	for _, c := range []struct {
		line string
		out  io.Writer
		want string
	}{
		{"info", fullDisk{}, "simdml: write out: the disk is full"},
		{"predict k data", fullDisk{}, "simdml: write out: the disk is full"},
		{"cluster data -k 1", fullDisk{}, "simdml: write out: the disk is full"},
		{"predict k data", appended, "both the input and the output"},
	} {
		var log strings.Builder
		if run(t.Context(), strings.Fields(c.line), console{out: c.out, log: &log}) != 1 {
			t.Errorf("simdml %s succeeded", c.line)
		}
		wantText(t, log.String(), c.want)
	}
}

func TestInfoBenchAndConvert(t *testing.T) {
	data := blobs(60, "a", "b", "c")
	inFolder(t, nil)
	wantText(t, must(t, "info", "").out, "\nisa "+mat.ISA()+"\n")
	must(t, "train - --target kind -o m"+quick, data)
	must(t, "convert m m.onnx", "")
	must(t, "convert - back", content(t, "m.onnx"))
	must(t, "cluster - --target kind -k 3 -o k", data)
	wantText(t, must(t, "info m.onnx", "").out, "model onnx", "features x, y", "classes a, b, c", "dense, softmax")
	wantText(t, must(t, "info k", "").out, "3 centroids of 2 columns")
	for _, converted := range []string{"m.onnx", "back"} {
		if got, want := must(t, "predict "+converted+" -", data).out, must(t, "predict m -", data).out; got != want {
			t.Errorf("%s gives\n%s\nwant\n%s", converted, got, want)
		}
	}
	for _, name := range []string{"m", "k"} {
		out := must(t, "bench --time 1ms "+name, "").out
		if lines := regexp.MustCompile(`(?m)^ +\d+ +\S+s +\S+s +[1-9]\d* +[1-9]\d*$`).FindAllString(out, -1); len(lines) != len(batchSizes) {
			t.Error(out)
		}
	}
}

func TestProgress(t *testing.T) {
	var screen strings.Builder
	p := &progress{terminal: &screen}
	p.show(0.1, "too soon", nil)
	p.due = p.due.Add(-firstDrawing)
	p.show(0.5, "epoch 3", []float64{100, 2, 1})
	p.clear()
	if want := "\r\x1b[?7l██████████░░░░░░░░░░ epoch 3 █▂▁\x1b[K\x1b[?7h\r\x1b[K"; screen.String() != want {
		t.Errorf("drew %q", screen.String())
	}
	if got := curve([]float64{0, 0}) + curve(make([]float64, 1000)); got != strings.Repeat("▁", 2+curveWidth) {
		t.Errorf("flat curves are %q", got)
	}
}
