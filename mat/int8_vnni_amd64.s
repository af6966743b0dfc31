//go:build !purego

// The form for AVX-512 VNNI. VPDPBUSD adds four products of unsigned and signed bytes to each lane.
// Signed inputs come with 128 added, and each sum starts at -128 times its weights to make up for that.

#include "go_asm.h"
#include "../internal/isa/avx512.h"
#include "int8_amd64.h"
#include "int8_plain.h"

#define W0    Q16
#define W1    Q17
#define W2    Q18
#define W3    Q19
#define T0    Q20
#define T1    Q21
#define T2    Q22
#define T3    Q23
#define SPLAT Q24

#define START_DOT
#define DOT(a, b, offset, sum, w, t)   VPDPBUSD w, SPLAT, sum
#define ADD_PRODUCTS(ROW, input, quad) SPLAT_QUAD(input, quad); ROW(DOT, _, _)

// These store the low byte of each lane of Q8, or of Q8 to Q11, at OUT.
#define STORE_BYTES_OF_ONE  VPMOVDB Q8, (OUT)
#define STORE_BYTES_OF_FOUR STORE_BYTES_OF_ONE; VPMOVDB Q9, 16(OUT); VPMOVDB Q10, 32(OUT); VPMOVDB Q11, 48(OUT)

#define FORM ·int8VNNI
#include "int8_table.h"
#include "int8_quantize.h"
#include "int8_multiply.h"

// A tile of one or two vectors has too few sums to cover the latency of VPDPBUSD. So
// its odd quads go to a second set of sums, in the registers of the third and fourth vector.
#define SECOND_ROW0(op, a, b) VECTORS(op, a, b, Q8, Q12, _, _)
#define SECOND_ROW1(op, a, b) VECTORS(op, a, b, Q9, Q13, _, _)
#define SECOND_ROW2(op, a, b) VECTORS(op, a, b, Q10, Q14, _, _)
#define SECOND_ROW3(op, a, b) VECTORS(op, a, b, Q11, Q15, _, _)
#define SECOND_QUAD(quad)     QUAD(quad, SECOND_ROW0, SECOND_ROW1, SECOND_ROW2, SECOND_ROW3)

#define ADD_SECOND_SET(s0, s1, s2, s3) V_IADD(s2, s0, s0); V_IADD(s3, s1, s1)
#define TILE_LOOP \
	CLEAR_SUMS(SECOND_ROW0); CLEAR_SUMS(SECOND_ROW1); CLEAR_SUMS(SECOND_ROW2); CLEAR_SUMS(SECOND_ROW3) \
fourQuads: \
	FETCH_TILE(FETCH_FOUR) \
	TILE_QUAD(0); SECOND_QUAD(1); TILE_QUAD(2); SECOND_QUAD(3) \
	NEXT_FOUR_QUADS(fourQuads) \
	TILE_SUMS(ADD_SECOND_SET)

#define PANEL_VECTORS 1
#define VECTORS       VECTORS_1
#define GATHER_SUMS   GATHER_1
#define TILE_KERNEL   int8TileVNNI16
#define ROW_KERNEL    int8RowVNNI16
#include "int8_panels.h"

#define PANEL_VECTORS 2
#define VECTORS       VECTORS_2
#define GATHER_SUMS   GATHER_2
#define TILE_KERNEL   int8TileVNNI32
#define ROW_KERNEL    int8RowVNNI32
#include "int8_panels.h"

#undef TILE_LOOP
#define TILE_LOOP PLAIN_TILE_LOOP

#define PANEL_VECTORS 3
#define VECTORS       VECTORS_3
#define GATHER_SUMS   GATHER_3
#define TILE_KERNEL   int8TileVNNI48
#define ROW_KERNEL    int8RowVNNI48
#include "int8_panels.h"

#define PANEL_VECTORS 4
#define VECTORS       VECTORS_4
#define GATHER_SUMS   GATHER_4
#define TILE_KERNEL   int8TileVNNI64
#define ROW_KERNEL    int8RowVNNI64
#include "int8_panels.h"
