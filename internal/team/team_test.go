package team

import (
	"runtime"
	"slices"
	"testing"
	"time"
)

func TestEachTaskRunsOnce(t *testing.T) {
	for _, size := range []int{1, 2, 7} {
		before, workers := runtime.NumGoroutine(), Start(size)
		for count := range 40 {
			runs, busy := make([]int, count), make([]int, size)
			workers.Do(count, func(index, worker int) {
				runs[index]++
				busy[worker]++ // a race if two goroutines share a number
			})
			if !slices.Equal(runs, slices.Repeat([]int{1}, count)) {
				t.Fatalf("%d workers ran the tasks %v times", size, runs)
			}
			for count == 20 && workers != nil && int(workers.sleepers.Load()) < size-1 {
				runtime.Gosched()
			}
		}
		workers.Stop()
		for runtime.NumGoroutine() > before { // a helper's last act is to say that it is done
			runtime.Gosched()
		}
	}
}

func TestPacerTakesTheFasterWay(t *testing.T) {
	var p Pacer
	var clock time.Time
	for _, cost := range [][2]time.Duration{{10, 19}, {12, 10}, {10, 300}} {
		var taken [2]time.Duration
		for range 20000 {
			p.advance(func() time.Time { return clock })
			clock, taken[p.mode] = clock.Add(cost[p.mode]), taken[p.mode]+cost[p.mode]
		}
		if best := 20000 * min(cost[0], cost[1]); taken[0]+taken[1] > best+best/2 || taken[0] > taken[1] != (cost[0] < cost[1]) {
			t.Errorf("at costs %v it spends %v each way", cost, taken)
		}
	}
}
