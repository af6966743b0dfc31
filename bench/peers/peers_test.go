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
	"unsafe"
)

func TestExpand(t *testing.T) {
	want := []string{"Mul/m=1/n=3", "Mul/m=1/n=4", "Mul/m=2/n=3", "Mul/m=2/n=4"}
	if got := expand("Mul/m=1,2/n=3,4"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTargetsNameRealPeers(t *testing.T) {
	var entries []entry
	for _, m := range slices.Concat(means("avx512"), means("avx2")) {
		entries = append(entries, entry{m.title, m.target})
	}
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
	for _, name := range []string{"Mull/m=1", "Mul/m=1/n=1", "Mul/m=0/n=1/k=1", "Predict/net=3/act=relu/batch=1", "Lloyd/data=x/n=9/d=2/k=2",
		"Int8/net=3-2-2/act=x/batch=1", "Graph/case=x/batch=1", "NearestN/d=2/k=9/batch=1", "Mul/m=1/n=1/k=1/offset=x"} {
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
	standings{all: loaded, isa: "neon"}.print(&out, []string{w.name}, false)
	for text, want := range map[string]bool{
		"vek 1 µs": true, "vek: ": false, "gonum: " + wrongAnswer: true, "gomlx: " + wrongAnswer: true, "jax: not installed": true,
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

func TestSimdmlRunsEveryKind(t *testing.T) {
	defer func(old time.Duration) { *roundTime = old }(*roundTime)
	*roundTime = time.Microsecond
	ours := slices.DeleteFunc(slices.Clone(peers), func(p peer) bool { return p.class > yardstick || p.among("peak|limit") })
	for _, name := range []string{
		"Mul/m=2/n=512/k=3/offset=1", "MulPacked/m=2/n=3/k=4", "Sigmoid/n=5", "SquaredDistance/d=3", "SquaredDistances/m=2/n=3/d=4",
		"Predict/net=3-4-2/act=tanh/batch=2", "Int8/net=64-64-8/act=relu/batch=2",
		"Fit/data=blobs/n=40/net=3-4-2/act=relu/batch=8", "FitRow/data=blobs/n=8/net=3-4-2/act=relu",
		"Lloyd/data=normal/n=50/d=2/k=3/workers=2", "Codebook/data=embeddings/n=50/d=4/k=3", "Refine/data=uniform/n=50/d=2/k=3",
		"NearestN/d=4/k=9/nearest=3/batch=1", "NearestN/d=4/k=9/nearest=3/batch=2",
	} {
		w, err := newWork(name)
		if err != nil {
			t.Fatal(err)
		}
		entrants := slices.DeleteFunc(slices.Clone(ours), func(p peer) bool { return !p.takesPart(w, "avx2") })
		for _, r := range measure(w, entrants, result{}) {
			if r.samples == nil || r.note != "" {
				t.Errorf("%s: %s has times %v and the note %q", name, r.peer, r.samples, r.note)
			}
		}
	}
}

func TestOffsetMovesEveryOperand(t *testing.T) {
	w, err := newWork("Mul/m=2/n=3/k=4/offset=3")
	if err != nil {
		t.Fatal(err)
	}
	dst, a, b := w.operands()
	for _, data := range [][]float32{dst.Data, a.Data, b.Data} {
		if past := uintptr(unsafe.Pointer(&data[0])) % 64; past != 12 {
			t.Errorf("an operand starts %d bytes past a cache line, want 12", past)
		}
	}
}

func TestInt8ErrorIsAShareOfTheRMS(t *testing.T) {
	w := &work{kind: "Int8", exact: []float32{3, 4}}
	if got := w.quality([]float32{3, 4.5}); math.Abs(got-0.1) > 1e-9 {
		t.Errorf("got %v, want 0.1", got)
	}
}

// halfAsFast has every peer take twice simdml's time on the whole table, but on AVX2 half of it.
func halfAsFast() (all results) {
	for isa, theirs := range map[string]float64{"avx512": 2000, "avx2": 500} {
		names, _ := listed(isa)
		for _, name := range names {
			for _, p := range peers {
				r := &result{workload: name, isa: isa, peer: p.name, samples: []float64{theirs}}
				if p.among("simdml|unbounded") {
					r.samples[0] = 1000
				}
				if kind, _, _ := strings.Cut(name, "/"); slices.Contains(strings.Fields(p.kinds), kind) {
					all = append(all, r)
				}
			}
		}
	}
	return all
}

func TestEveryTableAndPanelFindsItsFigures(t *testing.T) {
	s := standings{all: halfAsFast(), isa: "avx512"}
	for name, block := range blocks {
		if text := block(s); name != "versions" && (strings.Count(text, "\n") < 3 || strings.Contains(text, "| - |")) {
			t.Errorf("%s lacks rows or figures:\n%s", name, text)
		}
	}
	if err := s.chart(filepath.Join(t.TempDir(), "chart.png")); err != nil {
		t.Error(err)
	}
}

func TestDocsChangeOnlyBetweenMarkers(t *testing.T) {
	const marked = "before\n<!-- table nearest -->\nold\n<!-- end -->\nafter\n"
	s, path := standings{all: halfAsFast(), isa: "avx512"}, filepath.Join(t.TempDir(), "page.md")
	update := func(page string) (string, error) {
		err := errors.Join(os.WriteFile(path, []byte(page), 0o600), s.updateDocs(path))
		text, _ := os.ReadFile(path)
		return string(text), err
	}
	got, err := update(marked)
	want := strings.Replace(marked, "old\n", blocks["nearest"](s), 1)
	if err != nil || got != want || !strings.Contains(got, "| 1000 × 512, 1 | 1 µs | 2.00x | **0.50x** |\n") {
		t.Errorf("got error %v and\n%s", err, got)
	}
	for _, bad := range []string{"no markers\n", "<!-- table x -->\n<!-- end -->\n", "<!-- table int8 -->\nprose\n" + marked} {
		if got, err := update(bad); err == nil || got != bad {
			t.Errorf("%q became %q, with error %v", bad, got, err)
		}
	}
}
