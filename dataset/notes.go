package dataset

import (
	"fmt"
	"strings"
)

// This file words the lists in errors and notes.

// maxListed is the most lines, or cells of one column, that are named.
const maxListed = 5

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// listSome lists the first few of n items.
func listSome[T int | string](items []T, n int) string {
	var list []string
	for _, item := range items {
		list = append(list, fmt.Sprint(item))
	}
	if n > len(items) {
		return fmt.Sprintf("%s and %d more", strings.Join(list, ", "), n-len(items))
	}
	return strings.Join(list, ", ")
}

func listNames(names []string) string {
	const shown = 16
	if len(names) > shown {
		return fmt.Sprintf("%.40q ... %.40q", names[:shown/2], names[len(names)-shown/2:])
	}
	return fmt.Sprintf("%.40q", names)
}

// A columnList gathers the columns that one note is about.
type columnList []string

// add lists r.columns[i], with a detail unless that is empty.
func (l *columnList) add(r *Reader, i int, detail string) {
	item := fmt.Sprint("column ", r.columns[i]+1)
	if r.names != nil {
		item = fmt.Sprintf("%.40q", r.names[r.columns[i]])
	}
	if detail != "" {
		item += " (" + detail + ")"
	}
	*l = append(*l, item)
}

func (l *columnList) addCount(r *Reader, i, count int) {
	if count > 0 {
		l.add(r, i, fmt.Sprint(count))
	}
}

// note returns one note that lists the columns, or none if there are none.
func (l columnList) note(option, what string) []*Error {
	const shown = 30
	if len(l) == 0 {
		return nil
	}
	return []*Error{failf(option, "%s: %s", what, listSome(l[:min(len(l), shown)], len(l)))}
}
