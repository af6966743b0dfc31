// Package mat multiplies float32 matrices and measures distances between rows.
//
// A row's result does not depend on the rows around it, on alignment or on the
// number of workers, and AVX-512, AVX2 and NEON give the same bits. Mistakes
// of shape panic, as they do with slices. So does a dst that overlaps an input.
package mat

import (
	"fmt"
	"math"

	"github.com/simdml/simdml/internal/isa"
	"github.com/simdml/simdml/internal/mem"
)

// Matrix is a row-major view of Data: element (i, j) is Data[i*Stride+j].
// gonum's blas32.General has the same four fields, so the two can share Data.
type Matrix struct {
	Rows, Cols int
	Data       []float32
	Stride     int
}

// New returns a matrix of zeros.
func New(rows, cols int) Matrix {
	if rows < 0 || cols < 0 || cols > 0 && rows > math.MaxInt/8/cols {
		panic(fmt.Sprintf("mat: cannot make a %d×%d matrix", rows, cols))
	}
	return Matrix{rows, cols, mem.Aligned(rows * cols), cols}
}

// View returns data, which must hold exactly rows×cols values, as a matrix.
func View(rows, cols int, data []float32) Matrix {
	if !mem.HoldsExactly(len(data), rows, cols) {
		panic(fmt.Sprintf("mat: cannot view %d values as a %d×%d matrix", len(data), rows, cols))
	}
	return Matrix{rows, cols, data, cols}
}

// Row returns row i, sharing its memory.
func (m Matrix) Row(i int) []float32 {
	if uint(i) >= uint(m.Rows) {
		panic(rowError{i, m.Rows, m.Cols})
	}
	if m.Cols == 0 {
		return nil
	}
	return m.Data[i*m.Stride:][:m.Cols:m.Cols]
}

// rowError is formatted only when printed, which lets Row be inlined.
type rowError struct{ row, rows, cols int }

func (e rowError) Error() string {
	return fmt.Sprintf("mat: no row %d in a %d×%d matrix", e.row, e.rows, e.cols)
}

// Slice returns rows i0 to i1-1 and columns j0 to j1-1, sharing their memory.
func (m Matrix) Slice(i0, i1, j0, j1 int) Matrix {
	if i0 < 0 || i1 < i0 || i1 > m.Rows || j0 < 0 || j1 < j0 || j1 > m.Cols {
		panic(fmt.Sprintf("mat: no slice [%d:%d, %d:%d] in a %d×%d matrix", i0, i1, j0, j1, m.Rows, m.Cols))
	}
	if i0 == i1 || j0 == j1 {
		return Matrix{i1 - i0, j1 - j0, nil, j1 - j0}
	}
	return Matrix{i1 - i0, j1 - j0, m.Data[i0*m.Stride+j0 : (i1-1)*m.Stride+j1], m.Stride}
}

// Clone returns a copy of m with no gaps between its rows.
func (m Matrix) Clone() Matrix {
	m.mustBeValid()
	c := New(m.Rows, m.Cols)
	if m.Cols > 0 {
		for i := range m.Rows {
			mem.Copy(c.Row(i), m.Row(i))
		}
	}
	return c
}

// Check returns an error unless the fields of m agree with one another.
func (m Matrix) Check() error {
	if m.valid() {
		return nil
	}
	return fmt.Errorf("mat: %d values with stride %d do not make a %d×%d matrix", len(m.Data), m.Stride, m.Rows, m.Cols)
}

func (m *Matrix) valid() bool {
	return mem.Holds(len(m.Data), m.Rows, m.Cols, m.Stride)
}

func (m *Matrix) mustBeValid() {
	if !m.valid() {
		panic(m.Check())
	}
}

// Overlaps reports whether two valid matrices share an element. Views of
// different columns of one matrix do not.
func (m Matrix) Overlaps(other Matrix) bool {
	return m.overlaps(&other)
}

func (m *Matrix) overlaps(o *Matrix) bool {
	return mem.Overlap(m.Data, o.Data) && m.interleavedOverlap(o)
}

func (m *Matrix) interleavedOverlap(o *Matrix) bool {
	if m.Rows <= 0 || m.Cols <= 0 || o.Rows <= 0 || o.Cols <= 0 {
		return false
	}
	if o.Rows > m.Rows {
		m, o = o, m
	}
	// For each row of o, look at the first row of m that ends after its start.
	offset := mem.Offset(m.Data, o.Data)
	for i := range o.Rows {
		start, row := offset+i*o.Stride, 0
		if start >= m.Cols {
			row = (start-m.Cols)/max(m.Stride, 1) + 1
		}
		if row >= m.Rows {
			break
		}
		if row*m.Stride < start+o.Cols {
			return true
		}
	}
	return false
}

// ISA names the instruction set in use: "avx512", "avx2", "neon" or "go".
// The environment variable SIMDML_ISA caps it at start-up.
func ISA() string { return isa.Active.String() }
