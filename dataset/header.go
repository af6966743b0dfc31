package dataset

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// This file tells a header from a row of data, by comparing the table's first line with those below it.

// isHeader reports whether c names the columns of rows. If it could as well be one of them, that is an error.
func (t *text) isHeader(c cut, rows []cut) (bool, error) {
	columns := profiles(rows, len(c.cells))
	hasNumbers := slices.ContainsFunc(columns, func(p profile) bool { return p.kind == number })
	switch {
	case t.holdsWantedNames(c), isPandasHeader(c, rows):
		return true, nil
	case t.holdsLevel(c), c.words > 0 && 2*recurringWords(c, rows) >= c.words && !namesNumbers(c, columns):
		return false, nil
	case c.numbers > 0:
		if !namesNumbers(c, columns) && !isScale(c, columns) && !standsApart(c, columns, len(rows)) {
			return false, nil
		}
	case c.words == 0 || !slices.ContainsFunc(c.cells, isName):
		return false, nil
	case namesNumbers(c, columns) || !hasNumbers:
		if !isSpoiltRow(c) {
			return true, nil
		}
	case c.words < filled(c.cells) && !slices.ContainsFunc(c.cells, func(cell []byte) bool { return len(cell) == 0 }): // such as NA,NA,cat
		return false, nil
	}
	return false, failf("Header", "%.40q could be a header or a row of data", c.text).at("line", c.line)
}

// isPandasHeader reports whether c is ",0,1", which pandas writes above row numbers and columns without names.
func isPandasHeader(c cut, rows []cut) bool {
	isAboveRowZero := len(rows) > 0 && string(rows[0].cells[0]) == "0"
	return c.words == 0 && len(c.cells[0]) == 0 && countsFrom(0, c) && (c.numbers > 1 || isAboveRowZero)
}

// placeholder matches what programs write for a missing value.
var placeholder = regexp.MustCompile(`^(?i:|none|nil|null|nan|nat|n/a|undefined|missing|unknown|(?-i:NA|na|\?))$`)

// isName reports whether a cell could name a column.
func isName(cell []byte) bool { return !placeholder.Match(cell) }

// namesNumbers reports whether c has a name above a column of numbers.
func namesNumbers(c cut, columns []profile) bool {
	for j, p := range columns {
		if p.kind == number && c.values[j].kind == word && isName(c.cells[j]) {
			return true
		}
	}
	return false
}

// recurringWords counts the words of c that come again in their columns.
func recurringWords(c cut, rows []cut) (n int) {
	for j, cell := range c.cells {
		if c.values[j].kind == word && slices.ContainsFunc(rows, func(row cut) bool { return j < len(row.cells) && bytes.Equal(row.cells[j], cell) }) {
			n++
		}
	}
	return n
}

// spoiltNumber matches such as "5 kg" and "about 0.5". In one column, no other cell shows that their line is data.
var spoiltNumber = regexp.MustCompile(`^[-+<>~]?\pN|^\pL+ \d+[.,]\d+$`)

// isSpoiltRow reports whether a line of words could be numbers that went wrong.
func isSpoiltRow(c cut) bool {
	isOneWord := c.words > 1 && len(slices.CompactFunc(slices.Clone(c.cells), bytes.Equal)) == 1
	return isOneWord || !bytes.ContainsFunc(c.text, unicode.IsLetter) || filled(c.cells) == 1 && spoiltNumber.Match(c.cells[0])
}

// holdsLevel reports whether a category of the model finds one of its levels in c.
func (t *text) holdsLevel(c cut) bool {
	e := t.opts.Encoding
	for i := 0; e != nil && i < len(e.stored.Columns); i++ {
		if at := e.cellOf(i, len(c.cells)); at >= 0 && e.stored.Columns[i].find(c.cells[at]) != unseen {
			return true
		}
	}
	return false
}

