package dataset

import (
	"math"
	"strconv"
	"strings"
)

// This file finds columns that float32 cannot hold, such as timestamps a few seconds apart.

// maxRounding is the largest rounding error allowed, as a share of a column's range.
const maxRounding = 0.01

// A narrowColumn is one whose range has so far been small beside its values.
type narrowColumn struct {
	column          int
	low, high, loss float64
}

// watchRounding adds the current row to r.narrow. Most columns leave that within two rows.
func (r *Reader) watchRounding() {
	kept := r.narrow[:0]
	for _, n := range r.narrow {
		c, err := r.cell(n.column)
		if err == nil && c.kind == number && c.value != n.low && c.value != n.high {
			n.low, n.high = min(n.low, c.value), max(n.high, c.value)
			if loss := math.Abs(c.value - float64(float32(c.value))); loss > n.loss && !keepsDigits(c.value) {
				n.loss = loss
			}
		}
		const epsilon = 1.0 / (1 << 24) // the most that float32 rounds off, as a share of the value
		if c.kind == missing || c.kind == number && maxRounding*(n.high-n.low) < epsilon*math.Abs(c.value) {
			kept = append(kept, n)
		}
	}
	r.narrow = kept
}

// keepsDigits reports whether v as a float32 still has all the digits that v was written with, as 0.99999994 does.
func keepsDigits(v float64) bool {
	written := strconv.FormatFloat(math.Abs(v), 'e', -1, 64)
	decimals := max(0, strings.IndexByte(written, 'e')-len("0."))
	return written == strconv.FormatFloat(math.Abs(float64(float32(v))), 'e', decimals, 64)
}

// roundingErrors returns an error for each column that is used and has lost too much.
func (r *Reader) roundingErrors(isUsed func(column int) bool) (errs []error) {
	for _, n := range r.narrow {
		spread := n.high - n.low
		isNoise := spread < 1e-12*math.Abs(n.high) && spread < 1e-3 // as between 0.3 and 0.1+0.2
		if spread > 0 && n.loss > maxRounding*spread && !isNoise && isUsed(n.column) {
			e := failf("Ignore", "float32 keeps seven digits, too few for values from %.16g to %.16g: subtract a constant from them", n.low, n.high)
			errs = append(errs, r.inColumn(e, n.column))
		}
	}
	return errs
}
