//go:build (amd64 || arm64) && !purego

package isa

import "unsafe"

const assembly = true

// Call runs a kernel. Its stack check is also where the collector can stop the goroutine.
//
//go:noescape
func Call(kernel Kernel, args unsafe.Pointer, dst, x, y *float32, n int)

// Run runs one or more steps in turn, without returning to Go between them.
// If scratch is nil, StackFloats uninitialised values on the stack take its place.
//
//go:noescape
func Run(steps []Step, output, input, scratch *float32)

// Reduce runs a kernel that makes one number of two vectors, which it finds in P0 and P1.
// It has no frame and no spill, which saves short vectors a nanosecond over Call.
//
//go:noescape
func Reduce(kernel Kernel, x, y *float32, n int) float32
