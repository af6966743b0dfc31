package dataset

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// This file reads the first lines of a text file ahead, and finds the separator that most of them agree on.

// separators are those that a file may use unannounced. The earlier wins a tie.
const separators = "\t;,| "

// separatorHint is the first line with which some programs tell Excel their separator.
var separatorHint = regexp.MustCompile(`^"?(?i:sep)=([\t;,|])"?$`)

// candidates returns the separators that the options allow.
func (t *text) candidates() string {
	if t.opts.Separator != 0 {
		return string(t.opts.Separator)
	} else if t.opts.Decimal == ',' {
		return strings.Replace(separators, ",", "", 1)
	}
	return separators
}

// readSample fills t.ahead, and returns those of its records that are neither empty nor comments.
func (t *text) readSample() (sample []record) {
	// Short lines of text fill the sample at 200, plain numbers at 13, and the longest lines at 4 or 5.
	const full, plainWeight, maxWeight = 200, 15, 40
	for weight := 0; weight < full; {
		if n := len(sample); n > 0 && t.isLive() && !t.ready() && t.couldBeRow(sample[n-1]) {
			break // the sender may be waiting for the answer
		}
		// A quote after a space is most often part of a sentence, and opens no cell.
		rec, err := t.record(cmp.Or(strings.TrimSuffix(t.candidates(), " "), " "))
		if t.afterAhead = err; err != nil {
			break
		}
		if len(sample) == 0 && separatorHint.Match(rec.text) {
			t.opts.Separator = cmp.Or(t.opts.Separator, rune(separatorHint.FindSubmatch(rec.text)[1][0]))
			t.passOver(rec.line)
			continue
		}
		rec.text = slices.Clone(rec.text)
		if t.ahead = append(t.ahead, rec); isEmpty(rec) || isComment(rec.text) {
			continue
		}
		sample, weight = append(sample, rec), weight+min(1+len(rec.text)/100, maxWeight)
		if len(bytes.TrimLeft(rec.text, "0123456789+-.eE"+separators)) == 0 {
			weight += plainWeight
		}
	}
	return sample
}

func isEmpty(rec record) bool { return len(bytes.Trim(rec.text, separators)) == 0 }

// couldBeRow reports whether rec has as many numbers as the model needs.
func (t *text) couldBeRow(rec record) bool {
	needed := max(1, t.opts.Inputs)
	if e := t.opts.Encoding; e != nil {
		needed = count(e.stored.Columns, func(c encodedColumn) bool { return c.Levels == nil })
	}
	return slices.ContainsFunc([]byte(t.candidates()), func(separator byte) bool {
		c := t.cut(rec, separator)
		return len(c.cells) >= t.opts.Inputs && len(c.cells)-c.words >= needed && !t.holdsWantedNames(c)
	})
}

// A cut is a record split at one separator.
type cut struct {
	record
	cells          [][]byte
	values         []cell
	numbers, words int
	splitsQuotes   bool // the separator seems to stand within quotes
}

func (t *text) cut(rec record, separator byte) cut {
	room := min(MaxColumns, bytes.Count(rec.text, []byte{separator})) + 1
	cells, ok := split(make([][]byte, 0, room), rec.text, separator)
	if len(cells) == 0 { // runs of spaces give no cell for a line of control characters
		cells = append(cells, nil)
	}
	c := cut{record: rec, cells: cells, values: make([]cell, len(cells)), splitsQuotes: !ok}
	for i, text := range cells {
		switch c.values[i], _ = t.notation.classify(text); c.values[i].kind {
		case number:
			c.numbers++
		case word:
			c.words++
			c.splitsQuotes = c.splitsQuotes || bytes.Count(text, []byte(`"`))%2 == 1
		}
	}
	return c
}

// fits reports whether c has the columns of other, trailing separators aside.
func (c cut) fits(other cut) bool {
	return filled(c.cells) <= len(other.cells) && filled(other.cells) <= len(c.cells)
}

