package onnx

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A sample is a tensor of shape [batch, rows, columns] in a random graph, with one item of it in float64.
type sample struct {
	name  string
	cells [][]float64
}

func grid(rows, columns int, cell func(i, j int) float64) [][]float64 {
	return generate(rows, func(i int) []float64 { return generate(columns, func(j int) float64 { return cell(i, j) }) })
}

// at broadcasts.
func (s sample) at(i, j int) float64 { return s.cells[i%len(s.cells)][j%len(s.cells[0])] }

// randomText writes a graph for assemble, and works out each of its tensors by the definitions.
type randomText struct {
	*rand.Rand
	statements []string
}

func (r *randomText) node(cells [][]float64, words ...string) sample {
	name := fmt.Sprint("t", len(r.statements))
	r.statements = append(r.statements, name+" "+strings.Join(words, " "))
	return sample{name, cells}
}

func (r *randomText) constant(rows, columns int) sample {
	cells := grid(rows, columns, func(int, int) float64 { return float64(r.IntN(33)-16) / 16 })
	return sample{fmt.Sprintf("%dx%d:%s", rows, columns, strings.ReplaceAll(strings.Trim(fmt.Sprint(slices.Concat(cells...)), "[]"), " ", ",")), cells}
}

func (r *randomText) product(a, b sample) sample {
	return r.node(grid(len(a.cells), len(b.cells[0]), func(i, j int) (sum float64) {
		for k, v := range a.cells[i] {
			sum += v * b.cells[k][j]
		}
		return sum
	}), "MatMul", a.name, b.name)
}

func (r *randomText) transposed(x sample) sample {
	return r.node(grid(len(x.cells[0]), len(x.cells), func(i, j int) float64 { return x.cells[j][i] }), "Transpose", x.name, "perm=0,2,1")
}

// next applies a random operator to x, and perhaps to an earlier tensor too.
func (r *randomText) next(x, other sample) sample {
	rows, columns := len(x.cells), len(x.cells[0])
	fits := func(a, b int) bool { return a == b || b == 1 }
	if r.IntN(3) == 0 || !fits(rows, len(other.cells)) || !fits(columns, len(other.cells[0])) {
		other = r.constant([]int{1, rows}[r.IntN(2)], []int{1, columns}[r.IntN(2)])
	}
	each := func(f func(x, y float64) float64, words ...string) sample {
		return r.node(grid(rows, columns, func(i, j int) float64 { return f(x.cells[i][j], other.at(i, j)) }), words...)
	}
	sumOf := func(i int, f func(float64) float64) (sum float64) {
		for _, v := range x.cells[i] {
			sum += f(v)
		}
		return sum
	}
	switch r.IntN(15) {
	case 0:
		return r.transposed(x)
	case 1:
		return r.product(x, r.constant(columns, 1+r.IntN(5)))
	case 2:
		return r.product(r.constant(1+r.IntN(3), rows), x)
	case 3:
		return r.product(each(func(x, _ float64) float64 { return math.Tanh(x) }, "Tanh", x.name), r.transposed(x))
	case 4:
		return each(func(x, y float64) float64 { return x + y }, "Add", other.name, x.name)
	case 5:
		return each(func(x, y float64) float64 { return y - x }, "Sub", other.name, x.name)
	case 6:
		return each(func(x, y float64) float64 { return x * y }, "Mul", x.name, other.name)
	case 7:
		return each(math.Max, "Max", other.name, x.name)
	case 8:
		return each(func(x, y float64) float64 { return max(x, 0) + y*min(x, 0) }, "PRelu", x.name, other.name)
	case 9:
		return each(func(x, _ float64) float64 { return 1 / (1 + math.Exp(-x)) }, "Sigmoid", x.name)
	case 10:
		return r.node(grid(rows, columns, func(i, j int) float64 { return math.Exp(x.cells[i][j]) / sumOf(i, math.Exp) }), "Softmax", x.name)
	case 11:
		return r.node(grid(rows, 1, func(i, _ int) float64 { return sumOf(i, math.Abs) }), "ReduceL1", x.name, "i1:2")
	case 12:
		a, b := r.IntN(columns), r.IntN(columns)
		return r.node(grid(rows, 2, func(i, j int) float64 { return x.cells[i][[]int{a, b}[j]] }), "Gather", x.name, fmt.Sprintf("i2:%d,%d", a, b-columns), "axis=2")
	case 13:
		flat := slices.Concat(x.cells...)
		return r.node(slices.Collect(slices.Chunk(flat, rows)), "Reshape", x.name, fmt.Sprintf("i3:-1,%d,%d", columns, rows))
	}
	scaled := each(func(x, y float64) float64 { return x * y }, "Mul", other.name, x.name)
	return r.node(slices.Concat(scaled.cells, x.cells), "Concat", scaled.name, x.name, "axis=1")
}

