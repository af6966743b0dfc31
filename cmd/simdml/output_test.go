//go:build unix

package main

import (
	"bufio"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/simdml/simdml/internal/modelfile"
)

// TestAsProcess is the command itself, in the processes that the tests below start.
func TestAsProcess(t *testing.T) {
	line := os.Getenv("SIMDML_TEST_LINE")
	if line == "" {
		t.Skip("only runs as a child of another test")
	}
	if line == "terminate while saving" {
		err := uninterrupted("m", func(path string) error {
			return modelfile.Save(path, func(w io.Writer) error {
				syscall.Kill(os.Getpid(), syscall.SIGTERM)
				_, err := w.Write(make([]byte, 1<<22))
				return err
			})
		})
		if err != nil && err != errInterrupted {
			t.Fatal(err)
		}
		return
	}
	os.Args = append(os.Args[:1], strings.Fields(line)...)
	main()
}

func process(t *testing.T, line string) *exec.Cmd {
	if testing.Short() {
		t.Skip("starts a process, which an emulator may not be able to")
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^TestAsProcess$")
	cmd.Env = append(os.Environ(), "SIMDML_TEST_LINE="+line)
	return cmd
}

func TestModelOutlastsAClosedPipe(t *testing.T) {
	for _, line := range []string{"train data --target kind -o m" + quick, "cluster data --target kind -k 2 -o m", "cluster data --target kind -k 2..4 -o m"} {
		inFolder(t, map[string]string{"data": blobs(60, "a", "b")})
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		r.Close()
		cmd := process(t, line)
		cmd.Stdout, cmd.Stderr = w, w
		cmd.Run()
		if w.Close(); cmd.ProcessState.ExitCode() != 141 {
			t.Errorf("simdml %s: %v", line, cmd.ProcessState)
		}
		must(t, "info m", "")
	}
}

func TestModelOutlastsAnInterruptThatAlsoEndsTheReader(t *testing.T) {
	inFolder(t, map[string]string{"data": blobs(60, "a", "b")})
	// No output tells when the first epoch has ended, so a run that is stopped too soon is tried again.
	for wait := time.Millisecond; ; wait *= 2 {
		var log strings.Builder
		cmd := process(t, "train data --target kind -o m --hidden 8 --epochs 100000000 --patience 0")
		cmd.Stderr = &log
		out, err := cmd.StdoutPipe()
		if err := errors.Join(err, cmd.Start()); err != nil {
			t.Fatal(err)
		}
		bufio.NewReader(out).ReadString('\n')
		out.Close()
		time.Sleep(wait)
		cmd.Process.Signal(os.Interrupt)
		if cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
			t.Fatalf("%v: %s", cmd.ProcessState, &log)
		}
		if !strings.Contains(log.String(), "nothing was saved") {
			break
		}
	}
	must(t, "info m", "")
}

func TestTerminatingLeavesNoTemporaryFile(t *testing.T) {
	inFolder(t, nil)
	process(t, "terminate while saving").Run()
	if left, _ := filepath.Glob("*"); len(left) != 1 || len(content(t, "m")) != 1<<22 {
		t.Errorf("the folder holds %q", left)
	}
}

func TestOnlyAModelIsReplaced(t *testing.T) {
	inFolder(t, map[string]string{"data": blobs(40, "a", "b")})
	must(t, "train data --target kind -o m"+quick, "")
	must(t, "convert m m.onnx", "")
	for name, text := range map[string]string{
		"vector.pb":   "\x08\x01\x10\x01\x4a\x04\x00\x00\x80\x3f",
		"integers.pb": "\x08\x01\x10\x07\x3a\x01\x05\x42\x01x", // with the tags of a graph and an opset
		"more.onnx":   content(t, "m.onnx") + "and some notes",
	} {
		os.WriteFile(name, []byte(text), 0o666)
		if wantText(t, try(t.Context(), "convert m "+name, "").log, "is not a model"); content(t, name) != text {
			t.Errorf("%s was changed", name)
		}
	}
	must(t, "convert m m.onnx", "")
	must(t, "convert m.onnx m", "")
}

func TestModelAndTextCannotShareAFile(t *testing.T) {
	inFolder(t, map[string]string{"data": blobs(40, "a", "b")})
	f, err := os.Create("f")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for _, line := range []string{"cluster data --target kind -k 2 -o f", "train data --target kind -o ./f"} {
		for _, c := range []console{{out: f, log: io.Discard}, {out: io.Discard, log: f}} {
			if status := run(t.Context(), strings.Fields(line), c); status != 2 {
				t.Errorf("simdml %s: status %d", line, status)
			}
		}
	}
	wantText(t, content(t, "f"), "both the model and the command's text")
}

func TestWeightsMustLieInTheModelsFolder(t *testing.T) {
	const source = "../../onnx/testdata/torch_dynamo/model.onnx"
	inFolder(t, map[string]string{"graph": content(t, source), "weights": content(t, source+".data")})
	if err := errors.Join(os.Mkdir("folder", 0o777), os.Symlink("../graph", "folder/model.onnx"), os.Symlink("../weights", "folder/model.onnx.data")); err != nil {
		t.Fatal(err)
	}
	wantText(t, try(t.Context(), "info folder/model.onnx", "").log, "escapes")
	if err := errors.Join(os.Rename("weights", "folder/weights"), os.Remove("folder/model.onnx.data"), os.Symlink("weights", "folder/model.onnx.data")); err != nil {
		t.Fatal(err)
	}
	must(t, "info folder/model.onnx", "")
}

func TestNegativeZeroPrintsAsZero(t *testing.T) {
	if got := string(appendNumber(nil, float32(math.Copysign(0, -1)))); got != "0" {
		t.Errorf("got %s", got)
	}
}
