//go:build !purego

// The form for ARMv8.0. The low half of a vector of weights meets a quad's first two inputs, and the high half
// its last two. Two products are added in 16 bits, so an input and a weight may not both be -128.

#include "go_asm.h"
#include "int8_neon.h"

#define MULTIPLY_LOW(a, b, offset, sum, w, t) SMULL_8H(SPLAT, w, t)
#define ADD_HIGH(a, b, offset, sum, w, t)     SMLAL2_8H(SPLAT2, w, t)
#define ADD_PAIRS(a, b, offset, sum, w, t)    SADALP_4S(t, sum)
#define ADD_PRODUCTS(ROW, input, quad) \
	DUP_8H(2*quad, input, SPLAT) \
	DUP_8H(2*quad+1, input, SPLAT2) \
	ROW(MULTIPLY_LOW, _, _) \
	ROW(ADD_HIGH, _, _) \
	ROW(ADD_PAIRS, _, _)

// An in-order core would wait for each of those three steps. So in the main loop, a row's products stay
// in the temporaries until the next row begins, and each row spreads the inputs of the next between its steps.
#define ADD_PAIRS_THEN_MULTIPLY(a, b, offset, sum, w, t) SADALP_4S(t, sum); SMULL_8H(SPLAT, w, t)
#define CLEAR_TEMPORARY(a, b, offset, sum, w, t)         V_ZERO(t)
#define OVERLAPPED_ROW(PREVIOUS_ROW, nextInput, nextQuad) \
	PREVIOUS_ROW(ADD_PAIRS_THEN_MULTIPLY, _, _) \
	DUP_8H(2*(nextQuad), nextInput, SPLAT) \
	ROW0(ADD_HIGH, _, _) \
	DUP_8H(2*(nextQuad)+1, nextInput, SPLAT2)
#define THREE_ROWS(quad) \
	OVERLAPPED_ROW(ROW3, INPUT1, quad) \
	OVERLAPPED_ROW(ROW0, INPUT2, quad) \
	OVERLAPPED_ROW(ROW1, INPUT3, quad)
#define OVERLAPPED_QUAD(quad) THREE_ROWS(quad); OVERLAPPED_ROW(ROW2, INPUT0, quad+1); LOAD_LINE(quad+1)
#define TILE_LOOP \
	ROW0(CLEAR_TEMPORARY, _, _) \
fourQuads: \
	FETCH_TILE(FETCH_FOUR) \
	DUP_8H(0, INPUT0, SPLAT); DUP_8H(1, INPUT0, SPLAT2); LOAD_LINE(0) \
	OVERLAPPED_QUAD(0); OVERLAPPED_QUAD(1); OVERLAPPED_QUAD(2); THREE_ROWS(3) \
	ROW2(ADD_PAIRS_THEN_MULTIPLY, _, _); ROW0(ADD_HIGH, _, _) \
	NEXT_FOUR_QUADS(fourQuads) \
	ROW3(ADD_PAIRS, _, _)

#define FORM ·int8NEON
#include "int8_table.h"
#include "int8_quantize.h"
#include "int8_multiply.h"

#define PANEL_VECTORS 4
#define VECTORS       VECTORS_4
#define GATHER_SUMS   GATHER_4
#define TILE_KERNEL   int8TileNEON
#define ROW_KERNEL    int8RowNEON
#include "int8_panels.h"
