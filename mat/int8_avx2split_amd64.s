//go:build !purego

// The form for AVX2 with any inputs and weights; unsigned inputs come minus 128. It multiplies |q| by the weight, whose bits
// it flips where q is negative. As ^w = -w-1, that falls short of q·w by |q|, so the row's sum of those is added at the end.
//
// The round kernels do the work that depends only on the row. They store each quad as four magnitudes
// and then four masks, which are 255 where q is negative, and they leave that sum in the row's header.

#include "go_asm.h"
#include "int8_avx2.h"

#define QUAD_BYTES 8
#define MAGNITUDES SPLAT
#define MASKS      SPLAT2

#define DOT(a, b, offset, sum, w, t) VPXOR MASKS, w, t; VPMADDUBSW t, MAGNITUDES, t; ADD_PAIRS(t, sum)
#define ADD_PRODUCTS(ROW, input, quad) \
	VBROADCASTSS (8*quad)input, MAGNITUDES \
	VBROADCASTSS (8*quad+4)input, MASKS \
	ROW(DOT, _, _)

#define ADD_SPLAT(a, b, offset, sum, w, t) V_IADD(SPLAT, sum, sum)
#define ADD_NEGATIVES(ROW)                 SPLAT_HEADER(rowHeader_negatives); ROW(ADD_SPLAT, _, _)
#define FINISH_SUMS(ROWS)                  I_MOVE(ROW_BYTES, AT); ROWS(ADD_NEGATIVES)

// SPLIT_BYTES turns the bytes in Q8 into magnitudes, puts their masks in Q9, and adds the
// magnitudes of the negative ones to NEGATIVES. VPSADBW against zero adds up each eight bytes.
#define NEGATIVES Q1
#define SPLIT_BYTES \
	V_ZERO(Q11) \
	VPCMPGTB Q8, Q11, Q9 \
	VPABSB   Q8, Q8 \
	VPAND    Q8, Q9, Q10 \
	VPSADBW  Q11, Q10, Q10 \
	VPADDD   Q10, NEGATIVES, NEGATIVES

#define START_BYTES V_ZERO(NEGATIVES)
#define STORE_BYTES_OF_ONE \
	PACK_ONE \
	VMOVQ X8, X8 \
	SPLIT_BYTES \
	VPUNPCKLDQ X9, X8, X8 \
	VMOVDQU    X8, (OUT)
#define STORE_BYTES_OF_FOUR \
	PACK_FOUR \
	SPLIT_BYTES \
	VPUNPCKLDQ   Q9, Q8, Q10 \
	VPUNPCKHDQ   Q9, Q8, Q11 \
	VMOVDQU      X10, (OUT) \
	VMOVDQU      X11, 16(OUT) \
	VEXTRACTI128 $1, Y10, 32(OUT) \
	VEXTRACTI128 $1, Y11, 48(OUT)
#define END_BYTES \
	VEXTRACTI128 $1, NEGATIVES, X8 \
	VPADDD       X1, X8, X8 \
	VPUNPCKHQDQ  X8, X8, X9 \
	VPADDD       X9, X8, X8 \
	VMOVD        X8, rowHeader_negatives(HEADER)

#define FORM ·int8AVX2Split
#include "int8_table.h"
#include "int8_quantize.h"
#include "int8_multiply.h"

#define PANEL_VECTORS 2
#define VECTORS       VECTORS_2
#define GATHER_SUMS   GATHER_2
#define TILE_KERNEL   int8TileSplit
#define ROW_KERNEL    int8RowSplit
#include "int8_panels.h"
