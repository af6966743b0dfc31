package onnx

import (
	"cmp"
	"math"
	"slices"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
)

// This file holds the operators of the domain ai.onnx.ml, which scikit-learn's converter writes.

func (n *node) scaler() *value {
	offset, scale := cmp.Or(n.setting("offset"), number(0)), cmp.Or(n.setting("scale"), number(1))
	return n.mul(n.sub(n.convert(n.in(0), typeFloat), offset), scale)
}

func (n *node) binarizer() *value {
	return n.combine(graph.Greater, n.in(0), number(n.float("threshold", 0))).typed(n.in(0).dataType)
}

func (n *node) normalizer() *value {
	norms := map[string]graph.Op{"L1": graph.L1Norm, "L2": graph.L2Norm, "MAX": graph.MaxNorm}
	return n.normalize(n.in(0), -1, norms[n.text("norm", "MAX")]).typed(typeFloat)
}

func (n *node) imputer() *value {
	x, fill, missing := n.in(0), n.setting("imputed_value_floats"), n.setting("replaced_value_float")
	if fill == nil {
		fill, missing = required(n.setting("imputed_value_int64s")), n.setting("replaced_value_int64")
	}
	if missing = cmp.Or(missing, number(0)); slices.ContainsFunc(missing.floats(), math.IsNaN) {
		return n.combine(graph.FillMissing, x, fill)
	}
	return n.choose(n.combine(graph.Equal, x, missing), fill, x).typed(x.dataType)
}

func (n *node) oneHotEncoder() *value {
	return n.indicators(n.convert(n.in(0), typeInt64), exactKeys(n.setting("cats_int64s")), n.int("zeros", 1) == 0)
}

// exactKeys refuses categories that float32 would confuse with their neighbours.
func exactKeys(keys *value) *value {
	if required(keys).isLargeInteger() {
		refuse("it has a category of 2²⁴ or more, which a row of float32 cannot hold exactly: number the categories from 0")
	}
	return keys
}

func (n *node) labelEncoder() *value {
	values, otherwise := n.setting("values_floats"), n.float("default_float", 0)
	if values == nil {
		values, otherwise = required(n.setting("values_int64s")), n.float("default_int64", -1)
	}
	found := n.indicators(n.in(0), exactKeys(n.setting("keys_floats", "keys_int64s")), false)
	return n.choose(n.multiply(found, n.stretch(number(1), values)), n.multiply(found, values), number(otherwise)).typed(values.dataType)
}

// linear returns the scores of a linear model, before its post_transform.
func (n *node) linear() *value {
	x, w := n.in(0).padded(2), required(n.setting("coefficients"))
	inputs := x.shape[x.rank()-1]
	if inputs == 0 || w.size()%inputs != 0 {
		refuse("it has %d coefficients for %d columns", w.size(), inputs)
	}
	scores := n.applyLayer(denseLayer(w.reshaped([]int{w.size() / inputs, inputs}, batch{}), true, 1), x.typed(typeFloat))
	return n.add(scores, cmp.Or(n.setting("intercepts"), number(0)))
}

func (n *node) postTransform(scores *value) *value {
	switch transform := n.text("post_transform", "NONE"); transform {
	case "LOGISTIC":
		return n.activate(elementwise.Sigmoid, scores)
	case "SOFTMAX":
		return n.eachVector(scores, []int{-1}, func(vector *value) *value { return n.activate(elementwise.Softmax, vector) })
	case "NONE":
	default:
		refuse("its post_transform is %s: export the raw scores", transform)
	}
	return scores
}

func (n *node) linearRegressor() *value { return n.postTransform(n.linear()) }

