// The row kernels multiply one row x by a few groups of 16 columns:
//
//	dst[j] = relu(start[j] + Σ x[l] * b[l][j] + bias[j])    l = 0 … depth-1, j = 0 … n-1
//
// They add in the microkernel's order, so a row has the same bits alone as in a batch. depth is at
// least 1. b, start and bias hold whole groups. The arguments are a rowArgs, which is only read.
//
// Needs: call.h, ADD_FROM of tile_*.h, and from row_groups.h or row_avx512.h LOAD_PANELS, the SPLIT_ macros
// and FMA_GROUPSn(at, p), which takes the row of b that lies at bytes past p.
// Defines: the kernels for one to four groups, eachRow, SUMSn, DENSE_ROW and SPARSE_ROW.

#define ROW_C     P0
#define ROW_X     P1
#define MASKS     P2   // for the sparse kernels, what nonzeros.h made of x
#define COLS      LEFT // values to store
#define ROW_B     G4   // the next row of b
#define ROW_STEP  G6   // bytes between rows of b
#define ROW_AT    G7   // an address in use
#define ROW_DEPTH G8   // values of x to go
#define BITS      G9
#define INDEX     G10
#define ROW_SCALAR Q8  // x[l]

// SUMSn(M) is M(the group's byte offset, the register's within it, register) for the sums of n groups.
#define SUMS0(M)
#define SUMS1(M) GROUP0(M, 0)
#define SUMS2(M) SUMS1(M); GROUP1(M, 64)
#define SUMS3(M) SUMS2(M); GROUP2(M, 128)
#define SUMS4(M) SUMS3(M); GROUP3(M, 192)

#define ROW_LOAD(group, off, sum)  V_LOAD(group+off, ROW_AT, sum)
#define ROW_CLEAR(group, off, sum) V_ZERO(sum)
#define ROW_BIAS(group, off, sum)  ADD_FROM(group+off, ROW_AT, sum, Q9)
#define ROW_RELU(group, off, sum)  V_MAX(sum, Q8, sum)
#define ROW_STORE(group, off, sum) V_STORE(sum, group+off, ROW_C)
#define STORE_UNLESS_TAIL(label, off, sum) \
	V_MOVE(sum, Q8); IF_LT(COLS, $LANES, label) \
	V_STORE(sum, 0, ROW_C); I_ADD($VECTOR, ROW_C); I_SUB($LANES, COLS)

#define START_ROW(SUMS) \
	I_MOVE(rowArgs_b(ARGS), ROW_B); BYTES(rowArgs_bStep, ROW_STEP); I_MOVE(rowArgs_depth(ARGS), ROW_DEPTH); LOAD_PANELS \
	I_MOVE(rowArgs_start(ARGS), ROW_AT); SUMS(ROW_LOAD)

// DENSE_LOOP takes the next count values of x with their rows of weights.
// count runs up to 0 as the index, and NEON moves it early, where an in-order core has a slot to spare.
#define DENSE_LOOP(count, label, FMA, PANEL2) \
	I_INDEX4(ROW_X, count, ROW_X); BY_ISA(NEGQ count, NEGQ count, NEGATE(count)) \
label: \
	V_LOAD_SCALAR_AT(ROW_X, count, ROW_SCALAR); BY_ISA(NOP, NOP, COUNT_UP(count)) \
	FMA(0, ROW_B); I_ADD(ROW_STEP, ROW_B); PANEL2 \
	BY_ISA(INCQ count; JNE, INCQ count; JNE, BNE) label
#define NEGATE(count)   NEG count, count
#define COUNT_UP(count) ADDS $1, count

// FINISH_ROW adds the bias, applies ReLU and stores COLS values. Only the last group may be partial.
#define FINISH_ROW(groups, SUMS, ALL_BUT_LAST, LAST_GROUP) \
	I_MOVE(rowArgs_bias(ARGS), ROW_AT) \
	IF_EQ(ROW_AT, $0, activate) \
	SUMS(ROW_BIAS) \
activate: \
	I_MOVE(rowArgs_relu(ARGS), BITS) \
	IF_EQ(BITS, $0, store) \
	V_ZERO(Q8); SUMS(ROW_RELU) \
store: \
	ALL_BUT_LAST(ROW_STORE) \
	IF_NE(COLS, $(16*groups), partial) \
	LAST_GROUP(ROW_STORE, 64*groups-64) \
	RET \
partial: \
	I_ADD($(64*groups-64), ROW_C); I_SUB($(16*groups-16), COLS) \
	LAST_GROUP(STORE_UNLESS_TAIL, tail) \
