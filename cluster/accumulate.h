// The accumulate kernel adds a row, or its squared differences from a centre,
// to float64 sums. cols is a multiple of 8. Nothing is fused, so that Go gives the same bits.
//
//	sums[l] += weight * row[l]    or    sums[l] += weight * (row[l] - centre[l])²
//
// In the first case, errors[l] grows by the square of what rounding lost (Knuth's two-sum).
//
// Needs: call.h and registers.h. Defines: the kernel accumulate.
//
//	Q0 term    Q1 old sum    Q2 weight    Q3 new sum    Q4,Q5 scratch

#define ADD_TERM D_MUL(Q2, Q0, Q0); V_LOAD(0, P0, Q1); D_ADD(Q0, Q1, Q3); V_STORE(Q3, 0, P0)
#define NEXT_TERM(label) I_ADD($VECTOR, P0); I_ADD($(VECTOR/2), P1); COUNT_DOWN(COUNT, label); RET

KERNEL(accumulate)
	I_MOVE(accumulateArgs_sums(ARGS), P0)
	I_MOVE(accumulateArgs_row(ARGS), P1)
	I_MOVE(accumulateArgs_centre(ARGS), P2)
	I_MOVE(accumulateArgs_errors(ARGS), P3)
	I_MOVE(accumulateArgs_cols(ARGS), COUNT)
	I_SHR(LOG_LANES-1, COUNT)
	D_SPLAT(accumulateArgs_weight, ARGS, Q2)
	IF_NE(P2, $0, square)
	IF_NE(P3, $0, twoSum)
plain:
	D_WIDEN(0, P1, Q0)
	ADD_TERM
	NEXT_TERM(plain)
twoSum: // Q3 - Q1 is the part of the term that was kept
	D_WIDEN(0, P1, Q0)
	ADD_TERM
	D_SUB(Q1, Q3, Q4); D_SUB(Q4, Q3, Q5); D_SUB(Q5, Q1, Q1); D_SUB(Q4, Q0, Q0); D_ADD(Q1, Q0, Q0)
	D_MUL(Q0, Q0, Q0); V_LOAD(0, P3, Q1); D_ADD(Q0, Q1, Q1); V_STORE(Q1, 0, P3)
	I_ADD($VECTOR, P3)
	NEXT_TERM(twoSum)
square:
	D_WIDEN(0, P1, Q0)
	D_WIDEN(0, P2, Q1)
	I_ADD($(VECTOR/2), P2)
	D_SUB(Q1, Q0, Q0)
	D_MUL(Q0, Q0, Q0)
	ADD_TERM
	NEXT_TERM(square)
