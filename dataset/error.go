package dataset

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Error is a fault in a data file, or a question that it leaves open.
// In Table.Notes it is a choice that was made, which its Option overrules.
type Error struct {
	Line   int    // the line of a text file or the row of an array, from 1; or 0
	Column int    // from 1; or 0
	Option string // the name of the field of Options that settles it, if one does

	place, cause string
	goHint       string // advice that only a Go caller can follow
	isLocal      bool   // the rows that follow can still be read
}

var remedies = map[string]string{
	"Target":         "picks the target, by name or position",
	"Ignore":         "leaves a column out",
	"SkipIncomplete": "drops such rows",
	"Missing":        "lists the words that mean a missing value",
	"Categorical":    "reads a column as categories",
	"Numeric":        "takes a column's numbers as they are",
	"Task":           "chooses between classification and regression",
	"Separator":      "says what separates the values",
	"Decimal":        "says which mark is the decimal one",
	"Header":         "says whether the first line is a header",
	"SkipLines":      "passes over lines at the top",
}

func (e *Error) Error() string { return "dataset: " + e.Message("Options."+e.Option) + e.goHint }

// Message describes e in one line that calls its Option by the given name,
// such as that of a command's flag.
func (e *Error) Message(option string) string {
	message := e.cause
	if e.place != "" {
		message = e.place + ": " + message
	}
	if e.Option != "" {
		message += "; " + option + " " + remedies[e.Option]
	}
	return message
}

// failf returns an error that the named field of Options settles, or none if that is "".
func failf(option, format string, args ...any) *Error {
	return &Error{Option: option, cause: fmt.Sprintf(format, args...)}
}

// at places e on a "line" or a "row".
func (e *Error) at(unit string, line int) *Error {
	e.Line, e.place = line, fmt.Sprintf("%s %d", unit, line)
	return e
}

func (e *Error) inOneRow() *Error {
	e.isLocal = true
	return e
}

// inLabels places e in the file of labels.
func (e *Error) inLabels() *Error {
	if !strings.HasPrefix(e.place, "labels file") {
		e.place = strings.TrimSuffix("labels file, "+e.place, ", ")
	}
	return e
}

// saying returns another error at the place of e.
func (e Error) saying(cause, option string) *Error {
	e.cause, e.Option = cause, option
	return &e
}

// An offset says that from this row on, a row's line is its index plus lines.
type offset struct{ row, lines int }

// locateRow places e on a row of t.X.
func (r *Reader) locateRow(t *Table, e *Error, row int) *Error {
	row = t.rowAsRead(row)
	after, _ := slices.BinarySearchFunc(r.offsets, row+1, func(o offset, row int) int { return o.row - row })
	return e.at(r.unit, row+r.offsets[after-1].lines)
}

// locateIn places e on a row of t.X, and in a column of the file.
func (r *Reader) locateIn(t *Table, e *Error, row, column int) *Error {
	return r.inColumn(r.locateRow(t, e, row), column)
}

// locate places e in a column of the current row.
func (r *Reader) locate(e *Error, column int) *Error {
	return r.inColumn(e.at(r.unit, *r.position), column)
}

func (r *Reader) inColumn(e *Error, column int) *Error {
	e.Column = column + 1
	e.place = strings.TrimPrefix(fmt.Sprintf("%s, column %d", e.place, e.Column), ", ")
	if r.names != nil {
		e.place += fmt.Sprintf(" (%.40q)", r.names[column])
	}
	if r.use == labelsFile {
		e.inLabels()
	}
	return e
}

// maxProblems is how many faults are gathered before reading stops.
const maxProblems = 50

// join returns nil for no errors, a single one as it is, and several joined.
func join(errs []error) error {
	if len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs[:min(len(errs), maxProblems+1)]...)
}

func errTooLarge() *Error {
	return failf("", "the table has more than the limit of %d values; read it in batches", MaxValues)
}

func errNoRows() *Error { return failf("", "the file has no rows of data") }

func errTooWide() *Error { return failf("", "a row has more than the limit of %d columns", MaxColumns) }

func readError(err error) error {
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return failf("", "the file is cut short")
	}
	return fmt.Errorf("dataset: %w", err)
}

func errFormat() error {
	return failf("", "the file is not CSV in UTF-8, .npy or IDX; export a workbook as CSV, and unpack an archive")
}
