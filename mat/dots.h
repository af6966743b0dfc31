// The dots kernel is for products with few columns, which would leave most of
// a tile's lanes idle. It runs along the sums instead:
//
//	c[i*cRow + j] = max(floor, beta*first[i*firstRow + j*firstCol] + Σ a[i*aRow + l] * b[j*bCol + l])
//
// Term l goes to partial sum l%16. Each four neighbours are added as
// (0+1)+(2+3), and the four quarters that result as (0+2)+(1+3). rows, cols and
// depth are at least 1. firstCol is 1, or 0 with the same value in first[0:4].
//
// A tile is up to four columns by one row or several, with a register for each
// pair. That holds LANES partial sums, so a tile takes 16/LANES passes. Each pass
// leaves its quarters in the caller's spill, a line for each row.

#define DOT_A0   G1
#define DOT_A1   G2
#define DOT_A2   G4
#define DOT_A3   G5
#define DOT_B(v) v(G7, G8, G9, G10)
#define DOT_LEFT TAIL
#define PASS     G11 // its first byte in each 64
#define COLUMN   G12 // the tile's first

// AVX2 has eight registers for sums, so its tiles of three or four columns have two rows.
#define SUMS_OF0(v) v(Q0, Q1, Q2, Q3)
#define SUMS_OF1(v) v(Q4, Q5, Q6, Q7)
#define SUMS_OF2(v) v(BY_ISA(Q2, Q16, Q16), BY_ISA(Q3, Q17, Q17), Q18, Q19)
#define SUMS_OF3(v) v(BY_ISA(Q6, Q20, Q20), BY_ISA(Q7, Q21, Q21), Q22, Q23)
#define DOT_BVEC(v) v(Q8, Q9, Q10, Q11)

// DOT_ROWSn(M, COLS) is M(COLS, the row's sums, its address, a register for its values) for n rows.
#define DOT_ROWS1(M, COLS) M(COLS, SUMS_OF0, DOT_A0, Q12)
#define DOT_ROWS2(M, COLS) DOT_ROWS1(M, COLS); M(COLS, SUMS_OF1, DOT_A1, Q13)
#define DOT_ROWS4(M, COLS) DOT_ROWS2(M, COLS); M(COLS, SUMS_OF2, DOT_A2, Q14); M(COLS, SUMS_OF3, DOT_A3, Q15)

#define POINT(p)                 I_MOVE(FLAG, p); I_ADD(DOT_LEFT, FLAG)
#define POINT_A(COLS, row, a, s) POINT(a)
#define POINT_B(v, row, s)       POINT(DOT_B(v))
#define NEXT_OF_A(COLS, row, a, s) V_LOAD(0, a, s)
#define NEXT_OF_B(v, row, s)       V_LOAD(0, DOT_B(v), DOT_BVEC(v))
#define SKIP_A(COLS, row, a, s)    I_ADD($64, a)
#define SKIP_B(v, row, s)          I_ADD($64, DOT_B(v))
#define TAIL_OF_A(COLS, row, a, s) V_LOAD_TAIL(DOT_LEFT, 0, a, s)
#define TAIL_OF_B(v, row, s)       V_LOAD_TAIL(DOT_LEFT, 0, DOT_B(v), DOT_BVEC(v))
#define DOT(v, row, s)             V_FMA(s, DOT_BVEC(v), row(v))
#define DOT_ROW(COLS, row, a, s)   COLS(DOT, DOT, row, s)

// QUARTERSn leaves in each quarter of a row's first register the sums of that quarter for n columns.
#define PAIRS(row, u, v) V_ADD_PAIRS(row(v), row(u), Q8)
#define SPILL_QUARTERS(row) V_STORE(row(VEC0), 0, FLAG); I_ADD($64, FLAG)
#define QUARTERS1(COLS, row, a, s) PAIRS(row, VEC0, VEC0); PAIRS(row, VEC0, VEC0); SPILL_QUARTERS(row)
#define QUARTERS2(COLS, row, a, s) PAIRS(row, VEC0, VEC1); PAIRS(row, VEC0, VEC0); SPILL_QUARTERS(row)
#define QUARTERS3(COLS, row, a, s) PAIRS(row, VEC0, VEC1); PAIRS(row, VEC2, VEC2); PAIRS(row, VEC0, VEC2); SPILL_QUARTERS(row)
#define QUARTERS4(COLS, row, a, s) PAIRS(row, VEC0, VEC1); PAIRS(row, VEC2, VEC3); PAIRS(row, VEC0, VEC2); SPILL_QUARTERS(row)

