//go:build amd64 && !purego

package isa

import (
	"testing"

	library "github.com/klauspost/cpuid/v2"
)

func TestCacheBytesAgreeWithTheLibrary(t *testing.T) {
	want := library.CPU.Cache
	if want.L1D <= 0 || want.L2 <= 0 {
		t.Skip("this CPU does not describe its caches")
	}
	if level1, level2 := CacheBytes(); level1 != want.L1D || level2 != want.L2 {
		t.Errorf("the caches have %d and %d bytes, not %d and %d", level1, level2, want.L1D, want.L2)
	}
}
