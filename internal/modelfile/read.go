package modelfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strings"
)

var (
	errTruncated = errors.New("the file is cut short")
	errHeader    = errors.New("the file's header is damaged")
)

// header is what precedes the tensors' values.
type header struct {
	kind     Kind
	raw      []byte // as in the file, its length included
	metadata map[string]string
	entries  []*entry // sorting pointers reuses code that the program already has
}

type entry struct {
	name, dtype    string
	shape, offsets []int
}

// Identify reads the start of a file and says what it holds.
func Identify(r io.Reader) (Kind, error) {
	h, err := readHeader(r)
	return h.kind, err
}

// Read reads all of r, which must hold one model of the given kind.
func Read(r io.Reader, kind Kind) (*File, error) {
	h, err := readHeader(r)
	if err != nil || h.kind != kind {
		return nil, cmp.Or(err, h.kind.Misplaced())
	}
	checksum := h.metadata[checksumKey]
	sum := crc32.NewIEEE()
	sum.Write(bytes.Replace(h.raw, []byte(checksumPrefix+checksum), []byte(checksumPrefix+blankChecksum), 1))

	f := New(kind)
	body, buffer, offset := io.TeeReader(r, sum), make([]byte, 4*chunk), 0
	for _, e := range h.entries {
		count := (e.offsets[1] - offset) / 4
		if e.dtype != "F32" || e.offsets[0] != offset || e.offsets[1] != offset+4*count || !hasCount(e.shape, count) {
			return nil, fmt.Errorf("%w at tensor %q", errHeader, e.name)
		}
		values, err := readValues(body, count, buffer)
		if err != nil {
			return nil, err
		}
		f.SetTensor(e.name, values, e.shape...)
		offset = e.offsets[1]
	}
	if _, err := io.ReadFull(r, buffer[:1]); err != io.EOF {
		return nil, cmp.Or(err, errors.New("the file goes on past the end of the model"))
	}
	if formatChecksum(sum.Sum32()) != checksum {
		return nil, errors.New("the file is damaged or was edited: its checksum does not match")
	}
	f.Text = h.metadata
	for _, key := range []string{checksumKey, versionKey, kindKey} {
		delete(f.Text, key)
	}
	return f, nil
}

// hasCount reports whether shape has count elements, without overflowing.
func hasCount(shape []int, count int) bool {
	if slices.Contains(shape, 0) {
		return count == 0
	}
	for _, size := range shape {
		if count%size != 0 {
			return false
		}
		count /= size
	}
	return count == 1
}

// readValues takes the header's word for count only as far as the bytes that
// have arrived bear it out: it reads an eighth before it makes room for all.
func readValues(r io.Reader, count int, buffer []byte) ([]float32, error) {
	var start []float32
	if count > 8*chunk {
		var err error
		if start, err = readValues(r, count/8, buffer); err != nil {
			return nil, err
		}
	}
	values := make([]float32, count)
	for part := range slices.Chunk(values[copy(values, start):], chunk) {
		if _, err := io.ReadFull(r, buffer[:4*len(part)]); err == io.EOF || err == io.ErrUnexpectedEOF {
			return nil, errTruncated
		} else if err != nil {
			return nil, err
		}
		for i := range part {
			part[i] = math.Float32frombits(binary.LittleEndian.Uint32(buffer[4*i:]))
		}
	}
	return values, nil
}

func readHeader(r io.Reader) (header, error) {
	const opening = 9 // the header's length and its brace
	start, err := io.ReadAll(io.LimitReader(r, opening))
	if err != nil {
		return header{}, err
	}
	if len(start) < opening || start[8] != '{' || binary.LittleEndian.Uint64(start) > maxHeader {
		kind, err := recognize(start)
		return header{kind: kind}, err
	}
	length := int64(binary.LittleEndian.Uint64(start))
	raw, err := io.ReadAll(io.MultiReader(bytes.NewReader(start), io.LimitReader(r, length-1)))
	if err != nil {
		return header{}, err
	}
	if int64(len(raw)) < 8+length {
		return header{}, errTruncated
	}
	return parseHeader(raw)
}

func parseHeader(raw []byte) (header, error) {
	h := header{raw: raw, metadata: map[string]string{}}
	s := scanner{rest: string(raw[8:])}
	s.object(func(name string) {
		if name == metadataKey {
			s.object(func(key string) { h.metadata[key] = s.string() })
			return
		}
		e := &entry{name: name}
		s.object(func(key string) {
			switch key {
			case "dtype":
				e.dtype = s.string()
			case "shape":
				e.shape = s.sizes()
			case "data_offsets":
				e.offsets = s.sizes()
			}
		})
		s.require(len(e.offsets) == 2)
		h.entries = append(h.entries, e)
	})
	h.kind = Kind(h.metadata[kindKey])
	switch v := h.metadata[versionKey]; {
	case !s.finished():
		return header{}, errHeader
	case v == "":
		return header{}, errors.New("this safetensors file was not written by simdml, so it has weights but no layers: export the model to ONNX")
	case v != version:
		return header{}, fmt.Errorf("the file has format version %q and this simdml reads version %s: upgrade simdml", v, version)
	case h.kind != Network && h.kind != KMeans:
		return header{}, fmt.Errorf("the file holds an unknown kind of model, %q", h.kind)
	}
	slices.SortFunc(h.entries, func(a, b *entry) int { return slices.Compare(a.offsets, b.offsets) })
	return h, nil
}

// recognize names, from its first bytes, a file that is not safetensors. The
// kind is ONNX, or else the error says what the file seems to be.
func recognize(start []byte) (Kind, error) {
	switch s := string(start[:min(len(start), 9)]); {
	case s == "":
		return "", errors.New("the file is empty")
	case len(s) > 2 && s[0] == 1<<3 && s[1] < 64 && s[2]>>3 > 1: // ir_version, then a later field
		return ONNX, nil
	case strings.HasPrefix(s, "PK\x03\x04"), strings.HasPrefix(s, "\x89HDF"), strings.HasPrefix(s, "\x80"):
		return "", errors.New("this looks like a PyTorch, Keras or pickle file: export the model to ONNX")
	case strings.HasPrefix(s, "version h"):
		return "", errors.New("this is a Git LFS pointer, not the model: run git lfs pull")
	}
	return "", errors.New("this is not a model file, or its start is damaged")
}
