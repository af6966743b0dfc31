// Peers times simdml beside other libraries on the same work, checks that the
// answers agree, and prints each speed target beside the ratio reached.
//
//	go run . [flags] [workload ...]
//
// README.md describes the workloads and how each peer is timed.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/simdml/simdml/mat"
)

var (
	groupList   = flag.String("group", "", "take only these `groups` of the table, such as int8,graphs")
	runPattern  = flag.String("run", "", "take only the workloads whose names match this `regexp`")
	peerList    = flag.String("peers", "", "time only simdml and these `peers`, such as vek,peak; go is every Go library, none is simdml alone")
	list        = flag.Bool("list", false, "print the workloads' names and time nothing")
	rounds      = flag.Int("rounds", 5, "rounds in which each peer takes its turn")
	roundTime   = flag.Duration("time", 20*time.Millisecond, "time for one peer in one round")
	limit       = flag.Duration("limit", time.Second, "a peer that has spent this long on a workload sits out its remaining rounds")
	random      = flag.Int("random", 0, "draw `n` workloads in place of the table's, and rank them")
	seed        = flag.Uint64("seed", 1, "seed for -random")
	rank        = flag.Bool("rank", false, "print the workloads furthest from their targets first")
	resultsFile = flag.String("o", "", "gather results in this `file`, in Go benchmark format; new figures replace old ones")
	reuse       = flag.Bool("reuse", false, "do not time a library again where the file given by -o has its figure")
	resume      = flag.Bool("resume", false, "skip the workloads for which that file has simdml's figure")
	reportOnly  = flag.Bool("report", false, "time nothing, and print the table from the file given by -o")
	docsFile    = flag.String("docs", "", "rewrite the marked tables of this Markdown `file`")
	chartFile   = flag.String("chart", "", "draw the chart to this PNG `file`")

	onnxDir      = flag.String("onnx", "", "time the .onnx files under this `folder` in place of the table's workloads")
	environments = flag.String("env", cmp.Or(os.Getenv("SIMDML_PEERS"), os.Getenv("CONDA_PREFIX")),
		"conda environments that hold the native peers, as a `list` like PATH; by default $SIMDML_PEERS, or the active one")
	fashionDir = flag.String("fashion", "/usr/share/datasets/fashion-mnist", "`folder` of Fashion-MNIST's .gz files")
	corpusDir  = flag.String("corpus", os.Getenv("SIMDML_CORPUS"), "`folder` that holds onnx-graphs/ and data/; by default $SIMDML_CORPUS")
	keepMKL    = flag.Bool("mkl", false, "leave the Python peers on the BLAS they link, not on OpenBLAS")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(1)
	}
}

func run() error {
	if *rounds < 1 || *roundTime <= 0 || *limit <= 0 {
		return errors.New("-rounds, -time and -limit must be positive")
	}
	all, err := loadResults(*resultsFile)
	if err != nil {
		return err
	}
	names, err := chosenWorkloads(all)
	if err != nil {
		return err
	}
	if *list {
		fmt.Println(strings.Join(names, "\n"))
		return nil
	}
	if !*reportOnly {
		if names, err = timeAll(names, &all); names == nil {
			return err
		}
	}
	s := standings{all: all, isa: mat.ISA()}
	s.print(os.Stdout, names, *rank || *random > 0)
	for _, r := range all {
		if r.isa == s.isa && slices.Contains(names, r.workload) && strings.HasPrefix(r.note, wrongAnswer) {
			return errors.Join(err, errors.New("the answers do not agree"))
		}
	}
	if *docsFile != "" {
		err = errors.Join(err, s.updateDocs(*docsFile))
	}
	if *chartFile != "" {
		err = errors.Join(err, s.chart(*chartFile))
	}
	return err
}

