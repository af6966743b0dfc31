// The element-wise kernels of steps, losses and optimisers. Each runs over rows
// of n elements that follow one another; rows is at least 1. formula.h has the
// register map.

#define DST     P0
#define SRC     P1
#define LEFTS   P2
#define RIGHTS  P3
#define ROWS    G7
#define PER_ROW G8 // one number a row

#define NEXT_ROW I_ADD($4, PER_ROW); I_MOVE(args_n(ARGS), LEFT); COUNT_DOWN(ROWS, row); RETURN
// For kernels whose left and right hold one number a column.
#define NEXT_ROW_AGAIN I_MOVE(args_left(ARGS), LEFTS); I_MOVE(args_right(ARGS), RIGHTS); NEXT_ROW

TEXT apply<>(SB), NOSPLIT, $0
	I_MOVE(args_dst(ARGS), DST)
	I_MOVE(args_src(ARGS), SRC)
	I_MOVE(args_left(ARGS), LEFTS)
	I_MOVE(args_right(ARGS), RIGHTS)
	I_MOVE(args_n(ARGS), LEFT)
	I_MOVE(args_rows(ARGS), ROWS)
	I_MOVE(args_perRow(ARGS), PER_ROW)
	I_MOVE(args_constants(ARGS), G12)
	I_MOVE(args_op(ARGS), G9)
	JUMP_VIA(kernels<>, G9, SPARE)

// (src + left) * right
INDEXED_KERNEL(const_opAffine, affine)
row:
#define FORMULA \
	Load(SRC, X); Load(LEFTS, T); Add(T, X, X); Load(RIGHTS, U); Mul(U, X, X); Store(X, DST)
#include "../internal/isa/map.h"
	NEXT_ROW_AGAIN

// src * left
INDEXED_KERNEL(const_opScale, scale)
row:
#define FORMULA \
	Load(SRC, X); Load(LEFTS, T); Mul(T, X, X); Store(X, DST)
#include "../internal/isa/map.h"
	NEXT_ROW_AGAIN

// src + perRow
INDEXED_KERNEL(const_opShift, shift)
row:
#define FORMULA \
	Load(SRC, X); Splat(0, PER_ROW, T); Add(T, X, X); Store(X, DST)
#include "../internal/isa/map.h"
	NEXT_ROW

// src * perRow * left + right
INDEXED_KERNEL(const_opNormalize, normalize)
row:
#define FORMULA \
	Load(SRC, X); Splat(0, PER_ROW, T); Mul(T, X, X) \
	Load(LEFTS, T); Load(RIGHTS, U); Fma(T, X, U); Store(U, DST)
#include "../internal/isa/map.h"
	NEXT_ROW_AGAIN

// min(max(src, low), high)
INDEXED_KERNEL(const_opClip, clip)
#define FORMULA \
	Load(SRC, X); Splat(args_low, ARGS, T); AtLeast(T, X, U); Splat(args_high, ARGS, T); AtMost(T, U, X); Store(X, DST)
#include "../internal/isa/map.h"
	RETURN

#define NEGLIGIBLE(s) C0
#define ABS(s)        C1
#define RATE(s)       C2
#define KEEP(s)       C3
#define BETA1(s)      C4
#define REST1(s)      C5
#define BETA2(s)      C6
#define REST2(s)      C7
#define EPSILON(s)    C8
#define MIX1(s)       C9
#define MIX2(s)       C10

#define FLUSH(x, t) And(ABS, x, t); ClearLT(t, NEGLIGIBLE, x, t)

// (src - left) * perRow
INDEXED_KERNEL(const_opResidual, residual)
row:
#define FORMULA \
	Load(SRC, X); Load(LEFTS, T); Sub(T, X, X); Splat(0, PER_ROW, T); Mul(T, X, X); Store(X, DST)
#include "../internal/isa/map.h"
	NEXT_ROW

// src * high, or 0 where the top 24 bits of a hash of left + perRow, as integers, are below low.
INDEXED_KERNEL(const_opDropout, dropout)
	V_CONSTANTS
row:
#define FORMULA \
	Load(LEFTS, X); Splat(0, PER_ROW, T); IntAdd(T, X, X) \
	Shr(16, X, T); Xor(T, X, X); IntMul(MIX1, X, X) \
	Shr(15, X, T); Xor(T, X, X); IntMul(MIX2, X, X); Shr(8, X, X); ToFloat(X, X) \
	Splat(args_high, ARGS, W); Splat(args_low, ARGS, T); ClearLT(X, T, W, U) \
	Load(SRC, X); Mul(W, X, X); Store(X, DST)
#include "../internal/isa/map.h"
	NEXT_ROW_AGAIN

// dst are weights and src their gradient: left = beta1*left + src; dst -= rate*left.
INDEXED_KERNEL(const_opSGD, sgd)
	V_CONSTANTS
#define FORMULA \
	Load(SRC, X); Load(LEFTS, T); Fma(BETA1, T, X); FLUSH(X, T); Store(X, LEFTS) \
	Load(DST, W); Fms(RATE, X, W); Store(W, DST)
#include "../internal/isa/map.h"
	RETURN

// left and right are the two moments: dst = keep*dst - rate*left/(√right + epsilon).
INDEXED_KERNEL(const_opAdam, adam)
	V_CONSTANTS
#define FORMULA \
	Load(SRC, X); Mul(REST2, X, W); Load(RIGHTS, U); Mul(BETA2, U, U); Fma(W, X, U) \
	ClearLT(U, NEGLIGIBLE, U, W); Store(U, RIGHTS); Sqrt(U, U) \
	Load(LEFTS, T); Mul(BETA1, T, T); Fma(REST1, X, T); FLUSH(T, W); Store(T, LEFTS) \
	Add(EPSILON, U, U); Div(U, T, T) \
	Load(DST, W); Mul(KEEP, W, W); Fms(RATE, T, W); FLUSH(W, X); Store(W, DST)
#include "../internal/isa/map.h"
	RETURN

// src, while left is fetched into the cache.
#define FETCH(off, p, unused) PREFETCH(off, p)
INDEXED_KERNEL(const_opCopy, copy)
#define FORMULA \
	EACH(WITH_ARRAY, FETCH, LEFTS, X, _, _, _); Load(SRC, X); Store(X, DST)
#include "../internal/isa/map.h"
	RETURN

GLOBL kernels<>(SB), RODATA, $(const_opCount*8)
