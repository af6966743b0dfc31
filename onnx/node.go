package onnx

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/simdml/simdml/internal/step"
)

// node is an operator being applied to its evaluated inputs.
type node struct {
	*graph
	operator, domain, name string
	inputs                 []*value // nil where an optional one is left out
	outputs                []string
	attributes             map[string]message
	hasSubgraph            bool
}

// operator says how to run a kind of node. A node with more inputs or other
// attributes than these means something that run does not know.
type operator struct {
	run        func(*node) *value // nil for Split and If, which may give several results
	maxInputs  int
	attributes string
}

const (
	legacyBroadcast  = "axis broadcast"
	reduceAttributes = "axes keepdims noop_with_empty_axes"
)

var operators = map[string]operator{
	"Gemm":               {(*node).gemm, 3, "alpha beta transA transB broadcast"},
	"MatMul":             {(*node).matMul, 2, ""},
	"Conv":               {(*node).conv, 3, "auto_pad dilations group kernel_shape pads strides"},
	"BatchNormalization": {(*node).batchNorm, 5, "epsilon momentum is_test spatial training_mode"},
	"LayerNormalization": {(*node).layerNorm, 3, "axis epsilon stash_type"},
	"Scaler":             {(*node).scaler, 1, "offset scale"},

	"Relu":        {activation(step.ReLU), 1, ""},
	"Sigmoid":     {activation(step.Sigmoid), 1, ""},
	"Tanh":        {activation(step.Tanh), 1, ""},
	"Exp":         {activation(step.Exp), 1, ""},
	"Softplus":    {activation(step.Softplus), 1, ""},
	"LeakyRelu":   {(*node).leakyReLU, 1, "alpha"},
	"PRelu":       {(*node).leakyReLU, 2, ""},
	"Elu":         {(*node).elu, 1, "alpha"},
	"Selu":        {(*node).selu, 1, "alpha gamma"},
	"Gelu":        {(*node).gelu, 1, "approximate"},
	"Swish":       {(*node).swish, 1, "alpha"},
	"HardSigmoid": {(*node).hardSigmoid, 1, "alpha beta"},
	"Softmax":     {softmax(step.Softmax), 1, "axis"},
	"LogSoftmax":  {softmax(step.LogSoftmax), 1, "axis"},
	"Clip":        {(*node).clip, 3, "min max"},

	"Add":        {(*node).arithmetic, 2, legacyBroadcast},
	"Sub":        {(*node).arithmetic, 2, legacyBroadcast},
	"Mul":        {(*node).arithmetic, 2, legacyBroadcast},
	"Div":        {(*node).arithmetic, 2, legacyBroadcast},
	"Pow":        {(*node).arithmetic, 2, legacyBroadcast},
	"Equal":      {(*node).arithmetic, 2, legacyBroadcast},
	"Greater":    {(*node).arithmetic, 2, legacyBroadcast},
	"Sum":        {(*node).arithmetic, maxList, ""},
	"Min":        {(*node).arithmetic, maxList, ""},
	"Max":        {(*node).arithmetic, maxList, ""},
	"Neg":        {(*node).neg, 1, ""},
	"Erf":        {(*node).function, 1, ""},
	"Log":        {(*node).function, 1, ""},
	"Sqrt":       {(*node).function, 1, ""},
	"Reciprocal": {(*node).function, 1, ""},
	"Where":      {(*node).where, 3, ""},
	"ReduceMean": {(*node).reduce, 2, reduceAttributes},
	"ReduceProd": {(*node).reduce, 2, reduceAttributes},
	"ReduceL2":   {(*node).reduce, 2, reduceAttributes},

	"Identity":  {(*node).identity, 1, ""},
	"Dropout":   {(*node).dropout, 3, "is_test ratio seed"},
	"Cast":      {(*node).cast, 1, "to saturate round_mode"},
	"CastLike":  {(*node).cast, 2, "saturate round_mode"},
	"Flatten":   {(*node).flatten, 1, "axis"},
	"Reshape":   {(*node).reshape, 2, "allowzero"},
	"Squeeze":   {(*node).squeeze, 2, "axes"},
	"Unsqueeze": {(*node).unsqueeze, 2, "axes"},
	"Shape":     {(*node).shape, 1, "start end"},
	"Size":      {(*node).size, 1, ""},
	"If":        {nil, 1, "then_branch else_branch"},

	"Constant":        {(*node).constant, 0, "value value_float value_floats value_int value_ints value_string value_strings"},
	"ConstantOfShape": {(*node).constantOfShape, 1, "value"},
	"Expand":          {(*node).expand, 2, ""},
	"Transpose":       {(*node).transpose, 1, "perm"},
	"Concat":          {(*node).concat, maxList, "axis"},
	"Slice":           {(*node).slice, 5, "starts ends axes"},
	"Split":           {nil, 2, "axis split num_outputs"},
	"Gather":          {(*node).gather, 2, "axis"},

	"ArgMax":                {(*node).argMax, 1, "axis keepdims select_last_index"},
	"ZipMap":                {(*node).zipMap, 1, "classlabels_int64s classlabels_strings"},
	"ArrayFeatureExtractor": {(*node).arrayFeatureExtractor, 2, ""},
}

