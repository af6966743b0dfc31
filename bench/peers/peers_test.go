package main

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestExpand(t *testing.T) {
	want := []string{"Mul/m=1/n=3", "Mul/m=1/n=4", "Mul/m=2/n=3", "Mul/m=2/n=4"}
	if got := expand("Mul/m=1,2/n=3,4"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTargetsNameRealPeers(t *testing.T) {
	entries := slices.Concat(means("avx512"), means("avx2"))
	for _, g := range slices.Concat(table("avx512"), table("avx2"), table("go")) {
		entries = append(entries, g.entries...)
	}
	for _, e := range entries {
		_, share := judge(e.targets, func(group string) float64 {
			for name := range strings.SplitSeq(group, "|") {
				if !slices.ContainsFunc(peers, func(p peer) bool { return p.among(name) }) {
					t.Errorf("%s: no peer is called %q", e.names, name)
				}
			}
			return 1
		})
		if math.IsInf(share, 0) {
			t.Errorf("%s: no number in %q", e.names, e.targets)
		}
	}
}

func TestVerdicts(t *testing.T) {
	ratios := map[string]float64{"a": 2, "b": 0.5, "absent": math.NaN()}
	for targets, want := range map[string]string{
		"a=2": "met", "a=2 b=1": "MISSED", "b=1_or_a=2": "met", "a=2 absent=1": "no figure", "absent=1_or_a=1": "met",
	} {
		if _, share := judge(targets, func(group string) float64 { return ratios[group] }); verdict(share) != want {
			t.Errorf("%s: got %s, want %s", targets, verdict(share), want)
		}
	}
}

func TestBadWorkloadsAreRefused(t *testing.T) {
	for _, name := range []string{"Mull/m=1", "Mul/m=1/n=1", "Mul/m=0/n=1/k=1", "Predict/net=3/act=relu/batch=1", "Lloyd/data=x/n=9/d=2/k=2"} {
		if _, err := newWork(name); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestWrongAndMissingPeersAreNamedAndSaved(t *testing.T) {
	giving := func(name string, answer float32, err error) peer {
		return peer{name: name, load: func(*work) (trial, error) {
			return trial{
				run:    func(calls int) (time.Duration, error) { return time.Duration(calls) * time.Microsecond, nil },
				answer: func() ([]float32, error) { return []float32{answer}, nil },
			}, err
		}}
	}
	w, err := newWork("Tanh/n=1")
	if err != nil {
		t.Fatal(err)
	}
	all := results(measure(w, []peer{
		giving("simdml", 1, nil), giving("vek", 1, nil), giving("gonum", 1.01, nil),
		giving("gomlx", float32(math.NaN()), nil), giving("jax", 1, errors.New("not installed")),
	}, result{workload: w.name, isa: "neon", started: "now"}))

	path := filepath.Join(t.TempDir(), "results.txt")
	if err := all.save(path); err != nil {
		t.Fatal(err)
	}
	loaded, err := loadResults(path)
	if err != nil || !reflect.DeepEqual(loaded, all) {
		t.Errorf("the results changed in the file; error %v", err)
	}
	var out strings.Builder
	standings{loaded, "neon"}.print(&out, []string{w.name}, false)
	for text, want := range map[string]bool{
		"vek 1µs": true, "vek: ": false, "gonum: " + wrongAnswer: true, "gomlx: " + wrongAnswer: true, "jax: not installed": true,
	} {
		if strings.Contains(out.String(), text) != want {
			t.Errorf("has %q: want %v in\n%s", text, want, &out)
		}
	}
}

func TestAnotherFileIsNotTakenForResults(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	if err := os.WriteFile(path, []byte("some notes\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := loadResults(path); err == nil {
		t.Error("it was accepted, and would be overwritten")
	}
}
