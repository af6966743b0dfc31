package onnx

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/rewrite"
)

// maxAlternatives bounds the other outputs that are tried, to name those that would load.
const maxAlternatives = 32

// choice describes an output that picks the best class. The model gives the scores instead, and keeps
// the names of the classes.
type choice struct {
	scores, classes *value
	meaning         graph.Meaning // of the scores, where their last steps do not show it
}

// convert returns the graph that computes the named outputs, or the default one.
func (f *file) convert(names []string) (g *graph.Graph) {
	first := newImporter(f, usualReading)
	if len(names) == 0 {
		names = first.defaultOutputs()
	}
	isLeft := map[string]bool{}
	for _, name := range f.outputs {
		isLeft[name] = true
	}
	for _, name := range names {
		if !isLeft[name] {
			refuse("the graph has no output %q, or it is named twice: choose among %q", name, f.someOutputs())
		}
		isLeft[name] = false
	}
	failure := try(func() { g = first.build(names) })
	for r, couldHelp := range first.couldHelp {
		if g == nil && couldHelp {
			_ = try(func() { g = newImporter(f, reading(r)).build(names) }) // the first error is the one to report
		}
	}
	if g == nil {
		check(first.withAlternatives(failure, names))
	}
	return g
}

func (f *file) someOutputs() []string { return f.outputs[:min(len(f.outputs), maxAlternatives)] }

func (f *file) outputsBesides(chosen []graph.Output) (others []string) {
	seen := map[string]bool{}
	for _, o := range chosen {
		seen[o.Name] = true
	}
	for _, name := range f.outputs {
		if !seen[name] {
			others, seen[name] = append(others, name), true
		}
	}
	return others
}

// defaultOutputs returns the first output that depends on an input, or all that Save wrote.
func (m *importer) defaultOutputs() []string {
	if m.isOwn {
		return m.outputs
	}
	first := slices.IndexFunc(m.outputs, func(name string) bool { return m.evaluate(m.main, name).usesInput })
	if first < 0 {
		refuse("no output of the graph depends on an input")
	}
	usesLayer := func(name string) bool { return m.evaluate(m.main, name).usesLayer }
	if !usesLayer(m.outputs[first]) && slices.ContainsFunc(m.outputs, usesLayer) {
		refuse("the first output, %q, only prepares an input for the network: name the outputs that you want, among %q", m.outputs[first], m.someOutputs())
	}
	return m.outputs[first:][:1]
}

// withAlternatives adds to an error what would work instead.
func (m *importer) withAlternatives(err error, names []string) error {
	if len(m.outputs) == 1 {
		return err
	}
	loadable := slices.DeleteFunc(slices.Clone(m.someOutputs()), func(name string) bool {
		src := m.evaluate(m.main, name)
		return src.err != nil || !src.usesInput || len(names) == 1 && name == names[0]
	})
	if len(loadable) == 0 {
		return fmt.Errorf("%w; no other output would load", err)
	}
	return fmt.Errorf("%w; name the outputs that you want, among these that would load: %q", err, loadable)
}

// build evaluates the outputs and finishes the graph.
func (m *importer) build(names []string) *graph.Graph {
	for _, name := range names { // first, so that the other outputs cannot use up the budget
		m.evaluate(m.main, name)
	}
	results := make([]choice, len(names))
	for i, name := range names {
		if err := try(func() {
			results[i] = m.output(name)
			m.steps.Outputs = append(m.steps.Outputs, graph.Output{Name: name, Node: m.stepOf(results[i].scores)})
		}); err != nil && len(m.outputs) > 1 {
			refuse("output %q: %w", name, err)
		} else {
			check(err)
		}
	}
	if m.isOwn && len(names) == len(m.outputs) { // a saved model must come back with the same bits and the same row
		return m.finish(rewrite.Recognize(m.withRoles()), results)
	}
	g, uses := &m.steps, m.steps.Uses()[:len(m.inputs)]
	if m.checkBatch(uses, results); slices.Contains(uses, 0) {
		g = g.Prune()
	}
	return m.finish(rewrite.Simplify(g), results)
}

