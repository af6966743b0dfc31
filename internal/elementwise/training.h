// The kernels of the functions in training.go.
//
// Needs: arithmetic.h and rowwise.h.
// Defines: the kernels.

// (x - y) times the row's weight
KERNEL(residual)
	FIND_STATS; BASIC_CONSTANTS
#define FORMULA OPERANDS; Sub(T, X, X); FirstStat(T); Mul(T, X, X); DROP_SMALL; Store(X, DST)
#include "map_rows.h"

#define MIX1(s) CONSTANT(s, constantTable_mix1, G12, C0)
#define MIX2(s) CONSTANT(s, constantTable_mix2, G12, C1)

// x·alpha, or 0 where the top 24 bits of a hash of the column's key plus the row's are below the threshold.
KERNEL(dropout)
	FIND_STATS; FIND_CONSTANTS; Hold(MIX1); Hold(MIX2)
#define FORMULA \
	Load(OTHER, X); FirstStat(T); IntAdd(T, X, X) \
	Shr(16, X, T); Xor(T, X, X); IntMul(MIX1, X, X) \
	Shr(15, X, T); Xor(T, X, X); IntMul(MIX2, X, X); Shr(8, X, X); ToFloat(X, X) \
	Splat(args_alpha, ARGS, W); Splat(args_threshold, ARGS, T); ClearLT(X, T, W, U) \
	Load(SRC, X); Mul(W, X, X); Store(X, DST)
#include "map_rows.h"

#define FETCH(off, p, unused) PREFETCH(off, p)
KERNEL(copyAhead)
#define FORMULA EACH(WITH_ARRAY, FETCH, OTHER, X, _, _, _); Load(SRC, X); Store(X, DST)
#include "map_rows.h"

// An optimiser takes the weights in DST, their gradient in SRC, and the moments in OTHER and THIRD.
#define UPDATE        G11
#define NEGLIGIBLE(s) CONSTANT(s, constantTable_negligible, G12, C5)
#define RATE(s)       CONSTANT(s, Update_Rate, UPDATE, C6)
#define BETA1(s)      CONSTANT(s, Update_Beta1, UPDATE, C7)
#define REST1(s)      CONSTANT(s, Update_Rest1, UPDATE, C8)
#define BETA2(s)      CONSTANT(s, Update_Beta2, UPDATE, C9)
#define REST2(s)      CONSTANT(s, Update_Rest2, UPDATE, C10)
#define KEEP(s)       CONSTANT(s, Update_Keep, UPDATE, C11)
#define EPSILON(s)    CONSTANT(s, Update_Epsilon, UPDATE, C12)
#define SGD_CONSTANTS BASIC_CONSTANTS; I_MOVE(args_update(ARGS), UPDATE); Hold(NEGLIGIBLE); Hold(RATE); Hold(BETA1)
#define DROP_NEGLIGIBLE(x, t) And(ABS, x, t); ClearLT(t, NEGLIGIBLE, x, t)

KERNEL(sgd)
	SGD_CONSTANTS
#define FORMULA \
	OPERANDS; Fma(BETA1, T, X); DROP_NEGLIGIBLE(X, T); Store(X, OTHER) \
	Load(DST, W); Fms(RATE, X, W); DROP_NEGLIGIBLE(W, X); Store(W, DST)
#include "map_rows.h"

// The gradient's size has a floor, which keeps both its square and the second moment from becoming denormal.
KERNEL(adam)
	SGD_CONSTANTS; Hold(REST1); Hold(BETA2); Hold(REST2); Hold(KEEP); Hold(EPSILON)
#define FORMULA \
	Load(SRC, X); And(ABS, X, W); Splat(args_threshold, ARGS, U); AtLeast(U, W, T) \
	Mul(REST2, T, W); Load(THIRD, U); Mul(BETA2, U, U); Fma(W, T, U); Store(U, THIRD); Sqrt(U, U) \
	Load(OTHER, T); Mul(BETA1, T, T); Fma(REST1, X, T); DROP_NEGLIGIBLE(T, W); Store(T, OTHER) \
	Add(EPSILON, U, U); Div(U, T, T) \
	Load(DST, W); Mul(KEEP, W, W); Fms(RATE, T, W); DROP_NEGLIGIBLE(W, X); Store(W, DST)
#include "map_rows.h"
