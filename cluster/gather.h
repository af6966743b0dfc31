// The gather kernel turns chosen rows into tiles, each row in a lane. A tile is
// two vectors wide, and starts with the rows' squared distances from a centre:
//
//	tile[0][p]   = Σ (tile[1+l][p] - centre[l])²
//	tile[1+l][p] = scale * src[rows[p]*stride + l]    l = 0 … cols-1
//
// Columns are read four at a time, so up to three floats are read past a row
// that has fewer. tiles and cols are at least 1.
//
// Needs: call.h. Defines: the kernel gather.
//
//	Q0-Q3 columns    Q4-Q7 scratch    Q8,Q9 sums    Q10 scale

#define HALF      G1 // the first or second vector of a tile
#define INDEXES   G2
#define STRIDE    G3
#define FROM      G4
#define COLS_LEFT G5
#define TO        G6
#define CENTRE    G7
#define HALVES    G8
#define OFFSET    G9

// QUADS loads four columns of rows i, i+4, … into the 128-bit parts of a
// register. TRANSPOSE_QUADS transposes each part of Q0 to Q3.
#define FIND(i) I_LOAD32(4*(i), INDEXES, OFFSET); I_MUL(STRIDE, OFFSET)
#define FIRST_QUAD(i, x)      FIND(i); VMOVUPS (FROM)(OFFSET*1), x
#define NEXT_QUAD(i, part, d) FIND(i+4*part); BY_ISA(VINSERTF128, VINSERTF32X4, _) $part, (FROM)(OFFSET*1), d, d
#define QUADS_AVX2(i, x, d)   FIRST_QUAD(i, x); NEXT_QUAD(i, 1, d)
#define QUADS_AVX512(i, x, d) QUADS_AVX2(i, x, d); NEXT_QUAD(i, 2, d); NEXT_QUAD(i, 3, d)
#define QUADS_NEON(i, x, d)   FIND(i); ADD FROM, OFFSET; V_LOAD(0, OFFSET, d)
#define QUADS(i, x, d)        BY_ISA(QUADS_AVX2(i, x, d), QUADS_AVX512(i, x, d), QUADS_NEON(i, x, d))
#define TRANSPOSE_AMD64 \
	VUNPCKLPS Q1, Q0, Q4; VUNPCKHPS Q1, Q0, Q5; VUNPCKLPS Q3, Q2, Q6; VUNPCKHPS Q3, Q2, Q7 \
	VUNPCKLPD Q6, Q4, Q0; VUNPCKHPD Q6, Q4, Q1; VUNPCKLPD Q7, Q5, Q2; VUNPCKHPD Q7, Q5, Q3
#define TRANSPOSE_NEON \
	VTRN1 V1.S4, V0.S4, V4.S4; VTRN2 V1.S4, V0.S4, V5.S4 \
	VTRN1 V3.S4, V2.S4, V6.S4; VTRN2 V3.S4, V2.S4, V7.S4 \
	VTRN1 V6.D2, V4.D2, V0.D2; VTRN1 V7.D2, V5.D2, V1.D2 \
	VTRN2 V6.D2, V4.D2, V2.D2; VTRN2 V7.D2, V5.D2, V3.D2
#define TRANSPOSE_QUADS BY_ISA(TRANSPOSE_AMD64, TRANSPOSE_AMD64, TRANSPOSE_NEON)

#define NEXT_FOUR \
	QUADS(0, X0, Q0); QUADS(1, X1, Q1); QUADS(2, X2, Q2); QUADS(3, X3, Q3); TRANSPOSE_QUADS
#define KEEP(i, column, sum) \
	V_MUL(Q10, column, column); V_STORE(column, 2*VECTOR*(1+i), TO) \
	V_SPLAT(4*i, CENTRE, Q4); V_SUB(Q4, column, Q4); V_FMA(Q4, Q4, sum)
#define ADVANCE(n) I_ADD($(4*n), FROM); I_ADD($(4*n), CENTRE); I_ADD($(2*VECTOR*n), TO); I_SUB($n, COLS_LEFT)

KERNEL(gather)
	I_MOVE(gatherArgs_dst(ARGS), HALF)
	I_MOVE(gatherArgs_rows(ARGS), INDEXES)
	BYTES(gatherArgs_stride, STRIDE)
	I_MOVE(gatherArgs_tiles(ARGS), HALVES)
	I_SHL(1, HALVES)
	V_SPLAT(gatherArgs_scale, ARGS, Q10)
half:
	I_MOVE(gatherArgs_src(ARGS), FROM)
	I_MOVE(gatherArgs_centre(ARGS), CENTRE)
	I_MOVE(gatherArgs_cols(ARGS), COLS_LEFT)
	I_MOVE(HALF, TO)
	V_ZERO(Q8)
	V_ZERO(Q9)

	// The odd columns come first, so that the others stay within the row.
	I_MOVE(COLS_LEFT, G10)
	I_AND($3, G10)
	IF_EQ(G10, $0, four)
	NEXT_FOUR
odd:
	KEEP(0, Q0, Q8)
	V_MOVE(Q1, Q0)
	V_MOVE(Q2, Q1)
	ADVANCE(1)
	COUNT_DOWN(G10, odd)
	IF_EQ(COLS_LEFT, $0, summed)
four:
	NEXT_FOUR
	KEEP(0, Q0, Q8)
	KEEP(1, Q1, Q9)
	KEEP(2, Q2, Q8)
	KEEP(3, Q3, Q9)
	ADVANCE(4)
	IF_NE(COLS_LEFT, $0, four)
summed:
	V_ADD(Q9, Q8, Q8)
	V_STORE(Q8, 0, HALF)
	I_ADD($VECTOR, INDEXES)
	I_MOVE(HALVES, G10)
	I_AND($1, G10)
	IF_EQ(G10, $0, next)
	I_MOVE(TO, HALF) // the last row of this tile, which the next one follows
next:
	I_ADD($VECTOR, HALF)
	COUNT_DOWN(HALVES, half)
	RET
