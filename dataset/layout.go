package dataset

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// separators are those that a file may use unannounced. The earlier wins a tie.
const separators = "\t;,| "

// separatorHint is the first line with which some programs tell Excel their separator.
var separatorHint = regexp.MustCompile(`^"?(?i:sep)=([\t;,|])"?$`)

// maxTitleLines bounds the search for the first row of data.
const maxTitleLines = 1000

// cut is a record split at one separator.
type cut struct {
	record
	separator               byte
	cells                   [][]byte
	kinds                   []cellKind
	numbers, words, markers int // markers are such as NA
}

func cutAt(rec record, separator byte) cut {
	c := cut{record: rec, separator: separator}
	c.cells, _ = split(nil, rec.text, separator)
	for _, text := range c.cells {
		value, _ := classify(text)
		c.kinds = append(c.kinds, value.kind)
		switch {
		case value.kind == number:
			c.numbers++
		case value.kind == word:
			c.words++
		case len(text) > 0:
			c.markers++
		}
	}
	return c
}

// fitsUnder reports whether c has the columns of head, trailing separators aside.
func (c cut) fitsUnder(head cut) bool {
	return filled(c.cells) <= len(head.cells) && filled(head.cells) <= len(c.cells)
}

// layout finds the separator, the header and the first row of a text file.
type layout struct {
	*text
	use        purpose
	candidates string
	head       record // the last line that could be the header; its line is 0 if there is none
	headIsWeak bool   // it is a comment, as numpy.savetxt writes a header
	gap        int    // the blank lines that follow it
}

func openText(in *input, opts *Options, use purpose) (source, shape, error) {
	t := &text{lines: lines{r: in.utf8()}, in: in, opts: opts, mark: byte(opts.Decimal), firmMark: byte(opts.Decimal)}
	l := layout{text: t, use: use, candidates: separators}
	if opts.Separator != 0 {
		l.candidates = string(opts.Separator)
	} else if opts.Decimal == ',' {
		l.candidates = strings.Replace(separators, ",", "", 1)
	}
	for range opts.SkipLines {
		if _, err := t.lines.next(); err != nil {
			break // the next read meets it again
		}
	}
	first, err := l.firstRow()
	if err != nil {
		return nil, shape{}, err
	}
	s, err := l.shapeFrom(first)
	t.separator, t.width = first.separator, s.width
	// Labels are counted against their rows, which tells blank lines from gaps.
	t.countsBlanks = s.width == 1 && use != labelsFile
	if s.names != nil && !l.headIsWeak {
		t.blanks = l.gap
	}
	if first.words == 0 {
		t.values = make([]float64, s.width)
	}
	t.ahead = slices.Insert(t.ahead, 0, first.record)
	return t, s, err
}

// bestCut splits rec at the separator that agrees with head, or else yields the most numbers.
func (l *layout) bestCut(rec, head record) cut {
	var best cut
	bestScore := -1
	for _, separator := range []byte(l.candidates) {
		if separator != ' ' && bytes.IndexByte(rec.text, separator) < 0 {
			continue
		}
		c := cutAt(rec, separator)
		// Spaces are part of names and labels, unless nothing else separates.
		if len(c.cells) < 2 || separator == ' ' && c.words > 0 && (bestScore >= 0 || l.use == labelsFile) {
			continue
		}
		score := 2*c.numbers - min(c.words, 1) + 1 // 1,5 2,5 is two numbers, not three cells
		if h := cutAt(head, separator); len(h.cells) > 1 && c.fitsUnder(h) {
			score += 4 * MaxColumns // outweighs any count of numbers
		}
		if score > bestScore {
			best, bestScore = c, score
		}
	}
	if bestScore >= 0 {
		return best
	}
	if strings.Contains(l.candidates, ",") {
		return cutAt(rec, ',')
	}
	return cutAt(rec, l.candidates[0])
}

// take returns the next record, as a copy.
func (l *layout) take() (rec record, err error) {
	if len(l.ahead) > 0 {
		rec, l.ahead = l.ahead[0], l.ahead[1:]
		return rec, nil
	}
	rec, err = l.record(l.candidates)
	rec.text = slices.Clone(rec.text)
	return rec, err
}

