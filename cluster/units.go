package cluster

import (
	"github.com/simdml/simdml/internal/stats"
	"github.com/simdml/simdml/mat"
)

// units takes a raw x to (x+shift)*scale. The zero value leaves it alone.
type units struct{ shift, scale []float32 }

func standardUnits(x mat.Matrix) (u units) {
	u.shift, u.scale = stats.Standardize(x.Data, x.Rows, x.Cols, x.Stride, nil)
	return u
}

// convert returns x in these units. Unless they are raw, that is in buffer,
// which may be x's own memory, or in new memory if buffer is nil.
func (u units) convert(buffer []float32, x mat.Matrix) mat.Matrix {
	if u.shift == nil {
		return x
	}
	buffer = resize(buffer, x.Rows*x.Cols)
	for i := range x.Rows {
		u.convertRow(buffer[i*x.Cols:], x.Row(i))
	}
	return mat.View(x.Rows, x.Cols, buffer)
}

func (u units) convertRow(buffer, row []float32) []float32 {
	if u.shift == nil {
		return row
	}
	for l, v := range row {
		buffer[l] = (v + u.shift[l]) * u.scale[l]
	}
	return buffer[:len(row)]
}
