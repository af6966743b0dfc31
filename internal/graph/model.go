package graph

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/mat"
)

// ErrNoWeights is the error of a model that is used before it is trained.
var ErrNoWeights = errors.New("net: the model has no weights yet: train it with Compile and Fit")

// Model is a plan that training can swap while others predict, with its labels and its scratch memory.
// A *net.Model converts to a *Model and back.
type Model struct {
	plan    atomic.Pointer[Plan]
	labels  atomic.Pointer[Labels]
	relabel sync.Mutex

	small, large mem.Pool[[]float32] // scratch for a row, up to smallScratch; any other scratch
}

const (
	// stackScratch is the most scratch that goes on the stack, where it costs the time to zero it.
	// For a small model, the pool's atomics would be a large share of the call.
	stackScratch = 8 * mem.Line
	// smallScratch is the most scratch for a row of which a copy is kept for every goroutine that needed one.
	smallScratch = 1 << 14
)

// NewModel checks and plans a graph, whose slices it takes over.
func NewModel(g *Graph) (*Model, error) {
	if err := g.Check(); err != nil {
		return nil, err
	}
	p, err := NewPlan(g)
	if err != nil {
		return nil, err
	}
	return modelOf(p, g.Labels), nil
}

func modelOf(p *Plan, labels Labels) *Model {
	m := new(Model)
	m.small.KeepAll = true
	m.labels.Store(&labels)
	m.SetPlan(p)
	return m
}

// noPlan is the plan of a zero Model.
var noPlan = Plan{Graph: new(Graph), Untrained: true}

// Plan returns the model's present plan.
func (m *Model) Plan() *Plan {
	if p := m.plan.Load(); p != nil {
		return p
	}
	return &noPlan
}

// SetPlan replaces the plan by one of the same widths.
func (m *Model) SetPlan(p *Plan) {
	// With scratch in stock, the first prediction allocates nothing either. The bound is there
	// because a file of a few bytes can declare any width.
	if p.scratch+p.Outputs <= maxBlock/2 {
		m.acquireRow(p).Release()
	}
	m.plan.Store(p)
}

// Labels returns the model's labels, whose slices and map must not be changed.
func (m *Model) Labels() Labels {
	if labels := m.labels.Load(); labels != nil {
		return *labels
	}
	return Labels{}
}

// Relabel lets change replace fields of the model's labels.
func (m *Model) Relabel(change func(*Labels)) {
	m.relabel.Lock()
	defer m.relabel.Unlock()
	labels := m.Labels()
	change(&labels)
	m.labels.Store(&labels)
}

// Clone returns a model with the same plan and labels.
func (m *Model) Clone() *Model { return modelOf(m.FrozenPlan(), m.Labels()) }

// Graph returns the model as a graph, with its labels and copies of its dense layers' weights.
func (m *Model) Graph() (*Graph, error) {
	p := m.hold()
	defer p.release()
	if p.Untrained {
		return nil, ErrNoWeights
	}
	g := p.Unpack()
	g.Labels = m.Labels()
	return g, nil
}

// Predict runs one row through p, with m's scratch memory. The caller has checked the lengths.
func (m *Model) Predict(p *Plan, dst, row []float32) error {
	switch {
	case p.mayChange():
		p = m.hold()
		err := m.Predict(p.held(), dst, row)
		p.release()
		return err
	case p.oneCall != nil:
		isa.Run(p.oneCall, &dst[0], &row[0], nil)
		runtime.KeepAlive(p) // the steps hold its constants by address, which the collector does not follow
		return nil
	case p.scratch <= stackScratch:
		var scratch [stackScratch + mem.Line]float32
		return p.runRow(dst, row, mem.Align(scratch[:]))
	}
	item := m.acquireRow(p)
	err := p.runRow(dst, row, item.Value)
	item.Release()
	return err
}

// PredictInScratch is Predict for a caller that has no room for the outputs. They are valid until
// the item is released, which the caller must do even after an error.
func (m *Model) PredictInScratch(p *Plan, row []float32) (outputs []float32, item *mem.Item[[]float32], err error) {
	if p.mayChange() {
		p = m.hold()
		defer p.release()
	}
	item = m.acquireRow(p)
	outputs = item.Value[p.scratch:][:p.Outputs]
	return outputs, item, p.runRow(outputs, row, item.Value)
}

// PredictBatch runs the rows of x through p, a block at a time. Any error is an *IndexError.
func (m *Model) PredictBatch(p *Plan, dst, x *mat.Matrix) error {
	if p.mayChange() {
		p = m.hold()
		err := m.PredictBatch(p.held(), dst, x)
		p.release()
		return err
	}
	size := p.scratch * min(x.Rows, p.BlockRows)
	if size <= stackScratch {
		var scratch [stackScratch + mem.Line]float32
		return p.runBlocks(dst, x, mem.Align(scratch[:]))
	}
	item := m.AcquireScratch(size)
	err := p.runBlocks(dst, x, item.Value)
	item.Release()
	return err
}

func (p *Plan) runBlocks(dst, x *mat.Matrix, scratch []float32) error {
	var f frame
	f.bases[isa.Scratch].Data, f.capacity = scratch, min(x.Rows, p.BlockRows)
	f.bases[isa.Output].Stride, f.bases[isa.Input].Stride = dst.Stride, x.Stride
	for first := 0; first < x.Rows; first += p.BlockRows {
		f.bases[isa.Output].Data, f.bases[isa.Input].Data = dst.Data[first*dst.Stride:], x.Data[first*x.Stride:]
		if err := run(p.calls, &f, min(p.BlockRows, x.Rows-first)); err != nil {
			err.(*IndexError).Row += first
			return err
		}
	}
	return nil
}

// AcquireScratch returns at least n aligned values, which the caller must release.
func (m *Model) AcquireScratch(n int) *mem.Item[[]float32] { return grow(m.large.Acquire(), n) }

// acquireRow returns room for one row's scratch and outputs.
func (m *Model) acquireRow(p *Plan) *mem.Item[[]float32] {
	pool, n := &m.small, p.scratch+p.Outputs
	if n > smallScratch {
		pool = &m.large
	}
	return grow(pool.Acquire(), n)
}

// grow makes an item hold at least n aligned values.
func grow(item *mem.Item[[]float32], n int) *mem.Item[[]float32] {
	if len(item.Value) < n {
		item.Value = mem.Aligned(n)
	}
	return item
}
