// The dot and distance kernels reduce LEFT elements of P0 and P1 to one number. isa.Reduce enters them.
// They add in the order of reduce.h.
//
// Needs: formula.h, and DOT_TERMS and DISTANCE_TERMS from vector_amd64.h or vector_neon.h.

// Σ x[i]*y[i]
REDUCTION(dot)
#define LONG_SUMS
#define START V_ZERO
#define COMBINE V_ADD
#define TERM(off, sum) READ(off, P0, Q8); READ(off, P1, Q9); V_FMA(Q8, Q9, sum)
#define TERMS DOT_TERMS
#include "../internal/isa/reduce.h"
	RETURN_REDUCED

// Σ (x[i] - y[i])²
REDUCTION(distance)
#define LONG_SUMS
#define START V_ZERO
#define COMBINE V_ADD
#define TERM(off, sum) READ(off, P0, Q8); READ(off, P1, Q9); V_SUB(Q9, Q8, Q8); V_FMA(Q8, Q8, sum)
#define TERMS DISTANCE_TERMS
#include "../internal/isa/reduce.h"
	RETURN_REDUCED
