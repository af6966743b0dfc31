package graph

import (
	"fmt"
	"math"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// place says where a value lies. Scratch memory is divided into slots, each of which holds a matrix
// with no gaps between its rows. A value is all of a slot, or some of its columns.
type place struct {
	base     isa.Base  // Absolute for a constant
	slot     int       // in scratch for n rows, the slot starts at n·slot
	stride   int       // the width of the slot; 0 outside scratch
	column   int       // the value's first column, in the slot or in the caller's rows
	constant []float32 // a row that stands for all rows
}

// owner names the node whose memory a value lies in, and the column at which it starts there.
type owner struct{ node, column int }

// findOwners lets a slice lie in the value that it is cut from. It lets the parts of a Concat lie in
// the Concat where it can, so that they are computed in place. Any other value owns its memory.
func (g *Graph) findOwners() []owner {
	owners := make([]owner, len(g.Nodes))
	for i := range owners {
		owners[i].node = i
	}
	for i := len(g.Nodes) - 1; i >= 0; i-- {
		if n := &g.Nodes[i]; n.Op == Concat {
			at := owners[i]
			for _, in := range n.In {
				if part := &g.Nodes[in]; owners[in].node == in && (part.Op == Concat || part.computes()) {
					owners[in] = at
				}
				at.column += g.Nodes[in].Width
			}
		}
	}
	for i := range g.Nodes {
		if n := &g.Nodes[i]; n.Op == opSlice {
			owners[i] = owner{owners[n.In[0]].node, owners[n.In[0]].column + n.start}
		}
	}
	return owners
}

// computes reports whether n is a call of its own.
func (n *Node) computes() bool {
	return n.Op == Dense || n.run != nil || ops[n.Op].kernel != nil || ops[n.Op].run != nil
}

// worksInPlace reports whether n may overwrite a value of its own width that it reads.
func (n *Node) worksInPlace() bool {
	// A kernel with a constant for each column ends each row with a partial store. In place, the next
	// row's first load would span that store, and stall until it is done.
	byRows := n.Op == Affine || n.Op == Clip
	return ops[n.Op].kernel != nil && n.Width > 1 && (!byRows || n.Width%mem.Line == 0)
}

// assignPlaces gives each value of a lowered graph a place, and returns the scratch that one row needs.
// The values in external lie in the caller's memory, and those in kept are never overwritten.
//
// A slot is free again after the last node that reads it. Only a value of the same width may then
// have it, so that each row of the batch keeps to its own memory and workers can share the scratch.
func (g *Graph) assignPlaces(external map[int]isa.Base, kept []int) (places []place, scratch int, err error) {
	owners, lastUse := g.findOwners(), make([]int, len(g.Nodes))
	for i := range g.Nodes {
		lastUse[owners[i].node] = i
		for _, in := range g.Nodes[i].In {
			lastUse[owners[in].node] = i
		}
	}
	for _, i := range kept {
		lastUse[owners[i].node] = math.MaxInt
	}

	slots := make([]place, len(g.Nodes)) // by owner
	free := map[int][]int{}              // by width
	release := func(value, now int) {
		if o := owners[value].node; lastUse[o] == now && slots[o].base == isa.Scratch {
			free[slots[o].stride] = append(free[slots[o].stride], slots[o].slot)
			lastUse[o] = -1
		}
	}
	places = make([]place, len(g.Nodes))
	for i := range g.Nodes {
		n, o := &g.Nodes[i], owners[i].node
		for _, in := range n.In {
			if n.worksInPlace() && g.Nodes[in].Width == n.Width && slots[owners[in].node].stride == n.Width {
				release(in, i)
			}
		}
		width := g.Nodes[o].Width
		switch base, isExternal := external[o]; {
		case slots[o].stride > 0: // an earlier part of the same Concat took the slot
		case isExternal:
			slots[o] = place{base: base}
		case n.Op == Constant:
			slots[o] = place{constant: n.Values}
		case len(free[width]) > 0:
			last := len(free[width]) - 1
			slots[o], free[width] = place{base: isa.Scratch, slot: free[width][last], stride: width}, free[width][:last]
		default:
			slots[o] = place{base: isa.Scratch, slot: scratch, stride: width}
			if scratch += mem.RoundUp(width, mem.Line); scratch > maxLive {
				return nil, 0, fmt.Errorf("one row would need more than %d values of working memory", maxLive)
			}
		}
		places[i] = slots[o]
		places[i].column = owners[i].column
		for _, in := range n.In {
			release(in, i)
		}
		release(i, i)
	}
	return places, scratch, nil
}

// shifted returns the place that starts so many columns further on.
func (p place) shifted(columns int) place {
	p.column += columns
	return p
}

// ownsPadding reports whether a row of that width is a whole slot, which has room up to a whole vector.
func (p *place) ownsPadding(width int) bool { return p.stride == width }

// operand returns the place of a single row.
func (p *place) operand() isa.Operand {
	if p.constant != nil {
		return isa.Fixed(p.constant)
	}
	return isa.Operand{Base: p.base}.Plus(p.slot + p.column)
}
