// The microkernels multiply rows of a by a panel of b. Each keeps a tile of c, MR rows by NR columns, in registers:
//
//	c[i][j] = relu(start + Σ a[i*aRow + l*aStep] * b[l*bStep + j] + bias[j])    l = 0 … depth-1
//
// For distances the terms are (a[…] - b[…])². A sum is one chain of FMAs in order of l. With split-k it
// is two: the last floor(depth/2) terms are summed apart and then added. depth and rows are at least 1.
// b is read in whole vectors, but c and bias only as far as they go. The kernel tile takes a tileArgs,
// and jumps to one microkernel after another until the rows and panels are done.
//
// Needs: call.h, and from tile_*.h the registers ROWi(v), BVEC(v), DIFF(v) and FACTORi, the addresses
// Ai, and the macros SET_ROW_OFFSETS, ADD_FROM and SQUARE_STEP.
// Defines: the kernel tile, MICROKERNEL, FIVE_MICROKERNELS, VECn, VECSn, ROWSn, CLEAR_ROW and ADVANCE_ARG.

#define ATILE G1 // the first row of a in the next tile
#define CTILE G2
#define TAIL  G3 // lanes in the last vector, or 0 if it is whole
#define A     G4
#define B     G5
#define DEPTH G6
#define AROW  G7
#define ASTEP G8
#define BSTEP G9

// Outside the inner loops, A, B and DEPTH double as AT, STRIDE and FLAG, and between tiles as REST, HEIGHT and SHAPE.
#define AT     G4
#define STRIDE G5
#define FLAG   G6
#define SAVED  G6 // an address in the spill
#define REST   G4 // rows left in this panel
#define HEIGHT G5
#define SHAPE  G6

// VECi picks the i-th of four. So ROW2(VEC1) is the register that sums row 2 and vector 1, BVEC(VEC1)
// holds that vector of b, and DIFF(VEC1) is a spare. Ai is the address of row i's value of a.
#define VEC0(a, b, c, d) a
#define VEC1(a, b, c, d) b
#define VEC2(a, b, c, d) c
#define VEC3(a, b, c, d) d
#define OFFSET(v) v(0, VECTOR, 2*VECTOR, 3*VECTOR)

// ROWSn(M, VECS) is M(VECS, row, the address of its value of a, a register for that) for n rows.
#define ROWS1(M, VECS) M(VECS, ROW0, A0, FACTOR0)
#define ROWS2(M, VECS) ROWS1(M, VECS); M(VECS, ROW1, A1, FACTOR1)
#define ROWS3(M, VECS) ROWS2(M, VECS); M(VECS, ROW2, A2, FACTOR2)
#define ROWS4(M, VECS) ROWS3(M, VECS); M(VECS, ROW3, A3, FACTOR3)
#define ROWS5(M, VECS) ROWS4(M, VECS); M(VECS, ROW4, A4, FACTOR4)

// VECSn(M, LAST, row, s) is M(vector, row, s) for n vectors, with LAST in place of M for the last.
#define VECS1(M, LAST, row, s) LAST(VEC0, row, s)
#define VECS2(M, LAST, row, s) VECS1(M, M, row, s); LAST(VEC1, row, s)
#define VECS3(M, LAST, row, s) VECS2(M, M, row, s); LAST(VEC2, row, s)
#define VECS4(M, LAST, row, s) VECS3(M, M, row, s); LAST(VEC3, row, s)

// What can be done to one vector of a row.
#define GET(v, row, p)      V_LOAD(OFFSET(v), p, row(v))
#define GET_TAIL(v, row, p) V_LOAD_TAIL(TAIL, OFFSET(v), p, row(v))
#define PUT(v, row, p)      V_STORE(row(v), OFFSET(v), p)
#define PUT_TAIL(v, row, p) V_STORE_TAIL(TAIL, row(v), OFFSET(v), p)
#define JOIN(v, row, p)     ADD_FROM(OFFSET(v), p, row(v), DIFF(v))
#define FETCH(v, row, p)    PREFETCH_L2(OFFSET(v), p)
#define CLEAR(v, row, s)    V_ZERO(row(v))
#define BIAS(v, row, s)     V_ADD(BVEC(v), row(v), row(v))
#define SCALE(v, row, s)    V_MUL(s, row(v), row(v))
#define RELU(v, row, s)     V_MAX(row(v), s, row(v))
#define PRODUCT(v, row, s)  V_FMA_SCALAR(s, BVEC(v), row(v))
#define SUBTRACT(v, row, s) V_SUB(s, BVEC(v), DIFF(v))
#define SQUARE(v, row, s)   V_FMA(DIFF(v), DIFF(v), row(v))

