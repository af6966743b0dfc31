package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/simdml/simdml/dataset"
)

// choiceFlag adds a flag that sets *dst to one of choices.
func choiceFlag[T any](flags *flag.FlagSet, dst *T, name, usage string, choices map[string]T) {
	flags.Func(name, usage, func(text string) error {
		choice, ok := choices[strings.ToLower(text)]
		if !ok {
			return fmt.Errorf("it must be one of %q", slices.Sorted(maps.Keys(choices)))
		}
		*dst = choice
		return nil
	})
}

// countFlag adds a flag that sets *dst to a whole number.
func countFlag(flags *flag.FlagSet, dst *int, name, usage string, least, most int) {
	flags.Func(name, usage, func(text string) (err error) {
		*dst, err = parseCount(text, least, most)
		return err
	})
}

// listFlag adds a flag that appends to *dst its items, which have commas between them.
func listFlag(flags *flag.FlagSet, dst *[]string, name, usage string) {
	flags.Func(name, usage, func(list string) error {
		*dst = append(*dst, each(strings.Split(list, ","), strings.TrimSpace)...)
		return nil
	})
}

const maxCount = 1_000_000_000

func parseCount(text string, least, most int) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%q is not a whole number from %d to %d", text, least, most)
	}
	return n, nil
}

// fractionFlag adds a flag that sets *dst to a number from 0 to below 1.
func fractionFlag(flags *flag.FlagSet, dst *float64, name, usage string) {
	flags.Func(name, usage, func(text string) (err error) {
		if *dst, err = strconv.ParseFloat(text, 64); err != nil || !(*dst >= 0 && *dst < 1) {
			return errors.New("it must be a number from 0 to below 1")
		}
		return nil
	})
}

func workersFlag(flags *flag.FlagSet) *int {
	workers := runtime.GOMAXPROCS(0)
	countFlag(flags, &workers, "workers", "use at most `N` cores (default: all)", 1, 1024)
	return &workers
}

// flagOf names the flag for each field of dataset.Options that an error can point to.
var flagOf = map[string]string{
	"Target": "--target", "Ignore": "--ignore", "SkipIncomplete": "--skip-incomplete", "Task": "--task",
	"Missing": "--missing", "Categorical": "--categorical", "Numeric": "--numeric",
	"Separator": "--separator", "Decimal": "--decimal", "Header": "--header", "SkipLines": "--skip-lines",
}

// dataFlags adds the flags of every command that reads data.
func dataFlags(flags *flag.FlagSet) *dataset.Options {
	o := new(dataset.Options)
	listFlag(flags, &o.Ignore, "ignore", "leave out these `columns`: names or positions from 1, with commas between")
	listFlag(flags, &o.Missing, "missing", "the `words` that mean a missing value, in place of NA, NaN, null, ? and so on")
	flags.BoolVar(&o.SkipIncomplete, "skip-incomplete", false, "pass over rows with a missing value")
	choiceFlag(flags, &o.Separator, "separator", "the `mark` between values: , ; | tab or space",
		map[string]rune{",": ',', ";": ';', "|": '|', "tab": '\t', `\t`: '\t', "\t": '\t', "space": ' ', " ": ' '})
	choiceFlag(flags, &o.Decimal, "decimal", "the decimal `mark`: . or ,", map[string]rune{".": '.', ",": ','})
	choiceFlag(flags, &o.Header, "header", "whether the first line names the columns: `yes|no`",
		map[string]dataset.Header{"yes": dataset.WithHeader, "no": dataset.NoHeader})
	countFlag(flags, &o.SkipLines, "skip-lines", "pass over `N` lines at the top", 0, maxCount)
	return o
}

// passOverFlag adds --target to a command that has no use for one, so that the flags of train still fit.
func passOverFlag(flags *flag.FlagSet, o *dataset.Options) {
	flags.Func("target", "leave out this `column`, as --ignore does", func(name string) error {
		o.Ignore = append(o.Ignore, name)
		return nil
	})
}
