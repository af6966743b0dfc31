// The pieces that activations are made of, in the words of formula.h. Each may overwrite all four variables.
//
// Needs: constants.h, and in the kernel the set of constants that a piece names.
// Defines: the pieces below.

// FLUSH sets X to 0 if it is denormal.
#define FLUSH And(ABS, X, T); ClearLT(T, TINY, X, U)

// HORNER is one step of Horner's rule: d = the i-th coefficient + x*p.
#define HORNER(polynomial, i, x, p, d) Constant(TERM_OF(polynomial, i), d); Fma(x, p, d)

// POWER_OF_TWO sets U = n = round(X*scale) and T = 2ⁿ. If TAKE is Fms instead of Fma, it takes -X.
// This is rounding by a magic number: the sum has no bits below 1, so its low bits hold n + 127,
// and a shift moves those into the exponent.
#define POWER_OF_TWO(TAKE, scale, rounder) Set(rounder, T); TAKE(scale, X, T); Sub(rounder, T, U); Shl(23, T, T)

// EXP_PARTS takes X from LOW to 89, and leaves T = 2ⁿ and X = eʳ - 1, so that exp is T + T*X.
// r = X - n·ln 2 is taken with ln 2 in two parts (Cody and Waite's reduction). Keeping the 1 out
// makes ELU accurate near zero. T is 0 at LOW and +Inf for n = 128. It needs EXP_CONSTANTS.
#define EXP_PARTS \
	POWER_OF_TWO(Fma, LOG2E, ROUNDER); Fms(LN2_HIGH, U, X); Fms(LN2_LOW, U, X) \
	Set(EXP5, U); Fma(EXP6, X, U) \
	Set(EXP4, W); Fma(X, U, W) \
	Set(EXP3, U); Fma(X, W, U) \
	Set(EXP2, W); Fma(X, U, W) \
	Mul(X, X, U); Fma(U, W, X)

// EXP_OF_T sets X = exp(T) for T up to 88. It needs EXP_CONSTANTS.
#define EXP_OF_T ClampBelow(LOW, T, X); EXP_PARTS; Fma(X, T, T); Move(T, X)

// SIGMOID_OF_X sets X = 1/(1 + exp(-X)), and needs SIGMOID_CONSTANTS. Since it divides anyway, it takes
// eʳ as P/N, where P and N are 2r·coth(r/2) ± 2r, with two fitted terms in the place of five. The result is
// P/(P + 2ⁿ·N). Both are near 4, so the divisor overflows, giving 0, just where the result would be denormal.
#define SIGMOID_OF_X \
	ClampBelow(LOW, X, T); ClampAbove(SIGMOID_HIGH, T, X) \
	POWER_OF_TWO(Fms, LOG2E, ROUNDER); Fma(LN2_HIGH, U, X); Fma(LN2_LOW, U, X) \
	Mul(X, X, U); Set(SIGMOID2, W); Fma(SIGMOID4, U, W) \
	Set(TWO, U); Fma(X, W, U); Set(FOUR, W); Fma(X, U, W) \ // P
	BY_ISA(DIVISOR_IN_PLACE, DIVISOR_IN_PLACE, DIVISOR_BY_COPIES); Div(X, W, X)

// These turn X = r into P + 2ⁿ·N, with N = P - 4r. On x86 an FMA can overwrite a factor, which spares two moves.
#define DIVISOR_BY_COPIES Move(W, U); Fms(FOUR, X, U); Move(W, X); Fma(T, U, X)
#define DIVISOR_IN_PLACE  EACH3(FMS_IN_PLACE, FOUR, W, X); EACH3(FMA_IN_PLACE, T, W, X)
#define FMS_IN_PLACE(c, a, d) VFNMADD132PS c, a, d // d = a - c*d
#define FMA_IN_PLACE(c, a, d) VFMADD132PS c, a, d  // d = a + c*d

#define SIGMOID Load(SRC, X); SIGMOID_OF_X

// CUBIC_GATE sets X = sigmoid(x·(a + b·x²)), which is the gate of GELU's tanh form.
#define CUBIC_GATE \
	Load(SRC, T); Mul(T, T, U); Constant(constantTable_gateB, W); Constant(constantTable_gateA, X); Fma(U, W, X) \
	Mul(T, X, X); SIGMOID_OF_X

