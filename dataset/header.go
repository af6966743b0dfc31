package dataset

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// This file tells titles, the header and the first row of a text file apart.

// isData tells a row of data from a title or a header. What the options say counts
// first, then the line above, and only then the line below, which a live pipe may not have sent.
func (l *layout) isData(c cut) (bool, error) {
	head, hasHead := l.cutAt(l.head, c.separator), l.head.line > 0
	fits := hasHead && c.fitsUnder(head)
	switch l.opts.Header {
	case NoHeader:
		return true, nil
	case WithHeader: // the header may be a comment, as NumPy writes it
		comment := l.cutAt(l.lastComment(), c.separator)
		return hasHead || comment.line > 0 && c.numbers > 0 && c.fitsUnder(comment) && !remark.Match(comment.text) && !l.holdsWantedNames(c), nil
	}
	isNamed, headIsNamed := l.holdsWantedNames(c), l.holdsWantedNames(head)
	underFullHeader := fits && 2*head.words >= filled(c.cells) && head.words >= min(2, len(c.cells))
	hasOnlyText := c.numbers+c.markers == 0
	numbers := seriesIn(c)
	switch {
	case c.words > 0 && !isNamed && (fits && headIsNamed || l.holdsLevels(c) || !slices.ContainsFunc(c.cells, isName)):
		return true, nil
	case hasOnlyText && len(c.cells) == 1:
		return underFullHeader && c.words == 0, nil
	case hasOnlyText:
		return underFullHeader && l.gap == 0 && c.separator != ' ' && c.words <= head.words && 2*head.words > len(c.cells), nil
	case underFullHeader:
		return true, nil
	case isNamed && !headIsNamed:
		return false, nil
	case numbers.fromZero > 0 && len(c.cells[0]) == 0: // pandas' header with row numbers
		return fits, nil
	case c.words == 0 && numbers == series{}, fits && head.words > 1:
		return true, nil
	}
	return l.isLikeNextLine(c, numbers)
}

// isLikeNextLine reports whether c, which has numbers, is data like the line below it, and not a title.
// If it could be a header, that is an error.
func (l *layout) isLikeNextLine(c cut, numbers series) (bool, error) {
	next, err := l.peek(c, 1)
	if err != nil {
		return false, err
	}
	below := l.bestCut(append(next, record{})[0], record{})
	isSentence, textBelow := c.separator == ' ', below.numbers+below.markers == 0
	if len(next) > 0 && c.words > 0 && (isSentence && below.separator != ' ' || textBelow && (isSentence || below.words > c.words)) {
		return false, nil // a title with a number in it
	}
	fractions, namesNumbers := 0, false
	for i := range min(len(c.cells), len(below.cells)) {
		if below.kinds[i] == number {
			namesNumbers = namesNumbers || c.kinds[i] == word && c.fitsUnder(below)
			if len(bytes.TrimLeft(below.cells[i], "+-0123456789")) > 0 {
				fractions++
			}
		}
	}
	// A count such as 0,1 is common in data, so a short one is suspect only above fractions.
	count := numbers.fromZero + numbers.fromOne
	if namesNumbers || numbers.isScale || numbers.fromZero >= 4 || fractions >= count && (numbers.fromZero >= 2 || numbers.fromOne >= 3) {
		return false, errHeaderOrData(c.record)
	}
	return true, nil
}

func errHeaderOrData(rec record) error {
	return failf("Header", "%.40q could be a header or a row of data", rec.text).at("line", rec.line)
}

// A series is a pattern in the numbers of a line that suggests a header.
type series struct {
	fromZero, fromOne int  // how many numbers there are, if they count from there
	isScale           bool // they are such as years or wavelengths
}

func seriesIn(c cut) (s series) {
	var values []float64
	isWhole := true
	for _, text := range c.cells {
		if value, mark, ok := parseNumber(text); ok {
			values, isWhole = append(values, value), isWhole && mark == 0
		}
	}
	n := len(values)
	if n == 0 || !isMonotonic(values) {
		return s
	}
	first, last := values[0], values[n-1]
	step, isEven := (last-first)/float64(max(1, n-1)), true
	for i, v := range values {
		isEven = isEven && math.Abs(first+float64(i)*step-v) <= math.Abs(step)/100
	}
	if isWhole && step == 1 && first == 0 {
		s.fromZero = n
	} else if isWhole && step == 1 && first == 1 {
		s.fromOne = n
	}
	areYears := isWhole && min(first, last) >= 1900 && max(first, last) <= 2100
	s.isScale = n >= 3 && (areYears || isEven && first >= 200 && math.Abs(step) <= 10 && (isWhole || n >= 5))
	return s
}

// placeholder matches what programs write for a missing value, other than the usual words.
var placeholder = regexp.MustCompile(`^(?i:|none|nil|null|nan|nat|n/a|undefined|missing|unknown|(?-i:NA|na|\?))$`)

// isName reports whether a cell could name a column.
func isName(cell []byte) bool { return !placeholder.Match(cell) }

// holdsLevels reports whether most categories of the model find one of their levels in c.
func (l *layout) holdsLevels(c cut) bool {
	e, balance := l.opts.Encoding, 0
	if e == nil || e.cellOf(0, len(c.cells)) < 0 {
		return false
	}
	for i, column := range e.stored.Columns {
		if _, ok := column.features[string(c.cells[e.cellOf(i, len(c.cells))])]; ok {
			balance++
		} else if column.Levels != nil {
			balance--
		}
	}
	return balance > 0
}

