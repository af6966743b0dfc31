package modelfile

import (
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Element is a type that a tensor may hold.
type Element interface{ float32 | float64 | int8 }

// elementSizes holds the bytes of each Element, by its name in safetensors.
var elementSizes = map[string]int{"F32": 4, "F64": 8, "I8": 1}

// dtypeOf returns the name of T in safetensors. No two Elements have the same size.
func dtypeOf[T Element]() string {
	return [...]string{1: "I8", 4: "F32", 8: "F64"}[unsafe.Sizeof(T(0))]
}

type tensor struct {
	dtype string
	shape []int
	data  []byte // in this CPU's byte order, and aligned for dtype
}

// Set adds row-major values of the given shape to f, without copying them.
func Set[T Element](f *File, name string, values []T, shape ...int) {
	dtype := dtypeOf[T]()
	data := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*elementSizes[dtype])
	f.tensors[name] = tensor{dtype, shape, data}
}

// Get returns the values of a tensor that must have the given shape, in which -1 stands for any size.
func Get[T Element](f *File, name string, shape ...int) ([]T, error) {
	t, ok := f.tensors[name]
	switch {
	case !ok:
		return nil, fmt.Errorf("the file has no tensor %q", name)
	case t.dtype != dtypeOf[T]():
		return nil, fmt.Errorf("tensor %q holds %s, not %s", name, t.dtype, dtypeOf[T]())
	case !slices.EqualFunc(t.shape, shape, func(have, want int) bool { return want < 0 || have == want }):
		return nil, fmt.Errorf("tensor %q has shape %v, not %v", name, t.shape, shape)
	case len(t.data) == 0:
		return []T{}, nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&t.data[0])), len(t.data)/elementSizes[t.dtype]), nil
}

// Shape returns the shape of a tensor, or nil if the file has none of that name.
func (f *File) Shape(name string) []int { return f.tensors[name].shape }

// swapIfBigEndian converts values between this CPU's byte order and the file's, which is little-endian.
func swapIfBigEndian(data []byte, dtype string) {
	if cpu.IsBigEndian {
		for value := range slices.Chunk(data, elementSizes[dtype]) {
			slices.Reverse(value)
		}
	}
}
