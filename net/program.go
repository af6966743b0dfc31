package net

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/step"
	"github.com/simdml/simdml/mat"
)

// program is a chain of steps made ready to run. It never changes once it is shared.
type program struct {
	steps           []step.Step // without Weights, which only ops hold
	ops             []op
	inputs, outputs int
	widest          int // of the results of the steps, in whole cache lines
	blockRows       int // that go through all steps together

	standardized bool
	untrained    []int // the dense steps that have no weights yet
	fresh        bool  // straight from Sequential, so that a Fit may still add standardising
}

// op runs one step. A dense op also runs the activation after it, while its result is in cache.
type op struct {
	*step.Step
	index           int // of the step
	dense           *mat.Packed
	then            step.Activation // Linear if there is none, or if dense does it
	inputs, outputs int

	// One row is padded to whole vectors, since a load must wait for a partial store that it spans.
	padded, activated int // the widths that dense and then write
}

const (
	blockFloats   = 4096    // two blocks of this size stay in L1
	minBlockRows  = 96      // below this, large layers wait for their weights
	cachedWeights = 1 << 19 // more come from L3 or memory for each block, so blocks are larger
	maxBlock      = 1 << 20 // bounds the scratch memory of very wide models
)

// programOf takes a chain that passes its Check.
func programOf(chain step.Chain) *program {
	p := &program{steps: slices.Clone(chain.Steps), inputs: chain.Inputs, standardized: chain.Standardized}
	width, weights := p.inputs, int64(0)
	for i := 0; i < len(p.steps); i++ {
		s := &p.steps[i]
		o := op{Step: s, index: i, inputs: width, outputs: s.Outputs(width)}
		for _, values := range [...][]float32{s.Weights, s.Bias, s.Shift, s.Scale} {
			flushDenormals(values)
		}
		if s.Kind == step.Dense {
			o.dense, s.Weights = mat.Pack(mat.View(width, o.outputs, s.Weights), s.Bias), nil
			switch next := activationAt(p.steps, i+1); next {
			case Linear:
			case ReLU:
				o.dense, i = o.dense.WithReLU(), i+1
			default:
				o.then, i = next.step(), i+1
			}
			o.padded, o.activated, weights = mem.RoundUp(o.outputs, mem.Line), o.outputs, weights+int64(width*o.outputs)
			if o.then.Func != step.Softmax && o.then.Func != step.LogSoftmax {
				o.activated = o.padded
			}
		}
		p.ops, width = append(p.ops, o), o.outputs
		p.widest = max(p.widest, width)
	}
	p.outputs, p.widest = width, max(p.widest, width)
	p.blockRows = max(blockFloats/p.widest/minBlockRows, 1) * minBlockRows
	if weights > cachedWeights {
		p.blockRows = 4 * minBlockRows
	}
	p.blockRows = max(min(p.blockRows, maxBlock/p.widest), 1)
	p.widest = mem.RoundUp(p.widest, mem.Line)
	return p
}

func flushDenormals(values []float32) {
	for i, v := range values {
		if math.Float32bits(v)<<1-1 < 1<<24-1 {
			values[i] = 0
		}
	}
}

// unpack returns the chain, with new copies of the dense weights and without names.
func (p *program) unpack() step.Chain {
	chain := step.Chain{Inputs: p.inputs, Steps: slices.Clone(p.steps), Standardized: p.standardized}
	for _, o := range p.ops {
		if o.dense != nil {
			w, bias := o.dense.Unpack()
			chain.Steps[o.index].Weights, chain.Steps[o.index].Bias = w.Data, bias
		}
	}
	return chain
}

// opsFor returns the ops that run only the first so many steps, where the next is no ReLU.
func (p *program) opsFor(steps int) []op {
	ops := slices.DeleteFunc(slices.Clone(p.ops), func(o op) bool { return o.index >= steps })
	if last := len(ops) - 1; last >= 0 && ops[last].index == steps-1 {
		ops[last].then = step.Activation{}
	}
	return ops
}

// runRow takes x through the ops, using two halves of scratch in turn, and leaves the result in dst.
func (p *program) runRow(dst, x, scratch []float32) {
	half := 0
	for i := range p.ops {
		o, y, last := &p.ops[i], scratch[half:], i == len(p.ops)-1
		switch {
		case o.dense == nil:
			forward(o.Step, y[:o.outputs], x, o.inputs)
		case o.then.Func == step.Linear && last:
			o.dense.MulRow(dst, x)
			return
		default:
			o.dense.MulRow(y[:o.padded], x)
			if last {
				activate(o.then, dst, y[:o.outputs], o.outputs)
				return
			}
			if o.then.Func != step.Linear {
				activate(o.then, y[:o.activated], y[:o.activated], o.outputs)
			}
		}
		x, half = y[:o.outputs], p.widest-half
	}
	copy(dst, x)
}

// rowScratch is the scratch that runRow needs, and room for its result.
func (p *program) rowScratch() int { return 3 * p.widest }

// blockScratch is the scratch that runBlock needs for a batch of that many rows.
func (p *program) blockScratch(rows int) int { return 2 * p.widest * min(rows, p.blockRows) }

func (p *program) runBatch(dst, x *mat.Matrix, scratch []float32) {
	for i := 0; i < x.Rows; i += p.blockRows {
		runBlock(p.ops, min(p.blockRows, x.Rows-i), p.outputs, strided{dst.Data[i*dst.Stride:], dst.Stride}, strided{x.Data[i*x.Stride:], x.Stride}, scratch)
	}
}

// strided is rows of values. Unlike a mat.Matrix, it is small enough for the compiler to keep in registers.
type strided struct {
	values []float32
	stride int
}

// runBlock takes up to blockRows rows through some ops. It leaves the result in dst,
// which must not be part of scratch.
func runBlock(ops []op, rows, outputs int, dst, x strided, scratch []float32) {
	this, other := scratch[:len(scratch)/2], scratch[len(scratch)/2:]
	for i := range ops {
		o, y := &ops[i], x
		switch {
		case i == len(ops)-1 && dst.stride == outputs:
			y = dst
		case i == 0 || o.dense != nil || o.Kind == step.Pick:
			y, this, other = strided{this, o.outputs}, other, this
		}
		values := y.values[:rows*o.outputs]
		switch {
		case o.dense != nil && x.stride == o.inputs:
			o.dense.MulRows(values, x.values[:rows*o.inputs], rows)
		case o.dense != nil:
			o.dense.Mul(mat.View(rows, o.outputs, values), mat.Matrix{Rows: rows, Cols: o.inputs, Data: x.values, Stride: x.stride})
		case x.stride == o.inputs:
			forward(o.Step, values, x.values[:rows*o.inputs], o.inputs)
		default:
			for r := range rows {
				forward(o.Step, values[r*o.outputs:][:o.outputs], x.values[r*x.stride:][:o.inputs], o.inputs)
			}
		}
		if x = y; o.then.Func != step.Linear {
			activate(o.then, values, values, o.outputs)
		}
	}
	if &x.values[0] != &dst.values[0] {
		for r := range rows {
			copy(dst.values[r*dst.stride:], x.values[r*x.stride:][:outputs])
		}
	}
}
