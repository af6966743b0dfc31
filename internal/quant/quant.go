// Package quant describes a dense layer with int8 weights as plain data. Package mat runs it.
package quant

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// MaxInputs is the most inputs of a layer. The sum of so many bytes fits an int32.
const MaxInputs = 1 << 23

// Dense is a layer that rounds each row x to integers q, with a scale s and a zero point z, and gives
//
//	y[j] = float32(Σ (q[i]-z)·(Weights[i*Units+j]-Zeros[j])) · (s·Scales[j]) + Bias[j]
//
// The sum is exact, and each other operation rounds once. NaN or infinity in x makes all of y NaN.
type Dense struct {
	Inputs, Units int
	Weights       []int8    // unsigned weights, and their zero points, are given minus 128
	Scales        []float32 // one for each unit
	Zeros         []int8    // nil, or one for each unit
	Bias          []float32 // nil, or one for each unit
	ReLU          bool
	Input         Input
}

// Scheme is a way to round a row of inputs. All of them round ties to even.
type Scheme uint8

const (
	// Symmetric maps the row's largest magnitude to 127.
	Symmetric Scheme = iota
	// Dynamic is ONNX's DynamicQuantizeLinear on each row: it maps the row's range, with 0, to 0..255.
	Dynamic
	// Static is ONNX's QuantizeLinear: q = round(x/Scale) + Zero, clamped to Min..Max.
	Static
)

// Input says how a layer rounds its inputs.
type Input struct {
	Scheme Scheme

	// Factors is nil, or has a value for each input, by which that is first multiplied. Static takes none.
	Factors []float32
	// NonNegative promises that no input is below zero. It changes no result, and is faster on AVX2.
	NonNegative bool

	// These are for Static. The three integers lie all in -128..127 or all in 0..255.
	Scale          float32
	Zero, Min, Max int32
}

// Check returns an error unless the fields of d agree with one another.
func (d *Dense) Check() error {
	switch {
	case d.Inputs < 1 || d.Inputs > MaxInputs || d.Units < 1:
		return fmt.Errorf("an int8 layer takes 1 to %d inputs and at least one unit, not %d and %d", MaxInputs, d.Inputs, d.Units)
	case len(d.Weights)%d.Inputs != 0 || len(d.Weights)/d.Inputs != d.Units:
		return fmt.Errorf("an int8 layer of %d inputs and %d units has %d weights", d.Inputs, d.Units, len(d.Weights))
	case len(d.Scales) != d.Units || d.Zeros != nil && len(d.Zeros) != d.Units || d.Bias != nil && len(d.Bias) != d.Units:
		return fmt.Errorf("an int8 layer of %d units has %d scales, %d zero points and %d biases", d.Units, len(d.Scales), len(d.Zeros), len(d.Bias))
	case slices.ContainsFunc(d.Scales, notFinite):
		return errors.New("an int8 layer has a scale that is not finite")
	}
	return d.Input.check(d.Inputs)
}

func (in *Input) check(inputs int) error {
	low, high := min(in.Min, in.Zero), max(in.Max, in.Zero)
	switch {
	case in.Scheme > Static:
		return fmt.Errorf("an int8 layer has the unknown scheme %d", in.Scheme)
	case in.Factors != nil && in.Scheme == Static:
		return errors.New("an int8 layer has factors for inputs with a fixed scale")
	case in.Factors != nil && len(in.Factors) != inputs:
		return fmt.Errorf("an int8 layer of %d inputs has %d factors", inputs, len(in.Factors))
	case slices.ContainsFunc(in.Factors, func(f float32) bool { return f < 0 || notFinite(f) }):
		return errors.New("an int8 layer has a factor that is negative or not finite")
	case in.Scheme != Static:
		return nil
	case in.Scale <= 0 || notFinite(in.Scale):
		return fmt.Errorf("an int8 layer's inputs have the scale %v", in.Scale)
	case in.Min > in.Max || low < -128 || high > 255 || low < 0 && high > 127:
		return fmt.Errorf("the range %d..%d with zero point %d fits neither int8 nor uint8", in.Min, in.Max, in.Zero)
	}
	return nil
}

// GroupLimit is the greatest sum of weights whose product with 127 fits an int16.
const GroupLimit = math.MaxInt16 / 127

// GroupPeaks returns, for each unit, the greatest magnitude to which a group's weights of one sign add up. A group is inputs
// 0, 1, 4 and 5 of each eight, or the other four. Within GroupLimit, AVX2 is faster on Symmetric, NonNegative inputs.
func GroupPeaks[T int8 | float32](weights []T, units int) []float64 {
	peaks := make([]float64, units)
	for eight := weights; len(eight) >= 8*units; eight = eight[8*units:] {
		for _, group := range [][]T{eight, eight[2*units:]} {
			for j := range peaks {
				a, b, c, d := float64(group[j]), float64(group[units+j]), float64(group[4*units+j]), float64(group[5*units+j])
				peaks[j] = max(peaks[j], (math.Abs(a)+math.Abs(b)+math.Abs(c)+math.Abs(d)+math.Abs(a+b+c+d))/2)
			}
		}
	}
	return peaks
}

func notFinite(v float32) bool { return v-v != 0 }
