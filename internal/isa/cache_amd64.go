//go:build !purego

package isa

func cpuid(leaf, subleaf uint32) (eax, ebx, ecx uint32)

// CacheBytes returns the sizes of a core's L1 data cache and of its L2, or 0 where the CPU does not say.
// x/sys/cpu does not know them, and a library that does adds about 260 kB to every program.
func CacheBytes() (level1, level2 int) {
	// Intel describes a cache in each subleaf of leaf 4, with each count stored less one.
	highest, _, _ := cpuid(0, 0)
	for i := uint32(0); i < 4 && highest >= 4; i++ {
		kind, shape, sets := cpuid(4, i)
		ways, partitions, line := shape>>22+1, shape>>12&0x3ff+1, shape&0xfff+1
		switch size := int(ways * partitions * line * (sets + 1)); kind & 0xff {
		case 1<<5 | 1: // level 1, data
			level1 = size
		case 2<<5 | 3: // level 2, unified
			level2 = size
		}
	}
	if level1 == 0 { // AMD leaves that leaf empty, and gives KiB in these two
		_, _, l1 := cpuid(0x80000005, 0)
		_, _, l2 := cpuid(0x80000006, 0)
		level1, level2 = int(l1>>24)<<10, int(l2>>16)<<10
	}
	return level1, level2
}