func (n *node) linearClassifier() *value {
	classes, raw := required(n.setting("classlabels_strings", "classlabels_ints")), n.linear()
	w, b := n.setting("coefficients"), cmp.Or(n.setting("intercepts"), constant(typeFloat, []float64{0, 0}, 2))
	areOpposite := func(v *value) bool {
		return n.add(n.section(v, 0, v.size()/2), n.section(v, v.size()/2, v.size()/2)).isConstant(0)
	}
	twoSides := raw.shape[raw.rank()-1] == 2 && b.size() == 2 && areOpposite(w) && areOpposite(b)
	if raw.shape[raw.rank()-1] == 1 && classes.size() == 2 {
		raw, twoSides = n.concatenate([]*value{n.negate(raw), raw}, -1), true
	}
	scores := n.postTransform(raw)
	if twoSides && raw.size() == 2 && n.text("post_transform", "") == "LOGISTIC" {
		// The sigmoids of −s and s are the softmax of their halves, which shows that they add up to 1.
		scores = n.activate(elementwise.Softmax, n.mul(raw, number(0.5)))
	}
	if classes.size() != raw.shape[raw.rank()-1] {
		refuse("it has %d class names for %d scores", classes.size(), raw.shape[raw.rank()-1])
	}
	best := n.indexOfGreatest(raw, []int{-1}).withoutAxes(-1)
	if best.size() == 1 {
		best.choice = &choice{scores: scores, classes: counting(classes.size())}
	}
	return n.results(n.lookUp(classes.flat(), best), scores)
}

func (n *node) arrayFeatureExtractor() *value {
	x, indices := n.in(0), n.in(1)
	if indices.computed && x.rank() == 1 {
		return n.lookUp(x, indices).regrouped([]int{1, indices.size()}, 1)
	}
	axis := x.rowAxis(-1)
	return n.along(x, axis, positions(indices, x.shape[axis])).padded(2)
}

func (n *node) zipMap() *value {
	y, classes := *n.in(0), required(n.setting("classlabels_strings", "classlabels_int64s"))
	if classes.size() != y.size() {
		refuse("it has %d class names for %d scores", classes.size(), y.size())
	}
	y.choice = &choice{scores: n.in(0), classes: classes}
	return &y
}

// refineForScikit uses what is known of the converter's outputs: a regressor has one, and a classifier
// has the labels and then their probabilities, or raw scores if the model gives no more.
func (m *importer) refineForScikit(v *value, result *choice) {
	labels, scores := m.optionalOutput(m.outputs[0]), m.optionalOutput(m.outputs[len(m.outputs)-1])
	if len(m.outputs) == 1 && v.dataType.isFloat() {
		result.meaning = graph.Quantities
	}
	isClassifier := len(m.outputs) == 2 && labels != nil && scores != nil && !labels.dataType.isFloat()
	if !isClassifier || scores.size() != result.scores.size() {
		return
	}
	isMultiLabel := v == labels && v.choice == nil // the labels are thresholded scores, and no ArgMax
	if !isMultiLabel && !m.isSquashed(result.scores) {
		return
	}
	if c := cmp.Or(scores.choice, labels.choice); c != nil && c.classes.size() == scores.size() {
		result.classes = c.classes
	}
	if result.scores = scores; m.isSquashed(scores) && labels.size() > 1 {
		result.meaning = graph.LabelProbabilities
	} else if m.isSquashed(scores) {
		result.meaning = graph.ClassProbabilities
	}
}

// isSquashed reports whether v has passed through a sigmoid, softmax or exponential since the last layer.
func (m *importer) isSquashed(v *value) bool {
	if !v.computed {
		return false
	}
	nodes := m.steps.Nodes
	for n := &nodes[v.step]; n.Op != graph.Dense; {
		if n.Is(elementwise.Sigmoid) || n.Is(elementwise.Softmax) || n.Is(elementwise.Exp) {
			return true
		}
		next := slices.IndexFunc(n.In, func(in int) bool { return nodes[in].Op != graph.Constant })
		if next < 0 {
			break
		}
		n = &nodes[n.In[next]]
	}
	return false
}
