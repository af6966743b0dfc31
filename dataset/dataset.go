// Package dataset reads data files into matrices: CSV and its kin, NumPy .npy
// and IDX, gzipped or not. The content decides the format, never the name.
//
// [ReadFile] and [Read] take a whole file. A [Reader] takes it in batches, or
// line by line from a live pipe. What is missing, malformed or ambiguous is an
// [*Error] that gives the place and the option that settles it. With
// Options.Encode, text and missing cells become features through an [Encoding].
package dataset

import (
	"cmp"
	"io"
	"iter"
	"math"
	"os"
	"strings"

	"github.com/simdml/simdml/mat"
)

// Input past these limits is refused.
const (
	MaxLineBytes = 32 << 20
	MaxColumns   = 1 << 20
	MaxClasses   = 10_000
	// MaxValues bounds the matrix of Read. A Reader takes any number of rows.
	MaxValues = min(1<<32, math.MaxInt/8)
)

// Options says which columns to read, and settles what a file leaves open.
// A column is given by its name or by its position, counted from 1.
type Options struct {
	Target         string   // the column that goes to Y instead of X
	Ignore         []string // columns to leave out
	SkipIncomplete bool     // drop rows with a missing value, instead of failing
	Task           Task     // whether the target holds classes or quantities

	// Missing lists the words or numbers that mean a missing value, as an empty
	// cell does. Unless it is nil, it replaces the usual NA, NaN, null, ? and so on.
	Missing []string

	// Encode makes features of a table as it is, and returns how in Table.Encoding.
	// Text is one-hot encoded, missing numbers are filled and mistyped ones clipped.
	// Identifiers, free text and rows with no target are left out. Only for Read.
	Encode      bool
	Categorical []string // columns that Encode takes as categories, whatever they hold
	Numeric     []string // columns that Encode takes as numbers, and neither leaves out nor clips
	// NumbersOnly suits Encode to clustering. It leaves text out, changes no
	// number, and skips incomplete rows, unless those are most of the rows.
	NumbersOnly bool

	// Labels is a file that holds the target, a row for each row of data.
	// Target then picks among its columns, if it has several. Only for Read.
	Labels io.Reader

	// These fit a file to a model. Features and Classes come from the Table it
	// was trained on; Inputs, its width, is enough for a model without names.
	// X then has the model's columns in the model's order.
	Features []string
	Inputs   int
	Classes  []string
	Encoding *Encoding // takes the place of Features and Inputs

	// These describe a text file. Zero means that the file decides.
	Separator rune // an ASCII character; ' ' stands for any run of spaces and tabs
	Decimal   rune // '.' or ','; the other one may then group thousands
	Header    Header
	SkipLines int // lines to pass over at the top
}

// Task says how to read the target.
type Task int

const (
	// DetectTask takes as classes text, and whole numbers that look like codes:
	// two values, up to 20 that recur, any that recur and have leading zeros,
	// or an unbroken run from 0 or 1 with ten rows to a value.
	DetectTask Task = iota
	Classification
	Regression
)

// Header says whether the first line of a text file names the columns.
type Header int

const (
	DetectHeader Header = iota
	WithHeader
	NoHeader
)

// Table holds the rows of a file, or one batch of them.
type Table struct {
	X mat.Matrix // the features
	Y mat.Matrix // one column: an index into Classes, or else a quantity; empty without a target

	// Features names the columns of X. Without a header it is nil, unless
	// columns were left out: names such as "column 2 of 5" then record which.
	Features []string
	Target   string   // the name of the target, if it has one
	Classes  []string // sorted; two for a binary target, none for regression
	Skipped  []int    // the incomplete rows that were dropped, counted from 0 among all that were read

	// These are set by Read.
	Encoding *Encoding // what Options.Encode learned
	Notes    []*Error  // what was passed over, assumed or changed, for the user to read
}

// Rows yields, for every row that was read, its index in X, or -1 if it was
// skipped. Output written in this order lines up with the input.
func (t *Table) Rows() iter.Seq[int] {
	return func(yield func(int) bool) {
		skipped := 0
		for i := range t.X.Rows + len(t.Skipped) {
			row := i - skipped
			if skipped < len(t.Skipped) && t.Skipped[skipped] == i {
				row = -1
				skipped++
			}
			if !yield(row) {
				return
			}
		}
	}
}

