// The score kernel measures tiles (see gather.h) against a panel of centroids,
// and ranks or stores the results, so that no rows × centroids matrix is needed:
//
//	expanded   v[j][p] = keep*tile[0][p] + panel[0][j] + Σ tile[1+l][p] * panel[1+l][j]
//	direct     v[j][p] =                   panel[0][j] + Σ (tile[1+l][p] - panel[1+l][j])²
//
// Each sum is one chain in order of l. The panel is a run of blocks, each laid
// out [1+cols][height]: TALL ones while that many centroids are left, then LOW ones.
//
// To rank, the last four bits of v are replaced by its place in the block, and
// integer minima keep the two least values of each lane. The ranking struct
// holds them between blocks and between calls. ranking.settle in score.go
// gives the formulas that follow the last block.
//
// Needs: call.h. Defines: the kernel score, and the register names that score_amd64.h and score_neon.h use.
//
//	          sums      tile      panel     differences
//	32 regs   Q0-Q23    Q24,Q25   Q26-Q29   Q30,Q31
//	AVX2      Q0-Q11    Q12,Q13   Q14       Q15

#define TILE       G1
#define PANEL      G2
#define AT         G3 // in the tile, then in out
#define DEPTH      G4
#define TO_SCORE   G5 // centroids
#define OUT        G6
#define RANKS      G7 // moves along the arrays of the ranking struct
#define TILES_LEFT G8
#define AHEAD      G9
#define AHEAD_STEP G10
#define FLAG       G11

// HEIGHTn(M) is M(place in the block, its two sums) for n centroids.
#define HEIGHT2(M)  M(0, Q0, Q1); M(1, Q2, Q3)
#define HEIGHT4(M)  HEIGHT2(M); M(2, Q4, Q5); M(3, Q6, Q7)
#define HEIGHT6(M)  HEIGHT4(M); M(4, Q8, Q9); M(5, Q10, Q11)
#define HEIGHT8(M)  HEIGHT6(M); M(6, Q12, Q13); M(7, Q14, Q15)
#define HEIGHT12(M) HEIGHT8(M); M(8, Q16, Q17); M(9, Q18, Q19); M(10, Q20, Q21); M(11, Q22, Q23)

#define T0   BY_ISA(Q12, Q24, Q24)
#define T1   BY_ISA(Q13, Q25, Q25)
#define T2   BY_ISA(Q14, Q26, Q26)
#define T3   BY_ISA(Q15, Q30, Q30)
#define T4   BY_ISA(Q15, Q31, Q31)
#define TALL BY_ISA(6, 12, 12)
#define LOW  BY_ISA(2, 4, 4)
#define TALL_ROWS(M) BY_ISA(HEIGHT6(M), HEIGHT12(M), HEIGHT12(M))
#define LOW_ROWS(M)  BY_ISA(HEIGHT2(M), HEIGHT4(M), HEIGHT4(M))
#define PICK_TALL(tall, low) tall
#define PICK_LOW(tall, low)  low

#define LOAD_COLUMN V_LOAD(0, AT, T0); V_LOAD(VECTOR, AT, T1); I_ADD($(2*VECTOR), AT)

// PRODUCTS and SQUARES are the inner loops, over the columns.
#ifdef ISA_NEON
#include "score_neon.h"
#else
#include "score_amd64.h"
#endif

#define START(i, a, b) FACTOR(i); V_ADD(T2, T0, a); V_ADD(T2, T1, b)

// RANK keeps the least value so far in T0, and the next in T1. Floats that are
// not negative have the order of their bits, so integer minima serve.
#define RANK(i, x)           TAG(i, x); V_IMAX(x, T0, T2); V_IMIN(x, T0, T0); V_IMIN(T2, T1, T1)
#define RANK_FIRST(i, a, b)  RANK(i, a)
#define RANK_SECOND(i, a, b) RANK(i, b)
#define RANK_HALF(off, ROWS, RANK_ROW) \
	V_LOAD(ranking_best+off, RANKS, T0); V_LOAD(ranking_second+off, RANKS, T1) \
	PREPARE_TAGS \
	ROWS(RANK_ROW) \
	V_STORE(T1, ranking_second+off, RANKS) \
	V_LOAD(ranking_best+off, RANKS, T1); V_STORE(T0, ranking_best+off, RANKS) \
	V_LOAD(ranking_block+off, RANKS, T2); V_SPLAT(scoreArgs_block, ARGS, T3) \
	V_WHERE_LT(T0, T1, T3, T2, T0) \
	V_STORE(T2, ranking_block+off, RANKS)

