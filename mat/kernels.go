package mat

import "unsafe"

// The arguments of each kernel, and its portable twin. The headers give the
// formulas. Strides count elements, and flags are ints so that assembly can load them.
//
// The twins always keep one chain: the portable path has its own bits. They wrap
// each product in float32(), or the compiler might fuse some and not others, and
// a row's bits would depend on where it stands.

// What a sum starts from.
const (
	startZero = iota
	startDst
	startScaled // beta * dst
)

// What a step adds to a sum.
const (
	termProduct     = iota // b may be read in whole vectors
	termProductTail        // b may not be read past its last column
	termHalves             // termProduct in two chains
	termSquare
)

// tileArgs is one panel and so many more after it, each of allRows rows. The kernel
// counts rows and more down, and moves c, b and bias on to each further panel.
type tileArgs struct {
	c, a, b, bias             []float32
	rows, cols, depth         int
	cRow, aRow, aStep, bStep  int
	height, start, term, relu int
	more, bPanel, allRows     int
	beta                      float32

	// For termHalves: where the earlier halves wait, and the steps of the later, or -1 once those have begun.
	//lint:ignore U1000 only the kernel uses them
	spill, later uintptr
}

func tileGo(t *tileArgs) {
	for panelGo(t); t.more > 0; t.more-- {
		t.c, t.b, t.bias = t.c[t.cols:], t.b[t.bPanel:], t.bias[min(t.cols, len(t.bias)):]
		panelGo(t)
	}
}

// panelGo takes three rows by two columns: with more, amd64 runs out of registers.
// Where rows or columns run out, the last is taken again.
func panelGo(t *tileArgs) {
	for i := 0; i < t.rows; i += 3 {
		i1, i2 := min(i+1, t.rows-1), min(i+2, t.rows-1)
		c0, c1, c2 := t.c[i*t.cRow:][:t.cols], t.c[i1*t.cRow:][:t.cols], t.c[i2*t.cRow:][:t.cols]
		a0, a1, a2 := t.a[i*t.aRow:], t.a[i1*t.aRow:], t.a[i2*t.aRow:]
		for j := 0; j < t.cols; j += 2 {
			k := min(j+1, t.cols-1)
			var s [6]float32
			if t.start != startZero {
				s[0], s[1], s[2] = t.first(c0[j]), t.first(c0[k]), t.first(c1[j])
				s[3], s[4], s[5] = t.first(c1[k]), t.first(c2[j]), t.first(c2[k])
			}
			t.continueSums(&s, a0, a1, a2, t.b[j:], t.b[k:])
			if t.bias != nil {
				u, v := t.bias[j], t.bias[k]
				s[0], s[1], s[2], s[3], s[4], s[5] = s[0]+u, s[1]+v, s[2]+u, s[3]+v, s[4]+u, s[5]+v
			}
			for q := 0; t.relu != 0 && q < len(s); q++ {
				s[q] = max(s[q], 0)
			}
			c0[j], c0[k], c1[j], c1[k], c2[j], c2[k] = s[0], s[1], s[2], s[3], s[4], s[5]
		}
	}
}

func (t *tileArgs) first(c float32) float32 {
	switch t.start {
	case startZero:
		return 0
	case startScaled:
		return t.beta * c
	}
	return c
}

