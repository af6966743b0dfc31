// Package isatest helps tests run one body on every instruction set.
package isatest

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/simdml/simdml/internal/isa"
)

// Levels is every instruction set that the CPU has and SIMDML_ISA allows.
var Levels = isa.Available()[:slices.Index(isa.Available(), isa.Active)+1]

// Each calls body with each of Levels active in turn.
func Each(body func(isa.Level)) {
	defer func(level isa.Level) { isa.Active = level }(isa.Active)
	for _, isa.Active = range Levels {
		body(isa.Active)
	}
}

// EachInt8 is Each for int8 kernels. A level that has a dot product instruction runs with it and without it.
func EachInt8(body func(name string)) {
	has := isa.DotProduct
	defer func() { isa.DotProduct = has }()
	Each(func(level isa.Level) {
		isa.DotProduct = false
		body(level.String())
		if has && (level == isa.AVX512 || level == isa.NEON) {
			isa.DotProduct = true
			body(level.String() + " with dot products")
		}
	})
}

// Agree calls body on each level, and fails unless the SIMD ones return the
// same bits. It returns those, or nil if there is no SIMD level.
func Agree(t testing.TB, body func() []float32) (simd []float32) {
	t.Helper()
	Each(func(level isa.Level) {
		got := slices.Clone(body())
		if level == isa.Go {
			return
		}
		if i := FirstDifference(simd, got); simd != nil && i >= 0 {
			t.Fatalf("%v differs from a narrower ISA at %d: %v, not %v", level, i, got[i], simd[i])
		}
		simd = got
	})
	return simd
}

// Recorded is Agree, and also fails unless the bits have the given hash. One
// hash, checked on amd64 and on arm64, ties the two together.
func Recorded(t testing.TB, want uint64, body func() []float32) {
	t.Helper()
	values := Agree(t, body)
	if values == nil {
		return
	}
	hash := fnv.New64a()
	for _, v := range values {
		b := bits(v)
		hash.Write([]byte{byte(b), byte(b >> 8), byte(b >> 16), byte(b >> 24)})
	}
	if got := hash.Sum64(); got != want {
		t.Errorf("the bits hash to %#x, and %#x is recorded", got, want)
	}
}

// FirstDifference returns where two slices first differ in their bits, or -1.
// Any NaN equals any NaN, and -0 equals +0.
func FirstDifference(a, b []float32) int {
	for i := range min(len(a), len(b)) {
		if bits(a[i]) != bits(b[i]) {
			return i
		}
	}
	if len(a) != len(b) {
		return min(len(a), len(b))
	}
	return -1
}

func bits(v float32) uint32 {
	switch {
	case v == 0:
		return 0
	case v != v:
		return math.MaxUint32
	}
	return math.Float32bits(v)
}

// Rand returns a generator with a fixed seed.
func Rand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// Fill sets values uniformly between -limit and limit, alike on every architecture.
func Fill(r *rand.Rand, values []float32, limit float32) []float32 {
	for i := range values {
		values[i] = float32(r.Int32()-1<<30) * 0x1p-30 * limit
	}
	return values
}

// Panics reports whether f panics by a check of ours. A runtime error goes on to fail the test.
func Panics(f func()) (panicked bool) {
	defer func() {
		cause := recover()
		if crash, ok := cause.(runtime.Error); ok {
			panic(crash)
		}
		panicked = cause != nil
	}()
	f()
	return false
}

// WantPanic fails unless f panics with a message that holds the text.
func WantPanic(t testing.TB, text string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		if message := fmt.Sprint(recover()); !strings.Contains(message, text) {
			t.Errorf("the panic is %s, and should say %q", message, text)
		}
	}()
	f()
}
