package graph

import (
	"slices"
	"unsafe"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// Rows is a matrix whose size is known from elsewhere.
type Rows = elementwise.Rows

// call computes one value. It is an element-wise kernel unless it has a function to run.
type call struct {
	node      *Node
	run       runFunc
	kernel    elementwise.Call
	joined    *elementwise.Call // nil, or the same kernel for joinedRows rows laid end to end
	dst, x, y place
}

// calls returns the calls that compute the nodes from first up to end.
func (g *Graph) calls(places []place, first, end int) []call {
	calls := make([]call, 0, end-first)
	for i := first; i < end; i++ {
		switch n := &g.Nodes[i]; {
		case n.Op == Concat:
			calls = g.appendCopies(calls, n, places, places[i])
		case n.computes():
			c := call{node: n, run: ops[n.Op].run, dst: places[i]}
			if n.run != nil {
				c.run = n.run
			}
			if len(n.In) > 0 {
				c.x, n.inWidth = places[n.In[0]], g.InWidth(n)
			}
			if len(n.In) > 1 {
				c.y = places[n.In[1]]
			}
			if ops[n.Op].kernel != nil {
				c.kernel = ops[n.Op].kernel(n)
				c.kernel.Cols = max(n.Width, n.inWidth) // the two differ in a reduction and in a broadcast
				c.joinRows()
			}
			calls = append(calls, c)
		}
	}
	return calls
}

// joinedRows rows of any width fill whole vectors.
const joinedRows = mem.Line

// joinRows repeats the constants of a narrow Affine or Clip, whose rows would mostly be partial vectors.
func (c *call) joinRows() {
	k := &c.kernel
	if (c.node.Op == Affine || c.node.Op == Clip) && k.Cols < 4*mem.Line && k.Cols%mem.Line != 0 {
		c.joined = &elementwise.Call{Op: k.Op, Cols: k.Cols * joinedRows, A: slices.Repeat(k.A, joinedRows), B: slices.Repeat(k.B, joinedRows)}
	}
}

// runJoined runs a call that has a joined form, which it uses as far as the rows have no gaps.
func (c *call) runJoined(dst, x Rows, rows int) {
	if cols, groups := c.kernel.Cols, rows/joinedRows; groups > 0 && dst.Stride == cols && x.Stride == cols {
		stride := c.joined.Cols
		c.joined.Run(Rows{Data: dst.Data, Stride: stride}, Rows{Data: x.Data, Stride: stride}, Rows{}, groups)
		dst.Data, x.Data, rows = dst.Data[groups*stride:], x.Data[groups*stride:], rows%joinedRows
	}
	if rows > 0 {
		c.kernel.Run(dst, x, Rows{}, rows)
	}
}

// appendCopies copies those parts of a Concat that were not computed in their place.
func (g *Graph) appendCopies(calls []call, concat *Node, places []place, dst place) []call {
	for _, in := range concat.In {
		part, width := places[in], g.Nodes[in].Width
		if part.base != dst.base || part.slot != dst.slot || part.column != dst.column {
			calls = append(calls, call{node: concat, kernel: elementwise.Call{Op: elementwise.Copy, Cols: width}, dst: dst, x: part})
		}
		dst = dst.shifted(width)
	}
	return calls
}

// frame is the memory that calls work on.
type frame struct {
	bases    [isa.Scratch + 1]Rows // of which only the caller's have a Stride
	capacity int                   // the rows that each slot of scratch holds
	first    int                   // the first of them to work on
}

func (f *frame) at(p *place) Rows {
	if p.base == isa.Absolute {
		return Rows{Data: p.constant}
	}
	base := &f.bases[p.base]
	return Rows{Data: base.Data[p.slot*f.capacity+f.first*p.stride+p.column:], Stride: p.stride + base.Stride}
}

// run makes the calls on so many rows of a frame.
func run(calls []call, memory *frame, rows int) error {
	f := noEscape(memory)
	for i := range calls {
		switch c := &calls[i]; {
		case c.node.packed != nil: // not through c.run, whose many arguments a small layer would notice
			dst, x := f.at(&c.dst), f.at(&c.x)
			c.node.packed.MulUnchecked(dst.Data, x.Data, rows, dst.Stride, x.Stride)
		case c.joined != nil:
			c.runJoined(f.at(&c.dst), f.at(&c.x), rows)
		case c.run == nil:
			c.kernel.Run(f.at(&c.dst), f.at(&c.x), f.at(&c.y), rows)
		default:
			if err := c.run(c.node, f.at(&c.dst), f.at(&c.x), f.at(&c.y), rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// noEscape hides a pointer from escape analysis, which takes any call through a variable to keep its
// arguments, and would move the caller's rows to the heap. No function in the table of operations keeps them.
// It must not be inlined: the compiler would then hold the result as an integer, which a move of the stack leaves stale.
//
//go:noinline
func noEscape(f *frame) *frame {
	address := uintptr(unsafe.Pointer(f))
	return *(**frame)(unsafe.Pointer(&address))
}
