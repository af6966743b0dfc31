package net

import (
	"fmt"
	"math"

	"github.com/simdml/simdml/internal/elementwise"
)

// Activation is the function that a layer applies to its outputs. Package act gives the formulas.
type Activation uint64 // an elementwise.Activation, with the bits of its alpha in the upper half

// The activations that have no parameter.
const (
	Linear     = Activation(elementwise.Identity)
	Sigmoid    = Activation(elementwise.Sigmoid)
	Tanh       = Activation(elementwise.Tanh)
	Exp        = Activation(elementwise.Exp)
	ReLU       = Activation(elementwise.ReLU)
	SiLU       = Activation(elementwise.SiLU)
	GELU       = Activation(elementwise.GELU)
	GELUTanh   = Activation(elementwise.GELUTanh)
	Softplus   = Activation(elementwise.Softplus)
	Mish       = Activation(elementwise.Mish)
	HardSwish  = Activation(elementwise.HardSwish)
	Softmax    = Activation(elementwise.Softmax)
	LogSoftmax = Activation(elementwise.LogSoftmax)
)

// LeakyReLU is x, or alpha·x below zero.
func LeakyReLU(alpha float32) Activation { return activationOf(elementwise.LeakyReLU, alpha) }

// ELU is x, or alpha·(eˣ-1) below zero.
func ELU(alpha float32) Activation { return activationOf(elementwise.ELU, alpha) }

func activationOf(function elementwise.Activation, alpha float32) Activation {
	if !elementwise.Activations[function].HasAlpha {
		return Activation(function)
	}
	return Activation(function) | Activation(math.Float32bits(alpha))<<32
}

func (a Activation) split() (function elementwise.Activation, alpha float32) {
	return elementwise.Activation(min(uint32(a), math.MaxUint8)), math.Float32frombits(uint32(a >> 32))
}

// String returns a name such as "relu" or "elu(1)".
func (a Activation) String() string {
	switch function, alpha := a.split(); {
	case int(function) >= len(elementwise.Activations):
		return fmt.Sprintf("Activation(%d)", uint64(a))
	case elementwise.Activations[function].HasAlpha:
		return fmt.Sprintf("%s(%v)", function, alpha)
	default:
		return function.String()
	}
}
