package graph

import (
	"runtime"
	"testing"
	"weak"

	"github.com/simdml/simdml/internal/mem"
)

// A model gets its first true plan from training, and its scratch must follow that plan.
func TestScratchFollowsThePlan(t *testing.T) {
	const width, burst = 2 * smallScratch, 50
	p := plan(t, width, func(g *Graph, x int) int { return g.Add(Node{Op: RowSum}, g.Add(Node{Op: Round}, x)) })
	m := modelOf(&Plan{Inputs: width, Outputs: 1, Untrained: true}, Labels{})
	m.SetPlan(p)
	stock := m.large.Acquire()
	if len(stock.Value) < width {
		t.Errorf("%d values are in stock, so the first prediction allocates", len(stock.Value))
	}
	stock.Release()

	var items []*mem.Item[[]float32]
	var values []weak.Pointer[float32]
	for range burst + runtime.GOMAXPROCS(0) {
		item := m.acquireRow(p)
		items, values = append(items, item), append(values, weak.Make(&item.Value[0]))
	}
	for _, item := range items {
		item.Release()
	}
	clear(items)
	for range 3 {
		runtime.GC()
	}
	kept := 0
	for _, v := range values {
		if v.Value() != nil {
			kept++
		}
	}
	if kept > runtime.GOMAXPROCS(0)+1 {
		t.Errorf("%d buffers stay after a burst", kept)
	}
	runtime.KeepAlive(m)
}
