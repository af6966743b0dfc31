// The microkernels on AVX-512: up to 6 rows by 4 vectors, 8 by 3, or 12 by 1.
//
// Needs: avx512.h and call.h.
// Defines: the registers that tile.h needs, and through it the microkernels.

#define ROW0(v) v(Q0, Q1, Q2, Q3)
#define ROW1(v) v(Q4, Q5, Q6, Q7)
#define ROW2(v) v(Q8, Q9, Q10, Q11)
#define ROW3(v) v(Q12, Q13, Q14, Q15)
#define ROW4(v) v(Q16, Q17, Q18, Q19)
#define ROW5(v) v(Q20, Q21, Q22, Q23)
#define ROW6(v) v(Q3, Q7, Q11, _)
#define ROW7(v) v(Q15, Q19, Q23, _)
#define ROW8(v) v(Q1, _, _, _)
#define ROW9(v) v(Q5, _, _, _)
#define ROW10(v) v(Q9, _, _, _)
#define ROW11(v) v(Q13, _, _, _)
#define BVEC(v) v(Q24, Q25, Q26, Q27)
#define FACTOR0 Q28
#define DIFF(v) v(Q30, Q31, Q30, Q31)

#include "tile_amd64.h"

// In a tile of one vector, each value of a serves one FMA, which can broadcast it from memory itself.
#undef PRODUCT_ROW
#define PRODUCT_ROW(VECS, row, a, s) VFMADD231PS.BCST a, BVEC(VEC0), row(VEC0)
FIVE_MICROKERNELS(1, VECS1, tile1x1, tile2x1, tile3x1, tile4x1, tile5x1)
MICROKERNEL(tile6x1, 6, 1, ROWS6, VECS1, PREFETCHING_PRODUCTS)
MICROKERNEL(tile7x1, 7, 1, ROWS7, VECS1, PREFETCHING_PRODUCTS)
MICROKERNEL(tile8x1, 8, 1, ROWS8, VECS1, PREFETCHING_PRODUCTS)
MICROKERNEL(tile12x1, 12, 1, ROWS12, VECS1, PREFETCHING_PRODUCTS)

#undef PRODUCT_ROW
#define PRODUCT_ROW BROADCAST_ROW
FIVE_MICROKERNELS(2, VECS2, tile1x2, tile2x2, tile3x2, tile4x2, tile5x2)
MICROKERNEL(tile6x2, 6, 2, ROWS6, VECS2, PREFETCHING_PRODUCTS)
MICROKERNEL(tile7x2, 7, 2, ROWS7, VECS2, PREFETCHING_PRODUCTS)
MICROKERNEL(tile8x2, 8, 2, ROWS8, VECS2, PREFETCHING_PRODUCTS)
FIVE_MICROKERNELS(3, VECS3, tile1x3, tile2x3, tile3x3, tile4x3, tile5x3)
MICROKERNEL(tile6x3, 6, 3, ROWS6, VECS3, PREFETCHING_PRODUCTS)
MICROKERNEL(tile7x3, 7, 3, ROWS7, VECS3, PREFETCHING_PRODUCTS)
MICROKERNEL(tile8x3, 8, 3, ROWS8, VECS3, PREFETCHING_PRODUCTS)
FIVE_MICROKERNELS(4, VECS4, tile1x4, tile2x4, tile3x4, tile4x4, tile5x4)
MICROKERNEL(tile6x4, 6, 4, ROWS6, VECS4, PREFETCHING_PRODUCTS)
