package dataset

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"
)

// This file finds where the table starts in a text file, and how wide it is.

func openText(in *input, opts *Options, n *notation, use purpose) (source, shape, error) {
	t := &text{lines: lines{r: in.utf8()}, in: in, opts: opts, notation: n, use: use}
	for range opts.SkipLines {
		if _, err := t.lines.next(); err != nil {
			break // the next read meets it again
		}
	}
	sample := t.readSample()
	if len(sample) == 0 && t.afterAhead == io.EOF {
		return nil, shape{}, errNoRows()
	} else if len(sample) == 0 {
		return nil, shape{}, t.afterAhead
	}
	g := t.bestGrid(sample)
	if t.separator = g.separator; g.lines[0].numbers == 0 && bytes.IndexByte(sample[0].text, 0) >= 0 {
		return nil, shape{}, errFormat()
	} else if len(g.typical.cells) > MaxColumns {
		return nil, shape{}, errTooWide().at("line", g.typical.line)
	}
	head, rows, err := t.findTable(g)
	if err != nil {
		return nil, shape{}, err
	} else if t.afterAhead == io.EOF && !slices.ContainsFunc(t.ahead, func(rec record) bool { return !isEmpty(rec) }) {
		return nil, shape{}, errNoRows()
	}
	if t.width, err = t.tableWidth(head, rows); err != nil {
		return nil, shape{}, err
	}
	s := shape{width: t.width, position: &t.line, unit: "line", text: t}
	if head.line > 0 {
		s.names = make([]string, t.width)
		for j, name := range head.cells[:min(t.width, len(head.cells))] {
			s.names[j] = strings.ToValidUTF8(string(name), "\ufffd")
		}
	}
	t.columns = profiles(rows, t.width)
	if t.nameColumn = slices.IndexFunc(t.columns, func(p profile) bool { return p.kind == word }); t.nameColumn < 0 {
		t.values, t.starts = make([]float64, t.width), make([]int, t.width)
	}
	if opts.Encode || opts.Encoding != nil {
		t.findAmounts(rows)
	}
	t.mark, t.isSure = byte(opts.Decimal), opts.Decimal != 0
	return t, s, nil
}

// findTable returns the header, whose line is 0 if there is none, and the sampled rows. It leaves in t.ahead
// what follows the header or the titles, so that comments and empty rows are judged as they are further down.
func (t *text) findTable(g grid) (head cut, rows []cut, err error) {
	var title cut
	for rows = g.lines; t.opts.Header == DetectHeader && len(rows) > 1 && t.isTitle(g, rows); {
		title, rows = rows[0], rows[1:]
	}
	first := rows[0]
	comment := t.headerInComment(title, first)
	isHeader := t.opts.Header == WithHeader && (comment.line == 0 || first.numbers == 0 || t.holdsWantedNames(first))
	if t.opts.Header == DetectHeader {
		if !first.fits(g.typical) && first.words > first.numbers {
			return head, nil, errWidths(first, g.typical)
		} else if isHeader, err = t.isHeader(first, rows[1:]); err != nil {
			return head, nil, err
		}
	}
	_, _, isOneNumber := parseNumber(trim(first.text))
	isUnderTitle := title.line > 0 && first.line == title.line+1
	switch {
	case isHeader && len(rows) > 1 && !rows[1].fits(first) && !g.typical.fits(first):
		return head, nil, errWidths(first, rows[1])
	case isHeader:
		head, rows = first, rows[1:]
	case comment.line > 0:
		head = comment
	case isUnderTitle && filled(title.cells) > 1:
		return head, nil, errWidths(title, first)
	case isUnderTitle && isOneNumber && !first.fits(title) && t.opts.Separator == 0:
		return head, nil, failf("Separator", "%.40q could be one number or two", first.text).at("line", first.line)
	}
	// Empty rows below a title only set it apart. In one column, so do those near a comment.
	setApart := len(first.cells) == 1 && slices.ContainsFunc(t.ahead, func(rec record) bool { return rec.line < first.line && isComment(rec.text) })
	for len(t.ahead) > 0 {
		rec := t.ahead[0]
		if rec.line > max(head.line, title.line) && (rec.line >= first.line || !setApart && (title.line == 0 || !isEmpty(rec))) {
			break
		} else if t.ahead = t.ahead[1:]; rec.line != head.line && len(trim(rec.text)) > 0 {
			t.passOver(rec.line)
		}
	}
	return head, rows, nil
}

func errWidths(above, below cut) error {
	return failf("SkipLines", "line %d has %d columns, but line %d above it has %d", below.line, len(below.cells), above.line, len(above.cells))
}

// isTitle reports whether the first of lines is text that stands above the table.
func (t *text) isTitle(g grid, lines []cut) bool {
	c, next, isSentence := lines[0], lines[1], g.separator == ' '
	if c.words == 0 || !slices.ContainsFunc(c.cells, isName) || c.numbers > 1 && !(isSentence && c.words >= c.numbers) {
		return false
	} else if !c.fits(g.typical) {
		return true
	} else if t.holdsWantedNames(c) && !t.holdsWantedNames(next) {
		return false
	}
	// A line as wide as the table is a title only if it is set apart, or says less than a header below it.
	isApart, columns := next.line > c.line+1, profiles(lines[2:], len(next.cells))
	if len(c.cells) > 1 && filled(c.cells) == 1 && (isApart || next.values[0].kind == number || next.words == filled(next.cells)) {
		return true
	}
	isAboveHeader := next.numbers == 0 && namesNumbers(next, columns) || t.holdsWantedNames(next) && !t.holdsWantedNames(c)
	return isAboveHeader && (isApart || isSentence || len(c.cells) == 1 || c.words < next.words)
}

// remark matches a comment such as "Source: here" or "seed=1", which names no columns.
var remark = regexp.MustCompile(`^[^,;|\t]*: |^\w+ ?=`)

// headerInComment returns the comment between title and first that names the columns, as NumPy writes it.
// That is one with names that the options ask for, or else the last.
func (t *text) headerInComment(title, first cut) (head cut) {
	isLast := true
	for _, rec := range slices.Backward(t.ahead) {
		if rec.line < title.line || rec.line >= first.line || !isComment(rec.text) || t.opts.Header == NoHeader {
			continue
		}
		c := t.cut(record{rec.text[len("# "):], rec.line}, t.separator)
		if first.fits(c) && t.holdsWantedNames(c) {
			return c
		} else if isLast && first.fits(c) && (c.numbers == 0 && c.words > 0 || t.opts.Header == WithHeader) && !remark.Match(c.text) {
			head = c
		}
		isLast = false
	}
	return head
}

// tableWidth takes empty cells at the ends of lines as trailing separators, unless something else claims them.
func (t *text) tableWidth(head cut, rows []cut) (int, error) {
	width := max(1, filled(head.cells))
	if len(rows) == 0 {
		return width, nil
	}
	all := len(rows[0].cells)
	if head.line > 0 {
		return max(width, min(len(head.cells), filled(rows[0].cells))), nil
	}
	for _, c := range rows {
		width = min(all, max(width, filled(c.cells), t.opts.Inputs))
	}
	if e, last := t.opts.Encoding, t.opts.Inputs-1; e != nil && width < all && e.cellOf(last, all) >= 0 {
		if at := e.cellOf(last, width); at >= 0 && at != e.cellOf(last, all) {
			return 0, failf("", "the line could end in a missing value or a spare separator: add a header").at("line", rows[0].line)
		}
		return all, nil
	}
	return width, nil
}
