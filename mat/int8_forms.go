package mat

import (
	"slices"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/quant"
)

// int8Form is one way to add four products of bytes to each 32-bit lane. All forms give exact sums.
type int8Form struct {
	kernels   *int8Kernels // nil for portable Go
	panelCols int
	callWork  int  // the multiply-adds that take about 100 µs
	unsigned  bool // the instruction takes unsigned inputs, so signed ones get an offset of 128
	inPairs   bool // see place
	split     bool // rows are stored as magnitudes and masks, and their quads are padded to an even number
}

// int8Kernels holds the assembly of one form. The form's .s file fills it in.
type int8Kernels struct {
	passes   [5]quantizeKernels                        // for each quant.Scheme in turn, without factors and then with them
	multiply [maxPanelCols / int8Align]multiplyKernels // by the panel's width
}

// quantizeKernels are the two passes over a block of rows.
type quantizeKernels struct{ measure, round isa.Kernel }

// multiplyKernels take rows tileRows at a time, and one at a time.
type multiplyKernels struct{ tile, row isa.Kernel }

var int8VNNI, int8AVX2Unsigned, int8AVX2Split, int8SDOT, int8NEON, int8NEONFull int8Kernels

// Each form has its own .s file, which says how it works.
var (
	formGo           = int8Form{panelCols: 16, callWork: 1 << 20}
	formVNNI         = int8Form{kernels: &int8VNNI, panelCols: 64, callWork: 32 << 20, unsigned: true}
	formAVX2Unsigned = int8Form{kernels: &int8AVX2Unsigned, panelCols: 16, callWork: 8 << 20}
	formAVX2Split    = int8Form{kernels: &int8AVX2Split, panelCols: 16, callWork: 8 << 20, split: true}
	formSDOT         = int8Form{kernels: &int8SDOT, panelCols: 16, callWork: 4 << 20}
	formNEON         = int8Form{kernels: &int8NEON, panelCols: 16, callWork: 1 << 20, inPairs: true}
	formNEONFull     = int8Form{kernels: &int8NEONFull, panelCols: 16, callWork: 1 << 20, inPairs: true}
)

// chooseInt8Form returns the fastest form that is exact for the layer.
func chooseInt8Form(d *quant.Dense) *int8Form {
	symmetric := d.Input.Scheme == quant.Symmetric // its inputs are never -128
	switch {
	case isa.Active == isa.Go:
		return &formGo
	case isa.Active == isa.AVX512 && isa.DotProduct:
		return &formVNNI
	case isa.Active == isa.NEON && isa.DotProduct:
		return &formSDOT
	case isa.Active == isa.NEON && (symmetric || !slices.Contains(d.Weights, -128)):
		return &formNEON
	case isa.Active == isa.NEON:
		return &formNEONFull
	case symmetric && d.Input.NonNegative:
		return &formAVX2Unsigned
	}
	return &formAVX2Split
}

// quads returns the number of lines that so many inputs take.
func (f *int8Form) quads(inputs int) int {
	if f.split {
		return (inputs + 7) / 8 * 2
	}
	return (inputs + 3) / 4
}

// rowBytes returns the bytes that so many inputs take in a quantised row.
func (f *int8Form) rowBytes(inputs int) int {
	if f.split {
		return 2 * inputs
	}
	return inputs
}

// place returns the byte of a line that holds the weight of input i for the panel's column j. As a
// rule, each column's four weights lie together. With inPairs, each 16 bytes hold the first two
// weights of four columns, and then their last two.
func (f *int8Form) place(i, j int) int {
	inQuad := i & 3
	if f.inPairs {
		return j/4*16 + inQuad/2*8 + j%4*2 + inQuad%2
	}
	return j*4 + inQuad
}
