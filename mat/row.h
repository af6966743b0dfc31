// The row kernel multiplies one row by up to ROW_WIDTHS groups of 16 columns:
//
//	c[16g+j] = first[16g+j] + Σ a[l] * b[l*bStep + g*bGroup + j]
//
// in the tile kernel's order. On AVX-512 bGroup is always 16, and groups 4 to 7
// are at far, with steps of farStep. depth is at least 1. b and first hold whole
// groups, and c only cols values.
//
// With walkNonzero it takes only the steps that nonzeros.h has marked in WORDS.
//
// With walkHalves it runs the two chains of termHalves side by side, on half as
// many groups, and depth is at least 2.
//
// If more is not 0, so many further rows follow.
//
// The groups hold the sums, and Q8 is a[l]. row_*.h define TAKEn, which takes n
// groups of b at ROW_AT into them, and HALVESn.

#define ROW_A    G1
#define ROW_B    G2
#define ROW_LEFT G3 // values of a to go
#define BITS     G4
#define INDEX    G5
#define ROW_AT   G6
#define ROW_STEP G7
#define GROUP    G8
#define WORDS    G9
#define ROW_C    G10
#define COLS     G11
#define LATE_A   G4
#define LATE_B   G5
#define COUNT    G9

// SUMSn(M) is M(the group's byte offset, the register's within it, register) for n groups.
#define SUMS0(M)
#define SUMS1(M) GROUP0(M, 0)
#define SUMS2(M) SUMS1(M); GROUP1(M, 64)
#define SUMS3(M) SUMS2(M); GROUP2(M, 128)
#define SUMS4(M) SUMS3(M); GROUP3(M, 192)

#define ROW_GET(group, off, sum)     V_LOAD(group+off, ROW_AT, sum)
#define ROW_PUT(group, off, sum)     V_STORE(sum, group+off, ROW_C)
#define ROW_CLEAR(group, off, sum)   V_ZERO(sum)
#define ROW_RECTIFY(group, off, sum) V_MAX(sum, Q8, sum)
#define PUT_UNTIL_TAIL(label, off, sum) \
	V_MOVE(sum, Q8); IF_LT(COLS, $LANES, label) \
	V_STORE(sum, 0, ROW_C); I_ADD($VECTOR, ROW_C); I_SUB($LANES, COLS)

#define NEXT_FACTOR(a) V_LOAD_SCALAR((a), Q8); I_ADD($4, a)
#define ROW_STEP_BY(TAKE) NEXT_FACTOR(ROW_A); I_MOVE(ROW_B, ROW_AT); I_ADD(ROW_STEP, ROW_B); TAKE
#define SKIP_WORD(step, b) I_MOVE(step, INDEX); I_SHL(6, INDEX); I_ADD(INDEX, b)

#define NEXT_ROW I_MOVE(rowArgs_more(ARGS), BITS); IF_EQ(BITS, $0, 2(PC)); JMP nextRow<>(SB); RET

#define HALVES(TAKE, LATE, CLEAR_LATE_SUMS, JOIN_LATE) \
	CLEAR_LATE_SUMS \
	I_MOVE(ROW_LEFT, COUNT); I_SHR(1, COUNT); I_SUB(COUNT, ROW_LEFT) \
	I_INDEX4(ROW_A, ROW_LEFT, LATE_A) \
	I_MOVE(ROW_LEFT, LATE_B); I_MUL(ROW_STEP, LATE_B); I_ADD(ROW_B, LATE_B) \
	I_SUB(COUNT, ROW_LEFT) \
bothHalves: \
	ROW_STEP_BY(TAKE) \
	NEXT_FACTOR(LATE_A); LATE(LATE_B); I_ADD(ROW_STEP, LATE_B) \
	COUNT_DOWN(COUNT, bothHalves) \
	IF_EQ(ROW_LEFT, $0, join) \
	ROW_STEP_BY(TAKE) \
join: \
	JOIN_LATE \
	JMP summed

// TAKE_NEXT and TAKE_INDEXED are both TAKEn, unless there is a far panel, which SKIP_FAR moves a word on.
#define ROW_KERNEL(name, count, SUMS, WHOLE_SUMS, LAST_GROUP, IN_HALVES, TAKE_NEXT, TAKE_INDEXED, SKIP_FAR) \
DATA rows<>+(count*8)(SB)/8, $name<>(SB) \
TEXT name<>(SB), NOSPLIT, $0 \
	SUMS(ROW_GET) \
	I_MOVE(rowArgs_walk(ARGS), BITS) \
	IF_EQ(BITS, $const_walkNonzero, word) \
	IF_EQ(BITS, $const_walkAll, everyStep) \
	IN_HALVES \
