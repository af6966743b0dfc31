package dataset

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/simdml/simdml/internal/float16"
	"github.com/simdml/simdml/internal/stats"
)

// array is the source for .npy and IDX. The first dimension counts the rows,
// and the others are flattened into columns.
type array struct {
	in        *input
	notation  *notation
	dims      []int64
	kind      byte // as in NumPy: b, i, u, f, or S and U for text
	size      int  // of a value, in bytes
	bigEndian bool
	fortran   bool // the first dimension varies fastest

	width    int
	rows     int64 // how many were read
	position int   // the same, as shape wants it
	row      []byte
	spelled  []byte // the last result of text

	// An array in Fortran order is read a block of rows at a time, column by column.
	data        *io.SectionReader
	block       []byte
	blockRows   int64
	headerBytes int64
}

func openArray(in *input, n *notation, readHeader func(*array) error) (source, shape, error) {
	a := &array{in: in, notation: n, width: 1}
	if err := readHeader(a); err != nil {
		return nil, shape{}, err
	}
	if len(a.dims) == 0 || slices.Contains(a.dims, 0) {
		return nil, shape{}, errNoRows()
	}
	for _, n := range a.dims[1:] {
		if n > int64(MaxColumns/a.width) {
			return nil, shape{}, errTooWide()
		}
		a.width *= int(n)
	}
	if a.size > MaxLineBytes/a.width {
		return nil, shape{}, failf("", "a row is longer than the limit of %d MiB", MaxLineBytes>>20)
	}
	a.dims = append(a.dims[:1], slices.DeleteFunc(a.dims[1:], func(n int64) bool { return n == 1 })...)
	a.row = make([]byte, a.width*a.size)
	s := shape{width: a.width, position: &a.position, unit: "row", fitsFloat32: a.size <= 2 || a.kind == 'f' && a.size == 4}
	if a.fortran = a.fortran && a.width > 1; a.fortran {
		return a, s, a.openColumns()
	}
	return a, s, nil
}

// openColumns gives random access to the values, in memory if the input has none.
func (a *array) openColumns() error {
	if file := a.in.file; file != nil && !a.in.gzipped {
		a.data = io.NewSectionReader(file, a.headerBytes, file.Size()-a.headerBytes)
	} else {
		if a.dims[0] > int64(MaxValues/len(a.row)) {
			return failf("", "an array this large in Fortran order must be read from an uncompressed file")
		}
		data, err := io.ReadAll(io.LimitReader(a.in, a.dims[0]*int64(len(a.row))+1))
		if err != nil {
			return readError(err)
		}
		a.data = io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	}
	if rowBytes := int64(len(a.row)); a.data.Size()/rowBytes < a.dims[0] {
		return readError(io.EOF)
	} else if a.data.Size() > a.dims[0]*rowBytes {
		return errLeftOver()
	}
	a.blockRows = min(a.dims[0], int64(max(8, 2<<20/len(a.row)))|1) // odd, so that columns spread over the cache
	a.block = make([]byte, int(a.blockRows)*len(a.row))
	return nil
}

func errLeftOver() error { return failf("", "more data follows the array that the header describes") }

func (a *array) next(wait bool) error {
	if a.fortran {
		return a.gatherRow()
	}
	last := a.rows == a.dims[0]
	var n int
	var err error
	switch {
	case a.in.Buffered() >= len(a.row): // narrow rows would notice the cost of ReadFull
		n, err = a.in.Read(a.row)
	case !wait && a.in.file == nil:
		return errNotYet
	default:
		n, err = io.ReadFull(a.in, a.row) // reading past the last row checks gzip's sum too
	}
	switch {
	case last && n > 0:
		return errLeftOver()
	case last && err == io.EOF:
		return err
	case err != nil:
		return readError(err)
	}
	a.rows++
	a.position++
	return nil
}

