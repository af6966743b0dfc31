// The element-wise operations that call.go lists.
//
// Needs: exp.h.
// Defines: OPERANDS and the kernels.

// A formula of two operands starts with X = x and T = y.
#define OPERANDS Load(SRC, X); Load(OTHER, T)

// STORE_ANSWER ends a comparison: it stores U, or NaN if either operand is.
#define STORE_ANSWER WhereNaN(X, X, U, W); WhereNaN(T, T, U, W); Store(U, DST)

KERNEL(copy)
#define FORMULA Load(SRC, X); Store(X, DST)
#include "map_rows.h"

KERNEL(fill)
#define FORMULA Splat(args_alpha, ARGS, X); Store(X, DST)
#include "map_rows.h"

KERNEL(scaleShift)
#define FORMULA OPERANDS; Add(T, X, X); Load(THIRD, U); Mul(U, X, X); Store(X, DST)
#include "map_rows.h"

KERNEL(clip)
#define FORMULA OPERANDS; AtLeast(T, X, U); Load(THIRD, T); AtMost(T, U, X); Store(X, DST)
#include "map_rows.h"

KERNEL(add)
#define FORMULA OPERANDS; Add(T, X, X); Store(X, DST)
#include "map_rows.h"

KERNEL(sub)
#define FORMULA OPERANDS; Sub(T, X, X); Store(X, DST)
#include "map_rows.h"

KERNEL(mul)
#define FORMULA OPERANDS; Mul(T, X, X); Store(X, DST)
#include "map_rows.h"

// Adding +0 turns a divisor of -0 into +0. Instruction sets differ in the sign of a zero that comes
// from a min or a max, and the division would make that a difference between -Inf and +Inf.
KERNEL(div)
#define FORMULA OPERANDS; Xor(U, U, U); Add(U, T, T); Div(T, X, X); Store(X, DST)
#include "map_rows.h"

KERNEL(min)
#define FORMULA OPERANDS; AtMost(T, X, U); WhereNaN(T, T, U, W); Store(U, DST)
#include "map_rows.h"

KERNEL(max)
#define FORMULA OPERANDS; AtLeast(T, X, U); WhereNaN(T, T, U, W); Store(U, DST)
#include "map_rows.h"

KERNEL(greater)
	BASIC_CONSTANTS
#define FORMULA OPERANDS; Set(ZERO, U); WhereLT(T, X, ONE, U, W); STORE_ANSWER
#include "map_rows.h"

KERNEL(greaterOrEqual)
	BASIC_CONSTANTS
#define FORMULA OPERANDS; Set(ONE, U); ClearLT(X, T, U, W); STORE_ANSWER
#include "map_rows.h"

KERNEL(equal)
	BASIC_CONSTANTS
#define FORMULA OPERANDS; Set(ONE, U); ClearLT(X, T, U, W); ClearLT(T, X, U, W); STORE_ANSWER
#include "map_rows.h"

// The result starts as |y|, which is +0 or a NaN wherever it is not replaced by x.
KERNEL(mask)
	BASIC_CONSTANTS
#define FORMULA OPERANDS; And(ABS, T, T); WhereGT(T, ZERO, X, T, W); Store(T, DST)
#include "map_rows.h"

KERNEL(prelu)
	BASIC_CONSTANTS
#define FORMULA OPERANDS; Mul(X, T, T); WhereLT(X, ZERO, T, X, U); FLUSH; Store(X, DST)
#include "map_rows.h"

KERNEL(fillMissing)
#define FORMULA OPERANDS; WhereNaN(X, T, X, U); Store(X, DST)
#include "map_rows.h"

KERNEL(round)
#define FORMULA Load(SRC, X); Round(X, X); Store(X, DST)
#include "map_rows.h"

KERNEL(dropSmall)
	BASIC_CONSTANTS
#define FORMULA Load(SRC, X); DROP_SMALL; Store(X, DST)
#include "map_rows.h"

// map.h moves SRC along the row, so the row's one value is read through STATS.
KERNEL(broadcast)
	EACH_ROW(args_dstGap, DST, OTHER)
	I_MOVE(SRC, STATS)
#define FORMULA Splat(0, STATS, X); Store(X, DST)
#include "../isa/map.h"
	END_ROW
