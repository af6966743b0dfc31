// The inner loops of tile.h on x86. Each value of a is broadcast just before its use, and the core
// reorders the rest. Rows from 6 on exist only in tiles narrower than a panel, and take the registers
// of the vectors that those lack.
//
// Needs: the registers of tile_avx2.h or tile_avx512.h.
// Defines: the rest of what tile.h needs, PLAIN_PRODUCTS, PREFETCHING_PRODUCTS, ROWS6 to ROWS8 and ROWS12.

#define A0 (A)
#define A1 (A)(AROW*1)
#define A2 (A)(AROW*2)
#define A3 (A)(G10*1)
#define A4 (A)(AROW*4)
#define A5 (A)(G11*1)
#define A6 (A)(G10*2)
#define A7 (A)(G12*1)
#define SET_ROW_OFFSETS LEAQ (AROW)(AROW*2), G10; LEAQ (AROW)(AROW*4), G11; LEAQ (G10)(AROW*4), G12

#define ADD_FROM(off, p, sum, spare) VADDPS (off)(p), sum, sum

#define FACTOR1 FACTOR0 // one register serves every row
#define FACTOR2 FACTOR0
#define FACTOR3 FACTOR0
#define FACTOR4 FACTOR0

#define ROWS6(M, VECS) ROWS5(M, VECS); M(VECS, ROW5, A5, FACTOR0)
#define ROWS7(M, VECS) ROWS6(M, VECS); M(VECS, ROW6, A6, FACTOR0)
#define ROWS8(M, VECS) ROWS7(M, VECS); M(VECS, ROW7, A7, FACTOR0)

// Addresses reach eight rows, so A goes down for four more, and comes back.
#define ROWS12(M, VECS) \
	ROWS8(M, VECS); LEAQ (A)(AROW*8), A \
	M(VECS, ROW8, A0, FACTOR0); M(VECS, ROW9, A1, FACTOR0); M(VECS, ROW10, A2, FACTOR0); M(VECS, ROW11, A3, FACTOR0) \
	SUBQ G12, A; SUBQ AROW, A

// PRODUCT_ROW adds one term to each sum of a row. tile_avx512.h gives it another meaning for a while.
#define PRODUCT_ROW                   BROADCAST_ROW
#define BROADCAST_ROW(VECS, row, a, s) V_LOAD_SCALAR(a, s); VECS(PRODUCT, PRODUCT, row, s)
#define DISTANCE(v, row, s)           SUBTRACT(v, row, s); SQUARE(v, row, s)
#define SQUARE_ROW(VECS, row, a, s)   V_LOAD_SCALAR(a, s); VECS(DISTANCE, DISTANCE, row, s)
#define STEP_BY(TAKE_ROW, ROWS, VECS) VECS(GET, GET, BVEC, B); I_ADD(BSTEP, B); ROWS(TAKE_ROW, VECS); I_ADD(ASTEP, A)
#define SQUARE_STEP(ROWS, VECS)       STEP_BY(SQUARE_ROW, ROWS, VECS)

#define PLAIN_PRODUCTS(height, ROWS, VECS, scale, step, unused1, unused2) \
step: \
	STEP_BY(PRODUCT_ROW, ROWS, VECS) \
	COUNT_DOWN(DEPTH, step)

// Here DEPTH counts values of a, and so also runs through the next tile's, which then need not wait for
// memory. Tiles under six rows do without: few rows follow them, and b needs the cache's attention.
#define PREFETCHING_PRODUCTS(height, ROWS, VECS, scale, step, unused1, unused2) \
	IMULQ $height, DEPTH \
step: \
	PREFETCHT1 -4(ATILE)(DEPTH*scale) \
	STEP_BY(PRODUCT_ROW, ROWS, VECS) \
	SUBQ $height, DEPTH; JNE step

#include "tile.h"
