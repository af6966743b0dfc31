package rewrite

import (
	"math"
	"reflect"
	"slices"

	"github.com/simdml/simdml/internal/graph"
)

// tidy merges picks, concats and clips, and computes equal nodes once. It changes no bit of a result.
func tidy(g *graph.Graph) *graph.Graph {
	uses, seen, starts := g.Uses(), make(map[uint64]int, len(g.Nodes)), map[int][]int{}
	return apply(g, func(to *graph.Graph, old, i int) int {
		switch was := &g.Nodes[old]; was.Op {
		case graph.Pick:
			i = tidyPick(to, i, starts)
		case graph.Concat:
			i = tidyConcat(to, i, func(part int) bool { return uses[was.In[part]] == 1 })
		case graph.Clip:
			i = mergeClips(to, i)
		}
		key := fingerprint(&to.Nodes[i])
		if twin, ok := seen[key]; ok && (twin == i || reflect.DeepEqual(&to.Nodes[twin], &to.Nodes[i])) {
			return twin
		}
		seen[key] = i
		return i
	})
}

// fingerprint is the same for equal nodes, and seldom for others.
func fingerprint(n *graph.Node) uint64 {
	const sample = 64 // numbers from the start of a list that may be very long
	hash := uint64(n.Op)<<40 | uint64(n.Activation)<<32 | uint64(n.Width)
	mix := func(bits uint32) { hash = (hash ^ uint64(bits)) * 0x100000001b3 } // as FNV-1a does
	for _, list := range [...][]int{n.In, n.Columns} {
		for _, i := range list {
			mix(uint32(i))
		}
	}
	for _, list := range [...][]float32{{n.Alpha}, n.Weights, n.Bias, n.Values, n.Shift, n.Scale, n.Low, n.High} {
		for _, v := range list[:min(len(list), sample)] {
			mix(math.Float32bits(v + 0)) // which turns −0 into 0
		}
	}
	return hash
}

// tidyPick makes a Pick read from the earliest node that has its columns. It looks through other picks,
// and into a Concat if one part has them all. starts caches the first column of each part of a Concat.
func tidyPick(g *graph.Graph, i int, starts map[int][]int) int {
	const maxDepth = 8
	from, columns := g.Nodes[i].In[0], g.Nodes[i].Columns
	for range maxDepth {
		n := &g.Nodes[from]
		if n.Op == graph.Pick {
			from, columns = n.In[0], mapped(columns, func(j int) int { return n.Columns[j] })
			continue
		}
		if n.Op != graph.Concat {
			break
		}
		if starts[from] == nil {
			list := []int{0}
			for part, in := range n.In {
				list = append(list, list[part]+g.Nodes[in].Width)
			}
			starts[from] = list
		}
		next, _ := slices.BinarySearch(starts[from], slices.Min(columns)+1)
		start, end := starts[from][next-1], starts[from][next]
		if slices.Max(columns) >= end {
			break
		}
		from, columns = n.In[next-1], mapped(columns, func(j int) int { return j - start })
	}
	return pick(g, from, columns)
}

// pick adds a Pick, unless it would take all the columns in their order.
func pick(g *graph.Graph, from int, columns []int) int {
	isWhole := len(columns) == g.Nodes[from].Width
	for j, column := range columns {
		isWhole = isWhole && column == j
	}
	if isWhole {
		return from
	}
	return g.Add(graph.Node{Op: graph.Pick, Columns: columns}, from)
}

// tidyConcat flattens the inner concats that nothing else reads, and merges neighbouring picks from
// the same value.
func tidyConcat(g *graph.Graph, i int, isOnlyReader func(part int) bool) int {
	var parts, joined []int
	for part, in := range g.Nodes[i].In {
		if g.Nodes[in].Op == graph.Concat && isOnlyReader(part) {
			parts = append(parts, g.Nodes[in].In...)
		} else {
			parts = append(parts, in)
		}
	}
	for len(parts) > 0 {
		first, run := &g.Nodes[parts[0]], 0
		var columns []int
		for _, part := range parts {
			n := &g.Nodes[part]
			if n.Op != graph.Pick || n.In[0] != first.In[0] {
				break
			}
			columns, run = append(columns, n.Columns...), run+1
		}
		if run < 2 {
			joined, parts = append(joined, parts[0]), parts[1:]
		} else {
			joined, parts = append(joined, pick(g, first.In[0], columns)), parts[run:]
		}
	}
	if len(joined) == 1 {
		return joined[0]
	}
	return g.Add(graph.Node{Op: graph.Concat}, joined...)
}

func mergeClips(g *graph.Graph, i int) int {
	outer := &g.Nodes[i]
	inner := &g.Nodes[outer.In[0]]
	if inner.Op != graph.Clip {
		return i
	}
	clipped := func(bounds []float32) []float32 {
		bounds = slices.Clone(bounds)
		for j, v := range bounds {
			bounds[j] = min(max(v, outer.Low[j]), outer.High[j])
		}
		return bounds
	}
	return g.Add(graph.Node{Op: graph.Clip, Low: clipped(inner.Low), High: clipped(inner.High)}, inner.In...)
}
