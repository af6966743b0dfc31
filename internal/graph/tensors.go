package graph

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/simdml/simdml/internal/modelfile"
)

// tensors reads and writes those tensors of a file whose names have one prefix. An empty tensor is
// left out of the file, and an absent one reads as empty. The first error stays in err.
type tensors struct {
	file   *modelfile.File
	prefix string
	err    error
}

func stepTensors(f *modelfile.File, step int) *tensors {
	return &tensors{file: f, prefix: strconv.Itoa(step) + "."}
}

func set[T float32 | int8](t *tensors, name string, values []T) {
	if len(values) > 0 {
		modelfile.Set(t.file, t.prefix+name, values, len(values))
	}
}

func setMatrix[T float32 | int8](t *tensors, name string, values []T, columns int) {
	modelfile.Set(t.file, t.prefix+name, values, len(values)/columns, columns)
}

func (t *tensors) setInts(name string, ints []int) {
	values := make([]float32, len(ints))
	for i, n := range ints {
		values[i] = float32(n)
	}
	set(t, name, values)
}

func get[T float32 | int8](t *tensors, name string) []T {
	shape := t.file.Shape(t.prefix + name)
	if shape == nil {
		return nil
	}
	values, err := modelfile.Get[T](t.file, t.prefix+name, shape...)
	t.err = cmp.Or(t.err, err)
	return values
}

func (t *tensors) number(name string) float32 {
	if values := get[float32](t, name); len(values) > 0 {
		return values[0]
	}
	return 0
}

func (t *tensors) ints(name string) (ints []int) {
	for _, v := range get[float32](t, name) {
		if !(v >= -MaxWidth && v <= MaxWidth) || v != float32(int(v)) {
			t.err = cmp.Or(t.err, fmt.Errorf("tensor %q holds %v where a whole number belongs", t.prefix+name, v))
			return nil
		}
		ints = append(ints, int(v))
	}
	return ints
}

// columns returns the width of a tensor that must be a matrix.
func (t *tensors) columns(name string) int {
	shape := t.file.Shape(t.prefix + name)
	if len(shape) != 2 {
		t.err = cmp.Or(t.err, fmt.Errorf("the file has no matrix %q", t.prefix+name))
		return 0
	}
	return shape[1]
}

// names returns a list from the file's metadata.
func (t *tensors) names(key string) []string {
	names, err := t.file.Names(key)
	t.err = cmp.Or(t.err, err)
	return names
}
