//go:build !purego

// The form for ARMv8.0 with any bytes. It is int8_neon_arm64.s, except that each product is widened by itself.

#include "go_asm.h"
#include "int8_neon.h"

#define MULTIPLY_LOW(a, b, offset, sum, w, t)  SMULL_8H(SPLAT, w, t)
#define MULTIPLY_HIGH(a, b, offset, sum, w, t) SMULL2_8H(SPLAT2, w, t)
#define ADD_PAIRS(a, b, offset, sum, w, t)     SADALP_4S(t, sum)
#define ADD_PRODUCTS(ROW, input, quad) \
	DUP_8H(2*quad, input, SPLAT) \
	DUP_8H(2*quad+1, input, SPLAT2) \
	ROW(MULTIPLY_LOW, _, _) \
	ROW(ADD_PAIRS, _, _) \
	ROW(MULTIPLY_HIGH, _, _) \
	ROW(ADD_PAIRS, _, _)
#define TILE_LOOP PLAIN_TILE_LOOP

#define FORM ·int8NEONFull
#include "int8_table.h"
#include "int8_quantize.h"
#include "int8_multiply.h"

#define PANEL_VECTORS 4
#define VECTORS       VECTORS_4
#define GATHER_SUMS   GATHER_4
#define TILE_KERNEL   int8TileFull
#define ROW_KERNEL    int8RowFull
#include "int8_panels.h"
