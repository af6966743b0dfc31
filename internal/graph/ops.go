package graph

import "github.com/simdml/simdml/internal/elementwise"

// Op is what a node computes. Below, x is the first value that it reads and y the second, and j
// runs over the columns. Every operation gives NaN for NaN, except that FillMissing, Mask and PRelu
// may not use the NaN, and that Lookup refuses it.
type Op uint8

const (
	Input    Op = iota // the next Width columns of the row, under the given Name
	Constant           // Values, the same for every row; they may be infinite

	Dense     // x·Weights + Bias
	Int8Dense // the layer in Int8
	Activate  // Activation(x), with its Alpha
	Affine    // (x[j] + Shift[j]) * Scale[j]
	Clip      // min(max(x[j], Low[j]), High[j]); bounds may be infinite
	Round     // x[j] to the nearest whole number, with ties to even

	// These combine two values of one width, column by column.
	Add
	Sub
	Mul
	Div
	Min
	Max
	Greater        // 1 if x[j] > y[j], else 0
	GreaterOrEqual // likewise
	Equal          // likewise
	Mask           // x[j] where y[j] is not 0, else 0 whatever x[j] is
	PRelu          // x[j], times y[j] if it is below 0
	FillMissing    // x[j], or y[j] where x[j] is NaN

	// These read a whole row of x.
	LayerNorm // (x[j] - mean) / sqrt(variance + Epsilon) * Scale[j] + Bias[j]
	L1Norm    // x[j] / max(Σ|x|, Epsilon); a row of zeros stays as it is
	L2Norm    // likewise with sqrt(Σx²)
	MaxNorm   // likewise with the greatest |x|
	RowSum    // one column
	RowMax    // one column
	ArgMax    // one column: the index of the first greatest

	Pick   // x[Columns[j]]; a column may repeat, which also broadcasts
	Concat // any number of values, side by side
	// Lookup replaces each column of x by that row of the table in Values, whose rows have TableWidth
	// columns. Negative indices count from the end. Name is the input that a bad index is blamed on.
	Lookup

	NumOps // a new operation goes before this
)

// Only lower.go and backward.go make nodes with these operations.
const (
	opSlice          = NumOps + iota // Width columns of x from start on, without a copy
	opBroadcast                      // Width copies of the one column of x
	opFill                           // Width copies of Alpha
	opDropout                        // x with a share zeroed by a hash of Values[j] and y, and the rest scaled up
	opBuffer                         // memory for another to write: a kernel's scratch, or what the trainer supplies
	opActivationGrad                 // the gradient y, taken back through Activation at x
	opGradient                       // a part of the backward pass that the node's own run function computes
)

// operation is all that is known of an Op, except its backward pass. That has a table of its own
// in backward.go, so that a program that only predicts does not link it.
type operation struct {
	name  string // in model files
	arity int    // the number of values that it reads
	width func(g *Graph, n *Node) int
	check func(g *Graph, n *Node) error // nil if there is nothing to check beyond the width

	// The forward pass is an element-wise kernel or else a Go function. Dense has neither, since it is
	// packed or in training. Input, Constant, Concat and slices compute nothing: see places.go.
	kernel func(n *Node) elementwise.Call
	run    runFunc
}

// runFunc computes the rows of a node's value from those of the values that it reads. It does not keep
// them, dst overlaps neither x nor y, and any error is an *IndexError.
type runFunc func(n *Node, dst, x, y Rows, rows int) error

const anyArity = -1

// ops is filled by init, since its functions refer to it.
var ops [opGradient + 1]operation

