package mat

import (
	"slices"
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/quant"
)

// Int8 is a dense layer with int8 weights, laid out for this CPU. It is safe from many goroutines, and
// gives the same bits on every instruction set, portable Go included. It serves packages net and cluster,
// and its methods do not check shapes: to use int8 in a program, call net.Model.Quantize.
//
// The weights lie in panels of form.panelCols columns, of which the last may be narrower. A panel is a
// list of lines, and a line has one 32-bit word for each of the panel's columns:
//
//	start          the int32 at which a sum starts, which cancels the inputs' offset } for each span
//	weights ...    one line for each quad, which is four consecutive inputs          } of inputs
//	scale, bias    float32
//	total, zero    the sum of the column's weights, and their zero point; only if hasZeros
type Int8 struct {
	inputs, units int
	form          *int8Form
	panels        []int32
	lines         int // in each panel
	scaleLine     int
	offset        int32 // is added to each quantised input

	relu, hasBias  bool
	hasZeros       bool // the inputs or the weights have zero points
	hasWeightZeros bool
	input          quant.Input
	multiplier     multiplyArgs
	quantizer      quantizeArgs
	passes         quantizeKernels // zero if rows are rounded in Go
	passRows       int

	blockRows, callCols int // the most that one call of a kernel takes
}

const (
	// int8Span is the most inputs in one int32 sum: 255·255·int8Span is below 2³¹.
	int8Span = 1 << 15
	// int8Align is the number of columns to which panels are padded, and of bytes for quantised rows.
	int8Align = 16
	// maxPanelCols is the width of the widest form's panels.
	maxPanelCols = 64
	// tileRows is the number of rows that share each load of weights.
	tileRows = 4
	// maxBlockRows quantised rows stay in L2 while the panels pass.
	maxBlockRows = 96
	// largeBatch values are unlikely to be in L2 already.
	largeBatch = 1 << 17
)

// The lines that follow a panel's weights.
const (
	lineScale = iota
	lineBias
	lineTotal
	lineZero
)

// PackInt8 copies a layer. It panics if the layer fails its Check.
func PackInt8(d *quant.Dense) *Int8 {
	if err := d.Check(); err != nil {
		panic("mat: " + err.Error())
	}
	p := &Int8{inputs: d.Inputs, units: d.Units, form: chooseInt8Form(d), input: d.Input}
	p.relu, p.hasBias, p.hasWeightZeros = d.ReLU, d.Bias != nil, d.Zeros != nil
	p.hasZeros = p.hasWeightZeros || d.Input.Scheme != quant.Symmetric
	if p.form.unsigned && !(d.Input.Scheme == quant.Symmetric && d.Input.NonNegative) {
		p.offset = 128
	}
	p.scaleLine = weightLine(4*p.form.quads(d.Inputs)-1) + 1
	p.lines = p.scaleLine + lineBias + 1
	if p.hasZeros {
		p.lines = p.scaleLine + lineZero + 1
	}
	size := p.lines * mem.RoundUp(d.Units, int8Align)
	memory := mem.Aligned(size + mem.RoundUp(len(d.Input.Factors), int8Align))
	p.panels = viewAs[int32](memory[:size])
	if d.Input.Factors != nil {
		p.input.Factors = append(memory[size:size], d.Input.Factors...)
	}
	for first := 0; first < d.Units; first += p.form.panelCols {
		p.packPanel(d, first)
	}
	p.prepareQuantizer()
	p.prepareMultiplier()

	// Scaling and storing a sum costs about as much as 64 more inputs would.
	columnWork := min(d.Inputs, int8Span) + 64
	tiles := p.form.callWork / (tileRows * p.form.panelCols * columnWork)
	p.blockRows = min(max(tiles, 1)*tileRows, maxBlockRows)
	p.callCols = max(tiles*tileRows/p.blockRows, 1) * p.form.panelCols
	return p
}

func (p *Int8) packPanel(d *quant.Dense, first int) {
	cols := min(p.form.panelCols, d.Units-first)
	for i := range d.Inputs {
		start, line := p.line(first, startLine(i)), viewAs[int8](p.line(first, weightLine(i)))
		weights := d.Weights[i*d.Units+first:][:cols]
		for j, w := range weights {
			line[p.form.place(i, j)] = w
			start[j] -= p.offset * int32(w)
		}
		if p.hasZeros {
			total := p.line(first, p.scaleLine+lineTotal)
			for j, w := range weights {
				total[j] += int32(w)
			}
		}
	}
	copy(p.floatLine(first, lineScale), d.Scales[first:])
	if p.hasBias {
		copy(p.floatLine(first, lineBias), d.Bias[first:])
	}
	for j := 0; j < cols && p.hasWeightZeros; j++ {
		p.line(first, p.scaleLine+lineZero)[j] = int32(d.Zeros[first+j])
	}
}

