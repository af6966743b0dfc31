package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/simdml/simdml/dataset"
	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/mat"
)

func predictCommand(flags *flag.FlagSet) action {
	load, opts, workers := modelFlags(flags), dataFlags(flags), workersFlag(flags)
	passOverFlag(flags, opts)
	probabilities := flags.Bool("probabilities", false, "write the probability of every class, whatever the last layer is")
	return func(_ context.Context, c console, files []string) error {
		if files[0] == "-" && files[1] == "-" {
			return errOneInput
		}
		m, err := load(c, files[0])
		if err == nil && *probabilities {
			err = m.giveProbabilities()
		}
		if err != nil {
			return err
		}
		if !isRegular(stat(c.out)) {
			c.progress = nil // the answers may be going to the same screen
		}
		opts.Features, opts.Inputs = m.features, m.inputs
		if opts.Encoding, err = dataset.EncodingFrom(m.metadata); err != nil {
			return inFile(files[0], err)
		}
		skipped := 0
		var notes []*dataset.Error
		err = c.read(files[1], func(in io.Reader) error {
			rows, err := dataset.NewReader(in, *opts)
			if err != nil {
				return err
			}
			if skipped, err = stream(c.out, m, rows, *workers); err == nil {
				notes = rows.Notes()
			}
			return err
		})
		c.reportNotes(notes)
		c.reportSkipped(skipped)
		return err
	}
}

// batchValues is the most inputs and outputs in a batch, so that it stays in cache.
const batchValues = 1 << 16

// A batch is some rows on their way from the reader to the output.
type batch struct {
	rows       dataset.Table
	x, outputs mat.Matrix
	labels     []int32
	text       []byte
	done       chan error
}

// stream answers each row as soon as it has arrived. One goroutine reads,
// others answer a batch each, and the caller's writes them out in order.
func stream(w io.Writer, m *model, rows *dataset.Reader, workers int) (skipped int, err error) {
	size, classes := max(4, batchValues/(m.inputs+m.outputs)), each(m.classes, dataset.Cell)
	free, busy := make(chan *batch, workers), make(chan *batch, workers)
	defer close(free)
	for range workers {
		free <- &batch{x: mat.New(size, m.inputs), outputs: mat.New(size, m.outputs), labels: make([]int32, size), done: make(chan error, 1)}
	}
	go func() {
		before := int64(0)
		for b := range free {
			table, err := rows.Next(size)
			if err == nil && table.X.Cols != m.inputs {
				err = fmt.Errorf("the model takes %d inputs, but the encoding in its metadata gives %d", m.inputs, table.X.Cols)
			}
			b.text = b.text[:0]
			busy <- b
			if err != nil {
				b.done <- err
				return
			}
			copy(b.x.Data, table.X.Data)
			b.rows.X, b.rows.Skipped = b.x.Slice(0, table.X.Rows, 0, m.inputs), append(b.rows.Skipped[:0], table.Skipped...)
			go func(before int64) { b.done <- b.answer(m, classes, before) }(before)
			before += int64(table.X.Rows + len(table.Skipped))
		}
	}()
	header := []byte(strings.Join(each(m.header, dataset.Cell), ",") + "\n")
	for {
		b := <-busy
		stop := <-b.done
		if len(b.text) > 0 {
			if _, err := w.Write(slices.Insert(b.text, 0, header...)); err != nil {
				return skipped, err
			}
			header = nil
		}
		if stop == io.EOF {
			return skipped, nil
		} else if stop != nil {
			return skipped, stop
		}
		skipped += len(b.rows.Skipped)
		free <- b
	}
}

// answer sets b.text to a line for each row. The file has that many rows before them.
func (b *batch) answer(m *model, classes []string, before int64) error {
	x := b.rows.X
	outputs, labels := b.outputs.Slice(0, x.Rows, 0, m.outputs), b.labels[:x.Rows]
	batchErr := m.predict(outputs, labels, x)
	row := before
	for i := range b.rows.Rows() {
		row++
		if i < 0 {
			b.text = append(b.text, emptyLine(len(m.header))...)
			continue
		}
		if batchErr != nil { // the rows go again one by one, as far as the faulty one
			err := cmp.Or(m.predictRow(outputs.Row(i), x.Row(i)), m.predict(outputs.Slice(i, i+1, 0, m.outputs), labels[i:i+1], x.Slice(i, i+1, 0, x.Cols)))
			if err != nil {
				return fmt.Errorf("row %d of the data: %w", row, err)
			}
		}
		line := b.text
		if classes != nil {
			line = append(append(line, classes[labels[i]]...), ',')
		}
		for _, v := range outputs.Row(i) {
			if !stats.Finite(v) {
				return fmt.Errorf("row %d of the data makes the model overflow: it gives %v", row, v)
			}
			line = append(appendNumber(line, v), ',')
		}
		line[len(line)-1], b.text = '\n', line
	}
	return nil
}

// appendNumber writes the fewest digits that read back as v.
func appendNumber(text []byte, v float32) []byte {
	if v == 0 {
		return append(text, '0') // also for -0
	}
	format := byte('g')
	if size := math.Abs(float64(v)); size >= 1 && size < 1e9 {
		format = 'f'
	}
	return strconv.AppendFloat(text, float64(v), format, -1, 32)
}

// emptyLine stands for a row that was skipped. It is never blank, which readers would drop.
func emptyLine(columns int) string {
	if columns == 1 {
		return "\"\"\n"
	}
	return strings.Repeat(",", columns-1) + "\n"
}
