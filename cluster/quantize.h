// The quantize kernel rounds one row to bytes, in four passes over y, which has room for whole vectors:
//
//	centre    y = row - centre
//	mix       y = an orthogonal matrix times y
//	measure   peak = max(peak, y[l]²)    norm = Σ y[l]²
//	round     t = y*levels/√peak    dst[l] = round(t[l]) + offset    lost = Σ (t[l] - round(t[l]))²
//
// Mixing changes no distance, but spreads a large column over up to 16, so that the steps of the
// rounding can be smaller. It is a Householder reflection of four vectors at a time: each becomes
// half of their sum, less itself.
//
// magic is 1.5·2²³ + offset. A float32 of that size has no fraction bits, so adding
// it rounds t and leaves the integer in the low byte. dst has room for whole vectors.
//
// Needs: call.h and registers.h. Defines: the kernel quantize.
//
//	Q2 peak, then levels/√peak    Q3 norm, then lost    Q4-Q9 scratch    Q10 one half    Q11 magic

// STORE_LOW_BYTES stores the low byte of each lane of Q5 at P0. It overwrites Q5 and Q6.
#define LOW_BYTES_AVX2 \
	V_SHL(24, Q5, Q5); V_SHR(24, Q5, Q5); VEXTRACTI128 $1, Y5, X6 \
	VPACKUSDW X6, X5, X5; VPACKUSWB X5, X5, X5; VMOVQ X5, (P0)
#define LOW_BYTES_AVX512 VPMOVDB Z5, (P0)
#define LOW_BYTES_NEON   XTN_4H(Q5, Q5); VUZP1 V5.B8, V5.B8, V5.B8; FMOVS F5, (P0)
#define STORE_LOW_BYTES  BY_ISA(LOW_BYTES_AVX2, LOW_BYTES_AVX512, LOW_BYTES_NEON)

#define VECTORS G8 // in y
#define GAP     G9
#define FROM_START(count) I_MOVE(quantizeArgs_mixed(ARGS), P1); I_MOVE(count, COUNT)

// MIX reflects COUNT sets of four vectors that lie GAP bytes apart. Each set starts step bytes after the last.
#define MIX(label, step) \
label: \
	I_MOVE(P1, P2); I_ADD(GAP, P2); I_MOVE(P2, P3); I_ADD(GAP, P3); I_MOVE(P3, TEMP); I_ADD(GAP, TEMP) \
	V_LOAD(0, P1, Q4); V_LOAD(0, P2, Q5); V_LOAD(0, P3, Q6); V_LOAD(0, TEMP, Q7) \
	V_ADD(Q4, Q5, Q8); V_ADD(Q6, Q7, Q9); V_ADD(Q9, Q8, Q8); V_MUL(Q10, Q8, Q8) \
	V_SUB(Q4, Q8, Q4); V_SUB(Q5, Q8, Q5); V_SUB(Q6, Q8, Q6); V_SUB(Q7, Q8, Q7) \
	V_STORE(Q4, 0, P1); V_STORE(Q5, 0, P2); V_STORE(Q6, 0, P3); V_STORE(Q7, 0, TEMP) \
	I_ADD($(step), P1); COUNT_DOWN(COUNT, label)

KERNEL(quantize)
	I_MOVE(quantizeArgs_row(ARGS), P0)
	I_MOVE(quantizeArgs_centre(ARGS), P2)
	FROM_START(quantizeArgs_cols(ARGS))
	I_MOVE(COUNT, VECTORS)
	I_SHR(LOG_LANES, VECTORS)
	IF_EQ(VECTORS, $0, tail)
centre:
	V_LOAD(0, P0, Q4); V_LOAD(0, P2, Q5); V_SUB(Q5, Q4, Q4); V_STORE(Q4, 0, P1)
	I_ADD($VECTOR, P0); I_ADD($VECTOR, P1); I_ADD($VECTOR, P2); I_SUB($LANES, COUNT)
	IF_GE(COUNT, $LANES, centre)
tail:
	I_MOVE(VECTORS, INNER) // the sets of four; a partial vector is not mixed, since its end is not stored
	I_SHR(2, INNER)
	IF_EQ(COUNT, $0, mix)
	V_SET_TAIL(COUNT, TEMP); V_LOAD_TAIL(COUNT, 0, P0, Q4); V_LOAD_TAIL(COUNT, 0, P2, Q5); V_SUB(Q5, Q4, Q4); V_STORE(Q4, 0, P1)
	I_ADD($1, VECTORS)

mix:
	IF_EQ(INNER, $0, mixed)
	V_SPLAT(quantizeArgs_half, ARGS, Q10)
	I_MOVE(INNER, GAP)
	I_SHL(LOG_LANES+2, GAP)
	FROM_START(INNER)
	MIX(quarters, VECTOR)
	IF_LT(INNER, $4, mixed) // a second pass over so few would undo some of the first
	I_MOVE($VECTOR, GAP)
	FROM_START(INNER)
	MIX(neighbours, 4*VECTOR)

mixed:
	V_SPLAT(quantizeArgs_peak, ARGS, Q2)
	V_ZERO(Q3)
	FROM_START(VECTORS)
measure:
	V_LOAD(0, P1, Q4); V_MUL(Q4, Q4, Q4); V_IMAX(Q4, Q2, Q2); V_ADD(Q4, Q3, Q3)
	I_ADD($VECTOR, P1)
	COUNT_DOWN(COUNT, measure)
	FOLD_INTO(quantizeArgs_peak, V_IMAX, Q2)
	FOLD_INTO(quantizeArgs_norm, V_ADD, Q3)

	V_SPLAT(quantizeArgs_peak, ARGS, Q2); V_SQRT(Q2, Q2)
	V_SPLAT(quantizeArgs_levels, ARGS, Q3); V_DIV(Q2, Q3, Q2)
	V_SPLAT(quantizeArgs_magic, ARGS, Q11)
	V_ZERO(Q3)
	I_MOVE(quantizeArgs_dst(ARGS), P0)
	FROM_START(VECTORS)
round:
	V_LOAD(0, P1, Q4); V_MUL(Q2, Q4, Q4); V_ADD(Q11, Q4, Q5)
	V_SUB(Q11, Q5, Q6); V_SUB(Q6, Q4, Q4); V_FMA(Q4, Q4, Q3)
	STORE_LOW_BYTES
	I_ADD($LANES, P0); I_ADD($VECTOR, P1)
	COUNT_DOWN(COUNT, round)
	FOLD_INTO(quantizeArgs_lost, V_ADD, Q3)
	RET
