package dataset

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
)

// separators are those that a file may use unannounced. The earlier wins a tie.
const separators = "\t;,| "

// separatorHint is the first line with which some programs tell Excel their separator.
var separatorHint = regexp.MustCompile(`^"?(?i:sep)=([\t;,|])"?$`)

// maxTitleLines bounds the search for the first row of data.
const maxTitleLines = 1000

// sampledLines is how many lines are looked at where the first two do not settle the layout.
const sampledLines = 100

// cut is a record split at one separator.
type cut struct {
	record
	separator               byte
	cells                   [][]byte
	kinds                   []cellKind
	numbers, words, markers int  // markers are such as NA
	splitsQuotes            bool // the separator seems to stand within quotes
}

func (l *layout) cutAt(rec record, separator byte) cut {
	c := cut{record: rec, separator: separator}
	cells, ok := split(nil, rec.text, separator)
	c.cells, c.splitsQuotes = cells, !ok
	for _, text := range c.cells {
		value, _ := l.notation.classify(text)
		c.kinds = append(c.kinds, value.kind)
		switch {
		case value.kind == number:
			c.numbers++
		case value.kind == word:
			c.words++
			c.splitsQuotes = c.splitsQuotes || bytes.Count(text, []byte(`"`))%2 == 1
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
	candidates string
	head       record   // the last line that could be the header; its line is 0 if there is none
	between    []record // the comments, blank lines and empty rows since then
	gap        int      // how many of those are not comments
}

func openText(in *input, opts *Options, n *notation, use purpose) (source, shape, error) {
	t := &text{lines: lines{r: in.utf8()}, in: in, opts: opts, notation: n, use: use}
	t.mark, t.isSure = byte(opts.Decimal), opts.Decimal != 0
	l := layout{text: t, candidates: separators}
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
	s.position, s.unit = &t.line, "line"
	t.separator, t.width, t.kinds = first.separator, s.width, first.kinds
	if first.words == 0 {
		t.values, t.starts = make([]float64, s.width), make([]int, s.width)
	}
	// What stands between the header and the first row is judged as it would be further down.
	t.ahead = slices.Concat(l.between, []record{first.record}, t.ahead)
	return t, s, err
}

// bestCut splits rec at the separator that agrees with head, or else yields the most numbers.
func (l *layout) bestCut(rec, head record) cut {
	var best cut
	bestScore := math.MinInt
	for _, separator := range []byte(l.candidates) {
		if separator != ' ' && bytes.IndexByte(rec.text, separator) < 0 {
			continue
		}
		c := l.cutAt(rec, separator)
		// Spaces are part of names and labels, unless nothing else separates, or only they part a row of numbers.
		othersServe := best.cells != nil && (best.numbers > 0 || c.numbers <= c.words)
		if len(c.cells) < 2 || separator == ' ' && c.words > 0 && (othersServe || l.use == labelsFile) {
			continue
		}
		score := 2*c.numbers - min(c.words, 1) // 1,5 2,5 is two numbers, not three cells
		const outweighsNumbers = 4 * MaxColumns
		if h := l.cutAt(head, separator); len(h.cells) > 1 && c.fitsUnder(h) {
			score += 2 * outweighsNumbers
		}
		if c.splitsQuotes {
			score -= outweighsNumbers
		}
		if score > bestScore {
			best, bestScore = c, score
		}
	}
	if best.cells != nil {
		return best
	}
	if strings.Contains(l.candidates, ",") {
		return l.cutAt(rec, ',')
	}
	return l.cutAt(rec, l.candidates[0])
}

// takeCopy returns the next record, as a copy.
func (l *layout) takeCopy() (rec record, err error) {
	if len(l.ahead) > 0 {
		rec, l.ahead = l.ahead[0], l.ahead[1:]
		return rec, nil
	}
	rec, err = l.record(l.candidates)
	rec.text = slices.Clone(rec.text)
	return rec, err
}

// peek returns up to n lines of text after c. It never keeps a live pipe waiting
// for the answer to a line that could be data.
func (l *layout) peek(c cut, n int) (below []record, err error) {
	mayWait := !l.isLive() || len(c.cells)-c.words < l.opts.Inputs && l.opts.Encoding == nil
	for i := 0; i < maxTitleLines && len(below) < n; i++ {
		if i == len(l.ahead) {
			if !l.ready() && (!mayWait || l.isLive() && len(below) > 0) {
				break
			}
			rec, err := l.record(l.candidates)
			if err == io.EOF {
				break
			} else if err != nil {
				return nil, err
			}
			l.ahead = append(l.ahead, record{slices.Clone(rec.text), rec.line})
		}
		if rec := l.ahead[i]; len(bytes.Trim(rec.text, separators)) > 0 && !isComment(rec.text) {
			below = append(below, rec)
		}
	}
	return below, nil
}

// firstRow reads past titles and comments to the first row of data, and leaves in l.head what is above it.
func (l *layout) firstRow() (cut, error) {
	hasComments := true
	for titles := 0; titles < maxTitleLines; {
		rec, err := l.takeCopy()
		if err == io.EOF && hasComments && l.head.line > 0 { // below the header, every row may start with "# "
			l.ahead, l.between, l.gap, hasComments = l.between, nil, 0, false
			continue
		} else if err == io.EOF {
			return cut{}, errNoRows()
		} else if err != nil {
			return cut{}, err
		}
		if isBlank := len(bytes.Trim(rec.text, " ")) == 0; isBlank || hasComments && isComment(rec.text) {
			if l.between = append(l.between, rec); isBlank {
				l.gap++
			}
			continue
		}
		if hint := separatorHint.FindSubmatch(rec.text); hint != nil && l.head.line == 0 {
			l.opts.Separator = cmp.Or(l.opts.Separator, rune(hint[1][0]))
			l.candidates = string(l.opts.Separator)
			l.passOverHead(len(l.between))
			continue
		}
		above := l.head
		if above.line == 0 {
			above = l.lastComment()
		}
		c := l.bestCut(rec, above)
		if len(c.cells) > MaxColumns {
			return c, errTooWide().at("line", rec.line)
		}
		if c.numbers == 0 && bytes.IndexByte(rec.text, 0) >= 0 {
			return c, errFormat()
		}
		if isData, err := l.isData(c); isData || err != nil {
			return c, err
		}
		titles += 1 + len(above.text)/4096 // every line is compared with the head, so a long one counts for more
		if filled(c.cells) == 0 {
			l.between, l.gap = append(l.between, rec), l.gap+1
		} else {
			l.passOverHead(len(l.between))
			l.head = rec
		}
	}
	return cut{}, failf("SkipLines", "no row of numbers is found in the first %d lines", l.number)
}

// passOverHead passes over l.head as a title, and the first n lines of l.between.
func (l *layout) passOverHead(n int) {
	for _, rec := range append([]record{l.head}, l.between[:n]...) {
		if len(trim(rec.text)) > 0 {
			l.passOver(rec.line)
		}
	}
	l.head, l.between, l.gap = record{}, l.between[n:], 0
}

// lastComment returns the last comment in l.between, without its "# ".
func (l *layout) lastComment() record {
	for _, rec := range slices.Backward(l.between) {
		if isComment(rec.text) {
			return record{rec.text[2:], rec.line}
		}
	}
	return record{}
}

// shapeFrom settles the columns, given the first row of data.
func (l *layout) shapeFrom(first cut) (s shape, err error) {
	head, err := l.header(first)
	if err != nil {
		return s, err
	}
	// Empty cells at the end are trailing separators, unless something else claims them.
	s.width, s.isText = max(1, filled(first.cells), filled(head.cells)), true
	if head.line > 0 {
		s.names = make([]string, s.width)
		for i, name := range head.cells[:min(s.width, len(head.cells))] {
			s.names[i] = strings.ToValidUTF8(string(name), "\ufffd")
		}
	} else if s.width < len(first.cells) {
		below, err := l.peek(first, sampledLines)
		if err != nil {
			return s, err
		}
		for _, rec := range below {
			cells, _ := split(nil, rec.text, first.separator)
			s.width = max(s.width, filled(cells))
		}
		all := len(first.cells)
		s.width = min(all, max(s.width, l.opts.Inputs))
		if e := l.opts.Encoding; e != nil && s.width < all && e.cellOf(l.opts.Inputs-1, all) >= 0 {
			if last := e.cellOf(l.opts.Inputs-1, s.width); last >= 0 && last != e.cellOf(l.opts.Inputs-1, all) {
				return s, failf("", "the line could end in a missing value or a spare separator: add a header").at("line", first.line)
			}
			s.width = all
		}
	}
	for column, kind := range first.kinds {
		if kind == word {
			s.textColumns = append(s.textColumns, column)
		}
	}
	return s, nil
}
