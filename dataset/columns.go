package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// positionName names a feature of a file without a header, so that a model
// remembers where its columns were.
const positionName = "column %d of %d"

// chooseColumns decides which columns go to X and Y.
func (r *Reader) chooseColumns() error {
	index := indexNames(r.names, nameKey)
	leftOut := make([]bool, r.width)
	for _, name := range r.opts.Ignore {
		column, err := r.find(index, name)
		if err != nil {
			return err
		}
		leftOut[column] = true
	}
	if r.opts.Target != "" {
		column, err := r.find(index, r.opts.Target)
		if err != nil {
			return err
		}
		r.target, leftOut[column] = newTarget(r, column), true
	}
	if r.use == labelsFile {
		if r.target == nil {
			if r.width > 1 {
				return failf("Target", "there are %d columns", r.width)
			}
			r.target = newTarget(r, 0)
		}
		return nil
	}
	for column, out := range leftOut {
		// pandas and R write row numbers first, under an empty name.
		if rowNumbers := column == 0 && r.width > 1 && r.names != nil && r.names[0] == ""; !out && !rowNumbers {
			r.columns = append(r.columns, column)
		}
	}
	if len(r.columns) == 0 {
		return failf("", "no column is left to be a feature")
	}
	if r.opts.Inputs > 0 {
		if err := r.fitModel(index, leftOut); err != nil {
			return err
		}
	}
	for _, column := range r.columns {
		if r.names != nil || len(r.columns) < r.width {
			r.features = append(r.features, r.nameOf(column))
		}
	}
	if e := r.opts.Encoding; e != nil {
		r.features, r.values, r.tallies = e.featureNames(), make([]float32, len(r.columns)), make([]tally, len(r.columns))
	} else if r.opts.Encode {
		return r.forceKinds(index)
	}
	return nil
}

func (r *Reader) nameOf(column int) string {
	if r.names != nil {
		return r.names[column]
	}
	return fmt.Sprintf(positionName, column+1, r.width)
}

// forceKinds applies Options.Numeric and Options.Categorical.
func (r *Reader) forceKinds(index nameIndex) error {
	r.isNumeric, r.isCategorical, r.dictionaries = map[int]bool{}, map[int]bool{}, make([]*dictionary, len(r.columns))
	for i, name := range slices.Concat(r.opts.Numeric, r.opts.Categorical) {
		column, err := r.find(index, name)
		j, isFeature := slices.BinarySearch(r.columns, column)
		switch {
		case err != nil:
			return err
		case i < len(r.opts.Numeric):
			r.isNumeric[column] = true
		case r.isNumeric[column]:
			return failf("", "%.40q cannot be both numeric and categorical", name)
		case !isFeature:
			return failf("", "%.40q is not a feature, so it cannot be categorical", name)
		default:
			r.isCategorical[column], r.dictionaries[j], r.hasDictionary = true, newDictionary(maxDistinct), true
		}
	}
	return nil
}

// fitModel narrows r.columns to the inputs of a model.
func (r *Reader) fitModel(index nameIndex, leftOut []bool) error {
	positions, trainedWidth := parsePositions(r.opts.Features)
	byName := r.names != nil && len(r.opts.Features) > 0 && positions == nil
	if e := r.opts.Encoding; e != nil && e.cellOf(0, r.width) >= 0 {
		positions, trainedWidth = make([]int, r.opts.Inputs), r.width
		for i := range positions {
			positions[i] = e.cellOf(i, r.width)
		}
	}
	switch {
	case byName:
		return r.matchNames(index, leftOut)
	case len(r.columns) == r.opts.Inputs:
		return nil
	case trainedWidth == r.width && !slices.ContainsFunc(positions, func(c int) bool { return leftOut[c] }):
		r.columns = positions
		return nil
	case len(r.columns) < r.opts.Inputs:
		return failf("", "the model takes %d columns, but the file gives %d", r.opts.Inputs, len(r.columns))
	}
	// With nothing to match, one column too many is the target if it gives itself away.
	inputs := slices.DeleteFunc(slices.Clone(r.columns), func(column int) bool {
		return r.text != nil && r.text.columns[column].kind == word || r.names != nil && slices.Contains([]string{"class", "label", "target"}, nameKey(r.names[column]))
	})
	if len(inputs) != r.opts.Inputs || len(r.columns) != len(inputs)+1 {
		return failf("Ignore", "the model takes %d columns, the file gives %d, and nothing tells which are extra", r.opts.Inputs, len(r.columns))
	}
	r.columns = inputs
	return nil
}

