// Package modelfile reads and writes the safetensors files that hold networks
// and k-means models. docs/importing.md describes the format.
package modelfile

import (
	"errors"
	"fmt"
)

// Kind says what a file holds.
type Kind string

// The kinds of file. Identify knows ONNX by sight; this package does not read it.
const (
	Network Kind = "network"
	KMeans  Kind = "kmeans"
	ONNX    Kind = "onnx"
)

// Misplaced returns the error for a file of this kind that reached another kind's reader.
func (k Kind) Misplaced() error {
	return errors.New(map[Kind]string{
		Network: "this file holds a network in simdml's own format: open it with net.Load",
		KMeans:  "this file holds a k-means model: open it with cluster.Load",
		ONNX:    "this is an ONNX file: open it with onnx.Load",
	}[k])
}

// The metadata that every file has.
const (
	metadataKey = "__metadata__"
	checksumKey = "checksum"
	versionKey  = "simdml"
	kindKey     = "kind"
	userPrefix  = "user." // before each key of File.Metadata

	version = 2 // the format that Write writes; Read also takes all earlier ones
)

const (
	blankChecksum = "00000000"  // stands for the checksum while it is computed
	maxHeader     = 100_000_000 // bytes, as in the safetensors library
	chunk         = 1 << 15     // bytes copied at a time, since the collector must wait for a copy to end
)

// File is the content of a model file.
type File struct {
	Kind     Kind
	Version  int               // of the format that Read found
	Text     map[string]string // the metadata that is particular to Kind
	Metadata map[string]string // the user's own
	tensors  map[string]tensor
}

// New returns an empty file.
func New(kind Kind) *File {
	return &File{Kind: kind, Version: version, Text: map[string]string{}, tensors: map[string]tensor{}}
}

// SetNames stores a list, unless it is empty, in Text as a JSON array.
func (f *File) SetNames(key string, names []string) {
	if len(names) > 0 {
		f.Text[key] = string(appendList(nil, names, appendString))
	}
}

// Names returns the list that SetNames stored.
func (f *File) Names(key string) (names []string, err error) {
	text, ok := f.Text[key]
	if !ok {
		return nil, nil
	}
	s := scanner{rest: text}
	s.list("[", "]", func() { names = append(names, s.string()) })
	if !s.finished() {
		return nil, fmt.Errorf("the file's %s are not a list of names", key)
	}
	return names, nil
}
