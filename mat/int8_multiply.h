// The phases of the int8 multiply kernels, which int8_panels.h puts together. For each row and column:
//
//	sum  = start + Σ q·w                                   in int32, which may wrap on the way
//	sum -= row.zero·column.total                           if phaseRowZero
//	sum -= row.total·column.zero                           if phaseColumnZero, which implies the one above
//	dst  = float32(sum)·(row.scale·column.scale) + bias    if phaseScale, and else the sum itself
//	dst  = max(dst, 0)                                     if phaseReLU
//
// Arguments: multiplyArgs; dst; x, the first row's bytes, which its rowHeader precedes; y, memory to
// prefetch; and n, the number of rows. The comment on Int8 gives the layout of a panel.
//
// A tile is four rows by up to four vectors. Row r has its sums in Q(r), Q(4+r), Q(8+r) and Q(12+r).
// Each vector of columns also has a register for its weights, W0 to W3, and a temporary, T0 to T3.
//
// Needs: int8_table.h, the registers W*, T*, SPLAT and DST_STRIDE, and these from the form:
//
//	ADD_PRODUCTS(ROW, input, quad)   adds one quad of a row's inputs, times W0 to W3, to that row's sums
//	INPUT0 to INPUT3                 where it finds each row's inputs
//	START_DOT, START_INPUTS          run once, at the start of a kernel
//	POINT_AT_INPUTS                  runs at the start of a tile
//	FETCH_TILE, FETCH_ROW            run before one quad or four, and PASS_INPUTS after them
//	TILE_LOOP                        the main loop of a tile
//	FINISH_SUMS(ROWS)                adds whatever the form's products leave out
//
// Defines: VECTORS_1 to VECTORS_4, TILE, FIRST_ROW and the phases.

#define DST        P0 // the tile's first row and column
#define ROW_BYTES  P1 // of the tile's first row
#define PANEL      G3
#define ROWS_LEFT  G6
#define COLS_LEFT  G7
#define LINE       G8 // the panel's next line
#define AT         G9 // walks along a row, or down the tile's rows
#define COUNT      G10
#define ROW_STRIDE G11
#define SPARE      G12

#define LINE_BYTES (PANEL_VECTORS*VECTOR)

// VECTORS_n(op, a, b, ...) is op(a, b, byte offset, sums, weights, temporary) for each of a row's n vectors.
#define VECTORS_1(op, a, b, s0, s1, s2, s3) op(a, b, 0, s0, W0, T0)
#define VECTORS_2(op, a, b, s0, s1, s2, s3) VECTORS_1(op, a, b, s0, s1, s2, s3); op(a, b, VECTOR, s1, W1, T1)
#define VECTORS_3(op, a, b, s0, s1, s2, s3) VECTORS_2(op, a, b, s0, s1, s2, s3); op(a, b, 2*VECTOR, s2, W2, T2)
#define VECTORS_4(op, a, b, s0, s1, s2, s3) VECTORS_3(op, a, b, s0, s1, s2, s3); op(a, b, 3*VECTOR, s3, W3, T3)

#define ROW0(op, a, b) VECTORS(op, a, b, Q0, Q4, Q8, Q12)
#define ROW1(op, a, b) VECTORS(op, a, b, Q1, Q5, Q9, Q13)
#define ROW2(op, a, b) VECTORS(op, a, b, Q2, Q6, Q10, Q14)
#define ROW3(op, a, b) VECTORS(op, a, b, Q3, Q7, Q11, Q15)

// These apply a phase to each row of a tile, or to its first row alone.
#define TILE(PHASE)      PHASE(ROW0); PHASE(ROW1); PHASE(ROW2); PHASE(ROW3)
#define FIRST_ROW(PHASE) PHASE(ROW0)

// LOAD_LINE loads the line that lies n lines after LINE into the weights' registers.
#define LOAD_WEIGHTS(n, b, offset, sum, w, t) V_LOAD((n)*LINE_BYTES+offset, LINE, w)
#define LOAD_LINE(n)                          ROW0(LOAD_WEIGHTS, n, _)

#define START_PANELS \
	I_MOVE(multiplyArgs_qRow(ARGS), ROW_STRIDE) \
	START_INPUTS \
	I_MOVE(multiplyArgs_panel(ARGS), PANEL) \
	I_MOVE(multiplyArgs_cols(ARGS), COLS_LEFT) \
	START_DOT

// Summing.
#define LOAD_START(a, b, offset, sum, w, t) V_LOAD(offset, PANEL, sum)
#define CLEAR(a, b, offset, sum, w, t)      V_ZERO(sum)
#define START_SUMS(ROW)                     ROW(LOAD_START, _, _)
#define CLEAR_SUMS(ROW)                     ROW(CLEAR, _, _)