// parsePositions undoes positionName. It returns nil for any other names.
func parsePositions(names []string) (columns []int, width int) {
	for i, name := range names {
		var position, of int
		if _, err := fmt.Sscanf(name, positionName, &position, &of); err != nil || position < 1 || position > of || i > 0 && of != width {
			return nil, 0
		}
		columns, width = append(columns, position-1), of
	}
	return columns, width
}

// matchNames finds the model's features in the header. Columns that share a name pair up in order.
func (r *Reader) matchNames(index nameIndex, leftOut []bool) error {
	for _, byName := range []map[string][]int{index.exact, index.loose} {
		for name, columns := range byName {
			byName[name] = slices.DeleteFunc(columns, func(c int) bool { return leftOut[c] })
		}
	}
	wanted, seen := map[string]int{}, map[string]int{}
	for _, name := range r.opts.Features {
		wanted[name]++
	}
	sameWidth := len(r.columns) == r.opts.Inputs
	r.columns = nil
	taken := make([]bool, r.width)
	for _, name := range r.opts.Features {
		found := index.lookUp(name)
		if len(found) > wanted[name] {
			return failf("Ignore", "columns %d and %d are both named %.40q", found[0]+1, found[1]+1, name)
		}
		if len(found) < wanted[name] || taken[found[seen[name]]] {
			e := failf("", "the model needs a column named %.40q, but the file gives %s", name, listNames(r.names))
			if sameWidth {
				e = e.saying(e.cause+"; without their header, columns are taken in order", "SkipLines")
			}
			return e
		}
		column := found[seen[name]]
		r.columns, taken[column] = append(r.columns, column), true
		seen[name]++
	}
	return nil
}

// find returns the column with a given name or, failing that, position.
func (r *Reader) find(index nameIndex, name string) (int, error) {
	found := index.lookUp(name)
	position, err := strconv.Atoi(strings.TrimSpace(name))
	switch {
	case len(found) == 1:
		return found[0], nil
	case err == nil && 1 <= position && position <= r.width:
		return position - 1, nil
	case err == nil:
		return 0, failf("", "there is no column %d: positions run from 1 to %d", position, r.width)
	case len(found) > 1:
		return 0, failf("", "columns %d and %d are both named %.40q, so give a position", found[0]+1, found[1]+1, name)
	case r.names == nil:
		return 0, failf("", "the file has no header to find %.40q in, so give a position from 1 to %d", name, r.width)
	}
	return 0, failf("", "no column is named %.40q among %s", name, listNames(r.names))
}

// nameIndex lists the columns that bear each name, and each key that is made from a name.
type nameIndex struct {
	exact, loose map[string][]int
	key          func(string) string
}

func indexNames(names []string, key func(string) string) nameIndex {
	index := nameIndex{map[string][]int{}, map[string][]int{}, key}
	for column, name := range names {
		loose := key(name)
		index.exact[name] = append(index.exact[name], column)
		index.loose[loose] = append(index.loose[loose], column)
	}
	return index
}

func (index nameIndex) lookUp(name string) []int {
	if columns := index.exact[name]; len(columns) > 0 {
		return columns
	}
	return index.loose[index.key(name)]
}

// nameKey is the same for "Bill Length", "bill_length", "BillLength" and, as NumPy starts a header, "# bill length".
func nameKey(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsSpace(c) || unicode.IsControl(c) || c == '_' {
			return -1
		}
		return unicode.ToLower(c)
	}, norm.NFKC.String(cmp.Or(strings.TrimPrefix(name, "#"), name)))
}