// MANTISSA sets X to the mantissa of U, from 1 to 2, by shifting out the sign and exponent and taking those of 1.
#define MANTISSA Shl(9, U, X); Shr(9, X, X); Or(ONE, X, X)

// log(1+X) is z + z³·P(z²) with z = X/(1 + X/2), for X from -1/2 to 1.
// LOG1P_ARGUMENT sets X = z. LOG1P_SERIES takes that and T = z², and leaves the logarithm in X.
#define LOG1P_ARGUMENT Constant(constantTable_half, U); Set(ONE, T); Fma(U, X, T); Div(T, X, X)
#define LOG1P_SERIES \
	Constant(TERM_OF(constantTable_logPoly, 4), U) \
	HORNER(constantTable_logPoly, 3, T, U, W); HORNER(constantTable_logPoly, 2, T, W, U) \
	HORNER(constantTable_logPoly, 1, T, U, W); HORNER(constantTable_logPoly, 0, T, W, U) \
	Mul(T, U, U); Fma(X, U, X)

// NORMAL_TAIL sets X = a = |x|, and W = Φ(-a)/exp(-a²/2), as t·P(t) with t = k/(k + a). It needs GELU_CONSTANTS.
#define NORMAL_TAIL \
	Load(SRC, T); And(ABS, T, T); ClampAbove(GELU_HIGH, T, X) \
	Constant(constantTable_tailScale, U); Add(U, X, T); Div(T, U, T) \
	Constant(TERM_OF(constantTable_tailPoly, 7), U) \
	HORNER(constantTable_tailPoly, 6, T, U, W); HORNER(constantTable_tailPoly, 5, T, W, U) \
	HORNER(constantTable_tailPoly, 4, T, U, W); HORNER(constantTable_tailPoly, 3, T, W, U) \
	HORNER(constantTable_tailPoly, 2, T, U, W); HORNER(constantTable_tailPoly, 1, T, W, U) \
	HORNER(constantTable_tailPoly, 0, T, U, W); Mul(T, W, W)

// TIMES_BELL follows NORMAL_TAIL, and leaves U·W = exp(-a²/2) times the W before.
// The rounding of a² already costs more than a low part of ln 2 or a sixth power would save.
#define TIMES_BELL \
	Mul(X, X, X); POWER_OF_TWO(Fms, HALF_LOG2E, BELL_ROUNDER); Fma(TWO_LN2, U, X); Mul(T, W, W) \
	Set(BELL4, U); Fma(BELL5, X, U); Set(BELL3, T); Fma(X, U, T) \
	Set(BELL2, U); Fma(X, T, U); Set(BELL1, T); Fma(X, U, T); Set(BELL0, U); Fma(X, T, U)

// MISH_PARTS sets X = e = exp(x), U = e² + 2e and W = U + 2. Mish's gate, tanh(softplus x), is U/W.
#define MISH_PARTS \
	Load(SRC, X); Constant(constantTable_mishHigh, U); AtMost(U, X, T); EXP_OF_T; ClearLT(X, TINY, X, U) \
	Add(X, X, U); Fma(X, X, U); Constant(constantTable_two, W); Add(U, W, W)

// TIMES_INPUT multiplies the gate in X by x. It keeps x finite below, where the gate is 0.
#define TIMES_INPUT Load(SRC, T); ClampBelow(LOW, T, U); Mul(U, X, X)

// FINITE_INPUT sets W = x, kept within the range of sigmoid. It overwrites only T.
#define FINITE_INPUT Load(SRC, W); ClampBelow(LOW, W, T); ClampAbove(SIGMOID_HIGH, T, W)

// STORE_GRADIENT ends a derivative: it stores the slope in X times the gradient at the output.
// Where the slope can be tiny, STORE_SMALL_GRADIENT stores 0 for a product below args.threshold. It needs ABS.
#define STORE_GRADIENT       Load(OTHER, T); Mul(T, X, X); Store(X, DST)
#define STORE_SMALL_GRADIENT Load(OTHER, T); Mul(T, X, X); DROP_SMALL; Store(X, DST)
#define DROP_SMALL           And(ABS, X, T); Splat(args_threshold, ARGS, U); ClearLT(T, U, X, T)
