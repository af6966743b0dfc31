// The tiles on AVX2: up to 6 rows by 2 vectors, or 12 by 1.

#define ROW0(v) v(Q0, Q1, _, _)
#define ROW1(v) v(Q2, Q3, _, _)
#define ROW2(v) v(Q4, Q5, _, _)
#define ROW3(v) v(Q6, Q7, _, _)
#define ROW4(v) v(Q8, Q9, _, _)
#define ROW5(v) v(Q10, Q11, _, _)
#define ROW6(v) v(Q1, _, _, _)
#define ROW7(v) v(Q3, _, _, _)
#define ROW8(v) v(Q5, _, _, _)
#define ROW9(v) v(Q7, _, _, _)
#define ROW10(v) v(Q9, _, _, _)
#define ROW11(v) v(Q11, _, _, _)
#define BVEC(v) v(Q12, Q13, _, _)
#define FACTOR0 Q14
#define DIFF(v) Q15

#include "tile_amd64.h"

FIVE_TILES(1, VECS1, tile1x1, tile2x1, tile3x1, tile4x1, tile5x1)
TILE(tile6x1, 6, 1, ROWS6, VECS1, PREFETCHING_PRODUCTS)
TILE(tile7x1, 7, 1, ROWS7, VECS1, PREFETCHING_PRODUCTS)
TILE(tile8x1, 8, 1, ROWS8, VECS1, PREFETCHING_PRODUCTS)
TILE(tile12x1, 12, 1, ROWS12, VECS1, PREFETCHING_PRODUCTS)
FIVE_TILES(2, VECS2, tile1x2, tile2x2, tile3x2, tile4x2, tile5x2)
TILE(tile6x2, 6, 2, ROWS6, VECS2, PREFETCHING_PRODUCTS)
