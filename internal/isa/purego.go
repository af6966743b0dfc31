//go:build !(amd64 || arm64) || purego

package isa

import "unsafe"

const assembly = false

// These are never reached in a build without assembly, where Active is always Go.

func Call(Kernel, unsafe.Pointer, *float32, *float32, *float32, int) { panic("isa: no assembly") }
func Run([]Step, *float32, *float32, *float32)                       { panic("isa: no assembly") }
func Reduce(Kernel, *float32, *float32, int) float32                 { panic("isa: no assembly") }
