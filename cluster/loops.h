// Plain loops. Their counts are at least 1.

#define P3    G4
#define COUNT G5
#define BITS  G6
#define MORE  G7

// The scan kernel measures one row against strips of centroids, each four vectors
// wide with a centroid in a lane:
//
//	out[s][p] = Σ (strip[s][l][p] - row[l])²    l = 0 … cols-1
//
// It lowers args.least to the least result. Then it sets args.close to the sum
// of 1<<closeShift + index over the results below least*stretch + floor.
//
//	Q0 least    Q1 row[l]    Q4-Q7 sums    Q8-Q11 differences
#define ACROSS(M) M(0, Q4, Q8); M(VECTOR, Q5, Q9); M(2*VECTOR, Q6, Q10); M(3*VECTOR, Q7, Q11)
#define SCAN_CLEAR(off, sum, x)    V_ZERO(sum)
#define SCAN_LOAD(off, sum, x)     V_LOAD(off, P0, x)
#define SCAN_SUBTRACT(off, sum, x) V_SUB(Q1, x, x)
#define SCAN_SQUARE(off, sum, x)   V_FMA(x, x, sum)
#define SCAN_STORE(off, sum, x)    V_STORE(sum, off, P1); V_MIN(sum, Q0, Q0)
#define SCAN_MARK(off, sum, x) \
	V_LOAD(off, P1, x); V_ZERO(sum); V_WHERE_LT(x, Q2, Q3, sum, x); V_IADD(sum, Q0, Q0); V_IADD(Q1, Q3, Q3)
#define FOLD_INTO(field, op) V_FOLD(op); I_MOVE(ARGS, P1); I_ADD($field, P1); V_STORE_FIRST(P1)

KERNEL(scan)
	I_MOVE(scanArgs_strip(ARGS), P0)
	I_MOVE(scanArgs_out(ARGS), P1)
	I_MOVE(scanArgs_strips(ARGS), COUNT)
	V_SPLAT(scanArgs_least, ARGS, Q0)
strip:
	I_MOVE(scanArgs_row(ARGS), P2)
	I_MOVE(scanArgs_cols(ARGS), MORE)
	ACROSS(SCAN_CLEAR)
column:
	V_SPLAT(0, P2, Q1)
	ACROSS(SCAN_LOAD)
	I_ADD($4, P2)
	I_ADD($(4*VECTOR), P0)
	ACROSS(SCAN_SUBTRACT)
	ACROSS(SCAN_SQUARE)
	COUNT_DOWN(MORE, column)
	ACROSS(SCAN_STORE)
	I_ADD($(4*VECTOR), P1)
	COUNT_DOWN(COUNT, strip)
	FOLD_INTO(scanArgs_least, V_MIN)

	// Now Q0 sums the marks, Q2 is the limit, Q3 holds a vector's marks and Q1 their step.
	V_SPLAT(scanArgs_least, ARGS, Q0)
	V_SPLAT(scanArgs_stretch, ARGS, Q1)
	V_SPLAT(scanArgs_floor, ARGS, Q2)
	V_FMA(Q0, Q1, Q2)
	I_ADDRESS(·counting, P1)
	V_SPLAT(4*LANES, P1, Q1)
	V_LOAD(0, P1, Q3)
	V_SPLAT(4, P1, Q0)
	V_SHL(const_closeShift, Q0, Q0)
	V_IADD(Q0, Q3, Q3)
	V_ZERO(Q0)
	I_MOVE(scanArgs_out(ARGS), P1)
	I_MOVE(scanArgs_strips(ARGS), COUNT)
mark:
	ACROSS(SCAN_MARK)
	I_ADD($(4*VECTOR), P1)
	COUNT_DOWN(COUNT, mark)
	FOLD_INTO(scanArgs_close, V_IADD)
	RET

// The sift kernel lowers rows of bounds, each as wide as a tile, and marks
// those that still clear their lane's limit:
//
//	bounds[j][p] = bounds[j][p]*decay - drift[j]
//	bit p of clear[j] = bounds[j][p] > limits[p]
//
//	Q0,Q1 limits    Q2 decay    Q3 drift    Q4,Q5 scratch
#define SIFT(off, limit, bits) \
	V_LOAD(off, P0, Q4); V_MUL(Q2, Q4, Q4); V_SUB(Q3, Q4, Q4); V_STORE(Q4, off, P0) \
	V_BITS_GT(Q4, limit, bits, Q5)

KERNEL(sift)
	I_MOVE(siftArgs_limits(ARGS), P0)
	V_LOAD(0, P0, Q0)
	V_LOAD(VECTOR, P0, Q1)
	V_SPLAT(siftArgs_decay, ARGS, Q2)
	I_MOVE(siftArgs_bounds(ARGS), P0)
	I_MOVE(siftArgs_drift(ARGS), P1)
	I_MOVE(siftArgs_clear(ARGS), P2)
	I_MOVE(siftArgs_count(ARGS), COUNT)
