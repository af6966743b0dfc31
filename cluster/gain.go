package cluster

// gainArgs is what the kernel in gain.h reads.
type gainArgs struct {
	distances, nearest, weights []float32
	lowered, gains              []float32
	count                       int
}

func gainGo(a *gainArgs) {
	for j := range a.count {
		var sum float32
		for i, distance := range a.distances[j*batchRows:][:batchRows] {
			distance = min(distance, a.nearest[i])
			sum += a.weights[i] * (a.nearest[i] - distance)
			a.lowered[i] = distance
		}
		a.gains[j] = sum
	}
}
