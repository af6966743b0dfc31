package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/modelfile"
	"github.com/simdml/simdml/internal/quant"
)

// docs/importing.md describes the format. A file's steps are the nodes other than the inputs.
// Whole numbers are stored as float32, which is exact up to MaxWidth.

// roleKeys holds the metadata key under which a file gives the step that has a role.
var roleKeys = map[Role]string{Standardizes: "standardizing_step", Restores: "restoring_step", Link: "link_step"}

// vectors and numbers return the fields of a node that are stored as they are, by their names in files.

func (n *Node) vectors() map[string]*[]float32 {
	return map[string]*[]float32{
		"weights": &n.Weights, "bias": &n.Bias, "shift": &n.Shift, "scale": &n.Scale, "low": &n.Low, "high": &n.High, "values": &n.Values,
	}
}

func (n *Node) numbers() map[string]*float32 {
	return map[string]*float32{"dropout": &n.Dropout, "alpha": &n.Alpha, "epsilon": &n.Epsilon}
}

// needs reports whether a file must give the named number even if it is 0.
func (n *Node) needs(number string) bool {
	return number == "alpha" && n.Op == Activate && elementwise.Activations[n.Activation].HasAlpha || number == "epsilon" && n.Op == LayerNorm
}

// File returns a model file that shares the graph's slices.
func (g *Graph) File() *modelfile.File {
	f, inputs := modelfile.New(modelfile.Network), g.InputPorts()
	var inputNames, outputNames, steps, lookupInputs []string
	var inputWidths, outputValues []int
	for _, port := range inputs {
		inputNames, inputWidths = append(inputNames, port.Name), append(inputWidths, port.Width)
	}
	for _, o := range g.Outputs {
		outputNames, outputValues = append(outputNames, o.Name), append(outputValues, o.Node)
	}
	for i := len(inputs); i < len(g.Nodes); i++ {
		n := &g.Nodes[i]
		if n.Role != 0 {
			f.Text[roleKeys[n.Role]] = strconv.Itoa(len(steps))
		}
		if n.Op == Lookup {
			lookupInputs = append(lookupInputs, n.Name)
		}
		steps = append(steps, n.store(stepTensors(f, len(steps)), i))
	}
	ports := &tensors{file: f, prefix: "ports."}
	ports.setInts("input_widths", inputWidths)
	ports.setInts("output_values", outputValues)
	f.Text["inputs"] = strconv.Itoa(TotalWidth(inputs))
	f.Text["standardized"] = strconv.FormatBool(g.Find(Standardizes) != nil)
	f.Text["meaning"] = MeaningNames[g.Meaning]
	f.SetNames("input_names", inputNames)
	f.SetNames("output_names", outputNames)
	f.SetNames("steps", steps)
	f.SetNames("lookup_inputs", lookupInputs)
	f.SetNames("features", g.Features)
	f.SetNames("classes", g.Classes)
	f.Metadata = g.Metadata
	return f
}

// store adds the tensors of the node at that index, and returns the name of its step.
func (n *Node) store(t *tensors, index int) string {
	for name, values := range n.vectors() {
		set(t, name, *values)
	}
	for name, value := range n.numbers() {
		if *value != 0 || n.needs(name) {
			set(t, name, []float32{*value})
		}
	}
	if !slices.Equal(n.In, []int{index - 1}) {
		t.setInts("reads", n.In)
	}
	t.setInts("columns", n.Columns)
	switch n.Op {
	case Dense:
		setMatrix(t, "weights", n.Weights, n.Width)
	case Lookup:
		setMatrix(t, "values", n.Values, n.TableWidth)
	case Int8Dense:
		storeInt8(t, n.Int8)
	case Activate:
		return n.Activation.String()
	}
	return n.Op.String()
}

func storeInt8(t *tensors, d *quant.Dense) {
	setMatrix(t, "int8_weights", d.Weights, d.Units)
	set(t, "int8_zeros", d.Zeros)
	set(t, "int8_scales", d.Scales)
	set(t, "int8_bias", d.Bias)
	set(t, "input_factors", d.Input.Factors)
	set(t, "input_scale", []float32{d.Input.Scale})
	relu := 0
	if d.ReLU {
		relu = 1
	}
	t.setInts("int8_settings", []int{int(d.Input.Scheme), int(d.Input.Zero), int(d.Input.Min), int(d.Input.Max), relu})
}

