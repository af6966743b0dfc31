package elementwise

import (
	"math"

	"github.com/simdml/simdml/internal/isa"
)

const (
	minNormal = 0x1p-126

	// The tanh form of GELU is x·sigmoid(x·(gateA + gateB·x²)).
	gateA = 2 * math.Sqrt2 / math.SqrtPi
	gateB = gateA * 0.044715
)

// constantTable holds the numbers of the kernels, which find them by name.
type constantTable struct {
	zero, half, one, two, three, four, third, sixth, minusThree isa.Constant
	signBit, absMask, tiny, largest, minusInfinity              isa.Constant

	low, overflow, log2e, rounder, ln2High, ln2Low               isa.Constant
	sigmoidHigh, mishHigh, tanhHigh, twoLog2e, halfLn2           isa.Constant
	geluHigh, halfLog2e, bellRounder, twoLn2, tailScale, density isa.Constant
	gateA, gateB, gate3B                                         isa.Constant
	leastSquare, exponentBias, denormalShift, denormalScale      isa.Constant
	negligible, mix1, mix2                                       isa.Constant

	sigmoidPoly, tanhPoly [2]isa.Constant
	expPoly, logPoly      [5]isa.Constant
	bellPoly              [6]isa.Constant
	tailPoly              [8]isa.Constant
}

var constants constantTable

// tailMask is 16 lanes of zeros and then 16 of ones. A vector read across the middle marks the lanes that a tail lacks.
var tailMask [32]uint32

// splat is not inlined, which would make init several times as large.
//
//go:noinline
func splat(v float32) isa.Constant { return isa.Splat(v) }

func init() {
	bits := math.Float32frombits
	constants = constantTable{
		zero: splat(0), half: splat(0.5), one: splat(1), two: splat(2), three: splat(3), four: splat(4),
		third: splat(1.0 / 3), sixth: splat(1.0 / 6), minusThree: splat(-3),
		signBit: splat(bits(1 << 31)), absMask: splat(bits(1<<31 - 1)),
		tiny: splat(minNormal), largest: splat(math.MaxFloat32), minusInfinity: splat(float32(math.Inf(-1))),

		// exp(x) is 2ⁿ·exp(r), with n = round(x/ln 2).
		low:      splat(-88), // gives n = -127, whose power of two is built as 0
		overflow: splat(89),  // gives n = 128, and more than the largest float32
		log2e:    splat(math.Log2E),
		rounder:  splat(0x1.8p23 + 127), // a sum this large has no bits below 1
		ln2High:  splat(0x1.62e4p-1),    // short enough that n times it is exact
		ln2Low:   splat(math.Ln2 - 0x1.62e4p-1),

		sigmoidHigh: splat(87), // gives n = -126, whose power of two is still normal
		mishHigh:    splat(20), // the gate is 1 by then, and exp(2x) is finite
		tanhHigh:    splat(10), // tanh is 1 long before ln 2 would need a low part
		twoLog2e:    splat(2 * math.Log2E), halfLn2: splat(math.Ln2 / 2),

		// GELU's power of two is a quarter of the true one, so that it is 0 wherever GELU would be denormal.
		geluHigh: splat(13.16), bellRounder: splat(0x1.8p23 + 125), halfLog2e: splat(math.Log2E / 2), twoLn2: splat(2 * math.Ln2),
		tailScale: splat(16.0 / 5), density: splat(1 / (math.Sqrt2 * math.SqrtPi)),
		gateA: splat(gateA), gateB: splat(gateB), gate3B: splat(3 * gateB),

		leastSquare: splat(0x1p-100), exponentBias: splat(127), denormalShift: splat(24), denormalScale: splat(0x1p24),
		negligible: splat(Negligible), mix1: splat(bits(mix1)), mix2: splat(bits(mix2)),
	}
	// The polynomials are minimax fits for relative error, rounded a coefficient at a time, lowest power first.
	fit := func(polynomial []isa.Constant, coefficients ...float32) {
		for i, c := range coefficients {
			polynomial[i] = splat(c)
		}
	}
	// (eʳ - 1 - r)/r² for |r| ≤ ln 2 / 2; eʳ - 1 is then within 1.4e-8.
	fit(constants.expPoly[:], 4.9999997e-01, 1.6666546e-01, 4.1667435e-02, 8.366261e-03, 1.3870656e-03)
	// (2r·coth(r/2) - 4)/r² in r², and (h·coth(h)/2 - 1/2)/h² in h².
	fit(constants.sigmoidPoly[:], 3.3333235e-01, -5.531971e-03)
	fit(constants.tanhPoly[:], 1.6666626e-01, -1.1066991e-02)
	// (2·atanh(z/2) - z)/z³ in z², for |z| ≤ 2/3; within 1.2e-10.
	fit(constants.logPoly[:], 8.333334e-02, 1.2499671e-02, 2.2355635e-03, 4.188259e-04, 1.1838505e-04)
	// 4·exp(-r/2) for |r| ≤ ln 2; within 1e-7.
	fit(constants.bellPoly[:], 4, -1.9999994, 4.99991506e-01, -8.33382383e-02, 1.04744639e-02, -1.03621639e-03)
	// Φ(-a)·exp(a²/2)/t in t = tailScale/(tailScale + a); within 1.1e-7·(1 + a²/8).
	fit(constants.tailPoly[:], 1.2470879e-01, 1.2421621e-01, 1.1377821e-01, 9.248096e-02,
		1.8742854e-02, 1.1625847e-01, -1.22443125e-01, 3.225769e-02)

	for i := range 16 {
		tailMask[16+i] = math.MaxUint32
	}
}
