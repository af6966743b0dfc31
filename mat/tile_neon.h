// The microkernels on NEON: up to 5 rows by 4 vectors. Small cores issue in order, so
// a step's loads come together, and nothing is used straight after it is made.
//
// Needs: neon.h and call.h.
// Defines: what tile.h needs, and through it the microkernels.

#define ROW0(v) v(Q0, Q1, Q2, Q3)
#define ROW1(v) v(Q4, Q5, Q6, Q7)
#define ROW2(v) v(Q8, Q9, Q10, Q11)
#define ROW3(v) v(Q12, Q13, Q14, Q15)
#define ROW4(v) v(Q16, Q17, Q18, Q19)
#define BVEC(v) v(Q24, Q25, Q26, Q27)
#define FACTOR0 Q28
#define FACTOR1 Q29
#define FACTOR2 Q30
#define FACTOR3 Q31
#define FACTOR4 Q20
#define DIFF(v) v(Q20, Q21, Q22, Q23) // never in use together with FACTOR4

// Row i is R(11+i) bytes from A, which is R4.
#define A0 (A)
#define A1 (A)(R12)
#define A2 (A)(R13)
#define A3 (A)(R14)
#define A4 (A)(R15)
#define SET_ROW_OFFSETS MOVD $0, R11; MOVD AROW, R12; ADD AROW, R12, R13; ADD AROW, R13, R14; ADD AROW, R14, R15

#define ADD_FROM(off, p, sum, spare) V_LOAD(off, p, spare); V_ADD(spare, sum, sum)

#define FETCH_ONE(VECS, row, a, s)  FMOVS a, F(s)
#define FETCH_FOUR(VECS, row, a, s) LDR_Q_INDEXED(11+row(VEC0)/4, 4, s)
#define BY_LANE0(v, row, s) FMLA_LANE(s, 0, BVEC(v), row(v))
#define BY_LANE1(v, row, s) FMLA_LANE(s, 1, BVEC(v), row(v))
#define BY_LANE2(v, row, s) FMLA_LANE(s, 2, BVEC(v), row(v))
#define BY_LANE3(v, row, s) FMLA_LANE(s, 3, BVEC(v), row(v))
#define LANE0_ROW(VECS, row, a, s) VECS(BY_LANE0, BY_LANE0, row, s)
#define LANE1_ROW(VECS, row, a, s) VECS(BY_LANE1, BY_LANE1, row, s)
#define LANE2_ROW(VECS, row, a, s) VECS(BY_LANE2, BY_LANE2, row, s)
#define LANE3_ROW(VECS, row, a, s) VECS(BY_LANE3, BY_LANE3, row, s)

#define NEXT_B(VECS) VECS(GET, GET, BVEC, B); I_ADD(BSTEP, B)

// FSUB has no form by element, so the factor is spread first.
#define SQUARE_ROW(VECS, row, a, s) \
	FMOVS a, F(FACTOR0); DUP_LANE(0, FACTOR0, FACTOR0) \
	VECS(SUBTRACT, SUBTRACT, row, FACTOR0); VECS(SQUARE, SQUARE, row, _)
#define SQUARE_STEP(ROWS, VECS) NEXT_B(VECS); ROWS(SQUARE_ROW, VECS); I_ADD(ASTEP, A)

// Where a row of a is contiguous, one load brings its factors for four steps.
#define PLAIN_PRODUCTS(height, ROWS, VECS, scale, step, fourSteps, done) \
	IF_NE(ASTEP, $4, step) \
	IF_LT(DEPTH, $4, step); SUB $4, DEPTH \
fourSteps: \
	ROWS(FETCH_FOUR, VECS); I_ADD($16, A) \
	NEXT_B(VECS); SUBS $4, DEPTH; ROWS(LANE0_ROW, VECS) \
	NEXT_B(VECS); ROWS(LANE1_ROW, VECS) \
	NEXT_B(VECS); ROWS(LANE2_ROW, VECS) \
	NEXT_B(VECS); ROWS(LANE3_ROW, VECS) \
	BGE fourSteps \
	ADDS $4, DEPTH; BEQ done \
step: \
	NEXT_B(VECS); ROWS(FETCH_ONE, VECS); I_ADD(ASTEP, A); ROWS(LANE0_ROW, VECS) \
	COUNT_DOWN(DEPTH, step) \
done:

#include "tile.h"

FIVE_MICROKERNELS(1, VECS1, tile1x1, tile2x1, tile3x1, tile4x1, tile5x1)
FIVE_MICROKERNELS(2, VECS2, tile1x2, tile2x2, tile3x2, tile4x2, tile5x2)
FIVE_MICROKERNELS(3, VECS3, tile1x3, tile2x3, tile3x3, tile4x3, tile5x3)
FIVE_MICROKERNELS(4, VECS4, tile1x4, tile2x4, tile3x4, tile4x4, tile5x4)
