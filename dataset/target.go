package dataset

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/simdml/simdml/mat"
)

// target gathers a column both as quantities and as labels, until all of it
// has been seen and tells which it is. A label is its text, even if that is a number.
type target struct {
	from    *Reader
	column  int
	name    string
	values  []float32
	ids     []int32 // for each row, an index into labels
	labels  []label // the distinct texts
	byText  map[string]int32
	words   int  // how many of labels are not numbers
	tooMany bool // there are more than MaxClasses numbers, so further ones get no label

	gaps     int
	marker   string // the first word that was read as a missing value
	markerAt *Error
}

type label struct {
	name   string
	isWord bool
	value  float64
	first  *Error // where it was first seen
}

func newTarget(r *Reader, column int) *target {
	t := &target{from: r, column: column, byText: map[string]int32{}}
	if r.names != nil {
		t.name = r.names[column]
	}
	return t
}

func (t *target) reset() {
	t.values, t.ids, t.labels, t.words, t.tooMany = t.values[:0], t.ids[:0], t.labels[:0], 0, false
	clear(t.byText)
}

// read appends the cell of the current row, unless it is missing.
func (t *target) read() (complete bool, err error) {
	r := t.from
	var c cell
	if r.opts.wantsClasses() { // a label need not be a valid number, though it may look like one
		if c, _ = classify(r.src.text(t.column), r.opts.Missing); c.kind == number && r.isSentinel(float32(c.value)) {
			c.kind = missing
		}
	} else if c, err = r.cell(t.column); err != nil {
		return false, err
	}
	if c.kind == missing {
		return false, t.skip(r.src.text(t.column))
	}
	var id int32
	if c.kind == word || !t.tooMany && r.opts.Task != Regression {
		if id, err = t.labelOf(r.src.text(t.column), c); err != nil {
			return false, err
		}
	}
	t.values, t.ids = append(t.values, float32(c.value)), append(t.ids, id)
	return true, nil
}

// skip counts a missing target, which is written as text.
func (t *target) skip(text []byte) error {
	r := t.from
	if t.gaps++; t.marker == "" && len(text) > 0 {
		t.marker, t.markerAt = string(text), r.locate(&Error{}, t.column)
	}
	return r.skip(func() *Error {
		if len(text) > 0 && t.words == len(t.labels) && r.opts.Task != Regression {
			return t.errMarker()
		}
		return r.locate(failf("SkipIncomplete", "the value is missing"), t.column)
	})
}

func (t *target) gapNotes() []*Error {
	switch rows := plural(t.gaps, "row"); {
	case t.marker != "":
		return []*Error{failf("Missing", "left out %s with no target, such as %q", rows, t.marker)}
	case t.gaps > 0:
		return []*Error{failf("", "left out %s with no target", rows)}
	}
	return nil
}

func (t *target) errMarker() *Error {
	return t.markerAt.saying(fmt.Sprintf("%q reads as a missing value, but could be a class: skip incomplete rows, or keep it", t.marker), "Missing")
}

// savetxtNumber matches NumPy's default format, which nobody chose as the spelling of a label.
var savetxtNumber = regexp.MustCompile(`^-?\d\.\d{18}e[-+]\d\d$`)

// labelOf returns the index in t.labels of a cell, which it adds if it is new.
func (t *target) labelOf(text []byte, c cell) (int32, error) {
	if c.kind == word {
		text = norm.NFC.Bytes(text)
	}
	if id, ok := t.byText[string(text)]; ok {
		return id, nil
	}
	l := label{string(text), c.kind == word, c.value, t.from.locate(&Error{}, t.column)}
	switch {
	case !l.isWord && len(t.labels)-t.words == MaxClasses:
		t.tooMany = true
		return 0, nil
	case !utf8.Valid(text):
		return 0, t.from.locate(errNotUTF8(l.name), t.column)
	case t.words > MaxClasses:
		return 0, errTooManyClasses()
	case l.isWord:
		t.words++
	}
	id := int32(len(t.labels))
	if t.byText[l.name] = id; savetxtNumber.Match(text) {
		l.name = strconv.FormatFloat(c.value+0, 'f', -1, 64)
	}
	t.labels = append(t.labels, l)
	return id, nil
}

func errTooManyClasses() error {
	return failf("", "the target has more than the limit of %d classes", MaxClasses)
}

