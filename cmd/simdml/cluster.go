package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/simdml/simdml/cluster"
	"github.com/simdml/simdml/dataset"
)

// clustering holds the flags of cluster.
type clustering struct {
	data         *dataset.Options
	fewest, most int // clusters; they differ only for a range
	output       string
	workers      *int
	config       cluster.Config
}

func clusterCommand(flags *flag.FlagSet) action {
	k := &clustering{data: dataFlags(flags), workers: workersFlag(flags)}
	k.data.Encode, k.data.NumbersOnly = true, true
	passOverFlag(flags, k.data)
	listFlag(flags, &k.data.Numeric, "numeric", "use these `columns` even if they look like identifiers")
	flags.BoolVar(&k.config.Cosine, "cosine", false, "cluster rows by their direction, as suits embeddings")
	flags.Func("k", "the `number` of clusters, or a range such as 2..12 to compare", k.setRange)
	flags.StringVar(&k.output, "o", "", "save the `model` here; of a range, the one with the best silhouette")
	flags.BoolVar(&k.config.Standardize, "standardize", false, "bring columns to mean 0 and variance 1, for data in mixed units")
	flags.BoolVar(&k.config.Refine, "refine", true, "search on for a lower inertia (default; =false is quicker)")
	countFlag(flags, &k.config.Restarts, "restarts", "keep the best of `N` starts (default 1)", 1, maxCount)
	flags.Uint64Var(&k.config.Seed, "seed", 0, "one seed `N` gives one result (default 0)")
	return k.run
}

func (k *clustering) setRange(text string) (err error) {
	first, last, isRange := strings.Cut(text, "..")
	if !isRange {
		k.fewest, err = parseCount(text, 1, maxCount)
		k.most = k.fewest
	} else if k.fewest, err = parseCount(first, 1, maxCount); err == nil {
		k.most, err = parseCount(last, k.fewest+1, maxCount)
	}
	return err
}

func (k *clustering) run(ctx context.Context, c console, files []string) error {
	if k.most == 0 {
		return usageError("cluster needs -k with the number of clusters, or a range such as 2..12")
	} else if hasExtension(k.output, ".onnx") {
		return usageError("a k-means model cannot be saved as ONNX; choose another name")
	} else if k.config.Cosine && k.config.Standardize {
		return usageError("--cosine and --standardize cannot be used together")
	}
	if k.output != "" {
		if err := checkOutput(k.output, c.out, c.log); err != nil {
			return err
		}
	}
	table, err := c.readTable(files[0], *k.data)
	if err != nil {
		return err
	}
	if k.most > table.X.Rows {
		return fmt.Errorf("%d clusters need more than %s", k.most, count(table.X.Rows, "row"))
	}
	k.config.Features, k.config.Workers = table.Features, *k.workers
	if k.fewest < k.most {
		return k.compare(ctx, c, table)
	}
	result, err := k.fit(ctx, c, table, k.most)
	if err != nil {
		return err
	}
	if err := k.save(result); err != nil {
		return err
	}
	if isTerminal(c.out) {
		defer printClusters(c.log, result) // last, or the labels would scroll it away
	} else {
		printClusters(c.log, result) // first, or a reader that stops early would cut it off
	}
	out, names := bufio.NewWriter(c.out), numbered("", 0, k.most)
	out.WriteString(clusterColumn + "\n")
	for i := range table.Rows() {
		if i < 0 {
			out.WriteString(emptyLine(1))
		} else {
			out.WriteString(names[result.Labels[i]] + "\n")
		}
	}
	return out.Flush()
}

func (k *clustering) save(result *cluster.Result) error {
	if k.output == "" {
		return nil
	}
	return uninterrupted(k.output, result.Model.SaveFile)
}

func (k *clustering) fit(ctx context.Context, c console, table *dataset.Table, clusters int) (*cluster.Result, error) {
	config := k.config
	config.K = clusters
	if c.progress != nil {
		defer c.progress.clear()
		var inertias []float64
		config.OnIteration = func(p cluster.Progress) {
			inertias = append(inertias, p.Inertia)
			c.progress.show(p.Done, fmt.Sprintf("k=%d  iteration %d  inertia %.4e", clusters, len(inertias), p.Inertia), inertias)
		}
	}
	result, err := cluster.KMeans(ctx, table.X, config)
	if zero, ok := errors.AsType[*cluster.ZeroRowError](err); ok {
		return nil, fmt.Errorf("row %d of the data is all zeros, so it has no direction", slices.Index(slices.Collect(table.Rows()), zero.Row)+1)
	} else if err == nil {
		result.Model.SetMetadata(table.Encoding.Metadata())
	}
	return result, err
}

// compare tabulates a range of k.
func (k *clustering) compare(ctx context.Context, c console, table *dataset.Table) error {
	var best *cluster.Result
	highest := math.Inf(-1)
	fmt.Fprintln(c.out, "k,inertia,silhouette")
	for clusters := k.fewest; clusters <= k.most; clusters++ {
		result, err := k.fit(ctx, c, table, clusters)
		if err != nil {
			return err
		}
		silhouette := "" // one cluster has none
		if clusters > 1 {
			score, err := cluster.Silhouette(ctx, table.X, result.Labels,
				cluster.SilhouetteOptions{Seed: k.config.Seed, Standardize: k.config.Standardize, Cosine: k.config.Cosine, Workers: k.config.Workers})
			if err != nil {
				return err
			}
			silhouette = fmt.Sprintf("%.4f", score)
			if score > highest {
				best, highest = result, score
			}
		}
		fmt.Fprintf(c.out, "%d,%.7g,%s\n", clusters, result.Inertia, silhouette)
	}
	fmt.Fprintf(c.log, "k=%d has the best silhouette\n", best.Model.K())
	return k.save(best)
}

func printClusters(w io.Writer, result *cluster.Result) {
	printCentroids(w, result.Model, result.Sizes)
	fmt.Fprintf(w, "inertia %.7g", result.Inertia)
	if result.Model.Standardized() {
		fmt.Fprint(w, " in standard units")
	}
	if !result.Converged {
		fmt.Fprintf(w, ", not yet settled after %d iterations", result.Iterations)
	}
	fmt.Fprintln(w)
}

// printCentroids writes a line for each cluster. Of wide data, a terminal gets only the first columns.
func printCentroids(w io.Writer, m *cluster.Model, sizes []int) {
	const maxShown = 12
	names, centroids, more := m.Features(), m.Centroids(), ""
	if names == nil {
		names = numbered("column ", 1, m.Inputs())
	}
	if len(names) > maxShown && isTerminal(w) {
		names, more = names[:4], fmt.Sprintf("  and %d more", len(names)-4)
	}
	table := newTable(w)
	defer table.Flush()
	fmt.Fprintf(table, "cluster\trows\t%s\t%s\n", strings.Join(each(names, printable), "\t"), more)
	for i, size := range sizes {
		fmt.Fprintf(table, "%d\t%d\t", i, size)
		for _, v := range centroids.Row(i)[:len(names)] {
			fmt.Fprint(table, rounded(float64(v)), "\t")
		}
		fmt.Fprintln(table)
	}
}