// A tile uses each line for its four rows.
#define QUAD(quad, FIRST, SECOND, THIRD, FOURTH) \
	LOAD_LINE(quad) \
	ADD_PRODUCTS(FIRST, INPUT0, quad) \
	ADD_PRODUCTS(SECOND, INPUT1, quad) \
	ADD_PRODUCTS(THIRD, INPUT2, quad) \
	ADD_PRODUCTS(FOURTH, INPUT3, quad)
#define TILE_QUAD(quad) QUAD(quad, ROW0, ROW1, ROW2, ROW3)
#define TILE_ONE_QUAD   FETCH_TILE(FETCH_ONE); TILE_QUAD(0)
#define TILE_FOUR_QUADS FETCH_TILE(FETCH_FOUR); TILE_QUAD(0); TILE_QUAD(1); TILE_QUAD(2); TILE_QUAD(3)

// A single row would wait for each sum in turn. So it spreads its quads over
// the registers of all four rows, and GATHER_SUMS adds those up at the end.
#define ROW_QUAD(ROW, quad) LOAD_LINE(quad); ADD_PRODUCTS(ROW, INPUT0, quad)
#define ROW_ONE_QUAD        FETCH_ROW(FETCH_ONE); ROW_QUAD(ROW0, 0)
#define ROW_FOUR_QUADS      FETCH_ROW(FETCH_FOUR); ROW_QUAD(ROW0, 0); ROW_QUAD(ROW1, 1); ROW_QUAD(ROW2, 2); ROW_QUAD(ROW3, 3)

#define GATHER(s0, s1, s2, s3) V_IADD(s1, s0, s0); V_IADD(s3, s2, s2); V_IADD(s2, s0, s0)
#define GATHER_1               GATHER(Q0, Q1, Q2, Q3)
#define GATHER_2               GATHER_1; GATHER(Q4, Q5, Q6, Q7)
#define GATHER_3               GATHER_2; GATHER(Q8, Q9, Q10, Q11)
#define GATHER_4               GATHER_3; GATHER(Q12, Q13, Q14, Q15)

// The main loops take four quads, COUNT times. A form's TILE_LOOP is PLAIN_TILE_LOOP, or the same in a better order.
#define NEXT_FOUR_QUADS(loop) PASS_INPUTS(4); I_ADD($(4*LINE_BYTES), LINE); COUNT_DOWN(COUNT, loop)
#define PLAIN_TILE_LOOP       fourQuads: TILE_FOUR_QUADS; NEXT_FOUR_QUADS(fourQuads)
#define ROW_LOOP              fourQuads: ROW_FOUR_QUADS; NEXT_FOUR_QUADS(fourQuads)

// SUM_QUADS leaves LINE at the line after the weights.
#define SUM_QUADS(MAIN_LOOP, ONE_QUAD) \
	I_MOVE(PANEL, LINE); I_ADD($LINE_BYTES, LINE) \
	POINT_AT_INPUTS \
	I_MOVE(multiplyArgs_quads(ARGS), COUNT); I_SHR(2, COUNT) \
	IF_EQ(COUNT, $0, singleQuads) \
	MAIN_LOOP \
singleQuads: \
	I_MOVE(multiplyArgs_quads(ARGS), COUNT); I_AND($3, COUNT) \
	IF_EQ(COUNT, $0, summed) \
oneQuad: \
	ONE_QUAD \
	PASS_INPUTS(1); I_ADD($LINE_BYTES, LINE) \
	COUNT_DOWN(COUNT, oneQuad) \
summed:

// Turning sums into results. Each instruction is applied to a whole row before the next, for in-order cores.
#define UNLESS_PHASE(phase, label) I_MOVE(multiplyArgs_phases(ARGS), COUNT); I_AND($phase, COUNT); IF_EQ(COUNT, $0, label)
#define SPLAT_HEADER(field)        V_SPLAT(field-rowHeader__size, AT, SPLAT); I_ADD(ROW_STRIDE, AT)

#define INTEGER_PRODUCT(a, b, offset, sum, w, t) V_IMUL(SPLAT, w, t)
#define SUBTRACT(a, b, offset, sum, w, t)        V_ISUB(t, sum, sum)
#define REMOVE_ROW_ZERO(ROW)    SPLAT_HEADER(rowHeader_zero); ROW(INTEGER_PRODUCT, _, _); ROW(SUBTRACT, _, _)
#define REMOVE_COLUMN_ZERO(ROW) SPLAT_HEADER(rowHeader_total); ROW(INTEGER_PRODUCT, _, _); ROW(SUBTRACT, _, _)
#define REMOVE_ZERO_POINTS(ROWS) \
	UNLESS_PHASE(const_phaseRowZero, noZeros) \
	LOAD_LINE(const_lineTotal); I_MOVE(ROW_BYTES, AT); ROWS(REMOVE_ROW_ZERO) \
	UNLESS_PHASE(const_phaseColumnZero, noZeros) \
	LOAD_LINE(const_lineZero); I_MOVE(ROW_BYTES, AT); ROWS(REMOVE_COLUMN_ZERO) \
