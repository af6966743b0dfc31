package act

import (
	"math"

	"github.com/simdml/simdml/internal/isa"
)

// Places in the table of constants. The first 16 stay in registers where there
// are enough, and exp.h names them in this order.
const (
	zero = iota
	one
	signBit
	absMask
	tiny // the least normal number
	low
	high
	log2e
	rounder
	ln2High
	ln2Low
	expPoly

	two = iota + 4
	half
	overflow
	minusInfinity
	density
	cubicA
	cubicB
	cubic3B
	tailScale
	logPoly
	tailPoly = logPoly + 5
)

const (
	minNormal = 0x1p-126

	// The tanh form of GELU is x·sigmoid(x·(gateA + gateB·x²)).
	gateA = 2 * math.Sqrt2 / math.SqrtPi
	gateB = gateA * 0.044715
)

// The polynomials are minimax fits for relative error, rounded a coefficient at
// a time, lowest power first.
var values = [...]float32{
	zero: 0, one: 1, two: 2, half: 0.5, tiny: minNormal,
	signBit:       math.Float32frombits(1 << 31),
	absMask:       math.Float32frombits(1<<31 - 1),
	minusInfinity: float32(math.Inf(-1)),

	low:      -88, // gives n = -127, whose power of two is built as 0
	high:     87,  // gives sigmoid n = -126, whose power of two is still normal
	overflow: 89,  // gives n = 128, and more than the largest float32
	log2e:    math.Log2E,
	rounder:  0x1.8p23 + 127, // a sum this large has no bits below 1
	ln2High:  0x1.62e4p-1,    // short enough that n times it is exact
	ln2Low:   math.Ln2 - 0x1.62e4p-1,

	// (eʳ - 1 - r)/r² for |r| ≤ ln 2 / 2; eʳ - 1 is then within 1.4e-8.
	expPoly: 4.9999997e-01, 1.6666546e-01, 4.1667435e-02, 8.366261e-03, 1.3870656e-03,
	// (2·atanh(z/2) - z)/z³ in z², for z ≤ 2/3; within 1.2e-10.
	logPoly: 8.333334e-02, 1.2499671e-02, 2.2355635e-03, 4.188259e-04, 1.1838505e-04,
	// Φ(-a)·exp(a²/2)/t in t = tailScale/(tailScale + a); within 1.1e-7·(1 + a²/8).
	tailPoly: 1.2470879e-01, 1.2421621e-01, 1.1377821e-01, 9.248096e-02,
	1.8742854e-02, 1.1625847e-01, -1.22443125e-01, 3.225769e-02,
	tailScale: 16.0 / 5,
	density:   1 / (math.Sqrt2 * math.SqrtPi),

	cubicA: gateA, cubicB: gateB, cubic3B: 3 * gateB,
}

type (
	table   [len(values)]isa.Constant
	changes [len(values)]float32
)

// tableOf returns the values, except for those changes that are not 0.
func tableOf(c changes) (t table) {
	for i, v := range values {
		if c[i] != 0 {
			v = c[i]
		}
		t[i] = isa.Splat(v)
	}
	return t
}

//lint:ignore U1000 only assembly reads them
var constants, sigmoidConstants, tanhConstants, geluConstants table

// padding is 16 zeros, then 16 times -Inf.
var padding [32]float32

func init() {
	constants = tableOf(changes{})
	sigmoidConstants = tableOf(changes{
		expPoly: 4, 3.3333235e-01, -5.531971e-03, 2, // 2r·coth(r/2) in r², then TWO
	})
	tanhConstants = tableOf(changes{
		high:    10, // tanh is 1 long before ln 2 would need a low part
		log2e:   2 * math.Log2E,
		ln2High: math.Ln2 / 2,
		expPoly: 0.5, 1.6666626e-01, -1.1066991e-02, 2, // h·coth(h)/2 in h², then TWO
	})
	// The power of two is a quarter of the true one, so that it is 0 wherever GELU would be denormal.
	geluConstants = tableOf(changes{
		high:    13.16,
		log2e:   math.Log2E / 2,
		rounder: values[rounder] - 2,
		ln2High: 2 * math.Ln2,
		// 4·exp(-r/2) for |r| ≤ ln 2, within 1e-7. It runs on through expPoly.
		ln2Low: 4, -1.9999994, 4.99991506e-01, -8.33382383e-02, 1.04744639e-02, -1.03621639e-03,
	})
	for i := range 16 {
		padding[16+i] = values[minusInfinity]
	}
}