// FromFile returns the graph in a model file. It has yet to pass its Check.
func FromFile(f *modelfile.File) (*Graph, error) {
	g, ports := new(Graph), &tensors{file: f, prefix: "ports."}
	if len(f.Metadata) > 0 {
		g.Metadata = f.Metadata
	}
	g.Features, g.Classes = ports.names("features"), ports.names("classes")
	inputNames, inputWidths := ports.names("input_names"), ports.ints("input_widths")
	outputNames, outputValues := ports.names("output_names"), ports.ints("output_values")
	steps, lookupInputs := ports.names("steps"), ports.names("lookup_inputs")
	if f.Version == 1 { // which holds only chains
		width, err := strconv.Atoi(f.Text["inputs"])
		if err != nil {
			return nil, fmt.Errorf("the file's number of inputs is %q", f.Text["inputs"])
		}
		inputNames, inputWidths, outputNames, outputValues = []string{"input"}, []int{width}, []string{"output"}, []int{len(steps)}
	}
	nodes := len(inputNames) + len(steps)
	switch {
	case ports.err != nil:
		return nil, ports.err
	case len(inputNames) != len(inputWidths) || len(outputNames) != len(outputValues):
		return nil, errors.New("the file's ports do not match their names")
	case nodes > MaxNodes:
		return nil, fmt.Errorf("the model has %d steps, and the limit is %d", nodes, MaxNodes)
	}
	g.Nodes = make([]Node, 0, nodes)
	for i, name := range inputNames {
		g.Add(Node{Op: Input, Name: name, Width: inputWidths[i]})
	}
	for i, name := range outputNames {
		g.Outputs = append(g.Outputs, Output{name, outputValues[i]})
	}
	for i, name := range steps {
		if err := g.loadStep(stepTensors(f, i), name); err != nil {
			return nil, fmt.Errorf("step %d: %w", i, err)
		}
		if n := &g.Nodes[len(g.Nodes)-1]; n.Op == Lookup && len(lookupInputs) > 0 {
			n.Name, lookupInputs = lookupInputs[0], lookupInputs[1:]
		}
	}
	if f.Version == 1 {
		return g, g.upgradeVersion1(f)
	}
	return g, g.loadRoles(f, g.Nodes[len(inputNames):])
}

func (g *Graph) loadStep(t *tensors, name string) error {
	var n Node
	if activation, ok := elementwise.ActivationNamed(name); ok {
		n.Op, n.Activation = Activate, activation
	} else if op := slices.IndexFunc(ops[:NumOps], func(o operation) bool { return o.name == name }); op >= 0 {
		n.Op = Op(op)
	} else {
		return fmt.Errorf("it is %q, which this simdml does not know: upgrade simdml", name)
	}
	for name, values := range n.vectors() {
		*values = get[float32](t, name)
	}
	for name, value := range n.numbers() {
		if *value = t.number(name); n.needs(name) && t.file.Shape(t.prefix+name) == nil {
			return fmt.Errorf("the file has no tensor %q", t.prefix+name)
		}
	}
	if n.In = t.ints("reads"); n.In == nil && n.Op != Constant {
		n.In = []int{len(g.Nodes) - 1}
	}
	n.Columns = t.ints("columns")
	switch n.Op {
	case Dense:
		if units := t.columns("weights"); units != len(n.Bias) {
			return fmt.Errorf("weights for %d units and a bias for %d", units, len(n.Bias))
		}
	case Lookup:
		n.TableWidth = t.columns("values")
	case Int8Dense:
		n.Int8 = loadInt8(t)
	}
	if err := cmp.Or(t.err, g.checkWiring(&n, len(g.Nodes))); err != nil {
		return err
	}
	g.Add(n, n.In...)
	return nil
}

func loadInt8(t *tensors) *quant.Dense {
	d := &quant.Dense{Units: t.columns("int8_weights"), Weights: get[int8](t, "int8_weights"), Zeros: get[int8](t, "int8_zeros")}
	d.Inputs, d.Scales, d.Bias = len(d.Weights)/max(d.Units, 1), get[float32](t, "int8_scales"), get[float32](t, "int8_bias")
	var settings [5]int
	copy(settings[:], t.ints("int8_settings"))
	d.ReLU = settings[4] != 0
	d.Input = quant.Input{
		Scheme: quant.Scheme(min(uint(settings[0]), 255)), Zero: int32(settings[1]), Min: int32(settings[2]), Max: int32(settings[3]),
		Scale: t.number("input_scale"), Factors: get[float32](t, "input_factors"),
	}
	return d
}

func (g *Graph) loadRoles(f *modelfile.File, steps []Node) error {
	meaning := slices.Index(MeaningNames[:], f.Text["meaning"])
	if meaning < 0 {
		return fmt.Errorf("the outputs are %q, which this simdml does not know: upgrade simdml", f.Text["meaning"])
	}
	g.Meaning = Meaning(meaning)
	for role, key := range roleKeys {
		if text, ok := f.Text[key]; ok {
			i, err := strconv.Atoi(text)
			if err != nil || i < 0 || i >= len(steps) {
				return fmt.Errorf("the file's %s is %q", key, text)
			}
			steps[i].Role = role
		}
	}
	return nil
}

// upgradeVersion1 adds what version 1 left unsaid: roles, the meaning, and a clip's bounds for each column.
func (g *Graph) upgradeVersion1(f *modelfile.File) error {
	// A file of a few bytes can declare any width. A true model has weights for the columns that it clips.
	room := int64(1 << 20)
	for i := range g.Nodes {
		room += 4 * int64(len(g.Nodes[i].Weights))
	}
	for i := range g.Nodes {
		if n := &g.Nodes[i]; n.Op == Clip {
			bounds, err := modelfile.Get[float32](f, stepTensors(f, i-1).prefix+"bounds", 2)
			if err != nil {
				return err
			}
			if room -= int64(n.Width); n.Width < 1 || n.Width > MaxWidth || room < 0 {
				return fmt.Errorf("step %d: cannot clip %d columns", i-1, n.Width)
			}
			n.Low, n.High = slices.Repeat(bounds[:1], n.Width), slices.Repeat(bounds[1:], n.Width)
		}
	}
	if f.Text["standardized"] == "true" {
		g.RecordStandardizing()
	}
	g.RecordMeaning()
	return nil
}