func chosenWorkloads(gathered results) (names []string, err error) {
	pattern, err := regexp.Compile(*runPattern)
	if err != nil {
		return nil, err
	}
	switch {
	case flag.NArg() > 0:
		for _, arg := range flag.Args() {
			names = append(names, expand(arg)...)
		}
	case *random > 0:
		names = drawWorkloads(*random, *seed, pattern.MatchString)
	case *onnxDir != "":
		err = fs.WalkDir(os.DirFS(*onnxDir), ".", func(path string, _ fs.DirEntry, err error) error {
			if filepath.Ext(path) == ".onnx" {
				names = append(names, expand("ONNX/file="+url.PathEscape(strings.ReplaceAll(path, "/", ":"))+"/batch=1,256")...)
			}
			return err
		})
	case *groupList != "":
		for group := range strings.SplitSeq(*groupList, ",") {
			members, _ := listed(mat.ISA(), group)
			if members == nil {
				return nil, fmt.Errorf("no group is called %q; README.md lists them", group)
			}
			names = append(names, members...)
		}
	default:
		names, _ = listed(mat.ISA())
		for _, r := range gathered {
			if *reportOnly && r.isa == mat.ISA() && !slices.Contains(names, r.workload) {
				names = append(names, r.workload)
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !pattern.MatchString(name) })
	if err == nil && len(names) == 0 {
		err = errors.New("no workload matches; -list prints the table's")
	}
	return names, err
}

func chosenPeers() ([]peer, error) {
	if *peerList == "" {
		return peers, nil
	}
	groups := strings.Split(*peerList, ",")
	for _, group := range groups {
		if group != "none" && !slices.ContainsFunc(peers, func(p peer) bool { return p.among(group) }) {
			return nil, fmt.Errorf("no peer is called %q", group)
		}
	}
	return slices.DeleteFunc(slices.Clone(peers), func(p peer) bool {
		return p.class != own && !slices.ContainsFunc(groups, p.among)
	}), nil
}

// timeAll measures the workloads, and returns those that could be set up.
func timeAll(names []string, all *results) (timed []string, err error) {
	chosen, err := chosenPeers()
	if err != nil {
		return nil, err
	}
	if err := applySettings(); err != nil {
		return nil, err
	}
	for _, dir := range []*string{onnxDir, corpusDir} { // the native peers run in another folder
		if *dir, err = filepath.Abs(*dir); err != nil {
			return nil, err
		}
	}
	if scratch, err = os.MkdirTemp("", "simdml-peers"); err != nil {
		return nil, err
	}
	defer func() {
		for _, p := range pythons {
			p.stop()
		}
		os.RemoveAll(scratch)
	}()
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	go func() { // the folder can hold hundreds of megabytes; the peers end with their input
		<-interrupts
		os.RemoveAll(scratch)
		os.Exit(1)
	}()
	if err := os.CopyFS(scratch, nativeSources); err != nil {
		return nil, err
	}
	versions["go"] = runtime.Version()
	started := time.Now().UTC().Format(time.RFC3339Nano)
	for _, name := range names {
		if *resume && all.has(name, mat.ISA(), "simdml") {
			timed = append(timed, name)
			continue
		}
		w, workErr := newWork(name)
		if workErr != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", name, workErr))
			continue
		}
		entrants := slices.DeleteFunc(slices.Clone(chosen), func(p peer) bool {
			return !p.takesPart(w, mat.ISA()) || *reuse && p.among("best") && all.has(name, mat.ISA(), p.name)
		})
		for _, r := range measure(w, entrants, result{workload: name, isa: mat.ISA(), started: started, flops: w.flops}) {
			all.put(r)
		}
		timed = append(timed, name)
		fmt.Fprintf(os.Stderr, "%d/%d %s %s\n", len(timed), len(names), name, times(standings{all: *all, isa: mat.ISA()}.ratio(name, "best")))
		if *resultsFile != "" {
			if err := all.save(*resultsFile); err != nil {
				return timed, err
			}
		}
	}
	return timed, err
}