// What can be done to a whole row.
#define CLEAR_ROW(VECS, row, a, s)    VECS(CLEAR, CLEAR, row, _)
#define BIAS_ROW(VECS, row, a, s)     VECS(BIAS, BIAS, row, _)
#define SCALE_ROW(VECS, row, a, s)    VECS(SCALE, SCALE, row, FACTOR0)
#define RELU_ROW(VECS, row, a, s)     VECS(RELU, RELU, row, FACTOR0)
#define GET_ROW(VECS, row, a, s)      VECS(GET, GET, row, CTILE); I_ADD(STRIDE, CTILE)
#define GET_TAIL_ROW(VECS, row, a, s) VECS(GET, GET_TAIL, row, CTILE); I_ADD(STRIDE, CTILE)
#define FETCH_ROW(VECS, row, a, s)    VECS(FETCH, FETCH, row, CTILE); I_ADD(STRIDE, CTILE)
#define PUT_ROW(VECS, row, a, s)      VECS(PUT, PUT, row, CTILE); I_ADD(STRIDE, CTILE)
#define PUT_TAIL_ROW(VECS, row, a, s) VECS(PUT, PUT_TAIL, row, CTILE); I_ADD(STRIDE, CTILE)
#define SPILL_ROW(VECS, row, a, s)    VECS(PUT, PUT, row, SAVED); I_ADD($(4*VECTOR), SAVED)
#define JOIN_ROW(VECS, row, a, s)     VECS(JOIN, JOIN, row, SAVED); I_ADD($(4*VECTOR), SAVED)

// The phases of a microkernel follow. Rarer cases stand apart, so that the usual one takes few jumps.

// START_SUMS clears the sums, or goes to LOAD_SUMS. Then it points A and B at the first terms.
#define START_SUMS(height, ROWS, VECS) \
	I_MOVE(tileArgs_start(ARGS), FLAG) \
	IF_NE(FLAG, $const_startZero, loadSums) \
	ROWS(CLEAR_ROW, VECS) \
started: \
	I_MOVE(ATILE, A); I_MOVE($height, FLAG); I_MUL(AROW, FLAG); I_ADD(FLAG, ATILE) \
	I_MOVE(tileArgs_b(ARGS), B)

// LOAD_SUMS starts from c, or from beta*c, and prefetches any next tile of c, whose FMAs would wait for it.
// Where c is far larger than the caches, it starts from zero and prefetches c four lines to the right.
#define LOAD_SUMS(height, ROWS, VECS) \
loadSums: \
	I_MOVE(CTILE, AT); BYTES(tileArgs_cRow, STRIDE) \
	IF_NE(FLAG, $const_startZeroUncached, load) \
	ROWS(CLEAR_ROW, VECS); I_ADD($256, CTILE) \
	JMP prefetch \
load: \
	IF_NE(TAIL, $0, loadTails) \
	ROWS(GET_ROW, VECS) \
	JMP loaded \
loadTails: \
	ROWS(GET_TAIL_ROW, VECS) \
loaded: \
	IF_NE(FLAG, $const_startScaled, scaled) \
	V_SPLAT(tileArgs_beta, ARGS, FACTOR0); ROWS(SCALE_ROW, VECS) \
scaled: \
	I_MOVE(tileArgs_rowsLeft(ARGS), FLAG) \
	IF_EQ(FLAG, $height, rewind) \
prefetch: \
	ROWS(FETCH_ROW, VECS) \
rewind: \
	I_MOVE(AT, CTILE) \
	JMP started

