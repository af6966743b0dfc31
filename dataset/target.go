package dataset

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/simdml/simdml/mat"
)

// A target gathers a column until all of it has been seen and tells whether it holds
// quantities or classes. A class is its text, even if that is a number.
type target struct {
	from   *Reader
	column int
	name   string
	labels *dictionary
	cells  []float32 // for each row, as labels stores it

	gaps   int
	marker *Error // its cause is the first word that was read as a missing value
}

func newTarget(r *Reader, column int) *target {
	t := &target{from: r, column: column, labels: newDictionary(MaxClasses)}
	if r.names != nil {
		t.name = r.names[column]
	}
	return t
}

// read appends the cell of the current row, unless it is missing.
func (t *target) read() (complete bool, err error) {
	r := t.from
	var c cell
	if r.opts.wantsClasses() { // a label need not be a valid number, though it may look like one
		c, _ = r.notation.classify(r.src.text(t.column))
	} else if c, err = r.cell(t.column); err != nil {
		return false, err
	}
	switch {
	case c.kind == missing:
		return false, t.skip(r.src.text(t.column))
	case c.kind == number && (r.opts.Task == Regression || t.labels.isFull()):
		t.cells = append(t.cells, float32(c.value))
	default:
		t.cells = append(t.cells, t.labels.add(r.src.text(t.column), &r.notation))
	}
	return true, nil
}

// skip counts a missing target, which is written as text.
func (t *target) skip(text []byte) error {
	r := t.from
	if t.gaps++; t.marker == nil && len(text) > 0 {
		t.marker = r.locate(failf("", "%s", text), t.column)
	}
	return r.skip(func() *Error {
		if len(text) > 0 && r.opts.Task != Regression && !slices.ContainsFunc(t.labels.levels, func(l level) bool { return l.kind == number }) {
			return t.errMarker()
		}
		return r.locate(failf("SkipIncomplete", "the value is missing"), t.column)
	})
}

func (t *target) errMarker() *Error {
	return t.marker.saying(fmt.Sprintf("%q reads as a missing value, but could be a class: skip incomplete rows, or keep it", t.marker.cause), "Missing")
}

// finish sets the Y, Target and Classes of table.
func (t *target) finish(table *Table, opts Options) error {
	table.Target, table.Y = t.name, mat.View(len(t.cells), 1, t.cells)
	if t.marker != nil {
		table.Notes = append(table.Notes, failf("Missing", "left out %s with no target, such as %q", plural(t.gaps, "row"), t.marker.cause))
	} else if t.gaps > 0 {
		table.Notes = append(table.Notes, failf("", "left out %s with no target", plural(t.gaps, "row")))
	}
	numbers, words := t.labels.count(table.Y, 0)
	labels, detect := t.labels.used(), opts.Task == DetectTask && len(opts.Classes) == 0
	mayBeQuantities := opts.Task == Regression || detect && numbers > 0
	switch {
	case mayBeQuantities && words > 0:
		return join(t.from.errorsAt(table, wordsAmong(labels), t.column, "Task", "%.40q is text in a target of numbers"))
	case mayBeQuantities && (!detect || t.labels.isFull() || !lookLikeCodes(labels, numbers)):
		t.labels.replace(t.cells, func(l *level) float32 { return float32(l.value) })
		return t.checkQuantities(table, opts)
	case t.labels.isFull():
		return failf("", "the target has more than the limit of %d classes", MaxClasses)
	case opts.Encode && detect && len(labels) > 20 && 2*len(labels) > len(t.cells):
		return failf("Task", "the target is text that seldom recurs, such as %.40q, so it would make %d classes of %d rows", labels[0].text, len(labels), len(t.cells))
	case opts.Encode && !opts.SkipIncomplete && opts.Missing == nil && t.marker != nil && isCodeAmong(t.marker.cause, labels):
		return t.errMarker()
	}
	if table.Classes = slices.Clone(opts.Classes); len(opts.Classes) == 0 {
		if err := t.nameClasses(table, labels, detect); err != nil {
			return err
		}
	}
	index := indexNames(table.Classes, labelKey)
	var unknown []*level
	for _, l := range labels {
		if found := index.lookUp(l.text); len(found) == 1 {
			l.feature = float32(found[0])
		} else {
			unknown = append(unknown, l)
		}
	}
	t.labels.replace(t.cells, func(l *level) float32 { return l.feature })
	return join(t.from.errorsAt(table, unknown, t.column, "", "%.40q is not one of the classes %s", listNames(table.Classes)))
}

