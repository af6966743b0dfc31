package dataset

import "slices"

// This file reads the rows of a file through an Encoding.

// A tally counts the cells of one column that an Encoding could not take as they were.
type tally struct{ filled, unseen, clipped int }

// putFeatures encodes r.values into dst.
func (r *Reader) putFeatures(dst []float32) {
	for i, value := range r.values {
		c := &r.opts.Encoding.stored.Columns[i]
		switch dst = c.put(dst, value); {
		case isGap(value):
			r.tallies[i].filled++
		case c.Levels != nil && value == unseen:
			r.tallies[i].unseen++
		case clipOutlier(value, c.Range) != value:
			r.tallies[i].clipped++
		}
	}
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
