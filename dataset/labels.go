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
	ids, values := t.ids, t.values
	t.ids, t.values = nil, nil
	data.keepRows(nil, func(_ []float32, asRead int) bool {
		j := labelRows[asRead]
		if j >= 0 {
			t.ids, t.values = append(t.ids, ids[j]), append(t.values, values[j])
		}
		return j >= 0
	})
	t.dropUnusedLabels()
	for _, note := range t.from.Notes() {
		data.Notes = append(data.Notes, note.inLabels())
	}
	if t.markerAt != nil {
		t.markerAt.inLabels()
	}
	for _, l := range t.labels {
		l.first.inLabels()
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
	if n == rows+1 && r.mayStartWithName(table) {
		t.name, t.values, t.ids = t.labels[0].name, t.values[1:], t.ids[1:]
		table.X.Rows--
		for i := range table.Skipped {
			table.Skipped[i]--
		}
	} else if n != rows {
		return nil, nil, failf("", "there are %d labels for %d rows of data", n, rows)
	}
	return t, table, nil
}

func (t *target) dropUnusedLabels() {
	if t.tooMany || t.from.opts.Task == Regression { // then numbers have no labels
		return
	}
	var used []label
	newID := map[int32]int32{}
	for i, id := range t.ids {
		if _, ok := newID[id]; !ok {
			newID[id], used = int32(len(used)), append(used, t.labels[id])
		}
		t.ids[i] = newID[id]
	}
	t.labels = used
}
