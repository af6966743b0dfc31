package mem

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"weak"
)

func TestAligned(t *testing.T) {
	for n := 1; n < 100; n++ {
		if s := Aligned(n); len(s) != n || cap(s) != n || address(s)%(4*Line) != 0 {
			t.Errorf("%d values: length %d and capacity %d at %#x", n, len(s), cap(s), address(s))
		}
	}
	buffer := Aligned(3 * Line)
	for skip := range Line + 1 {
		if got := Offset(buffer, Align(buffer[skip:])); got != RoundUp(skip, Line) {
			t.Errorf("offset %d aligns to %d", skip, got)
		}
	}
}

func TestHolds(t *testing.T) {
	for shape, want := range map[[4]int]bool{ // length, rows, cols, stride
		{6, 2, 3, 3}: true, {5, 2, 3, 3}: false, {8, 2, 3, 5}: true, {7, 2, 3, 5}: false,
		{9, 2, 3, 2}: false, {9, 2, 3, -3}: false, {2, 1, 3, 3}: false, {3, 1, 3, math.MaxInt}: true,
		{0, 0, 3, 0}: true, {0, 3, 0, 0}: true, {9, -1, 0, 0}: false, {9, 0, -1, 0}: false, {9, -1, -1, 1}: false,
		{9, 5, 1, math.MaxInt/2 + 1}: false, // the last row's offset wraps to 0
		{9, 2, 2, math.MaxInt}:       false,
	} {
		if Holds(shape[0], shape[1], shape[2], shape[3]) != want {
			t.Errorf("Holds%v is not %v", shape, want)
		}
	}
}

func TestOverlapOfEveryPairOfRanges(t *testing.T) {
	const n = 6
	buffer := make([]float32, n+1)
	for ends := range n * n * n * n {
		i0, i1, j0, j1 := ends%n, ends/n%n, ends/n/n%n, ends/n/n/n
		if i0 > i1 || j0 > j1 {
			continue
		}
		a, b, want := buffer[i0:i1], buffer[j0:j1], max(i0, j0) < min(i1, j1)
		if Overlap(a, b) != want || want && Offset(a, b) != j0-i0 || len(a) == len(b) && Shifted(a, b) != (want && i0 != j0) {
			t.Errorf("[%d:%d] and [%d:%d]: overlap %v, offset %d, shifted %v", i0, i1, j0, j1, Overlap(a, b), Offset(a, b), Shifted(a, b))
		}
	}
}

func TestPoolSurvivesCollections(t *testing.T) {
	var pool Pool[int]
	first, second := pool.Acquire(), pool.Acquire()
	first.Value, second.Value = 1, 2
	first.Release()
	second.Release()
	runtime.GC()
	runtime.GC()
	if a, b, c := pool.Acquire().Value, pool.Acquire().Value, pool.Acquire().Value; a*b != 2 || c != 0 {
		t.Errorf("the pool lends %d, %d and %d", a, b, c)
	}
}

func TestPoolLendsToOneAtATime(t *testing.T) {
	const goroutines, rounds = 8, 500
	pool := Pool[int]{KeepAll: true}
	var running sync.WaitGroup
	for range goroutines {
		running.Go(func() {
			for range rounds {
				item := pool.Acquire()
				count := item.Value
				runtime.Gosched()
				item.Value = count + 1
				item.Release()
			}
		})
	}
	running.Wait()
	total := 0
	for item := pool.head.Load(); item != nil; item = item.next {
		total += item.Value
	}
	if total != goroutines*rounds {
		t.Errorf("%d of %d items were counted", total, goroutines*rounds)
	}
}

func TestCopy(t *testing.T) {
	for _, n := range []int{0, 1, 1 << 14, 1<<14 + 1, 3<<14 + 7} {
		dst, src := make([]int32, n), make([]int32, n)
		for i := range src {
			src[i] = int32(i + 1)
		}
		if Copy(dst, src); !slices.Equal(dst, src) {
			t.Errorf("%d values were not all copied", n)
		}
	}
}

func TestPoolLetsGoAfterABurst(t *testing.T) {
	var pool Pool[[]float32]
	var items []*Item[[]float32]
	var values []weak.Pointer[float32]
	for range 300 + runtime.GOMAXPROCS(0) {
		item := pool.Acquire()
		item.Value = make([]float32, 64)
		items, values = append(items, item), append(values, weak.Make(&item.Value[0]))
	}
	for _, item := range items {
		item.Release()
	}
	clear(items)
	for range 3 {
		runtime.GC()
	}
	kept := slices.DeleteFunc(values, func(p weak.Pointer[float32]) bool { return p.Value() == nil })
	if want := runtime.GOMAXPROCS(0) + 1; len(kept) != want {
		t.Errorf("%d values are kept, not %d", len(kept), want)
	}
	runtime.KeepAlive(&pool)
}
