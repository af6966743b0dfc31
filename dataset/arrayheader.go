package dataset

import (
	"bytes"
	"encoding/binary"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// This file reads the headers of .npy and IDX files.

const npyMagic = "\x93NUMPY"

var (
	npyType  = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)(b1|[iu][1248]|f[248]|[SU][1-9]\d{0,4})['"]`)
	npyOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\dL,\s]*)\)`)
)

func readNPYHeader(a *array) error {
	start, err := a.in.Peek(12)
	if err != nil {
		return readError(err)
	}
	if string(start[:6]) != npyMagic || start[6] < 1 || start[6] > 3 {
		return errFormat()
	}
	prefix, length := uint32(12), binary.LittleEndian.Uint32(start[8:])
	if start[6] == 1 { // the first version gives the length in two bytes
		prefix, length = 10, length&0xffff
	}
	if length > bufferSize {
		return failf("", "the .npy header claims to be %d bytes long", length)
	}
	header := make([]byte, prefix+length)
	if _, err := io.ReadFull(a.in, header); err != nil {
		return readError(err)
	}
	a.headerBytes, header = int64(len(header)), header[prefix:]
	descr, order, dims := npyType.FindSubmatch(header), npyOrder.FindSubmatch(header), npyShape.FindSubmatch(header)
	if descr == nil || order == nil || dims == nil {
		return failf("", "%.80q is not a plain array of real numbers or strings; convert it with astype", bytes.TrimSpace(header))
	}
	a.bigEndian, a.kind, a.fortran = string(descr[1]) == ">", descr[2][0], order[1][0] == 'T'
	a.size, _ = strconv.Atoi(string(descr[2][1:]))
	if a.kind == 'U' {
		a.size *= 4 // UTF-32
	}
	for _, dim := range strings.FieldsFunc(string(dims[1]), func(c rune) bool { return c < '0' || c > '9' }) {
		n, _ := strconv.ParseInt(dim, 10, 64) // too large a number comes out as the largest
		a.dims = append(a.dims, n)
	}
	return nil
}

var idxTypes = map[byte]struct {
	kind byte
	size int
}{0x08: {'u', 1}, 0x09: {'i', 1}, 0x0b: {'i', 2}, 0x0c: {'i', 4}, 0x0d: {'f', 4}, 0x0e: {'f', 8}}

func readIDXHeader(a *array) error {
	var magic [4]byte
	_, err := io.ReadFull(a.in, magic[:])
	element, ok := idxTypes[magic[2]]
	if err != nil || magic[1] != 0 || !ok {
		return errFormat()
	}
	a.kind, a.size, a.bigEndian = element.kind, element.size, true
	dims := make([]uint32, magic[3])
	if err := binary.Read(a.in, binary.BigEndian, dims); err != nil {
		return readError(err)
	}
	for _, n := range dims {
		a.dims = append(a.dims, int64(n))
	}
	return nil
}
