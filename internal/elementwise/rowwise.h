// The passes of the operations that take a row as a whole. rowwise.go gives each operation's passes.
// A reduction writes one statistic a row, and later passes read those through STATS.
//
// Needs: exp.h, and scalar_amd64.h or scalar_neon.h.
// Defines: FIND_STATS, FirstStat and the kernels.

// The statistics are at args.stats or, in a list of steps, in the spill.
#define FIND_STATS I_MOVE(args_stats(ARGS), STATS); IF_NE(STATS, $0, found); I_MOVE(SPILL, STATS); found:
#define FirstStat(d)  Splat(0, STATS, d)
#define SecondStat(d) Splat(4*const_blockRows, STATS, d)
#define CENTRED(d)    FirstStat(d); Sub(d, X, d)

// A tail is loaded with zeros in the lanes that it lacks. Where zeros would count, PAD puts a
// harmless value there: MISSING has ones in those lanes, and PADDING the value.
#define MISSING Q13
#define PADDING Q14
#define FIND_MISSING \
	I_MOVE(LEFT, RESULT); I_AND($(LANES-1), RESULT); I_SHL(2, RESULT) \
	I_ADDRESS(·tailMask, G11); I_SUB(RESULT, G11); V_LOAD(64, G11, MISSING)
#define MINUS_INFINITY(d) V_LOAD_CONSTANT(constantTable_minusInfinity, G12, d)
#define PAD_WITH_MINUS_INFINITY FIND_MISSING; MINUS_INFINITY(PADDING); V_AND(MISSING, PADDING, PADDING)

KERNEL(rowSum)
#define START V_ZERO
#define TERM(off, sum) READ(off, SRC, Q8); V_ADD(Q8, sum, sum)
#define COMBINE V_ADD
#include "reduce_rows.h"

KERNEL(sumY)
#define START V_ZERO
#define TERM(off, sum) READ(off, P0, Q8); V_ADD(Q8, sum, sum)
#define COMBINE V_ADD
#include "reduce_rows.h"

// Σ x·y
KERNEL(sumProducts)
#define START V_ZERO
#define TERM(off, sum) READ(off, P0, Q8); READ(off, SRC, Q9); V_FMA(Q8, Q9, sum)
#define COMBINE V_ADD
#include "reduce_rows.h"

// max x. On x86 it may lose a NaN, which softmax then finds in its sum.
KERNEL(greatest)
	FIND_CONSTANTS; PAD_WITH_MINUS_INFINITY
#define START MINUS_INFINITY
#define TERM(off, sum) READ(off, SRC, Q8); V_MAX(Q8, sum, sum)
#define COMBINE V_MAX
#define PAD(x) V_OR(PADDING, x, x)
#include "reduce_rows.h"

// max x, or NaN. Q12 collects the NaNs, and a NaN ORed with anything is a NaN.
KERNEL(rowMax)
	FIND_CONSTANTS; PAD_WITH_MINUS_INFINITY
#define START_ROW V_ZERO(Q12)
#define START MINUS_INFINITY
#define TERM(off, sum) READ(off, SRC, Q8); V_MAX(Q8, sum, sum); V_WHERE_NAN(Q8, Q8, Q12, Q9)
#define COMBINE V_MAX
#define PAD(x) V_OR(PADDING, x, x)
#define FINISH V_MOVE(Q0, Q8); V_MOVE(Q12, Q0); V_FOLD(V_OR); V_OR(Q8, Q0, Q0)
#include "reduce_rows.h"

// Σ exp(x - max)
KERNEL(sumExp)
	FIND_STATS; EXP_CONSTANTS; PAD_WITH_MINUS_INFINITY
#define START V_ZERO
#define TERM(off, sum) READ(off, SRC, Q8); CENTRED(T); EXP_OF_T; V_ADD(Q8, sum, sum)
#define COMBINE V_ADD
#define PAD(x) V_OR(PADDING, x, x)
#include "reduce_rows.h"

// exp(x - max) / sum
KERNEL(softmax)
	FIND_STATS; EXP_CONSTANTS
#define FORMULA Load(SRC, X); CENTRED(T); EXP_OF_T; SecondStat(T); Div(T, X, X); ClearLT(X, TINY, X, U); Store(X, DST)
#include "map_rows.h"

