package modelfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

var (
	errTruncated = errors.New("the file is cut short")
	errHeader    = errors.New("the file's header is damaged")
)

// header is what precedes the tensors' values.
type header struct {
	kind     Kind
	version  int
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
	f.Version = h.version
	body, offset := io.TeeReader(r, sum), 0
	for _, e := range h.entries {
		size, length := elementSizes[e.dtype], e.offsets[1]-offset
		if size == 0 || e.offsets[0] != offset || length%size != 0 || !hasCount(e.shape, length/size) {
			return nil, fmt.Errorf("%w at tensor %q", errHeader, e.name)
		}
		data, err := readBytes(body, length)
		if err != nil {
			return nil, err
		}
		swapIfBigEndian(data, e.dtype)
		f.tensors[e.name] = tensor{e.dtype, e.shape, data}
		offset = e.offsets[1]
	}
	if _, err := io.ReadFull(r, make([]byte, 1)); err != io.EOF {
		return nil, cmp.Or(err, errors.New("the file goes on past the end of the model"))
	}
	if formatChecksum(sum.Sum32()) != checksum {
		return nil, errors.New("the file is damaged or was edited: its checksum does not match")
	}
	f.Metadata = map[string]string{}
	for key, value := range h.metadata {
		if name, ok := strings.CutPrefix(key, userPrefix); ok {
			f.Metadata[name] = value
		} else if key != checksumKey && key != versionKey && key != kindKey {
			f.Text[key] = value
		}
	}
	return f, nil
}

// hasCount reports whether shape has count elements, without overflowing.
func hasCount(shape []int, count int) bool {
	if count < 0 || slices.Contains(shape, 0) {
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

// readBytes reads length bytes into memory that is aligned for any Element. A damaged header may
// claim any length, so it reads an eighth of them before it makes room for all.
func readBytes(r io.Reader, length int) ([]byte, error) {
	var start []byte
	if length > 8*chunk {
		var err error
		if start, err = readBytes(r, length/8); err != nil {
			return nil, err
		}
	}
	data := unsafe.Slice((*byte)(unsafe.Pointer(&make([]float64, length/8+1)[0])), length)
	from := io.MultiReader(bytes.NewReader(start), r)
	for part := range slices.Chunk(data, chunk) {
		if _, err := io.ReadFull(from, part); err == io.EOF || err == io.ErrUnexpectedEOF {
			return nil, errTruncated
		} else if err != nil {
			return nil, err
		}
	}
	return data, nil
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
	h.version, _ = strconv.Atoi(h.metadata[versionKey])
	switch v := h.metadata[versionKey]; {
	case !s.finished():
		return header{}, errHeader
	case v == "":
		return header{}, errors.New("this safetensors file was not written by simdml, so it has weights but no layers: export the model to ONNX")
	case h.version < 1 || h.version > version:
		return header{}, fmt.Errorf("the file has format version %q and this simdml reads up to version %d: upgrade simdml", v, version)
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
