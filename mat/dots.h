// The dots kernel is for products with few columns, which would leave most of a microkernel's
// lanes idle. Its vectors run along the sums instead:
//
//	dst[i*cRow + j] = max(floor, Σ x[i*aRow + l] * b[j*bCol + l] + beta*dst[i*cRow + j] + bias[j])
//
// in tiles of 1, 2 or 4 rows by up to 4 columns. rows is a multiple of that height, and depth is at
// least 1. bias is read in fours. dst is not read if beta is 0, and the dotsArgs are only read.
//
// Term l goes to partial sum l%16. Each four neighbours are added as (0+1)+(2+3), and the four
// quarters that result as (0+2)+(1+3). A register holds LANES of the partial sums, so a tile takes
// 16/LANES passes. Each pass leaves its quarters in SPILL, which has 64 bytes for each row.
//
// Needs: call.h, and VECn, VECSn and CLEAR_ROW from tile.h.
// Defines: the kernel dots, and DOTS_3_AND_4 for the tiles that need 32 registers.

#define DOT_C     P0
#define DOT_A     P1
#define DOT_B     G3
#define DOT_ROWS  G5 // rows to go
#define PASS      G6 // the first byte that this pass takes of each 64
#define DOT_LEFT  G7 // terms to go
#define A_AT      G8
#define B_AT      G9
#define DOT_AT    G10
#define A_ROW     G11
#define B_COL     G12

// After the quarters, the spill holds what is needed to go on to the next four columns.
#define FIRST_A   256(SPILL)
#define FIRST_C   264(SPILL)
#define DOT_BIAS  272(SPILL)
#define COLS_TO_GO 280(SPILL)

// AVX2 has eight registers for sums, so its tiles of three or four columns have two rows.
#define SUMS_OF0(v) v(Q0, Q1, Q2, Q3)
#define SUMS_OF1(v) v(Q4, Q5, Q6, Q7)
#define SUMS_OF2(v) v(BY_ISA(Q2, Q16, Q16), BY_ISA(Q3, Q17, Q17), Q18, Q19)
#define SUMS_OF3(v) v(BY_ISA(Q6, Q20, Q20), BY_ISA(Q7, Q21, Q21), Q22, Q23)
#define DOT_BVEC(v) v(Q8, Q9, Q10, Q11)

// DOT_ROWSn(M, COLS) is M(COLS, the row's sums, VECi for row i, a register for its values) for n rows.
#define DOT_ROWS1(M, COLS) M(COLS, SUMS_OF0, VEC0, Q12)
#define DOT_ROWS2(M, COLS) DOT_ROWS1(M, COLS); M(COLS, SUMS_OF1, VEC1, Q13)
#define DOT_ROWS4(M, COLS) DOT_ROWS2(M, COLS); M(COLS, SUMS_OF2, VEC2, Q14); M(COLS, SUMS_OF3, VEC3, Q15)

// INDEX_A and INDEX_B load the next vector of a row of a and of a column of b.
#ifdef ISA_NEON
// The multiples of A_ROW (R11) and B_COL (R12) stay in registers. R8 is A_AT, R9 is B_AT, and R31 is zero.
#define SET_MULTIPLES ADD R11, R11, R13; ADD R11, R13, R14; ADD R12, R12, R15; ADD R12, R15, R19
#define INDEX_A(COLS, row, i, x) LDR_Q_INDEXED(i(31, 11, 13, 14), 8, x)
#define INDEX_B(v, row, x)       LDR_Q_INDEXED(v(31, 12, 15, 19), 9, DOT_BVEC(v))
#else
// An index cannot be scaled by three, so the fourth address starts from the second, in DOT_AT.
#define SET_MULTIPLES             NOP
#define SECOND(p, step)           LEAQ (p)(step*1), DOT_AT
#define INDEX_FROM(i, p, step, x) i(NOP, NOP, NOP, SECOND(p, step)); VMOVUPS i((p), (p)(step*1), (p)(step*2), (DOT_AT)(step*2)), x
#define INDEX_A(COLS, row, i, x)  INDEX_FROM(i, A_AT, A_ROW, x)
#define INDEX_B(v, row, x)        INDEX_FROM(v, B_AT, B_COL, DOT_BVEC(v))
#endif
#define TAIL_A(COLS, row, i, x)  V_LOAD_TAIL(DOT_LEFT, 0, A_AT, x); I_ADD(A_ROW, A_AT)
#define TAIL_B(v, row, x)        V_LOAD_TAIL(DOT_LEFT, 0, B_AT, DOT_BVEC(v)); I_ADD(B_COL, B_AT)
#define DOT_FMA(v, row, x)       V_FMA(x, DOT_BVEC(v), row(v))
#define DOT_ROW(COLS, row, i, x) COLS(DOT_FMA, DOT_FMA, row, x)

