package cluster

import (
	"slices"
	"testing"

	"github.com/simdml/simdml/mat"
)

// The tiny group is no further out than the others, so it stands out only once they all have seeds.
func TestSeedingFindsEveryGroup(t *testing.T) {
	const rows, tiny = 60000, 3
	for _, cols := range []int{4, 40} {
		x := groups(rows, cols, 30, 1e-3)
		for i := range tiny {
			clear(x.Row(rows/2 + i))
		}
		for seed := range uint64(4 - 3*oneIf(testing.Short())) {
			if res := mustFit(t, x, Config{K: 31, Seed: seed, MaxIter: 1}); slices.Min(res.Sizes) != tiny || slices.Max(res.Sizes) != rows/30 {
				t.Errorf("with %d columns and seed %d the sizes are %v", cols, seed, res.Sizes)
			}
		}
	}
}

// Every cluster wants the same partner here, which must not make each merge a round of its own.
func TestSeedingAmongEquidistantRows(t *testing.T) {
	x := mat.New(150, 150)
	for i := range x.Rows {
		x.Row(i)[i] = 1
	}
	ctx := &countdown{t.Context(), 200}
	res, err := KMeans(ctx, x, Config{K: 100})
	if err != nil {
		t.Fatal(err)
	}
	mustBeExact(t, x, res)
}
