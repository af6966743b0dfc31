//go:build !purego

// The form for AVX2 with any bytes. Inputs are split into two unsigned parts, q = plus - minus.
// A pair of products can be 32,768, but not -32,768, so it is formed negated: minus·w - plus·w.

#include "go_asm.h"
#include "int8_avx2.h"

#define PLUS  SPLAT2
#define MINUS SPLAT

#define START_DOT MINUS_ONES
#define DOT(a, b, offset, sum, w, t) \
	VPMADDUBSW w, MINUS, t \
	VPMADDUBSW w, PLUS, Q15 \
	VPSUBW     Q15, t, t \
	ADD_PAIRS(t, sum)
#define ADD_PRODUCTS(ROW, input, quad) \
	SPLAT_QUAD(input, quad) \
	V_ZERO(PLUS) \
	VPMAXSB SPLAT, PLUS, PLUS \
	VPSUBB  SPLAT, PLUS, MINUS \
	ROW(DOT, _, _)

#define FORM        ·int8AVX2Full
#define TILE_KERNEL int8TileFull
#define ROW_KERNEL  int8RowFull
#include "int8_kernels.h"
