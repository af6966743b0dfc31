package main

import (
	"strings"
	"testing"
)

func TestQuantize(t *testing.T) {
	inFolder(t, map[string]string{"d.csv": blobs(300, "a", "b", "c")})
	must(t, "train d.csv --target kind --hidden 64,64 --epochs 30 -o m", "")
	original := content(t, "m")
	for _, output := range []string{"small", "small.onnx"} {
		out := must(t, "quantize m d.csv -o "+output, "").out
		wantText(t, out, "64×64  int8", "too small to gain", "of its spread", "changed class", "bytes", "1 row ", "256 rows")
		wantText(t, must(t, "info "+output, "").out, "int8 dense")
		must(t, "bench --time 1ms "+output, "")
		want, got := strings.Split(must(t, "predict m d.csv", "").out, "\n"), strings.Split(must(t, "predict "+output+" d.csv", "").out, "\n")
		for i := range want {
			if strings.Split(got[i], ",")[0] != strings.Split(want[i], ",")[0] {
				t.Errorf("%s: line %d is %s, and was %s", output, i, got[i], want[i])
			}
		}
	}
	wantText(t, must(t, "quantize m d.csv --max-error 1e-12 -o small", "").out, "too sensitive")

	must(t, "cluster d.csv --ignore kind -k 3 -o centroids", "")
	for line, want := range map[string]string{
		"quantize m d.csv":                    "needs a file name",
		"quantize m d.csv -o m":               "both an input and the output",
		"quantize m d.csv -o x --max-error 0": "must be above 0",
		"quantize centroids d.csv -o x":       "only networks",
		"quantize - - -o x":                   errOneInput.Error(),
	} {
		if r := try(t.Context(), line, ""); r.status == 0 || !strings.Contains(r.log, want) {
			t.Errorf("%s: status %d and %q, which should say %q", line, r.status, r.log, want)
		}
	}
	if content(t, "m") != original {
		t.Error("the original model changed")
	}
}
