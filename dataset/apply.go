package dataset

import "slices"

// This file reads the rows of a file through an Encoding.

// A tally counts the cells of one column that an Encoding could not take as they were.
type tally struct{ filled, unseen, clipped int }

// encodeRow reads the current row through opts.Encoding. It returns a column with a gap that is not to be filled, or -1.
func (r *Reader) encodeRow(dst []float32) (gapAt int, err error) {
	e := r.opts.Encoding
	if e.isPlain && r.src.fill(dst, r.columns) {
		return -1, nil
	}
	for i, column := range r.columns {
		if c := &e.stored.Columns[i]; c.Levels == nil {
			if r.values[i], err = r.number(column); err != nil {
				return -1, err
			}
		} else if text := r.src.text(column); r.notation.isMissing(text) {
			r.values[i] = gap
		} else {
			r.values[i] = c.find(text)
		}
	}
	if i := slices.IndexFunc(r.values, isGap); i >= 0 && (r.opts.SkipIncomplete || e.stored.NumbersOnly) {
		return r.columns[i], nil
	}
	for i, value := range r.values {
		c := &e.stored.Columns[i]
		switch dst = c.put(dst, value); {
		case isGap(value):
			r.tallies[i].filled++
		case c.Levels != nil && value == unseen:
			r.tallies[i].unseen++
		case clipOutlier(value, c.Range) != value:
			r.tallies[i].clipped++
		}
	}
	return -1, nil
}

func (r *Reader) tallyNotes() []*Error {
	var filled, unseen, clipped columnList
	for i, t := range r.tallies {
		filled.addCount(r, i, t.filled)
		unseen.addCount(r, i, t.unseen)
		clipped.addCount(r, i, t.clipped)
	}
	return slices.Concat(filled.note("", "missing cells filled"), unseen.note("", "cells with a level not seen in training"),
		clipped.note("", "outliers clipped"))
}