#define DOTS(name, height, width, ROWS, COLS, QUARTERS) \
DATA dotTiles<>+((height/2*4+width-1)*8)(SB)/8, $name<>(SB) \
TEXT name<>(SB), NOSPLIT, $0 \
	I_MOVE($0, PASS) \
pass: \
	ROWS(CLEAR_ROW, COLS) \
	BYTES(dotsArgs_aRow, DOT_LEFT) \
	I_MOVE(dotsArgs_a(ARGS), FLAG); I_ADD(PASS, FLAG) \
	ROWS(POINT_A, COLS) \
	BYTES(dotsArgs_bCol, DOT_LEFT) \
	I_MOVE(dotsArgs_b(ARGS), G7); I_MOVE(COLUMN, FLAG); I_MUL(DOT_LEFT, FLAG); I_ADD(G7, FLAG); I_ADD(PASS, FLAG) \
	COLS(POINT_B, POINT_B, _, _) \
	I_MOVE(dotsArgs_depth(ARGS), DOT_LEFT); I_MOVE(PASS, FLAG); I_SHR(2, FLAG); I_SUB(FLAG, DOT_LEFT) \
	IF_LT(DOT_LEFT, $LANES, rest) \
step: \
	COLS(NEXT_OF_B, NEXT_OF_B, _, _); ROWS(NEXT_OF_A, COLS) \
	COLS(SKIP_B, SKIP_B, _, _); ROWS(SKIP_A, COLS); I_SUB($16, DOT_LEFT) \
	ROWS(DOT_ROW, COLS) \
	IF_GE(DOT_LEFT, $LANES, step) \
rest: \
	IF_LT(DOT_LEFT, $1, summed) \
	V_SET_TAIL(DOT_LEFT, FLAG) \
	COLS(TAIL_OF_B, TAIL_OF_B, _, _); ROWS(TAIL_OF_A, COLS) \
	ROWS(DOT_ROW, COLS) \
summed: \
	I_MOVE(dotsArgs_spill(ARGS), FLAG); I_ADD(PASS, FLAG) \
	ROWS(QUARTERS, COLS) \
	I_ADD($VECTOR, PASS) \
	IF_LT(PASS, $64, pass) \
	I_MOVE($width, DOT_LEFT) \
	JMP finishDots<>(SB)

#define DOT_C      G1
#define DOT_FIRST  G2
#define DOT_HEIGHT G4
#define DOT_SUMS   G5
#define DOT_C_ROW  G7
#define FIRST_ROW  G8

KERNEL(dots)
	I_MOVE(SPILL, dotsArgs_spill(ARGS))
	JMP nextDotRows<>(SB)

TEXT nextDotRows<>(SB), NOSPLIT, $0
	I_MOVE($0, COLUMN)
	I_MOVE(dotsArgs_rows(ARGS), FLAG)
	I_MOVE(dotsArgs_height(ARGS), DOT_HEIGHT)
lower:
	IF_GE(FLAG, DOT_HEIGHT, fits)
	I_SHR(1, DOT_HEIGHT)
	I_MOVE(DOT_HEIGHT, dotsArgs_height(ARGS))
	JMP lower
fits:
	JMP nextDots<>(SB)

TEXT nextDots<>(SB), NOSPLIT, $0
	I_MOVE(dotsArgs_cols(ARGS), DOT_LEFT)
	I_SUB(COLUMN, DOT_LEFT)
	IF_LT(DOT_LEFT, $4, 2(PC))
	I_MOVE($4, DOT_LEFT)
	I_MOVE(dotsArgs_height(ARGS), FLAG)
	I_SHR(1, FLAG)
	I_INDEX4(DOT_LEFT, FLAG, DOT_LEFT)
	I_SUB($1, DOT_LEFT)
	JUMP_VIA(dotTiles<>, DOT_LEFT, FLAG)

