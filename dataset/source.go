package dataset

import (
	"errors"
	"io"
)

// source is a file of some format, positioned on one row.
type source interface {
	// next moves on a row. Unless wait is set, it returns errNotYet rather than block.
	next(wait bool) error
	// fill is the fast way to read cells. It gives up on anything but plain numbers.
	fill(dst []float32, columns []int) bool
	// cell reads a cell as a number, if it is one.
	cell(column int) (cell, *Error)
	// text returns a cell as it is written. The result is valid until the next call.
	text(column int) []byte
	// expectedRows is room enough for the whole file, as far as can be told, or 0.
	expectedRows() int64
}

var (
	errNotYet   = errors.New("the next row has not arrived")
	errEmptyRow = errors.New("every value is missing")
)

// shape is what a source knows about its columns once it is open.
type shape struct {
	width       int
	names       []string // nil without a header
	position    *int     // the line or row that the source is on, from 1
	unit        string   // what position counts: "line" or "row"
	text        *text    // the source, if the file is CSV or its kin
	fitsFloat32 bool     // no value needs rounding
}

type cellKind int

const (
	number cellKind = iota
	missing
	word
)

type cell struct {
	kind  cellKind
	value float64
}

// purpose says what an input is opened for.
type purpose int

const (
	batches purpose = iota
	wholeFile
	labelsFile
)

func openSource(r io.Reader, opts *Options, n *notation, use purpose) (source, shape, error) {
	in, err := openInput(r)
	if err != nil {
		return nil, shape{}, err
	}
	switch in.first {
	case npyMagic[0]:
		return openArray(in, n, readNPYHeader)
	case 0:
		return openArray(in, n, readIDXHeader)
	}
	return openText(in, opts, n, use)
}
