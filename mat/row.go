package mat

import (
	"math/bits"
	"unsafe"
)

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

	// So many more rows follow the one given. The kernel uses these fields
	// up, so with none it writes nothing here, and goroutines may share a sweep.
	more, cols           int
	c, a, first          *float32
	cRow, aRow, firstRow int
}

// sweepInPlace returns a sweep of a row-major b.
func sweepInPlace(b []float32, stride, width, depth int) rowArgs {
	return rowArgs{b: &b[0], far: &b[min(rowWidth, width-1)], depth: depth, bStep: stride, bGroup: group, farStep: stride}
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

// from returns n values from the offset on.
func from[T float32 | uint64](first *T, offset, n int) []T {
	return unsafe.Slice(first, offset+n)[offset:]
}

func rowGo(r *rowArgs, dst, a, first *float32, words *uint64, cols int) {
	panels := unsafe.Slice(r.b, (cols-1)/group*r.bGroup+(r.depth-1)*r.bStep+group)
	for i := range 1 + r.more {
		c, x, start := from(dst, i*r.cRow, cols), from(a, i*r.aRow, r.depth), from(first, i*r.firstRow, padded(cols))
		var marks []uint64
		if r.walk == walkNonzero {
			marks = from(words, i*wordsFor(r.depth), wordsFor(r.depth))
		}
		for j := 0; j < cols; j += 8 {
			sums := [8]float32(start[j:])
			continueRow(&sums, x, panels[j/group*r.bGroup+j%group:], r.bStep, marks)
			for q := range min(len(sums), cols-j) {
				c[j+q] = rectify(sums[q], r.relu)
			}
		}
	}
}

// continueRow takes the values of x that are marked, or all if marks is nil.
func continueRow(sums *[8]float32, x, b []float32, step int, marks []uint64) {
	s0, s1, s2, s3, s4, s5, s6, s7 := sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6], sums[7]
	for at := 0; at < len(x); at += 64 {
		word := ^uint64(0) >> max(at+64-len(x), 0)
		if marks != nil {
			word = marks[at/64]
		}
		for ; word != 0; word &= word - 1 {
			l := at + bits.TrailingZeros64(word)
			v, w := x[l], (*[8]float32)(b[l*step:])
			s0, s1, s2, s3 = s0+float32(v*w[0]), s1+float32(v*w[1]), s2+float32(v*w[2]), s3+float32(v*w[3])
			s4, s5, s6, s7 = s4+float32(v*w[4]), s5+float32(v*w[5]), s6+float32(v*w[6]), s7+float32(v*w[7])
		}
	}
	*sums = [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
}

type nonzerosArgs struct {
	words             *uint64
	a                 *float32
	rows, depth, aRow int
}

func nonzerosGo(n *nonzerosArgs) {
	for i := range n.rows {
		words := from(n.words, i*wordsFor(n.depth), wordsFor(n.depth))
		clear(words)
		for l, v := range from(n.a, i*n.aRow, n.depth) {
			var bit uint64
			if v != 0 {
				bit = 1
			}
			words[l/64] |= bit << (l % 64)
		}
	}
}
