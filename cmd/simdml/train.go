package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/net"
)

// training holds the flags of train.
type training struct {
	data           *dataset.Options
	labels, output string
	hidden         []int
	activation     net.Activation
	adam           net.Adam
	seed           uint64
	workers        *int
	fit            net.FitOptions
}

// unset marks a setting that is left to settleDefaults.
const unset = -1

func trainCommand(flags *flag.FlagSet) action {
	t := &training{data: dataFlags(flags), workers: workersFlag(flags), hidden: []int{128, 64}, activation: net.SiLU,
		adam: net.Adam{Rate: unset, WeightDecay: unset}, fit: net.FitOptions{Patience: unset, ValidationSplit: unset}}
	flags.StringVar(&t.data.Target, "target", "", "the `column` to predict: a name, or a position from 1")
	t.data.Encode = true
	listFlag(flags, &t.data.Categorical, "categorical", "take these `columns` as categories, such as numeric codes")
	listFlag(flags, &t.data.Numeric, "numeric", "take these `columns` as numbers, and neither leave them out nor clip them")
	flags.StringVar(&t.labels, "labels", "", "a `file` that holds the target, if DATA does not")
	flags.StringVar(&t.output, "o", "", "save the `model` here, as ONNX if the name ends in .onnx")
	choiceFlag(flags, &t.data.Task, "task", "the `kind` of target: classification or regression (default: by its values)",
		map[string]dataset.Task{"classification": dataset.Classification, "regression": dataset.Regression})
	flags.Func("hidden", "`widths` of the hidden layers, such as 25,15, or 0 for none (default 128,64)", t.setHidden)
	activations := hiddenActivations()
	choiceFlag(flags, &t.activation, "activation", "the hidden layers' `function` (default silu): "+strings.Join(slices.Sorted(maps.Keys(activations)), ", "), activations)
	countFlag(flags, &t.fit.Epochs, "epochs", "at most `N` passes over the rows (default: by the data)", 1, maxCount)
	countFlag(flags, &t.fit.Patience, "patience", "stop after `N` epochs without a gain, or never if 0 (default: by the data)", 0, maxCount)
	countFlag(flags, &t.fit.BatchSize, "batch", "take `N` rows a step (default: by the data)", 1, maxCount)
	fractionFlag(flags, &t.adam.Rate, "rate", "Adam's learning `rate` at the start (default 0.003, or 0.02 for sigmoid)")
	fractionFlag(flags, &t.adam.WeightDecay, "decay", "AdamW's weight `decay` (default: by the data)")
	fractionFlag(flags, &t.fit.ValidationSplit, "validation", "the `share` of rows to hold out (default: 0.2, less of a large file)")
	flags.BoolVar(&t.fit.Standardize, "standardize", true, "bring columns to mean 0 and variance 1 (default; =false turns it off)")
	flags.Uint64Var(&t.seed, "seed", 0, "one seed `N` gives one model (default 0)")
	return t.run
}

// hiddenActivations returns, by name, the activations that suit a hidden layer.
func hiddenActivations() map[string]net.Activation {
	choices := map[string]net.Activation{}
	for i, entry := range elementwise.Activations {
		// Exp overflows, and Log and Sqrt are not defined below zero.
		if function := elementwise.Activation(i); !entry.RowWise && function != elementwise.Exp && function != elementwise.Log && function != elementwise.Sqrt {
			choices[entry.Name] = net.Activation(function) | net.Activation(math.Float32bits(entry.DefaultAlpha))<<32 // net keeps alpha in the upper half
		}
	}
	return choices
}

func (t *training) setHidden(list string) error {
	t.hidden = nil
	if list == "0" {
		return nil
	}
	for text := range strings.SplitSeq(list, ",") {
		width, err := parseCount(text, 1, dataset.MaxColumns)
		if err != nil {
			return err
		}
		t.hidden = append(t.hidden, width)
	}
	return nil
}

func (t *training) run(ctx context.Context, c console, files []string) error {
	switch {
	case t.data.Target == "" && t.labels == "":
		return usageError("train needs --target with the column to predict, or --labels with a file")
	case t.output == "":
		return usageError("train needs -o with a file name for the model")
	case t.adam.Rate == 0:
		return usageError("--rate must be above 0")
	case t.labels == "-" && files[0] == "-":
		return errOneInput
	}
	if err := checkOutput(t.output, c.out, c.log); err != nil {
		return err
	}
	table, err := t.readData(c, files[0])
	if err != nil {
		return err
	}
	t.settleDefaults(table)
	model, widths, err := t.newModel(table)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, stopSignals()...)
	defer stop()
	fmt.Fprintln(c.out, describeTask(table))

	start := time.Now()
	history, stopped := t.train(ctx, c, model, table)
	if history.Kept == 0 {
		return fmt.Errorf("%w; no epoch had ended well, so nothing was saved", stopped)
	}
	elapsed, held := time.Since(start), history.HeldOut
	if isSpecial(t.output) {
		stop()
	}
	if err := saveNetwork(t.output, model); err == errInterrupted {
		stopped = err
	} else if err != nil {
		return err
	}
	stop()
	fmt.Fprintf(c.out, "network %s, on %s with %d more held out\n", widths, count(table.X.Rows-len(held), "row"), len(held))
	fmt.Fprintf(c.out, "%s in %s; saved epoch %d as %s\n\n", count(len(history.Epochs), "epoch"), short(elapsed), history.Kept, t.output)
	part, scored := "held-out", held
	if len(held) == 0 {
		part = "training"
		for i := range table.X.Rows {
			scored = append(scored, int32(i))
		}
	}
	if err := printScores(c.out, model, table, scored, part); err != nil || stopped == nil {
		return err
	}
	return fmt.Errorf("%w; the best model so far is saved", stopped)
}

