package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
)

var batchSizes = []int{1, 8, 64, 1024}

func benchCommand(flags *flag.FlagSet) action {
	load, workers := modelFlags(flags), workersFlag(flags)
	span := flags.Duration("time", 200*time.Millisecond, "the `duration` of each measurement (default 200ms)")
	return func(_ context.Context, c console, files []string) error {
		if *span <= 0 {
			return usageError("--time must be above 0")
		}
		m, err := load(c, files[0])
		if err != nil {
			return err
		}
		printDevice(c.out)
		x := randomRows(m)
		if err := m.predict(mat.New(x.Rows, m.outputs), make([]int32, x.Rows), x); err != nil {
			return err
		}
		clock, _ := latencies(func() {}, *span/10)
		const line = "%6v %10v %10v %12v %18v\n"
		fmt.Fprintf(c.out, "\n"+line, "batch", "p50", "p99", "rows/s", "rows/s, "+count(*workers, "core"))
		for i, size := range batchSizes {
			c.progress.show(float64(i)/float64(len(batchSizes)), fmt.Sprint("batch ", size), nil)
			p50, p99 := latencies(caller(m, x, size), *span)
			alone, together := throughput(m, x, size, 1, *span), throughput(m, x, size, *workers, *span)
			c.progress.clear()
			fmt.Fprintf(c.out, line, size, short(max(0, p50-clock)), short(max(0, p99-clock)), alone, together)
		}
		fmt.Fprintf(c.out, "\np50 and p99 are for one call on one core, less %s for reading the clock.\n", short(clock))
		return nil
	}
}

// randomRows returns many rows, so that the CPU cannot learn one row's branches.
// A port that refuses random numbers, such as an embedding's index, gets zeros.
func randomRows(m *model) mat.Matrix {
	x, ports := mat.New(slices.Max(batchSizes), m.inputs), []net.Port{{Width: m.inputs}}
	if m.network != nil {
		ports = m.network.InputPorts()
	}
	for _, port := range ports {
		for i := range x.Rows {
			part := x.Row(i)[port.Start:][:port.Width]
			for j := range part {
				part[j] = float32(rand.NormFloat64())
			}
			if i == 0 && m.predictRow(make([]float32, m.outputs), x.Row(0)) != nil {
				clear(part)
				break
			}
		}
	}
	return x
}

// caller returns a function that makes the call a program would, on the next rows of x.
// Errors are dropped, since the model has already answered every row.
func caller(m *model, x mat.Matrix, size int) func() {
	outputs, next := mat.New(size, m.outputs), 0
	var labels []int32
	if m.network == nil {
		labels = make([]int32, size)
	}
	return func() {
		if size == 1 {
			_ = m.predictRow(outputs.Data, x.Row(next))
		} else {
			_ = m.predict(outputs, labels, x.Slice(next, next+size, 0, x.Cols))
		}
		if next += size; next == x.Rows {
			next = 0
		}
	}
}

// latencies times single calls for about span.
func latencies(call func(), span time.Duration) (p50, p99 time.Duration) {
	call()
	times := make([]time.Duration, 0, 1<<20)
	for start, last := time.Now(), time.Duration(0); last < span && len(times) < cap(times); {
		call()
		now := time.Since(start)
		times, last = append(times, now-last), now
	}
	slices.Sort(times)
	return times[len(times)/2], times[len(times)*99/100]
}

// throughput returns the rows a second of several goroutines that share the model.
func throughput(m *model, x mat.Matrix, size, workers int, span time.Duration) int64 {
	var group sync.WaitGroup
	var rows atomic.Int64
	start := time.Now()
	for range workers {
		group.Go(func() {
			call, calls := caller(m, x, size), max(1, 64/size) // between readings of the clock
			for more := true; more; more = time.Since(start) < span {
				for range calls {
					call()
				}
				rows.Add(int64(calls * size))
			}
		})
	}
	group.Wait()
	return int64(float64(rows.Load()) / time.Since(start).Seconds())
}