// ADD_TERMS is the inner loop for products. It is also the second chain of split-k.
#define ADD_TERMS(height, ROWS, VECS, PRODUCTS) \
	I_MOVE(tileArgs_term(ARGS), FLAG) \
	IF_NE(FLAG, $const_termProduct, otherTerms) \
	I_MOVE(tileArgs_depth(ARGS), DEPTH) \
products: \
	PRODUCTS(height, ROWS, VECS, 4, step, fourSteps, stepsDone) \
	I_MOVE(tileArgs_term(ARGS), FLAG) \
	IF_NE(FLAG, $const_termProduct, joinChains)

// OTHER_TERMS has the inner loop for distances, and the first chain of split-k, which waits in the spill.
#define OTHER_TERMS(height, ROWS, VECS, PRODUCTS) \
otherTerms: \
	IF_EQ(FLAG, $const_termSplitK, firstChain) \
	I_MOVE(tileArgs_depth(ARGS), DEPTH) \
square: \
	SQUARE_STEP(ROWS, VECS) \
	COUNT_DOWN(DEPTH, square) \
	JMP summed \
firstChain: \
	I_MOVE(tileArgs_depth(ARGS), DEPTH); I_ADD($1, DEPTH); I_SHR(1, DEPTH) \
	PRODUCTS(height, ROWS, VECS, 8, firstStep, firstFourSteps, firstStepsDone) \
	I_MOVE(tileArgs_spill(ARGS), SAVED); ROWS(SPILL_ROW, VECS); ROWS(CLEAR_ROW, VECS) \
	I_MOVE(tileArgs_depth(ARGS), DEPTH); I_SHR(1, DEPTH) \
	JMP products \
joinChains: \
	I_MOVE(tileArgs_spill(ARGS), SAVED); ROWS(JOIN_ROW, VECS) \
	JMP summed

// BIAS_AND_RELU finishes the sums. The bias comes last, or a large one would round the small terms away.
#define BIAS_AND_RELU(ROWS, VECS) \
summed: \
	I_MOVE(tileArgs_bias(ARGS), AT) \
	IF_EQ(AT, $0, activate) \
	IF_EQ(TAIL, $0, wholeBias) \
	VECS(GET, GET_TAIL, BVEC, AT) \
	JMP addBias \
wholeBias: \
	VECS(GET, GET, BVEC, AT) \
addBias: \
	ROWS(BIAS_ROW, VECS) \
activate: \
	I_MOVE(tileArgs_relu(ARGS), FLAG) \
	IF_EQ(FLAG, $0, store) \
	V_ZERO(FACTOR0); ROWS(RELU_ROW, VECS)

// STORE_SUMS writes the tile. The microkernel repeats while 2×height rows remain; then nextTile chooses.
#define STORE_SUMS(height, ROWS, VECS) \
store: \
	BYTES(tileArgs_cRow, STRIDE) \
	IF_NE(TAIL, $0, storeTails) \
	ROWS(PUT_ROW, VECS); REPEAT_OR_LEAVE(height) \
storeTails: \
	ROWS(PUT_TAIL_ROW, VECS); REPEAT_OR_LEAVE(height)
#define REPEAT_OR_LEAVE(height) \
	I_MOVE(tileArgs_rowsLeft(ARGS), REST); I_SUB($height, REST); I_MOVE(REST, tileArgs_rowsLeft(ARGS)) \
	IF_GE(REST, $(2*height), again) \
	JMP nextTile<>(SB)

// MICROKERNEL defines the one for height rows by width vectors. They must come in the order of their
// table, by width and then height. PRODUCTS(height, ROWS, VECS, a scale for prefetching, three labels)
// adds DEPTH products to each sum, and moves A and B on.
#define MICROKERNEL(name, height, width, ROWS, VECS, PRODUCTS) \
DATA microkernels<>+(((width-1)*16+height)*8)(SB)/8, $name<>(SB) \
KERNEL(name) \
again: \
	START_SUMS(height, ROWS, VECS) \
	ADD_TERMS(height, ROWS, VECS, PRODUCTS) \
	BIAS_AND_RELU(ROWS, VECS) \
	STORE_SUMS(height, ROWS, VECS) \
	LOAD_SUMS(height, ROWS, VECS) \
	OTHER_TERMS(height, ROWS, VECS, PRODUCTS)

