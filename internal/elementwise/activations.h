// The element-wise activations, each followed by its derivative. A derivative reads the activation's
// input or output from SRC, as the table in activation.go says, and the gradient from OTHER.
//
// Needs: exp.h.
// Defines: the kernels.

KERNEL(identityGrad)
#define FORMULA Load(OTHER, X); Store(X, DST)
#include "map_rows.h"

KERNEL(sigmoid)
	SIGMOID_CONSTANTS
#define FORMULA SIGMOID; Store(X, DST)
#include "map_rows.h"

// y(1-y)
KERNEL(sigmoidGrad)
	BASIC_CONSTANTS
#define FORMULA Load(SRC, X); Fms(X, X, X); STORE_SMALL_GRADIENT
#include "map_rows.h"

// With |x| = n·ln 2/2 + h and P = (h + h·coth h)/2, tanh |x| is ((2ⁿ-1)·P + h)/((2ⁿ+1)·P - h).
// The quotient comes out negated, so its sign bit is set, and AndOr leaves the sign of x there.
KERNEL(tanh)
	TANH_CONSTANTS
#define FORMULA \
	Load(SRC, T); And(ABS, T, T); ClampAbove(TANH_HIGH, T, X) \
	POWER_OF_TWO(Fma, TWO_LOG2E, ROUNDER); Fms(HALF_LN2, U, X) \
	Mul(X, X, U); Set(TANH2, W); Fma(TANH4, U, W) \
	Set(HALF, U); Fma(X, W, U); Set(HALF, W); Fma(X, U, W) \
	Sub(ONE, T, T); Move(X, U); Fma(T, W, U); Add(TWO, T, T); Fms(T, W, X); Div(X, U, U) \
	Load(SRC, X); AndOr(ABS, X, U); Store(U, DST)
#include "map_rows.h"

// 1 - y²
KERNEL(tanhGrad)
	BASIC_CONSTANTS
#define FORMULA Load(SRC, T); Set(ONE, X); Fms(T, T, X); STORE_GRADIENT
#include "map_rows.h"

// For n above 0, a factor of 2 moves from 2ⁿ to the end, so that n = 128 fits.
// Subtracting the bits of one power of two from another's divides them.
KERNEL(exp)
	EXP_CONSTANTS
#define FORMULA \
	Load(SRC, X); ClampBelow(LOW, X, T); Constant(constantTable_overflow, U); AtMost(U, T, X) \
	EXP_PARTS \
	Constant(constantTable_two, U); AtMost(U, T, W); ClampBelow(ONE, W, U) \
	IntSub(U, T, T); IntAdd(ONE, T, T) \
	Fma(X, T, T); Mul(U, T, X); ClearLT(X, TINY, X, U); Store(X, DST)
#include "map_rows.h"

KERNEL(expGrad)
	BASIC_CONSTANTS
#define FORMULA Load(SRC, X); STORE_SMALL_GRADIENT
#include "map_rows.h"

KERNEL(relu)
	FIND_CONSTANTS; Hold(ZERO)
#define FORMULA Load(SRC, T); ClampBelow(ZERO, T, X); Store(X, DST)
#include "map_rows.h"

// The slope starts as max(x, 0), which is 0 or a NaN wherever it is not replaced by 1.
KERNEL(reluGrad)
	BASIC_CONSTANTS
#define FORMULA Load(SRC, U); ClampBelow(ZERO, U, X); Set(ONE, T); WhereGT(U, ZERO, T, X, W); STORE_GRADIENT
#include "map_rows.h"

KERNEL(leakyReLU)
	BASIC_CONSTANTS
#define FORMULA Load(SRC, X); Splat(args_alpha, ARGS, T); Mul(X, T, T); WhereLT(X, ZERO, T, X, U); FLUSH; Store(X, DST)
#include "map_rows.h"

// 1 above zero, else alpha. Adding max(x, 0) first brings a NaN along.
KERNEL(leakyReLUGrad)
	BASIC_CONSTANTS
#define FORMULA \
	Load(SRC, U); ClampBelow(ZERO, U, T); Splat(args_alpha, ARGS, X); Add(T, X, X) \
	Set(ONE, T); WhereGT(U, ZERO, T, X, W); STORE_GRADIENT
#include "map_rows.h"

