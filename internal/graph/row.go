package graph

import (
	"unsafe"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// segment is a part of the work on a single row: steps that assembly takes without returning to Go,
// and then the calls that need Go.
type segment struct {
	steps []isa.Step
	calls []call
}

const (
	// maxSegmentWork bounds the multiply-adds of a segment, since the collector must wait for it to end.
	maxSegmentWork = 1 << 19
	// Beside a multiply-add, this is about the cost of a column of an element-wise kernel, and of any step.
	columnWork, stepWork = 16, 256
)

// planRow works out the arguments of every kernel for a single row, where overhead matters most.
func (p *Plan) planRow() {
	var current segment
	var work int64
	for i := range p.calls {
		c := &p.calls[i]
		steps := c.rowSteps(i > 0 && c.followsPadded(&p.calls[i-1]))
		if steps == nil {
			current.calls = p.calls[i-len(current.calls) : i+1]
			continue
		}
		cost := c.node.products() + int64(c.kernel.Cols*columnWork+len(steps)*stepWork)
		if work += cost; current.calls != nil || current.steps != nil && work > maxSegmentWork {
			p.row, current, work = append(p.row, current), segment{}, cost
		}
		current.steps = append(current.steps, steps...)
	}
	p.row = append(p.row, current)
	if len(p.row) == 1 && current.calls == nil && p.scratch <= isa.StackFloats {
		p.oneCall = current.steps
	}
}

// followsPadded reports whether c is an activation that may take the whole vectors that a dense layer
// has just written. After a partial store the CPU cannot forward the data to the next full load.
func (c *call) followsPadded(previous *call) bool {
	n := c.node
	return n.Op == Activate && !elementwise.Activations[n.Activation].RowWise && previous.node.products() > 0 &&
		c.dst.ownsPadding(n.Width) && c.x.ownsPadding(n.Width) && previous.dst.ownsPadding(previous.node.Width) &&
		previous.dst.slot == c.x.slot
}

// rowSteps returns the steps that do c for a single row, or nil if it needs Go.
func (c *call) rowSteps(padded bool) []isa.Step {
	n, dst, x, y := c.node, c.dst.operand(), c.x.operand(), c.y.operand()
	switch {
	case n.packed != nil:
		return n.packed.RowSteps(dst, x, c.dst.ownsPadding(n.Width))
	case n.packedInt8 != nil:
		return n.packedInt8.RowSteps(dst, x, y, c.dst.ownsPadding(n.Width))
	case c.run != nil:
		return nil
	}
	kernel := c.kernel
	if padded {
		kernel.Cols = mem.RoundUp(kernel.Cols, isa.Active.Lanes())
	}
	return kernel.Steps(dst, x, y)
}

// runRow takes a single row through the plan.
func (p *Plan) runRow(dst, x, scratch []float32) error {
	var f frame
	f.bases[isa.Output].Data, f.bases[isa.Input].Data, f.bases[isa.Scratch].Data, f.capacity = dst, x, scratch, 1
	f.bases[isa.Output].Stride, f.bases[isa.Input].Stride = len(dst), len(x)
	for i := range p.row {
		s := &p.row[i]
		if s.steps != nil {
			isa.Run(s.steps, &dst[0], &x[0], unsafe.SliceData(scratch))
		}
		if s.calls == nil {
			continue
		}
		if err := run(s.calls, &f, 1); err != nil {
			return err
		}
	}
	return nil
}