row:
	V_SPLAT(0, P1, Q3)
	SIFT(0, Q0, BITS)
	SIFT(VECTOR, Q1, MORE)
	I_SHL(LANES, MORE)
	I_OR(MORE, BITS)
	I_STORE32(BITS, 0, P2)
	I_ADD($(2*VECTOR), P0)
	I_ADD($4, P1)
	I_ADD($4, P2)
	COUNT_DOWN(COUNT, row)
	RET

// The potential kernel weighs candidates for the next seed. Each has a row of
// batchRows distances. The first candidate is already chosen, and lowers nearest:
//
//	nearest[i] = min(nearest[i], distances[0][i])
//	sums[j]    = Σ weights[i] * min(nearest[i], distances[j][i])
//
// Element i goes to partial sum i%16, and those are folded in the dialect's tree.
//
//	group 0 sums    Q8,Q9 scratch
#define LOWER(unused, off, sum) V_LOAD(off, P0, Q8); V_LOAD(off, P1, Q9); V_IMIN(Q9, Q8, Q8); V_STORE(Q8, off, P1)
#define WEIGH(unused, off, sum) V_LOAD(off, P0, Q8); V_LOAD(off, P1, Q9); V_IMIN(Q9, Q8, Q8); V_LOAD(off, P2, Q9); V_FMA(Q9, Q8, sum)
#define EMPTY(unused, off, sum) V_ZERO(sum)

KERNEL(potential)
	I_MOVE(potentialArgs_distances(ARGS), P0)
	I_MOVE(potentialArgs_nearest(ARGS), P1)
	I_MOVE($(const_batchRows/16), MORE)
lower:
	GROUP0(LOWER, _)
	I_ADD($64, P0)
	I_ADD($64, P1)
	COUNT_DOWN(MORE, lower)
	I_MOVE(potentialArgs_distances(ARGS), P0)
	I_MOVE(potentialArgs_sums(ARGS), P3)
	I_MOVE(potentialArgs_count(ARGS), COUNT)
candidate:
	I_MOVE(potentialArgs_nearest(ARGS), P1)
	I_MOVE(potentialArgs_weights(ARGS), P2)
	I_MOVE($(const_batchRows/16), MORE)
	GROUP0(EMPTY, _)
weigh:
	GROUP0(WEIGH, _)
	I_ADD($64, P0)
	I_ADD($64, P1)
	I_ADD($64, P2)
	COUNT_DOWN(MORE, weigh)
	FOLD_GROUP0(V_ADD)
	V_STORE_FIRST(P3)
	I_ADD($4, P3)
	COUNT_DOWN(COUNT, candidate)
	RET

// The accumulate kernel adds a row, or its squared differences from a centre,
// to float64 sums. cols is a multiple of 8. Nothing is fused, so that Go gives the same bits.
//
//	sums[l] += weight * row[l]    or    sums[l] += weight * (row[l] - centre[l])²
//
// In the first case, errors[l] grows by the square of what rounding lost (Knuth's two-sum).
//
//	Q0 term    Q1 old sum    Q2 weight    Q3 new sum    Q4,Q5 scratch
#define ADD_TERM D_MUL(Q2, Q0, Q0); V_LOAD(0, P0, Q1); D_ADD(Q0, Q1, Q3); V_STORE(Q3, 0, P0)
#define NEXT_TERM(label) I_ADD($VECTOR, P0); I_ADD($(VECTOR/2), P1); COUNT_DOWN(COUNT, label); RET

KERNEL(accumulate)
	I_MOVE(accumulateArgs_sums(ARGS), P0)
	I_MOVE(accumulateArgs_row(ARGS), P1)
	I_MOVE(accumulateArgs_centre(ARGS), P2)
	I_MOVE(accumulateArgs_errors(ARGS), P3)
	I_MOVE(accumulateArgs_cols(ARGS), COUNT)
	I_SHR(LOG_LANES-1, COUNT)
	D_SPLAT(accumulateArgs_weight, ARGS, Q2)
	IF_NE(P2, $0, square)
	IF_NE(P3, $0, watched)
plain:
	D_WIDEN(0, P1, Q0)
	ADD_TERM
	NEXT_TERM(plain)
watched:
	D_WIDEN(0, P1, Q0)
	ADD_TERM
	D_SUB(Q1, Q3, Q4); D_SUB(Q4, Q3, Q5); D_SUB(Q5, Q1, Q1); D_SUB(Q4, Q0, Q0); D_ADD(Q1, Q0, Q0)
	D_MUL(Q0, Q0, Q0); V_LOAD(0, P3, Q1); D_ADD(Q0, Q1, Q1); V_STORE(Q1, 0, P3)
	I_ADD($VECTOR, P3)
	NEXT_TERM(watched)
square:
	D_WIDEN(0, P1, Q0)
	D_WIDEN(0, P2, Q1)
	I_ADD($(VECTOR/2), P2)
	D_SUB(Q1, Q0, Q0)
	D_MUL(Q0, Q0, Q0)
	ADD_TERM
	NEXT_TERM(square)

// The prefetch kernel asks for LEFT cache lines, from P0 on.
KERNEL(prefetch)
line:
	PREFETCH(0, P0)
	I_ADD($64, P0)
	COUNT_DOWN(LEFT, line)
	RET
