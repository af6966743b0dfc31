// Each kernel sets DST[i] from SRC[i], and for a derivative GRAD[i], over LEFT
// elements. G12 points at the constants. formula.h has the register map.
// Kernels stand in the order of their ops: the assembler fills a table only in order.

#define SRC  P0
#define GRAD P1
#define DST  P2

#include "exp.h"

TEXT apply<>(SB), NOSPLIT, $0
	I_MOVE(args_src(ARGS), SRC)
	I_MOVE(args_grad(ARGS), GRAD)
	I_MOVE(args_dst(ARGS), DST)
	I_MOVE(args_n(ARGS), LEFT)
	I_MOVE(args_op(ARGS), G7)
	I_ADDRESS(·constants, G12)
	JUMP_VIA(kernels<>, G7, SPARE)

INDEXED_KERNEL(const_opSigmoid, sigmoid)
	SIGMOID_CONSTANTS
#define FORMULA \
	SIGMOID; Store(X, DST)
#include "../internal/isa/map.h"
	RETURN

// With |x| = n·ln 2/2 + h and P = (h + h·coth h)/2, tanh |x| is
// ((2ⁿ-1)·P + h)/((2ⁿ+1)·P - h). The quotient comes out negated, and takes the sign of x.
INDEXED_KERNEL(const_opTanh, tanh)
	USE_TABLE(·tanhConstants)
#define FORMULA \
	Load(SRC, T); And(ABS, T, T); AtMost(HIGH, T, X) \
	POWER_OF_TWO(Fma); Fms(LN2_HIGH, U, X) \
	Mul(X, X, U); Move(COTH2, W); Fma(COTH4, U, W) \
	Move(COTH0, U); Fma(X, W, U); Move(COTH0, W); Fma(X, U, W) \
	Sub(ONE, T, T); Move(X, U); Fma(T, W, U); Add(TWO, T, T); Fms(T, W, X); Div(X, U, U) \
	Load(SRC, X); AndOr(ABS, X, U); Store(U, DST)
#include "../internal/isa/map.h"
	RETURN

// Above 1, a factor of 2 moves from 2ⁿ to the end, so that n = 128 fits.
INDEXED_KERNEL(const_opExp, exp)
	V_CONSTANTS
#define FORMULA \
	Load(SRC, X); AtLeast(LOW, X, T); Constant(const_overflow, U); AtMost(U, T, X) \
	EXP_PARTS \
	Constant(const_two, U); AtMost(U, T, W); AtLeast(ONE, W, U) \
	IntSub(U, T, T); IntAdd(ONE, T, T) \
	Fma(X, T, T); Mul(U, T, X); ClearLT(X, TINY, X, U); Store(X, DST)
#include "../internal/isa/map.h"
	RETURN

INDEXED_KERNEL(const_opReLU, relu)
	V_CONSTANTS
#define FORMULA \
	Load(SRC, T); AtLeast(ZERO, T, X); Store(X, DST)
#include "../internal/isa/map.h"
	RETURN

INDEXED_KERNEL(const_opLeakyReLU, leakyReLU)
	V_CONSTANTS
#define FORMULA \
	Load(SRC, X); Splat(args_alpha, ARGS, T); Mul(X, T, T); WhereLT(X, ZERO, T, X, U) \
	FLUSH; Store(X, DST)
#include "../internal/isa/map.h"
	RETURN

INDEXED_KERNEL(const_opELU, elu)
	V_CONSTANTS
#define FORMULA \
	Load(SRC, T); AtLeast(LOW, T, X); EXP_PARTS; Sub(ONE, T, U); Fma(X, T, U); Splat(args_alpha, ARGS, T); Mul(T, U, U) \
	Load(SRC, X); WhereLT(X, ZERO, U, X, T); Store(X, DST)
#include "../internal/isa/map.h"
	RETURN

INDEXED_KERNEL(const_opSiLU, silu)
	SIGMOID_CONSTANTS
#define FORMULA \
	SIGMOID; GATED; Store(X, DST)
#include "../internal/isa/map.h"
	RETURN

// max(x, 0) - a·Φ(-a) with a = |x|
INDEXED_KERNEL(const_opGELU, gelu)
	GELU_CONSTANTS
#define FORMULA \
	NORMAL_TAIL; Mul(X, W, W); TIMES_BELL \
	Load(SRC, T); AtLeast(ZERO, T, X); Fms(U, W, X); Store(X, DST)
#include "../internal/isa/map.h"
	RETURN

INDEXED_KERNEL(const_opGELUTanh, geluTanh)
	SIGMOID_CONSTANTS
#define FORMULA \
	CUBIC_GATE; GATED; Store(X, DST)
#include "../internal/isa/map.h"
	RETURN

// max(x, 0) + log(1 + exp(-|x|))
INDEXED_KERNEL(const_opSoftplus, softplus)
	V_CONSTANTS
#define FORMULA \
	Load(SRC, T); Or(SIGN, T, T); EXP_OF_NEGATIVE; ClearLT(X, TINY, X, U); LOG1P \
	Load(SRC, T); AtLeast(ZERO, T, U); Add(U, X, X); Store(X, DST)