word: \
	I_MOVE((WORDS), BITS); I_ADD($8, WORDS) \
	IF_EQ(BITS, $0, nextWord) \
	IF_NE(BITS, $-1, nonzeroStep) \
	I_MOVE($64, BITS) \
denseStep: \
	ROW_STEP_BY(TAKE_NEXT) \
	COUNT_DOWN(BITS, denseStep) \
	JMP wordTaken \
nonzeroStep: \
	I_POP_BIT(BITS, INDEX) \
	V_LOAD_SCALAR_AT(ROW_A, INDEX, Q8) \
	I_MOVE(INDEX, ROW_AT); I_MUL(ROW_STEP, ROW_AT); I_ADD(ROW_B, ROW_AT) \
	TAKE_INDEXED \
	IF_NE(BITS, $0, nonzeroStep) \
nextWord: \
	SKIP_WORD(ROW_STEP, ROW_B); SKIP_FAR \
	I_ADD($256, ROW_A) \
wordTaken: \
	I_SUB($64, ROW_LEFT) \
	IF_GE(ROW_LEFT, $1, word) \
	JMP summed \
everyStep: \
	ROW_STEP_BY(TAKE_NEXT) \
	COUNT_DOWN(ROW_LEFT, everyStep) \
summed: \
	I_MOVE(rowArgs_relu(ARGS), BITS) \
	IF_EQ(BITS, $0, store) \
	V_ZERO(Q8) \
	SUMS(ROW_RECTIFY) \
store: \
	IF_NE(COLS, $(16*count), partial) \
	SUMS(ROW_PUT) \
	NEXT_ROW \
partial: \
	WHOLE_SUMS(ROW_PUT) \
	I_ADD($(64*count-64), ROW_C) \
	I_SUB($(16*count-16), COLS) \
	LAST_GROUP(PUT_UNTIL_TAIL, tail) \
tail: \
	IF_EQ(COLS, $0, done) \
	V_SET_TAIL(COLS, INDEX) \
	V_STORE_TAIL(COLS, Q8, 0, ROW_C) \
done: \
	NEXT_ROW

// nextRow also prefetches the steps of a block of rows that is to come.
#define FETCH_WORD(off) PREFETCH_L2(off, INDEX); PREFETCH_L2(off+64, INDEX); PREFETCH_L2(off+128, INDEX); PREFETCH_L2(off+192, INDEX)
TEXT nextRow<>(SB), NOSPLIT, $0
	I_SUB($1, BITS)
	I_MOVE(BITS, rowArgs_more(ARGS))
	ADVANCE_ARG(rowArgs_c, rowArgs_cRow, ROW_C, INDEX)
	ADVANCE_ARG(rowArgs_a, rowArgs_aRow, ROW_A, INDEX)
	ADVANCE_ARG(rowArgs_first, rowArgs_firstRow, ROW_AT, INDEX)
	I_MOVE(rowArgs_ahead(ARGS), INDEX)
	I_INDEX4(ROW_A, INDEX, INDEX)
	FETCH_WORD(0)
#ifndef ISA_AVX512
	FETCH_WORD(256)
#endif
	I_MOVE(rowArgs_cols(ARGS), COLS)
	JMP startRow<>(SB)

KERNEL(row)
	I_MOVE(P0, ROW_C)
	I_MOVE(P1, ROW_A)
	I_MOVE(P2, WORDS)
	I_MOVE(LEFT, COLS)
	I_MOVE(rowArgs_first(ARGS), ROW_AT)
	JMP startRow<>(SB)

TEXT startRow<>(SB), NOSPLIT, $0
	I_MOVE(rowArgs_b(ARGS), ROW_B)
	I_MOVE(rowArgs_depth(ARGS), ROW_LEFT)
	BYTES(rowArgs_bStep, ROW_STEP)
	LOAD_STRIDES
	I_MOVE(COLS, BITS)
	I_ADD($15, BITS)
	I_SHR(4, BITS)
	JUMP_VIA(rows<>, BITS, INDEX)

ROW_KERNEL(row16, 1, SUMS1, SUMS0, GROUP0, HALVES1, TAKE1, TAKE1, NOP)
ROW_KERNEL(row32, 2, SUMS2, SUMS1, GROUP1, HALVES2, TAKE2, TAKE2, NOP)
ROW_KERNEL(row48, 3, SUMS3, SUMS2, GROUP2, HALVES3, TAKE3, TAKE3, NOP)
ROW_KERNEL(row64, 4, SUMS4, SUMS3, GROUP3, HALVES4, TAKE4, TAKE4, NOP)
GLOBL rows<>(SB), RODATA, $(8+8*ROW_WIDTHS)