func init() {
	ops = [...]operation{
		Input:    {name: "input", width: givenWidth},
		Constant: {name: "constant", width: valuesWidth, check: checkConstant},

		Dense:     {name: "dense", arity: 1, width: biasWidth, check: checkDense},
		Int8Dense: {name: "int8_dense", arity: 1, width: int8Width, check: checkInt8, run: runInt8},
		Activate:  unary("activate", checkActivate, activateKernel),
		Affine:    unary("affine", checkAffine, affineKernel),
		Clip:      unary("clip", checkClip, clipKernel),
		Round:     unary("round", nil, kernel(elementwise.Round)),

		Add:            binary("add", elementwise.Add),
		Sub:            binary("sub", elementwise.Sub),
		Mul:            binary("mul", elementwise.Mul),
		Div:            binary("div", elementwise.Div),
		Min:            binary("min", elementwise.Min),
		Max:            binary("max", elementwise.Max),
		Greater:        binary("greater", elementwise.Greater),
		GreaterOrEqual: binary("greater_or_equal", elementwise.GreaterOrEqual),
		Equal:          binary("equal", elementwise.Equal),
		Mask:           binary("mask", elementwise.Mask),
		PRelu:          binary("prelu", elementwise.PRelu),
		FillMissing:    binary("fill_missing", elementwise.FillMissing),

		LayerNorm: unary("layer_norm", checkLayerNorm, layerNormKernel),
		L1Norm:    unary("l1_norm", checkEpsilon, normKernel(elementwise.L1Norm)),
		L2Norm:    unary("l2_norm", checkEpsilon, normKernel(elementwise.L2Norm)),
		MaxNorm:   unary("max_norm", checkEpsilon, normKernel(elementwise.MaxNorm)),
		RowSum:    {name: "row_sum", arity: 1, width: oneColumn, kernel: kernel(elementwise.RowSum)},
		RowMax:    {name: "row_max", arity: 1, width: oneColumn, kernel: kernel(elementwise.RowMax)},
		ArgMax:    {name: "arg_max", arity: 1, width: oneColumn, run: runArgMax},

		Pick:   {name: "pick", arity: 1, width: columnsWidth, check: checkPick, run: runPick},
		Concat: {name: "concat", arity: anyArity, width: concatWidth},
		Lookup: {name: "lookup", arity: 1, width: lookupWidth, check: checkLookup, run: runLookup},

		opSlice:          {width: givenWidth},
		opBroadcast:      {width: givenWidth, kernel: kernel(elementwise.Broadcast)},
		opFill:           {width: givenWidth, kernel: fillKernel},
		opDropout:        {width: sameWidth},
		opBuffer:         {width: givenWidth},
		opActivationGrad: {width: sameWidth, kernel: activationGradKernel},
		opGradient:       {width: givenWidth},
	}
}

// String returns the operation's name in model files.
func (op Op) String() string { return ops[op].name }

func unary(name string, check func(*Graph, *Node) error, kernel func(*Node) elementwise.Call) operation {
	return operation{name: name, arity: 1, width: sameWidth, check: check, kernel: kernel}
}

func binary(name string, op elementwise.Op) operation {
	return operation{name: name, arity: 2, width: sameWidth, check: checkSameWidths, kernel: kernel(op)}
}

// The rules for widths. Those that could overflow stop just above MaxWidth.

func givenWidth(_ *Graph, n *Node) int   { return n.Width }
func sameWidth(g *Graph, n *Node) int    { return g.InWidth(n) }
func oneColumn(*Graph, *Node) int        { return 1 }
func biasWidth(_ *Graph, n *Node) int    { return len(n.Bias) }
func int8Width(_ *Graph, n *Node) int    { return n.Int8.Units }
func valuesWidth(_ *Graph, n *Node) int  { return len(n.Values) }
func columnsWidth(_ *Graph, n *Node) int { return len(n.Columns) }

func lookupWidth(g *Graph, n *Node) int {
	return int(min(int64(g.InWidth(n))*int64(n.TableWidth), MaxWidth+1))
}

func concatWidth(g *Graph, n *Node) (width int) {
	for _, in := range n.In {
		width = min(width+g.Nodes[in].Width, MaxWidth+1)
	}
	return width
}

// The kernel call for a node. The planner fills in its Cols.

func kernel(op elementwise.Op) func(*Node) elementwise.Call {
	return func(*Node) elementwise.Call { return elementwise.Call{Op: op} }
}

func normKernel(op elementwise.Op) func(*Node) elementwise.Call {
	return func(n *Node) elementwise.Call { return elementwise.Call{Op: op, Alpha: n.Epsilon} }
}

func activateKernel(n *Node) elementwise.Call {
	return elementwise.Call{Op: n.Activation.Forward(), Alpha: n.Alpha}
}

func activationGradKernel(n *Node) elementwise.Call {
	return elementwise.Call{Op: n.Activation.Backward(), Alpha: n.Alpha}
}

func affineKernel(n *Node) elementwise.Call {
	return elementwise.Call{Op: elementwise.ScaleShift, A: n.Shift, B: n.Scale}
}

func clipKernel(n *Node) elementwise.Call {
	return elementwise.Call{Op: elementwise.Clip, A: n.Low, B: n.High}
}

func layerNormKernel(n *Node) elementwise.Call {
	return elementwise.Call{Op: elementwise.LayerNorm, Alpha: n.Epsilon, A: n.Scale, B: n.Bias}
}

func fillKernel(n *Node) elementwise.Call {
	return elementwise.Call{Op: elementwise.Fill, Alpha: n.Alpha}
}
