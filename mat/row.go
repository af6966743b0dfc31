package mat

import (
	"unsafe"

	"github.com/simdml/simdml/internal/isa"
)

// rowArgs tells a kernel of row.h which weights one row meets: up to rowCols() columns of b.
type rowArgs struct {
	b, b2         *float32 // the first panel, and on AVX-512 the second
	bStep, b2Step int      // between the rows of each
	bPanel        int      // between panels, except on AVX-512
	start, bias   *float32 // bias may be nil
	depth, relu   int
}

// rowOfPanels returns the arguments for depth rows, from row l on, of panels that have height rows and in all width columns.
func rowOfPanels(panels []float32, height, width, l, depth int) rowArgs {
	first := min(width, panelWidth())
	r := rowArgs{b: &panels[l*first], depth: depth, bStep: first, bPanel: group * height, b2Step: width - first}
	if width > maxPanel {
		r.b2 = &panels[first*height+l*r.b2Step]
	}
	return r
}

// denseRow multiplies x by the weights of r, and stores cols values.
func denseRow(r *rowArgs, dst, x *float32, cols int) {
	if isa.Active == isa.Go {
		rowGo(r, dst, x, cols)
		return
	}
	isa.Call(kernels[isa.Active].denseRow[(cols-1)/group], unsafe.Pointer(r), dst, x, nil, cols)
}

// rowGo is the portable twin of the dense row kernels. Skipping zeros would gain nothing in Go.
func rowGo(r *rowArgs, dst, x *float32, cols int) {
	c, start := unsafe.Slice(dst, cols), unsafe.Slice(r.start, padded(cols))
	panels := unsafe.Slice(r.b, (cols-1)/group*r.bPanel+(r.depth-1)*r.bStep+group)
	for j := 0; j < cols; j += 4 {
		b, at, step := panels[j/group*r.bPanel+j%group:], 0, r.bStep
		s0, s1, s2, s3 := start[j], start[j+1], start[j+2], start[j+3]
		for _, v := range unsafe.Slice(x, r.depth) {
			w := b[at : at+4 : at+4]
			s0, s1, s2, s3, at = s0+float32(v*w[0]), s1+float32(v*w[1]), s2+float32(v*w[2]), s3+float32(v*w[3]), at+step
		}
		if r.bias != nil {
			bias := unsafe.Slice(r.bias, j+4)[j:]
			s0, s1, s2, s3 = s0+bias[0], s1+bias[1], s2+bias[2], s3+bias[3]
		}
		sums := [4]float32{s0, s1, s2, s3}
		for q := range min(4, cols-j) {
			c[j+q] = rectify(sums[q], r.relu)
		}
	}
}
