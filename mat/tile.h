// The tile kernel multiplies any number of rows by one panel of columns:
//
//	c[i][j] = start + Σ a[i*aRow + l*aStep] * b[l*bStep + j]    l = 0 … depth-1
//
// or, for distances, start + Σ (a[…] - b[…])². Each sum is one chain in order
// of l or, for termHalves, two: the later floor(depth/2) steps start from zero
// and are added at the end. depth and rows are at least 1. The panel is 1 to 4
// vectors wide (2 on AVX2), of which the last may be a tail. More panels of the
// same width may follow, each bPanel further on in b.
//
// Rows are taken a tile at a time, and each shape of tile is its own function.
// The registers, and the order of a step's instructions, are in tile_*.h.

#define ATILE G1 // first row of a in the next tile
#define CTILE G2
#define TAIL  G3 // lanes in the last vector, or 0 if it is whole
#define A     G4
#define B     G5
#define DEPTH G6
#define AROW  G7
#define ASTEP G8
#define BSTEP G9

// While sums are loaded and stored, A, B and DEPTH serve as these.
#define AT     G4
#define STRIDE G5
#define FLAG   G6

// ROWi(v) is the sum of row i and vector v, BVEC(v) that vector of b, and DIFF(v)
// a spare. Ai is the address of row i's factor, and FACTORi the register for it.
#define VEC0(a, b, c, d) a
#define VEC1(a, b, c, d) b
#define VEC2(a, b, c, d) c
#define VEC3(a, b, c, d) d
#define OFFSET(v) v(0, VECTOR, 2*VECTOR, 3*VECTOR)

// ROWSn(M, VECS) is M(VECS, row, its factor's address, a register for it) for n rows.
#define ROWS1(M, VECS) M(VECS, ROW0, A0, FACTOR0)
#define ROWS2(M, VECS) ROWS1(M, VECS); M(VECS, ROW1, A1, FACTOR1)
#define ROWS3(M, VECS) ROWS2(M, VECS); M(VECS, ROW2, A2, FACTOR2)
#define ROWS4(M, VECS) ROWS3(M, VECS); M(VECS, ROW3, A3, FACTOR3)
#define ROWS5(M, VECS) ROWS4(M, VECS); M(VECS, ROW4, A4, FACTOR4)
#define ROWS6(M, VECS) ROWS5(M, VECS); M(VECS, ROW5, A5, FACTOR5)
#define ROWS7(M, VECS) ROWS6(M, VECS); M(VECS, ROW6, A6, FACTOR6)
#define ROWS8(M, VECS) ROWS7(M, VECS); M(VECS, ROW7, A7, FACTOR7)

// VECSn(M, LAST, row, s) is M(vector, row, s) for n vectors, with LAST for the last.
#define VECS1(M, LAST, row, s) LAST(VEC0, row, s)
#define VECS2(M, LAST, row, s) VECS1(M, M, row, s); LAST(VEC1, row, s)
#define VECS3(M, LAST, row, s) VECS2(M, M, row, s); LAST(VEC2, row, s)
#define VECS4(M, LAST, row, s) VECS3(M, M, row, s); LAST(VEC3, row, s)

#define GET(v, row, p)      V_LOAD(OFFSET(v), p, row(v))
#define GET_TAIL(v, row, p) V_LOAD_TAIL(TAIL, OFFSET(v), p, row(v))
#define PUT(v, row, p)      V_STORE(row(v), OFFSET(v), p)
#define PUT_TAIL(v, row, p) V_STORE_TAIL(TAIL, row(v), OFFSET(v), p)
#define SAVE(v, row, p)    PUT(v, row, p); V_ZERO(row(v))
#define JOIN(v, row, p)     V_LOAD(OFFSET(v), p, DIFF(v)); V_ADD(DIFF(v), row(v), row(v))
#define LAST_SAVE(v, row, p) SAVE(v, row, p); I_ADD($(OFFSET(v)+VECTOR), p)
#define LAST_JOIN(v, row, p)  JOIN(v, row, p); I_ADD($(OFFSET(v)+VECTOR), p)
#define CLEAR(v, row, s)    V_ZERO(row(v))
#define BIAS(v, row, s)     V_ADD(BVEC(v), row(v), row(v))
#define SCALE(v, row, s)    V_MUL(s, row(v), row(v))
#define RECTIFY(v, row, s)  V_MAX(row(v), s, row(v))
#define PRODUCT(v, row, s)  V_FMA_SCALAR(s, BVEC(v), row(v))
#define SUBTRACT(v, row, s) V_SUB(s, BVEC(v), DIFF(v))
#define SQUARE(v, row, s)   V_FMA(DIFF(v), DIFF(v), row(v))

