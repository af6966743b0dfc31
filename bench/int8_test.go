package bench

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
)

// BenchmarkInt8 times the networks of BenchmarkPredict with every layer quantised that gains from it.
func BenchmarkInt8(b *testing.B) {
	for _, n := range networks {
		if n.weights() < 5000 {
			continue
		}
		for _, rows := range []int{1, 16, 1024} {
			isatest.EachInt8(func(name string) {
				b.Run(fmt.Sprintf("%v/batch=%d/isa=%s", n, rows, strings.ReplaceAll(name, " ", "-")), func(b *testing.B) {
					x := random(max(rows, variedRows), n.widths[0], 1)
					model, _, err := n.build(b).Quantize(x, net.QuantizeOptions{MaxError: math.Inf(1)})
					if err != nil {
						b.Fatal(err)
					}
					dst := mat.New(rows, model.Outputs())
					b.ReportAllocs()
					for first := 0; b.Loop(); first = (first + rows) % x.Rows {
						model.PredictBatch(dst, x.Slice(first, first+rows, 0, x.Cols))
					}
					reportFlops(b, float64(rows)*n.weights())
				})
			})
		}
	}
}

func BenchmarkQuantize(b *testing.B) {
	model, sample := fashionNetwork.build(b), random(512, 784, 1)
	for b.Loop() {
		if _, _, err := model.Quantize(sample, net.QuantizeOptions{}); err != nil {
			b.Fatal(err)
		}
	}
}