// peek returns the line of text after c. It never keeps a live pipe waiting
// for the answer to a line that could be data.
func (l *layout) peek(c cut) (rec record, ok bool, err error) {
	mayWait := l.use != batches || l.in.file != nil || len(c.cells)-c.words < l.opts.Inputs
	for i := range maxTitleLines {
		if i == len(l.ahead) {
			if !mayWait && !l.ready() {
				break
			}
			if rec, err = l.record(l.candidates); err == io.EOF {
				break
			} else if err != nil {
				return rec, false, err
			}
			l.ahead = append(l.ahead, record{slices.Clone(rec.text), rec.line})
		}
		if rec = l.ahead[i]; len(bytes.Trim(rec.text, separators)) > 0 && !isComment(rec.text) {
			return rec, true, nil
		}
	}
	return record{}, false, nil
}

// firstRow reads past titles and comments to the first row of data, and leaves in l.head what is above it.
func (l *layout) firstRow() (cut, error) {
	for titles := 0; titles < maxTitleLines; {
		rec, err := l.take()
		if err == io.EOF {
			return cut{}, errNoRows()
		} else if err != nil {
			return cut{}, err
		}
		if len(bytes.Trim(rec.text, " ")) == 0 {
			l.gap++
			continue
		}
		if isComment(rec.text) {
			if l.opts.Header != NoHeader && (l.head.line == 0 || l.headIsWeak) {
				l.head, l.headIsWeak, l.gap = record{rec.text[2:], rec.line}, true, 0
			}
			continue
		}
		if hint := separatorHint.FindSubmatch(rec.text); hint != nil && l.head.line == 0 {
			l.opts.Separator, l.gap = cmp.Or(l.opts.Separator, rune(hint[1][0])), 0
			l.candidates = string(l.opts.Separator)
			continue
		}
		c := l.bestCut(rec, l.head)
		if len(c.cells) > MaxColumns {
			return c, errTooWide().at("line", rec.line)
		}
		if c.numbers == 0 && bytes.IndexByte(rec.text, 0) >= 0 {
			return c, errFormat()
		}
		if isData, err := l.isData(c); isData || err != nil {
			return c, err
		}
		titles += 1 + len(l.head.text)/4096 // every line is compared with the head, so a long one counts for more
		if filled(c.cells) == 0 {
			l.gap++
		} else {
			l.head, l.headIsWeak, l.gap = rec, false, 0
		}
	}
	return cut{}, failf("SkipLines", "no row of numbers is found in the first %d lines", l.number)
}

