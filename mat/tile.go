package mat

// What a sum starts from.
const (
	startZero = iota
	startDst
	startScaled       // beta * dst
	startZeroUncached // zero, with dst prefetched for the stores; never in portable Go
)

// What each step adds to a sum.
const (
	termProduct = iota
	termSplitK  // products in two chains; never in portable Go
	termSquare
)

// tileArgs are the arguments of tile.h, which takes all rows through one panel of b after another.
// It overwrites c, b, bias and cols as it goes.
// Here and in the other arguments, strides count elements, and flags are ints so that assembly can load them.
type tileArgs struct {
	c, a, b, bias            []float32 // bias may be nil
	rows, cols, depth        int
	cRow, aRow, aStep, bStep int
	width, bPanel            int // the columns that are taken together, and how far b then moves on
	lastStep                 int // bStep for the last columns, if they are fewer
	start, term, relu        int
	beta                     float32
	//lint:ignore U1000 only the kernel uses them
	spill, rowsLeft, shape uintptr
}

// usePanels says that b holds panels of height rows, as pack lays them out, for rows×cols results.
func (t *tileArgs) usePanels(height int) {
	t.width = tileWidth(t.rows, t.term)
	t.bStep, t.lastStep, t.bPanel = panelWidth(), padded((t.cols-1)&(panelWidth()-1)+1), t.width*height
}

// useInPlace says that b is not packed.
func (t *tileArgs) useInPlace() {
	t.width = tileWidth(t.rows, t.term)
	t.lastStep, t.bPanel = t.bStep, t.width
}

// tileGo is the portable twin of tile.h. The twins wrap each product in float32(), or the compiler
// might fuse some and not others, and a row's bits would depend on where it stands.
func tileGo(t *tileArgs) {
	for j := 0; j < t.cols; j += t.width {
		if j > 0 {
			t.c, t.b, t.bias = t.c[t.width:], t.b[t.bPanel:], t.bias[min(t.width, len(t.bias)):]
		}
		panelGo(t, min(t.width, t.cols-j))
	}
}

// panelGo takes three rows by two columns: with more, amd64 runs out of registers.
// Where rows or columns run out, the last is taken again.
func panelGo(t *tileArgs, cols int) {
	for i := 0; i < t.rows; i += 3 {
		i1, i2 := min(i+1, t.rows-1), min(i+2, t.rows-1)
		c0, c1, c2 := t.c[i*t.cRow:][:cols], t.c[i1*t.cRow:][:cols], t.c[i2*t.cRow:][:cols]
		a0, a1, a2 := t.a[i*t.aRow:], t.a[i1*t.aRow:], t.a[i2*t.aRow:]
		for j := 0; j < cols; j += 2 {
			k := min(j+1, cols-1)
			var s [6]float32
			if t.start != startZero {
				s[0], s[1], s[2] = t.startFrom(c0[j]), t.startFrom(c0[k]), t.startFrom(c1[j])
				s[3], s[4], s[5] = t.startFrom(c1[k]), t.startFrom(c2[j]), t.startFrom(c2[k])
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

func (t *tileArgs) startFrom(c float32) float32 {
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