noZeros:

#define TO_FLOAT(a, b, offset, sum, w, t)       V_TO_FLOAT(sum, sum)
#define COMBINE_SCALES(a, b, offset, sum, w, t) V_MUL(SPLAT, w, t)
#define APPLY_SCALE(a, b, offset, sum, w, t)    V_MUL(t, sum, sum)
#define ADD_BIAS(a, b, offset, sum, w, t)       V_ADD(w, sum, sum)
#define AT_LEAST_ZERO(a, b, offset, sum, w, t)  V_MAX(sum, SPLAT, sum)
#define SCALE_ROW(ROW) SPLAT_HEADER(rowHeader_scale); ROW(TO_FLOAT, _, _); ROW(COMBINE_SCALES, _, _); ROW(APPLY_SCALE, _, _)
#define BIAS_ROW(ROW)  ROW(ADD_BIAS, _, _)
#define RELU_ROW(ROW)  ROW(AT_LEAST_ZERO, _, _)
#define SCALE_BIAS_AND_RELU(ROWS) \
	UNLESS_PHASE(const_phaseScale, finished) \
	FINISH_SUMS(ROWS) \
	LOAD_LINE(const_lineScale); I_MOVE(ROW_BYTES, AT); ROWS(SCALE_ROW) \
	LOAD_LINE(const_lineBias); ROWS(BIAS_ROW) \
	UNLESS_PHASE(const_phaseReLU, finished) \
	V_ZERO(SPLAT); ROWS(RELU_ROW) \
finished:

// Storing. Where the columns end within the panel, each row stores its first
// vector and moves its other vectors down by one, until only a tail is left.
#define STORE(a, b, offset, sum, w, t) V_STORE(sum, offset, AT)
#define STORE_ROW(ROW)                 ROW(STORE, _, _); I_ADD(DST_STRIDE, AT)

#define STORE_AND_SHIFT(s0, s1, s2, s3) V_STORE(s0, 0, AT); I_ADD(DST_STRIDE, AT); V_MOVE(s1, s0); V_MOVE(s2, s1); V_MOVE(s3, s2)
#define STORE_TAIL(s0, s1, s2, s3)      V_STORE_TAIL(COUNT, s0, 0, AT); I_ADD(DST_STRIDE, AT)
#define FIRST_ROW_SUMS(op) op(Q0, Q4, Q8, Q12)
#define TILE_SUMS(op)      FIRST_ROW_SUMS(op); op(Q1, Q5, Q9, Q13); op(Q2, Q6, Q10, Q14); op(Q3, Q7, Q11, Q15)

#define STORE_WHOLE_ROWS(ROWS) \
	IF_LT(COLS_LEFT, $(PANEL_VECTORS*LANES), partialRows) \
	I_MOVE(DST, AT); ROWS(STORE_ROW) \
stored:

#define STORE_PARTIAL_ROWS(SUMS) \
partialRows: \
	I_MOVE(COLS_LEFT, COUNT); I_MOVE(DST, LINE) \
	IF_LT(COUNT, $LANES, tails) \
vectors: \
	I_MOVE(LINE, AT); SUMS(STORE_AND_SHIFT) \
	I_ADD($VECTOR, LINE); I_SUB($LANES, COUNT) \
	IF_GE(COUNT, $LANES, vectors) \
	IF_EQ(COUNT, $0, stored) \
tails: \
	V_SET_TAIL(COUNT, AT) \
	I_MOVE(LINE, AT); SUMS(STORE_TAIL) \
	JMP stored

// Moving on.
#define PASS_ROW(ROW) I_ADD(DST_STRIDE, DST); I_ADD(ROW_STRIDE, ROW_BYTES)
#define NEXT_ROWS(ROWS, count) \
	ROWS(PASS_ROW) \
	I_SUB($count, ROWS_LEFT) \
	IF_NE(ROWS_LEFT, $0, rows)

#define BACK_TO_FIRST_ROW(stride, pointer) I_MOVE(LEFT, COUNT); I_MUL(stride, COUNT); I_SUB(COUNT, pointer)
#define NEXT_PANEL \
	BACK_TO_FIRST_ROW(DST_STRIDE, DST); I_ADD($LINE_BYTES, DST) \
	BACK_TO_FIRST_ROW(ROW_STRIDE, ROW_BYTES) \
	I_MOVE(multiplyArgs_panelBytes(ARGS), COUNT); I_ADD(COUNT, PANEL) \
	I_SUB($(PANEL_VECTORS*LANES), COLS_LEFT) \
	IF_GE(COLS_LEFT, $1, panel)
