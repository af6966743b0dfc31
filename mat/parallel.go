package mat

import (
	"github.com/simdml/simdml/internal/mem"
	"github.com/simdml/simdml/internal/team"
)

// sharedProduct is a product cut into strips for workers.
type sharedProduct struct {
	product
	stripRows, stripCols int
	task                 func(index, worker int) // runStrip, kept so that a call allocates nothing
}

var sharedProducts mem.Pool[sharedProduct]

func (p *product) runShared(workers int) {
	work := float64(p.rows) * float64(p.cols) * float64(p.depth)
	workers = int(min(float64(team.Size(workers)), work/workerShare))
	if workers <= 1 {
		p.run()
		return
	}
	item := sharedProducts.Acquire()
	s := &item.Value
	if s.task == nil {
		s.task = s.runStrip
	}
	// Strips of columns share no packing, so they come first.
	s.product, s.stripRows, s.stripCols = *p, p.rows, p.cols
	if p.cols >= 2*maxPanel*workers || p.rows < blockRows && p.cols > maxPanel {
		s.stripCols = min(mem.RoundUp((p.cols+workers-1)/workers, maxPanel), blockCols(min(p.depth, blockDepth())))
	} else {
		s.stripRows = (p.rows + workers - 1) / workers
	}
	t := team.Start(workers)
	t.Do(((p.rows-1)/s.stripRows+1)*((p.cols-1)/s.stripCols+1), s.task)
	t.Stop()
	s.product = product{}
	item.Release()
}

func (s *sharedProduct) runStrip(index, _ int) {
	i, j := index*s.stripRows, 0
	if s.stripCols < s.cols {
		i, j = 0, index*s.stripCols
	}
	strip := s.part(i, min(i+s.stripRows, s.rows), j, min(j+s.stripCols, s.cols))
	strip.run()
}
