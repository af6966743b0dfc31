// The dot and distance kernels reduce LEFT elements of P0 and P1 to one number. isa.Reduce enters them.
// They add in the order of reduce.h.
//
// Needs: formula.h.
// Defines: the kernels dot and distance.

// On NEON, a whole group goes through Q8 to Q15 at once, so that an in-order core does not wait at each instruction.
#define FETCH_PAIR(off, a, b) V_LOAD(off, P0, a); V_LOAD(off, P1, b)
#define FETCH_GROUPS(i) \
	FETCH_PAIR(i*64, Q8, Q12); FETCH_PAIR(i*64+16, Q9, Q13) \
	FETCH_PAIR(i*64+32, Q10, Q14); FETCH_PAIR(i*64+48, Q11, Q15)
#define MULTIPLY_IN(unused, off, sum) V_FMA(8+off/16, 12+off/16, sum)
#define SUBTRACT_IN(unused, off, sum) V_SUB(12+off/16, 8+off/16, 8+off/16)
#define SQUARE_IN(unused, off, sum)   V_FMA(8+off/16, 8+off/16, sum)
#define NEON_DOTS(G, i)      FETCH_GROUPS(i); G(MULTIPLY_IN, _)
#define NEON_SQUARES(G, i)   FETCH_GROUPS(i); G(SUBTRACT_IN, _); G(SQUARE_IN, _)

// Σ x[i]*y[i]
REDUCTION(dot)
#define LONG_SUMS
#define START V_ZERO
#define COMBINE V_ADD
#define TERM(off, sum) READ(off, P0, Q8); READ(off, P1, Q9); V_FMA(Q8, Q9, sum)
#define TERMS BY_ISA(IN_ORDER, IN_ORDER, NEON_DOTS)
#include "../internal/isa/reduce.h"
	RETURN_REDUCED

// Σ (x[i] - y[i])²
REDUCTION(distance)
#define LONG_SUMS
#define START V_ZERO
#define COMBINE V_ADD
#define TERM(off, sum) READ(off, P0, Q8); READ(off, P1, Q9); V_SUB(Q9, Q8, Q8); V_FMA(Q8, Q8, sum)
#define TERMS BY_ISA(IN_ORDER, IN_ORDER, NEON_SQUARES)
#include "../internal/isa/reduce.h"
	RETURN_REDUCED