// output·(gradient - Σ output·gradient)
KERNEL(softmaxGrad)
	FIND_STATS
#define FORMULA Load(OTHER, X); CENTRED(T); Load(SRC, X); Mul(T, X, X); Store(X, DST)
#include "map_rows.h"

// x - max - log sum
KERNEL(logSoftmax)
	FIND_STATS
#define FORMULA Load(SRC, X); CENTRED(T); SecondStat(U); Sub(U, T, X); Store(X, DST)
#include "map_rows.h"

// gradient - exp(output)·Σ gradient
KERNEL(logSoftmaxGrad)
	FIND_STATS; EXP_CONSTANTS
#define FORMULA Load(SRC, X); AtMost(ZERO, X, T); EXP_OF_T; FirstStat(T); Load(OTHER, U); Fms(T, X, U); Store(U, DST)
#include "map_rows.h"

KERNEL(centre)
	FIND_STATS
#define FORMULA Load(SRC, X); CENTRED(T); Store(T, DST)
#include "map_rows.h"

KERNEL(expOfNegative)
	EXP_CONSTANTS
#define FORMULA Load(SRC, T); EXP_OF_T; Store(X, DST)
#include "map_rows.h"

KERNEL(mean)
#define LONG_SUMS
#define START V_ZERO
#define TERM(off, sum) READ(off, SRC, Q8); V_ADD(Q8, sum, sum)
#define COMBINE V_ADD
#define FINISH MEAN
#include "reduce_rows.h"

// 1/√(Σ (x - mean)²/width + alpha). Q12 is the mean, which also pads the tail.
KERNEL(inverseDeviation)
	FIND_STATS; FIND_CONSTANTS; FIND_MISSING
#define START_ROW V_SPLAT(0, STATS, Q12); V_AND(MISSING, Q12, PADDING)
#define LONG_SUMS
#define START V_ZERO
#define TERM(off, sum) READ(off, SRC, Q8); V_SUB(Q12, Q8, Q8); V_FMA(Q8, Q8, sum)
#define COMBINE V_ADD
#define PAD(x) V_OR(PADDING, x, x)
#define FINISH INVERSE_DEVIATION
#include "reduce_rows.h"

#define STANDARDIZED Load(SRC, X); CENTRED(T); SecondStat(X); Mul(T, X, X)

KERNEL(standardize)
	FIND_STATS
#define FORMULA STANDARDIZED; Store(X, DST)
#include "map_rows.h"

KERNEL(layerNorm)
	FIND_STATS
#define FORMULA STANDARDIZED; Load(OTHER, T); Load(THIRD, U); Fma(T, X, U); Store(U, DST)
#include "map_rows.h"

// DIVISOR turns a norm into max(norm, alpha), or into 1 where that is 0 or denormal.
#define DIVISOR \
	V_SPLAT(args_alpha, ARGS, Q8); V_MOVE(Q0, Q9); V_AT_LEAST(Q8, Q9, Q0) \
	V_WHERE_LT(Q0, TINY(STREAM0), ONE(STREAM0), Q0, Q8)

KERNEL(l1)
	BASIC_CONSTANTS
#define START V_ZERO
#define TERM(off, sum) READ(off, SRC, Q8); And(ABS, X, X); V_ADD(Q8, sum, sum)
#define COMBINE V_ADD
#define FINISH DIVISOR
#include "reduce_rows.h"

KERNEL(l2)
	BASIC_CONSTANTS
#define START V_ZERO
#define TERM(off, sum) READ(off, SRC, Q8); V_FMA(Q8, Q8, sum)
#define COMBINE V_ADD
#define FINISH SQUARE_ROOT; DIVISOR
#include "reduce_rows.h"

// Magnitudes have the order of their bits as integers, in which a NaN comes out greatest.
KERNEL(maxAbs)
	BASIC_CONSTANTS
#define START V_ZERO
#define TERM(off, sum) READ(off, SRC, Q8); And(ABS, X, X); V_IMAX(Q8, sum, sum)
#define COMBINE V_IMAX
#define FINISH DIVISOR
#include "reduce_rows.h"

KERNEL(divideByStat)
	FIND_STATS; BASIC_CONSTANTS
#define FORMULA Load(SRC, X); FirstStat(T); Div(T, X, X); FLUSH; Store(X, DST)
#include "map_rows.h"