KERNEL(elu)
	EXP_CONSTANTS
#define FORMULA \
	Load(SRC, T); ClampBelow(LOW, T, X); EXP_PARTS; Sub(ONE, T, U); Fma(X, T, U); Splat(args_alpha, ARGS, T); Mul(T, U, U) \
	Load(SRC, X); WhereLT(X, ZERO, U, X, T); Store(X, DST)
#include "map_rows.h"

// 1 above zero, else alpha·exp(x).
KERNEL(eluGrad)
	EXP_CONSTANTS
#define FORMULA \
	Load(SRC, X); ClampAbove(ZERO, X, T); EXP_OF_T; Splat(args_alpha, ARGS, T); Mul(T, X, X) \
	Load(SRC, U); Set(ONE, T); WhereGT(U, ZERO, T, X, W); STORE_SMALL_GRADIENT
#include "map_rows.h"

KERNEL(silu)
	SIGMOID_CONSTANTS
#define FORMULA SIGMOID; TIMES_INPUT; Store(X, DST)
#include "map_rows.h"

// s + x·s(1-s) with s = sigmoid(x)
KERNEL(siluGrad)
	SIGMOID_CONSTANTS; Hold(ABS)
#define FORMULA SIGMOID; FINITE_INPUT; Move(X, U); Fms(X, X, U); Fma(U, W, X); STORE_SMALL_GRADIENT
#include "map_rows.h"

// max(x, 0) - a·Φ(-a) with a = |x|
KERNEL(gelu)
	GELU_CONSTANTS
#define FORMULA NORMAL_TAIL; Mul(X, W, W); TIMES_BELL; Load(SRC, T); ClampBelow(ZERO, T, X); Fms(U, W, X); Store(X, DST)
#include "map_rows.h"

// Φ(x) + x·φ(x), taken at -|x|. The slopes at x and at -x add up to 1.
KERNEL(geluGrad)
	GELU_CONSTANTS
#define FORMULA \
	NORMAL_TAIL; Constant(constantTable_density, T); Fms(T, X, W); TIMES_BELL; Mul(U, W, X) \
	Load(SRC, T); Set(ONE, U); Sub(X, U, U); WhereGT(T, ZERO, U, X, W); STORE_SMALL_GRADIENT
#include "map_rows.h"

KERNEL(geluTanh)
	SIGMOID_CONSTANTS
#define FORMULA CUBIC_GATE; TIMES_INPUT; Store(X, DST)
#include "map_rows.h"

// s + x·(a + 3b·x²)·s(1-s) with the gate s
KERNEL(geluTanhGrad)
	SIGMOID_CONSTANTS; Hold(ABS)
#define FORMULA \
	CUBIC_GATE; FINITE_INPUT \
	Constant(constantTable_gate3B, T); Mul(W, T, T); Constant(constantTable_gateA, U); Fma(W, T, U); Mul(U, W, W) \
	Move(X, U); Fms(X, X, U); Fma(U, W, X); STORE_SMALL_GRADIENT
#include "map_rows.h"

// max(x, 0) + log(1 + exp(-|x|)). z² could be denormal, which is slow, so a number too small to count is added to it.
KERNEL(softplus)
	EXP_CONSTANTS
#define FORMULA \
	Load(SRC, T); Or(SIGN, T, T); EXP_OF_T; ClearLT(X, TINY, X, U); LOG1P_ARGUMENT \
	Constant(constantTable_leastSquare, T); Fma(X, X, T); LOG1P_SERIES \
	Load(SRC, T); ClampBelow(ZERO, T, U); Add(U, X, X); Store(X, DST)
#include "map_rows.h"

KERNEL(softplusGrad)
	SIGMOID_CONSTANTS; Hold(ABS)
#define FORMULA SIGMOID; STORE_SMALL_GRADIENT
#include "map_rows.h"

KERNEL(mish)
	EXP_CONSTANTS
#define FORMULA MISH_PARTS; Div(W, U, X); TIMES_INPUT; Store(X, DST)
#include "map_rows.h"

// (U + 4x·(e² + e)/W)/W, with e, U and W from MISH_PARTS
KERNEL(mishGrad)
	EXP_CONSTANTS; Hold(SIGMOID_HIGH)
