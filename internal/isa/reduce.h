// A loop that reduces LEFT elements of P0 and P1 into lane 0 of Q0, and leaves both past their last elements.
//
// Defines: the labels take16, rest, takeTail and fold.
// Needs: formula.h, and these macros, which it undefines:
//
//	START(sum)        sets an empty sum
//	TERM(off, sum)    takes the vectors that READ(off, array, d) loads into sum;
//	                  it may use Q8 to Q11, and words of formula.h on X, T, U and W
//	COMBINE(a, b, d)  joins two sums
//	LONG_SUMS         if defined, there are 64 partial sums instead of 16
//	TERMS(G, i)       TERM for all of group G, the i-th of a block; IN_ORDER will do
//	PAD(x)            if defined, adjusts a loaded tail, whose missing lanes are zero
//
// The order is the same on every ISA. Element i of a block goes to sum i: first
// whole blocks of 64; the sums fold to 32 and take a block of 32; they fold to
// 16 and take the rest; then they fold to one. A fold joins i with i+half.

#define EACH EACH_OF_ONE
#define READ(off, p, d) V_LOAD(off, p, d)
#define BEGIN(unused, off, sum) START(sum)
#define TAKE(group, off, sum) TERM((group)*64+off, sum)
#define TAKEN(n) I_ADD($(4*n), P0); I_ADD($(4*n), P1); I_SUB($n, LEFT)

	GROUP0(BEGIN, _)
#ifdef LONG_SUMS
#ifdef INTERNAL_PACKAGE
#include "../isa/reduce_long.h"
#else
#include "../internal/isa/reduce_long.h"
#endif
#undef LONG_SUMS
#endif
	IF_LT(LEFT, $16, rest)
take16:
	TERMS(GROUP0, 0)
	TAKEN(16)
	IF_GE(LEFT, $16, take16)
rest:
	IF_EQ(LEFT, $0, fold)
	// Rotating the sums brings the next one to Q0, and keeps every pair that folds.
	IF_LT(LEFT, $LANES, takeTail)
	TERM(0, Q0)
	TAKEN(LANES)
	ROTATE_GROUP(Q8, Q0, Q1, Q2, Q3)
	JMP rest
takeTail:

#undef READ
#ifdef PAD
#define READ(off, p, d) V_LOAD_TAIL(LEFT, 0, p, d); PAD(d)
#else
#define READ(off, p, d) V_LOAD_TAIL(LEFT, 0, p, d)
#endif
	V_SET_TAIL(LEFT, SPARE)
	TERM(0, Q0)
	I_INDEX4(P0, LEFT, P0)
	I_INDEX4(P1, LEFT, P1)
fold:
	FOLD_GROUP0(COMBINE)

#ifdef PAD
#undef PAD
#endif
#undef EACH
#undef READ
#undef BEGIN
#undef TAKE
#undef TAKEN
#undef TERMS
#undef START
#undef TERM
#undef COMBINE