// finish sets the Y, Target and Classes of table.
func (t *target) finish(table *Table, opts Options) error {
	table.Target, table.Y = t.name, mat.View(len(t.values), 1, t.values)
	detect := opts.Task == DetectTask && len(opts.Classes) == 0
	if opts.Task == Regression || detect && slices.ContainsFunc(t.labels, func(l label) bool { return !l.isWord }) {
		var strays []error
		for _, l := range t.labels {
			if l.isWord && len(strays) < maxListed {
				strays = append(strays, l.first.saying(fmt.Sprintf("%.40q is text in a target of numbers", l.name), "Task"))
			}
		}
		if strays != nil {
			return join(strays)
		}
		if !detect || !t.looksLikeCodes() {
			return t.finishQuantities(table, opts)
		}
	}
	if t.tooMany || len(t.labels) > MaxClasses {
		return errTooManyClasses()
	}
	table.Classes = slices.Clone(opts.Classes)
	if len(opts.Classes) == 0 {
		var err error
		if table.Classes, err = t.classes(table, detect); err != nil {
			return err
		}
	}
	if opts.Encode && !opts.SkipIncomplete && opts.Missing == nil && t.markerLooksLikeClass() {
		return t.errMarker()
	}
	index := indexNames(table.Classes, labelKey)
	classOf := make([]float32, len(t.labels))
	for id, l := range t.labels {
		found := index.lookUp(l.name)
		if len(found) != 1 {
			return l.first.saying(fmt.Sprintf("%.40q is not one of the classes %s", l.name, listNames(table.Classes)), "")
		}
		classOf[id] = float32(found[0])
	}
	for i, id := range t.ids {
		t.values[i] = classOf[id]
	}
	return nil
}

// finishQuantities checks that float32 holds the target and, for Options.Encode, clips its outliers.
func (t *target) finishQuantities(table *Table, opts Options) error {
	r, y := t.from, table.Y
	if r.use == batches {
		return nil
	}
	if opts.Encode && (r.isNumeric == nil || !r.isNumeric[t.column]) {
		within := rangeWithoutOutliers(y, 0, sortedSample(y, 0, sampledValues), extents(y)[0])
		clipOutliers(table, y, 0, within, func(e *Error, row int) *Error { return r.locateIn(table, e, row, t.column) })
	}
	return join(r.roundingErrors(func(column int) bool { return column == t.column }))
}

// markerLooksLikeClass reports whether the word for a missing value is like NA among ZA and BW.
func (t *target) markerLooksLikeClass() bool {
	isCode := func(name string) bool {
		return len(name) == len(t.marker) && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
	}
	others := slices.DeleteFunc(slices.Clone(t.labels), func(l label) bool { return !isCode(l.name) })
	return isCode(t.marker) && len(others) >= 2
}

// looksLikeCodes is the rule that DetectTask describes.
func (t *target) looksLikeCodes() bool {
	low, high, isPadded, distinct := math.Inf(1), math.Inf(-1), false, map[string]bool{}
	for _, l := range t.labels {
		if l.value != math.Trunc(l.value) {
			return false
		}
		low, high, distinct[labelKey(l.name)] = min(low, l.value), max(high, l.value), true
		isPadded = isPadded || l.name[0] == '0' && l.value != 0
	}
	n, rows := len(distinct), len(t.ids)
	isRun := (low == 0 || low == 1) && high-low == float64(n-1)
	return n >= 2 && !t.tooMany && (n == 2 || (n <= 20 || isPadded) && rows >= 2*n || isRun && rows >= 10*n)
}

// labelKey is the same for labels that may be one class: cat, Cat and "cat.", or 1, 1.0 and 01.
func labelKey(name string) string {
	if value, _, ok := parseNumber([]byte(name)); ok && math.Abs(value) < 1<<53 {
		return strconv.FormatFloat(value+0, 'f', -1, 64)
	}
	return strings.TrimRight(nameKey(bareNumber(name)), ".")
}

// classes returns the names in order: numbers by value, then words. Two names that look
// like one class typed in two ways are an error if wary is set, and else a note in table.
func (t *target) classes(table *Table, wary bool) ([]string, error) {
	if len(t.labels) < 2 {
		return nil, failf("", "the target has only one class, %.40q", t.labels[0].name)
	}
	spellings, noted := map[string]string{}, 0
	for _, l := range t.labels {
		key := labelKey(l.name)
		if other, ok := spellings[key]; ok && other != l.name {
			cause := fmt.Sprintf("%.40q and %.40q look like one class spelled in two ways", l.name, other)
			if wary {
				return nil, l.first.saying(cause+": correct one, or ask for classification to keep both", "Task")
			} else if noted++; noted <= maxListed {
				table.Notes = append(table.Notes, l.first.saying(cause+", and are kept as two", ""))
			}
		}
		spellings[key] = l.name
	}
	rank := func(l label) float64 {
		if l.isWord {
			return math.Inf(1)
		}
		return l.value
	}
	var names []string
	for _, l := range slices.SortedFunc(slices.Values(t.labels), func(a, b label) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.name, b.name))
	}) {
		names = append(names, l.name)
	}
	return slices.Compact(names), nil
}

// mayStartWithName reports whether the target's first cell, read as data, is a word that never comes again.
func (r *Reader) mayStartWithName(table *Table) bool {
	t := r.target
	return t != nil && r.names == nil && len(t.labels) > 0 && !slices.Contains(table.Skipped, 0) &&
		t.labels[0].isWord && !slices.Contains(t.ids[1:], 0)
}