// Nearly all of these nodes make no sense. Each must be refused, or give a model that runs and saves.
func TestOperatorsSurviveNonsense(t *testing.T) {
	const prelude = "input x N,3; input k iN,1; input c 1,2,3; input s 2,1,3; shape Shape x; best ArgMax x axis=1; flat Reshape c i1:-1;" +
		"none Slice x i1:0 i1:0 i1:1; rows ConstantOfShape shape; merged Reshape x i2:-1,1; one Gather flat i:0;"
	operands := strings.Fields(`x x x x k c c s shape best flat none rows merged one _ 0 1 -1 2 0.5 NaN Inf 1e30 i:0 i:1 i:3 i:-1 i1:0 i1:1 i1:-1 i1:2
		i2:1,3 i2:0,1 i2:-1,3 i3:1,2,1 i1x1:0 i1x2:0,1 i0: 0: 0x3: 3x0: 1:2 2:1,2 3:1,2,3 d3:1,2,3 1x3:1,2,3 3x1:1,2,3 3x2:1,2,3,4,5,6 q:1 u:3 q3x1:1,2,3
		u1x2:7,9 s2:a,b s:a s0: 1x1x3:1,2,3 1x1x1:1 1x3x1:1,2,3 1x4x1:1,2,3,4 1x3x3:1,2,3,4,5,6,7,8,9 1x2:1,2 1x6:1,2,3,4,5,6 i:1000000000`)
	settings := strings.Fields("0 1 1 -1 2 3 4 7 8 9 22 -3 1000000000 0.5 1, 0,1 1,0 0,2,1 1.0,2.0,3.0 1.0,2.0,3.0,4.0,5.0,6.0 a,b L2 LOGISTIC SOFTMAX Relu,")
	r, rounds := rand.New(rand.NewPCG(1, 9)), 100
	if testing.Short() {
		rounds = 10
	}
	for _, name := range slices.Sorted(maps.Keys(operators)) {
		op := operators[name]
		if i := strings.LastIndex(name, "."); i >= 0 {
			name = strings.Replace(name[:i], "ai.onnx.", "", 1) + "/" + name[i+1:]
		}
		for range rounds {
			words := []string{[]string{"y", "y", "z,y", "y,z,w"}[r.IntN(4)], name}
			for range max(r.IntN(min(op.maxInputs, 12)+1), r.IntN(min(op.maxInputs, 3)+1)) {
				words = append(words, operands[r.IntN(len(operands))])
			}
			for _, attribute := range strings.Fields(op.attributes) {
				if r.IntN(3) == 0 {
					words = append(words, attribute+"="+settings[r.IntN(len(settings))])
				}
			}
			func() {
				defer func() {
					if cause := recover(); cause != nil {
						t.Errorf("%s: %v", words, cause)
					}
				}()
				if model, err := LoadBytes(assemble(prelude + strings.Join(words, " "))); err == nil {
					checkRoundTrip(t, model)
				}
			}()
		}
	}
}

func TestRandomFiles(t *testing.T) {
	for seed := range uint64(500) {
		r := randomText{Rand: rand.New(rand.NewPCG(seed, 0))}
		tensors := []sample{{"x", r.constant(1+r.IntN(3), 1+r.IntN(4)).cells}}
		r.statements = []string{fmt.Sprintf("input x %s,%d,%d", []string{"N", "1", "7"}[seed%3], len(tensors[0].cells), len(tensors[0].cells[0]))}
		for range 2 + r.IntN(10) {
			tensors = append(tensors, r.next(tensors[max(len(tensors)-1-r.IntN(2), 0)], tensors[r.IntN(len(tensors))]))
		}
		last, middle := tensors[len(tensors)-1], tensors[r.IntN(len(tensors)-1)]
		text := strings.Join(r.statements, "; ") + "; output " + last.name + " " + middle.name
		model, err := LoadBytes(assemble(text), Output(last.name, middle.name))
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		checkRow(t, model, narrow(slices.Concat(tensors[0].cells...)), narrow(slices.Concat(slices.Concat(last.cells, middle.cells)...)))
		if t.Failed() {
			t.Fatal(text)
		}
	}
}
