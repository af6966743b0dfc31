package onnx

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/step"
)

// value is a tensor of the graph: a constant, or the result of a chain of
// steps on one row. Nobody changes a value once an operator has returned it.
type value struct {
	dataType dataType
	shape    []int // of one row: the batch axis has size 1 here
	batch    batch

	// A constant has one of these. A NaN among the numbers stands for the
	// batch size, where the graph leaves that open.
	numbers   []float64
	rawFloats []byte // little-endian float32, still in the file's buffer
	strings   []string

	// Any other value has a link. With classes, the link gives their scores
	// and the value is the best class or a map from each class to its score.
	link    *link
	classes *value

	// runTogether says that the graph has laid the rows of a batch end to end,
	// as scikit-learn's regressors do last of all. The shape is that from before.
	runTogether bool
}

// batch says which axis runs over the rows. The zero batch says that none does.
type batch struct{ axis, size int }

const anySize = -1 // of a batch

func (b batch) on(axis int) bool { return b.size != 0 && b.axis == axis }

// link is the last step of a chain. Chains that branch share their start.
type link struct {
	from  *link // nil at the input
	input *input
	step  step.Step
	width int

	// A link with an operator is not a step. Unless a pattern takes it in, it
	// and all that follow it are unsupported.
	operator    string
	other       *link // the second operand
	unsupported error
}

// input is a graph input.
type input struct {
	name       string
	batchFirst bool
}

func (l *link) then(s step.Step) *link {
	return &link{from: l, input: l.input, step: s, width: s.Outputs(l.width), unsupported: l.unsupported}
}

func (l *link) is(kind step.Kind) bool {
	return l.from != nil && l.operator == "" && l.step.Kind == kind
}

// with returns a value of v's shape that l computes.
func (v *value) with(l *link) *value {
	return &value{dataType: v.dataType, shape: v.shape, batch: v.batch, link: l}
}

func (v *value) then(s step.Step) *value { return v.with(v.link.then(s)) }

func (v *value) reshaped(shape []int, b batch) *value {
	out := *v
	out.shape, out.batch = shape, b
	out.size() // checks the shape
	return &out
}

func (v *value) rank() int { return len(v.shape) }

func (v *value) size() int { return product(v.shape) }

// axis resolves an axis that may count from the end.
func (v *value) axis(axis int) int { return position(axis, v.rank()) }

// rowAxis is axis for operators that would mix rows along the batch axis.
func (v *value) rowAxis(axis int) int {
	if axis = v.axis(axis); v.batch.on(axis) {
		refuse("it works across the batch, so a row's result would depend on other rows")
	}
	return axis
}

// requireWholeRow refuses unless the axes from first to last hold all of one row.
func (v *value) requireWholeRow(first, last int) {
	first, last = v.axis(first), v.axis(last)
	for axis := first; axis <= last; axis++ {
		v.rowAxis(axis)
	}
	if product(v.shape[first:last+1]) != v.size() {
		refuse("it works on parts of a row of shape %v, and only whole rows are supported", v.shape)
	}
}

// at returns an element of a numeric constant.
func (v *value) at(i int) float64 {
	if v.rawFloats != nil {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(v.rawFloats[4*i:])))
	}
	return v.numbers[i]
}

func (v *value) requireNumbers() {
	if v.link != nil || v.dataType == typeString {
		refuse("an operand that must be constant numbers is text or depends on the input")
	}
}

func (v *value) floats() []float64 {
	v.requireNumbers()
	if v.rawFloats == nil {
		return v.numbers
	}
	return generate(v.size(), v.at)
}

func (v *value) ints() []int {
	numbers := v.floats()
	return generate(len(numbers), func(i int) int { return saturate(numbers[i]) })
}

// scalar returns the one number that fills a constant.
func (v *value) scalar() float64 {
	numbers := v.floats()
	if len(numbers) == 0 || !all(numbers, numbers[0]) {
		refuse("an operand of shape %v must be a single known number", v.shape)
	}
	return numbers[0]
}

func constant(t dataType, numbers []float64, shape ...int) *value {
	return &value{dataType: t, shape: shape, numbers: numbers}
}

func number(x float64) *value { return constant(typeDouble, []float64{x}) }

// saturate converts to an int that is safe to add to another on any CPU.
func saturate(x float64) int {
	if math.IsNaN(x) {
		refuse("an index or size depends on the batch size")
	}
	return int(min(max(x, -maxElements-1), maxElements+1))
}

// position resolves an index that may count from the end.
func position(index, count int) int {
	if index < -count || index >= count {
		refuse("index or axis %d is out of range for %d", index, count)
	}
	return (index + count) % count
}

// product returns the number of elements in a shape, which it checks.
func product(shape []int) int {
	if len(shape) > maxRank {
		refuse("a tensor has more than %d axes", maxRank)
	}
	count := int64(1)
	for _, size := range shape {
		if count *= int64(max(size, 1)); size < 0 || count > maxElements {
			refuse("a tensor's shape is negative or has more than %d elements", maxElements)
		}
	}
	if slices.Contains(shape, 0) {
		return 0
	}
	return int(count)
}
