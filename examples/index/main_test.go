package main

import "testing"

func TestRecallGrowsWithTheProbes(t *testing.T) {
	x := embeddings(4020, 64)
	ix, err := build(x.Slice(0, 4000, 0, x.Cols), 32)
	if err != nil {
		t.Fatal(err)
	}
	last := 0.0
	for _, probes := range []int{1, 8, 32} {
		recall, err := ix.recall(x.Slice(4000, x.Rows, 0, x.Cols), probes)
		if err != nil || recall <= last || recall < float64(probes)/32 {
			t.Errorf("%d probes give a recall of %v after %v: %v", probes, recall, last, err)
		}
		last = recall
	}
}
