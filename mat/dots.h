// The dots kernels are for products with few columns, which would leave most of a microkernel's
// lanes idle. Their vectors run along the sums instead. A kernel computes a tile of up to 4×4:
//
//	dst[i*cRow + j] = max(floor, Σ x[i*aRow + l] * b[j*bCol + l] + beta*dst[i*cRow + j] + bias[j])
//
// It does so dotsArgs.tiles times, moving on by aNext, bNext and cNext. depth and tiles are at least 1,
// and bias holds four values. dst is not read if beta is 0, and the arguments are only read.
//
// Term l goes to partial sum l%16. Each four neighbours are added as (0+1)+(2+3), and the four
// quarters that result as (0+2)+(1+3). A register holds LANES of the partial sums, so a tile takes
// 16/LANES passes. Each pass leaves its quarters in SPILL, which has 64 bytes for each row.
//
// Needs: call.h, and VECn, VECSn and CLEAR_ROW from tile.h.
// Defines: the kernels dots1x1 to dots4x4.

#define DOT_C     P0
#define DOT_A     P1
#define DOT_B     G3
#define DOT_TILES G5
#define PASS      G6 // the first byte that this pass takes of each 64
#define DOT_LEFT  G7 // terms to go
#define A_AT      G8
#define B_AT      G9
#define DOT_AT    G10
#define A_ROW     G11
#define B_COL     G12

// AVX2 has eight registers for sums, so its tiles of three or four columns have two rows.
#define SUMS_OF0(v) v(Q0, Q1, Q2, Q3)
#define SUMS_OF1(v) v(Q4, Q5, Q6, Q7)
#define SUMS_OF2(v) v(BY_ISA(Q2, Q16, Q16), BY_ISA(Q3, Q17, Q17), Q18, Q19)
#define SUMS_OF3(v) v(BY_ISA(Q6, Q20, Q20), BY_ISA(Q7, Q21, Q21), Q22, Q23)
#define DOT_BVEC(v) v(Q8, Q9, Q10, Q11)

// DOT_ROWSn(M, COLS) is M(COLS, the row's sums, its number, a register for its values) for n rows.
#define DOT_ROWS1(M, COLS) M(COLS, SUMS_OF0, 0, Q12)
#define DOT_ROWS2(M, COLS) DOT_ROWS1(M, COLS); M(COLS, SUMS_OF1, 1, Q13)
#define DOT_ROWS4(M, COLS) DOT_ROWS2(M, COLS); M(COLS, SUMS_OF2, 2, Q14); M(COLS, SUMS_OF3, 3, Q15)

#define LOAD_A(COLS, row, i, x)      V_LOAD(0, DOT_AT, x); I_ADD(A_ROW, DOT_AT)
#define LOAD_A_TAIL(COLS, row, i, x) V_LOAD_TAIL(DOT_LEFT, 0, DOT_AT, x); I_ADD(A_ROW, DOT_AT)
#define LOAD_B(v, row, x)            V_LOAD(0, DOT_AT, DOT_BVEC(v)); I_ADD(B_COL, DOT_AT)
#define LOAD_B_TAIL(v, row, x)       V_LOAD_TAIL(DOT_LEFT, 0, DOT_AT, DOT_BVEC(v)); I_ADD(B_COL, DOT_AT)
#define DOT_FMA(v, row, x)           V_FMA(x, DOT_BVEC(v), row(v))
#define DOT_ROW(COLS, row, i, x)     COLS(DOT_FMA, DOT_FMA, row, x)
#define DOT_STEP(ROWS, COLS, GET_A, GET_B) \
	I_MOVE(B_AT, DOT_AT); COLS(GET_B, GET_B, _, _) \
	I_MOVE(A_AT, DOT_AT); ROWS(GET_A, COLS) \
	ROWS(DOT_ROW, COLS)

// QUARTERSn adds each four neighbours for n columns, and spills them with the columns side by side.
#define ADD_PAIRS(row, u, v) V_ADD_PAIRS(row(v), row(u), Q8)
#define SPILL_QUARTERS(row, i, v) ADD_PAIRS(row, VEC0, v); V_STORE(row(VEC0), 64*i, DOT_AT)
#define QUARTERS1(COLS, row, i, x) ADD_PAIRS(row, VEC0, VEC0); SPILL_QUARTERS(row, i, VEC0)
#define QUARTERS2(COLS, row, i, x) ADD_PAIRS(row, VEC0, VEC1); SPILL_QUARTERS(row, i, VEC0)
#define QUARTERS3(COLS, row, i, x) ADD_PAIRS(row, VEC0, VEC1); ADD_PAIRS(row, VEC2, VEC2); SPILL_QUARTERS(row, i, VEC2)
#define QUARTERS4(COLS, row, i, x) ADD_PAIRS(row, VEC0, VEC1); ADD_PAIRS(row, VEC2, VEC3); SPILL_QUARTERS(row, i, VEC2)

#define DOT_PASSES(ROWS, COLS, QUARTERS) \
	I_MOVE($0, PASS) \
pass: \
	ROWS(CLEAR_ROW, COLS) \
	I_MOVE(DOT_A, A_AT); I_ADD(PASS, A_AT); I_MOVE(DOT_B, B_AT); I_ADD(PASS, B_AT) \
	I_MOVE(dotsArgs_depth(ARGS), DOT_LEFT); I_MOVE(PASS, DOT_AT); I_SHR(2, DOT_AT); I_SUB(DOT_AT, DOT_LEFT) \
	IF_LT(DOT_LEFT, $LANES, tail) \
