package onnx

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/modelfile"
)

// What Save writes about a model besides its arithmetic, and Load reads. All other keys are the user's.
const (
	producerName = "simdml"
	keyPrefix    = "simdml."
	featuresKey  = keyPrefix + "features"
	classesKey   = keyPrefix + "classes"
	meaningKey   = keyPrefix + "meaning"
	escapePrefix = keyPrefix + "user." // before a key of the user's that itself starts with keyPrefix

	standardizedKey = keyPrefix + "standardized" // in the files of releases that recorded no roles
)

// roleKeys holds, for each role, the key whose value names the tensor that has it.
var roleKeys = map[graph.Role]string{
	graph.Standardizes: keyPrefix + "standardizes", graph.Restores: keyPrefix + "restores", graph.Link: keyPrefix + "link",
}

// describe returns the metadata for a graph whose nodes compute the given tensors.
func describe(g *graph.Graph, tensors []string) map[string]string {
	f := modelfile.New(modelfile.ONNX)
	f.SetNames(featuresKey, g.Features)
	f.SetNames(classesKey, g.Classes)
	f.Text[meaningKey] = graph.MeaningNames[g.Meaning]
	for i, n := range g.Nodes {
		if n.Role != 0 {
			f.Text[roleKeys[n.Role]] = tensors[i]
		}
	}
	for key, text := range g.Metadata {
		if strings.HasPrefix(key, keyPrefix) {
			key = escapePrefix + key
		}
		f.Text[key] = text
	}
	return f.Text
}

// withRoles returns the steps of a file from Save, with all its inputs, and the roles that it records.
func (m *importer) withRoles() *graph.Graph {
	for i := range m.inputs {
		check(m.evaluate(m.main, m.steps.Nodes[i].Name).err)
	}
	for role, key := range roleKeys {
		if src := m.main.sources[m.metadata[key]]; src != nil && len(src.values) == 1 && src.values[0].computed {
			m.steps.Nodes[src.values[0].step].Role = role
		}
	}
	return &m.steps
}

// restoreMetadata reads what describe wrote, as far as it still fits the graph, which another tool may have changed.
func (m *importer) restoreMetadata(g *graph.Graph) {
	f := modelfile.File{Text: m.metadata}
	if features, _ := f.Names(featuresKey); len(features) == graph.TotalWidth(g.InputPorts()) {
		g.Features = features
	}
	isWhole := slices.EqualFunc(g.Outputs, m.outputs, func(o graph.Output, name string) bool { return o.Name == name })
	if classes, _ := f.Names(classesKey); isWhole && len(classes) == max(graph.TotalWidth(g.OutputPorts()), 2) {
		g.Classes = classes
	}
	meaning := slices.Index(graph.MeaningNames[:], m.metadata[meaningKey])
	if !m.isOwn || meaning < 0 || !isWhole {
		g.RecordMeaning()
	}
	if meaning >= 0 && isWhole {
		g.Meaning = graph.Meaning(meaning)
	}
	if m.isOwn && m.metadata[standardizedKey] == "true" {
		g.RecordStandardizing()
	}
	for key, text := range m.metadata {
		name, escaped := strings.CutPrefix(key, escapePrefix)
		if (escaped || !strings.HasPrefix(key, keyPrefix)) && utf8.ValidString(key) && utf8.ValidString(text) {
			if g.Metadata == nil {
				g.Metadata = map[string]string{}
			}
			g.Metadata[name] = text
		}
	}
}