// rowAsRead returns the index of a row of X among all that were read.
func (t *Table) rowAsRead(row int) int {
	for _, skipped := range t.Skipped {
		if skipped <= row {
			row++
		}
	}
	return row
}

// keepRows moves to Skipped the rows that keep refuses, and drops their labels from target unless that is nil.
func (t *Table) keepRows(target *target, keep func(row []float32, asRead int) bool) {
	var skipped []int
	kept := 0
	for i := range t.Rows() {
		if asRead := kept + len(skipped); i < 0 || !keep(t.X.Row(i), asRead) {
			skipped = append(skipped, asRead)
			continue
		}
		if kept != i {
			copy(t.X.Row(kept), t.X.Row(i))
		}
		if target != nil {
			target.cells[kept] = target.cells[i]
		}
		kept++
	}
	t.X, t.Skipped = t.X.Slice(0, kept, 0, t.X.Cols), skipped
	if target != nil {
		target.cells = target.cells[:kept]
	}
}

// ReadFile calls Read on the file at path.
func ReadFile(path string, opts Options) (*Table, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(f, opts)
}

// Read reads all of in, which must hold at least one complete row. From a file
// it needs little more memory than the result, and from a pipe twice that.
// Several faults may come joined, as by [errors.Join].
func Read(in io.Reader, opts Options) (*Table, error) {
	dataOpts := opts
	if opts.Labels != nil {
		dataOpts.Target = ""
	}
	r, err := newReader(in, dataOpts, wholeFile)
	if err != nil {
		return nil, err
	}
	t, err := r.readAll()
	if err != nil {
		return nil, err
	}
	target := r.target
	t.Notes = r.Notes()
	// The features may be named by numbers.
	if l := r.loneFirstWord(t); l != nil && opts.Header == DetectHeader && t.X.Rows >= 10*len(target.labels.used()) {
		return nil, r.locateIn(t, failf("Header", "%.40q occurs only here, so the line could be a header", l.text), 0, target.column)
	}
	if err := r.checkTotals(t); err != nil {
		return nil, err
	}
	switch {
	case t.X.Rows == 0 && r.firstGap != nil:
		r.problems = append(r.problems, r.firstGap.saying("every row is incomplete, and this is the first gap", "Ignore"))
		return nil, join(r.problems)
	case t.X.Rows == 0:
		return nil, cmp.Or(join(r.problems), error(errNoRows()))
	case !opts.Encode:
		r.problems = r.roundingErrors(func(column int) bool { return target == nil || column != target.column })
	default:
		err = r.learn(t)
	}
	if err == nil && opts.Labels != nil {
		target, err = joinLabels(t, opts)
	}
	if err == nil && target != nil {
		err = target.finish(t, opts)
	}
	if err != nil {
		r.problems = append(r.problems, err)
	}
	if len(r.problems) > 0 {
		return nil, join(r.problems)
	}
	return t, nil
}

func (o *Options) wantsClasses() bool {
	return o.Task == Classification || o.Task == DetectTask && len(o.Classes) > 0
}

// check refuses options that make no sense, and fills in those that follow from others.
func (o *Options) check() error {
	if e := o.Encoding; e != nil {
		o.Features, o.Inputs, o.SkipIncomplete = e.Columns(), 0, o.SkipIncomplete || e.stored.NumbersOnly
		if o.Missing == nil {
			o.Missing = e.stored.Missing
		}
	}
	switch {
	case o.Encode && (o.Inputs > 0 || len(o.Features) > 0):
		return failf("", "Encode learns from a training table; to fit a file to a model, give its Encoding alone")
	case !o.Encode && (o.NumbersOnly || len(o.Categorical)+len(o.Numeric) > 0):
		return failf("", "Categorical, Numeric and NumbersOnly need Encode")
	case o.Separator < 0 || o.Separator > '~' || strings.ContainsRune("\"\r\n+-.eE0123456789", o.Separator):
		return failf("Separator", "%q cannot separate values", o.Separator)
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return failf("Decimal", "%q is neither a point nor a comma", o.Decimal)
	case o.Inputs < 0 || o.Inputs > 0 && len(o.Features) > 0 && o.Inputs != len(o.Features):
		return failf("", "%d feature names do not fit %d inputs", len(o.Features), o.Inputs)
	}
	o.Inputs = max(o.Inputs, len(o.Features))
	return nil
}