func (a *array) gatherRow() error {
	if a.rows == a.dims[0] {
		return io.EOF
	}
	size, stride, i := int64(a.size), int(a.blockRows)*a.size, int(a.rows%a.blockRows)
	for column := range a.width {
		values := a.block[column*stride:]
		if i == 0 {
			stored, rest := int64(0), int64(column) // the column's index with its dimensions reversed
			for _, n := range slices.Backward(a.dims[1:]) {
				stored, rest = stored*n+rest%n, rest/n
			}
			part := values[:min(a.blockRows, a.dims[0]-a.rows)*size]
			if n, err := a.data.ReadAt(part, (stored*a.dims[0]+a.rows)*size); n < len(part) {
				return readError(err)
			}
		}
		copy(a.row[column*a.size:], values[i*a.size:][:a.size])
	}
	a.rows++
	a.position++
	return nil
}

// bits returns the unsigned number that b holds.
func (a *array) bits(b []byte) (u uint64) {
	switch {
	case a.bigEndian:
		for _, c := range b {
			u = u<<8 | uint64(c)
		}
		return u
	case len(b) == 8:
		return binary.LittleEndian.Uint64(b)
	case len(b) == 4:
		return uint64(binary.LittleEndian.Uint32(b))
	case len(b) == 2:
		return uint64(binary.LittleEndian.Uint16(b))
	}
	return uint64(b[0])
}

// signed extends the sign bit of a value to 64 bits.
func (a *array) signed(u uint64) int64 {
	unused := 64 - 8*a.size
	return int64(u<<unused) >> unused
}

func (a *array) value(column int) float64 {
	u := a.bits(a.row[column*a.size:][:a.size])
	switch {
	case a.kind == 'i':
		return float64(a.signed(u))
	case a.kind != 'f':
		return float64(u)
	case a.size == 8:
		return math.Float64frombits(u)
	case a.size == 4:
		return float64(math.Float32frombits(uint32(u)))
	}
	return float16.Decode(u)
}

func (a *array) isText() bool { return a.kind == 'S' || a.kind == 'U' }

func (a *array) fill(dst []float32, columns []int) bool {
	if a.isText() || a.notation.sentinels != nil {
		return false
	}
	if a.kind == 'u' && a.size == 1 { // images, and by far the largest files
		for i, column := range columns {
			dst[i] = float32(a.row[column])
		}
		return true
	}
	isNative := a.kind == 'f' && a.size == 4 && !a.bigEndian
	for i, column := range columns {
		if isNative {
			dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(a.row[4*column:]))
		} else {
			dst[i] = float32(a.value(column))
		}
		if !stats.Finite(dst[i]) {
			return false
		}
	}
	return true
}

func (a *array) cell(column int) (cell, *Error) {
	if !a.isText() {
		if value := a.value(column); !math.IsNaN(value) && !a.notation.isSentinel(float32(value)) {
			return cell{kind: number, value: value}, nil
		}
		return cell{kind: missing}, nil
	}
	c, mark := a.notation.classify(a.text(column))
	if mark != 0 && mark != '.' {
		c.kind = word
	}
	return c, nil
}

// text spells a number with all its digits, and NaN as an empty cell.
func (a *array) text(column int) []byte {
	stored, text := a.row[column*a.size:][:a.size], a.spelled[:0]
	switch a.kind {
	case 'S':
		text = append(text, stored...)
	case 'U':
		for char := range slices.Chunk(stored, 4) {
			text = utf8.AppendRune(text, rune(a.bits(char)))
		}
	case 'i':
		text = strconv.AppendInt(text, a.signed(a.bits(stored)), 10)
	case 'f':
		if value := a.value(column); !math.IsNaN(value) {
			text = strconv.AppendFloat(text, value+0, 'f', -1, max(32, 8*a.size)) // adding 0 turns -0 into 0
		}
	default:
		text = strconv.AppendUint(text, a.bits(stored), 10)
	}
	a.spelled = text
	return trim(text)
}

// expectedRows believes the header only if the file is large enough to bear it out.
func (a *array) expectedRows() int64 {
	if a.fortran {
		return a.dims[0]
	}
	if a.in.file == nil {
		return 0
	}
	room := a.in.file.Size()
	if a.in.gzipped {
		room *= maxInflation
	}
	if a.dims[0] > room/int64(len(a.row)) {
		return 0
	}
	return a.dims[0]
}
