// The pieces that activations are made of, in the words of formula.h.
// constants.go holds the numbers, and says where each comes from.

#define ZERO(s)     C0
#define ONE(s)      C1
#define SIGN(s)     C2
#define ABS(s)      C3
#define TINY(s)     C4
#define LOW(s)      C5
#define HIGH(s)     C6
#define LOG2E(s)    C7
#define ROUNDER(s)  C8
#define LN2_HIGH(s) C9
#define LN2_LOW(s)  C10
#define EXP2(s)     C11
#define EXP3(s)     C12
#define EXP4(s)     C13
#define EXP5(s)     C14
#define EXP6(s)     C15

// Every exp starts so: U = n = round(X/ln 2), or of -X if TAKE is Fms, and T = 2ⁿ.
// Adding ROUNDER leaves n+127 in the low bits.
#define POWER_OF_TWO(TAKE) Move(ROUNDER, T); TAKE(LOG2E, X, T); Sub(ROUNDER, T, U); Shl(23, T, T)

// For X from LOW to 89, with n = round(X/ln 2) and r = X - n·ln 2,
// it leaves T = 2ⁿ and X = eʳ - 1, so that exp is T + T*X. Keeping the 1 out
// is what makes ELU accurate near zero. T is 0 at LOW and +Inf for n = 128.
#define EXP_PARTS \
	POWER_OF_TWO(Fma); Fms(LN2_HIGH, U, X); Fms(LN2_LOW, U, X) \
	Move(EXP5, U); Fma(EXP6, X, U) \
	Move(EXP4, W); Fma(X, U, W) \
	Move(EXP3, U); Fma(X, W, U) \
	Move(EXP2, W); Fma(X, U, W) \
	Mul(X, X, U); Fma(U, W, X)

// X = 0 if it is denormal. Overwrites T and U.
#define FLUSH And(ABS, X, T); ClearLT(T, TINY, X, U)

// X = exp(T) for T ≤ 0.
#define EXP_OF_NEGATIVE AtLeast(LOW, T, X); EXP_PARTS; Fma(X, T, T); Move(T, X)

// A function that divides anyway takes eʳ as (A + r)/(A - r), where A = r·coth(r/2)
// is even and needs two fitted terms where the polynomial needs five. Its table replaces some of the constants above.
#define USE_TABLE(name) I_ADDRESS(name, G12); V_CONSTANTS
#define COTH0(s) C11
#define COTH2(s) C12
#define COTH4(s) C13
#define TWO(s)   C14

// X = 1/(1 + exp(-X)) = P/(P + 2ⁿ·N), with P and N = 2A ± 2r. They are near 4, so
// the denominator overflows, giving 0, just where the quotient would be denormal.
#define SIGMOID_CONSTANTS USE_TABLE(·sigmoidConstants)
#define SIGMOID_OF_X \
	AtLeast(LOW, X, T); AtMost(HIGH, T, X) \
	POWER_OF_TWO(Fms); Fma(LN2_HIGH, U, X); Fma(LN2_LOW, U, X) \
	Mul(X, X, U); Move(COTH2, W); Fma(COTH4, U, W) \
	Move(TWO, U); Fma(X, W, U); Move(COTH0, W); Fma(X, U, W) \ // P
	Move(W, U); Fms(COTH0, X, U) \ // N = P - 4r
	Move(W, X); Fma(T, U, X); Div(X, W, X)

#define SIGMOID Load(SRC, X); SIGMOID_OF_X

// HORNER(i, x, p, d) is d = constant i + x*p.
#define HORNER(i, x, p, d) Constant(i, d); Fma(x, p, d)

// X = log(1+X) for X from 0 to 1, as z + z³·P(z²) with z = X/(1 + X/2).
#define LOG1P \
	Constant(const_half, U); Move(ONE, T); Fma(U, X, T); Div(T, X, X) \
	Mul(X, X, T); Constant(const_logPoly+4, U) \
	HORNER(const_logPoly+3, T, U, W); HORNER(const_logPoly+2, T, W, U) \
	HORNER(const_logPoly+1, T, U, W); HORNER(const_logPoly, T, W, U) \
	Mul(T, U, U); Fma(X, U, X)

// X = a = |x|, and W = Φ(-a)/exp(-a²/2), as t·P(t) with t = k/(k + a).
#define GELU_CONSTANTS USE_TABLE(·geluConstants)
#define NORMAL_TAIL \
	Load(SRC, T); And(ABS, T, T); AtMost(HIGH, T, X) \
	Constant(const_tailScale, U); Add(U, X, T); Div(T, U, T) \
	Constant(const_tailPoly+7, U) \
	HORNER(const_tailPoly+6, T, U, W); HORNER(const_tailPoly+5, T, W, U) \
	HORNER(const_tailPoly+4, T, U, W); HORNER(const_tailPoly+3, T, W, U) \
	HORNER(const_tailPoly+2, T, U, W); HORNER(const_tailPoly+1, T, W, U) \
	HORNER(const_tailPoly, T, U, W) \
	Mul(T, W, W)

// Leaves U·W = exp(-a²/2) times the W before. The rounding of a² already costs
// more than a low part of ln 2 or a sixth power would save.
#define BELL0(s) C10
#define TIMES_BELL \
	Mul(X, X, X); POWER_OF_TWO(Fms); Fma(LN2_HIGH, U, X); Mul(T, W, W) \
	Move(EXP5, U); Fma(EXP6, X, U); Move(EXP4, T); Fma(X, U, T) \
	Move(EXP3, U); Fma(X, T, U); Move(EXP2, T); Fma(X, U, T); Move(BELL0, U); Fma(X, T, U)

// X = 1 - X where x > 0.
#define MIRROR Load(SRC, T); Move(ONE, U); Sub(X, U, U); WhereGT(T, ZERO, U, X, W)

// X = sigmoid(x·(a + b·x²)), which is the tanh form's gate.
#define CUBIC_GATE \
	Load(SRC, T); Mul(T, T, U); Constant(const_cubicB, W); HORNER(const_cubicA, U, W, X) \
	Mul(T, X, X); SIGMOID_OF_X

// X = x times the gate in X. x is kept finite below, where the gate is 0.
#define GATED Load(SRC, T); AtLeast(LOW, T, U); Mul(U, X, X)

// W = x, kept finite.
#define CLAMPED_INPUT Load(SRC, W); AtLeast(LOW, W, T); AtMost(HIGH, T, W)

// Stores the gradient times the slope in X.
#define STORE_CHAINED Load(GRAD, T); Mul(T, X, X); Store(X, DST)
