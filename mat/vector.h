// The dot and distance kernels reduce LEFT elements of x and y to one number, which they store at dst.
// They add in the order of reduce.h.
//
// Needs: formula.h, and DOT_TERMS and DISTANCE_TERMS from vector_amd64.h or vector_neon.h.

#define RESULT G7
#define START_REDUCTION I_MOVE(P0, RESULT); I_MOVE(P2, P0)

// Σ x[i]*y[i]
KERNEL(dot)
	START_REDUCTION
#define LONG_SUMS
#define START V_ZERO
#define COMBINE V_ADD
#define TERM(off, sum) READ(off, P0, Q8); READ(off, P1, Q9); V_FMA(Q8, Q9, sum)
#define TERMS DOT_TERMS
#include "../internal/isa/reduce.h"
	V_STORE_FIRST(RESULT)
	RET

// Σ (x[i] - y[i])²
KERNEL(distance)
	START_REDUCTION
#define LONG_SUMS
#define START V_ZERO
#define COMBINE V_ADD
#define TERM(off, sum) READ(off, P0, Q8); READ(off, P1, Q9); V_SUB(Q9, Q8, Q8); V_FMA(Q8, Q8, sum)
#define TERMS DISTANCE_TERMS
#include "../internal/isa/reduce.h"
	V_STORE_FIRST(RESULT)
	RET
