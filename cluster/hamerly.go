package cluster

// Narrow rows keep the bounds of Hamerly's method (2010), as one number: a row's slack is at most
// how much further its second nearest centroid is than its own. While that is positive, its label stands.

// findLosses finds how much slack each cluster's rows may have lost. By the triangle inequality, their
// own centroid went away by at most its drift, and another came closer by at most the largest of the rest.
func (l *lloyd) findLosses() {
	var largest, next float32
	for _, d := range l.drift {
		largest, next = max(largest, d), max(next, min(largest, d))
	}
	for j, d := range l.drift {
		l.loss[j] = d + largest
		if d == largest {
			l.loss[j] = d + next
		}
	}
}

// lowerSlack takes the losses off the rows' slack, and lists in active the rows that have none left.
//
//go:noinline
func lowerSlack(active []int32, slack []float32, labels []int32, loss []float32) []int32 {
	n, slack, active := 0, slack[:len(labels)], active[:len(labels)]
	for i, label := range labels {
		left := slack[i]*decay - loss[label]
		slack[i], active[n] = left, int32(i)
		n += oneIf(!(left > 0))
	}
	return active[:n]
}
