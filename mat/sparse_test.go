package mat

import (
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/simdml/simdml/internal/mem"
)

func TestADenseBatchMakesRoomForSparseOnes(t *testing.T) {
	scratch, firstSparse = mem.Pool[buffers]{}, sync.Once{}
	ones := func(rows, cols int) Matrix { return View(rows, cols, slices.Repeat([]float32{1}, rows*cols)) }
	w, dst, x := Pack(ones(700, 128), nil), New(400, 128), ones(400, 700)
	w.Mul(dst, x)
	clear(x.Data[1:])
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	w.Mul(dst, x)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 8<<10 || dst.Data[127] != 1 || dst.Data[128] != 0 {
		t.Errorf("%d bytes were allocated for %v", used, dst.Data[127:129])
	}
}