#define CLEAR_ROW(VECS, row, a, s)    VECS(CLEAR, CLEAR, row, _)
#define BIAS_ROW(VECS, row, a, s)     VECS(BIAS, BIAS, row, _)
#define SCALE_ROW(VECS, row, a, s)    VECS(SCALE, SCALE, row, FACTOR0)
#define RECTIFY_ROW(VECS, row, a, s)  VECS(RECTIFY, RECTIFY, row, FACTOR0)
#define GET_ROW(VECS, row, a, s)      VECS(GET, GET, row, CTILE); I_ADD(STRIDE, CTILE)
#define GET_TAIL_ROW(VECS, row, a, s) VECS(GET, GET_TAIL, row, CTILE); I_ADD(STRIDE, CTILE)
#define PUT_ROW(VECS, row, a, s)      VECS(PUT, PUT, row, CTILE); I_ADD(STRIDE, CTILE)
#define PUT_TAIL_ROW(VECS, row, a, s) VECS(PUT, PUT_TAIL, row, CTILE); I_ADD(STRIDE, CTILE)
#define SAVE_ROW(VECS, row, a, s)    VECS(SAVE, LAST_SAVE, row, FLAG)
#define JOIN_ROW(VECS, row, a, s)     VECS(JOIN, LAST_JOIN, row, FLAG)

// ADVANCE_ARG moves an address in the arguments on by a count of floats there, and leaves it in d.
#define ADVANCE_ARG(field, floats, d, t) I_MOVE(floats(ARGS), t); I_MOVE(field(ARGS), d); I_INDEX4(d, t, d); I_MOVE(d, field(ARGS))

// STEPS is the inner loop. STEP loads a row of b, takes it into every sum, and moves A and B on.
#define STEPS(label, STEP, ROWS, VECS, GET_LAST) \
label: \
	STEP(ROWS, VECS, GET_LAST) \
	COUNT_DOWN(DEPTH, label)

// While two more tiles of this height fit, the next is one.
#define NEXT_TILE(height) \
	I_MOVE(tileArgs_rows(ARGS), FLAG) \
	IF_LT(FLAG, $(2*height), 4(PC)) \
	I_SUB($height, FLAG); I_MOVE(FLAG, tileArgs_rows(ARGS)); JMP again \
	JMP nextTile<>(SB)

#define HALF_A_TILE(height) I_MOVE($height, FLAG); I_MUL(AROW, FLAG); I_SHR(1, FLAG)

#define TILE(name, height, width, ROWS, VECS, PRODUCTS_OF) \
DATA tiles<>+(((width-1)*16+height-1)*8)(SB)/8, $name<>(SB) \
TEXT name<>(SB), NOSPLIT, $0 \
again: \
	I_MOVE(tileArgs_start(ARGS), FLAG) \
	IF_GE(FLAG, $const_startDst, load) \
	ROWS(CLEAR_ROW, VECS) \
started: \
	I_MOVE(ATILE, A); I_MOVE($height, FLAG); I_MUL(AROW, FLAG); I_ADD(FLAG, ATILE) \
	I_MOVE(tileArgs_term(ARGS), B) \
	I_MOVE(tileArgs_depth(ARGS), DEPTH) \
	IF_NE(B, $const_termProduct, otherTerms) \
firstProducts: \
	I_MOVE(tileArgs_b(ARGS), B) \
products: \
	PRODUCTS_OF(height, ROWS, VECS) \
	I_MOVE(tileArgs_later(ARGS), DEPTH) \
	IF_NE(DEPTH, $0, halfDone) \
summed: \
	I_MOVE(tileArgs_bias(ARGS), AT) \
	IF_EQ(AT, $0, activate) \
	IF_NE(TAIL, $0, biasTail) \
	VECS(GET, GET, BVEC, AT) \
addBias: \
	ROWS(BIAS_ROW, VECS) \
activate: \
	I_MOVE(tileArgs_relu(ARGS), FLAG) \
	IF_EQ(FLAG, $0, store) \
	V_ZERO(FACTOR0) \
	ROWS(RECTIFY_ROW, VECS) \
store: \
	BYTES(tileArgs_cRow, STRIDE) \
	IF_NE(TAIL, $0, storeTails) \
	ROWS(PUT_ROW, VECS) \
	NEXT_TILE(height) \
storeTails: \
	ROWS(PUT_TAIL_ROW, VECS) \
	NEXT_TILE(height) \
biasTail: \
	VECS(GET, GET_TAIL, BVEC, AT) \
	JMP addBias \
load: \
	I_MOVE(CTILE, AT) \
	BYTES(tileArgs_cRow, STRIDE) \
	IF_NE(TAIL, $0, loadTails) \
	ROWS(GET_ROW, VECS) \
	JMP loaded \
loadTails: \
	ROWS(GET_TAIL_ROW, VECS) \
loaded: \
	I_MOVE(AT, CTILE) \
	IF_NE(FLAG, $const_startScaled, started) \
	V_SPLAT(tileArgs_beta, ARGS, FACTOR0) \
	ROWS(SCALE_ROW, VECS) \
	JMP started \
