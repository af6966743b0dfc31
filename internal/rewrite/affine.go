package rewrite

import (
	"math"
	"slices"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/stats"
)

// maxOffset is the largest constant term that folding two nodes into one may produce. Folding rounds
// that term, and if it is large, as with a mean of 1e6 and a spread of 1, the input cancels it and
// leaves mostly the rounding error. For the same reason, no shift is folded into the layer after it.
const maxOffset = 16

// isModerate reports whether a factor leaves weights far from overflow and underflow.
func isModerate(k float64) bool { return k == 0 || 0x1p-30 < math.Abs(k) && math.Abs(k) < 0x1p30 }

// suitsAffine reports whether values are finite and not denormal, which a model would flush to zero.
func suitsAffine(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return !stats.Finite(v) || v != 0 && max(v, -v) < 0x1p-126 })
}

func affine(shift, scale []float32) graph.Node {
	return graph.Node{Op: graph.Affine, Shift: shift, Scale: scale}
}

// mustBeExact marks the nodes whose values are compared, rounded or used as indices further on.
// There, 5.9999995 is no substitute for 6.
func mustBeExact(g *graph.Graph) []bool {
	exact := make([]bool, len(g.Nodes))
	for i, uses := range slices.Backward(g.Uses()) {
		if uses == 0 {
			continue
		}
		n := &g.Nodes[i]
		isDiscrete := n.Op == graph.Greater || n.Op == graph.GreaterOrEqual || n.Op == graph.Equal || n.Op == graph.Round || n.Op == graph.Lookup
		for k, in := range n.In {
			exact[in] = exact[in] || isDiscrete || n.Op == graph.Mask && k == 1 || exact[i] && n.Op != graph.Dense && n.Op != graph.Int8Dense
		}
	}
	return exact
}

// pairAffines turns arithmetic with a constant into Affine nodes, one for a shift and the scale after it.
// That changes no bit of a result, except that a division becomes a multiplication if mayInvert is set.
func pairAffines(g *graph.Graph, mayInvert bool) *graph.Graph {
	exact := mustBeExact(g)
	return apply(g, func(to *graph.Graph, old, i int) int {
		n := &to.Nodes[i]
		side := slices.IndexFunc(n.In, func(in int) bool { return to.Nodes[in].Op == graph.Constant })
		if side < 0 || n.Op == graph.Div && (side == 0 || !mayInvert || exact[old]) {
			return i
		}
		x, c := n.In[1-side], to.Nodes[n.In[side]].Values
		if n.Op == graph.Div {
			c = mapped(c, func(v float32) float32 { return 1 / v })
		}
		switch before := &to.Nodes[x]; {
		case !suitsAffine(c):
			return i
		case n.Op == graph.Add:
			return replaceLast(to, affine(c, repeat(1, n.Width)), x)
		case n.Op == graph.Sub:
			sign := [...]float32{-1, 1}[side] // c − x is −(x − c)
			return replaceLast(to, affine(mapped(c, func(v float32) float32 { return -v }), repeat(sign, n.Width)), x)
		case before.Op == graph.Affine && all(before.Scale, 1):
			return replaceLast(to, affine(before.Shift, c), before.In...)
		}
		return replaceLast(to, affine(repeat(0, n.Width), c), x)
	}, graph.Add, graph.Sub, graph.Mul, graph.Div)
}

// mergeAffines makes one node of two Affine nodes in a row, and drops those that do nothing.
func mergeAffines(g *graph.Graph) *graph.Graph {
	exact := mustBeExact(g)
	// gain is how much the Affine nodes after a node can magnify its rounding error.
	gain := slices.Repeat([]float64{1}, len(g.Nodes))
	for i, uses := range slices.Backward(g.Uses()) {
		if n := &g.Nodes[i]; n.Op == graph.Affine && uses > 0 {
			gain[n.In[0]] = max(gain[n.In[0]], gain[i]*float64(max(slices.Max(n.Scale), -slices.Min(n.Scale))))
		}
	}
	return apply(g, func(to *graph.Graph, old, i int) int {
		n := &to.Nodes[i]
		if before := &to.Nodes[n.In[0]]; before.Op == graph.Affine && !exact[old] {
			if shift, scale := compose(before, n, gain[old]); shift != nil {
				n.In, n.Shift, n.Scale = before.In, shift, scale
			}
		}
		if all(n.Shift, 0) && all(n.Scale, 1) {
			return n.In[0]
		}
		return i
	}, graph.Affine)
}

// compose returns the shift and scale that do a and then b, or nil if they would be less accurate.
func compose(a, b *graph.Node, gain float64) (shift, scale []float32) {
	for j := range a.Shift {
		s, k := float64(a.Shift[j]), float64(a.Scale[j])*float64(b.Scale[j])
		if b.Shift[j] != 0 {
			if s += float64(b.Shift[j]) / float64(a.Scale[j]); !(math.Abs(s*k*gain) <= maxOffset) {
				return nil, nil
			}
		}
		if !isModerate(k) || !isModerate(float64(a.Scale[j])) || !stats.Finite(float32(s)) {
			return nil, nil
		}
		shift, scale = append(shift, float32(s)), append(scale, float32(k))
	}
	return shift, scale
}

// hoistAffines replaces the Affine nodes among the parts of a Concat by one after it, so that a table
// whose columns are scaled one by one takes one call. It changes no bit of a result.
func hoistAffines(g *graph.Graph) *graph.Graph {
	const columnsPerCall = 32 // a kernel call costs about as much as this many columns
	uses := g.Uses()
	return apply(g, func(to *graph.Graph, old, i int) int {
		var shift, scale []float32
		parts, hoisted, otherColumns := slices.Clone(to.Nodes[i].In), 0, 0
		for k, in := range parts {
			if n := &to.Nodes[in]; n.Op == graph.Affine && uses[g.Nodes[old].In[k]] == 1 {
				shift, scale = append(shift, n.Shift...), append(scale, n.Scale...)
				parts[k], hoisted = n.In[0], hoisted+1
			} else {
				shift, scale = append(shift, repeat(0, n.Width)...), append(scale, repeat(1, n.Width)...)
				otherColumns += n.Width
			}
		}
		if hoisted == 1 && len(shift) == 2 && len(parts) == 2 && parts[0] == parts[1] { // scikit-learn's 1−p and p
			return to.Add(affine(shift, scale), pick(to, parts[0], []int{0, 0}))
		}
		if hoisted < 2 || otherColumns > (hoisted-1)*columnsPerCall {
			return i
		}
		return to.Add(affine(shift, scale), replaceLast(to, graph.Node{Op: graph.Concat}, parts...))
	}, graph.Concat)
}