// FINISH(label, GET_FIRST, PUT_C) adds up the quarters of each row, for DOT_LEFT columns.
#define FINISH(label, GET_FIRST, PUT_C) \
label: \
	V_LOAD_QUARTER(0, DOT_SUMS, Q0); V_LOAD_QUARTER(32, DOT_SUMS, Q1); V_ADD(Q1, Q0, Q0) \
	V_LOAD_QUARTER(16, DOT_SUMS, Q2); V_LOAD_QUARTER(48, DOT_SUMS, Q3); V_ADD(Q3, Q2, Q2) \
	GET_FIRST; V_ADD(Q2, Q0, Q0); V_FMA(Q8, Q1, Q0); V_MAX(Q0, Q9, Q0); PUT_C \
	I_ADD($64, DOT_SUMS); I_ADD(DOT_C_ROW, DOT_C); I_ADD(FIRST_ROW, DOT_FIRST) \
	COUNT_DOWN(DOT_HEIGHT, label)

#define ADVANCE_BY_TILE(field, stride) \
	I_MOVE(stride(ARGS), FLAG); I_MUL(DOT_HEIGHT, FLAG) \
	I_MOVE(field(ARGS), DOT_C); I_INDEX4(DOT_C, FLAG, DOT_C); I_MOVE(DOT_C, field(ARGS))

TEXT finishDots<>(SB), NOSPLIT, $0
	I_MOVE(dotsArgs_c(ARGS), DOT_C)
	I_INDEX4(DOT_C, COLUMN, DOT_C)
	I_MOVE(dotsArgs_firstCol(ARGS), FLAG)
	I_MUL(COLUMN, FLAG)
	I_MOVE(dotsArgs_first(ARGS), DOT_FIRST)
	I_INDEX4(DOT_FIRST, FLAG, DOT_FIRST)
	I_MOVE(dotsArgs_height(ARGS), DOT_HEIGHT)
	I_MOVE(dotsArgs_spill(ARGS), DOT_SUMS)
	BYTES(dotsArgs_cRow, DOT_C_ROW)
	BYTES(dotsArgs_firstRow, FIRST_ROW)
	V_SPLAT(dotsArgs_beta, ARGS, Q8)
	V_SPLAT(dotsArgs_floor, ARGS, Q9)
	IF_EQ(DOT_LEFT, $4, whole)
	V_SET_TAIL(DOT_LEFT, FLAG)
	FINISH(tail, V_LOAD_TAIL(DOT_LEFT, 0, DOT_FIRST, Q1), V_STORE_QUARTER_TAIL(DOT_LEFT, DOT_C))
	JMP rowsDone
	FINISH(whole, V_LOAD_QUARTER(0, DOT_FIRST, Q1), V_STORE_QUARTER(DOT_C))
	I_ADD($4, COLUMN)
	I_MOVE(dotsArgs_cols(ARGS), FLAG)
	IF_GE(COLUMN, FLAG, rowsDone)
	JMP nextDots<>(SB)
rowsDone:
	I_MOVE(dotsArgs_height(ARGS), DOT_HEIGHT)
	I_MOVE(dotsArgs_rows(ARGS), FLAG)
	I_SUB(DOT_HEIGHT, FLAG)
	IF_NE(FLAG, $0, more)
	RET
more:
	I_MOVE(FLAG, dotsArgs_rows(ARGS))
	ADVANCE_BY_TILE(dotsArgs_a, dotsArgs_aRow)
	ADVANCE_BY_TILE(dotsArgs_c, dotsArgs_cRow)
	ADVANCE_BY_TILE(dotsArgs_first, dotsArgs_firstRow)
	JMP nextDotRows<>(SB)

DOTS(dots1x1, 1, 1, DOT_ROWS1, VECS1, QUARTERS1)
DOTS(dots1x2, 1, 2, DOT_ROWS1, VECS2, QUARTERS2)
DOTS(dots1x3, 1, 3, DOT_ROWS1, VECS3, QUARTERS3)
DOTS(dots1x4, 1, 4, DOT_ROWS1, VECS4, QUARTERS4)
DOTS(dots2x1, 2, 1, DOT_ROWS2, VECS1, QUARTERS1)
DOTS(dots2x2, 2, 2, DOT_ROWS2, VECS2, QUARTERS2)
DOTS(dots2x3, 2, 3, DOT_ROWS2, VECS3, QUARTERS3)
DOTS(dots2x4, 2, 4, DOT_ROWS2, VECS4, QUARTERS4)
DOTS(dots4x1, 4, 1, DOT_ROWS4, VECS1, QUARTERS1)
DOTS(dots4x2, 4, 2, DOT_ROWS4, VECS2, QUARTERS2)
#ifndef ISA_AVX2
#include "dots_large.h"
#endif
GLOBL dotTiles<>(SB), RODATA, $96
