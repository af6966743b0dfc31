package mat

import (
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
)

// rowCall is a prepared call of a kernel that takes one row through some columns of a Packed.
type rowCall struct {
	kernel     isa.Kernel
	args       unsafe.Pointer // a *dotsArgs if the Packed is narrow, and otherwise a *rowArgs
	col, width int
}

// planRow prepares the calls for one row.
func (p *Packed) planRow() {
	if len(p.panels) == 0 || p.rows > rowDepth {
		return
	}
	table := kernels[isa.Active]
	if p.narrow {
		args := &dotsArgs{b: &p.panels[0], bias: &p.bias[0], biasStep: dotsCols, floor: floors[p.relu]}
		args.rows, args.cols, args.depth, args.height, args.bCol = 1, p.cols, p.rows, 1, padded(p.rows)
		p.rowCalls = []rowCall{{table.dots, unsafe.Pointer(args), 0, p.cols}}
		return
	}
	byWidth, width := table.denseRow[:], rowCols()
	switch {
	case p.term == termSplitK:
		byWidth, width = table.splitRow[:], width/2
	case p.skipZeros:
		byWidth = table.sparseRow[:]
	}
	p.rowCalls = make([]rowCall, (p.cols-1)/width+1)
	for i := range p.rowCalls {
		j := i * width
		cols := min(width, len(p.bias)-j)
		args := rowOfPanels(p.panels[j*p.rows:], p.rows, cols, 0, p.rows)
		args.start, args.bias, args.relu = &zeros[0], &p.bias[j], p.relu
		p.rowCalls[i] = rowCall{byWidth[cols/group-1], unsafe.Pointer(&args), j, cols}
	}
}

// runRow makes the calls for one row. dst may be padded.
func (p *Packed) runRow(dst, x []float32) {
	var masks *uint64
	if p.skipZeros {
		masks = &new([rowDepth / 64]uint64)[0]
		nonzeros(masks, &x[0], 1, p.rows, 0)
	}
	for _, c := range p.rowCalls {
		switch cols := min(c.width, len(dst)-c.col); {
		case isa.Active != isa.Go:
			isa.Call(c.kernel, c.args, &dst[c.col], &x[0], (*float32)(unsafe.Pointer(masks)), cols)
		case p.narrow:
			dotsGo((*dotsArgs)(c.args), &dst[c.col], &x[0])
		default:
			rowGo((*rowArgs)(c.args), &dst[c.col], &x[0], cols)
		}
	}
}

// RowSteps returns MulRow as steps for isa.Run. It serves this module's own executor. The steps
// overwrite isa.Spill and, if padded, dst up to a multiple of 16 values. The result is nil in portable
// Go, and for a layer that is empty or would keep the collector waiting: call MulRow then.
func (p *Packed) RowSteps(dst, x isa.Operand, padded bool) []isa.Step {
	if p.rowCalls == nil || isa.Active == isa.Go || len(p.panels) > rowDepth*maxRowCols {
		return nil
	}
	var steps []isa.Step
	masks, cols := isa.Operand{Base: isa.Spill}, p.cols
	if padded {
		cols = len(p.bias)
	}
	if p.skipZeros {
		args := unsafe.Pointer(&nonzerosArgs{rows: 1})
		steps = append(steps, isa.Step{Kernel: kernels[isa.Active].nonzeros, Args: args, N: p.rows, Dst: masks, X: x})
	}
	for _, c := range p.rowCalls {
		steps = append(steps, isa.Step{Kernel: c.kernel, Args: c.args, N: min(c.width, cols-c.col), Dst: dst.Plus(c.col), X: x, Y: masks})
	}
	return steps
}
