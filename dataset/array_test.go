package dataset

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"
)

func npy(descr string, fortran bool, dims, data string) string {
	order := map[bool]string{false: "False", true: "True"}[fortran]
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }\n", descr, order, dims)
	return npyMagic + "\x01\x00" + pack(binary.LittleEndian, []uint16{uint16(len(header))}) + header + data
}

func pack[T any](order binary.ByteOrder, values []T) string {
	b, _ := binary.Append(nil, order, values)
	return string(b)
}

func TestArrays(t *testing.T) {
	le, be := binary.LittleEndian, binary.BigEndian
	const idx = "\x02\x00\x00\x00\x02\x00\x00\x00\x02"
	check(t, each("[1 -2][3 4]",
		npy("<f4", false, "2, 2", pack(le, []float32{1, -2, 3, 4})),
		npy(">f8", false, "2, 1, 2", pack(be, []float64{1, -2, 3, 4})),
		npy("<f8", true, "2L, 2L", pack(le, []float64{1, 3, -2, 4})),
		npy("<f2", false, "2, 2", pack(le, []uint16{0x3c00, 0xc000, 0x4200, 0x4400})),
		strings.NewReplacer("': ", "' :").Replace(npy("|i1", false, "2, 2", "\x01\xfe\x03\x04")),
		npy("|i1", false, "2, 2", "\x01\xfe\x03\x04"),
		npy("<i2", false, "2, 2", pack(le, []int16{1, -2, 3, 4})),
		npy("<i8", false, "2, 2", pack(le, []int64{1, -2, 3, 4})),
		"\x00\x00\x09"+idx+"\x01\xfe\x03\x04",
		"\x00\x00\x0c"+idx+pack(be, []int32{1, -2, 3, 4}),
		"\x00\x00\x0d"+idx+pack(be, []float32{1, -2, 3, 4}),
	))
	check(t, []readCase{
		{npy("|u1", false, "2,", "\xff\x00"), Options{}, "[255][0]"},
		{npy("<f2", false, "1,", "\x01\x00"), Options{}, "[5.9604645e-08]"},
		{npy("<f2", false, "1,", "\x00\x7c"), Options{}, "1:1 "},
		{npy("|u1", true, "1, 2, 3", "\x00\x03\x01\x04\x02\x05"), Options{}, "[0 1 2 3 4 5]"},
		{npy("<f8", false, "2, 1", pack(le, []float64{1, math.NaN()})), Options{}, "2:1 SkipIncomplete"},
		{npy("<f8", false, "2, 1", pack(le, []float64{1, 1e300})), Options{}, "2:1 "},
	})
	check(t, each("0:0 ",
		npy("|u1", false, "2, 2", "123"), npy("|u1", true, "2, 2", "123"),
		npy("|u1", false, "2, 2", "12345"), npy("|u1", true, "2, 2", "12345"),
		npy("|u1", false, "99999999999999999999, 2", "12"), npy("|u1", true, "4000000000, 2", "12"),
		npy("|u1", false, "1, 65536, 65536", ""), npy("|u1", false, "0, 2", ""), npy("|u1", false, "", "1"),
		npy("|O", false, "1,", "1"), npy("<c8", false, "1,", "12345678"), npyMagic,
	))
}

func TestFortranOrderAcrossBlocks(t *testing.T) {
	const rows, cols = 700, 400
	values := make([]float64, rows*cols)
	for i := range values {
		values[i] = float64(i%rows*cols + i/rows)
	}
	table, err := Read(strings.NewReader(npy("<f8", true, "700, 400", pack(binary.LittleEndian, values))), Options{})
	if err != nil || len(table.X.Data) != len(values) {
		t.Fatal(err)
	}
	for i, v := range table.X.Data {
		if v != float32(i) {
			t.Fatalf("value %d is %v", i, v)
		}
	}
}
