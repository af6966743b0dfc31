package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
	"github.com/simdml/simdml/onnx"
)

func quantizeCommand(flags *flag.FlagSet) action {
	load, opts := modelFlags(flags), dataFlags(flags)
	passOverFlag(flags, opts)
	output := flags.String("o", "", "write the quantised model to this `file`, as ONNX if it ends in .onnx")
	maxError := flags.Float64("max-error", 0.02, "the most that an output may change, as a `share` of its spread (default 0.02)")
	return func(_ context.Context, c console, files []string) error {
		switch {
		case files[0] == "-" && files[1] == "-":
			return errOneInput
		case !(*maxError > 0):
			return usageError("--max-error must be above 0")
		}
		if err := checkQuantizeOutput(c, *output, files); err != nil {
			return err
		}
		m, err := load(c, files[0])
		if err != nil {
			return err
		}
		if m.network == nil {
			return fmt.Errorf("%s holds a k-means model, and only networks can be quantised", files[0])
		}
		opts.Features, opts.Inputs = m.features, m.inputs
		if opts.Encoding, err = dataset.EncodingFrom(m.metadata); err != nil {
			return inFile(files[0], err)
		}
		table, err := c.readTable(files[1], *opts)
		if err != nil {
			return err
		}
		small, report, err := m.network.Quantize(table.X, net.QuantizeOptions{MaxError: *maxError})
		if err != nil {
			return inFile(files[1], err)
		}
		if err := saveNetwork(*output, small); err != nil {
			return err
		}
		fmt.Fprintf(c.out, "%v\n\n", report)
		return printGains(c.out, [2]*net.Model{m.network, small}, table.X, hasExtension(*output, ".onnx"))
	}
}

// checkQuantizeOutput keeps the inputs from harm: rounded weights cannot give the float32 ones back.
func checkQuantizeOutput(c console, output string, inputs []string) error {
	out, _ := os.Stat(output)
	for _, path := range inputs {
		in, _ := os.Stat(path)
		if path == "-" {
			in = stat(c.in)
		}
		if os.SameFile(in, out) {
			return fmt.Errorf("%s is both an input and the output", output)
		}
	}
	return checkOutput(output, c.out, c.log)
}

// printGains compares two models: their sizes in the format of the output, and their speeds on rows of the sample.
func printGains(w io.Writer, models [2]*net.Model, sample mat.Matrix, asONNX bool) error {
	const line = "%-12s %10v %10v %7.2fx\n"
	var files [2]bytes.Buffer
	for i, m := range models {
		save := m.Save
		if asONNX {
			save = func(w io.Writer) error { return onnx.Save(w, m) }
		}
		if err := save(&files[i]); err != nil {
			return err
		}
	}
	fmt.Fprintf(w, "%-12s %10s %10s %8s\n", "", "before", "after", "gain")
	fmt.Fprintf(w, line, "bytes", files[0].Len(), files[1].Len(), float64(files[0].Len())/float64(files[1].Len()))

	x := mat.New(256, sample.Cols)
	for i := range x.Rows {
		copy(x.Row(i), sample.Row(i%sample.Rows))
	}
	for _, batch := range []int{1, x.Rows} {
		best := fastestPasses(models, x, batch)
		calls := time.Duration(x.Rows / batch)
		fmt.Fprintf(w, line, count(batch, "row"), short(best[0]/calls), short(best[1]/calls), float64(best[0])/float64(best[1]))
	}
	return nil
}

// fastestPasses times passes over x in batches. The models take turns, so that a busy moment harms neither.
func fastestPasses(models [2]*net.Model, x mat.Matrix, batch int) [2]time.Duration {
	best, y := [2]time.Duration{time.Hour, time.Hour}, mat.New(batch, models[0].Outputs())
	for began := time.Now(); time.Since(began) < 100*time.Millisecond; {
		for i, m := range models {
			start := time.Now()
			for first := 0; first < x.Rows; first += batch {
				_ = m.PredictBatch(y, x.Slice(first, first+batch, 0, x.Cols)) // Quantize has run these rows
			}
			best[i] = max(min(best[i], time.Since(start)), 1)
		}
	}
	return best
}
