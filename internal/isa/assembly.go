//go:build (amd64 || arm64) && !purego

package isa

import "unsafe"

const assembly = true

// Call runs a kernel. Its stack check is also where the collector can stop the goroutine.
//
//go:noescape
func Call(kernel Kernel, args unsafe.Pointer, dst, x, y *float32, n int)

// Run runs one or more steps in turn, without returning to Go between them.
//
//go:noescape
func Run(steps []Step, output, input, scratch *float32)
