package onnx

import "fmt"

// The limits of a load. Its budget is freeWork numbers, and workPerByte more for each byte of its files,
// so that a small file cannot ask for much time or memory.
const (
	oldestOpset, newestOpset = 6, 28

	maxFile     = 1<<31 - 1<<10 // bytes; protocol buffers end at 2 GiB
	maxList     = 100_000
	maxSteps    = 250_000 // before they are merged
	maxRank     = 8
	maxElements = 1 << 29
	freeWork    = 1 << 21
	workPerByte = 16
	workPerStep = 64 // what a step of the model counts for, besides its columns
	maxNesting  = 32 // of branches and functions
)

// refusal is an error that travels as a panic to the nearest try, as errors do inside encoding/json.
// Nearly every line of an operator can meet a bad graph, and this lets operators read as formulas.
// No such panic leaves the package.
type refusal struct{ error }

// refuse stops the load with a message.
func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

// check refuses if err is not nil.
func check(err error) {
	if err != nil {
		panic(refusal{err})
	}
}

// try runs work, and returns its refusal. Any other panic goes on.
func try(work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			r, ok := cause.(refusal)
			if !ok {
				panic(cause)
			}
			err = r.error
		}
	}()
	work()
	return nil
}
