package onnx

import "slices"

// This file holds small helpers on slices.

// all reports whether every element equals want.
func all[T comparable](list []T, want T) bool {
	return !slices.ContainsFunc(list, func(x T) bool { return x != want })
}

// generate returns element(0) to element(count-1).
func generate[T any](count int, element func(int) T) []T {
	list := make([]T, count)
	for i := range list {
		list[i] = element(i)
	}
	return list
}

// mapped returns f of each element.
func mapped[From, To any](list []From, f func(From) To) []To {
	return generate(len(list), func(i int) To { return f(list[i]) })
}

// take returns the elements at the indices.
func take[T any](list []T, indices []int) []T {
	return generate(len(indices), func(i int) T { return list[indices[i]] })
}

// sequence returns 0 to count-1.
func sequence(count int) []int { return generate(count, func(i int) int { return i }) }

func ones(count int) []int { return slices.Repeat([]int{1}, count) }

func filled(x float64, count int) []float32 { return slices.Repeat([]float32{float32(x)}, count) }

// isSequence reports whether indices equals sequence(count).
func isSequence(indices []int, count int) bool {
	for i, index := range indices {
		if index != i {
			return false
		}
	}
	return len(indices) == count
}