tail: \
	IF_EQ(COLS, $0, done) \
	V_SET_TAIL(COLS, INDEX); V_STORE_TAIL(COLS, Q8, 0, ROW_C) \
done: \
	RET

// A dense kernel takes every value of x. PANEL2 is the same step on a second panel, if AVX-512 has one.
#define DENSE_ROW(name, SUMS, FMA, PANEL2, FINISH) \
KERNEL(name) \
	START_ROW(SUMS) \
	DENSE_LOOP(ROW_DEPTH, step, FMA, PANEL2) \
	FINISH

// A sparse kernel takes the values whose bits are set in MASKS, a word of 64 at a time. PANEL2_AT_INDEX
// is PANEL2 for row INDEX of those 64, and SKIP_PANEL2 moves past them.
#define SKIP_64_ROWS(step, b) I_MOVE(step, INDEX); I_SHL(6, INDEX); I_ADD(INDEX, b)
#define SPARSE_ROW(name, SUMS, FMA, PANEL2, PANEL2_AT_INDEX, SKIP_PANEL2, FINISH) \
KERNEL(name) \
	START_ROW(SUMS) \
word: \
	I_MOVE((MASKS), BITS); I_ADD($8, MASKS) \
	IF_EQ(BITS, $0, skipWord) \
	IF_NE(BITS, $-1, nonzeroStep) \
	I_MOVE($64, BITS) \
	DENSE_LOOP(BITS, denseStep, FMA, PANEL2) \
	JMP wordDone \
nonzeroStep: \
	I_POP_BIT(BITS, INDEX) \
	V_LOAD_SCALAR_AT(ROW_X, INDEX, ROW_SCALAR) \
	I_MOVE(INDEX, ROW_AT); I_MUL(ROW_STEP, ROW_AT); I_ADD(ROW_B, ROW_AT) \
	FMA(0, ROW_AT); PANEL2_AT_INDEX \
	IF_NE(BITS, $0, nonzeroStep) \
skipWord: \
	SKIP_64_ROWS(ROW_STEP, ROW_B); SKIP_PANEL2; I_ADD($256, ROW_X) \
wordDone: \
	I_SUB($64, ROW_DEPTH) \
	IF_GE(ROW_DEPTH, $1, word) \
	FINISH

// Split-k has these registers in place of the sparse kernels'.
#define SECOND_X BITS
#define SECOND_B INDEX
#define PAIRS    MASKS // steps to go in both chains

// Its b is packed, so the rows are a fixed distance apart.
#define ROW_BYTES(groups) BY_ISA(64, (64*groups), 64)
#define SKIP_STEPS(n, groups, x, b) I_ADD($(4*n), x); I_ADD($(n*ROW_BYTES(groups)), b)
#define ONE_STEP(groups, x, b, FMA) V_LOAD_SCALAR((x), ROW_SCALAR); FMA(0, b); SKIP_STEPS(1, groups, x, b)

// Loads are the limit, so on x86 one load brings four values of x, and a shuffle spreads each in turn.
#define SHUFFLE_LANE(lane, x, four) VPERMILPS $(0x55*lane), four, ROW_SCALAR
#define RELOAD_LANE(lane, x, four)  V_LOAD_SCALAR((4*lane)(x), ROW_SCALAR)
#define TAKE_LANE                   BY_ISA(SHUFFLE_LANE, SHUFFLE_LANE, RELOAD_LANE)
#define BOTH_CHAINS(lane, groups, FMA, SECOND_FMA) \
	TAKE_LANE(lane, ROW_X, Q10); FMA(lane*ROW_BYTES(groups), ROW_B) \
	TAKE_LANE(lane, SECOND_X, Q11); SECOND_FMA(lane*ROW_BYTES(groups), SECOND_B)

// A split-k kernel runs two chains side by side: the second over the last floor(depth/2) values, in the
// registers that the first leaves free. depth is at least 8, and there is no start.
#define SPLIT_K_ROW(name, groups, SUMS, FMA, SECOND_SUMS, SECOND_FMA, JOIN, FINISH) \
KERNEL(name) \
	I_MOVE(rowArgs_b(ARGS), ROW_B); I_MOVE(rowArgs_depth(ARGS), ROW_DEPTH); BY_ISA(LOAD_PANELS, NOP, LOAD_PANELS) \
	SUMS(ROW_CLEAR); SECOND_SUMS(ROW_CLEAR) \
	I_MOVE(ROW_DEPTH, PAIRS); I_SHR(1, PAIRS); I_SUB(PAIRS, ROW_DEPTH) \
	I_INDEX4(ROW_X, ROW_DEPTH, SECOND_X) \
	I_MOVE($ROW_BYTES(groups), SECOND_B); I_MUL(ROW_DEPTH, SECOND_B); I_ADD(ROW_B, SECOND_B) \
	I_SUB(PAIRS, ROW_DEPTH) \
