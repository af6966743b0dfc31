//go:build !purego

// The form for AVX2 with inputs in 0..127. A pair of products then fits 16 bits as it is.

#include "go_asm.h"
#include "int8_avx2.h"

#define START_DOT                      PLUS_ONES
#define DOT(a, b, offset, sum, w, t)   VPMADDUBSW w, SPLAT, t; ADD_PAIRS(t, sum)
#define ADD_PRODUCTS(ROW, input, quad) SPLAT_QUAD(input, quad); ROW(DOT, _, _)

#define FORM        ·int8AVX2Unsigned
#define TILE_KERNEL int8TileUnsigned
#define ROW_KERNEL  int8RowUnsigned
#include "int8_kernels.h"
