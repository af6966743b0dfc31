// The passes of the operations that take a row as a whole. rowwise.go gives each operation's passes.
// A reduction writes one statistic a row, and later passes read those through STATS.
//
// Needs: exp.h, arithmetic.h, and scalar_amd64.h or scalar_neon.h.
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
#define TERM(off, sum) READ(off, SRC, Q8); V_ADD(Q8, sum, sum)
#include "sum_rows.h"

KERNEL(sumY)
#define TERM(off, sum) READ(off, P0, Q8); V_ADD(Q8, sum, sum)
#include "sum_rows.h"

// Σ x·y
KERNEL(sumProducts)
#define TERM(off, sum) READ(off, P0, Q8); READ(off, SRC, Q9); V_FMA(Q8, Q9, sum)
#include "sum_rows.h"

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
#define TERM(off, sum) READ(off, SRC, Q8); CENTRED(T); EXP_OF_T; V_ADD(Q8, sum, sum)
#define PAD(x) V_OR(PADDING, x, x)
#include "sum_rows.h"

// exp(x - max) / sum
KERNEL(softmax)
	FIND_STATS; EXP_CONSTANTS
#define FORMULA Load(SRC, X); CENTRED(T); EXP_OF_T; SecondStat(T); Div(T, X, X); ClearLT(X, TINY, X, U); Store(X, DST)
#include "map_rows.h"

// The three passes above on a single row, which would notice the cost of three steps. The spill keeps
// the statistics, and after them the addresses.
#define KEPT(i) (4*const_blockRows+8+8*i)(SPILL)
KERNEL(softmaxOfRow)
	I_MOVE(DST, KEPT(0)); I_MOVE(SRC, KEPT(1)); I_MOVE(SPILL, DST)
	CALL greatest<>(SB)
	I_MOVE(KEPT(1), SRC); I_MOVE(COLS, LEFT); I_MOVE(SPILL, DST); I_ADD($(4*const_blockRows), DST)
	CALL sumExp<>(SB)
	I_MOVE(KEPT(1), SRC); I_MOVE(COLS, LEFT); I_MOVE(KEPT(0), DST)
	CALL softmax<>(SB)
	RET

// output·(gradient - Σ output·gradient)
KERNEL(softmaxGrad)
	FIND_STATS; BASIC_CONSTANTS
#define FORMULA Load(OTHER, X); CENTRED(T); Load(SRC, X); Mul(T, X, X); DROP_SMALL; Store(X, DST)
#include "map_rows.h"

// The kernel log for x ≥ 1, which needs none of its special cases. Adding x - x brings a NaN back.
KERNEL(logOfSum)
	BASIC_CONSTANTS; REDUCTION_CONSTANTS
#define FORMULA \
	Load(SRC, U); MANTISSA; Sub(ONE, X, X); LOG1P_ARGUMENT; Mul(X, X, T); LOG1P_SERIES \
	Load(SRC, W); IntSub(ONE, W, U); Shr(23, U, U); ToFloat(U, U); Fma(LN2_LOW, U, X); Fma(LN2_HIGH, U, X) \
	Sub(W, W, W); Add(W, X, X); Store(X, DST)
#include "map_rows.h"

// x - max - log sum
KERNEL(logSoftmax)
	FIND_STATS
#define FORMULA Load(SRC, X); CENTRED(T); SecondStat(U); Sub(U, T, X); Store(X, DST)
#include "map_rows.h"

// gradient - exp(output)·Σ gradient
KERNEL(logSoftmaxGrad)
	FIND_STATS; EXP_CONSTANTS
#define FORMULA Load(SRC, X); ClampAbove(ZERO, X, T); EXP_OF_T; FirstStat(T); Load(OTHER, U); Fms(T, X, U); Move(U, X); DROP_SMALL; Store(X, DST)
#include "map_rows.h"