func (t *training) readData(c console, path string) (*dataset.Table, error) {
	if t.labels == "-" {
		t.data.Labels = c.in
	} else if t.labels != "" {
		f, err := os.Open(t.labels)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		t.data.Labels = f
	}
	return c.readTable(path, *t.data)
}

func describeTask(table *dataset.Table) string {
	task := "regression"
	if n := len(table.Classes); n == 2 {
		task = "binary classification"
	} else if n > 2 {
		task = fmt.Sprintf("multi-class classification (%d classes)", n)
	}
	if table.Target != "" {
		task += " of " + strconv.Quote(table.Target)
	}
	if n := len(table.Classes); n > 2 && strings.Trim(table.Classes[n-1], "-0123456789") == "" { // words sort last
		task += "; --task regression overrules"
	}
	return task
}

// settleDefaults fills in what the flags left open. Learning goes by steps, so
// a small file, with few steps to an epoch, gets more epochs and more patience.
func (t *training) settleDefaults(table *dataset.Table) {
	rows, o := table.X.Rows, &t.fit
	o.Workers = *t.workers
	rate, decay := 0.003, min(0.3, 3000/float64(rows)) // few rows are easy to learn by heart
	if table.X.Cols > len(table.Encoding.Columns()) {  // records with categories and gaps are noisier than measurements
		decay *= 3
	}
	if t.activation == net.Sigmoid { // its gentle slope calls for large weights
		rate, decay = 0.02, decay/15
	}
	if t.adam.Rate == unset {
		t.adam.Rate = rate
	}
	if t.adam.WeightDecay == unset {
		t.adam.WeightDecay = decay
	}
	if o.ValidationSplit == unset {
		o.ValidationSplit = min(0.2, max(0.05, 5000/float64(rows)))
		if rows < 30 { // every row is needed, and a handful would tell nothing
			o.ValidationSplit = 0
		}
	}
	o.BatchSize = cmp.Or(o.BatchSize, min(max(32, rows/512), 256))
	steps := (rows + o.BatchSize - 1) / o.BatchSize
	o.Epochs = cmp.Or(o.Epochs, min(max(30, 50_000/steps), 1000))
	if o.Patience == unset {
		o.Patience = min(max(8, 2000/steps), 100)
	}
}

// newModel returns an untrained network for table, and its widths as text.
func (t *training) newModel(table *dataset.Table) (*net.Model, string, error) {
	outputs, last := len(table.Classes), net.Softmax
	switch outputs {
	case 0:
		outputs, last = 1, net.Linear
	case 2:
		outputs, last = 1, net.Sigmoid
	}
	var layers []net.Layer
	width, widths, parameters := table.X.Cols, strconv.Itoa(table.X.Cols), int64(0)
	for i, units := range append(t.hidden, outputs) {
		activation := t.activation
		if i == len(t.hidden) {
			activation = last
		}
		layers, parameters = append(layers, net.Dense(units, activation)), parameters+int64(width+1)*int64(units)
		width, widths = units, fmt.Sprint(widths, "-", units)
	}
	if parameters > net.MaxParameters {
		return nil, "", usageError(fmt.Sprintf("a %s network has more than the limit of %d parameters; lower --hidden", widths, net.MaxParameters))
	}
	model, err := net.Sequential(table.X.Cols, layers...)
	if err != nil {
		return nil, "", err
	}
	model.SetMetadata(table.Encoding.Metadata())
	return model, widths, model.SetNames(table.Features, table.Classes)
}

// train fits the model until it is done or the user interrupts. Whenever
// the loss has stalled for a while, it halves the rate.
func (t *training) train(ctx context.Context, c console, model *net.Model, table *dataset.Table) (net.History, error) {
	factor, lowest, stalled := 1.0, math.Inf(1), 0
	var losses []float64
	t.fit.OnEpoch = func(e net.Epoch) {
		loss := cmp.Or(e.Validation.Loss, e.Loss)
		stalled++
		if loss < lowest {
			lowest, stalled = loss, 0
		} else if stalled == max(2, t.fit.Patience/4) && t.fit.Patience > 0 {
			factor, stalled = factor/2, 0
		}
		losses = append(losses, loss)
		c.progress.show(float64(e.Number)/float64(t.fit.Epochs), fmt.Sprintf("epoch %d/%d  loss %-#9.4g", e.Number, t.fit.Epochs, loss), losses)
	}
	trainer, err := model.Compile(net.Config{Optimizer: t.adam, Seed: t.seed, Schedule: func(int) float64 { return factor }})
	if err != nil {
		return net.History{}, err
	}
	defer c.progress.clear()
	history, err := trainer.Fit(ctx, table.X, table.Y, t.fit)
	if errors.Is(err, context.Canceled) {
		err = errInterrupted
	}
	return history, err
}
