package onnx

// This file holds the nodes that run other nodes.

// branch runs the side of an If that a constant chooses. PyTorch writes one for squeeze, to ask
// whether the axis has size 1.
func (n *node) branch() *value {
	if n.in(0).computed {
		refuse("it takes a different path for different inputs: compute both and choose with a where, or export each path alone")
	}
	body := n.attributes["else_branch"].child(attributeGraph)
	if n.in(0).scalar() != 0 {
		body = n.attributes["then_branch"].child(attributeGraph)
	}
	n.spend(len(body))
	inner := n.newScope(body, n.scope)
	inner.arguments = n.scope.arguments
	return n.results(n.runInner(inner, outputNames(body))...)
}

// call runs a function that the file defines, as some versions of PyTorch write each operator.
func (n *node) call(function message) []*value {
	n.spend(len(function))
	inner := &scope{sources: map[string]*source{}, arguments: n.attributes}
	for _, fallback := range function.children(functionDefault) {
		if name := fallback.text(attributeName); inner.arguments[name] == nil {
			inner.arguments[name] = fallback
		}
	}
	for i, name := range function.texts(functionInput) {
		inner.define(&source{outputs: []string{name}, decode: func() *value { return n.optional(i) }})
	}
	inner.defineNodes(function.children(functionNode))
	return n.runInner(inner, function.texts(functionOutput))
}

func (n *node) runInner(inner *scope, outputs []string) []*value {
	if inner.depth = n.scope.depth + 1; inner.depth > maxNesting || len(outputs) < len(n.outputs) {
		refuse("it has %d outputs for %d, or is nested more than %d deep", len(outputs), len(n.outputs), maxNesting)
	}
	return mapped(outputs[:len(n.outputs)], func(name string) *value { return required(n.evaluate(inner, name).value(name)) })
}
