package fuzz

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/simdml/simdml/dataset"
)

// FuzzDatasetRead feeds any bytes to every reader. A file and a pipe must
// agree, and so must reading whole and in batches.
func FuzzDatasetRead(f *testing.F) {
	for _, seed := range []string{
		"a,b\n1,2\nNA,4\n,\n5,x\n",
		"\ufeffTitle 1\r\n\r\n\"a\";\"b\"\r\n1,5;1.234,5\r\n",
		"id,b,c,d\n1,p,u,\n2,q,u,5\n3,p,,\n4,,7,6\n5,q,v,7\nTotal,q,v,1\n6,p,v,1.234\n",
		"# a b\n 1e3 \t-.5\n0 1\n",
		"0,1,\"x\n\"\"y\"\n0.5,1.5,z\n",
		"\x00\x00\x08\x02\x00\x00\x00\x02\x00\x00\x00\x02abcd",
		"\x93NUMPY\x01\x00\x38\x00{'descr': '<f2', 'fortran_order': True, 'shape': (2, 2)}abcdefgh",
		"\x93NUMPY\x01\x00\x37\x00{'descr': '|S2', 'fortran_order': False, 'shape': (2,)}1234",
		"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x33\xe4\x02\x00\x53\xfc\x51\x67\x02\x00\x00\x00",
	} {
		f.Add([]byte(seed), uint16(0))
		f.Add([]byte(seed), uint16(3))
		f.Add([]byte(seed), uint16(1<<15))
		f.Add([]byte(seed), uint16(1<<15|2))
	}
	f.Fuzz(func(t *testing.T, data []byte, bits uint16) {
		opts := dataset.Options{
			SkipIncomplete: bits&1 != 0,
			Target:         []string{"", "2", "1", "b"}[bits>>1&3],
			Task:           dataset.Task(bits >> 3 & 3 % 3),
			Header:         dataset.Header(bits >> 5 & 3 % 3),
			Decimal:        []rune{0, '.', ',', 0}[bits>>7&3],
			Separator:      []rune{0, ' ', ';', '\t'}[bits>>9&3],
			Features:       [][]string{nil, {"b", "a"}, {"a", "a"}, {"column 2 of 2"}}[bits>>11&3],
		}
		if bits>>15 != 0 {
			opts.Encode, opts.NumbersOnly, opts.Features = true, bits>>11&3 == 1, nil
			opts.Categorical = [][]string{nil, nil, {"1"}, nil}[bits>>11&3]
			opts.Missing = [][]string{nil, nil, nil, {"0", "x"}}[bits>>11&3]
		}
		withLabels := func() dataset.Options {
			o := opts
			if bits>>13&1 != 0 {
				o.Labels = bytes.NewReader(data[len(data)/2:])
				if bits>>14&1 != 0 {
					o.Labels = bytes.NewReader(data)
				}
			}
			return o
		}
		whole, err := dataset.Read(bytes.NewReader(data), withLabels())
		piped, pipeErr := dataset.Read(iotest.OneByteReader(bytes.NewReader(data)), withLabels())
		if (err == nil) != (pipeErr == nil) {
			t.Fatalf("from a file: %v; from a pipe: %v", err, pipeErr)
		}
		batched, batchErr := datasetInBatches(data, opts)
		if err != nil {
			return
		}
		if !slices.Equal(whole.X.Data, piped.X.Data) || !slices.Equal(whole.Y.Data, piped.Y.Data) || !slices.Equal(whole.Skipped, piped.Skipped) {
			t.Fatalf("from a file: %v; from a pipe: %v", whole, piped)
		}
		if batchErr == io.EOF && withLabels().Labels == nil && !slices.Equal(whole.X.Data, batched) {
			t.Fatalf("whole: %v; in batches: %v", whole.X.Data, batched)
		}
		if whole.Encoding != nil {
			encoding, err := dataset.EncodingFrom(whole.Encoding.Metadata())
			if err != nil {
				t.Fatal(err)
			}
			fitted := dataset.Options{Encoding: encoding, Header: opts.Header, Decimal: opts.Decimal, Separator: opts.Separator}
			if again, err := dataset.Read(bytes.NewReader(data), fitted); err == nil && again.X.Cols != whole.X.Cols {
				t.Fatalf("learned: %v; applied: %v", whole, again)
			}
		}
		if whole.X.Check() != nil || whole.Y.Cols > 0 && whole.Y.Rows != whole.X.Rows {
			t.Fatalf("malformed table %v", whole)
		}
		for _, v := range slices.Concat(whole.X.Data, whole.Y.Data) {
			if math.IsNaN(float64(v - v)) {
				t.Fatalf("%v was let through", v)
			}
		}
	})
}

func datasetInBatches(data []byte, opts dataset.Options) (values []float32, err error) {
	r, err := dataset.NewReader(bytes.NewReader(data), opts)
	for err == nil {
		var batch *dataset.Table
		if batch, err = r.Next(3); err == nil {
			values = append(values, batch.X.Data...)
		}
	}
	return values, err
}

// FuzzDatasetCSV has encoding/csv write numbers beside any text, and wants exactly those numbers back.
func FuzzDatasetCSV(f *testing.F) {
	f.Add(1.5, -2e-7, "a, \"b\"\r\nc", uint8(0))
	f.Add(0.0, 123456.789, "1;2;3 4", uint8(13))
	f.Fuzz(func(t *testing.T, a, b float64, note string, style uint8) {
		if !(math.Abs(a) < 1e38 && math.Abs(b) < 1e38) || strings.Contains(note, "\x00") {
			t.Skip()
		}
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.Comma, w.UseCRLF = rune(",;\t|"[style&3]), style&4 != 0
		spell := func(v float64) string {
			s := strconv.FormatFloat(v, "fe"[style>>3&1], -1, 64)
			if w.Comma == ';' {
				return strings.Replace(s, ".", ",", 1)
			}
			return s
		}
		if err := w.WriteAll([][]string{{"a", "note", "b"}, {spell(a), note, spell(b)}, {spell(b), note, spell(a)}}); err != nil {
			t.Fatal(err)
		}
		text := file.String()
		table, err := dataset.Read(&file, dataset.Options{Ignore: []string{"note"}})
		if err != nil && math.Abs(a-b) < 1e-5*math.Abs(a)+1e-40 {
			t.Skip("float32 may not be able to tell the numbers apart")
		} else if e, ok := errors.AsType[*dataset.Error](err); ok && e.Option == "Decimal" && w.Comma != ',' {
			t.Skip("a number such as 1.234 may have grouped thousands")
		} else if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if want := []float32{float32(a), float32(b), float32(b), float32(a)}; !slices.Equal(table.X.Data, want) {
			t.Fatalf("%q was read as %v", text, table.X.Data)
		}
	})
}
