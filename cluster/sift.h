// The sift kernel lowers rows of bounds, each as wide as a tile, and marks
// those that still clear their lane's limit:
//
//	bounds[j][p] = bounds[j][p]*decay - drift[j]
//	bit p of clear[j] = bounds[j][p] > limits[p]
//
// Needs: call.h and registers.h. Defines: the kernel sift.
//
//	Q0,Q1 limits    Q2 decay    Q3 drift    Q4,Q5 scratch

#define BITS G8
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
	SIFT(VECTOR, Q1, TEMP)
	I_SHL(LANES, TEMP)
	I_OR(TEMP, BITS)
	I_STORE32(BITS, 0, P2)
	I_ADD($(2*VECTOR), P0)
	I_ADD($4, P1)
	I_ADD($4, P2)
	COUNT_DOWN(COUNT, row)
	RET