// ROOT turns a score into a lower bound of a distance, given 0, the ceiling and shrink.
#define ROOT(x, zero, ceiling, shrink) V_IMAX(zero, x, x); V_IMIN(ceiling, x, x); V_SQRT(x, x); V_MUL(shrink, x, x)
#define ROOTS(i, a, b) ROOT(a, T0, T1, T2); ROOT(b, T0, T1, T2)
#define PUT(i, a, b)   V_STORE(a, 0, OUT); V_STORE(b, VECTOR, OUT); I_ADD(AT, OUT)

// The phases of a block. Arguments in lower case, other than height, are labels.
#define START_SUMS(height, ROWS) \
	V_LOAD(ranking_start, RANKS, T0); V_LOAD(ranking_start+VECTOR, RANKS, T1) \
	ROWS(START) \
	NEXT_FACTORS(height)

#define ADD_COLUMNS(height, ROWS, PICK, squareStep, products, productStep, loads, summed) \
	I_MOVE(TILE, AT); I_ADD($(2*VECTOR), AT) \
	I_MOVE(scoreArgs_cols(ARGS), DEPTH) \
	I_MOVE(scoreArgs_form(ARGS), FLAG) \
	IF_EQ(FLAG, $const_expanded, products) \
	SQUARES(squareStep, height, ROWS, PICK) \
	JMP summed \
products: \
	PRODUCTS(productStep, loads, height, ROWS, PICK) \
summed: \
	I_SUB($height, TO_SCORE)

#define RANK_SUMS(height, ROWS) \
	RANK_HALF(0, ROWS, RANK_FIRST) \
	RANK_HALF(VECTOR, ROWS, RANK_SECOND) \
	I_MOVE(scoreArgs_block(ARGS), AT); I_ADD($height, AT); I_MOVE(AT, scoreArgs_block(ARGS))

#define SUMS_TO_BOUNDS(ROWS) \
	V_ZERO(T0); V_CONSTANT(const_ceilingConstant, T1); V_SPLAT(scoreArgs_margins+margins_shrink, ARGS, T2) \
	ROWS(ROOTS)

// FINISH_BLOCK ranks the sums, stores them, or both, as the job says.
#define FINISH_BLOCK(height, ROWS, store) \
	I_MOVE(scoreArgs_job(ARGS), FLAG) \
	IF_EQ(FLAG, $const_storeScores, store) \
	RANK_SUMS(height, ROWS) \
	IF_EQ(FLAG, $const_rankOnly, nextBlock) \
	SUMS_TO_BOUNDS(ROWS) \
store: \
	BYTES(scoreArgs_outRow, AT) \
	ROWS(PUT) \
	JMP nextBlock

// BOTH runs M for each of a tile's two vectors.
#define BOTH(M) M(0); M(VECTOR)
#define START_AT_ZERO(off) V_STORE(Q0, ranking_start+off, RANKS)
#define START_AT_NORM(off) V_LOAD(off, TILE, Q2); V_MUL(Q1, Q2, Q2); V_STORE(Q2, ranking_start+off, RANKS)
#define CLEAR_RANKS(off) \
	V_STORE(Q1, ranking_best+off, RANKS); V_STORE(Q1, ranking_second+off, RANKS); V_STORE(Q0, ranking_block+off, RANKS)