// holdsWantedNames reports whether c names a column that the options ask for.
func (l *layout) holdsWantedNames(c cut) bool {
	if l.opts.Target == "" && len(l.opts.Ignore)+len(l.opts.Features) == 0 {
		return false
	}
	kinds := map[string]cellKind{}
	for i, text := range c.cells {
		kinds[nameKey(string(text))] = c.kinds[i]
	}
	isWord := func(name string) bool { return name != "" && kinds[nameKey(name)] == word }
	isAbsent := func(name string) bool { _, ok := kinds[nameKey(name)]; return !ok }
	features := l.opts.Features
	// Names that are numbers must all be there, and be too long to be there by chance.
	return isWord(l.opts.Target) || slices.ContainsFunc(l.opts.Ignore, isWord) || slices.ContainsFunc(features, isWord) ||
		len(strings.Join(features, "")) > 3 && !slices.ContainsFunc(features, isAbsent)
}

// header returns the header, whose line is 0 if there is none. It leaves in l.between the lines that are still to be read.
func (l *layout) header(first cut) (cut, error) {
	head := l.cutAt(l.head, first.separator)
	if isRow, err := l.recursBelow(head, first); isRow || err != nil {
		l.between = slices.Insert(l.between, 0, l.head)
		return cut{}, err
	}
	if isHeader, err := l.isHeader(head, first); isHeader || err != nil {
		return head, err
	}
	return l.headerInComment(first), nil
}

// headerInComment returns the comment that names the columns, as NumPy writes it, if there is one. It passes over what is above.
func (l *layout) headerInComment(first cut) (head cut) {
	last, passed := l.lastComment(), 0
	for i, rec := range l.between {
		if isComment(rec.text) && l.opts.Header != NoHeader {
			c := l.cutAt(record{rec.text[2:], rec.line}, first.separator)
			looksLikeNames := l.opts.Header == WithHeader || c.numbers+c.markers == 0 && !remark.Match(c.text)
			if first.fitsUnder(c) && (l.holdsWantedNames(c) || rec.line == last.line && head.line == 0 && looksLikeNames) {
				head, passed = c, i
			}
		}
	}
	if head.line > 0 {
		l.between = slices.Delete(l.between, passed, passed+1)
	} else if l.head.line > 0 { // empty rows below a title only set it apart
		for passed < len(l.between) && !isComment(l.between[passed].text) {
			passed++
		}
	}
	if len(first.cells) == 1 && last.line > 0 { // in one column, any comment or blank line would read as a row
		passed = len(l.between)
	}
	l.passOverHead(passed)
	return head
}

// remark matches a comment such as "Source: here" or "seed=1", which names no columns.
var remark = regexp.MustCompile(`^[^,;|\t]*: |^\w+ ?=`)

// recursBelow reports whether, in a table of nothing but text, half the cells of head come again in their columns.
func (l *layout) recursBelow(head, first cut) (bool, error) {
	if first.numbers > 0 || head.line == 0 || l.opts.Header != DetectHeader || !first.fitsUnder(head) || l.holdsWantedNames(head) {
		return false, nil
	}
	below, err := l.peek(first, sampledLines)
	recurring := map[int]bool{}
	for _, rec := range append(below, first.record) {
		cells, _ := split(nil, rec.text, first.separator)
		for i := range min(len(cells), len(head.cells)) {
			if len(cells[i]) > 0 && bytes.Equal(cells[i], head.cells[i]) {
				recurring[i] = true
			}
		}
	}
	return 2*len(recurring) >= len(head.cells), err
}

// spoiltNumber matches such as "-", "5 kg" and "about 0.5". In one column, no other cell shows that their line is data.
var spoiltNumber = regexp.MustCompile(`^\PL*$|^[-+<>~]?\pN|^\pL+ \d+[.,]\d+$`)

// isHeader tells whether the line above the first row is its header or a title.
func (l *layout) isHeader(head, first cut) (bool, error) {
	fits, given := first.fitsUnder(head), l.opts.Header == WithHeader
	_, _, oneNumber := parseNumber(trim(first.text))
	switch {
	case head.line == 0:
		return false, nil
	case !fits && l.gap == 0 && oneNumber && l.opts.Separator == 0:
		return false, failf("Separator", "%.40q could be one number or two", first.text).at("line", first.line)
	case !given && filled(head.cells) == 1 && filled(first.cells) > 1, !given && !fits && l.gap > 0 && head.numbers < 2:
		return false, nil
	case !fits:
		return false, failf("SkipLines", "line %d has %d columns, but line %d above it has %d", first.line, len(first.cells), head.line, len(head.cells))
	}
	spoilt := filled(head.cells) == 1 && spoiltNumber.Match(head.cells[0]) || head.words > 0 && !bytes.ContainsFunc(head.text, unicode.IsLetter)
	isOneWord := head.words > 1 && len(slices.CompactFunc(slices.Clone(head.cells), bytes.Equal)) == 1
	if !given && (spoilt || isOneWord) && !l.holdsWantedNames(head) {
		return false, errHeaderOrData(head.record)
	}
	// A header names a column of numbers. A row whose numbers are all missing does not.
	for i := range min(len(head.cells), len(first.cells)) {
		if isName(head.cells[i]) && first.kinds[i] != word {
			return true, nil
		}
	}
	if given || first.numbers == 0 || l.holdsWantedNames(head) {
		return true, nil
	}
	return false, errHeaderOrData(head.record)
}
