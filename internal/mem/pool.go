package mem

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Pool holds scratch values for reuse. It keeps about one for each core for good, so that a garbage
// collection does not make the next call allocate, as it would with a sync.Pool. The further
// values that a burst of callers needs are left to the collector. The zero Pool is ready to use.
type Pool[T any] struct {
	// KeepAll keeps every value for good. It is for small ones, and is set before first use.
	KeepAll bool

	head  atomic.Pointer[Item[T]] // the list of the values that are kept
	kept  atomic.Int32
	extra sync.Pool
	// A goroutine first tries the value that it had last, so that goroutines do not contend for one.
	last [64]atomic.Pointer[Item[T]]
}

// Item is one value of a Pool. Value is zero when it is first acquired.
type Item[T any] struct {
	Value T
	next  *Item[T]
	extra *sync.Pool // where a value that is not kept goes back to
	inUse atomic.Bool
	_     [64]byte // keeps the flags of two items off one cache line
}

// Acquire returns an item that is the caller's alone until its Release.
func (p *Pool[T]) Acquire() *Item[T] {
	// The address of a local variable tells goroutines apart, and Fibonacci hashing spreads it over the slots.
	var onStack byte
	last := &p.last[uint32(uintptr(unsafe.Pointer(&onStack))>>11)*0x9e3779b1>>26]
	item := last.Load()
	if item == nil || !item.take() {
		if item = p.search(); item.extra == nil {
			last.Store(item)
		}
	}
	return item
}

func (item *Item[T]) take() bool { return !item.inUse.Load() && item.inUse.CompareAndSwap(false, true) }

func (p *Pool[T]) search() *Item[T] {
	for item := p.head.Load(); item != nil; item = item.next {
		if item.take() {
			return item
		}
	}
	if item, ok := p.extra.Get().(*Item[T]); ok {
		return item
	}
	// One more than the cores are kept, since a call may hold two items at once.
	if int(p.kept.Add(1)) > runtime.GOMAXPROCS(0)+1 && !p.KeepAll {
		p.kept.Add(-1)
		return &Item[T]{extra: &p.extra}
	}
	item := new(Item[T])
	item.inUse.Store(true)
	for {
		item.next = p.head.Load()
		if p.head.CompareAndSwap(item.next, item) {
			return item
		}
	}
}

// Release gives the item back to its pool.
func (item *Item[T]) Release() {
	if item.extra != nil {
		item.extra.Put(item)
		return
	}
	item.inUse.Store(false)
}
