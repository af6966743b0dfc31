package mat

import "fmt"

// measure checks the matrices and sets the sizes of their product. Callers set the
// slices: stored through a pointer, they would escape to the heap.
func (p *product) measure(dst, a, b *Matrix, transA, transB bool) {
	dst.mustBeValid()
	a.mustBeValid()
	b.mustBeValid()
	p.cRow = dst.Stride
	p.rows, p.depth, p.aRow, p.aStep = a.Rows, a.Cols, a.Stride, 1
	if transA {
		p.rows, p.depth, p.aRow, p.aStep = a.Cols, a.Rows, 1, a.Stride
	}
	bDepth := b.Rows
	p.cols, p.bStep, p.bCol = b.Cols, b.Stride, 1
	if transB {
		bDepth, p.cols, p.bStep, p.bCol = b.Cols, b.Rows, 1, b.Stride
	}
	if bDepth != p.depth || dst.Rows != p.rows || dst.Cols != p.cols {
		panic(fmt.Sprintf("mat: %s and %s do not give %s", a.shape(transA), b.shape(transB), dst.shape(false)))
	}
	dst.mustNotOverlap(a)
	dst.mustNotOverlap(b)
	p.narrow = !transA && narrow(p.cols, p.depth)
}

func (m *Matrix) shape(transposed bool) string {
	if transposed {
		return fmt.Sprintf("%d×%d (transposed)", m.Rows, m.Cols)
	}
	return fmt.Sprintf("%d×%d", m.Rows, m.Cols)
}

const overlapMessage = "mat: dst overlaps an input"

func (m *Matrix) mustNotOverlap(input *Matrix) {
	if m.overlaps(input) {
		panic(overlapMessage)
	}
}

func mustBeBias(bias []float32, cols int) {
	if len(bias) != cols {
		panic(fmt.Sprintf("mat: a bias of %d values for %d columns", len(bias), cols))
	}
}
