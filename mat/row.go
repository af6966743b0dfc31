package mat

import "unsafe"

// The arguments and portable twins of row.h and nonzeros.h.

// How the row kernel goes through a.
const (
	walkAll = iota
	walkNonzero
	walkHalves
)

// rowArgs is a sweep: some steps of up to sweepWidth columns of b.
type rowArgs struct {
	b, far                        *float32
	depth, bStep, bGroup, farStep int
	walk, relu                    int

	// So many more rows follow the one given. The kernel advances more, c, a and first
	// for each. With none it writes nothing here, so goroutines may share a sweep.
	// ahead is how far past each row's values it prefetches.
	more, cols, ahead    int
	c, a, first          *float32
	cRow, aRow, firstRow int
}

// sweepOfPanels returns a sweep of depth steps, from l on, of panels that have height steps and in all width columns.
func sweepOfPanels(panels []float32, height, width, l, depth int) rowArgs {
	near := min(width, panelWidth())
	r := rowArgs{b: &panels[l*near], depth: depth, bStep: near, bGroup: group * height, farStep: width - near}
	if width > rowWidth {
		r.far = &panels[near*height+l*r.farStep]
	}
	return r
}

// rowGo skips nothing, which in Go gains nothing, and so it is never given more rows.
func rowGo(r *rowArgs, dst, a *float32, cols int) {
	c, start := unsafe.Slice(dst, cols), unsafe.Slice(r.first, padded(cols))
	panels := unsafe.Slice(r.b, (cols-1)/group*r.bGroup+(r.depth-1)*r.bStep+group)
	for j := 0; j < cols; j += 4 {
		b, at, step := panels[j/group*r.bGroup+j%group:], 0, r.bStep
		s0, s1, s2, s3 := start[j], start[j+1], start[j+2], start[j+3]
		for _, x := range unsafe.Slice(a, r.depth) {
			w := b[at : at+4 : at+4]
			s0, s1, s2, s3, at = s0+float32(x*w[0]), s1+float32(x*w[1]), s2+float32(x*w[2]), s3+float32(x*w[3]), at+step
		}
		sums := [4]float32{s0, s1, s2, s3}
		for q := range min(4, cols-j) {
			c[j+q] = rectify(sums[q], r.relu)
		}
	}
}

type nonzerosArgs struct {
	words             *uint64
	a                 *float32
	rows, depth, aRow int
}
