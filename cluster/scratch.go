package cluster

import "github.com/simdml/simdml/internal/mem"

// rowScratch is one goroutine's memory for searching one row.
type rowScratch struct {
	squares    []float32 // the squared distance to each centroid
	converted  []float32 // rows in a model's units
	candidates []int32
}

// scratch adds the memory for searching many rows, and for finding several neighbours.
type scratch struct {
	rowScratch
	screenScratch

	ranks      *ranking
	tiles      []float32
	padded     []int32   // a list of rows, filled up to whole tiles
	doubtful   []int32   // rows that one float32 search could not label
	unresolved []int32   // rows that the screen could not label
	slack      []float32 // for rows that keep no bounds
	changes    []change

	neighbours []neighbour
	values     []float32 // for any short-lived use
}

// reserve makes room for k centroids.
func (s *rowScratch) reserve(k int) {
	if k = mem.RoundUp(k, 2*maxTileWidth); len(s.squares) < k {
		s.squares, s.candidates = mem.Aligned(k), make([]int32, k+1)
	}
}

// reserveRows makes room for searching rows of the given width, that many at a time.
func (s *scratch) reserveRows(rows, cols int) {
	if s.ranks == nil {
		s.ranks, s.padded = new(ranking), make([]int32, batchRows)
	}
	if len(s.slack) < rows {
		s.doubtful, s.slack, s.changes = make([]int32, rows), make([]float32, rows), make([]change, 2*rows)
		s.unresolved = make([]int32, rows)
	}
	s.tiles = resize(s.tiles, max(tileFloats, (1+cols)*tileWidth()))
}
