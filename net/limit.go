package net

import (
	"fmt"
	"math/bits"
)

// MaxParameters is the most weights and biases that Compile takes: 2²⁶, or 2²⁴ on a 32-bit system.
// A larger model can still predict.
const MaxParameters = 1 << (22 + bits.UintSize/16)

func checkParameters(count int64) error {
	if count > MaxParameters {
		return fmt.Errorf("net: the model has %d parameters, and the limit for training is %d", count, MaxParameters)
	}
	return nil
}