// A grid is the sample split at one separator.
type grid struct {
	separator byte
	lines     []cut
	typical   cut // the fullest line with the commonest number of cells
	votes     int // how many lines fit that one
	lastVote  int // the line of the last of them
}

// gridAt splits the sample. A line of one cell has a vote only if isDefault is set, and it cannot be a title.
func (t *text) gridAt(sample []record, separator byte, isDefault bool) grid {
	g, widths := grid{separator: separator}, map[int]int{}
	hasVote := func(c cut) bool { return len(c.cells) > 1 || isDefault && (c.words == 0 || t.use == labelsFile) }
	for _, rec := range sample {
		c := t.cut(rec, separator)
		if g.lines = append(g.lines, c); hasVote(c) {
			widths[len(c.cells)]++
		}
		hasMoreGaps := len(c.cells) == len(g.typical.cells) && c.numbers+c.words < g.typical.numbers+g.typical.words
		if widths[len(c.cells)] >= widths[len(g.typical.cells)] && !hasMoreGaps {
			g.typical = c
		}
	}
	for _, c := range g.lines {
		if hasVote(c) && c.fits(g.typical) {
			g.votes, g.lastVote = g.votes+1, c.line
		}
	}
	return g
}

// beats compares votes, then quotes left whole, then numbers. Words count against a grid, so that 1,5 2,5 is two
// numbers and not three cells. A tie goes to a tab or a semicolon, since commas are more often part of the text.
func (g grid) beats(other grid) bool {
	a, b := g.typical, other.typical
	if g.votes != other.votes || g.votes == 0 {
		return g.votes > other.votes
	} else if a.splitsQuotes != b.splitsQuotes {
		return b.splitsQuotes
	}
	rank := func(g grid) int { return strings.IndexByte(separators, g.separator) }
	return cmp.Or(a.numbers-b.numbers, min(b.words, 1)-min(a.words, 1), rank(other)-rank(g)) > 0
}

// bestGrid splits the sample at the separator that most of its lines agree on.
func (t *text) bestGrid(sample []record) grid {
	candidates := t.candidates()
	usual := candidates[max(0, strings.IndexByte(candidates, ','))] // it also serves a file of one column
	best := t.gridAt(sample, usual, true)
	for _, separator := range []byte(candidates) {
		if separator == usual || !slices.ContainsFunc(sample, func(rec record) bool { return bytes.IndexByte(rec.text, separator) >= 0 }) {
			continue
		}
		if g := t.gridAt(sample, separator, false); g.beats(best) && (separator != ' ' || t.needsSpaces(g, best)) {
			best = g
		}
	}
	return best
}

// needsSpaces reports whether spaces separate cells. They are part of names and
// labels, unless nothing else separates the rows, or only they bring out the numbers.
func (t *text) needsSpaces(spaced, other grid) bool {
	a, b := spaced.typical, other.typical
	if a.words == 0 {
		return other.lastVote < spaced.lastVote || a.numbers > b.numbers || b.words > 0
	}
	return t.use != labelsFile && (other.lastVote < spaced.lastVote || b.numbers == 0 && a.numbers > a.words)
}

// A profile sums up one column of the sample.
type profile struct {
	kind      cellKind // that of most cells that are not missing
	low, high float64
	fractions bool // some numbers are not written as whole ones
}

func profiles(rows []cut, width int) []profile {
	all := make([]profile, width)
	for j := range all {
		p, numbers, words := &all[j], 0, 0
		for _, c := range rows {
			if j >= len(c.cells) || c.values[j].kind == missing {
				continue
			} else if c.values[j].kind == word {
				words++
				continue
			}
			v := c.values[j].value
			if numbers++; numbers == 1 {
				p.low, p.high = v, v
			}
			p.low, p.high, p.fractions = min(p.low, v), max(p.high, v), p.fractions || !isWhole(c.cells[j])
		}
		if words > numbers {
			p.kind = word
		} else if numbers == 0 {
			p.kind = missing
		}
	}
	return all
}

func count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}
