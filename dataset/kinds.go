package dataset

import (
	"math"
	"regexp"
	"slices"

	"github.com/simdml/simdml/mat"
)

// This file decides what each column of a table is: numbers, categories, or nothing to learn from.

// chooseFeatures returns the columns of t.X that become features. It notes those left out, and adds to r.problems.
func (r *Reader) chooseFeatures(t *Table, all []extent) (chosen []int) {
	var empty, text, identifiers, freeText, dates columnList
	for j, column := range r.columns {
		isNamedID := r.names != nil && identifierName.MatchString(r.names[column])
		d := r.dictionaries[j]
		if d == nil {
			if all[j].gaps == t.X.Rows {
				empty.add(r, j, "")
			} else if r.text != nil && !r.isNumeric[column] && len(r.columns) > 1 && isIdentifier(t.X, j, isNamedID, all[j]) {
				identifiers.add(r, j, "")
			} else {
				chosen = append(chosen, j)
			}
			continue
		}
		numbers, words := d.count(t.X, j)
		if numbers > 0 {
			d.adoptNumbers(t.X, j)
		}
		levels := d.used()
		isFree := isFreeText(levels, numbers+words)
		switch {
		case r.isCategorical[column] && len(levels) > 0:
			chosen = append(chosen, j)
		case words > 0 && (r.isNumeric[column] || !(isFree && isNamedID) && isMeantAsNumbers(levels, numbers, words)):
			strays, option, advice := wordsAmong(levels), "Missing", "have it read as missing"
			if len(strays) > maxListed { // too many to be ways of saying that a value is missing
				option, advice = "Categorical", "ignore the column, or take it as codes"
			}
			r.problems = append(r.problems, r.errorsAt(t, strays, column, option, "%.40q is text in a column of numbers: correct it, or %s", advice)...)
		case len(levels) == 0 || levels[0].count == t.X.Rows:
			empty.add(r, j, "")
		case r.opts.NumbersOnly:
			text.add(r, j, "")
		case len(levels) > 10 && date.MatchString(levels[0].text): // new rows will have other dates
			dates.add(r, j, "")
		case isFree:
			freeText.add(r, j, "")
		default:
			chosen = append(chosen, j)
		}
	}
	notes := slices.Concat(identifiers.note("Numeric", "left out as identifiers"), freeText.note("Categorical", "left out as free text or identifiers"),
		dates.note("Categorical", "left out as dates"), text.note("", "left out as text"), empty.note("", "left out as empty or constant"))
	if t.Notes = append(t.Notes, notes...); len(chosen)+len(r.problems) == 0 {
		r.problems = append(r.problems, notes[0].saying("no column is left to be a feature; "+notes[0].cause, notes[0].Option))
	}
	return chosen
}

// date matches such as 2011-01-31, 1/31/11, 31-Jan-2011 and 31.1.2011, with or without a time.
var date = regexp.MustCompile(`^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/](\d\d?|\pL{3})[-/](\d\d){1,2}|\d\d?\.\d\d?\.\d{4})($|[ T])`)

var identifierName = regexp.MustCompile(`(?i:(^|\PL)(id|no|nr|number|index|key)\.?$|^id\PL)|\p{Ll}I[dD]$`)

// isIdentifier reports whether column j of x holds whole numbers that seldom
// recur, and either counts the rows or is named like an identifier.
func isIdentifier(x mat.Matrix, j int, isNamedID bool, e extent) bool {
	rows := float32(x.Rows)
	counts := x.Rows >= 20 && e.gaps == 0 && e.low >= 0 && e.low <= rows/4 && e.high-e.low >= rows-1 && e.high <= 1.5*rows
	if !counts && (x.Rows < 3 || !isNamedID) {
		return false
	}
	values := sortedSample(x, j, x.Rows)
	if slices.ContainsFunc(values, func(v float32) bool { return float64(v) != math.Trunc(float64(v)) }) {
		return false
	}
	// Past 2²⁴, distinct numbers can round to one float32.
	return e.high > 1<<24 || 10*len(slices.Compact(values)) >= 9*len(values)
}

// oddNumber matches a number with a currency or percent sign, or with spaces between its thousands.
var oddNumber = regexp.MustCompile(`^[-+−(]?(\p{Sc}\pZ?-?[\d.,]+|[\d.,]+\pZ?[%\p{Sc}]|\d{1,3}([\pZ'’]\d{3})+([.,]\d+)?)\)?$`)

// isMeantAsNumbers reports whether the words in a column are faults. Text is meant where it is
// common and either varied, as in ticket numbers, or beside few numbers, as in 0, 1, 2, 3+.
func isMeantAsNumbers(levels []*level, numbers, words int) bool {
	strays := wordsAmong(levels)
	areRare := 20*words < numbers || words < 5 && words < numbers
	hasManyNumbers := len(levels)-len(strays) > 10
	areAmounts := (len(levels) > 10 || len(levels) == numbers+words) && !slices.ContainsFunc(strays, func(l *level) bool { return !oddNumber.MatchString(l.text) })
	return len(strays) > 0 && (areRare || areAmounts || hasManyNumbers && (len(strays) <= 5 || 10*words < numbers))
}

// isFreeText reports whether the levels of a column with that many cells recur too seldom to learn from.
func isFreeText(levels []*level, cells int) bool {
	covered := 0
	for _, l := range levels[:min(len(levels), maxLevels)] {
		covered += l.count
	}
	return len(levels) == cells || len(levels) > 10 && 2*len(levels) > cells || 10*covered < cells
}
