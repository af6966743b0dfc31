package fuzz

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"runtime"
	"testing"

	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/isatest"
	"github.com/simdml/simdml/internal/ref"
	"github.com/simdml/simdml/net"
)

func modelFileSeed(f *testing.F, path string) []byte {
	file, err := os.ReadFile(path)
	if err != nil {
		f.Fatal(err)
	}
	return file
}

func modelFileLimitMemory(t *testing.T, limit int, load func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	load()
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(limit) {
		t.Errorf("allocated %d bytes", allocated)
	}
}

// modelFileSigned mends the checksum, so that a mutation reaches the checks behind it.
func modelFileSigned(file []byte) []byte {
	file = bytes.Clone(file)
	if _, digits, _ := bytes.Cut(file, []byte(`"checksum":"`)); len(digits) >= 8 {
		copy(digits, "00000000")
		copy(digits, fmt.Sprintf("%08x", crc32.ChecksumIEEE(file)))
	}
	return file
}

// FuzzModelFile checks that any file is refused cheaply, or gives a model that runs and saves.
func FuzzModelFile(f *testing.F) {
	f.Add(modelFileSeed(f, "../net/testdata/version1.safetensors"))
	for seed := range uint64(8) {
		var file bytes.Buffer
		if err := ref.RandomGraph(isatest.Rand(seed), 6, true).File().Write(&file); err != nil {
			f.Fatal(err)
		}
		f.Add(file.Bytes())
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		var model *net.Model
		var err error
		modelFileLimitMemory(t, 2<<20+1000*len(file), func() { model, err = net.Load(bytes.NewReader(modelFileSigned(file))) })
		if err != nil || model.Inputs() > 1000 {
			return
		}
		var badIndex *graph.IndexError
		if err := model.Predict(make([]float32, model.Outputs()), make([]float32, model.Inputs())); err != nil && !errors.As(err, &badIndex) {
			t.Fatalf("%v in\n%v", err, model)
		}
		var first, second bytes.Buffer
		if model.Save(&first) != nil {
			return // names that are not UTF-8
		}
		again, err := net.Load(bytes.NewReader(first.Bytes()))
		if err != nil || again.Save(&second) != nil || !bytes.Equal(first.Bytes(), second.Bytes()) {
			t.Errorf("the model changed when saved and loaded, or %v", err)
		}
	})
}
