package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
)

func infoCommand(flags *flag.FlagSet) action {
	load := modelFlags(flags)
	return func(_ context.Context, c console, files []string) error {
		if len(files) == 0 {
			printDevice(c.out)
			return nil
		}
		m, err := load(c, files[0])
		if err != nil {
			return err
		}
		printDevice(c.out)
		fmt.Fprintf(c.out, "\nmodel %s\n", m.kind)
		if info, _ := os.Stat(files[0]); isRegular(info) {
			fmt.Fprintf(c.out, "file %d bytes\n", info.Size())
		}
		printNames(c.out, "features", m.features)
		if m.network != nil {
			printNames(c.out, "classes", m.classes)
			printPorts(c.out, "input", m.network.InputPorts())
			printPorts(c.out, "output", m.network.OutputPorts())
			for _, name := range m.otherOutputs {
				fmt.Fprintf(c.out, "output %s: not chosen; --onnx-output chooses it\n", printable(name))
			}
		}
		if encoding, _ := dataset.EncodingFrom(m.metadata); encoding != nil && encoding.Target() != "" {
			fmt.Fprintln(c.out, "target", printable(encoding.Target()))
		}
		printNames(c.out, "metadata", slices.Sorted(maps.Keys(m.metadata)))
		fmt.Fprintf(c.out, "\n%s\n", m.description)
		return nil
	}
}

func printDevice(w io.Writer) {
	version := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		version = build.Main.Version
	}
	cpu := cmp.Or(cpuid.CPU.BrandName, runtime.GOARCH)
	fmt.Fprintf(w, "simdml %s, built by %s for %s/%s\ncpu %s, %s\nisa %s\n",
		version, runtime.Version(), runtime.GOOS, runtime.GOARCH, cpu, count(runtime.NumCPU(), "core"), mat.ISA())
}

func printPorts(w io.Writer, title string, ports []net.Port) {
	for _, port := range ports {
		fmt.Fprintf(w, "%s %s: %s from position %d\n", title, printable(port.Name), count(port.Width, "value"), port.Start+1)
	}
}

func printNames(w io.Writer, title string, names []string) {
	const shown = 12
	if n := len(names); n > shown {
		names = append(names[:shown-1:shown-1], "...", names[n-1])
	}
	if names != nil {
		fmt.Fprintln(w, title, printable(strings.Join(names, ", ")))
	}
}
