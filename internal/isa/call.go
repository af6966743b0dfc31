package isa

import "unsafe"

// Kernel is the address of an assembly routine that Call or Run can enter. It finds its arguments
// in registers, which call.h names, may overwrite any of G0 to G12, and ends with RET.
//
// A package that has kernels declares a struct of them three times, as kernelsNEON, kernelsAVX2
// and kernelsAVX512, and its assembly fills those in with ENTRY.
type Kernel uintptr

// SpillBytes is the size of the aligned stack space that a kernel gets in the register SPILL.
const SpillBytes = 4096

// StackFloats is the size of the aligned scratch that Run provides when it is given none.
const StackFloats = 1024

// Step is a call of a kernel whose arguments were worked out beforehand. Several goroutines may
// run one Step at once, so the kernel must not write to Args.
type Step struct {
	Kernel    Kernel
	Args      unsafe.Pointer
	N         int
	Dst, X, Y Operand
}

// Operand is an address that is known beforehand except for its base.
type Operand struct {
	Base   Base
	Offset uintptr // in bytes
}

// Base names one of the arrays that differ from one Run to the next.
type Base uintptr

const (
	Absolute Base = iota // the Offset is the whole address
	Output
	Input
	Scratch
	Spill // keeps its contents from one Step of a Run to the next
)

// Plus returns the operand that lies n float32 values further on.
func (o Operand) Plus(n int) Operand { return Operand{o.Base, o.Offset + 4*uintptr(n)} }

// Fixed returns the operand for values on the heap, which the caller must keep alive.
func Fixed(values []float32) Operand {
	return Operand{Absolute, uintptr(unsafe.Pointer(unsafe.SliceData(values)))}
}