var (
	// mlOperators are in the domain ai.onnx.ml.
	mlOperators = strings.Fields("Scaler ZipMap ArrayFeatureExtractor")
	// classOperators may take a predicted class.
	classOperators = strings.Fields("Identity Cast Flatten Reshape Squeeze Unsqueeze Shape Concat Gather ArrayFeatureExtractor")
)

func newNode(g *graph, s *source) *node {
	m := s.encoded
	n := &node{graph: g, operator: m.text(nodeOperator), domain: m.text(nodeDomain), outputs: s.outputs,
		name: cmp.Or(m.text(nodeName), s.outputs[0]), attributes: map[string]message{}}
	for _, a := range m.children(nodeAttribute) {
		n.attributes[a.text(attributeName)] = a
		n.hasSubgraph = n.hasSubgraph || a.child(attributeGraph) != nil
	}
	return n
}

func (n *node) blame(err error) error { return fmt.Errorf("%q node %q: %w", n.operator, n.name, err) }

func (n *node) run() []*value {
	op, known := operators[n.operator]
	switch isML := slices.Contains(mlOperators, n.operator); {
	case isML && n.domain != "ai.onnx.ml", !isML && !isStandard(n.domain):
		refuse("this operator of domain %q is %w", n.domain, errUnsupported)
	case !known:
		refuse("this operator is %w", errUnsupported)
	case !isML && (n.opset < oldestOpset || n.opset > newestOpset):
		refuse("the model has opset %d, and %d to %d are supported", n.opset, oldestOpset, newestOpset)
	case len(n.inputs) > op.maxInputs:
		refuse("it has %d inputs, and takes at most %d", len(n.inputs), op.maxInputs)
	}
	for _, name := range slices.Sorted(maps.Keys(n.attributes)) {
		if !slices.Contains(strings.Fields(op.attributes), name) {
			refuse("attribute %q is not supported", name)
		}
	}
	for _, v := range n.inputs {
		if v == nil {
			continue
		}
		n.spend(v.size())
		if v.classes != nil && !slices.Contains(classOperators, n.operator) {
			refuse("computing with a predicted class is %w", errUnsupported)
		}
		if v.runTogether && n.operator != "Identity" && n.operator != "Cast" {
			refuse("its input mixes the batch axis with another, so rows would not stay apart")
		}
	}
	switch n.operator {
	case "Split":
		return n.split()
	case "If":
		return n.branch()
	}
	return []*value{op.run(n)}
}

func isStandard(domain string) bool { return domain == "" || domain == "ai.onnx" }

// optional returns an input, or nil.
func (n *node) optional(i int) *value {
	if i >= len(n.inputs) {
		return nil
	}
	return n.inputs[i]
}

// in returns an input that must be there.
func (n *node) in(i int) *value { return required(n.optional(i)) }

func required(v *value) *value {
	if v == nil {
		refuse("an input or attribute is missing")
	}
	return v
}

// data returns the first input, which must be floating-point rows.
func (n *node) data() *value { return requireRows(n.in(0)) }

func requireRows(v *value) *value {
	if v.link == nil || !v.dataType.isFloat() {
		refuse("applying it to integers or to a constant is %w", errUnsupported)
	}
	return v
}

// setting returns an attribute, or nil.
func (n *node) setting(name string) *value {
	if m, ok := n.attributes[name]; ok {
		return n.attribute(m)
	}
	return nil
}

// operand returns what was an attribute in old opsets and is an input in new ones, or nil.
func (n *node) operand(i int, name string) *value { return cmp.Or(n.optional(i), n.setting(name)) }

func (n *node) float(name string, otherwise float64) float64 {
	return cmp.Or(n.setting(name), number(otherwise)).scalar()
}

func (n *node) int(name string, otherwise int) int {
	return saturate(n.float(name, float64(otherwise)))
}

func (n *node) text(name, otherwise string) string {
	if v := n.setting(name); v != nil {
		return strings.Join(v.strings, ",")
	}
	return otherwise
}

// intsOr returns the integers of a constant that may be absent.
func intsOr(v *value, otherwise []int) []int {
	if v == nil {
		return otherwise
	}
	return v.ints()
}
