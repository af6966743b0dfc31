package modelfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

const checksumPrefix = `"` + checksumKey + `":"`

// Write writes the file. The same content always gives the same bytes.
func (f *File) Write(w io.Writer) error {
	head := append(make([]byte, 8), `{"`+metadataKey+`":{`+checksumPrefix...)
	checksumAt := len(head)
	head = fmt.Appendf(head, `%s",%q:"%d",%q:%q`, blankChecksum, versionKey, version, kindKey, f.Kind)
	text := maps.Clone(f.Text)
	for key, value := range f.Metadata {
		text[userPrefix+key] = value
	}
	for _, key := range slices.Sorted(maps.Keys(text)) {
		if !utf8.ValidString(key) || !utf8.ValidString(text[key]) {
			return fmt.Errorf("the model's %q is not valid UTF-8", strings.TrimPrefix(key, userPrefix))
		}
		head = append(appendString(append(head, ','), key), ':')
		head = appendString(head, text[key])
	}
	head = append(head, '}')

	// The widest elements go first, which aligns every tensor for readers that map the file.
	names := slices.Sorted(maps.Keys(f.tensors))
	slices.SortStableFunc(names, func(a, b string) int { return elementSizes[f.tensors[b].dtype] - elementSizes[f.tensors[a].dtype] })
	var offset int64
	for _, name := range names {
		t := f.tensors[name]
		end := offset + int64(len(t.data))
		head = fmt.Appendf(head, `,%q:{"dtype":%q,"shape":%s,"data_offsets":[%d,%d]}`,
			name, t.dtype, appendList(nil, t.shape, appendInt), offset, end)
		offset = end
	}
	head = append(head, '}')
	for len(head)%8 != 0 {
		head = append(head, ' ')
	}
	if len(head)-8 > maxHeader {
		return errors.New("the model's names and metadata take more than the 100 MB that a header holds")
	}
	binary.LittleEndian.PutUint64(head, uint64(len(head)-8))

	sum := crc32.NewIEEE()
	if err := f.writeWithHead(sum, head, names); err != nil {
		return err
	}
	copy(head[checksumAt:], formatChecksum(sum.Sum32()))
	return f.writeWithHead(w, head, names)
}

func (f *File) writeWithHead(w io.Writer, head []byte, names []string) error {
	if _, err := w.Write(head); err != nil {
		return err
	}
	buffer := make([]byte, chunk)
	for _, name := range names {
		for part := range slices.Chunk(f.tensors[name].data, chunk) {
			part = buffer[:copy(buffer, part)]
			swapIfBigEndian(part, f.tensors[name].dtype)
			if _, err := w.Write(part); err != nil {
				return err
			}
		}
	}
	return nil
}

func formatChecksum(sum uint32) string { return fmt.Sprintf("%08x", sum) }
