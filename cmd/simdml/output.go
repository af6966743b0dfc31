package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"os/signal"
	"syscall"

	"github.com/simdml/simdml/internal/modelfile"
)

// This file sees to it that a model gets saved, and that saving it harms nothing else.

// These have the same numbers on every Unix. Package syscall does not name them on every system.
const sigHangUp, sigPipe = syscall.Signal(1), syscall.Signal(13)

// stopSignals returns the signals that ask the command to end.
func stopSignals() []os.Signal {
	if signal.Ignored(sigHangUp) { // as under nohup
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, sigHangUp}
}

// isSpecial reports whether path is a pipe or a device, to which a write may wait for ever.
func isSpecial(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !isRegular(info)
}

// uninterrupted lets save finish, and so remove its temporary file, before a signal ends the command.
func uninterrupted(path string, save func(path string) error) error {
	if isSpecial(path) {
		return save(path)
	}
	arrived := make(chan os.Signal, 1)
	signal.Notify(arrived, stopSignals()...)
	err := save(path)
	signal.Stop(arrived)
	if err == nil && len(arrived) > 0 {
		return errInterrupted
	}
	return err
}

// checkOutput finds out, before the work starts, whether a model can be saved at path. Only a model
// may be replaced, so a slip of the hand costs no data. streams are where the command writes its text.
func checkOutput(path string, streams ...io.Writer) error {
	if path == "" || path == "-" || hasExtension(path, ".csv") {
		return usageError(fmt.Sprintf("the output is a model, so it needs a file name such as my.model, not %q", path))
	}
	// A reader that goes away, such as head, now makes a write fail and no longer ends the process.
	signal.Ignore(sigPipe)
	info, _ := os.Stat(path)
	for _, w := range streams {
		if os.SameFile(info, stat(w)) && !isTerminal(w) {
			return usageError(fmt.Sprintf("%s would get both the model and the command's text; choose another output", path))
		}
	}
	if info != nil && info.Mode()&fs.ModeNamedPipe != 0 {
		return nil // a trial would end its reader's input
	}
	if isRegular(info) && info.Size() > 0 {
		f, err := os.OpenFile(path, os.O_RDWR, 0)
		if err != nil {
			return err
		}
		defer f.Close()
		kind, _ := modelfile.Identify(f)
		if kind != modelfile.Network && kind != modelfile.KMeans && !isONNXModel(io.NewSectionReader(f, 0, info.Size())) {
			return fmt.Errorf("%s exists and is not a model, so it is left alone; choose another output", path)
		}
	}
	return uninterrupted(path, func(path string) error {
		errTrial := errors.New("only a trial")
		if err := modelfile.Save(path, func(io.Writer) error { return errTrial }); !errors.Is(err, errTrial) {
			return err
		}
		return nil
	})
}

// isONNXModel reports whether all of file has the outer fields of ONNX's ModelProto. The first
// bytes cannot tell, since a tensor or any other protocol buffer may start with the same ones.
func isONNXModel(file io.Reader) bool {
	// A tag is a field's number times 8, plus 0 for an integer or 2 for a length and that many bytes.
	const irVersion, modelVersion, graph, opset = 1 << 3, 5 << 3, 7<<3 | 2, 8<<3 | 2
	r, hasGraph, hasOpset := bufio.NewReader(file), false, false
	for {
		tag, err := binary.ReadUvarint(r)
		if err != nil {
			return err == io.EOF && hasGraph && hasOpset
		}
		value, err := binary.ReadUvarint(r)
		if err == nil && tag != irVersion && tag != modelVersion {
			if tag&7 != 2 || value > math.MaxInt32 {
				return false
			}
			_, err = r.Discard(int(value))
		}
		if err != nil {
			return false
		}
		hasGraph, hasOpset = hasGraph || tag == graph, hasOpset || tag == opset
	}
}
