// Package team shares rounds of tasks among goroutines. Rounds may be as short
// as some microseconds, so helpers spin between them before they sleep.
package team

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/simdml/simdml/internal/mem"
)

// Size turns a Workers option into a count: negative means all cores.
func Size(workers int) int {
	if workers == 0 || workers == 1 {
		return 1
	}
	cores := runtime.GOMAXPROCS(0)
	if workers < 0 {
		return cores
	}
	return min(workers, cores)
}

// Team is the calling goroutine and its helpers. A nil Team is the caller alone.
type Team struct {
	item    *mem.Item[Team]
	shares  []share
	task    func(index, worker int)
	helper  func() // t.help, kept so that starting one allocates nothing
	helpers sync.WaitGroup
	joined  atomic.Int32
	stopped atomic.Bool

	// The padding gives each counter that workers spin on a cache line of its own.
	_       [64]byte
	round   atomic.Uint32
	_       [64]byte
	pending atomic.Int32
	_       [64]byte

	sleepers atomic.Int32
	mutex    sync.Mutex
	wake     sync.Cond
}

// share is the range of tasks that a worker starts on: first<<32 | end. A
// worker gets the same range each round, so its data stays in its cache.
type share struct {
	tasks atomic.Uint64
	_     [56]byte
}

var teams mem.Pool[Team]

// Start returns a team of the given size, which must be stopped.
func Start(size int) *Team {
	if size <= 1 {
		return nil
	}
	item := teams.Acquire()
	t := &item.Value
	if t.item == nil {
		t.item, t.helper, t.wake.L = item, t.help, &t.mutex
	}
	if cap(t.shares) < size {
		t.shares = make([]share, size)
	}
	t.shares = t.shares[:size]
	t.joined.Store(0)
	t.stopped.Store(false)
	t.helpers.Add(size - 1)
	for range size - 1 {
		go t.helper()
	}
	return t
}

// Size returns the number of workers, the caller included.
func (t *Team) Size() int {
	if t == nil {
		return 1
	}
	return len(t.shares)
}

// Do runs task for each index below count and returns when all are done. The
// caller takes over what helpers have not begun, so it never waits for one to wake.
func (t *Team) Do(count int, task func(index, worker int)) {
	if t == nil || count <= 1 {
		for i := range count {
			task(i, 0)
		}
		return
	}
	t.task = task
	t.pending.Store(int32(count))
	n, size := uint64(count), uint64(len(t.shares))
	for w := range size { // each worker gets an even part, rounded so that the caller has the first task
		t.shares[w].tasks.Store((n*w+size-1)/size<<32 | (n*(w+1)+size-1)/size)
	}
	t.announce()
	t.work(0)
	for spins := 1; t.pending.Load() != 0; spins++ {
		if spins%spinsPerYield == 0 {
			runtime.Gosched()
		}
	}
}

// Stop ends the helpers and waits for them.
func (t *Team) Stop() {
	if t == nil {
		return
	}
	t.stopped.Store(true)
	t.announce()
	t.helpers.Wait()
	t.task = nil
	t.item.Release()
}

const (
	spinsPerYield = 1 << 14 // some microseconds
	spinsToSleep  = 1 << 20 // some hundred microseconds
)

func (t *Team) announce() {
	t.round.Add(1)
	if t.sleepers.Load() > 0 {
		t.mutex.Lock()
		t.wake.Broadcast()
		t.mutex.Unlock()
	}
}

func (t *Team) help() {
	defer t.helpers.Done()
	worker := int(t.joined.Add(1))
	for {
		round := t.round.Load()
		if t.stopped.Load() {
			return
		}
		t.work(worker)
		t.await(round)
	}
}

// await returns once the given round is no longer the current one.
func (t *Team) await(round uint32) {
	for spins := 1; spins < spinsToSleep; spins++ {
		if t.round.Load() != round {
			return
		}
		if spins%spinsPerYield == 0 {
			runtime.Gosched()
		}
	}
	t.mutex.Lock()
	t.sleepers.Add(1)
	for t.round.Load() == round {
		t.wake.Wait()
	}
	t.sleepers.Add(-1)
	t.mutex.Unlock()
}

// work takes tasks from the front of the worker's own share, then from the back of the others.
func (t *Team) work(worker int) {
	for i := range t.shares {
		tasks := &t.shares[(worker+i)%len(t.shares)].tasks
		for {
			span := tasks.Load()
			first, end := uint32(span>>32), uint32(span)
			if first == end {
				break
			}
			index, rest := first, span+1<<32
			if i > 0 {
				index, rest = end-1, span-1
			}
			if tasks.CompareAndSwap(span, rest) {
				t.task(int(index), worker)
				t.pending.Add(-1)
			}
		}
	}
}