func (t *tileArgs) continueSums(sums *[6]float32, a0, a1, a2, b0, b1 []float32) {
	s0, s1, s2, s3, s4, s5 := sums[0], sums[1], sums[2], sums[3], sums[4], sums[5]
	aStep, bStep := uint(t.aStep), uint(t.bStep)
	// Equal lengths, tested by the loops' conditions, leave no bounds checks inside.
	a0, b0 = a0[:(t.depth-1)*t.aStep+1], b0[:(t.depth-1)*t.bStep+1]
	a1, a2, b1 = a1[:len(a0)], a2[:len(a0)], b1[:len(b0)]
	if t.term == termSquare {
		square := func(d float32) float32 { return float32(d * d) }
		for l, m := uint(0), uint(0); l < uint(len(a0)) && m < uint(len(b0)); l, m = l+aStep, m+bStep {
			u, v := b0[m], b1[m]
			s0, s1 = s0+square(u-a0[l]), s1+square(v-a0[l])
			s2, s3 = s2+square(u-a1[l]), s3+square(v-a1[l])
			s4, s5 = s4+square(u-a2[l]), s5+square(v-a2[l])
		}
	} else {
		for l, m := uint(0), uint(0); l < uint(len(a0)) && m < uint(len(b0)); l, m = l+aStep, m+bStep {
			u, v := b0[m], b1[m]
			s0, s1 = s0+float32(u*a0[l]), s1+float32(v*a0[l])
			s2, s3 = s2+float32(u*a1[l]), s3+float32(v*a1[l])
			s4, s5 = s4+float32(u*a2[l]), s5+float32(v*a2[l])
		}
	}
	sums[0], sums[1], sums[2], sums[3], sums[4], sums[5] = s0, s1, s2, s3, s4, s5
}

func rectify(sum float32, relu int) float32 {
	if relu != 0 {
		return max(sum, 0)
	}
	return sum
}

// dotsArgs are the arguments of dots.h.
type dotsArgs struct {
	b, bias             *float32
	depth, tiles        int
	cRow, aRow, bCol    int
	cNext, aNext, bNext int // from one tile to the next
	beta, floor         float32
}

func dotsGo(d *dotsArgs, dst, x *float32, rows, cols int) {
	at := func(first *float32, i int) *float32 { return &unsafe.Slice(first, i+1)[i] }
	for t := range d.tiles {
		for i := range rows {
			a := unsafe.Slice(at(x, t*d.aNext+i*d.aRow), d.depth)
			for j := range cols {
				c, sum := at(dst, t*d.cNext+i*d.cRow+j), dotGo(a, unsafe.Slice(at(d.b, t*d.bNext+j*d.bCol), d.depth))
				if d.beta != 0 {
					sum += float32(d.beta * *c)
				}
				*c = max(sum+*at(d.bias, j), d.floor)
			}
		}
	}
}

type copyArgs struct {
	dst, src                 []float32
	rows, cols               int // of src
	dstRow, srcRow, dstPanel int
}

func copyPanelsGo(c *copyArgs) {
	for i := range c.rows {
		src := c.src[i*c.srcRow:][:c.cols]
		for j := 0; j < c.cols; j += group {
			copy(c.dst[j/group*c.dstPanel+i*c.dstRow:], src[j:min(j+group, c.cols)])
		}
	}
}

func transposeGo(c *copyArgs) {
	dst, src, dstRow, srcRow := c.dst, c.src, c.dstRow, c.srcRow
	// The inner loop takes the longer side.
	if c.rows > c.cols {
		for j := range c.cols {
			row, at := dst[j*dstRow:][:c.rows], j
			for i := range row {
				row[i], at = src[at], at+srcRow
			}
		}
		return
	}
	for i := range c.rows {
		at := i
		for _, v := range src[i*srcRow:][:c.cols] {
			dst[at], at = v, at+dstRow
		}
	}
}

func dotGo(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0, s1, s2, s3 = s0+float32(a[0]*b[0]), s1+float32(a[1]*b[1]), s2+float32(a[2]*b[2]), s3+float32(a[3]*b[3])
	}
	for i, x := range a {
		s0 += float32(x * b[i])
	}
	return (s0 + s2) + (s1 + s3)
}

func distanceGo(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		d0, d1, d2, d3 := a[0]-b[0], a[1]-b[1], a[2]-b[2], a[3]-b[3]
		s0, s1, s2, s3 = s0+float32(d0*d0), s1+float32(d1*d1), s2+float32(d2*d2), s3+float32(d3*d3)
	}
	for i, x := range a {
		s0 += float32((x - b[i]) * (x - b[i]))
	}
	return (s0 + s2) + (s1 + s3)
}
