package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// cpuName is this machine's, unless the results come from a file.
var cpuName = cpuid.CPU.BrandName

// result is one peer on one workload.
type result struct {
	workload, isa, peer string
	started             string // when the run began
	flops               float64
	quality             float64   // see work.quality
	calls               int       // in a round
	samples             []float64 // nanoseconds a call, one for each round
	note                string    // why there are no samples, or what is wrong with them
}

func (r *result) median() float64 {
	s := slices.Sorted(slices.Values(r.samples))
	return (s[(len(s)-1)/2] + s[len(s)/2]) / 2
}

// results holds at most one result for each workload, instruction set and peer.
type results []*result

func (all results) find(workload, isa, peer string) int {
	return slices.IndexFunc(all, func(r *result) bool { return r.workload == workload && r.isa == isa && r.peer == peer })
}

// has reports whether the peer has a figure for the workload.
func (all results) has(workload, isa, peer string) bool {
	i := all.find(workload, isa, peer)
	return i >= 0 && all[i].samples != nil
}

func (all *results) put(r *result) {
	if i := all.find(r.workload, r.isa, r.peer); i >= 0 {
		(*all)[i] = r
	} else {
		*all = append(*all, r)
	}
}

// The file is in Go's benchmark format. What that has no place for stands in
// comment lines, which benchstat skips.
const (
	versionLine = "# version %s %q\n"
	resultLine  = "# result %s %s %s %s %g %g %q\n"
	sampleLine  = "%s %d %g ns/op"
)

func (all results) save(path string) error {
	var b bytes.Buffer
	fmt.Fprintf(&b, "goos: %s\ngoarch: %s\ncpu: %s\n", runtime.GOOS, runtime.GOARCH, cpuName)
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		fmt.Fprintf(&b, versionLine, name, versions[name])
	}
	for _, r := range all {
		fmt.Fprintf(&b, resultLine, r.workload, r.isa, r.peer, r.started, r.flops, r.quality, r.note)
		for _, ns := range r.samples {
			fmt.Fprintf(&b, sampleLine, "Benchmark"+r.workload+"/isa="+r.isa+"/peer="+r.peer, r.calls, float32(ns))
			if r.flops > 0 {
				fmt.Fprintf(&b, " %.4g GFLOP/s", r.flops/ns)
			}
			b.WriteByte('\n')
		}
	}
	// A run that is killed must not take earlier runs' figures with it.
	if err := os.WriteFile(path+".new", b.Bytes(), 0o666); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// loadResults reads what save wrote. A file that does not exist yet is empty.
func loadResults(path string) (all results, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range strings.Lines(string(text)) {
		var name, version string
		var ns float64
		switch key, value, _ := strings.Cut(line, ":"); {
		case key == "goos" || key == "goarch":
		case key == "cpu":
			if value = strings.TrimSpace(value); value != cpuName && !*reportOnly {
				return nil, fmt.Errorf("%s holds results from another CPU, %s", path, value)
			}
			cpuName = value
		case strings.HasPrefix(line, "# version "):
			_, err = fmt.Sscanf(line, versionLine, &name, &version)
			versions[name] = version
		case strings.HasPrefix(line, "Benchmark") && all != nil:
			r := all[len(all)-1]
			_, err = fmt.Sscanf(line, sampleLine, &name, &r.calls, &ns)
			r.samples = append(r.samples, ns)
		default:
			r := new(result)
			_, err = fmt.Sscanf(line, resultLine, &r.workload, &r.isa, &r.peer, &r.started, &r.flops, &r.quality, &r.note)
			all = append(all, r)
		}
		if err != nil {
			return nil, fmt.Errorf("%s is not a file of results: line %q: %w", path, line, err)
		}
	}
	return all, err
}
