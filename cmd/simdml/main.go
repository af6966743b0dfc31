// Simdml trains, runs, times and converts dense networks and k-means models.
// Run "simdml --help" for its commands; docs/command.md is the manual.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
)

// A console is where a command reads and writes.
type console struct {
	in       io.Reader
	out, log io.Writer
	progress *progress // nil unless log is a terminal
}

// An action does the work of a command on its file names.
type action func(ctx context.Context, c console, files []string) error

type command struct {
	name, files      string // a file in brackets may be left out
	summary, example string
	define           func(*flag.FlagSet) action // adds the command's flags
}

var commands = []command{
	{"train", "DATA", "Train a network on a data file.", "iris.csv --target species -o iris.model", trainCommand},
	{"predict", "MODEL DATA", "Write a model's answer for each row, as CSV.", "iris.model new.csv > answers.csv", predictCommand},
	{"cluster", "DATA", "Write each row's k-means cluster, as CSV.", "points.csv -k 8 -o points.model > labels.csv", clusterCommand},
	{"quantize", "MODEL DATA", "Make a network smaller and faster with int8 weights.", "policy.onnx sample.csv -o small.model", quantizeCommand},
	{"bench", "MODEL", "Time a model on this device.", "policy.onnx", benchCommand},
	{"info", "[MODEL]", "Show the version, CPU and ISA, and a model's layers.", "policy.onnx", infoCommand},
	{"convert", "IN OUT", "Convert from ONNX, or to it if OUT ends in .onnx.", "iris.model iris.onnx", convertCommand},
	{"demo", "", "Train and cluster on built-in handwritten digits.", "", demoCommand},
}

func main() {
	c := console{in: os.Stdin, out: os.Stdout, log: os.Stderr}
	if isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" {
		c.progress = &progress{terminal: os.Stderr}
	}
	os.Exit(run(context.Background(), os.Args[1:], c))
}

// A usageError is a mistake in the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

var errInterrupted = errors.New("interrupted")

// packagePrefix matches what tells a Go programmer where an error arose.
var packagePrefix = regexp.MustCompile(`(^|: )(net|onnx|cluster|dataset): `)

// run carries out a command line, and returns the exit status.
func run(ctx context.Context, args []string, c console) int {
	out := &checkedWriter{Writer: c.out}
	c.out = out
	err := dispatch(ctx, args, c)
	c.progress.clear()
	if err = cmp.Or(err, out.err); err == nil {
		return 0
	}
	if errors.Is(err, syscall.EPIPE) && errors.Is(err, out.err) {
		return 128 + int(sigPipe) // silently, like any command whose reader has had enough
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintln(c.log, "simdml:", packagePrefix.ReplaceAllString(line, "$1"))
	}
	if errors.Is(err, errInterrupted) {
		return 130
	} else if _, ok := errors.AsType[usageError](err); ok {
		return 2
	}
	return 1
}

// A checkedWriter keeps its first error, so that no command succeeds with its output lost.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(b []byte) (int, error) {
	n, err := w.Writer.Write(b)
	w.err = cmp.Or(w.err, err)
	return n, err
}

func dispatch(ctx context.Context, args []string, c console) error {
	if len(args) == 0 || slices.Contains([]string{"help", "--help", "-help", "-h"}, args[0]) {
		if len(args) < 2 {
			printCommands(c.out)
			return nil
		}
		args = []string{args[1], "--help"}
	}
	if args[0] == "version" || args[0] == "--version" {
		args = []string{"info"}
	}
	i := slices.IndexFunc(commands, func(cmd command) bool { return cmd.name == args[0] })
	if i < 0 {
		return usageError(fmt.Sprintf("there is no command %q; see simdml --help", args[0]))
	}
	cmd, flags := commands[i], flag.NewFlagSet(args[0], flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	act := cmd.define(flags)
	files, err := parse(flags, args[1:])
	most, optional := len(strings.Fields(cmd.files)), strings.Count(cmd.files, "[")
	if err == nil && (len(files) > most || len(files) < most-optional) {
		err = fmt.Errorf("%s takes %s, but was given %q", cmd.name, cmp.Or(cmd.files, "no file"), files)
	}
	if err == flag.ErrHelp {
		cmd.printHelp(c.out, flags)
		return nil
	} else if err != nil {
		return usageError(fmt.Sprintf("%v; see simdml %s --help", err, cmd.name))
	}
	return act(ctx, c, files)
}

// parse takes flags from anywhere before "--", and returns the other arguments.
func parse(flags *flag.FlagSet, args []string) (files []string, err error) {
	for {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		rest := flags.Args()
		if taken := len(args) - len(rest); len(rest) == 0 || taken > 0 && args[taken-1] == "--" {
			return append(files, rest...), nil
		}
		files, args = append(files, rest[0]), rest[1:]
	}
}

func printCommands(w io.Writer) {
	fmt.Fprint(w, "simdml trains and runs dense networks and k-means on SIMD kernels.\n\n")
	for _, cmd := range commands {
		fmt.Fprintf(w, "  %-21s%s\n", cmd.name+" "+cmd.files, cmd.summary)
	}
	fmt.Fprint(w, "\nExample:\n")
	for _, cmd := range commands[:2] {
		fmt.Fprintln(w, "  simdml", cmd.name, cmd.example)
	}
	fmt.Fprint(w, "\nDATA is CSV, .npy or IDX, gzipped or not, and - is standard input.\nsimdml COMMAND --help lists a command's flags.\n")
}

func (cmd command) printHelp(w io.Writer, flags *flag.FlagSet) {
	fmt.Fprintf(w, "simdml %s %s\n%s\n\n", cmd.name, cmd.files, cmd.summary)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	flags.VisitAll(func(f *flag.Flag) {
		value, usage := flag.UnquoteUsage(f)
		dashes := "--"[:min(2, len(f.Name))] // -k, but --seed
		fmt.Fprintf(table, "  %s%s %s\t%s\n", dashes, f.Name, strings.ToUpper(value), usage)
	})
	table.Flush()
	fmt.Fprintln(w, "\nExample:\n  simdml", cmd.name, cmd.example)
}