// checkQuantities checks that float32 holds the target and, for Options.Encode, clips its outliers.
func (t *target) checkQuantities(table *Table, opts Options) error {
	r, y := t.from, table.Y
	if r.use == batches { // the Reader checks once it has seen every row
		return nil
	}
	if opts.Encode && !r.isNumeric[t.column] {
		r.clipOutliers(table, y, 0, t.column, sortedSample(y, 0, sampledValues), extents(y)[0])
	}
	return join(r.roundingErrors(func(column int) bool { return column == t.column }))
}

// isCodeAmong reports whether the word for a missing value is like NA among ZA and BW.
func isCodeAmong(marker string, labels []*level) bool {
	isCode := func(text string) bool { return strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" && text != "YES" }
	return isCode(marker) && !slices.ContainsFunc(labels, func(l *level) bool { return !isCode(l.text) }) &&
		slices.ContainsFunc(labels, func(l *level) bool { return len(l.text) == len(marker) })
}

// lookLikeCodes is the rule that DetectTask describes.
func lookLikeCodes(labels []*level, rows int) bool {
	low, high, isPadded, distinct := math.Inf(1), math.Inf(-1), false, map[string]bool{}
	for _, l := range labels {
		if l.value != math.Trunc(l.value) {
			return false
		}
		low, high, distinct[labelKey(l.text)] = min(low, l.value), max(high, l.value), true
		isPadded = isPadded || l.text[0] == '0' && l.value != 0
	}
	n := len(distinct)
	isRun := (low == 0 || low == 1) && high-low == float64(n-1)
	return n >= 2 && (n == 2 || (n <= 20 || isPadded) && rows >= 2*n || isRun && rows >= 10*n)
}

// labelKey is the same for labels that may be one class: cat, Cat and "cat.", or 1, 1.0 and 01.
func labelKey(name string) string {
	if value, _, ok := parseNumber([]byte(name)); ok && math.Abs(value) < 1<<53 {
		return strconv.FormatFloat(value+0, 'f', -1, 64) // adding 0 turns -0 into 0
	}
	return strings.TrimRight(nameKey(bareNumber(name)), ".")
}

// savetxtNumber matches NumPy's default format, which nobody chose as the spelling of a label.
var savetxtNumber = regexp.MustCompile(`^-?\d\.\d{18}e[-+]\d\d$`)

// nameClasses sets table.Classes: numbers by value, then words. Two labels that
// look like one class typed in two ways are an error if wary is set, and else a note.
func (t *target) nameClasses(table *Table, labels []*level, wary bool) error {
	if len(labels) < 2 {
		return failf("", "the target has only one class, %.40q", labels[0].text)
	} else if errs := t.from.checkUTF8(table, labels, t.column); errs != nil {
		return join(errs)
	}
	slices.SortFunc(labels, byFirstRow)
	spellings, noted := map[string]string{}, 0
	for _, l := range labels {
		key := labelKey(l.text)
		if savetxtNumber.MatchString(l.text) {
			l.text = key
		}
		if other, ok := spellings[key]; ok && other != l.text && noted < maxListed {
			e := t.from.locateIn(table, failf("", "%.40q and %.40q look like one class spelled in two ways", l.text, other), l.firstAt, t.column)
			if wary {
				return e.saying(e.cause+": correct one, or ask for classification to keep both", "Task")
			}
			table.Notes, noted = append(table.Notes, e.saying(e.cause+", and are kept as two", "")), noted+1
		}
		spellings[key] = l.text
	}
	slices.SortFunc(labels, func(a, b *level) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.value, b.value), cmp.Compare(a.text, b.text))
	})
	for _, l := range labels {
		table.Classes = append(table.Classes, l.text)
	}
	table.Classes = slices.Compact(table.Classes)
	return nil
}

// loneFirstWord returns the target's first cell if that was read as data, but is a word that never comes again.
func (r *Reader) loneFirstWord(table *Table) *level {
	t := r.target
	if t == nil || r.names != nil || len(t.cells) == 0 || table.rowAsRead(0) != 0 || !isGap(t.cells[0]) {
		return nil
	}
	t.labels.count(mat.View(len(t.cells), 1, t.cells), 0)
	if l := &t.labels.levels[unboxID(t.cells[0])]; l.kind == word && l.count == 1 {
		return l
	}
	return nil
}
