package onnx

import (
	"fmt"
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