otherTerms: \
	IF_EQ(B, $const_termHalves, halves) \
	IF_EQ(B, $const_termSquare, squares) \
	I_MOVE(tileArgs_b(ARGS), B) \
	STEPS(tailStep, PRODUCT_STEP, ROWS, VECS, GET_TAIL) \
	JMP summed \
squares: \
	I_MOVE(tileArgs_b(ARGS), B) \
	STEPS(squareStep, SQUARE_STEP, ROWS, VECS, GET) \
	JMP summed \
halves: \
	I_MOVE(DEPTH, B); I_SHR(1, B); I_SUB(B, DEPTH); I_MOVE(B, tileArgs_later(ARGS)) \
	JMP firstProducts \
halfDone: \
	IF_LT(DEPTH, $0, join) \
	I_MOVE(tileArgs_spill(ARGS), FLAG) \
	ROWS(SAVE_ROW, VECS) \
	HALF_A_TILE(height); I_ADD(FLAG, ATILE) \ // for a prefetch to find the rest
	I_MOVE(tileArgs_later(ARGS), DEPTH); I_SET(-1, tileArgs_later(ARGS)) \
	JMP products \
join: \
	I_SET(0, tileArgs_later(ARGS)); HALF_A_TILE(height); I_SUB(FLAG, ATILE) \
	I_MOVE(tileArgs_spill(ARGS), FLAG) \
	ROWS(JOIN_ROW, VECS) \
	JMP summed

KERNEL(tile)
	I_MOVE(SPILL, tileArgs_spill(ARGS))
	I_MOVE(tileArgs_a(ARGS), ATILE)
	I_MOVE(tileArgs_c(ARGS), CTILE)
	BYTES(tileArgs_aRow, AROW)
	BYTES(tileArgs_aStep, ASTEP)
	BYTES(tileArgs_bStep, BSTEP)
	I_MOVE(tileArgs_cols(ARGS), TAIL)
	I_AND($(LANES-1), TAIL)
	V_SET_TAIL(TAIL, FLAG)
	SET_ROW_OFFSETS
	JMP nextTile<>(SB)

// nextTile takes the tallest tile that fits, but shares the last rows evenly
// between two, since a low tile has too few chains to fill the pipelines. There is none between 8 and 12.
#define REST   G4
#define HEIGHT G5
#define SHAPE  G6
TEXT nextTile<>(SB), NOSPLIT, $0
	I_MOVE(tileArgs_rows(ARGS), REST)
	IF_NE(REST, $0, more)
	I_MOVE(tileArgs_more(ARGS), REST)
	IF_NE(REST, $0, nextPanel)
	RET
nextPanel:
	I_SUB($1, REST)
	I_MOVE(REST, tileArgs_more(ARGS))
	I_MOVE(tileArgs_a(ARGS), ATILE)
	ADVANCE_ARG(tileArgs_c, tileArgs_cols, CTILE, SHAPE)
	ADVANCE_ARG(tileArgs_b, tileArgs_bPanel, REST, SHAPE)
	I_MOVE(tileArgs_bias(ARGS), REST)
	IF_EQ(REST, $0, allRows)
	ADVANCE_ARG(tileArgs_bias, tileArgs_cols, REST, SHAPE)
allRows:
	I_MOVE(tileArgs_allRows(ARGS), REST)
more:
	I_MOVE(tileArgs_height(ARGS), HEIGHT)
	IF_LT(HEIGHT, $12, usual)
	IF_GE(REST, $16, chosen)
	IF_EQ(REST, $12, chosen)
	I_MOVE($8, HEIGHT)
usual:
	I_MOVE(REST, SHAPE)
	IF_GE(HEIGHT, REST, lower)
	I_ADD($1, SHAPE)
	I_SHR(1, SHAPE)
	IF_GE(SHAPE, HEIGHT, chosen)
lower:
	I_MOVE(SHAPE, HEIGHT)
chosen:
	I_SUB(HEIGHT, REST)
	I_MOVE(REST, tileArgs_rows(ARGS))
	I_MOVE(tileArgs_cols(ARGS), SHAPE)
	I_SUB($1, SHAPE)
	I_SHR(LOG_LANES, SHAPE)
	I_SHL(4, SHAPE)
	I_ADD(HEIGHT, SHAPE)
	I_SUB($1, SHAPE)
	JUMP_VIA(tiles<>, SHAPE, REST)

#define FIVE_TILES(width, VECS, a, b, c, d, e) \
	TILE(a, 1, width, ROWS1, VECS, PRODUCTS) \
	TILE(b, 2, width, ROWS2, VECS, PRODUCTS) \
	TILE(c, 3, width, ROWS3, VECS, PRODUCTS) \
	TILE(d, 4, width, ROWS4, VECS, PRODUCTS) \
	TILE(e, 5, width, ROWS5, VECS, PRODUCTS)

GLOBL tiles<>(SB), RODATA, $512
