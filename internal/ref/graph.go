package ref

import (
	"fmt"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/graph"
)

// PredictGraph runs one row through a graph in float64. Its only error is for a bad index.
func PredictGraph(g *graph.Graph, row []float32) (outputs []float64, err error) {
	values := make([][]float64, len(g.Nodes))
	for i := range g.Nodes {
		n := &g.Nodes[i]
		var in [][]float64
		for _, from := range n.In {
			in = append(in, values[from])
		}
		switch n.Op {
		case graph.Input:
			values[i], row = convert[float64](row[:n.Width]), row[n.Width:]
		case graph.Constant:
			values[i] = convert[float64](n.Values)
		case graph.Concat:
			values[i] = slices.Concat(in...)
		case graph.Lookup:
			if values[i], err = lookup(n, in[0]); err != nil {
				return nil, err
			}
		default:
			values[i] = compute(n, in)
		}
	}
	for _, o := range g.Outputs {
		outputs = append(outputs, values[o.Node]...)
	}
	return outputs, nil
}

func convert[To, From float32 | float64](values []From) []To {
	converted := make([]To, len(values))
	for i, v := range values {
		converted[i] = To(v)
	}
	return converted
}

func lookup(n *graph.Node, indices []float64) (y []float64, err error) {
	rows := len(n.Values) / n.TableWidth
	for _, index := range indices {
		if index != math.Floor(index) || index < -float64(rows) || index >= float64(rows) {
			return nil, fmt.Errorf("%s: no row %v among %d", n.Name, index, rows)
		}
		y = append(y, convert[float64](n.Values[(int(index)+rows)%rows*n.TableWidth:][:n.TableWidth])...)
	}
	return y, nil
}

func compute(n *graph.Node, in [][]float64) []float64 {
	x, y := in[0], make([]float64, n.Width)
	each := func(f func(j int) float64) []float64 {
		for j := range y {
			y[j] = f(j)
		}
		return y
	}
	switch n.Op {
	case graph.Dense:
		y = convert[float64](n.Bias)
		for i, v := range x {
			for j, w := range n.Weights[i*len(y):][:len(y)] {
				y[j] += v * float64(w)
			}
		}
		return y
	case graph.Int8Dense:
		return convert[float64](Int8Dense(n.Int8, convert[float32](x)))
	case graph.Activate:
		copy(y, x)
		ActivateRow(n.Activation, n.Alpha, y)
		return y
	case graph.Affine:
		return each(func(j int) float64 { return (x[j] + float64(n.Shift[j])) * float64(n.Scale[j]) })
	case graph.Clip:
		return each(func(j int) float64 { return min(max(x[j], float64(n.Low[j])), float64(n.High[j])) })
	case graph.Round:
		return each(func(j int) float64 { return math.RoundToEven(x[j]) })
	case graph.Pick:
		return each(func(j int) float64 { return x[n.Columns[j]] })
	case graph.LayerNorm:
		mean := sum(x, func(v float64) float64 { return v }) / float64(len(x))
		variance := sum(x, func(v float64) float64 { return (v - mean) * (v - mean) }) / float64(len(x))
		spread := math.Sqrt(variance + float64(n.Epsilon))
		return each(func(j int) float64 { return (x[j]-mean)/spread*float64(n.Scale[j]) + float64(n.Bias[j]) })
	case graph.L1Norm, graph.L2Norm, graph.MaxNorm:
		divisor := max(norm(n.Op, x), float64(n.Epsilon), math.SmallestNonzeroFloat64)
		return each(func(j int) float64 { return x[j] / divisor })
	case graph.RowSum:
		return []float64{sum(x, func(v float64) float64 { return v })}
	case graph.RowMax:
		return []float64{slices.Max(x)}
	case graph.ArgMax:
		if best := slices.Index(x, slices.Max(x)); best >= 0 {
			return []float64{float64(best)}
		}
		return []float64{math.NaN()}
	}
	return each(func(j int) float64 { return combine(n.Op, x[j], in[1][j]) })
}

func sum(x []float64, term func(float64) float64) (total float64) {
	for _, v := range x {
		total += term(v)
	}
	return total
}

func norm(op graph.Op, x []float64) (result float64) {
	switch op {
	case graph.L1Norm:
		return sum(x, math.Abs)
	case graph.L2Norm:
		return math.Sqrt(sum(x, func(v float64) float64 { return v * v }))
	}
	return max(slices.Max(x), -slices.Min(x))
}

func combine(op graph.Op, x, y float64) float64 {
	choose := func(condition bool, yes, no float64) float64 {
		if condition {
			return yes
		}
		return no
	}
	switch {
	case op == graph.FillMissing:
		return choose(math.IsNaN(x), y, x)
	case op == graph.Mask && y == 0:
		return 0
	case op == graph.PRelu && x >= 0:
		return x
	case math.IsNaN(x) || math.IsNaN(y):
		return math.NaN()
	}
	switch op {
	case graph.Add:
		return x + y
	case graph.Sub:
		return x - y
	case graph.Mul, graph.PRelu:
		return x * y
	case graph.Div:
		return x / (y + 0) // -0 counts as +0
	case graph.Min:
		return min(x, y)
	case graph.Max:
		return max(x, y)
	case graph.Greater:
		return choose(x > y, 1, 0)
	case graph.GreaterOrEqual:
		return choose(x >= y, 1, 0)
	case graph.Equal:
		return choose(x == y, 1, 0)
	case graph.Mask:
		return x
	}
	panic("ref: no reference for the operation " + op.String())
}