#define FIVE_MICROKERNELS(width, VECS, a, b, c, d, e) \
	MICROKERNEL(a, 1, width, ROWS1, VECS, PLAIN_PRODUCTS); MICROKERNEL(b, 2, width, ROWS2, VECS, PLAIN_PRODUCTS) \
	MICROKERNEL(c, 3, width, ROWS3, VECS, PLAIN_PRODUCTS); MICROKERNEL(d, 4, width, ROWS4, VECS, PLAIN_PRODUCTS) \
	MICROKERNEL(e, 5, width, ROWS5, VECS, PLAIN_PRODUCTS)

GLOBL microkernels<>(SB), RODATA, $(4*16*8)

// ADVANCE_ARG moves an address in the arguments on by a count of floats there, and leaves it in d.
#define ADVANCE_ARG(field, floats, d, t) I_MOVE(floats(ARGS), t); I_MOVE(field(ARGS), d); I_INDEX4(d, t, d); I_MOVE(d, field(ARGS))

// START_PANEL sets up a panel, when TAIL holds the columns that are left. Only the last can be narrower.
#define START_PANEL \
	I_MOVE(tileArgs_width(ARGS), SHAPE) \
	IF_LT(TAIL, SHAPE, narrower) \
	I_MOVE(SHAPE, TAIL) \
	JMP measured \
narrower: \
	BYTES(tileArgs_lastStep, BSTEP) \
measured: \
	I_MOVE(TAIL, SHAPE); I_SUB($1, SHAPE); I_SHR(LOG_LANES, SHAPE); I_SHL(4, SHAPE); I_MOVE(SHAPE, tileArgs_shape(ARGS)) \
	I_AND($(LANES-1), TAIL); V_SET_TAIL(TAIL, HEIGHT) \
	I_MOVE(tileArgs_a(ARGS), ATILE); I_MOVE(tileArgs_rows(ARGS), REST); I_MOVE(REST, tileArgs_rowsLeft(ARGS))

// START_TILE jumps to the microkernel that tileHeights gives for REST rows. SHAPE is 16*(width-1).
#define START_TILE \
	IF_LT(REST, $16, 2(PC)); I_MOVE($16, REST) \
	I_ADD(SHAPE, REST); I_ADDRESS(BY_ISA(·tileHeightsAVX2, ·tileHeightsAVX512, ·tileHeightsNEON), HEIGHT) \
	I_INDEX4(HEIGHT, REST, HEIGHT); I_LOAD32(-4, HEIGHT, HEIGHT) \
	I_ADD(HEIGHT, SHAPE) \
	JUMP_VIA(microkernels<>, SHAPE, REST)

KERNEL(tile)
	I_MOVE(SPILL, tileArgs_spill(ARGS))
	BYTES(tileArgs_aRow, AROW); BYTES(tileArgs_aStep, ASTEP); BYTES(tileArgs_bStep, BSTEP); SET_ROW_OFFSETS
	I_MOVE(tileArgs_c(ARGS), CTILE); I_MOVE(tileArgs_cols(ARGS), TAIL)
	START_PANEL
	START_TILE

KERNEL(nextTile)
	IF_EQ(REST, $0, nextPanel)
	I_MOVE(tileArgs_shape(ARGS), SHAPE)
	START_TILE
nextPanel:
	I_MOVE(tileArgs_cols(ARGS), TAIL); I_MOVE(tileArgs_width(ARGS), SHAPE); I_SUB(SHAPE, TAIL)
	IF_GE(TAIL, $1, advance)
	RET
advance:
	I_MOVE(TAIL, tileArgs_cols(ARGS))
	ADVANCE_ARG(tileArgs_c, tileArgs_width, CTILE, SHAPE)
	ADVANCE_ARG(tileArgs_b, tileArgs_bPanel, REST, SHAPE)
	I_MOVE(tileArgs_bias(ARGS), REST)
	IF_EQ(REST, $0, advanced)
	ADVANCE_ARG(tileArgs_bias, tileArgs_width, REST, SHAPE)
advanced:
	START_PANEL
	START_TILE
