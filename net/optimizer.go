package net

import (
	"cmp"
	"fmt"
	"math"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/isa"
)

// Optimizer is SGD or Adam.
type Optimizer interface {
	rule() (rule, error)
}

// SGD is gradient descent: v ← Momentum·v + ∂C/∂w, then w ← w − Rate·v.
type SGD struct {
	Rate     float64 // 0 means 0.01
	Momentum float64 // from 0 to below 1
}

// Adam follows PyTorch's Adam or, with WeightDecay, its AdamW.
type Adam struct {
	Rate        float64 // 0 means 0.001
	Beta1       float64 // 0 means 0.9
	Beta2       float64 // 0 means 0.999
	Epsilon     float64 // 0 means 1e-7
	WeightDecay float64 // each step first multiplies weights and biases by 1 − Rate·WeightDecay
}

// rule is either optimiser, with its defaults filled in.
type rule struct {
	name                               string
	adam                               bool
	moments                            int
	rate, beta1, beta2, epsilon, decay float64
}

func (s SGD) rule() (rule, error) {
	r := rule{name: "SGD", moments: 1, rate: cmp.Or(s.Rate, 0.01), beta1: s.Momentum}
	return r, cmp.Or(checkBelow("Rate", r.rate, math.MaxFloat32), checkBelow("Momentum", r.beta1, 1))
}

func (a Adam) rule() (rule, error) {
	r := rule{"Adam", true, 2, cmp.Or(a.Rate, 0.001), cmp.Or(a.Beta1, 0.9), cmp.Or(a.Beta2, 0.999), cmp.Or(a.Epsilon, 1e-7), a.WeightDecay}
	return r, cmp.Or(checkBelow("Rate", r.rate, math.MaxFloat32), checkBelow("Beta1", r.beta1, 1), checkBelow("Beta2", r.beta2, 1),
		checkBelow("Epsilon", r.epsilon, math.MaxFloat32), checkBelow("WeightDecay", r.decay, math.MaxFloat32))
}

func checkBelow(name string, value, limit float64) error {
	switch {
	case value >= 0 && value < limit:
		return nil
	case limit > 1:
		return fmt.Errorf("net: %s is %v: it must be finite and not negative", name, value)
	}
	return fmt.Errorf("net: %s is %v: it must be from 0 to below %v", name, value, limit)
}

// progress is the optimiser's state beside the moments.
type progress struct {
	epochs, steps  uint64
	power1, power2 float64 // the betas to the power of steps
}

func splat(v float64) isa.Constant { return isa.Splat(float32(v)) }

// startEpoch sets the numbers that all steps of an epoch share, for the given factor on the rate.
func (r *rule) startEpoch(factor float64, u *elementwise.Update) {
	rate := float64(r.rate * factor)
	u.Rate, u.Keep = splat(rate), splat(1-float64(rate*r.decay))
	u.Beta1, u.Rest1, u.Beta2, u.Rest2 = splat(r.beta1), splat(1-r.beta1), splat(r.beta2), splat(1-r.beta2)
}

// advance counts a step, and sets the numbers that are its own.
func (r *rule) advance(p *progress, factor float64, u *elementwise.Update) {
	if p.steps++; !r.adam {
		return
	}
	if p.steps == 1 {
		p.power1, p.power2 = 1, 1
	}
	// The floor keeps the powers from becoming denormal. By then 1 − power has long been 1.
	p.power1, p.power2 = max(p.power1*r.beta1, elementwise.Negligible), max(p.power2*r.beta2, elementwise.Negligible)
	// Adam's two bias corrections fold into the rate and epsilon.
	root := math.Sqrt(1 - p.power2)
	rate, epsilon := float32(r.rate*factor*root/(1-p.power1)), float32(max(r.epsilon*root, 0x1p-126))
	for lane := range u.Rate { // assigning whole vectors would stall on the small stores that made them
		u.Rate[lane], u.Epsilon[lane] = rate, epsilon
	}
}

// StepDecay returns a Config.Schedule that multiplies the rate by factor after
// each run of that many epochs.
func StepDecay(epochs int, factor float64) func(epoch int) float64 {
	return func(epoch int) float64 {
		// math.Pow may round differently on another architecture.
		result := 1.0
		for n, power := epoch/max(epochs, 1), factor; n > 0; n, power = n/2, power*power {
			if n%2 == 1 {
				result *= power
			}
		}
		return result
	}
}
