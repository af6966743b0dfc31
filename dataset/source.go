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
	cell(column int) (cell, *Error)
	// locate places e on the current row.
	locate(e *Error) *Error
	// doubt reports whether the rows so far could mean something else.
	doubt() error
	// expectedRows is room enough for the whole file, as far as can be told, or 0.
	expectedRows() int64
}

var (
	errNotYet    = errors.New("the next row has not arrived")
	errEmptyRow  = errors.New("every value is missing")
	errBlankLine = errors.New("in a file of one column, a blank line may be a missing value")
)

// shape is what a source knows about its columns once it is open.
type shape struct {
	width int
	names []string // nil without a header
	text  []int    // the columns that hold text in the first row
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
	text  []byte // valid until the next row
}

// purpose says what an input is opened for.
type purpose int

const (
	batches purpose = iota
	wholeFile
	labelsFile
)

func openSource(r io.Reader, opts *Options, use purpose) (source, shape, error) {
	in, err := openInput(r)
	if err != nil {
		return nil, shape{}, err
	}
	switch in.first {
	case npyMagic[0]:
		return openArray(in, readNPYHeader)
	case 0:
		return openArray(in, readIDXHeader)
	}
	return openText(in, opts, use)
}
