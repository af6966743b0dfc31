package onnx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// node is an ONNX operator being applied to its evaluated inputs.
type node struct {
	*importer
	scope          *scope
	operator, name string   // the operator starts with its domain, unless that is the standard one
	inputs         []*value // nil where an optional one is left out
	outputs        []string
	attributes     map[string]message
	hasSubgraph    bool
	laterResults   []*value // the outputs after the first; see results
}

func newNode(m *importer, s *scope, src *source) *node {
	n := &node{importer: m, scope: s, operator: qualified(src.node.text(nodeDomain), src.node.text(nodeOperator)),
		name: cmp.Or(src.node.text(nodeName), src.outputs[0]), outputs: src.outputs, attributes: map[string]message{}}
	for _, a := range src.node.children(nodeAttribute) {
		name := a.text(attributeName)
		if argument := a.text(attributeReference); argument != "" {
			a = s.arguments[argument]
		}
		if a != nil {
			n.attributes[name], n.hasSubgraph = a, n.hasSubgraph || a.child(attributeGraph) != nil
		}
	}
	return n
}

func qualified(domain, operator string) string {
	if domain == "" || domain == "ai.onnx" {
		return operator
	}
	return domain + "." + operator
}

func (n *node) title() string { return fmt.Sprintf("%q node %q", n.operator, n.name) }

func (n *node) run() []*value {
	op, known := operators[n.operator]
	switch {
	case !known && n.functions[n.operator] != nil:
		return n.call(n.functions[n.operator])
	case !known:
		refuseOperator(n.operator)
	case !strings.Contains(n.operator, ".") && (n.opset < oldestOpset || n.opset > newestOpset):
		refuse("the model has opset %d: export it with one from %d to %d", n.opset, oldestOpset, newestOpset)
	case len(n.inputs) > op.maxInputs:
		refuse("it has %d inputs, and takes at most %d", len(n.inputs), op.maxInputs)
	}
	var unknown []string
	for name := range n.attributes {
		if !strings.Contains(" "+op.attributes+" ", " "+name+" ") {
			unknown = append(unknown, name)
		}
	}
	if unknown != nil {
		refuse("attribute %q is not supported: export the model without that option", slices.Min(unknown))
	}
	for _, v := range n.inputs {
		if v != nil {
			n.spend(v.size())
		}
		if v != nil && v.choice != nil {
			n.spend(v.choice.classes.size())
		}
	}
	first := op.run(n)
	return append([]*value{first}, n.laterResults...)
}

// results is how an operator returns several values.
func (n *node) results(values ...*value) *value {
	n.laterResults = values[1:]
	return values[0]
}

// optional returns an input, or nil.
func (n *node) optional(i int) *value {
	if i >= len(n.inputs) {
		return nil
	}
	return n.inputs[i]
}

// in returns an input that must be there.
func (n *node) in(i int) *value { return required(n.optional(i)) }

// inOr returns an input, or a number in its absence.
func (n *node) inOr(i int, otherwise float64) *value { return cmp.Or(n.optional(i), number(otherwise)) }

func required(v *value) *value {
	if v == nil {
		refuse("an input or attribute is missing")
	}
	return v
}

// setting returns the first of the named attributes that the node has, or nil.
func (n *node) setting(names ...string) *value {
	for _, name := range names {
		if m, ok := n.attributes[name]; ok {
			return n.attribute(m)
		}
	}
	return nil
}

// operand returns what was an attribute in old opsets and is an input in new ones, or nil.
func (n *node) operand(i int, name string) *value { return cmp.Or(n.optional(i), n.setting(name)) }

func (n *node) float(name string, otherwise float64) float64 {
	if v := n.setting(name); v != nil {
		return v.scalar()
	}
	return otherwise
}

func (n *node) int(name string, otherwise int) int {
	return saturate(n.float(name, float64(otherwise)))
}

func (n *node) flag(name string) bool { return n.int(name, 0) != 0 }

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
