package dataset

import (
	"errors"
	"slices"
	"strings"
)

// This file joins a file of labels to the rows of data.

// joinLabels reads opts.Labels, and keeps the rows that are complete in both files.
func joinLabels(data *Table, opts Options) (*target, error) {
	rows := data.X.Rows + len(data.Skipped)
	t, labels, err := readLabels(rows, opts)
	if e, ok := errors.AsType[*Error](err); ok {
		e.inLabels()
	}
	if err != nil {
		return nil, err
	}
	labelRows := slices.Collect(labels.Rows())
	cells := t.cells
	t.cells = cells[:0]
	data.keepRows(nil, func(_ []float32, asRead int) bool {
		if j := labelRows[asRead]; j >= 0 {
			t.cells = append(t.cells, cells[j])
		}
		return labelRows[asRead] >= 0
	})
	if data.X.Rows == 0 {
		return nil, failf("", "every label is missing").inLabels()
	}
	for _, note := range t.from.Notes() {
		data.Notes = append(data.Notes, note.inLabels())
	}
	return t, nil
}

// readLabels reads opts.Labels, which must have the given number of rows.
func readLabels(rows int, opts Options) (*target, *Table, error) {
	labelOpts := Options{Target: opts.Target, SkipIncomplete: opts.SkipIncomplete || opts.Encode, Missing: opts.Missing, Decimal: opts.Decimal, Header: WithHeader}
	if opts.wantsClasses() {
		labelOpts.Task = Classification
	}
	if strings.Trim(opts.Target, "0123456789") == "" { // not a name
		labelOpts.Header = NoHeader
	}
	r, err := newReader(opts.Labels, labelOpts, labelsFile)
	if err != nil {
		return nil, nil, err
	}
	table, err := r.readAll()
	if err != nil {
		return nil, nil, err
	}
	t, n := r.target, table.X.Rows+len(table.Skipped)
	// In one column of words, only the count can tell a header from a label.
	if l := r.loneFirstWord(table); n == rows+1 && l != nil {
		t.name, t.cells = l.text, t.cells[1:]
		for i, o := range r.offsets {
			r.offsets[i] = offset{o.row - 1, o.lines + 1}
		}
		table.X.Rows--
		for i := range table.Skipped {
			table.Skipped[i]--
		}
	} else if n != rows {
		return nil, nil, failf("", "there are %d labels for %d rows of data", n, rows)
	}
	return t, table, nil
}