// SPREAD reduces each row in the order of reduce.h, and fills the same row of dst with the result. The rows
// lie end to end in buffers with 16 values to spare, so it needs no tails: it reads whole groups and puts
// PADDING in the lanes past the row, and it writes whole vectors, whose excess the next row covers.
#define SET_TO_PADDING(op, off, sum) V_MOVE(PADDING, sum)
#define TAKE_WHOLE(op, off, sum)     V_LOAD(off, SPARE, Q8); op(Q8, sum, sum)
#define TAKE_LAST(op, off, sum)      V_LOAD(off, SPARE, Q8); V_LOAD(off, G11, Q9); V_WHERE_NAN(Q9, PADDING, Q8, Q9); op(Q8, sum, sum)
#define SPREAD(op) \
	COUNT_ROWS; I_SUB($1, LEFT); I_MOVE(LEFT, RESULT); I_AND($-16, LEFT); I_AND($15, RESULT); I_SHL(2, RESULT) \
	I_ADDRESS(·tailMask+60, G11); I_SUB(RESULT, G11) \
row: \
	GROUP0(SET_TO_PADDING, op); I_MOVE(SRC, SPARE); IF_EQ(LEFT, $0, last); I_INDEX4(SRC, LEFT, RESULT) \
whole: \
	GROUP0(TAKE_WHOLE, op); I_ADD($64, SPARE); IF_LT(SPARE, RESULT, whole) \
last: \
	GROUP0(TAKE_LAST, op); FOLD_GROUP0(op); V_SPLAT_FIRST(Q0) \
	I_MOVE(DST, SPARE); I_INDEX4(DST, COLS, DST); I_INDEX4(SRC, COLS, SRC) \
fill: \
	V_STORE(Q0, 0, SPARE); I_ADD($VECTOR, SPARE); IF_LT(SPARE, DST, fill) \
	COUNT_DOWN(ROWS, row); RET

KERNEL(spreadMax)
	FIND_CONSTANTS; MINUS_INFINITY(PADDING); SPREAD(V_MAX)

KERNEL(spreadSum)
	V_ZERO(PADDING); SPREAD(V_ADD)

// exp(x - y), for x ≤ y
KERNEL(expBelow)
	EXP_CONSTANTS
#define FORMULA OPERANDS; Sub(T, X, T); EXP_OF_T; Store(X, DST)
#include "map_rows.h"

// x/y, for x ≥ 0
KERNEL(share)
	BASIC_CONSTANTS
#define FORMULA OPERANDS; Div(T, X, X); ClearLT(X, TINY, X, U); Store(X, DST)
#include "map_rows.h"

KERNEL(mean)
#define LONG_SUMS
#define TERM(off, sum) READ(off, SRC, Q8); V_ADD(Q8, sum, sum)
#define FINISH MEAN
#include "sum_rows.h"

// 1/√(Σ (x - mean)²/width + alpha). Q12 is the mean, which also pads the tail.
KERNEL(inverseDeviation)
	FIND_STATS; FIND_CONSTANTS; FIND_MISSING
#define START_ROW V_SPLAT(0, STATS, Q12); V_AND(MISSING, Q12, PADDING)
#define LONG_SUMS
#define TERM(off, sum) READ(off, SRC, Q8); V_SUB(Q12, Q8, Q8); V_FMA(Q8, Q8, sum)
#define PAD(x) V_OR(PADDING, x, x)
#define FINISH INVERSE_DEVIATION
#include "sum_rows.h"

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
#define TERM(off, sum) READ(off, SRC, Q8); And(ABS, X, X); V_ADD(Q8, sum, sum)
#define FINISH DIVISOR
#include "sum_rows.h"

KERNEL(l2)
	BASIC_CONSTANTS
#define TERM(off, sum) READ(off, SRC, Q8); V_FMA(Q8, Q8, sum)
#define FINISH SQUARE_ROOT; DIVISOR
#include "sum_rows.h"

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
