package bench

import (
	"fmt"
	"testing"

	"github.com/simdml/simdml/act"
)

// Each entry takes dst, a gradient and an input, and uses those that it needs.
var activations = []struct {
	name string
	run  func(dst, grad, x []float32)
}{
	{"Sigmoid", forward(act.Sigmoid)},
	{"Tanh", forward(act.Tanh)},
	{"Exp", forward(act.Exp)},
	{"ReLU", forward(act.ReLU)},
	{"LeakyReLU", func(dst, _, x []float32) { act.LeakyReLU(dst, x, 0.1) }},
	{"ELU", func(dst, _, x []float32) { act.ELU(dst, x, 1) }},
	{"SiLU", forward(act.SiLU)},
	{"GELU", forward(act.GELU)},
	{"GELUTanh", forward(act.GELUTanh)},
	{"Softplus", forward(act.Softplus)},
	{"Mish", forward(act.Mish)},
	{"HardSwish", forward(act.HardSwish)},
	{"Softmax", forward(act.Softmax)},
	{"LogSoftmax", forward(act.LogSoftmax)},
	{"SoftmaxRows", func(dst, _, x []float32) { act.SoftmaxRows(dst, x, 8) }},
	{"LogSoftmaxRows", func(dst, _, x []float32) { act.LogSoftmaxRows(dst, x, 8) }},
	{"SigmoidGrad", act.SigmoidGrad},
	{"TanhGrad", act.TanhGrad},
	{"ExpGrad", act.ExpGrad},
	{"ReLUGrad", act.ReLUGrad},
	{"LeakyReLUGrad", func(dst, grad, x []float32) { act.LeakyReLUGrad(dst, grad, x, 0.1) }},
	{"ELUGrad", func(dst, grad, x []float32) { act.ELUGrad(dst, grad, x, 1) }},
	{"SiLUGrad", act.SiLUGrad},
	{"GELUGrad", act.GELUGrad},
	{"GELUTanhGrad", act.GELUTanhGrad},
	{"SoftplusGrad", act.SoftplusGrad},
	{"MishGrad", act.MishGrad},
	{"HardSwishGrad", act.HardSwishGrad},
	{"SoftmaxGrad", func(dst, grad, y []float32) { act.SoftmaxGrad(dst, grad, y, 8) }},
	{"LogSoftmaxGrad", func(dst, grad, y []float32) { act.LogSoftmaxGrad(dst, grad, y, 8) }},
}

func forward(f func(dst, src []float32)) func(dst, grad, x []float32) {
	return func(dst, _, x []float32) { f(dst, x) }
}

func BenchmarkActivation(b *testing.B) {
	for _, a := range activations {
		for _, n := range []int{24, 4096} {
			eachISA(b, fmt.Sprintf("func=%s/n=%d", a.name, n), func(b *testing.B) {
				dst, grad, x := random(1, n, 1).Data, random(1, n, 1).Data, random(1, n, 8).Data
				for b.Loop() {
					a.run(dst, grad, x)
				}
				reportEach(b, n, "element")
			})
		}
	}
}
