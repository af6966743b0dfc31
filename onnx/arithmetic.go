package onnx

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/step"
)

// What the element-wise operators do to constants.
var (
	functions = map[string]func(float64) float64{
		"Erf": math.Erf, "Exp": math.Exp, "Log": math.Log, "Sqrt": math.Sqrt, "Tanh": math.Tanh,
		"Reciprocal": func(x float64) float64 { return 1 / x },
		"Relu":       func(x float64) float64 { return max(x, 0) },
		"Sigmoid":    func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
		"Softplus":   func(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) },
	}
	operations = map[string]func(x, y float64) float64{
		"Min": math.Min, "Max": math.Max, "Pow": math.Pow,
		"Add":     func(x, y float64) float64 { return x + y },
		"Sub":     func(x, y float64) float64 { return x - y },
		"Mul":     func(x, y float64) float64 { return x * y },
		"Div":     func(x, y float64) float64 { return x / y },
		"Equal":   func(x, y float64) float64 { return truth(x == y) },
		"Greater": func(x, y float64) float64 { return truth(x > y) },
	}
)

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// arithmetic serves the operators of two operands, and Sum, Min and Max, which take any number.
func (n *node) arithmetic() *value {
	operator, y := n.operator, n.in(0)
	if operator == "Sum" {
		operator = "Add"
	} else if operator != "Min" && operator != "Max" {
		b := n.in(1)
		if n.setting("axis") != nil {
			b = b.alignedAt(y.axis(n.int("axis", 0)), y.rank())
		}
		return n.combine(operator, y, b)
	}
	for i := 1; i < len(n.inputs); i++ {
		y = n.combine(operator, y, n.in(i))
	}
	return y
}

func (n *node) neg() *value { return n.combine("Mul", n.in(0), number(-1)) }

// combine applies one of the operations to each pair of elements.
func (n *node) combine(operator string, a, b *value) *value {
	both := n.broadcast(a, b)
	a, b = both[0], both[1]
	switch {
	case a.link == nil && b.link == nil:
		return combineConstants(operator, a, b)
	case a.link != nil && b.link != nil:
		return n.join(operator, requireRows(a), requireRows(b))
	}
	x, c, constantFirst := a, b, a.link == nil
	if constantFirst {
		x, c = b, a
	}
	requireRows(x)
	switch numbers := c.floats(); {
	case operator == "Add":
		return n.shifted(x, numbers, 1)
	case operator == "Sub" && constantFirst:
		return n.combine("Mul", n.shifted(x, numbers, -1), number(-1))
	case operator == "Sub":
		return n.shifted(x, numbers, -1)
	case operator == "Mul":
		return n.scaled(x, numbers)
	case operator == "Div" && constantFirst:
		return n.scaled(x.with(n.unfinished("Reciprocal", x.link, nil)), numbers)
	case operator == "Div":
		return n.scaled(x, generate(len(numbers), func(j int) float64 { return 1 / numbers[j] }))
	case operator == "Min":
		return clipped(x, math.Inf(-1), c.scalar())
	case operator == "Max":
		return clipped(x, c.scalar(), math.Inf(1))
	case operator == "Greater" && !constantFirst:
		return x.with(n.unfinished("Greater", n.shifted(x, numbers, -1).link, nil)) // than zero
	case operator == "Pow" && !constantFirst && all(numbers, 2):
		return n.join("Mul", x, x)
	case operator == "Pow" && !constantFirst && all(numbers, 3):
		return n.join("Mul", n.join("Mul", x, x), x)
	}
	refuse("applying it to the input's values is %w", errUnsupported)
	return nil
}

func combineConstants(operator string, a, b *value) *value {
	x, y, operation := a.floats(), b.floats(), operations[operator]
	out := &value{dataType: a.dataType, shape: a.shape, batch: a.batch}
	if operator == "Equal" || operator == "Greater" {
		out.dataType = typeBool
	}
	out.numbers = generate(len(x), func(i int) float64 {
		keepsBatchSize := operator == "Mul" && (x[i] == 1 || y[i] == 1) || operator == "Div" && y[i] == 1
		surelyUnequal := operator == "Equal" && y[i] < 0 // no batch size is negative
		if !keepsBatchSize && !surelyUnequal {
			requireKnown(x[i], y[i])
		}
		return out.dataType.round(operation(x[i], y[i]))
	})
	return out
}

// requireKnown refuses the NaN that stands for an open batch size.
func requireKnown(numbers ...float64) {
	if slices.ContainsFunc(numbers, math.IsNaN) {
		refuse("it computes with the batch size, or with a constant that is NaN")
	}
}