// checkBatch refuses inputs and outputs that disagree about what a row is.
func (m *importer) checkBatch(uses []int, results []choice) {
	var inputs []*value
	for i, v := range m.inputs {
		if uses[i] > 0 {
			inputs = append(inputs, v)
		}
	}
	if len(inputs) == 0 {
		refuse("the chosen outputs do not depend on an input")
	}
	if m.reading == openIsOneStep && !m.takesState {
		refuse("it takes no recurrent state, so one step of it is not enough")
	}
	for _, v := range inputs {
		if a, b := v.batch.size, inputs[0].batch.size; a != b && max(a, b) > 0 {
			refuse("its inputs of shapes %v and %v hold different numbers of rows", inputs[0].dims(), v.dims())
		}
	}
	isInterleaved := func(v *value) bool { return !v.batchFirst() }
	if len(results) == 1 && isInterleaved(results[0].scores) && !slices.ContainsFunc(inputs, isInterleaved) {
		refuse("the output has shape %v, in which the rows of a batch are interleaved: put the batch axis first", results[0].scores.dims())
	}
}

// output returns the numbers that stand for an output, and the classes that they score, if any.
func (m *importer) output(name string) choice {
	v := m.evaluate(m.main, name).value(name)
	result := choice{scores: v}
	if m.isOwn {
		return result
	}
	if v.choice != nil {
		result = *v.choice
	}
	for _, otherName := range m.someOutputs() {
		other := m.optionalOutput(otherName)
		if other != nil && other.choice != nil && result.classes == nil && v.computed && other.choice.scores.step == v.step {
			result.classes = other.choice.classes
		}
	}
	if m.producer == "skl2onnx" {
		m.refineForScikit(v, &result)
	}
	return result
}

// optionalOutput returns an output, or nil if it would not load.
func (m *importer) optionalOutput(name string) (v *value) {
	_ = try(func() { v = m.evaluate(m.main, name).value(name) })
	return v
}

// finish checks that a rewritten graph can run, and adds its names, metadata and meaning.
func (m *importer) finish(g *graph.Graph, results []choice) *graph.Graph {
	if i := slices.IndexFunc(g.Nodes, func(n graph.Node) bool { return n.Is(rewrite.Erf) }); i >= 0 {
		refuse("%s: the error function is supported only as part of a GELU: use that, or tanh", g.Nodes[i].Name)
	}
	if g.Has(graph.Lookup) {
		nameLookups(g)
	}
	m.restoreMetadata(g)
	if g.Meaning == graph.Scores && len(results) == 1 {
		g.Meaning = results[0].meaning
	}
	if classes := results[0].classes; classes != nil && len(results) == 1 && classes.size() > 1 {
		g.Classes = classNames(classes)
	}
	return g
}

// nameLookups gives each Lookup the names of the inputs that its indices come from.
func nameLookups(g *graph.Graph) {
	const maxNames = 8
	origins := make([][]string, len(g.Nodes))
	for i := range g.Nodes {
		n := &g.Nodes[i]
		for _, in := range n.In {
			for _, name := range origins[in] {
				if len(origins[i]) < maxNames && !slices.Contains(origins[i], name) {
					origins[i] = append(origins[i], name)
				}
			}
		}
		if n.Op == graph.Input {
			origins[i] = []string{n.Name}
		} else if n.Op == graph.Lookup {
			n.Name = strings.Join(origins[i], " or ")
		}
	}
}

func classNames(classes *value) []string {
	if classes.dataType == typeString {
		return classes.strings
	}
	bits := 64
	if classes.dataType == typeFloat {
		bits = 32
	}
	return mapped(classes.floats(), func(class float64) string {
		if !(math.Abs(class) < 1<<53) {
			refuse("class %g is too large a number to keep exactly: use text labels", class)
		}
		return strconv.FormatFloat(class, 'f', -1, bits)
	})
}
