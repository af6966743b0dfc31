// Index builds an inverted-file index of made-up embeddings, and reports its recall.
//
//	go run ./examples/index
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"

	"github.com/simdml/simdml/cluster"
	"github.com/simdml/simdml/mat"
)

// wanted is the number of neighbours that a search returns.
const wanted = 10

// index files each vector under its nearest centroid.
type index struct {
	vectors mat.Matrix
	model   *cluster.Model
	lists   [][]int
}

func main() {
	const rows, queries, lists = 30000, 100, 256
	x := embeddings(rows+queries, 128)
	ix, err := build(x.Slice(0, rows, 0, x.Cols), lists)
	if err != nil {
		log.Fatal(err)
	}
	for _, probes := range []int{1, 4, 16, 64} {
		recall, err := ix.recall(x.Slice(rows, x.Rows, 0, x.Cols), probes)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%2d of %d lists: recall of the %d nearest %.2f\n", probes, lists, wanted, recall)
	}
}

func build(vectors mat.Matrix, lists int) (*index, error) {
	res, err := cluster.KMeans(context.Background(), vectors, cluster.Config{K: lists, Cosine: true, MaxIter: 20, Workers: -1})
	if err != nil {
		return nil, err
	}
	ix := &index{vectors, res.Model, make([][]int, lists)}
	for i, label := range res.Labels {
		ix.lists[label] = append(ix.lists[label], i)
	}
	return ix, nil
}

// search returns the vectors most like the query, among those in the lists of its nearest centroids.
func (ix *index) search(query []float32, probes int) ([]int, error) {
	labels := make([]int32, probes)
	if err := ix.model.NearestN(labels, nil, query); err != nil {
		return nil, err
	}
	var found []int
	similarity := make([]float32, ix.vectors.Rows)
	for _, label := range labels {
		for _, i := range ix.lists[label] {
			found, similarity[i] = append(found, i), mat.Dot(query, ix.vectors.Row(i))
		}
	}
	slices.SortFunc(found, func(i, j int) int { return cmp.Compare(similarity[j], similarity[i]) })
	return found[:min(wanted, len(found))], nil
}

// recall returns the share of the true neighbours, those in all lists, that a search finds.
func (ix *index) recall(queries mat.Matrix, probes int) (float64, error) {
	hits := 0
	for q := range queries.Rows {
		found, err := ix.search(queries.Row(q), probes)
		truth, truthErr := ix.search(queries.Row(q), len(ix.lists))
		if err := cmp.Or(err, truthErr); err != nil {
			return 0, err
		}
		for _, i := range found {
			if slices.Contains(truth, i) {
				hits++
			}
		}
	}
	return float64(hits) / float64(wanted*queries.Rows), nil
}

// embeddings returns vectors of ±1 around 1,000 topics. All have one length, so a dot product ranks as the cosine does.
func embeddings(rows, cols int) mat.Matrix {
	random := rand.New(rand.NewPCG(1, 2))
	sign := func() float32 { return float32(2*random.IntN(2) - 1) }
	topics, x := mat.New(1000, cols), mat.New(rows, cols)
	for i := range topics.Data {
		topics.Data[i] = sign()
	}
	for i := range rows {
		for l, v := range topics.Row(random.IntN(topics.Rows)) {
			if x.Row(i)[l] = v; random.IntN(5) < 2 {
				x.Row(i)[l] = sign()
			}
		}
	}
	return x
}
