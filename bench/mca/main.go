// Command mca models the speed of the NEON kernels on four ARM cores. It builds
// the packages for arm64, cuts each kernel's inner loop out of the disassembly,
// and has llvm-mca schedule it. The model sees no caches: every load hits L1.
//
//	go run ./bench/mca
//
// It needs llvm-objdump and llvm-mca, such as those of Debian's llvm-19.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var cores = []string{"neoverse-n1", "cortex-a72", "cortex-a53", "cortex-a55"}
var withoutSDOT = []string{"cortex-a72", "cortex-a53"}

// kernel names an inner loop, and the instruction that is its unit of work.
type kernel struct {
	title, symbol string
	loop          int    // among the symbol's innermost loops that hold the unit, from 0
	unit, per     string // a mnemonic, and what one of them stands for
}

var kernels = []kernel{
	{"matmul", "tile5x4", 0, "fmla", "FMA"},
	{"matmul, a transposed", "tile5x4", 1, "fmla", "FMA"},
	{"matmul, few columns", "dots4x4", 0, "fmla", "FMA"},
	{"one row, 64 columns", "row64", 0, "fmla", "FMA"},
	{"one row, skipping zeros", "sparseRow64", 1, "fmla", "FMA"},
	{"SquaredDistances", "tile5x4", 2, "fmla", "subtract and FMA"},
	{"SquaredDistance", "distance", 0, "fmla", "subtract and FMA"},
	{"k-means", "score", 1, "fmla", "FMA"},
	{"k-means, up to 8 centroids", "score", 3, "fmla", "FMA"},
	{"k-means seeding", "score", 0, "fmla", "subtract and FMA"},
	{"Sigmoid", "sigmoid", 0, "fdiv", "4 values"},
	{"Adam", "adam", 0, "fdiv", "4 weights"},
	{"int8", "int8TileSDOT", 0, "sdot", "SDOT"},
	{"int8, one row", "int8RowSDOT", 0, "sdot", "SDOT"},
	{"int8 without SDOT", "int8TileNEON", 0, "sadalp", "16 multiply-adds"},
	{"int8 without SDOT, one row", "int8RowNEON", 0, "sadalp", "16 multiply-adds"},
}

var (
	suffix  = flag.String("suffix", "-19", "the ending of the LLVM programs' names")
	verbose = flag.Bool("v", false, "print each loop")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := report(); err != nil {
		log.Fatal(err)
	}
}

func report() error {
	listing, err := disassemble()
	if err != nil {
		return err
	}
	fmt.Printf("| Inner loop, modelled | Cycles per | %s |\n|---|---|%s\n", strings.Join(cores, " | "), strings.Repeat("---|", len(cores)))
	for _, k := range kernels {
		loops := innermostLoops(function(listing, k.symbol), k.unit)
		if k.loop >= len(loops) {
			return fmt.Errorf("%s has %d loops with %s, and so no loop %d", k.symbol, len(loops), k.unit, k.loop)
		}
		loop := loops[k.loop]
		fmt.Printf("| %s | %s |", k.title, k.per)
		for _, core := range cores {
			if k.unit == "sdot" && slices.Contains(withoutSDOT, core) {
				fmt.Print(" |")
				continue
			}
			cycles, err := schedule(loop, core)
			if err != nil {
				return err
			}
			fmt.Printf(" %.2f |", cycles/float64(count(loop, k.unit)))
		}
		if fmt.Println(); *verbose {
			fmt.Println(strings.Join(loop, "\n"))
		}
	}
	return nil
}

func output(cmd *exec.Cmd) (string, error) {
	cmd.Stderr = os.Stderr
	text, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd.Args[0], err)
	}
	return string(text), nil
}

func disassemble() (string, error) {
	folder, err := os.MkdirTemp("", "mca")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	binary := filepath.Join(folder, "simdml")
	build := exec.Command("go", "build", "-o", binary, "github.com/simdml/simdml/cmd/simdml")
	build.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64", "CGO_ENABLED=0")
	if _, err := output(build); err != nil {
		return "", err
	}
	return output(exec.Command("llvm-objdump"+*suffix, "--disassemble", "--no-show-raw-insn", binary))
}

type instruction struct {
	address uint64
	text    string
	target  uint64 // of a branch, or 0
}

var line = regexp.MustCompile(`(?m)^ *([0-9a-f]+):\s+([^<\n]*?)(?:0x([0-9a-f]+) <.*)?$`)

// function returns the instructions of the first symbol whose name is, or ends a path with, the given one.
func function(listing, name string) (code []instruction) {
	heading := regexp.MustCompile(`[</]` + regexp.QuoteMeta(name) + `(\.abi0)?>:\n`).FindStringIndex(listing)
	if heading == nil {
		return nil
	}
	body, _, _ := strings.Cut(listing[heading[1]:], "\n\n")
	for _, match := range line.FindAllStringSubmatch(body, -1) {
		address, _ := strconv.ParseUint(match[1], 16, 64)
		target, _ := strconv.ParseUint(match[3], 16, 64)
		if code = append(code, instruction{address, match[2], target}); target != 0 {
			code[len(code)-1].text += "."
		}
	}
	return code
}

// innermostLoops returns the loops that end in a conditional branch, hold the unit, and hold no other loop.
func innermostLoops(code []instruction, unit string) (loops [][]string) {
	lastEnd := -1
	for end, branch := range code {
		start := slices.IndexFunc(code[:end], func(in instruction) bool { return in.address == branch.target })
		if start < 0 || strings.Fields(branch.text)[0] == "b" {
			continue
		}
		var loop []string
		for _, in := range code[start : end+1] {
			loop = append(loop, in.text)
		}
		if start > lastEnd && count(loop, unit) > 0 {
			loops = append(loops, loop)
		}
		lastEnd = end
	}
	return loops
}

func count(loop []string, mnemonic string) (n int) {
	for _, text := range loop {
		if strings.Fields(text)[0] == mnemonic {
			n++
		}
	}
	return n
}

// schedule returns the cycles of one pass through the loop.
func schedule(loop []string, core string) (float64, error) {
	const passes = 200
	cmd := exec.Command("llvm-mca"+*suffix, "-mtriple=aarch64", "-mcpu="+core, "-iterations="+strconv.Itoa(passes), "-all-views=false", "-summary-view")
	cmd.Stdin = strings.NewReader(strings.Join(loop, "\n"))
	summary, err := output(cmd)
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(summary, "Total Cycles:")
	var cycles float64
	_, err = fmt.Sscan(rest, &cycles)
	return cycles / passes, err
}
