package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/simdml/simdml/mat"
)

// The sets are those of P. Fränti and S. Sieranoja, 2018; birch1 is from Zhang et al., 1997.
func TestBenchmarkSets(t *testing.T) {
	corpus := os.Getenv("SIMDML_CORPUS")
	if corpus == "" || testing.Short() {
		t.Skip("needs SIMDML_CORPUS, and no -short")
	}
	for _, set := range []struct {
		name string
		k    int
		best float64 // the lowest inertia known
	}{
		{"s1", 15, 8.9177e12},
		{"s3", 15, 1.6890e13},
		{"a3", 50, 2.8937e10},
		{"unbalance", 8, 2.1449e11},
		{"birch1", 100, 9.2773e13},
	} {
		if set.k == 100 && mat.ISA() == "go" {
			continue // it would take a minute
		}
		text, err := os.ReadFile(filepath.Join(corpus, "data", "sipu_"+set.name+".data"))
		if err != nil {
			t.Fatal(err)
		}
		fields := strings.Fields(string(text))
		x := mat.New(len(fields)/2, 2)
		for i, field := range fields {
			if _, err := fmt.Sscan(field, &x.Data[i]); err != nil {
				t.Fatal(err)
			}
		}
		found, mean := 0, 0.0
		for seed := range uint64(30) {
			mean += mustFit(t, x, Config{K: set.k, Seed: seed}).Inertia / set.best / 30
			found += oneIf(seed < 10 && mustFit(t, x, Config{K: set.k, Seed: seed, Refine: true}).Inertia < 1.005*set.best)
		}
		if t.Logf("%s: mean %.3f, refined %d of 10", set.name, mean, found); found < 9 || mean > 1.03 {
			t.Fail()
		}
	}
}
