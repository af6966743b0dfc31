package bench

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/simdml/simdml/mat"
	"github.com/simdml/simdml/net"
	"github.com/simdml/simdml/onnx"
)

// twoMegabyteModel is a 784-512-192-10 network.
func twoMegabyteModel(b *testing.B) *net.Model {
	var layers []net.Layer
	inputs := 784
	for _, units := range []int{512, 192, 10} {
		weights := mat.New(inputs, units)
		for i := range weights.Data {
			weights.Data[i] = float32(i%201-100) / 1000
		}
		layers, inputs = append(layers, net.DenseFrom(weights, nil, net.ReLU)), units
	}
	model, err := net.Sequential(784, layers...)
	if err != nil {
		b.Fatal(err)
	}
	return model
}

var modelFormats = []struct {
	name string
	save func(io.Writer, *net.Model) error
	load func(path string) (*net.Model, error)
}{
	{"safetensors", func(w io.Writer, model *net.Model) error { return model.Save(w) }, net.LoadFile},
	{"onnx", onnx.Save, func(path string) (*net.Model, error) {
		return onnx.Load(os.DirFS(filepath.Dir(path)), filepath.Base(path))
	}},
}

// BenchmarkLoad times a file in the page cache becoming a model that is ready to predict.
func BenchmarkLoad(b *testing.B) {
	for _, format := range modelFormats {
		b.Run("format="+format.name+"/size=2MB", func(b *testing.B) {
			file, err := os.Create(filepath.Join(b.TempDir(), "model"))
			if err != nil {
				b.Fatal(err)
			}
			defer file.Close()
			if err := format.save(file, twoMegabyteModel(b)); err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := format.load(file.Name()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkSave(b *testing.B) {
	for _, format := range modelFormats {
		b.Run("format="+format.name+"/size=2MB", func(b *testing.B) {
			model := twoMegabyteModel(b)
			b.ReportAllocs()
			for b.Loop() {
				if err := format.save(io.Discard, model); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
