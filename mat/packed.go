package mat

import (
	"fmt"
	"slices"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// Packed is a copy of a weight matrix and a bias, laid out for this CPU so
// that it can be multiplied many times. It is safe from many goroutines. Its
// error is bounded as Mul's is, but the last bits may differ from Mul's.
type Packed struct {
	rows, cols int
	panels     []float32 // as pack lays them out, or one column after another if narrow
	bias       []float32 // padded to a whole group
	relu       int
	term       int
	skipZeros  bool
	sweeps     []sweep // none if the row kernel cannot serve
}

// sweep is a call of the row kernel on some columns.
type sweep struct {
	rowArgs
	first, width int
}

// Pack copies w and bias, which is nil or has a value for each column of w.
func Pack(w Matrix, bias []float32) *Packed {
	w.mustBeValid()
	if bias != nil {
		mustBeBias(bias, w.Cols)
	}
	p := &Packed{rows: w.Rows, cols: w.Cols, bias: New(1, padded(w.Cols)).Data}
	copy(p.bias, bias)
	switch {
	case w.Rows == 0 || w.Cols == 0:
	case narrow(w.Cols, w.Rows):
		p.panels = mem.Aligned(padded(w.Rows) * w.Cols)
		transposeGo(&copyArgs{dst: p.panels, src: w.Data, rows: w.Rows, cols: w.Cols, dstRow: padded(w.Rows), srcRow: w.Stride})
	default:
		p.panels = New(w.Rows, padded(w.Cols)).Data
		pack(p.panels, w.Data, w.Rows, w.Cols, w.Stride, 1)
		p.planRow()
	}
	return p
}

func (p *Packed) planRow() {
	walk, width := walkAll, sweepWidth()
	switch {
	case inHalves(p.cols, p.rows):
		p.term, walk, width = termHalves, walkHalves, width/2
	case isa.Active != isa.Go && len(p.panels) > smallWeights && SquaredDistance(p.panels, p.panels) == 0:
		// 0·w adds nothing only if w is finite, as w-w shows.
		p.skipZeros, walk = true, walkNonzero
	}
	for j := 0; j < p.cols && p.rows <= rowDepth; j += width {
		s := sweep{first: j, width: min(width, len(p.bias)-j)}
		s.rowArgs = sweepOfPanels(p.panels[j*p.rows:], p.rows, s.width, 0, p.rows)
		s.walk, s.rowArgs.first = walk, &p.bias[j]
		p.sweeps = append(p.sweeps, s)
	}
}

// WithReLU returns a Packed that shares p's memory and replaces negative results by 0.
func (p *Packed) WithReLU() *Packed {
	q := *p
	q.relu, q.sweeps = 1, slices.Clone(p.sweeps)
	for i := range q.sweeps {
		q.sweeps[i].relu = 1
	}
	return &q
}

// Unpack returns copies of the weights and the bias.
func (p *Packed) Unpack() (w Matrix, bias []float32) {
	w, bias = New(p.rows, p.cols), append([]float32{}, p.bias[:p.cols]...)
	if narrow(p.cols, p.rows) {
		transposeGo(&copyArgs{dst: w.Data, src: p.panels, rows: p.cols, cols: p.rows, dstRow: p.cols, srcRow: padded(p.rows)})
		return w, bias
	}
	for j, panel := 0, panelWidth(); j < p.cols; j += panel {
		width := min(panel, p.cols-j)
		for l := range p.rows {
			copy(w.Row(l)[j:j+width], p.panels[j*p.rows+l*padded(width):])
		}
	}
	return w, bias
}

// Mul sets each row of dst to the same row of x times the weights, plus the bias.
func (p *Packed) Mul(dst, x Matrix) {
	dst.mustBeValid()
	x.mustBeValid()
	if x.Cols != p.rows || dst.Cols != p.cols || dst.Rows != x.Rows {
		p.panicShapes(dst.Rows, dst.Cols, x.Rows, x.Cols)
	}
	dst.mustNotOverlap(&x)
	if x.Rows == 1 {
		p.MulRow(dst.Row(0), x.Row(0))
		return
	}
	p.mul(dst.Data, x.Data, dst.Stride, x.Rows, x.Stride)
}

// MulRows is Mul for so many rows with no gaps between them. It is cheaper to call, which small products notice.
func (p *Packed) MulRows(dst, x []float32, rows int) {
	if !mem.HoldsExactly(len(dst), rows, p.cols) || !mem.HoldsExactly(len(x), rows, p.rows) {
		panic(fmt.Sprintf("mat: %d and %d values are not %d rows of %d and of %d", len(dst), len(x), rows, p.cols, p.rows))
	}
	if mem.Overlap(dst, x) {
		panic(overlapMessage)
	}
	if rows == 1 {
		p.MulRow(dst, x)
		return
	}
	p.mul(dst, x, p.cols, rows, p.rows)
}

func (p *Packed) mul(dst, x []float32, dstRow, rows, xRow int) {
	var q product
	q.c, q.a, q.b, q.bias = dst, x, p.panels, p.bias
	q.rows, q.cols, q.depth = rows, p.cols, p.rows
	q.cRow, q.aRow, q.aStep = dstRow, xRow, 1
	q.start, q.term, q.relu, q.packed, q.skipZeros = startBias, p.term, p.relu, true, p.skipZeros
	q.bStep, q.bCol = padded(p.cols), 1
	if narrow(p.cols, p.rows) {
		q.narrow, q.bStep, q.bCol = true, 1, padded(p.rows)
	}
	q.run()
}

// MulRow is Mul for one row. It is fastest if dst is padded to a multiple of 16
// values, which it allows; what it leaves in the padding is unspecified.
func (p *Packed) MulRow(dst, x []float32) {
	if len(x) != p.rows || len(dst) != p.cols && len(dst) != len(p.bias) {
		p.panicShapes(1, len(dst), 1, len(x))
	}
	if mem.Overlap(dst, x) {
		panic(overlapMessage)
	}
	switch {
	case len(p.sweeps) == 1 && !p.skipZeros: // a small layer, which notices any overhead
		row(&p.sweeps[0].rowArgs, &dst[0], &x[0], nil, len(dst))
	case len(p.sweeps) > 0:
		p.sweepRow(dst, x)
	default:
		p.mulOtherRow(dst[:p.cols], x)
	}
}

func (p *Packed) sweepRow(dst, x []float32) {
	var words *uint64
	if p.skipZeros {
		words = &new([rowDepth / 64]uint64)[0]
		nonzeros(&nonzerosArgs{words, &x[0], 1, len(x), 0})
	}
	for i := range p.sweeps {
		r := &p.sweeps[i]
		row(&r.rowArgs, &dst[r.first], &x[0], words, min(r.width, len(dst)-r.first))
	}
}

// mulOtherRow is MulRow where the row kernel does not serve.
func (p *Packed) mulOtherRow(dst, x []float32) {
	if p.cols > 0 && narrow(p.cols, p.rows) && p.rows <= narrowSpan {
		var d dotsArgs
		d.c, d.a, d.b, d.first = &dst[0], &x[0], &p.panels[0], &p.bias[0]
		d.rows, d.cols, d.depth, d.height = 1, p.cols, p.rows, 1
		d.bCol, d.firstCol, d.beta, d.floor = padded(p.rows), 1, 1, floors[p.relu]
		dots(&d)
	} else {
		p.mul(dst, x, p.cols, 1, p.rows)
	}
}

func (p *Packed) panicShapes(dstRows, dstCols, xRows, xCols int) {
	panic(fmt.Sprintf("mat: %d×%d and %d×%d do not give %d×%d", xRows, xCols, p.rows, p.cols, dstRows, dstCols))
}
