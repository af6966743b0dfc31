//go:build !purego

// The form for AVX2 with inputs in 0..127. A pair of products then fits 16 bits as it is.

#include "go_asm.h"
#include "int8_avx2.h"
#include "int8_plain.h"

#define DOT(a, b, offset, sum, w, t)   VPMADDUBSW w, SPLAT, t; ADD_PAIRS(t, sum)
#define ADD_PRODUCTS(ROW, input, quad) SPLAT_QUAD(input, quad); ROW(DOT, _, _)

#define STORE_BYTES_OF_ONE  PACK_ONE; VMOVQ X8, (OUT)
#define STORE_BYTES_OF_FOUR PACK_FOUR; VMOVDQU Q8, (OUT)

#define FORM ·int8AVX2Unsigned
#include "int8_table.h"
#include "int8_quantize.h"
#include "int8_multiply.h"

#define PANEL_VECTORS 2
#define VECTORS       VECTORS_2
#define GATHER_SUMS   GATHER_2
#define TILE_KERNEL   int8TileUnsigned
#define ROW_KERNEL    int8RowUnsigned
#include "int8_panels.h"
