package dataset

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/simdml/simdml/mat"
)

// target gathers a column both as quantities and as classes, until all of it
// has been seen and tells which it is.
type target struct {
	column   int
	name     string
	values   []float32
	ids      []int32 // for each row, an index into labels
	labels   []label // the distinct values
	tooMany  bool    // there are more than MaxClasses numbers, so ids and labels are no longer kept up
	byWord   map[string]int32
	byNumber map[float64]int32
}

type label struct {
	name   string
	isWord bool
	value  float64
	first  *Error // where it was first seen
}

func newTarget(column int, names []string) *target {
	t := &target{column: column, byWord: map[string]int32{}, byNumber: map[float64]int32{}}
	if names != nil {
		t.name = names[column]
	}
	return t
}

func (t *target) reset() {
	t.values, t.ids, t.labels, t.tooMany = t.values[:0], t.ids[:0], t.labels[:0], false
	clear(t.byWord)
	clear(t.byNumber)
}

// add appends c, a cell in the current row of r.
func (t *target) add(c cell, r *Reader) error {
	var id int32
	var known bool
	if c.kind == word {
		c.text = norm.NFC.Bytes(c.text)
		id, known = t.byWord[string(c.text)]
	} else {
		id, known = t.byNumber[c.value]
		t.tooMany = t.tooMany || !known && len(t.byNumber) == MaxClasses
		known = known || t.tooMany || r.opts.Task == Regression
	}
	if !known {
		id = int32(len(t.labels))
		l := label{string(c.text), c.kind == word, c.value, r.locate(&Error{}, t.column)}
		switch {
		case !l.isWord:
			t.byNumber[c.value] = id
			if len(c.text) == 0 || bytes.ContainsAny(c.text, ".,eE") {
				l.name = strconv.FormatFloat(c.value, 'f', -1, 64) // 1.0 is the class 1, but +1 stays +1
			}
		case !utf8.Valid(c.text):
			return l.first.saying(fmt.Sprintf("%.40q is not UTF-8; save the file in that encoding", c.text), "")
		case len(t.byWord) > MaxClasses:
			return errTooManyClasses()
		default:
			t.byWord[l.name] = id
		}
		t.labels = append(t.labels, l)
	}
	t.values, t.ids = append(t.values, float32(c.value)), append(t.ids, id)
	return nil
}

func errTooManyClasses() error {
	return failf("", "the target has more than the limit of %d classes", MaxClasses)
}

// finish sets the Y, Target and Classes of table.
func (t *target) finish(table *Table, opts Options) error {
	table.Target, table.Y = t.name, mat.View(len(t.values), 1, t.values)
	firstWord := slices.IndexFunc(t.labels, func(l label) bool { return l.isWord })
	detect := opts.Task == DetectTask && len(opts.Classes) == 0
	if opts.Task == Regression || detect && slices.ContainsFunc(t.labels, func(l label) bool { return !l.isWord }) {
		if firstWord >= 0 {
			l := t.labels[firstWord]
			return l.first.saying(fmt.Sprintf("%.40q is text in a target of numbers", l.name), "Task")
		}
		if !detect || !t.looksLikeCodes() {
			return nil
		}
	}
	if t.tooMany || len(t.labels) > MaxClasses {
		return errTooManyClasses()
	}
	table.Classes = slices.Clone(opts.Classes)
	if len(opts.Classes) == 0 {
		var err error
		if table.Classes, err = t.classes(detect); err != nil {
			return err
		}
	}
	index := indexNames(table.Classes)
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

// looksLikeCodes is the rule that DetectTask describes.
func (t *target) looksLikeCodes() bool {
	low, high := math.Inf(1), math.Inf(-1)
	for _, l := range t.labels {
		if l.value != math.Trunc(l.value) {
			return false
		}
		low, high = min(low, l.value), max(high, l.value)
	}
	n, rows := len(t.labels), len(t.ids)
	isRun := (low == 0 || low == 1) && high-low == float64(n-1)
	return n >= 2 && !t.tooMany && (n == 2 || n <= 20 && rows >= 2*n || isRun && rows >= 10*n)
}

// classes returns the names in order: numbers by value, then words. If wary, it
// refuses two names that look like one class typed in two ways.
func (t *target) classes(wary bool) ([]string, error) {
	if len(t.labels) < 2 {
		return nil, failf("", "the target has only one class, %.40q", t.labels[0].name)
	}
	spellings := map[string]string{}
	for _, l := range t.labels {
		key := strings.TrimRight(nameKey(l.name), ".")
		if other, ok := spellings[key]; ok && wary {
			return nil, l.first.saying(fmt.Sprintf("%.40q and %.40q look like one class spelled in two ways: correct one, or ask for classification to keep both", l.name, other), "Task")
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
	return names, nil
}

// mayStartWithName reports whether the target's first cell, read as data, is a word that never comes again.
func (r *Reader) mayStartWithName(table *Table) bool {
	t := r.target
	return t != nil && r.names == nil && len(t.labels) > 0 && !slices.Contains(table.Skipped, 0) &&
		t.labels[0].isWord && !slices.Contains(t.ids[1:], 0)
}
