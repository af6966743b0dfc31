package main

import (
	"bufio"
	"bytes"
	"embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/simdml/simdml/mat"
)

// Native peers are programs that time themselves, so no cgo call is in their
// figures. Each prints its version, then answers one line with one line:
//
//	PEER load NAME FILE   "ok", having read the inputs: the files 0, 1, ... (rows
//	                      and columns as int32, then float32s). FILE is an ONNX
//	                      model, and the file outputs names what is wanted of it.
//	PEER run CALLS        the seconds they took
//	PEER answer           "ok", having written float32s to the file answer
//
// or with "error MESSAGE". One Python process can hold several peers.
//
//go:embed native
var nativeSources embed.FS

var (
	scratch  string                  // the peers' working folder
	staged   string                  // the workload whose inputs lie in it
	versions = map[string]string{}   // of Go, and of the native peers that have started
	pythons  = map[string]*process{} // by the module that they import
)

type process struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

// start runs a peer, with some shared libraries loaded ahead of its own.
func start(name string, cmd *exec.Cmd, preload ...string) (*process, error) {
	if slices.Contains(uncappable, name) && mustHideAVX512() && canHideAVX512() {
		library, err := hideAVX512()
		if err != nil {
			return nil, err
		}
		preload = append(preload, library)
	}
	cmd.Env = append(os.Environ(), "LD_PRELOAD="+strings.Join(preload, ":"))
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	p := &process{cmd: cmd, in: in, out: bufio.NewReader(out)}
	cmd.Dir, cmd.Stderr = scratch, &p.stderr
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	version, err := p.reply()
	if err == nil {
		versions[name] = version
	}
	return p, err
}

func (p *process) ask(format string, args ...any) (string, error) {
	fmt.Fprintf(p.in, format+"\n", args...) // if it has died, reply says why
	return p.reply()
}

