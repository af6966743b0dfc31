//go:build !purego

// The form for ARMv8.2 with SDOT, which adds four products of signed bytes to each lane.

#include "go_asm.h"
#include "int8_neon.h"

#define DOT(input, quad, offset, sum, w, t) SDOT_LANE(input, quad, w, sum)
#define ADD_PRODUCTS(ROW, input, quad)      ROW(DOT, input, quad)

// An in-order core would stall on a load that is used at once. So the weights' registers and the temporaries
// take turns: while one set is in use, the next line arrives in the other, one vector after each row. R19 to R21
// and LINE (R8) point at those lines, whose four vectors lie R12 (which is zero), R16, R17 and R23 bytes further on.
#define DOT_FROM_TEMPORARY(input, quad, offset, sum, w, t) SDOT_LANE(input, quad, t, sum)
#define QUAD_AND_NEXT_LINE(quad, next, USE, d0, d1, d2, d3) \
	ROW0(USE, INPUT0, quad); LDR_Q_INDEXED(12, next, d0) \
	ROW1(USE, INPUT1, quad); LDR_Q_INDEXED(16, next, d1) \
	ROW2(USE, INPUT2, quad); LDR_Q_INDEXED(17, next, d2) \
	ROW3(USE, INPUT3, quad); LDR_Q_INDEXED(23, next, d3)
#define TILE_LOOP \
	MOVD $16, R16; MOVD $32, R17; MOVD $48, R23 \
	LOAD_LINE(0) \
fourQuads: \
	ADD $64, LINE, R19; ADD $128, LINE, R20; ADD $192, LINE, R21; ADD $256, LINE \
	FETCH_TILE(FETCH_FOUR) \
	QUAD_AND_NEXT_LINE(0, 19, DOT, T0, T1, T2, T3) \
	QUAD_AND_NEXT_LINE(1, 20, DOT_FROM_TEMPORARY, W0, W1, W2, W3) \
	QUAD_AND_NEXT_LINE(2, 21, DOT, T0, T1, T2, T3) \
	QUAD_AND_NEXT_LINE(3, 8, DOT_FROM_TEMPORARY, W0, W1, W2, W3) \
	PASS_INPUTS(4); COUNT_DOWN(COUNT, fourQuads)

#define FORM ·int8SDOT
#include "int8_table.h"
#include "int8_quantize.h"
#include "int8_multiply.h"

#define PANEL_VECTORS 4
#define VECTORS       VECTORS_4
#define GATHER_SUMS   GATHER_4
#define TILE_KERNEL   int8TileSDOT
#define ROW_KERNEL    int8RowSDOT
#include "int8_panels.h"