// function applies one of the functions. On rows, most are only parts of a pattern.
func (n *node) function() *value {
	x := n.in(0)
	if l := x.link; l != nil {
		if n.operator == "Log" && l.is(step.Activate) && l.step.Activation.Func == step.Softmax {
			return activate(x.with(l.from), step.LogSoftmax, 0)
		}
		return x.with(n.unfinished(n.operator, n.data().link, nil))
	}
	requireKnown(x.floats()...)
	return x.mapped(x.dataType, functions[n.operator])
}

// mapped returns f of each element of a constant, as type t.
func (v *value) mapped(t dataType, f func(float64) float64) *value {
	v.requireNumbers()
	numbers := generate(v.size(), func(i int) float64 { return t.round(f(v.at(i))) })
	return constant(t, numbers).reshaped(v.shape, v.batch)
}

func (n *node) where() *value {
	three := n.broadcast(n.in(0), n.in(1), n.in(2))
	if condition := three[0].link; condition != nil {
		if !isGuardedSoftplus(condition, three[1].link, three[2].link) {
			refuse("choosing by the input's values is %w", errUnsupported)
		}
		return three[2]
	}
	condition, chosen, otherwise := three[0].floats(), slices.Clone(three[1].floats()), three[2].floats()
	requireKnown(condition...)
	for i := range chosen {
		if condition[i] == 0 {
			chosen[i] = otherwise[i]
		}
	}
	return constant(three[1].dataType, chosen).reshaped(three[1].shape, three[1].batch)
}

// shifted adds sign·numbers to the columns. What float32 cannot hold of a
// float64 goes into a second step, since x may cancel all the rest.
func (n *node) shifted(x *value, numbers []float64, sign float64) *value {
	unit := slices.Repeat([]float32{1}, n.spend(len(numbers)))
	high := generate(len(numbers), func(j int) float32 { return float32(sign * numbers[j]) })
	low := generate(len(numbers), func(j int) float32 { return float32(sign*numbers[j] - float64(high[j])) })
	x = x.then(step.Step{Kind: step.Affine, Shift: high, Scale: unit})
	if x.dataType == typeDouble && !all(low, 0) {
		x = x.then(step.Step{Kind: step.Affine, Shift: low, Scale: unit})
	}
	return x
}

func (n *node) scaled(x *value, numbers []float64) *value {
	if all(numbers, 1) {
		return x
	}
	return x.then(step.Step{Kind: step.Affine, Shift: make([]float32, n.spend(len(numbers))), Scale: narrow(numbers)})
}

// unfinished returns a link that only a later pattern can make steps of.
func (n *node) unfinished(operator string, from, other *link) *link {
	l := &link{operator: operator, from: from, other: other, input: from.input, width: from.width, unsupported: from.unsupported}
	what := "applying it to the input's values"
	if other != nil {
		what, l.unsupported = "joining two branches, as a skip connection or a gate does,", cmp.Or(l.unsupported, other.unsupported)
	}
	if l.unsupported == nil {
		l.unsupported = n.blame(fmt.Errorf("%s is %w outside SiLU, GELU and layer normalisation", what, errUnsupported))
	}
	return l
}

func requireOneInput(a, b *link) {
	if a.input != b.input {
		refuse("it needs both input %q and input %q, and a model takes one: join them before exporting", a.input.name, b.input.name)
	}
}

// reduce serves constants, and the mean of a row in a layer norm.
func (n *node) reduce() *value {
	x, axes := n.in(0), intsOr(n.operand(1, "axes"), nil)
	if len(axes) == 0 && n.int("noop_with_empty_axes", 0) == 0 {
		axes = sequence(x.rank())
	}
	y := x
	for _, axis := range axes {
		y = y.resized(x.rowAxis(axis), 1)
	}
	if x.link == nil {
		numbers, groups := x.floats(), make([][]float64, n.spend(y.size()))
		for i, group := range n.strided(x.shape, y.strides()) {
			groups[group] = append(groups[group], numbers[i])
		}
		results := generate(len(groups), func(i int) float64 { return x.dataType.round(reduction(n.operator, groups[i])) })
		y = constant(x.dataType, results).reshaped(y.shape, y.batch)
	} else if y = y.with(n.unfinished(n.operator, n.data().link, nil)); y.size() == 1 {
		y.link.width = 1
	} else {
		refuse("reducing part of a row is %w", errUnsupported)
	}
	if n.int("keepdims", 1) == 0 {
		return y.withoutAxes(axes)
	}
	return y
}

func reduction(operator string, numbers []float64) float64 {
	sum, squares, product := 0.0, 0.0, 1.0
	for _, x := range numbers {
		if operator != "ReduceProd" || x != 1 && product != 1 {
			requireKnown(x, product)
		}
		sum, squares, product = sum+x, squares+float64(x*x), product*x
	}
	switch operator {
	case "ReduceMean":
		return sum / float64(len(numbers))
	case "ReduceL2":
		return math.Sqrt(squares)
	}
	return product
}
