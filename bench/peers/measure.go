package main

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"
)

// errNotItsJob keeps a peer out of a workload without a note.
var errNotItsJob = errors.New("not its job")

const wrongAnswer = "WRONG ANSWER"

// runner is a peer being timed.
type runner struct {
	trial
	*result
	spent time.Duration // by the clock
}

// measure times the entrants on w, a round of each in turn, and checks every
// answer against the exact one, or else the first.
// A peer that fails gets a note for a figure.
func measure(w *work, entrants []peer, label result) []*result {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(w.int("workers"))) // vek and gonum start goroutines
	var results []*result
	var runners []*runner
	reference, referee := w.exact, "float32"
	for _, p := range entrants {
		t, err := p.load(w)
		if t.close != nil {
			defer t.close()
		}
		if errors.Is(err, errNotItsJob) {
			continue
		}
		r := &runner{trial: t, result: new(label)}
		r.peer, r.note = p.name, t.caveat
		results = append(results, r.result)
		var answer []float32
		if err == nil {
			answer, err = r.warmUp()
		}
		r.quality = w.quality(answer)
		switch {
		case err != nil:
			r.note, r.samples = err.Error(), nil
			continue
		case t.answer == nil:
		case answer == nil:
			r.note = "gives labels or maps, so its work differs and its answer is unchecked"
		case reference == nil:
			reference, referee = answer, p.name
		default:
			if gap := difference(answer, reference); !(gap <= w.tolerance) {
				r.note = fmt.Sprintf("%s: starts with %v where %s has %v; off by %.2g, allowed %g",
					wrongAnswer, answer[0], referee, reference[0], gap, w.tolerance)
			}
		}
		runners = append(runners, r)
	}
	runtime.GC()
	for range *rounds {
		for _, r := range runners {
			if r.calls > 0 && len(r.samples) < *rounds && (r.spent < *limit || r.samples == nil) {
				r.round()
			}
		}
	}
	return results
}

// warmUp makes a first call, and returns the answer.
func (r *runner) warmUp() (answer []float32, err error) {
	r.calls = 1
	took, _, err := r.timed()
	if err == nil && r.answer != nil {
		answer, err = r.answer()
	}
	if r.spent >= *limit { // too slow to throw away, and too slow for cold caches to matter
		r.samples = append(r.samples, float64(took))
	}
	return slices.Clone(answer), err
}

// timed returns the time that the peer reports for its calls, and the time by the clock.
func (r *runner) timed() (took, clock time.Duration, err error) {
	start := time.Now()
	took, err = r.run(r.calls)
	clock = time.Since(start)
	r.spent += clock
	return took, clock, err
}

// round adds a sample. A try that ends too soon is made again with more calls,
// so that one stall cannot leave a peer with short, cold rounds from then on.
func (r *runner) round() {
	for {
		took, clock, err := r.timed()
		if err != nil {
			r.note, r.samples, r.calls = err.Error(), nil, 0
			return
		}
		length := max(took, clock, 1)
		if length >= *roundTime/2 {
			r.samples = append(r.samples, float64(took)/float64(r.calls))
			return
		}
		r.calls = int(float64(r.calls) * min(16, float64(*roundTime)/float64(length)))
	}
}

// difference returns the largest gap between got and want, relative to the
// largest element of want. It is NaN or infinite if they cannot be compared.
func difference(got, want []float32) float64 {
	if len(got) != len(want) {
		return math.Inf(1)
	}
	gap, size := 0.0, math.SmallestNonzeroFloat32
	for i := range want {
		gap = max(gap, math.Abs(float64(got[i])-float64(want[i])))
		size = max(size, math.Abs(float64(want[i])))
	}
	return gap / size
}
