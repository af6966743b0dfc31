// The scan kernel measures one row against strips of centroids, each four vectors
// wide with a centroid in a lane:
//
//	out[s][p] = Σ (strip[s][l][p] - row[l])²    l = 0 … cols-1
//
// It lowers args.least to the least result. Then it sets args.close to the sum
// of 1<<closeShift + index over the results below least*stretch + floor.
//
// Needs: call.h and registers.h. Defines: the kernel scan.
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

KERNEL(scan)
	I_MOVE(scanArgs_strip(ARGS), P0)
	I_MOVE(scanArgs_out(ARGS), P1)
	I_MOVE(scanArgs_strips(ARGS), COUNT)
	V_SPLAT(scanArgs_least, ARGS, Q0)
strip:
	I_MOVE(scanArgs_row(ARGS), P2)
	I_MOVE(scanArgs_cols(ARGS), INNER)
	ACROSS(SCAN_CLEAR)
column:
	V_SPLAT(0, P2, Q1)
	ACROSS(SCAN_LOAD)
	I_ADD($4, P2)
	I_ADD($(4*VECTOR), P0)
	ACROSS(SCAN_SUBTRACT)
	ACROSS(SCAN_SQUARE)
	COUNT_DOWN(INNER, column)
	ACROSS(SCAN_STORE)
	I_ADD($(4*VECTOR), P1)
	COUNT_DOWN(COUNT, strip)
	FOLD_INTO(scanArgs_least, V_MIN, Q0)

	// Now Q0 sums the marks, Q2 is the limit, Q3 holds a vector's marks and Q1 their step.
	V_SPLAT(scanArgs_least, ARGS, Q0)
	V_SPLAT(scanArgs_stretch, ARGS, Q1)
	V_SPLAT(scanArgs_floor, ARGS, Q2)
	V_FMA(Q0, Q1, Q2)
	I_ADDRESS(·firstRows, P1)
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
	FOLD_INTO(scanArgs_close, V_IADD, Q0)
	RET
