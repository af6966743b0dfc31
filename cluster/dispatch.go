package cluster

import (
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
)

// kernelTable holds the assembly kernels of one instruction set. kernels.h fills it in.
type kernelTable struct {
	gather, score, scan, quantize, bracket, shortlist, sift, gain, accumulate, prefetch isa.Kernel
}

var (
	kernelsNEON, kernelsAVX2, kernelsAVX512 kernelTable

	kernels = [...]*kernelTable{isa.NEON: &kernelsNEON, isa.AVX2: &kernelsAVX2, isa.AVX512: &kernelsAVX512}
)

// call runs a kernel that has all of its arguments in a struct.
func call(kernel isa.Kernel, args unsafe.Pointer) { isa.Call(kernel, args, nil, nil, nil, 0) }

func gather(a *gatherArgs) {
	if isa.Active == isa.Go {
		gatherGo(a)
		return
	}
	call(kernels[isa.Active].gather, unsafe.Pointer(a))
}

func score(a *scoreArgs) {
	if isa.Active == isa.Go {
		scoreGo(a)
		return
	}
	call(kernels[isa.Active].score, unsafe.Pointer(a))
}

func scan(a *scanArgs) {
	if isa.Active == isa.Go {
		scanGo(a)
		return
	}
	call(kernels[isa.Active].scan, unsafe.Pointer(a))
}

func quantize(a *quantizeArgs) {
	if isa.Active == isa.Go {
		quantizeGo(a)
		return
	}
	call(kernels[isa.Active].quantize, unsafe.Pointer(a))
}

func bracket(a *bracketArgs) {
	if isa.Active == isa.Go {
		bracketGo(a)
		return
	}
	call(kernels[isa.Active].bracket, unsafe.Pointer(a))
}

func shortlist(a *shortlistArgs) {
	if isa.Active == isa.Go {
		shortlistGo(a)
		return
	}
	call(kernels[isa.Active].shortlist, unsafe.Pointer(a))
}

func sift(a *siftArgs) {
	if isa.Active == isa.Go {
		siftGo(a)
		return
	}
	call(kernels[isa.Active].sift, unsafe.Pointer(a))
}

func gain(a *gainArgs) {
	if isa.Active == isa.Go {
		gainGo(a)
		return
	}
	call(kernels[isa.Active].gain, unsafe.Pointer(a))
}

func accumulate(a *accumulateArgs) {
	if isa.Active == isa.Go {
		accumulateGo(a)
		return
	}
	call(kernels[isa.Active].accumulate, unsafe.Pointer(a))
}

// fetch starts to bring a row into the cache, or the first 4 KiB of a long one. Go has no such hint.
func fetch[T float32 | int8](row []T) {
	if isa.Active != isa.Go {
		isa.Call(kernels[isa.Active].prefetch, nil, (*float32)(unsafe.Pointer(&row[0])), nil, nil, min(len(row)*int(unsafe.Sizeof(row[0]))/64+1, 64))
	}
}

// touch fetches both ends of a row, which starts the translation of its addresses.
func touch(row []float32) {
	fetch(row[:1])
	fetch(row[len(row)-1:])
}