#include "../internal/isa/map.h"
	RETURN

// For x ≥ 1: n·ln 2 + log(m), where x = 2ⁿ·m. Adding x - x brings a NaN back.
INDEXED_KERNEL(const_opLog, log)
	V_CONSTANTS
#define FORMULA \
	Load(SRC, X); Shl(9, X, X); Shr(9, X, X); Or(ONE, X, X); Sub(ONE, X, X); LOG1P \
	Load(SRC, U); IntSub(ONE, U, T); Shr(23, T, T); ToFloat(T, T) \
	Fma(LN2_LOW, T, X); Fma(LN2_HIGH, T, X); Sub(U, U, U); Add(U, X, X); Store(X, DST)
#include "../internal/isa/map.h"
	RETURN

// y(1-y)
INDEXED_KERNEL(const_opSigmoidGrad, sigmoidGrad)
#define FORMULA \
	Load(SRC, X); Fms(X, X, X); STORE_CHAINED
#include "../internal/isa/map.h"
	RETURN

// 1 - y²
INDEXED_KERNEL(const_opTanhGrad, tanhGrad)
#define FORMULA \
	Load(SRC, T); Constant(const_one, X); Fms(T, T, X); STORE_CHAINED
#include "../internal/isa/map.h"
	RETURN

// y
INDEXED_KERNEL(const_opExpGrad, expGrad)
#define FORMULA \
	Load(SRC, X); STORE_CHAINED
#include "../internal/isa/map.h"
	RETURN

// 1 above zero, else alpha. Adding max(x, 0) first brings a NaN along.
INDEXED_KERNEL(const_opLeakyReLUGrad, leakyReLUGrad)
	V_CONSTANTS
#define FORMULA \
	Load(SRC, U); AtLeast(ZERO, U, T); Splat(args_alpha, ARGS, X); Add(T, X, X) \
	Move(ONE, T); WhereGT(U, ZERO, T, X, W); STORE_CHAINED
#include "../internal/isa/map.h"
	RETURN

// 1 above zero, else alpha·exp(x).
INDEXED_KERNEL(const_opELUGrad, eluGrad)
	V_CONSTANTS
#define FORMULA \
	Load(SRC, X); AtMost(ZERO, X, T); EXP_OF_NEGATIVE; Splat(args_alpha, ARGS, T); Mul(T, X, X) \
	Load(SRC, U); Move(ONE, T); WhereGT(U, ZERO, T, X, W); STORE_CHAINED
#include "../internal/isa/map.h"
	RETURN

// s + x·s(1-s) with s = sigmoid(x)
INDEXED_KERNEL(const_opSiLUGrad, siluGrad)
	SIGMOID_CONSTANTS
#define FORMULA \
	SIGMOID; CLAMPED_INPUT; Move(X, U); Fms(X, X, U); Fma(U, W, X); STORE_CHAINED
#include "../internal/isa/map.h"
	RETURN

// Φ(x) + x·φ(x), which at x and at -x adds up to 1.
INDEXED_KERNEL(const_opGELUGrad, geluGrad)
	GELU_CONSTANTS
#define FORMULA \
	NORMAL_TAIL; Constant(const_density, T); Fms(T, X, W); TIMES_BELL \
	Mul(U, W, X); MIRROR; STORE_CHAINED
#include "../internal/isa/map.h"
	RETURN

// s + x·(a + 3b·x²)·s(1-s) with the gate s
INDEXED_KERNEL(const_opGELUTanhGrad, geluTanhGrad)
	SIGMOID_CONSTANTS
#define FORMULA \
	CUBIC_GATE; CLAMPED_INPUT \
	Constant(const_cubic3B, T); Mul(W, T, T); HORNER(const_cubicA, W, T, U); Mul(U, W, W) \
	Move(X, U); Fms(X, X, U); Fma(U, W, X); STORE_CHAINED
#include "../internal/isa/map.h"
	RETURN

INDEXED_KERNEL(const_opSoftplusGrad, softplusGrad)
	SIGMOID_CONSTANTS
#define FORMULA \
	SIGMOID; STORE_CHAINED
#include "../internal/isa/map.h"
	RETURN

// exp(x - grad), for x ≤ grad.
INDEXED_KERNEL(const_opExpBelow, expBelow)
	V_CONSTANTS
#define FORMULA \
	Load(SRC, X); Load(GRAD, T); Sub(T, X, T); EXP_OF_NEGATIVE; Store(X, DST)
#include "../internal/isa/map.h"
	RETURN

// x/grad, for x ≥ 0.
INDEXED_KERNEL(const_opDivide, divide)
	V_CONSTANTS
#define FORMULA \
	Load(SRC, X); Load(GRAD, T); Div(T, X, X); ClearLT(X, TINY, X, U); Store(X, DST)
#include "../internal/isa/map.h"
	RETURN

#include "rows.h"

GLOBL kernels<>(SB), RODATA, $(const_opCount*8)
