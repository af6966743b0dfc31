package dataset

import (
	"bytes"
	"cmp"
)

// This file holds a text file to one decimal mark, and notices when that mark could be grouping thousands.

type decimals struct {
	mark         byte       // the decimal mark, once one was given or seen
	isSure       bool       // it was given, or seen in a number such as 0.5, where it cannot group thousands
	unsure       *Error     // the first number such as 1.234
	doubted      bool       // such numbers are as likely to be thousands as decimals
	spellings    []spelling // for each column, until isSure
	wholeColumns []int      // columns that have had a whole number, which spellings does not show yet
}

// A spelling is a set of the ways in which a column writes its numbers.
type spelling uint8

const (
	unmarked   spelling = 1 << iota // 987
	groupable                       // 1.234
	zeroPadded                      // 12.500
)

// parse reads a cell of the current row.
func (t *text) parse(column int, text []byte) (cell, *Error) {
	c, mark := t.notation.classify(text)
	switch {
	case c.kind != number:
	case mark == 0 || mark == t.mark || t.mark == 0 && mark != groupedMark:
		t.mark = cmp.Or(t.mark, mark)
		t.watch(column, text)
	case mark == groupedMark:
		return c, failf("Decimal", "%.40q has its thousands grouped", text)
	default:
		return c, failf("Decimal", "%.40q does not fit the decimal mark %q of the other numbers", text, t.mark)
	}
	return c, nil
}

// watch takes note of how a number is written. 1.234 is in doubt unless its mark is the expected one,
// and even then if its column also has numbers such as 987.
func (t *text) watch(column int, number []byte) {
	if t.isSure {
		return
	}
	if t.spellings == nil {
		t.spellings = make([]spelling, t.width)
	}
	for _, whole := range t.wholeColumns {
		t.spellings[whole] |= unmarked
	}
	t.wholeColumns = nil
	seen := &t.spellings[column]
	switch {
	case couldBeGrouped(number):
		if *seen |= groupable; number[len(number)-1] == '0' {
			*seen |= zeroPadded
		}
		if t.unsure == nil {
			t.unsure = t.locate(failf("Decimal", "%q could have decimals or grouped thousands", number))
			t.doubted = t.mark != t.expectedMark()
		}
	case t.mark != 0 && bytes.IndexByte(number, t.mark) >= 0:
		t.isSure = true
	default:
		*seen |= unmarked
	}
	suspect := groupable
	if t.separator == ',' && t.width > 1 {
		suspect = zeroPadded // those who group with points seldom separate with commas, so it takes more
	}
	t.doubted = t.doubted || *seen&suspect != 0 && *seen&unmarked != 0
}

// expectedMark returns the decimal mark of a model's training table, or else the point that programs write
// between commas and spaces. Spreadsheets write either mark between other separators, or in a file of one column.
func (t *text) expectedMark() byte {
	if e := t.opts.Encoding; e != nil && e.stored.Mark != 0 {
		return e.stored.Mark
	} else if (t.separator == ',' || t.separator == ' ') && (t.width > 1 || t.isLive()) {
		return '.'
	}
	return 0
}

// doubt reports whether the numbers so far could mean something else. Those of an array, which has no text, cannot.
func (t *text) doubt() error {
	if t != nil && t.doubted && !t.isSure {
		return t.unsure
	}
	return nil
}
