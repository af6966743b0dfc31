package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/net"
)

// printScores says how well model does on some rows of table, which part names.
func printScores(w io.Writer, model *net.Model, table *dataset.Table, rows []int32, part string) error {
	if table.Classes == nil {
		return printRegressionScores(w, model, table, rows, part)
	}
	counts, right := confusion{}, 0
	for _, i := range rows {
		class, err := model.Classify(table.X.Row(int(i)))
		if err != nil {
			return err
		}
		truth := int(table.Y.Row(int(i))[0])
		counts[outcome{truth, class}]++
		if class == truth {
			right++
		}
	}
	fmt.Fprintf(w, "%s accuracy %.3f (%d of %d)\n\n", part, float64(right)/float64(len(rows)), right, len(rows))
	counts.print(w, table.Classes)
	return nil
}

func printRegressionScores(w io.Writer, model *net.Model, table *dataset.Table, rows []int32, part string) error {
	var sum, squaredError, spread float64
	for _, i := range rows {
		sum += float64(table.Y.Row(int(i))[0])
	}
	n, output := float64(len(rows)), make([]float32, 1)
	for _, i := range rows {
		if err := model.Predict(output, table.X.Row(int(i))); err != nil {
			return err
		}
		truth := float64(table.Y.Row(int(i))[0])
		squaredError += math.Pow(truth-float64(output[0]), 2)
		spread += math.Pow(truth-sum/n, 2)
	}
	fmt.Fprintf(w, "%s RMSE %s\n", part, rounded(math.Sqrt(squaredError/n)))
	if spread > 0 { // R² means nothing for a constant target
		fmt.Fprintf(w, "%s R² %.3f\n", part, 1-squaredError/spread)
	}
	return nil
}

type outcome struct{ truth, predicted int }

// A confusion counts the rows with each outcome.
type confusion map[outcome]int

// print writes the whole table or, if that would not fit a screen, the commonest mistakes.
func (counts confusion) print(w io.Writer, classes []string) {
	const maxShown = 30
	names, table := each(classes, printable), newTable(w)
	defer table.Flush()
	if len(names) > maxShown {
		mistakes := slices.DeleteFunc(slices.Collect(maps.Keys(counts)), func(o outcome) bool { return o.truth == o.predicted })
		slices.SortFunc(mistakes, func(a, b outcome) int {
			return cmp.Or(counts[b]-counts[a], a.truth-b.truth, a.predicted-b.predicted)
		})
		fmt.Fprint(table, "true\tmistaken for\trows\t\n")
		for _, o := range mistakes[:min(len(mistakes), maxShown/2)] {
			fmt.Fprintf(table, "%s\t%s\t%d\t\n", names[o.truth], names[o.predicted], counts[o])
		}
		return
	}
	fmt.Fprintf(table, "true \\ predicted\t%s\t\n", strings.Join(names, "\t"))
	for truth, name := range names {
		fmt.Fprintf(table, "%s\t", name)
		for predicted := range names {
			fmt.Fprintf(table, "%d\t", counts[outcome{truth, predicted}])
		}
		fmt.Fprintln(table)
	}
}
