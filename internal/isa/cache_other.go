//go:build !amd64 || purego

package isa

import "runtime"

// CacheBytes returns the sizes of a core's L1 data cache and of its L2, or 0 where they are not known.
// An ARM CPU does not tell user code, but all of Apple's cores have at least these.
func CacheBytes() (level1, level2 int) {
	if runtime.GOOS == "darwin" && runtime.GOARCH == "arm64" {
		return 64 << 10, 2 << 20
	}
	return 0, 0
}
