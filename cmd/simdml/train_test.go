package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/net"
)

func TestTrainPicksTheTask(t *testing.T) {
	inFolder(t, nil)
	for _, c := range []struct {
		flags   string
		classes []string
		says    []string
		answer  string
	}{
		{"", []string{"no", "yes"}, []string{"binary", "2-8-1, on 80 rows with 20", "held-out accuracy 1.000 (20 of 20)"}, "class,p_yes\nyes,0.9"},
		{" --task classification", []string{"-1", "=a", `"c,d"`}, []string{"multi-class", "true \\ predicted  -1  =a  c,d"}, "class,p_-1,p_=a,\"p_c,d\"\n'=a,"},
		{"", []string{"10", "20", "30"}, []string{"multi-class", "--task regression"}, "class,p_10,p_20,p_30\n20,"},
		{" --task regression", []string{"10", "25", "40"}, []string{`regression of "kind"`, "held-out RMSE", "held-out R² "}, "prediction\n2"},
	} {
		wantText(t, must(t, "train -o m - --target kind"+quick+c.flags, blobs(100, c.classes...)).out, c.says...)
		if got := must(t, "predict m -", "Y,X\n0,100\n").out; !strings.HasPrefix(got, c.answer) {
			t.Errorf("classes %q: got %q, want %q", c.classes, got, c.answer)
		}
	}
}

func TestDefaultsLearn(t *testing.T) {
	if testing.Short() {
		t.Skip("trains until the loss stalls")
	}
	inFolder(t, map[string]string{"labels": "even\nodd\nodd\neven\n"})
	wantText(t, must(t, "train - --labels labels -o m", "0 0\n0 1\n1 0\n1 1\n").out, "training accuracy 1.000 (4 of 4)")
	var parabola strings.Builder
	for i := range 200 {
		fmt.Fprintf(&parabola, "%d;%d\n", 1000+i, 1e6+(i-100)*(i-100))
	}
	if out := must(t, "train - --target 2 -o m", parabola.String()).out; figure(t, out, "R²") < 0.99 || figure(t, out, "RMSE") > 300 {
		t.Error(out)
	}
}

func TestEveryActivationTrains(t *testing.T) {
	inFolder(t, nil)
	choices := hiddenActivations()
	if choices["leaky_relu"] != net.LeakyReLU(0.01) || choices["elu"] != net.ELU(1) || choices["mish"] != net.Mish {
		t.Errorf("the choices are %v", choices)
	}
	for name := range choices {
		wantText(t, must(t, "train - --target kind -o m --activation "+name+quick, blobs(60, "a", "b")).out, "accuracy 1.000")
	}
}

func TestSeedDecidesTheModel(t *testing.T) {
	inFolder(t, map[string]string{"data": blobs(60, "a", "b")})
	trained := func(flags string) string {
		must(t, "train data --target 3 -o m --epochs 2 "+flags, "")
		return content(t, "m")
	}
	if first := trained("--seed 1 --workers 1"); first != trained("--seed 1 --workers 3") || first == trained("--seed 2") {
		t.Error("the model does not follow the seed alone")
	}
}

func TestInterruptSavesTheBestModel(t *testing.T) {
	inFolder(t, map[string]string{"data": blobs(60, "a", "b")})
	const line = "train data --target kind -o m --hidden 4 --epochs 1000000000 --patience 0"
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if r := try(ctx, line, ""); r.status != 130 || !strings.Contains(r.log, "nothing was saved") {
		t.Errorf("before the first epoch: %+v", r)
	}

	ctx, interrupt = context.WithCancel(t.Context())
	defer interrupt()
	var out, log strings.Builder
	bar := &progress{terminal: onWrite(func(text string) {
		if strings.Contains(text, "epoch") {
			interrupt()
		}
	})}
	if status := run(ctx, strings.Fields(line), console{out: &out, log: &log, progress: bar}); status != 130 {
		t.Errorf("status %d: %s", status, &log)
	}
	wantText(t, out.String()+log.String(), "held-out accuracy", "the best model so far is saved")
	must(t, "predict m data", "")
}

type onWrite func(string)

func (f onWrite) Write(b []byte) (int, error) {
	f(string(b))
	return len(b), nil
}

func TestManyClassesListTheCommonestMistakes(t *testing.T) {
	var out strings.Builder
	confusion{{1, 1}: 9, {2, 3}: 1, {39, 0}: 4}.print(&out, numbered("c", 0, 40))
	if got := strings.Join(strings.Fields(out.String()), " "); got != "true mistaken for rows c39 c0 4 c2 c3 1" {
		t.Error(got)
	}
}

// corpus returns a folder of the public data sets and models.
func corpus(t *testing.T, folder string) string {
	dir := os.Getenv("SIMDML_CORPUS")
	if dir == "" || testing.Short() {
		t.Skip("SIMDML_CORPUS is not set, or the run is short")
	}
	return filepath.Join(dir, folder)
}

func TestOptdigitsWithDefaults(t *testing.T) {
	dir := corpus(t, "data")
	test := content(t, filepath.Join(dir, "optdigits.tes"))
	inFolder(t, nil)
	must(t, "train - --target class -o m", content(t, filepath.Join(dir, "optdigits.tra")))
	classes := func(file string) []float32 {
		table, err := dataset.Read(strings.NewReader(file), dataset.Options{Target: "class"})
		if err != nil {
			t.Fatal(err)
		}
		return table.Y.Data
	}
	got, want, right := classes(must(t, "predict m -", test).out), classes(test), 0
	for i := range want {
		if got[i] == want[i] {
			right++
		}
	}
	if float64(right) < 0.95*float64(len(want)) {
		t.Errorf("%d of %d are right", right, len(want))
	}
}
