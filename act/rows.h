// The passes of Softmax, LogSoftmax and their derivatives. Each runs over rows
// of n elements that follow one another. A reducing pass writes one number a
// row, to maxes or sums; a finishing pass reads them. rows is at least 1.

#define MAXES G7
#define SUMS  G8
#define ROWS  G9

#define FIRST_ROW \
	V_CONSTANTS \
	I_MOVE(args_maxes(ARGS), MAXES); I_MOVE(args_sums(ARGS), SUMS); I_MOVE(args_rows(ARGS), ROWS)
#define NEXT_ROW \
	I_ADD($4, MAXES); I_ADD($4, SUMS); I_MOVE(args_n(ARGS), LEFT) \
	COUNT_DOWN(ROWS, row) \
	RETURN

// Q14 holds -Inf in the lanes that a row's tail lacks, and 0 in the others.
#define SET_PADDING \
	I_MOVE(LEFT, G10); I_AND($(LANES-1), G10); I_SHL(2, G10) \
	I_ADDRESS(·padding, G11); I_SUB(G10, G11); V_LOAD(64, G11, Q14)

#define BELOW_MAX Splat(0, MAXES, T); Sub(T, X, T)

// max x. It may lose a NaN, which the sum then finds.
INDEXED_KERNEL(const_opMax, rowMax)
	FIRST_ROW
	SET_PADDING
row:
#define START(sum) V_CONSTANT(const_minusInfinity, sum)
#define TERM(off, sum) READ(off, SRC, Q8); V_MAX(Q8, sum, sum)
#define COMBINE V_MAX
#define PAD(x) V_OR(Q14, x, x)
#define TERMS IN_ORDER
#include "../internal/isa/reduce.h"
	V_STORE_FIRST(MAXES)
	NEXT_ROW

// Σ exp(x - max)
INDEXED_KERNEL(const_opSumExp, sumExp)
	FIRST_ROW
	SET_PADDING
row:
#define START V_ZERO
#define TERM(off, sum) READ(off, SRC, Q8); BELOW_MAX; EXP_OF_NEGATIVE; V_ADD(Q8, sum, sum)
#define COMBINE V_ADD
#define PAD(x) V_OR(Q14, x, x)
#define TERMS IN_ORDER
#include "../internal/isa/reduce.h"
	V_STORE_FIRST(SUMS)
	NEXT_ROW

// Σ grad
INDEXED_KERNEL(const_opSum, sum)
	FIRST_ROW
row:
#define START V_ZERO
#define TERM(off, sum) READ(off, GRAD, Q8); V_ADD(Q8, sum, sum)
#define COMBINE V_ADD
#define TERMS IN_ORDER
#include "../internal/isa/reduce.h"
	V_STORE_FIRST(SUMS)
	NEXT_ROW

// Σ grad·y
INDEXED_KERNEL(const_opSumWeightedGrad, sumWeightedGrad)
	FIRST_ROW
row:
#define START V_ZERO
#define TERM(off, sum) READ(off, GRAD, Q8); READ(off, SRC, Q9); V_FMA(Q8, Q9, sum)
#define COMBINE V_ADD
#define TERMS IN_ORDER
#include "../internal/isa/reduce.h"
	V_STORE_FIRST(SUMS)
	NEXT_ROW

// exp(x - max) / sum
INDEXED_KERNEL(const_opSoftmax, softmax)
	FIRST_ROW
row:
#define FORMULA \
	Load(SRC, X); BELOW_MAX; EXP_OF_NEGATIVE \
	Splat(0, SUMS, T); Div(T, X, X); ClearLT(X, TINY, X, U); Store(X, DST)
#include "../internal/isa/map.h"
	NEXT_ROW

// x - max - sum, where the sum has been replaced by its logarithm
INDEXED_KERNEL(const_opLogSoftmax, logSoftmax)
	FIRST_ROW
row:
#define FORMULA \
	Load(SRC, X); BELOW_MAX; Splat(0, SUMS, U); Sub(U, T, X); Store(X, DST)
#include "../internal/isa/map.h"
	NEXT_ROW

// y·(grad - sum)
INDEXED_KERNEL(const_opSoftmaxGrad, softmaxGrad)
	FIRST_ROW
row:
#define FORMULA \
	Load(GRAD, X); Splat(0, SUMS, T); Sub(T, X, X); Load(SRC, T); Mul(T, X, X); Store(X, DST)
#include "../internal/isa/map.h"
	NEXT_ROW

// grad - exp(y)·sum
INDEXED_KERNEL(const_opLogSoftmaxGrad, logSoftmaxGrad)
	FIRST_ROW
row:
#define FORMULA \
	Load(SRC, X); AtMost(ZERO, X, T); EXP_OF_NEGATIVE \
	Splat(0, SUMS, T); Load(GRAD, U); Fms(T, X, U); Store(U, DST)
#include "../internal/isa/map.h"
	NEXT_ROW

// Fills each row with its sum, in whole vectors. The next row covers the excess, and the last needs room for it.
INDEXED_KERNEL(const_opSpread, spread)
	I_MOVE(args_sums(ARGS), SUMS); I_MOVE(args_rows(ARGS), ROWS)
row:
	V_SPLAT(0, SUMS, Q0)
	I_MOVE(DST, SPARE)
	I_INDEX4(DST, LEFT, DST)
vector:
	V_STORE(Q0, 0, SPARE)
	I_ADD($VECTOR, SPARE)
	IF_LT(SPARE, DST, vector)
	I_ADD($4, SUMS)
	COUNT_DOWN(ROWS, row)
	RETURN
