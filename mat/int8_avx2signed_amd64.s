//go:build !purego

// The form for AVX2 with signed inputs in plain bytes, which only Sums takes. Each input's sign moves
// to its weight: q·w = |q|·(±w). No weight may be -128, which has no opposite.

#include "go_asm.h"
#include "int8_avx2.h"
#include "int8_plain.h"

#define DOT(a, b, offset, sum, w, t)   VPSIGNB SPLAT, w, t; VPMADDUBSW t, SPLAT2, t; ADD_PAIRS(t, sum)
#define ADD_PRODUCTS(ROW, input, quad) SPLAT_QUAD(input, quad); VPABSB SPLAT, SPLAT2; ROW(DOT, _, _)

#define FORM ·int8AVX2Signed
#include "int8_table.h"
#include "int8_multiply.h"

#define PANEL_VECTORS 2
#define VECTORS       VECTORS_2
#define GATHER_SUMS   GATHER_2
#define TILE_KERNEL   int8TileSigned
#define ROW_KERNEL    int8RowSigned
#include "int8_panels.h"
