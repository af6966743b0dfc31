package onnx

import (
	"encoding/binary"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers, from onnx.proto.
const (
	modelIRVersion, modelProducer, modelGraph, modelOpset, modelMetadata = 1, 2, 7, 8, 14
	modelFunction                                                        = 25

	functionName, functionInput, functionOutput, functionNode, functionDomain, functionDefault = 1, 4, 5, 7, 10, 11

	opsetDomain, opsetVersion = 1, 2
	entryKey, entryValue      = 1, 2

	graphNode, graphName, graphInitializer, graphInput, graphOutput = 1, 2, 5, 11, 12

	nodeInput, nodeOutput, nodeName, nodeOperator, nodeAttribute, nodeDomain = 1, 2, 3, 4, 5, 7

	// An attribute's type is one less than the number of the field that holds it.
	attributeName, attributeType, attributeReference               = 1, 20, 21
	attributeFloat, attributeInt, attributeString, attributeTensor = 2, 3, 4, 5
	attributeGraph                                                 = 6
	attributeFloats, attributeInts, attributeStrings               = 7, 8, 9

	tensorDims, tensorType, tensorName, tensorRaw, tensorExternal, tensorLocation = 1, 2, 8, 9, 13, 14
	tensorFloats, tensorInt32s, tensorStrings, tensorInt64s                       = 4, 5, 6, 7
	tensorDoubles, tensorUint64s                                                  = 10, 11

	infoName, infoType                 = 1, 2
	typeTensor, typeElement, typeShape = 1, 1, 2
	shapeDim, dimValue, dimName        = 1, 1, 2
)

// message is an encoded protocol buffer. Its fields are decoded only when
// asked for, so the parts of a file that no output needs cost no memory.
type message []byte

func damaged() { refuse("the file is cut short or damaged, or is not ONNX") }

// fields yields the wire type and the encoded value of each field of a number.
func (m message) fields(number protowire.Number) iter.Seq2[protowire.Type, []byte] {
	return func(yield func(protowire.Type, []byte) bool) {
		for rest := m; len(rest) > 0; {
			found, wire, tagSize := protowire.ConsumeTag(rest)
			if tagSize < 0 || wire == protowire.StartGroupType {
				damaged()
			}
			size := protowire.ConsumeFieldValue(found, wire, rest[tagSize:])
			if size < 0 {
				damaged()
			}
			if found == number && !yield(wire, rest[tagSize:][:size]) {
				return
			}
			rest = rest[tagSize+size:]
		}
	}
}

// contents returns what a message or string holds, given its wire type and its encoded value.
func contents(wire protowire.Type, encoded []byte) message {
	if wire != protowire.BytesType {
		damaged()
	}
	child, _ := protowire.ConsumeBytes(encoded)
	return child
}

// children returns the messages or strings of a repeated field.
func (m message) children(number protowire.Number) (list []message) {
	for wire, encoded := range m.fields(number) {
		if list = append(list, contents(wire, encoded)); len(list) > maxList {
			refuse("the file has a list of more than %d nodes, tensors or names", maxList)
		}
	}
	return list
}

// child returns a message or string, or nil if it is absent.
func (m message) child(number protowire.Number) (child message) {
	for wire, encoded := range m.fields(number) {
		if child != nil {
			damaged()
		}
		child = contents(wire, encoded)
	}
	return child
}

func (m message) text(number protowire.Number) string { return string(m.child(number)) }

func (m message) texts(number protowire.Number) []string {
	return mapped(m.children(number), func(child message) string { return string(child) })
}

// entries returns a repeated field of keys and values.
func (m message) entries(number protowire.Number) map[string]string {
	entries := map[string]string{}
	for _, entry := range m.children(number) {
		entries[entry.text(entryKey)] = entry.text(entryValue)
	}
	return entries
}

// scalars yields the bits of each number in a field, packed or not.
func (m message) scalars(number protowire.Number, want protowire.Type) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for wire, encoded := range m.fields(number) {
			if wire == protowire.BytesType {
				encoded, _ = protowire.ConsumeBytes(encoded)
			} else if wire != want {
				damaged()
			}
			for len(encoded) > 0 {
				bits, size := consumeScalar(encoded, want)
				if size < 0 {
					damaged()
				}
				if !yield(bits) {
					return
				}
				encoded = encoded[size:]
			}
		}
	}
}

func consumeScalar(b []byte, wire protowire.Type) (uint64, int) {
	switch wire {
	case protowire.Fixed32Type:
		bits, size := protowire.ConsumeFixed32(b)
		return uint64(bits), size
	case protowire.Fixed64Type:
		return protowire.ConsumeFixed64(b)
	}
	return protowire.ConsumeVarint(b)
}

// integer returns an integer field, or 0 if it is absent.
func (m message) integer(number protowire.Number) (n int) {
	for bits := range m.scalars(number, protowire.VarintType) {
		n = saturate(float64(int64(bits)))
	}
	return n
}

// newMessage has room for most messages, so that appending to it seldom copies.
func newMessage() message { return make(message, 0, 128) }

// withHeader appends the start of a message or of bytes, whose contents the caller appends.
func (m message) withHeader(number protowire.Number, size int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, number, protowire.BytesType), uint64(size))
}

func (m message) with(number protowire.Number, child message) message {
	return append(m.withHeader(number, len(child)), child...)
}

func (m message) withText(number protowire.Number, text string) message {
	return append(m.withHeader(number, len(text)), text...)
}

func (m message) withInteger(number protowire.Number, n int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, number, protowire.VarintType), uint64(n))
}

func (m message) withFloat(number protowire.Number, f float32) message {
	m, _ = binary.Append(protowire.AppendTag(m, number, protowire.Fixed32Type), binary.LittleEndian, f)
	return m
}
