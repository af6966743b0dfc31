package mat

import (
	"fmt"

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
	narrow     bool
	skipZeros  bool
	rowCalls   []rowCall // what one row takes, or none if it must go the way of a batch
}

// Pack copies w and bias, which is nil or has a value for each column of w.
func Pack(w Matrix, bias []float32) *Packed {
	w.mustBeValid()
	if bias != nil {
		mustBeBias(bias, w.Cols)
	}
	p := &Packed{rows: w.Rows, cols: w.Cols, bias: New(1, padded(w.Cols)).Data}
	if p.narrow = narrow(w.Cols, w.Rows); p.narrow {
		p.panels = New(w.Cols, padded(w.Rows)).Data
	} else {
		p.panels = New(w.Rows, padded(w.Cols)).Data
	}
	p.fill(w.Data, w.Stride, bias)
	switch {
	case p.narrow || isa.Active == isa.Go:
	case splitsK(p.cols, p.rows):
		p.term = termSplitK
	case len(p.panels) > smallWeights:
		// 0·w adds nothing only if w is finite, which is when w-w is 0.
		p.skipZeros = SquaredDistance(p.panels, p.panels) == 0
	}
	p.planRow()
	return p
}

func (p *Packed) fill(w []float32, stride int, bias []float32) {
	clear(p.bias[copy(p.bias, bias):])
	switch {
	case len(p.panels) == 0:
	case p.narrow:
		transposeAny(p.panels, w, p.rows, p.cols, padded(p.rows), stride)
	default:
		pack(p.panels, w, p.rows, p.cols, stride, 1)
	}
}

// Refill replaces the weights and the bias in place, also for WithReLU's copies and for RowSteps.
// It serves this module's own executor. w has the old shape with no gaps, and must be finite.
// Nothing else may use p meanwhile.
func (p *Packed) Refill(w, bias []float32) {
	if bias != nil {
		mustBeBias(bias, p.cols)
	}
	p.fill(View(p.rows, p.cols, w).Data, p.cols, bias)
}

// WithReLU returns a Packed that shares p's memory and replaces negative results by 0.
func (p *Packed) WithReLU() *Packed {
	q := *p
	q.relu = 1
	q.planRow()
	return &q
}

// Unpack returns copies of the weights and the bias.
func (p *Packed) Unpack() (w Matrix, bias []float32) {
	w, bias = New(p.rows, p.cols), append([]float32{}, p.bias[:p.cols]...)
	if p.narrow {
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
	p.MulUnchecked(dst.Data, x.Data, x.Rows, dst.Stride, x.Stride)
}

// MulUnchecked is Mul for this module's own executor, which has already checked that dst and x
// hold so many rows and do not overlap. Other callers should use Mul: a mistake here corrupts memory.
func (p *Packed) MulUnchecked(dst, x []float32, rows, dstStride, xStride int) {
	if rows == 1 && p.rowCalls != nil {
		p.runRow(dst[:p.cols], x)
		return
	}
	if isSmall(rows, p.cols, p.rows) && !p.narrow && !p.skipZeros && rows*len(p.panels) > 0 {
		var t tileArgs // a small batch would notice the making of a product
		t.c, t.a, t.b, t.bias = dst, x, p.panels, p.bias
		t.rows, t.cols, t.depth, t.term, t.relu = rows, p.cols, p.rows, p.term, p.relu
		t.cRow, t.aRow, t.aStep = dstStride, xStride, 1
		t.usePanels(p.rows)
		tile(&t)
		return
	}
	var q product
	q.c, q.a, q.b, q.bias = dst, x, p.panels, p.bias
	q.rows, q.cols, q.depth = rows, p.cols, p.rows
	q.cRow, q.aRow, q.aStep = dstStride, xStride, 1
	q.term, q.relu, q.packed, q.skipZeros = p.term, p.relu, true, p.skipZeros
	q.bStep, q.bCol = 1, 1
	if p.narrow {
		q.narrow, q.bCol = true, padded(p.rows)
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
	case len(p.rowCalls) == 1 && !p.skipZeros && isa.Active != isa.Go: // a small layer notices even runRow's loop
		isa.Call(p.rowCalls[0].kernel, p.rowCalls[0].args, &dst[0], &x[0], nil, len(dst))
	case p.rowCalls != nil:
		p.runRow(dst, x)
	default:
		p.MulUnchecked(dst, x, 1, p.cols, p.rows)
	}
}

func (p *Packed) panicShapes(dstRows, dstCols, xRows, xCols int) {
	panic(fmt.Sprintf("mat: %d×%d and %d×%d do not give %d×%d", xRows, xCols, p.rows, p.cols, dstRows, dstCols))
}
