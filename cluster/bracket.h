// The kernels that turn the screen's integer sums into bounds, and read those. screen.go gives the proof.
//
// Needs: call.h and registers.h. Defines: the kernels bracket and shortlist.

// The bracket kernel takes the sums of count rows with one group of centroids. For the
// n-th row, whose place in its batch is i = places[n], and for each slot j of the group:
//
//	error        = roundings[i].residual*terms.length[j] + roundings[i].length*terms.residual[j]
//	estimate     = terms.norm[j] + roundings[i].scale*terms.scale[j] * (sums[n][j] - terms.offset[j])
//	scores[i][j] = estimate - error
//	ranges[i]    = the least of estimate - error, and the least of estimate + error
//
//	Q2,Q3 those two    Q4-Q6 the row's scale, residual and length    Q7 estimate    Q8 error    Q9 scratch    Q10 ceiling
#define PLACE G8
#define BRACKET(unused, off, unusedSum) \
	V_LOAD(off, P0, Q8); V_LOAD(slotTerms_offset+off, P1, Q9); V_ISUB(Q9, Q8, Q8); V_TO_FLOAT(Q8, Q8) \
	V_LOAD(slotTerms_scale+off, P1, Q9); V_MUL(Q4, Q9, Q9); V_LOAD(slotTerms_norm+off, P1, Q7); V_FMA(Q9, Q8, Q7) \
	V_LOAD(slotTerms_length+off, P1, Q8); V_MUL(Q5, Q8, Q8); V_LOAD(slotTerms_residual+off, P1, Q9); V_FMA(Q6, Q9, Q8) \
	V_SUB(Q8, Q7, Q9); V_STORE(Q9, off, P2); V_MIN(Q9, Q2, Q2); V_ADD(Q8, Q7, Q7); V_MIN(Q7, Q3, Q3)
// ROW_ADDRESS sets d to the start of row PLACE in one of the arguments' arrays.
#define ROW_ADDRESS(array, rowBytes, d) I_MOVE(rowBytes, d); I_MUL(PLACE, d); I_MOVE(array(ARGS), TEMP); I_ADD(TEMP, d)

KERNEL(bracket)
	I_MOVE(bracketArgs_sums(ARGS), P0)
	I_MOVE(bracketArgs_places(ARGS), P3)
	I_MOVE(bracketArgs_count(ARGS), COUNT)
	I_ADDRESS(·rankConstants, G12)
	V_CONSTANT(const_ceilingConstant, Q10)
row:
	I_LOAD32(0, P3, PLACE)
	ROW_ADDRESS(bracketArgs_roundings, $rounding__size, P1)
	V_SPLAT(rounding_scale, P1, Q4)
	V_SPLAT(rounding_residual, P1, Q5)
	V_SPLAT(rounding_length, P1, Q6)
	V_MOVE(Q10, Q2)
	V_MOVE(Q10, Q3)
	ROW_ADDRESS(bracketArgs_scores, bracketArgs_scoreBytes(ARGS), P2)
	I_MOVE(bracketArgs_terms(ARGS), P1)
	I_MOVE(bracketArgs_lines(ARGS), INNER)
line:
	GROUP0(BRACKET, _)
	I_ADD($64, P0)
	I_ADD($slotTerms__size, P1)
	I_ADD($64, P2)
	COUNT_DOWN(INNER, line)
	ROW_ADDRESS(bracketArgs_ranges, bracketArgs_rangeBytes(ARGS), P1)
	V_MOVE(Q2, Q0)
	V_FOLD(V_MIN)
	V_STORE_FIRST(P1)
	I_ADD($scoreRange_high, P1)
	V_MOVE(Q3, Q0)
	V_FOLD(V_MIN)
	V_STORE_FIRST(P1)
	I_ADD($4, P3)
	COUNT_DOWN(COUNT, row)
	RET

// The shortlist kernel compares count scores, a multiple of 16 up to 64, with a limit:
//
//	bit j of above = scores[j] > limit
//	least          = the least of least and of those scores
//
// It goes from the last vector to the first, so that each shifts the earlier bits up.
//
//	Q2 limit    Q3 least    Q4 scores    Q5,Q6 scratch    Q7 least as it was given
KERNEL(shortlist)
	I_MOVE(shortlistArgs_scores(ARGS), P0)
	I_MOVE(shortlistArgs_count(ARGS), COUNT)
	I_INDEX4(P0, COUNT, P0)
	I_SHR(LOG_LANES, COUNT)
	V_SPLAT(shortlistArgs_limit, ARGS, Q2)
	V_SPLAT(shortlistArgs_least, ARGS, Q7)
	V_MOVE(Q7, Q3)
	I_MOVE($0, P1)
vector:
	I_SUB($VECTOR, P0); V_LOAD(0, P0, Q4)
	V_MOVE(Q7, Q5); V_WHERE_GT(Q4, Q2, Q4, Q5, Q6); V_MIN(Q5, Q3, Q3)
	V_BITS_GT(Q4, Q2, TEMP, Q6); I_SHL(LANES, P1); I_OR(TEMP, P1)
	COUNT_DOWN(COUNT, vector)
	I_MOVE(P1, shortlistArgs_above(ARGS))
	FOLD_INTO(shortlistArgs_least, V_MIN, Q3)
	RET
