package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/simdml/simdml/dataset"
)

// stat describes the file behind a reader or writer, or is nil if there is none.
func stat(stream any) fs.FileInfo {
	switch s := stream.(type) {
	case *checkedWriter:
		return stat(s.Writer)
	case *os.File:
		info, _ := s.Stat()
		return info
	}
	return nil
}

func isRegular(info fs.FileInfo) bool { return info != nil && info.Mode().IsRegular() }

func isTerminal(w io.Writer) bool {
	info := stat(w)
	return info != nil && info.Mode()&fs.ModeCharDevice != 0
}

// read passes the named file, or standard input for "-", to use. It names the file in any error.
func (c console) read(path string, use func(io.Reader) error) error {
	in := c.in
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		in = f
	} else {
		path = "standard input"
	}
	if info := stat(in); isRegular(info) {
		if os.SameFile(info, stat(c.out)) {
			return fmt.Errorf("%s is both the input and the output", path)
		}
		if c.progress != nil {
			in = &watchedFile{File: in.(*os.File), size: info.Size(), progress: c.progress}
			defer c.progress.clear()
		}
	}
	return inFile(path, use(in))
}

// inFile names the file in err, or in each of several joined errors, and words them with flags.
func inFile(path string, err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var errs []error
		for _, err := range joined.Unwrap() {
			errs = append(errs, inFile(path, err))
		}
		return errors.Join(errs...)
	}
	if e, ok := errors.AsType[*dataset.Error](err); ok {
		err = errors.New(e.Message(flagOf[e.Option]))
	} else if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// readTable reads a whole data file.
func (c console) readTable(path string, opts dataset.Options) (table *dataset.Table, err error) {
	err = c.read(path, func(in io.Reader) error {
		table, err = dataset.Read(in, opts)
		return err
	})
	if err == nil {
		c.reportNotes(table.Notes)
		if opts.SkipIncomplete || opts.NumbersOnly { // otherwise the notes count the rows with no target
			c.reportSkipped(len(table.Skipped))
		}
	}
	return table, err
}

func (c console) reportNotes(notes []*dataset.Error) {
	for _, note := range notes {
		fmt.Fprintln(c.log, note.Message(flagOf[note.Option]))
	}
}

func (c console) reportSkipped(rows int) {
	if rows > 0 {
		fmt.Fprintf(c.log, "skipped %s\n", count(rows, "incomplete row"))
	}
}

var errOneInput = usageError("only one file can come from standard input")

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}