// QUARTERSn adds each four neighbours for n columns, and spills them with the columns side by side.
#define ADD_PAIRS(row, u, v) V_ADD_PAIRS(row(v), row(u), Q8)
#define SPILL_QUARTERS(row, i, v) ADD_PAIRS(row, VEC0, v); V_STORE(row(VEC0), i(0, 64, 128, 192), DOT_AT)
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
	COLS(INDEX_B, INDEX_B, _, _); ROWS(INDEX_A, COLS) \
	I_ADD($64, A_AT); I_ADD($64, B_AT); I_SUB($16, DOT_LEFT) \
	ROWS(DOT_ROW, COLS) \
	IF_GE(DOT_LEFT, $LANES, step) \
tail: \
	IF_LT(DOT_LEFT, $1, summed) \
	V_SET_TAIL(DOT_LEFT, DOT_AT) \
	COLS(TAIL_B, TAIL_B, _, _); ROWS(TAIL_A, COLS); ROWS(DOT_ROW, COLS) \
summed: \
	I_MOVE(SPILL, DOT_AT); I_ADD(PASS, DOT_AT) \
	ROWS(QUARTERS, COLS) \
	I_ADD($VECTOR, PASS) \
	IF_LT(PASS, $64, pass)

// A row of dst goes to Q1 or comes from Q0, and DOT_LEFT is its width.
#define GET_C_QUARTER V_LOAD_QUARTER(0, DOT_C, Q1)
#define GET_C_TAIL    V_LOAD_TAIL(DOT_LEFT, 0, DOT_C, Q1)
#define PUT_C_ONE     V_STORE_FIRST(DOT_C)
#define PUT_C_QUARTER V_STORE_QUARTER(DOT_C)
#define PUT_C_TAIL    V_STORE_QUARTER_TAIL(DOT_LEFT, DOT_C)

// FINISH_DOTS adds up the quarters of each row, then beta*dst and the bias, and stores the row.
#define FINISH_DOTS(height, width, PUT_C) \
	I_MOVE($width, DOT_LEFT); V_SET_TAIL(DOT_LEFT, DOT_AT) \
	I_MOVE(DOT_BIAS, DOT_AT); V_LOAD_QUARTER(0, DOT_AT, Q8); V_SPLAT(dotsArgs_floor, ARGS, Q9) \
	I_MOVE(SPILL, A_AT); I_MOVE($height, PASS); I_LOAD32(dotsArgs_beta, ARGS, DOT_AT) \
finishRow: \
	V_LOAD_QUARTER(0, A_AT, Q0); V_LOAD_QUARTER(32, A_AT, Q1); V_ADD(Q1, Q0, Q0) \
	V_LOAD_QUARTER(16, A_AT, Q2); V_LOAD_QUARTER(48, A_AT, Q3); V_ADD(Q3, Q2, Q2) \
	V_ADD(Q2, Q0, Q0) \
	IF_NE(DOT_AT, $0, addDst) \
addBias: \
	V_ADD(Q8, Q0, Q0); V_MAX(Q0, Q9, Q0); PUT_C \
	I_ADD($64, A_AT); ADVANCE(DOT_C, dotsArgs_cRow) \
	COUNT_DOWN(PASS, finishRow)