step: \
	DOT_STEP(ROWS, COLS, LOAD_A, LOAD_B) \
	I_ADD($64, A_AT); I_ADD($64, B_AT); I_SUB($16, DOT_LEFT) \
	IF_GE(DOT_LEFT, $LANES, step) \
tail: \
	IF_LT(DOT_LEFT, $1, summed) \
	V_SET_TAIL(DOT_LEFT, DOT_AT) \
	DOT_STEP(ROWS, COLS, LOAD_A_TAIL, LOAD_B_TAIL) \
summed: \
	I_MOVE(SPILL, DOT_AT); I_ADD(PASS, DOT_AT) \
	ROWS(QUARTERS, COLS) \
	I_ADD($VECTOR, PASS) \
	IF_LT(PASS, $64, pass)

// A row of dst is at B_AT. It goes to Q1 or comes from Q0, and DOT_LEFT is its width.
#define GET_C_QUARTER V_LOAD_QUARTER(0, B_AT, Q1)
#define GET_C_TAIL    V_LOAD_TAIL(DOT_LEFT, 0, B_AT, Q1)
#define PUT_C_ONE     V_STORE_FIRST(B_AT)
#define PUT_C_QUARTER V_STORE_QUARTER(B_AT)
#define PUT_C_TAIL    V_STORE_QUARTER_TAIL(DOT_LEFT, B_AT)

// FINISH_DOTS adds up the quarters of each row, then beta*dst and the bias, and stores the row.
#define FINISH_DOTS(height, width, GET_C, PUT_C) \
	I_MOVE($width, DOT_LEFT); V_SET_TAIL(DOT_LEFT, DOT_AT) \
	I_MOVE(dotsArgs_bias(ARGS), DOT_AT); V_LOAD_QUARTER(0, DOT_AT, Q8); V_SPLAT(dotsArgs_floor, ARGS, Q9) \
	I_MOVE(SPILL, A_AT); I_MOVE(DOT_C, B_AT); I_MOVE($height, PASS) \
finishRow: \
	V_LOAD_QUARTER(0, A_AT, Q0); V_LOAD_QUARTER(32, A_AT, Q1); V_ADD(Q1, Q0, Q0) \
	V_LOAD_QUARTER(16, A_AT, Q2); V_LOAD_QUARTER(48, A_AT, Q3); V_ADD(Q3, Q2, Q2) \
	V_ADD(Q2, Q0, Q0) \
	I_LOAD32(dotsArgs_beta, ARGS, DOT_AT) \
	IF_EQ(DOT_AT, $0, addBias) \
	GET_C; V_SPLAT(dotsArgs_beta, ARGS, Q2); V_FMA(Q2, Q1, Q0) \
addBias: \
	V_ADD(Q8, Q0, Q0); V_MAX(Q0, Q9, Q0); PUT_C \
	I_ADD($64, A_AT); ADVANCE(B_AT, dotsArgs_cRow) \
	COUNT_DOWN(PASS, finishRow)

#define ADVANCE(p, floats) I_MOVE(floats(ARGS), DOT_AT); I_INDEX4(p, DOT_AT, p)
#define DOTS(name, height, width, ROWS, COLS, QUARTERS, GET_C, PUT_C) \
KERNEL(name) \
	I_MOVE(dotsArgs_b(ARGS), DOT_B); I_MOVE(dotsArgs_tiles(ARGS), DOT_TILES) \
	BYTES(dotsArgs_aRow, A_ROW); BYTES(dotsArgs_bCol, B_COL) \
tile: \
	DOT_PASSES(ROWS, COLS, QUARTERS) \
	FINISH_DOTS(height, width, GET_C, PUT_C) \
	ADVANCE(DOT_A, dotsArgs_aNext); ADVANCE(DOT_B, dotsArgs_bNext); ADVANCE(DOT_C, dotsArgs_cNext) \
	COUNT_DOWN(DOT_TILES, tile) \
	RET

#define DOTS_1_AND_2(height, ROWS, one, two) \
	DOTS(one, height, 1, ROWS, VECS1, QUARTERS1, GET_C_TAIL, PUT_C_ONE) \
	DOTS(two, height, 2, ROWS, VECS2, QUARTERS2, GET_C_TAIL, PUT_C_TAIL)
#define DOTS_3_AND_4(height, ROWS, three, four) \
	DOTS(three, height, 3, ROWS, VECS3, QUARTERS3, GET_C_TAIL, PUT_C_TAIL) \
	DOTS(four, height, 4, ROWS, VECS4, QUARTERS4, GET_C_QUARTER, PUT_C_QUARTER)

DOTS_1_AND_2(1, DOT_ROWS1, dots1x1, dots1x2)
DOTS_3_AND_4(1, DOT_ROWS1, dots1x3, dots1x4)
DOTS_1_AND_2(2, DOT_ROWS2, dots2x1, dots2x2)
DOTS_3_AND_4(2, DOT_ROWS2, dots2x3, dots2x4)
DOTS_1_AND_2(4, DOT_ROWS4, dots4x1, dots4x2)