// holdsWantedNames reports whether c names a column that the options ask for.
func (t *text) holdsWantedNames(c cut) bool {
	if t.opts.Target == "" && len(t.opts.Ignore)+len(t.opts.Features) == 0 {
		return false
	}
	kinds := map[string]cellKind{}
	for j, text := range c.cells {
		kinds[nameKey(string(text))] = c.values[j].kind
	}
	isWord := func(name string) bool { return name != "" && kinds[nameKey(name)] == word }
	isAbsent := func(name string) bool { _, ok := kinds[nameKey(name)]; return !ok }
	features := t.opts.Features
	// Names that are numbers must all be there, and be too long to be there by chance.
	return isWord(t.opts.Target) || slices.ContainsFunc(t.opts.Ignore, isWord) || slices.ContainsFunc(features, isWord) ||
		len(strings.Join(features, "")) > 3 && !slices.ContainsFunc(features, isAbsent)
}

// numbersIn returns the numbers of c, and whether they are all written as whole ones.
func numbersIn(c cut) (values []float64, areWhole bool) {
	areWhole = true
	for j, v := range c.values {
		if v.kind == number {
			values, areWhole = append(values, v.value), areWhole && isWhole(c.cells[j])
		}
	}
	return values, areWhole
}

// countsFrom reports whether the numbers of c count up from first.
func countsFrom(first float64, c cut) bool {
	values, areWhole := numbersIn(c)
	return areWhole && len(values) > 0 && values[0] == first && stepsEvenly(values, 1)
}

func stepsEvenly(values []float64, step float64) bool {
	for i, v := range values {
		if math.Abs(values[0]+float64(i)*step-v) > math.Abs(step)/100 {
			return false
		}
	}
	return step != 0
}

// isScale reports whether the numbers of c are such as 0, 1, 2, 3, years or wavelengths.
func isScale(c cut, columns []profile) bool {
	values, areWhole := numbersIn(c)
	n := len(values)
	if n < 2 || !isMonotonic(values) {
		return false
	}
	first, last := values[0], values[n-1]
	step := (last - first) / float64(n-1)
	// A count such as 0,1 is common in data, so a short one is suspect only above fractions.
	isAboveFractions := count(columns, func(p profile) bool { return p.fractions }) >= n
	isCount := countsFrom(0, c) && (n >= 4 || isAboveFractions) || n >= 3 && isAboveFractions && countsFrom(1, c)
	isAboveYears := count(columns, func(p profile) bool { return isYear(p.low) && isYear(p.high) }) >= n
	areYears := isYear(first) && isYear(last) && areWhole && !isAboveYears
	areWavelengths := first >= 200 && math.Abs(step) <= 10 && (areWhole && n >= 3 || n >= 5) && stepsEvenly(values, step)
	return isCount || areYears || areWavelengths
}

func isYear(v float64) bool { return v >= 1900 && v <= 2100 && v == math.Trunc(v) }

// standsApart reports whether the numbers of c all differ, and all lie far from the given number of rows below them.
func standsApart(c cut, columns []profile, rows int) bool {
	values, areWhole := numbersIn(c)
	inOrder := len(values) >= 3 && isMonotonic(values)
	if rows < 2 || rows == 2 && !inOrder || len(values) == 1 && !isYear(values[0]) {
		return false
	}
	for j, p := range columns {
		v, spread := c.values[j].value, p.high-p.low
		isFar := v-p.high > 10*spread
		if rows > 2 && (inOrder || areWhole && p.fractions) { // such numbers are a header on less evidence
			isFar = max(v-p.high, p.low-v) > 3*spread || v > 0 && 10*v < p.low
		}
		if c.values[j].kind == number && (p.kind != number || !isFar) {
			return false
		}
	}
	slices.Sort(values)
	return isMonotonic(values)
}

// isMonotonic reports whether values rise at every step, or fall at every step.
func isMonotonic(values []float64) bool {
	for i := 1; i < len(values); i++ {
		if values[i] == values[i-1] || (values[i] > values[i-1]) != (values[1] > values[0]) {
			return false
		}
	}
	return true
}