// SETTLE is ranking.settle, with the constants that the kernel loads into Q3 to Q9.
#define SETTLE(off) \
	V_LOAD(ranking_best+off, RANKS, Q0); V_LOAD(ranking_block+off, RANKS, Q1) \
	V_AND(Q6, Q0, Q2); V_IADD(Q2, Q1, Q1); V_STORE(Q1, ranking_label+off, RANKS) \
	V_XOR(Q2, Q0, Q0); V_LOAD(ranking_start+off, RANKS, Q1) \
	V_ADD(Q7, Q0, Q0); V_FMA(Q8, Q1, Q0); V_SQRT(Q0, Q0); V_MUL(Q9, Q0, Q0) \
	V_STORE(Q0, ranking_upper+off, RANKS) \
	V_LOAD(ranking_second+off, RANKS, Q1); ROOT(Q1, Q3, Q4, Q5); V_SUB(Q0, Q1, Q1) \
	V_STORE(Q1, ranking_slack+off, RANKS)

KERNEL(score)
	I_MOVE(scoreArgs_tile(ARGS), TILE)
	I_MOVE(scoreArgs_ranks(ARGS), RANKS)
	BYTES(scoreArgs_lane, AT)
	I_ADD(AT, RANKS)
	I_MOVE(scoreArgs_tiles(ARGS), TILES_LEFT)
	I_MOVE(scoreArgs_ahead(ARGS), AHEAD)
	I_MOVE(scoreArgs_aheadStep(ARGS), AHEAD_STEP)
	I_ADDRESS(·rankConstants, G12)
nextTile:
	I_MOVE(scoreArgs_panel(ARGS), PANEL)
	I_MOVE(scoreArgs_count(ARGS), TO_SCORE)
	I_MOVE(scoreArgs_tiles(ARGS), AT)
	I_SUB(TILES_LEFT, AT)
	I_SHL(LOG_LANES+3, AT)
	I_MOVE(scoreArgs_out(ARGS), OUT)
	I_ADD(AT, OUT)
	I_MOVE(scoreArgs_first(ARGS), AT)
	I_MOVE(AT, scoreArgs_block(ARGS))
	IF_NE(AT, $0, nextBlock)

	// The first call for a tile starts its ranking.
	V_ZERO(Q0)
	V_CONSTANT(const_ceilingConstant, Q1)
	BOTH(CLEAR_RANKS)
	I_MOVE(scoreArgs_form(ARGS), FLAG)
	IF_EQ(FLAG, $const_expanded, norms)
	BOTH(START_AT_ZERO)
	JMP nextBlock
norms:
	V_SPLAT(scoreArgs_margins+margins_keep, ARGS, Q1)
	BOTH(START_AT_NORM)
nextBlock:
	IF_LT(TO_SCORE, $TALL, low)
	START_SUMS(TALL, TALL_ROWS)
	ADD_COLUMNS(TALL, TALL_ROWS, PICK_TALL, tallSquare, tallProducts, tallProduct, tallLoads, tallSummed)
	FINISH_BLOCK(TALL, TALL_ROWS, tallStore)
low:
	IF_EQ(TO_SCORE, $0, scored)
	START_SUMS(LOW, LOW_ROWS)
	ADD_COLUMNS(LOW, LOW_ROWS, PICK_LOW, lowSquare, lowProducts, lowProduct, lowLoads, lowSummed)
	FINISH_BLOCK(LOW, LOW_ROWS, lowStore)
scored:
	I_MOVE(scoreArgs_job(ARGS), FLAG)
	IF_EQ(FLAG, $const_storeScores, settled)
	V_ZERO(Q3)
	V_CONSTANT(const_ceilingConstant, Q4)
	V_SPLAT(scoreArgs_margins+margins_shrink, ARGS, Q5)
	V_CONSTANT(const_placeBitsConstant, Q6)
	V_SPLAT(scoreArgs_margins+margins_floor, ARGS, Q7)
	V_SPLAT(scoreArgs_margins+margins_widen, ARGS, Q8)
	V_SPLAT(scoreArgs_margins+margins_grow, ARGS, Q9)
	BOTH(SETTLE)
settled:
	I_MOVE(scoreArgs_cols(ARGS), AT)
	I_ADD($1, AT)
	I_SHL(LOG_LANES+3, AT)
	I_ADD(AT, TILE)
	I_ADD($(2*VECTOR), RANKS)
	COUNT_DOWN(TILES_LEFT, nextTile)
	RET