#define ADVANCE(p, floats) I_MOVE(floats(ARGS), B_AT); I_INDEX4(p, B_AT, p)
#define DOTS(name, height, width, ROWS, COLS, QUARTERS, GET_C, PUT_C) \
DATA dotTiles<>+((height/2*4+width-1)*8)(SB)/8, $name<>(SB) \
KERNEL(name) \
tile: \
	DOT_PASSES(ROWS, COLS, QUARTERS) \
	FINISH_DOTS(height, width, PUT_C) \
	I_MOVE($height, DOT_AT); I_MUL(A_ROW, DOT_AT); I_ADD(DOT_AT, DOT_A); I_SUB($height, DOT_ROWS) \
	IF_NE(DOT_ROWS, $0, tile) \
	I_MOVE(COLS_TO_GO, DOT_LEFT) \
	IF_GE(DOT_LEFT, $1, more) \
	RET \
more: \
	JMP nextColumns<>(SB) \
addDst: \
	GET_C; V_SPLAT(dotsArgs_beta, ARGS, Q2); V_FMA(Q2, Q1, Q0) \
	JMP addBias

#define DOTS_1_AND_2(height, ROWS, one, two) \
	DOTS(one, height, 1, ROWS, VECS1, QUARTERS1, GET_C_TAIL, PUT_C_ONE) \
	DOTS(two, height, 2, ROWS, VECS2, QUARTERS2, GET_C_TAIL, PUT_C_TAIL)
#define DOTS_3_AND_4(height, ROWS, three, four) \
	DOTS(three, height, 3, ROWS, VECS3, QUARTERS3, GET_C_TAIL, PUT_C_TAIL) \
	DOTS(four, height, 4, ROWS, VECS4, QUARTERS4, GET_C_QUARTER, PUT_C_QUARTER)

// START_COLUMNS jumps to the tile for up to four of DOT_LEFT columns, which then takes all rows.
#define START_COLUMNS \
	I_MOVE(DOT_C, FIRST_C); I_MOVE(DOT_AT, DOT_BIAS); I_MOVE(dotsArgs_rows(ARGS), DOT_ROWS) \
	I_SUB($4, DOT_LEFT); I_MOVE(DOT_LEFT, COLS_TO_GO) \
	I_MOVE(dotsArgs_height(ARGS), PASS); I_SHR(1, PASS); I_SHL(2, PASS); I_ADD($3, PASS) \
	IF_GE(DOT_LEFT, $0, 2(PC)); I_ADD(DOT_LEFT, PASS) \
	JUMP_VIA(dotTiles<>, PASS, DOT_AT)

KERNEL(dots)
	BYTES(dotsArgs_aRow, A_ROW); BYTES(dotsArgs_bCol, B_COL); SET_MULTIPLES
	I_MOVE(DOT_A, FIRST_A); I_MOVE(dotsArgs_b(ARGS), DOT_B)
	I_MOVE(dotsArgs_bias(ARGS), DOT_AT); I_MOVE(dotsArgs_cols(ARGS), DOT_LEFT)
	START_COLUMNS

KERNEL(nextColumns)
	I_MOVE(FIRST_A, DOT_A); I_INDEX4(DOT_B, B_COL, DOT_B); I_MOVE(FIRST_C, DOT_C); I_ADD($16, DOT_C)
	I_MOVE(DOT_BIAS, DOT_AT); ADVANCE(DOT_AT, dotsArgs_biasStep)
	START_COLUMNS

GLOBL dotTiles<>(SB), RODATA, $(3*4*8)
DOTS_1_AND_2(1, DOT_ROWS1, dots1x1, dots1x2)
DOTS_3_AND_4(1, DOT_ROWS1, dots1x3, dots1x4)
DOTS_1_AND_2(2, DOT_ROWS2, dots2x1, dots2x2)
DOTS_3_AND_4(2, DOT_ROWS2, dots2x3, dots2x4)
DOTS_1_AND_2(4, DOT_ROWS4, dots4x1, dots4x2)