// isData tells a row of data from a title or a header.
func (l *layout) isData(c cut) (bool, error) {
	hasHead := l.head.line > 0 && !l.headIsWeak
	if l.opts.Header != DetectHeader {
		return hasHead || l.opts.Header == NoHeader, nil
	}
	head := cutAt(l.head, c.separator)
	underHead := hasHead && c.fitsUnder(head) && 2*head.words >= filled(c.cells) && head.words >= min(2, len(c.cells))
	if c.numbers+c.markers == 0 {
		// Under a full header, even a line without a number is a row: a faulty one.
		if len(c.cells) == 1 {
			return underHead && c.words == 0, nil
		}
		return underHead && l.gap == 0 && c.separator != ' ' && c.words <= head.words && 2*head.words > len(c.cells), nil
	}
	if underHead {
		return true, nil
	}
	if l.holdsWantedNames(c) && !l.holdsWantedNames(head) {
		return false, nil
	}
	first, step, run := evenSteps(c)
	counts := 0 // the columns that c numbers from 0, as pandas does
	if first == 0 && step == 1 {
		counts = run
	}
	isScale := run >= 3 && first >= 200 && math.Abs(step) <= 10 // years, or wavelengths
	if counts > 0 && len(c.cells[0]) == 0 {
		return hasHead && c.fitsUnder(head), nil // pandas' header with row numbers
	}
	if c.words == 0 && counts == 0 && !isScale || hasHead && c.fitsUnder(head) && head.words > 1 {
		return true, nil
	}
	rec, ok, err := l.peek(c)
	if err != nil {
		return false, err
	}
	below := l.bestCut(rec, record{})
	isSentence, textBelow := c.separator == ' ', below.numbers+below.markers == 0
	if ok && c.words > 0 && (isSentence && below.separator != ' ' || textBelow && (isSentence || below.words > c.words)) {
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
	if namesNumbers || isScale || counts >= 4 || counts >= 2 && fractions >= counts {
		return false, errHeaderOrData(c.record)
	}
	return true, nil
}

func errHeaderOrData(rec record) error {
	return failf("Header", "%.40q could be a header or a row of data", rec.text).at("line", rec.line)
}

// evenSteps describes the n numbers of c if they are bare digits that rise or fall evenly. Otherwise n is 0.
func evenSteps(c cut) (first, step float64, n int) {
	for i, text := range c.cells {
		if c.kinds[i] != number {
			continue
		}
		whole, err := strconv.Atoi(string(text))
		if n == 0 {
			first = float64(whole)
		} else if n == 1 {
			step = float64(whole) - first
		}
		if err != nil || n > 0 && (step == 0 || float64(whole) != first+float64(n)*step) {
			return 0, 0, 0
		}
		n++
	}
	return first, step, n
}

// holdsWantedNames reports whether c names a column that the options ask for.
func (l *layout) holdsWantedNames(c cut) bool {
	kinds := map[string]cellKind{}
	for i, text := range c.cells {
		kinds[nameKey(string(text))] = c.kinds[i]
	}
	isName := func(name string) bool { return name != "" && kinds[nameKey(name)] == word }
	isAbsent := func(name string) bool { _, ok := kinds[nameKey(name)]; return !ok }
	features := l.opts.Features
	// Names that are numbers must all be there, and be too long to be there by chance.
	return isName(l.opts.Target) || slices.ContainsFunc(l.opts.Ignore, isName) || slices.ContainsFunc(features, isName) ||
		len(strings.Join(features, "")) > 3 && !slices.ContainsFunc(features, isAbsent)
}

// shapeFrom settles the columns, given the first row of data.
func (l *layout) shapeFrom(first cut) (s shape, err error) {
	head := cutAt(l.head, first.separator)
	isHeader, err := l.isHeader(head, first)
	if err != nil {
		return s, err
	}
	// Empty cells at the end are trailing separators, unless something else claims them.
	s.width = max(1, filled(first.cells))
	if isHeader {
		s.width = max(s.width, filled(head.cells))
		s.names = make([]string, s.width)
		for i, name := range head.cells[:min(s.width, len(head.cells))] {
			s.names[i] = strings.ToValidUTF8(string(name), "\ufffd")
		}
	} else if s.width < len(first.cells) {
		below, _, err := l.peek(first)
		if err != nil {
			return s, err
		}
		s.width = min(len(first.cells), max(s.width, l.opts.Inputs, filled(cutAt(below, first.separator).cells)))
	}
	for column, kind := range first.kinds {
		if kind == word {
			s.text = append(s.text, column)
		}
	}
	return s, nil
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
	case l.headIsWeak:
		return fits && head.words == len(head.cells) && !bytes.ContainsAny(head.text, ":="), nil
	case !fits && l.gap == 0 && oneNumber && l.opts.Separator == 0:
		return false, failf("Separator", "%.40q could be one number or two", first.text).at("line", first.line)
	case !given && filled(head.cells) == 1 && filled(first.cells) > 1, !given && !fits && l.gap > 0 && head.numbers < 2:
		return false, nil
	case !fits:
		return false, failf("SkipLines", "line %d has %d columns, but line %d above it has %d", first.line, len(first.cells), head.line, len(head.cells))
	}
	spoilt := filled(head.cells) == 1 && spoiltNumber.Match(head.cells[0]) || head.words > 0 && !bytes.ContainsFunc(head.text, unicode.IsLetter)
	if !given && spoilt && !l.holdsWantedNames(head) {
		return false, errHeaderOrData(head.record)
	}
	// A header names a column of numbers. A row whose numbers are all missing does not.
	for i := range min(len(head.cells), len(first.cells)) {
		if len(head.cells[i]) > 0 && first.kinds[i] != word {
			return true, nil
		}
	}
	if given || first.numbers == 0 || l.holdsWantedNames(head) {
		return true, nil
	}
	return false, errHeaderOrData(head.record)
}