fourSteps: \
	V_LOAD_QUARTER(0, ROW_X, Q10); V_LOAD_QUARTER(0, SECOND_X, Q11) \
	BOTH_CHAINS(0, groups, FMA, SECOND_FMA); BOTH_CHAINS(1, groups, FMA, SECOND_FMA) \
	BOTH_CHAINS(2, groups, FMA, SECOND_FMA); BOTH_CHAINS(3, groups, FMA, SECOND_FMA) \
	SKIP_STEPS(4, groups, ROW_X, ROW_B); SKIP_STEPS(4, groups, SECOND_X, SECOND_B) \
	I_SUB($4, PAIRS) \
	IF_GE(PAIRS, $4, fourSteps) \
	IF_EQ(PAIRS, $0, odd) \
step: \
	ONE_STEP(groups, ROW_X, ROW_B, FMA); ONE_STEP(groups, SECOND_X, SECOND_B, SECOND_FMA) \
	COUNT_DOWN(PAIRS, step) \
odd: \
	IF_EQ(ROW_DEPTH, $0, join) \
	V_LOAD_SCALAR((ROW_X), ROW_SCALAR); FMA(0, ROW_B) \
join: \
	JOIN \
	FINISH

#define FINISH1 FINISH_ROW(1, SUMS1, SUMS0, GROUP0)
#define FINISH2 FINISH_ROW(2, SUMS2, SUMS1, GROUP1)
#define FINISH3 FINISH_ROW(3, SUMS3, SUMS2, GROUP2)
#define FINISH4 FINISH_ROW(4, SUMS4, SUMS3, GROUP3)

DENSE_ROW(row16, SUMS1, FMA_GROUPS1, NOP, FINISH1)
DENSE_ROW(row32, SUMS2, FMA_GROUPS2, NOP, FINISH2)
DENSE_ROW(row48, SUMS3, FMA_GROUPS3, NOP, FINISH3)
DENSE_ROW(row64, SUMS4, FMA_GROUPS4, NOP, FINISH4)
SPARSE_ROW(sparseRow16, SUMS1, FMA_GROUPS1, NOP, NOP, NOP, FINISH1)
SPARSE_ROW(sparseRow32, SUMS2, FMA_GROUPS2, NOP, NOP, NOP, FINISH2)
SPARSE_ROW(sparseRow48, SUMS3, FMA_GROUPS3, NOP, NOP, NOP, FINISH3)
SPARSE_ROW(sparseRow64, SUMS4, FMA_GROUPS4, NOP, NOP, NOP, FINISH4)
SPLIT_K_ROW(splitRow16, 1, SUMS1, FMA_GROUPS1, SPLIT_SUMS1, SPLIT_FMA1, SPLIT_JOIN1, FINISH1)
SPLIT_K_ROW(splitRow32, 2, SUMS2, FMA_GROUPS2, SPLIT_SUMS2, SPLIT_FMA2, SPLIT_JOIN2, FINISH2)

// eachRow calls a sparse kernel on the rows of an eachRowArgs, which it overwrites. Each call leaves
// MASKS at the next row's. It prefetches the same part of x in the block of rows that is to come.
#define PREFETCH_64(off) PREFETCH_L2(off, INDEX); PREFETCH_L2(off+64, INDEX); PREFETCH_L2(off+128, INDEX); PREFETCH_L2(off+192, INDEX)
KERNEL(eachRow)
	JMP call
next:
	I_MOVE(BITS, eachRowArgs_rows(ARGS))
	ADVANCE_ARG(eachRowArgs_c, eachRowArgs_cRow, ROW_C, INDEX)
	ADVANCE_ARG(eachRowArgs_x, eachRowArgs_xRow, ROW_X, INDEX)
	ADVANCE_ARG(rowArgs_start, eachRowArgs_startRow, ROW_AT, INDEX)
	I_MOVE(eachRowArgs_ahead(ARGS), INDEX)
	I_INDEX4(ROW_X, INDEX, INDEX)
	PREFETCH_64(0)
#ifndef ISA_AVX512
	PREFETCH_64(256)
#endif
call:
	I_MOVE(eachRowArgs_cols(ARGS), COLS)
	I_MOVE(eachRowArgs_kernel(ARGS), INDEX)
	CALL BY_ISA(INDEX, INDEX, (INDEX))
	I_MOVE(eachRowArgs_rows(ARGS), BITS)
	COUNT_DOWN(BITS, next)
	RET
