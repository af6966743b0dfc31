package bench

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/simdml/simdml/dataset"
)

// datasetFile returns a file of random values in the named format.
func datasetFile(format string, rows, cols int) (file []byte) {
	rng := rand.New(rand.NewPCG(1, 2))
	switch format {
	case "npy":
		header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d)}\n", rows, cols)
		file = append([]byte("\x93NUMPY\x01\x00"), byte(len(header)), 0)
		file = append(file, header...)
	case "idx":
		file, _ = binary.Append(nil, binary.BigEndian, []uint32{0x0802, uint32(rows), uint32(cols)})
	}
	for i := range rows * cols {
		end := ','
		if (i+1)%cols == 0 {
			end = '\n'
		}
		switch format {
		case "csv-integers":
			file = fmt.Appendf(file, "%d%c", rng.IntN(256), end)
		case "csv-decimals":
			file = fmt.Appendf(file, "%.6f%c", rng.NormFloat64(), end)
		case "csv-savetxt":
			file = fmt.Appendf(file, "%.18e%c", rng.NormFloat64(), end)
		case "npy":
			file, _ = binary.Append(file, binary.LittleEndian, rng.Float32())
		case "idx":
			file = append(file, byte(rng.IntN(256)))
		}
	}
	return file
}

func datasetEachFile(b *testing.B, read func(io.Reader) error) {
	for _, format := range []string{"csv-integers", "csv-decimals", "csv-savetxt", "npy", "idx"} {
		for _, size := range [][2]int{{150, 4}, {250_000, 2}, {1000, 784}} {
			b.Run(fmt.Sprintf("format=%s/rows=%d/cols=%d", format, size[0], size[1]), func(b *testing.B) {
				file := datasetFile(format, size[0], size[1])
				b.SetBytes(int64(len(file)))
				b.ReportAllocs()
				for b.Loop() {
					if err := read(bytes.NewReader(file)); err != nil && err != io.EOF {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkDatasetRead(b *testing.B) {
	datasetEachFile(b, func(in io.Reader) error {
		_, err := dataset.Read(in, dataset.Options{})
		return err
	})
}

func BenchmarkDatasetReader(b *testing.B) {
	datasetEachFile(b, func(in io.Reader) error {
		r, err := dataset.NewReader(in, dataset.Options{})
		for err == nil {
			_, err = r.Next(256)
		}
		return err
	})
}

// BenchmarkDatasetReadEncoded shows what Options.Encode costs on files that have no need of it.
func BenchmarkDatasetReadEncoded(b *testing.B) {
	datasetEachFile(b, func(in io.Reader) error {
		_, err := dataset.Read(in, dataset.Options{Encode: true})
		return err
	})
}

func BenchmarkDatasetTable(b *testing.B) {
	rng, file := rand.New(rand.NewPCG(1, 2)), []byte("id,name,job,town,age,income\n")
	for i := range 50_000 {
		file = fmt.Appendf(file, "%d,Person %d,job%d,town%d,%d,%.2f\n", i, i, rng.IntN(12), rng.IntN(40), 18+rng.IntN(60), 1e4*rng.ExpFloat64())
	}
	learn := func() *dataset.Table {
		table, err := dataset.Read(bytes.NewReader(file), dataset.Options{Encode: true})
		if err != nil {
			b.Fatal(err)
		}
		return table
	}
	b.Run("learn", func(b *testing.B) {
		b.SetBytes(int64(len(file)))
		for b.Loop() {
			learn()
		}
	})
	b.Run("record", func(b *testing.B) {
		table := learn()
		row, record := make([]float32, table.X.Cols), []string{"job3", "town17", "41", "5120.75"}
		b.ReportAllocs()
		for b.Loop() {
			if err := table.Encoding.Encode(row, record); err != nil {
				b.Fatal(err)
			}
		}
	})
}
