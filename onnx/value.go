package onnx

import (
	"encoding/binary"
	"math"
	"slices"
)

// value is a tensor of the ONNX graph: a constant, or what a step of the model computes for one row.
// Nobody changes a value once an operator has returned it.
type value struct {
	dataType dataType
	shape    []int // of one row's share of the tensor
	batch    batch

	// A constant has one of these.
	numbers   []float64
	rawFloats []byte // little-endian float32, still in the file's buffer
	strings   []string

	// Any other value is the columns of a node in importer.steps, in row-major order.
	computed bool
	step     int

	// These record how the value was made, so that a later operator can take a shortcut.
	whole     bool      // it was cast from integers
	truncates *value    // it is that, cast to an integer type
	choice    *choice   // it is the best class, or a map from each class to its score
	nanTest   *value    // it is IsNaN of that
	gridSteps []float64 // it is dequantised weights, with this scale for all units or for each
}

// batch says which axis runs over the rows, and how many rows the graph takes. A tensor [N, 3] has the
// shape [1, 3] and its batch on axis 0. Reshaped to [3·N, 1], it has the shape [3, 1] and the same batch.
// A tensor with no batch axis has the zero batch.
type batch struct{ axis, size int }

const anySize = -1 // of a batch

func (b batch) on(axis int) bool { return b.size != 0 && b.axis == axis }

// If a graph leaves the batch size N open, the Shape operator has no number to give for k·N. It gives
// a NaN instead, whose upper 32 bits are openSizeTag and whose lower 32 bits are k.
const openSizeTag = 0x7ffc_ba7c

// openSize stands for a multiple of the batch size.
func openSize(multiple int) float64 { return math.Float64frombits(openSizeTag<<32 | uint64(multiple)) }

// batchMultiple undoes openSize. For any other number it returns 0.
func batchMultiple(x float64) int {
	if bits := math.Float64bits(x); bits>>32 == openSizeTag {
		return saturate(float64(uint32(bits)))
	}
	return 0
}

// dims returns the shape as the graph sees it, with the batch size in it.
func (v *value) dims() []float64 {
	dims := generate(v.rank(), func(axis int) float64 { return float64(v.shape[axis]) })
	if v.batch.size == anySize {
		dims[v.batch.axis] = openSize(v.shape[v.batch.axis])
	} else if v.batch.size != 0 {
		dims[v.batch.axis] *= float64(v.batch.size)
	}
	return dims
}

// with returns a value of v's type and shape that a step computes.
func (v *value) with(step int) *value {
	return &value{dataType: v.dataType, shape: v.shape, batch: v.batch, computed: true, step: step}
}

func (v *value) reshaped(shape []int, b batch) *value {
	if b == v.batch && slices.Equal(shape, v.shape) {
		return v
	}
	out := *v
	out.shape, out.batch = shape, b
	out.size() // checks the shape
	return &out
}

// flat returns one row's elements as a vector.
func (v *value) flat() *value { return v.reshaped([]int{v.size()}, batch{}) }

// shapedLike returns v's elements in the shape of another value.
func (v *value) shapedLike(other *value) *value { return v.reshaped(other.shape, other.batch) }

// typed relabels v, whose elements must already suit the type.
func (v *value) typed(t dataType) *value {
	if v.dataType == typeString && t != typeString {
		refuse("it computes with text: leave the encoding of text columns out of the exported model")
	}
	out := *v
	out.dataType = t
	return &out
}

func (v *value) rank() int { return len(v.shape) }

func (v *value) size() int { return product(v.shape) }

// axis resolves an axis that may count from the end.
func (v *value) axis(axis int) int { return position(axis, v.rank()) }

// rowAxis resolves an axis that an operator works along, and refuses the batch axis.
func (v *value) rowAxis(axis int) int {
	if axis = v.axis(axis); v.batch.on(axis) {
		refuse("it works across the batch, so a row's result would depend on other rows: export a model that treats each row alone")
	}
	return axis
}

// batchFirst reports whether the rows of v lie one after another.
func (v *value) batchFirst() bool { return v.batch.size == 0 || product(v.shape[:v.batch.axis]) == 1 }

// at returns an element of a numeric constant.
func (v *value) at(i int) float64 {
	if v.rawFloats != nil {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(v.rawFloats[4*i:])))
	}
	return v.numbers[i]
}

func (v *value) requireNumbers() {
	if v.computed || v.dataType == typeString {
		refuse("it needs constant numbers, and is given text or something that depends on the input")
	}
}

func (v *value) floats() []float64 {
	v.requireNumbers()
	if v.rawFloats == nil {
		return v.numbers
	}
	return generate(v.size(), v.at)
}

// float32s returns a copy of a constant's numbers.
func (v *value) float32s() []float32 {
	v.requireNumbers()
	return v.copyTo(make([]float32, v.size()), 0)
}

// copyTo fills dst with a constant's numbers from start on, and returns it.
func (v *value) copyTo(dst []float32, start int) []float32 {
	if v.rawFloats == nil {
		for i := range dst {
			dst[i] = float32(v.numbers[start+i])
		}
		return dst
	}
	raw := v.rawFloats[4*start:]
	for i := range dst {
		dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i : 4*i+4]))
	}
	return dst
}

func (v *value) ints() []int { return mapped(v.floats(), saturate) }

// scalar returns the one number that fills a constant.
func (v *value) scalar() float64 {
	numbers := v.floats()
	if len(numbers) == 0 || !all(numbers, numbers[0]) {
		refuse("an operand of shape %v must be a single known number", v.shape)
	}
	return numbers[0]
}

// isConstant reports whether v is a constant that is filled with x.
func (v *value) isConstant(x float64) bool { return !v.computed && all(v.floats(), x) }

func (v *value) isFinite() bool {
	return !slices.ContainsFunc(v.floats(), func(x float64) bool { return !(math.Abs(x) <= math.MaxFloat32) })
}

func constant(t dataType, numbers []float64, shape ...int) *value {
	return &value{dataType: t, shape: shape, numbers: numbers}
}

// number returns a scalar that takes the type of whatever it is combined with.
func number(x float64) *value { return constant(untyped, []float64{x}) }

// counting returns the vector 0 to count−1.
func counting(count int) *value {
	return constant(typeInt64, generate(count, func(i int) float64 { return float64(i) }), count)
}

// saturate converts an index or size to an int, clamped so that the sum of two fits in 32 bits.
func saturate(x float64) int {
	if math.IsNaN(x) {
		refuse("an index or size depends on the batch size: export the model for a batch of one row")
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