#define FORMULA \
	MISH_PARTS; Fma(X, X, X); Constant(constantTable_four, T); Mul(T, X, X) \
	Set(ONE, T); Div(W, T, T); Mul(T, U, U); Mul(T, X, X); Mul(T, X, X) \
	FINITE_INPUT; Fma(W, X, U); Move(U, X); STORE_SMALL_GRADIENT
#include "map_rows.h"

// x·clip((x + 3)/6, 0, 1). The sum comes first because it is exact near -3.
KERNEL(hardSwish)
	BASIC_CONSTANTS; Hold(LOW)
#define FORMULA \
	Load(SRC, X); Constant(constantTable_three, T); Add(T, X, X); Constant(constantTable_sixth, T); Mul(T, X, X) \
	ClampBelow(ZERO, X, T); ClampAbove(ONE, T, X); TIMES_INPUT; Store(X, DST)
#include "map_rows.h"

// 0 below -3, 1 above 3, and x/3 + 1/2 between.
KERNEL(hardSwishGrad)
	BASIC_CONSTANTS
#define FORMULA \
	Load(SRC, U); Constant(constantTable_half, X); Constant(constantTable_third, T); Fma(T, U, X) \
	Constant(constantTable_minusThree, T); ClearLT(U, T, X, W) \
	Constant(constantTable_three, W); Set(ONE, T); WhereGT(U, W, T, X, W); STORE_GRADIENT
#include "map_rows.h"

// LOAD_NORMAL sets d = x, or 2²⁴·x if x is denormal.
#define LOAD_NORMAL(d) Load(SRC, d); Constant(constantTable_denormalScale, T); Mul(d, T, T); WhereLT(d, TINY, T, d, W)

// n·ln 2 + log m, where x = 2ⁿ·m. m is from 1 to 2, or from 1/2 to 1 if x is below 1, so that the terms never cancel.
// The lines take log m from the mantissa's bits, then n from the exponent's, and then the special
// cases from √x, which is 0, +Inf or NaN just where they arise.
KERNEL(log)
	BASIC_CONSTANTS; REDUCTION_CONSTANTS
#define FORMULA \
	LOAD_NORMAL(U); MANTISSA; Constant(constantTable_half, T); Mul(X, T, T); WhereLT(U, ONE, T, X, W) \ // m
	Sub(ONE, X, X); LOG1P_ARGUMENT; Mul(X, X, T); LOG1P_SERIES \
	LOAD_NORMAL(U); Add(U, U, T); WhereLT(U, ONE, T, U, W); Shr(23, U, U); ToFloat(U, U) \
	Constant(constantTable_exponentBias, T); Sub(T, U, U) \
	Load(SRC, W); Constant(constantTable_denormalShift, T); Sub(T, U, T); WhereLT(W, TINY, T, U, W) \ // n
	Fma(LN2_LOW, U, X); Fma(LN2_HIGH, U, X) \
	Load(SRC, T); Sqrt(T, T); Constant(constantTable_minusInfinity, U); WhereLT(T, TINY, U, X, W) \
	Constant(constantTable_largest, U); WhereGT(T, U, T, X, W); WhereNaN(T, T, X, W); Store(X, DST)
#include "map_rows.h"

// 1/x
KERNEL(logGrad)
	BASIC_CONSTANTS
#define FORMULA Load(SRC, T); Set(ONE, X); Div(T, X, X); STORE_GRADIENT
#include "map_rows.h"

KERNEL(sqrt)
#define FORMULA Load(SRC, X); Sqrt(X, X); Store(X, DST)
#include "map_rows.h"

// 1/(2y)
KERNEL(sqrtGrad)
	BASIC_CONSTANTS
#define FORMULA Load(SRC, T); Constant(constantTable_half, X); Div(T, X, X); STORE_GRADIENT
#include "map_rows.h"

KERNEL(abs)
	BASIC_CONSTANTS
#define FORMULA Load(SRC, X); And(ABS, X, X); Store(X, DST)
#include "map_rows.h"

// 1 with the sign of x, except that a 0 or a NaN stays.
KERNEL(absGrad)
	BASIC_CONSTANTS
#define FORMULA Load(SRC, X); And(SIGN, X, T); Or(ONE, T, T); And(ABS, X, U); WhereGT(U, ZERO, T, X, W); STORE_GRADIENT
#include "map_rows.h"
