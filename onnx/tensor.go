package onnx

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/simdml/simdml/internal/float16"
)

// dataType is a TensorProto.DataType.
type dataType int

const (
	untyped dataType = iota // of a number in one of this package's own formulas
	typeFloat
	typeUint8
	typeInt8
	typeUint16
	typeInt16
	typeInt32
	typeInt64
	typeString
	typeBool
	typeFloat16
	typeDouble
	typeUint32
	typeUint64
	typeBfloat16 dataType = 16
	typeUint4    dataType = 21
	typeInt4     dataType = 22
)

// encoding says how a tensor stores numbers: as raw data of size bytes each, or in a field.
type encoding struct {
	size   int
	field  protowire.Number
	wire   protowire.Type
	decode func(bits uint64) float64
}

var encodings = map[dataType]encoding{
	typeFloat:    {4, tensorFloats, protowire.Fixed32Type, decodeFloat},
	typeDouble:   {8, tensorDoubles, protowire.Fixed64Type, math.Float64frombits},
	typeFloat16:  {2, tensorInt32s, protowire.VarintType, float16.Decode},
	typeBfloat16: {2, tensorInt32s, protowire.VarintType, func(bits uint64) float64 { return decodeFloat(bits << 16) }},
	typeBool:     {1, tensorInt32s, protowire.VarintType, decodeInteger[uint8]},
	typeUint8:    {1, tensorInt32s, protowire.VarintType, decodeInteger[uint8]},
	typeInt8:     {1, tensorInt32s, protowire.VarintType, decodeInteger[int8]},
	typeUint16:   {2, tensorInt32s, protowire.VarintType, decodeInteger[uint16]},
	typeInt16:    {2, tensorInt32s, protowire.VarintType, decodeInteger[int16]},
	typeInt32:    {4, tensorInt32s, protowire.VarintType, decodeInteger[int32]},
	typeUint32:   {4, tensorUint64s, protowire.VarintType, decodeInteger[uint32]},
	typeInt64:    {8, tensorInt64s, protowire.VarintType, decodeInteger[int64]},
	typeUint64:   {8, tensorUint64s, protowire.VarintType, decodeInteger[uint64]},
}

func decodeInteger[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](bits uint64) float64 {
	return float64(T(bits))
}

func decodeFloat(bits uint64) float64 { return float64(math.Float32frombits(uint32(bits))) }

func (t dataType) isFloat() bool {
	return t == typeFloat || t == typeDouble || t == typeFloat16 || t == typeBfloat16
}

// round returns x as type t holds it. NaN stays, since it may be the batch size.
func (t dataType) round(x float64) float64 {
	toBits := func(bits, leastExponent int) float64 {
		_, exponent := math.Frexp(x)
		unit := math.Ldexp(1, max(exponent, leastExponent)-bits)
		return math.RoundToEven(x/unit) * unit
	}
	switch {
	case math.IsNaN(x) || t == typeDouble || t == untyped:
		return x
	case t == typeFloat:
		return float64(float32(x))
	case t == typeFloat16 && math.Abs(x) >= 65520:
		return x * math.Inf(1)
	case t == typeFloat16:
		return toBits(11, -13)
	case t == typeBfloat16:
		return toBits(8, -125)
	case t == typeBool:
		return truth(x != 0)
	case t == typeInt64 || t == typeInt4 || t == typeUint4:
		return math.Trunc(x)
	}
	return encodings[t].decode(uint64(int64(x)))
}

// tensor decodes a TensorProto.
func (m *importer) tensor(proto message) *value {
	v := &value{dataType: dataType(proto.integer(tensorType))}
	for bits := range proto.scalars(tensorDims, protowire.VarintType) {
		v.shape = append(v.shape, saturate(float64(int64(bits))))
		v.size() // stops at too many axes
	}
	count := v.size()
	e, numeric := encodings[v.dataType]
	isPacked := v.dataType == typeUint4 || v.dataType == typeInt4 // two to a byte
	if isPacked {
		e, numeric, count = encodings[typeUint8], true, (count+1)/2
	}
	raw := proto.child(tensorRaw)
	for wire, encoded := range proto.fields(tensorFloats) {
		if wire == protowire.BytesType && v.dataType == typeFloat && len(contents(wire, encoded))/4 == count {
			raw = contents(wire, encoded) // a packed list of floats has the same bytes as raw data
		}
	}
	switch {
	case v.dataType == typeString:
		v.strings = proto.texts(tensorStrings)
	case !numeric:
		refuse("data type %d is not supported: export in float32, or quantise to 8-bit integers", v.dataType)
	case proto.integer(tensorLocation) != 0:
		raw = m.readExternal(proto.entries(tensorExternal), count, e.size)
	case len(raw) == 0:
		v.numbers = e.decodeField(proto, e.field, count)
	}
	if numeric && len(raw) > 0 {
		if int64(len(raw)) != int64(count)*int64(e.size) {
			refuse("%d bytes do not fit shape %v", len(raw), v.shape)
		}
		if v.dataType == typeFloat {
			v.rawFloats = raw
			return v
		}
		v.numbers = e.decodeRaw(raw)
	}
	if have := len(v.numbers) + len(v.strings); have != count {
		refuse("%d values do not fit shape %v", have, v.shape)
	}
	if bytes := v.numbers; isPacked {
		v.numbers = generate(v.size(), func(i int) float64 {
			nibble := uint8(bytes[i/2]) >> (i % 2 * 4) << 4 // at the top, so that shifting down extends the sign
			if v.dataType == typeInt4 {
				return float64(int8(nibble) >> 4)
			}
			return float64(nibble >> 4)
		})
	}
	return v
}

// decodeField reads the numbers of a repeated field. It makes room for no more than m can hold.
func (e encoding) decodeField(m message, field protowire.Number, expected int) []float64 {
	numbers := make([]float64, 0, min(expected, len(m)))
	for bits := range m.scalars(field, e.wire) {
		numbers = append(numbers, e.decode(bits))
	}
	return numbers
}

func (e encoding) decodeRaw(raw []byte) []float64 {
	numbers := make([]float64, len(raw)/e.size)
	for i := range numbers {
		var bits uint64
		for j, b := range raw[i*e.size:][:e.size] {
			bits |= uint64(b) << (8 * j)
		}
		numbers[i] = e.decode(bits)
	}
	return numbers
}

// attribute decodes an AttributeProto as a constant.
func (m *importer) attribute(proto message) *value {
	field := protowire.Number(proto.integer(attributeType) + 1)
	for f := protowire.Number(attributeFloat); field == 1 && f <= attributeStrings; f++ {
		for range proto.fields(f) { // the oldest files leave the type out
			field = f
		}
	}
	v := &value{}
	switch field {
	case attributeTensor:
		return m.tensor(proto.child(field))
	case attributeFloat, attributeFloats:
		v.dataType, v.numbers = typeFloat, encodings[typeFloat].decodeField(proto, field, 1)
	case attributeInt, attributeInts:
		v.dataType, v.numbers = typeInt64, encodings[typeInt64].decodeField(proto, field, 1)
	case attributeString, attributeStrings:
		v.dataType, v.strings = typeString, proto.texts(field)
	default:
		refuse("attribute %q is of a type that is not supported", proto.text(attributeName))
	}
	switch count := len(v.numbers) + len(v.strings); {
	case field >= attributeFloats:
		v.shape = []int{count}
	case count == 0 && field == attributeString: // some writers leave out a zero
		v.strings = []string{""}
	case count == 0:
		v.numbers = []float64{0}
	case count > 1:
		damaged()
	}
	return v
}
