// The microkernels on AVX2: up to 6 rows by 2 vectors, 12 by 1, or 3 by 4.
//
// Needs: avx2.h and call.h.
// Defines: the registers that tile.h needs, and through it the microkernels.

#define ROW0(v) v(Q0, Q1, Q6, Q7)
#define ROW1(v) v(Q2, Q3, Q8, Q9)
#define ROW2(v) v(Q4, Q5, Q10, Q11)
#define ROW3(v) v(Q6, Q7, _, _)
#define ROW4(v) v(Q8, Q9, _, _)
#define ROW5(v) v(Q10, Q11, _, _)
#define ROW6(v) v(Q1, _, _, _)
#define ROW7(v) v(Q3, _, _, _)
#define ROW8(v) v(Q5, _, _, _)
#define ROW9(v) v(Q7, _, _, _)
#define ROW10(v) v(Q9, _, _, _)
#define ROW11(v) v(Q11, _, _, _)
#define BVEC(v) v(Q12, Q13, Q14, Q15)
#define FACTOR0 Q14
#define DIFF(v) Q15

#include "tile_amd64.h"

FIVE_MICROKERNELS(1, VECS1, tile1x1, tile2x1, tile3x1, tile4x1, tile5x1)
MICROKERNEL(tile6x1, 6, 1, ROWS6, VECS1, PREFETCHING_PRODUCTS)
MICROKERNEL(tile7x1, 7, 1, ROWS7, VECS1, PREFETCHING_PRODUCTS)
MICROKERNEL(tile8x1, 8, 1, ROWS8, VECS1, PREFETCHING_PRODUCTS)
MICROKERNEL(tile12x1, 12, 1, ROWS12, VECS1, PREFETCHING_PRODUCTS)
FIVE_MICROKERNELS(2, VECS2, tile1x2, tile2x2, tile3x2, tile4x2, tile5x2)
MICROKERNEL(tile6x2, 6, 2, ROWS6, VECS2, PREFETCHING_PRODUCTS)

// Two or three rows have too few chains in one panel, so their tiles span two, half of bPanel apart.
// The values of a then stay in registers, and b passes through Q12. These cannot measure distances.
#define LOW_ROWS2(M, VECS) M(VECS, ROW0, A0, Q13); M(VECS, ROW1, A1, Q14)
#define LOW_ROWS3(M, VECS) LOW_ROWS2(M, VECS); M(VECS, ROW2, A2, Q15)
#define LOW_FACTOR(v, row, a, s) V_LOAD_SCALAR(a, s)
#define LOW_FMA(v, row, a, s)    V_FMA(s, Q12, row(v))
#define LOW_COLUMN(v, ROWS, s)   VMOVUPS v((B), 32(B), (B)(G11*2), 32(B)(G11*2)), Q12; ROWS(LOW_FMA, v)
#define TWO_PANEL_PRODUCTS(height, ROWS, VECS, scale, step, unused1, unused2) \
	I_MOVE(tileArgs_bPanel(ARGS), G11) \
step: \
	ROWS(LOW_FACTOR, _); VECS(LOW_COLUMN, LOW_COLUMN, ROWS, _) \
	I_ADD(ASTEP, A); I_ADD(BSTEP, B) \
	COUNT_DOWN(DEPTH, step)

MICROKERNEL(tile2x3, 2, 3, LOW_ROWS2, VECS3, TWO_PANEL_PRODUCTS)
MICROKERNEL(tile3x3, 3, 3, LOW_ROWS3, VECS3, TWO_PANEL_PRODUCTS)
MICROKERNEL(tile2x4, 2, 4, LOW_ROWS2, VECS4, TWO_PANEL_PRODUCTS)
MICROKERNEL(tile3x4, 3, 4, LOW_ROWS3, VECS4, TWO_PANEL_PRODUCTS)
