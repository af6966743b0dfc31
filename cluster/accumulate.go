package cluster

// accumulateArgs is what the kernel in accumulate.h reads.
type accumulateArgs struct {
	sums, errors []float64
	row, centre  []float32
	cols         int
	weight       float64
}

func accumulateGo(a *accumulateArgs) { a.addFrom(0, a.cols) }

// addFrom does the kernel's work for columns first to last-1.
func (a *accumulateArgs) addFrom(first, last int) {
	sums, row, weight := a.sums[:last], a.row[:last], a.weight
	switch {
	case a.centre != nil:
		for l := first; l < last; l++ {
			sums[l] += float64(weight * square(float64(row[l])-float64(a.centre[l])))
		}
	case a.errors != nil:
		for l := first; l < last; l++ {
			addTwoSum(&sums[l], &a.errors[l], float64(weight*float64(row[l])))
		}
	default:
		for l := first; l < last; l++ {
			sums[l] += float64(weight * float64(row[l]))
		}
	}
}

// addTwoSum adds term to sum. Knuth's two-sum finds what rounding lost, and its square goes to errors.
func addTwoSum(sum, errors *float64, term float64) {
	old := *sum
	total := old + term
	kept := total - old
	*sum, *errors = total, *errors+square(old-(total-kept)+(term-kept))
}

// minKernelCols is the length below which a row is not worth the call of a kernel.
const minKernelCols = 8

// add accumulates a row as long as the sums.
func (a *accumulateArgs) add(row []float32, weight float64) {
	a.row, a.weight, a.cols = row, weight, len(row)&-minKernelCols
	if a.cols > 0 {
		accumulate(a)
	}
	if a.cols < len(row) {
		a.addFrom(a.cols, len(row))
	}
}
