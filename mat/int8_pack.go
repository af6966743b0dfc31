package mat

import (
	"slices"
	"unsafe"

	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/quant"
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
	// The factors follow the panels, padded to whole vectors.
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
	p.multiplier.smallGroups = p.form == &formAVX2Unsigned && slices.Max(quant.GroupPeaks(d.Weights, d.Units)) <= quant.GroupLimit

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

// SetUnit replaces the weights of unit j by values in -127..127, for a layer that only Sums takes. Only
// calls of SetUnit for other units may run meanwhile.
func (p *Int8) SetUnit(j int, weights []int8) {
	first := j - j%p.form.panelCols
	start := p.line(first, 0)
	lines := viewAs[int8](p.panels[first*p.lines+len(start):])
	lineBytes := 4 * len(start)
	var total int32
	for i, w := range weights[:p.inputs] {
		lines[i>>2*lineBytes+p.form.place(i, j-first)] = w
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