func (p *process) reply() (string, error) {
	line, err := p.out.ReadString('\n')
	if err != nil {
		p.stop()
		lines := strings.Split(strings.TrimSpace(p.stderr.String()), "\n")
		return "", fmt.Errorf("%v: %s", p.cmd.ProcessState, lines[len(lines)-1])
	}
	line = strings.TrimSpace(line)
	if message, failed := strings.CutPrefix(line, "error "); failed {
		return "", errors.New(message)
	}
	return line, nil
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

func (p *process) load(peer string, w *work) (trial, error) {
	if err := stage(w); err != nil {
		return trial{}, err
	}
	_, err := p.ask("%s load %s %s", peer, w.name, w.onnxFile)
	return trial{
		run:    func(calls int) (time.Duration, error) { return p.run(peer, calls) },
		answer: func() ([]float32, error) { return p.answer(peer) },
	}, err
}

func (p *process) run(peer string, calls int) (time.Duration, error) {
	line, err := p.ask("%s run %d", peer, calls)
	if err != nil {
		return 0, err
	}
	seconds, err := strconv.ParseFloat(line, 64)
	return time.Duration(seconds * 1e9), err
}

func (p *process) answer(peer string) ([]float32, error) {
	if _, err := p.ask("%s answer", peer); err != nil {
		return nil, err
	}
	raw, err := os.ReadFile(filepath.Join(scratch, "answer"))
	if err != nil || len(raw) == 0 {
		return nil, err
	}
	answer := make([]float32, len(raw)/4)
	_, err = binary.Decode(raw, binary.NativeEndian, answer)
	return answer, err
}

func stage(w *work) error {
	if staged == w.name || w.inputs == nil {
		return nil
	}
	for i, m := range w.inputs {
		raw, _ := binary.Append(nil, binary.NativeEndian, []int32{int32(m.Rows), int32(m.Cols)})
		raw, _ = binary.Append(raw, binary.NativeEndian, m.Data)
		if err := os.WriteFile(filepath.Join(scratch, strconv.Itoa(i)), raw, 0o600); err != nil {
			return err
		}
	}
	staged = w.name
	return os.WriteFile(filepath.Join(scratch, "outputs"), []byte(strings.Join(w.outputs, "\n")), 0o600)
}

// environmentWith returns the first conda environment that holds a match of pattern.
func environmentWith(pattern string) (string, error) {
	for _, dir := range filepath.SplitList(*environments) {
		if found, _ := filepath.Glob(filepath.Join(dir, pattern)); found != nil {
			return filepath.Abs(dir)
		}
	}
	return "", fmt.Errorf("missing: no environment in -env holds %s", pattern)
}

// python returns the loader of a function in native/peers.py. Imports are slow,
// so one process serves all the functions and workloads that use a module.
func python(function, module string) func(*work) (trial, error) {
	return func(w *work) (trial, error) {
		if pythons[module] == nil {
			p, err := startPython(module)
			if err != nil {
				return trial{}, err
			}
			pythons[module] = p
		}
		return pythons[module].load(function, w)
	}
}

func startPython(module string) (*process, error) {
	dir, err := environmentWith("lib/python3*/site-packages/" + module)
	if err != nil {
		return nil, err
	}
	// These packages link MKL, whose sgemm can have half of OpenBLAS's speed on AMD.
	var preload []string
	if blasDir, err := environmentWith("lib/libopenblas.so.0"); err == nil && !*keepMKL && module != "tensorflow" {
		preload = append(preload, filepath.Join(blasDir, "lib/libopenblas.so.0"))
	}
	return start(module, exec.Command(filepath.Join(dir, "bin", "python"), "native/peers.py", module), preload...)
}

// compile builds a file of native/ in the scratch folder, against the
// environment that holds header, or against the system if that is empty.
func compile(output, source, header string, flags ...string) error {
	args := append([]string{"-O2", "-march=native", "-o", output, "native/" + source}, flags...)
	if header != "" {
		dir, err := environmentWith(header)
		if err != nil {
			return err
		}
		args = append(args, "-I"+dir+"/include", "-L"+dir+"/lib", "-Wl,-rpath,"+dir+"/lib")
	}
	cc := exec.Command("cc", args...)
	cc.Dir = scratch
	if text, err := cc.CombinedOutput(); err != nil {
		first, _, _ := strings.Cut(string(text), "\n")
		return fmt.Errorf("missing: cc: %w: %s", err, first)
	}
	return nil
}

// cProgram returns the loader of a peer written in C, which is compiled on
// first use. Each workload gets a new process, so the programs free nothing.
func cProgram(name, source, header string, flags ...string) func(*work) (trial, error) {
	compiled := sync.OnceValue(func() error { return compile(name, source, header, flags...) })
	return func(w *work) (trial, error) {
		if err := compiled(); err != nil {
			return trial{}, err
		}
		p, err := start(name, exec.Command(filepath.Join(scratch, name)))
		if err != nil {
			return trial{}, err
		}
		t, err := p.load(name, w)
		t.close = p.stop
		return t, err
	}
}

// cpuLimit returns a peer that takes as long as a workload's arithmetic would
// at the rate of a bare loop, which it times afresh in every round.
func cpuLimit(name string, flags ...string) func(*work) (trial, error) {
	const steps = 1 << 20 // a few milliseconds
	const chains = 12     // in peak.c
	lanes := max(4, map[string]int{"avx512": 16, "avx2": 8}[mat.ISA()])
	load := cProgram(name, "peak.c", "", append(flags, fmt.Sprint("-DLANES=", lanes))...)
	return func(w *work) (trial, error) {
		t, err := load(&work{name: w.name}) // it needs no inputs
		return trial{close: t.close, run: func(calls int) (time.Duration, error) {
			took, err := t.run(steps)
			return time.Duration(float64(took) * float64(calls) * w.flops / float64(2*steps*chains*lanes)), err
		}}, err
	}
}
