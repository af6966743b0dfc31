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

// Where the weights are small enough, two quads share their 16-bit sums, which saves a quarter of the multiplications.
#define DOT_TWO(quad, b, offset, sum, w, t) \
	VPMADDUBSW w, SPLAT, t; VPMADDUBSW ((quad+1)*LINE_BYTES+offset)(LINE), SPLAT2, Q15 \
	VPADDW Q15, t, t; ADD_PAIRS(t, sum)
#define ADD_TWO(ROW, input, quad) SPLAT_QUAD(input, quad); VBROADCASTSS (4*quad+4)input, SPLAT2; ROW(DOT_TWO, quad, _)
#define TILE_TWO(quad) \
	LOAD_LINE(quad); ADD_TWO(ROW0, INPUT0, quad); ADD_TWO(ROW1, INPUT1, quad); ADD_TWO(ROW2, INPUT2, quad); ADD_TWO(ROW3, INPUT3, quad)
#define TILE_IN_TWOS FETCH_TILE(_); TILE_TWO(0); TILE_TWO(2)
#define ROW_IN_TWOS  LOAD_LINE(0); ADD_TWO(ROW0, INPUT0, 0); LOAD_LINE(2); ADD_TWO(ROW1, INPUT0, 2)
#define EITHER_LOOP(IN_TWOS, ONE_BY_ONE) \
	CMPB multiplyArgs_smallGroups(ARGS), $0; JEQ fourQuads \
inTwos: \
	IN_TWOS; NEXT_FOUR_QUADS(inTwos) \
	JMP singleQuads \
fourQuads: \
	ONE_BY_ONE; NEXT_FOUR_QUADS(fourQuads)

#undef TILE_LOOP
#undef ROW_LOOP
#define TILE_LOOP EITHER_LOOP(TILE_IN_TWOS, TILE_FOUR_QUADS)
#define ROW_LOOP  EITHER_LOOP(ROW_IN_TWOS, ROW_FOUR_QUADS)

#define PANEL_VECTORS 2
#define VECTORS       VECTORS_2
#define GATHER_SUMS   GATHER_2
#define TILE_KERNEL   int8TileUnsigned
#define ROW_KERNEL    int8RowUnsigned
#include "int8_panels.h"
