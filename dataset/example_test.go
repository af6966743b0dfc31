package dataset_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/simdml/simdml/dataset"
)

func ExampleRead() {
	file := strings.NewReader("length;mass;species\n39,1;3750;Adelie\n46,1;4500;Gentoo\n")
	t, err := dataset.Read(file, dataset.Options{Target: "species"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(t.Features, t.X.Row(1), t.Classes[int(t.Y.Data[1])])
	// Output: [length mass] [46.1 4500] Gentoo
}

func ExampleEncoding() {
	file := strings.NewReader("id,sex,age,lived\n1,f,20,yes\n2,m,,no\n3,f,30,yes\n4,m,50,no\n")
	t, err := dataset.Read(file, dataset.Options{Target: "lived", Encode: true})
	if err != nil {
		log.Fatal(err)
	}
	metadata := t.Encoding.Metadata() // for the model's SetMetadata

	encoding, err := dataset.EncodingFrom(metadata) // in a service, from the model's Metadata
	if err != nil {
		log.Fatal(err)
	}
	row := make([]float32, t.X.Cols)
	err = encoding.Encode(row, []string{"m", ""})
	fmt.Println(encoding.Columns(), t.Features, row, err)
	// Output: [sex age] [sex=f sex=m age] [0 1 30] <nil>
}

func ExampleReader() {
	file := strings.NewReader("Mass,Species,Length\n3750,Adelie,39.1\nNA,Adelie,40\n4500,Gentoo,46.1\n")
	r, err := dataset.NewReader(file, dataset.Options{Features: []string{"length", "mass"}, SkipIncomplete: true})
	if err != nil {
		log.Fatal(err)
	}
	for {
		batch, err := r.Next(1024)
		if err == io.EOF {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		for i := range batch.Rows() {
			if i < 0 {
				fmt.Println("skipped")
			} else {
				fmt.Println(batch.X.Row(i))
			}
		}
	}
	// Output:
	// [39.1 3750]
	// skipped
	// [46.1 4500]
}

func ExampleError_Message() {
	_, err := dataset.Read(strings.NewReader("mass,island\n3750,Dream\n"), dataset.Options{})
	if e, ok := errors.AsType[*dataset.Error](err); ok {
		fmt.Println(e.Message("--" + strings.ToLower(e.Option)))
	}
	// Output: line 2, column 2 ("island"): "Dream" is not a number; --ignore leaves a column out
}

func ExampleDigits() {
	x, y := dataset.Digits()
	fmt.Println(x.Rows, x.Cols, y.Data[:4])
	// Output: 1797 64 [0 1 2 3]
}