// SetUnit replaces the weights of unit j by values in -127..127, for a layer that Sums takes. Only
// calls of SetUnit for other units may run meanwhile.
func (p *Int8) SetUnit(j int, weights []int8) {
	first := j &^ (p.form.panelCols - 1)
	start := p.line(first, 0)
	lines := viewAs[int8](p.panels[first*p.lines+len(start):])
	var total int32
	for i, w := range weights[:p.inputs] {
		lines[i&^3*len(start)+p.form.place(i, j-first)] = w
		total += int32(w)
	}
	start[j-first] = -p.offset * total
}

// Unpack returns a copy of the layer that was packed.
func (p *Int8) Unpack() *quant.Dense {
	d := &quant.Dense{Inputs: p.inputs, Units: p.units, Weights: make([]int8, p.inputs*p.units), ReLU: p.relu, Input: p.input}
	d.Input.Factors = slices.Clone(d.Input.Factors)
	for first := 0; first < p.units; first += p.form.panelCols {
		cols := min(p.form.panelCols, p.units-first)
		for i := range p.inputs {
			line := viewAs[int8](p.line(first, weightLine(i)))
			for j := range cols {
				d.Weights[i*p.units+first+j] = line[p.form.place(i, j)]
			}
		}
		d.Scales = append(d.Scales, p.floatLine(first, lineScale)[:cols]...)
		if p.hasBias {
			d.Bias = append(d.Bias, p.floatLine(first, lineBias)[:cols]...)
		}
		for j := 0; j < cols && p.hasWeightZeros; j++ {
			d.Zeros = append(d.Zeros, int8(p.line(first, p.scaleLine+lineZero)[j]))
		}
	}
	return d
}

// startLine and weightLine return the lines of a panel that hold the start of input i's span, and its weights.
func startLine(i int) int  { return i / int8Span * (1 + int8Span/4) }
func weightLine(i int) int { return startLine(i) + 1 + i%int8Span/4 }

// line returns line n of the panel that begins at column first.
func (p *Int8) line(first, n int) []int32 {
	width := min(p.form.panelCols, mem.RoundUp(p.units-first, int8Align))
	return p.panels[first*p.lines+n*width:][:width]
}

func (p *Int8) floatLine(first, which int) []float32 {
	return viewAs[float32](p.line(first, p.scaleLine+which))
}

// viewAs returns the memory of s as values of another type.
func viewAs[To int8 | int32 | float32, From int32 | float32](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*4/int(unsafe.Sizeof(To(0))))
}

// Scratch returns the number of values that Mul needs as scratch for so many rows. RowSteps needs Scratch(1).
func (p *Int8) Scratch(rows int) int { return min(rows, p.blockRows) * p.quantizedLen() }

// Mul applies the layer to rows of x. Strides count values. If padded, each row of dst has room up
// to a multiple of 16 values, which is faster; what is left in that padding is unspecified.
func (p *Int8) Mul(dst []float32, dstStride int, x []float32, xStride, rows int, scratch []float32, padded bool) {
	for i := 0; i < rows; i += p.blockRows {
		n := min(p.blockRows, rows-i)
		p.quantize(scratch, x[i*xStride:], xStride, n)
		// If much of x follows a whole block, that is a large batch, of which the caller may pass a block at a time.
		var next []float32
		if end := (i + n) * xStride; n == p.blockRows && len(x)-end > largeBatch {
			next = x[end:]
		}
		p.mulQuantized(dst[i*dstStride:], dstStride, scratch, n, padded, next)
	}
}

// RowSteps returns the kernel calls that apply the layer to one row, with padded as for Mul. It
// returns nil if the layer needs Go code, or would take too long for one call of isa.Run.
func (p *Int8) RowSteps(dst, x, scratch isa.Operand, padded bool) []isa.Step {
	// One row waits for memory, which delivers weights at about a 16th of the rate that a tile uses them.
	if p.passes.measure == 0 || p.inputs > int8Span || 4*len(p.panels) > p.form.callWork/16 {
		return nil
	}
	steps := []isa.Step{
		{Kernel: p.passes.measure, Args: unsafe.Pointer(&p.quantizer), N: 1, Dst: scratch, X: x},
		{Kernel: p.passes.round, Args: unsafe.Pointer(&p.quantizer), N: 1, Dst: scratch, X: x},
	}
	for first, end := 0, p.storedCols(padded); first < end; {
		args := p.multiplier
		kernels := &p.form.kernels.multiply[p.choosePanels(&args, first, end, 0)]
		steps = append(steps, isa.Step{Kernel: kernels.row, Args: unsafe.Pointer(&args), N: 1, Dst: dst.Plus(first), X: scratch.Plus(headerLen)})
		first += args.cols
	}
	return steps
}
