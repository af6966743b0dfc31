// Package isa chooses the instruction set, and holds the assembly macros in
// which every kernel is written once for AVX-512, AVX2 and NEON.
package isa

import (
	"embed"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/cpu"
)

// The build cache does not see headers in another package's folder. Embedding
// them makes a change to one rebuild every importer; the linker drops the bytes.
//
//go:embed *.h
//lint:ignore U1000 it is here for the build cache
var headers embed.FS

// Level is an instruction set. Later ones have wider vectors.
type Level uint8

const (
	Go Level = iota
	NEON
	AVX2
	AVX512
)

// Active is the instruction set that kernels run on. Only tests change it, and
// what they packed under one level they must not use under another.
var Active = Choose(Available(), os.Getenv("SIMDML_ISA"))

// DotProduct reports whether the CPU's widest level has an instruction that adds four products of bytes
// to each lane: VPDPBUSD of AVX-512 VNNI, or SDOT. Only tests change it, to play a CPU without one.
var DotProduct = cpu.X86.HasAVX512VNNI || cpu.ARM64.HasASIMDDP

func (l Level) String() string { return [...]string{"go", "neon", "avx2", "avx512"}[l] }

// Lanes returns the number of float32 values in a vector.
func (l Level) Lanes() int { return 2 << max(l, NEON) }

// Available lists what this CPU and this build can run, narrowest first.
func Available() []Level {
	levels := []Level{Go}
	switch {
	case !assembly:
	case runtime.GOARCH == "arm64": // Go itself needs NEON there
		levels = append(levels, NEON)
	case cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1:
		levels = append(levels, AVX2)
		if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
			levels = append(levels, AVX512)
		}
	}
	return levels
}

// Choose returns the widest of levels that is no wider than the one named by
// limit. A limit that names none is no limit.
func Choose(levels []Level, limit string) Level {
	for i := len(levels) - 1; i > 0; i-- {
		if levels[i] <= parse(limit) {
			return levels[i]
		}
	}
	return Go
}

func parse(name string) Level {
	for l := Go; l < AVX512; l++ {
		if strings.EqualFold(strings.TrimSpace(name), l.String()) {
			return l
		}
	}
	return AVX512
}
