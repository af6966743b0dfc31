// The gain kernel finds by how much each of count candidates for a seed would lower the
// potential of a batch. Each candidate has a row of batchRows squared distances:
//
//	lowered[i] = min(nearest[i], distances[j][i])
//	gains[j]   = Σ weights[i] * (nearest[i] - lowered[i])
//
// Element i goes to partial sum i%16, so that every instruction set adds in one order.
//
// Needs: call.h and registers.h. Defines: the kernel gain.
//
//	group 0 sums    Q8,Q9 scratch

#define LOWERED G8
#define GAINS   G9
#define CLEAR_GAIN(unused, off, sum) V_ZERO(sum)
#define ADD_GAIN(unused, off, sum) \
	V_LOAD(off, P0, Q8); V_LOAD(off, P1, Q9); V_IMIN(Q9, Q8, Q8); V_STORE(Q8, off, LOWERED) \
	V_SUB(Q8, Q9, Q8); V_LOAD(off, P2, Q9); V_FMA(Q9, Q8, sum)

KERNEL(gain)
	I_MOVE(gainArgs_distances(ARGS), P0)
	I_MOVE(gainArgs_gains(ARGS), GAINS)
	I_MOVE(gainArgs_count(ARGS), COUNT)
candidate:
	I_MOVE(gainArgs_nearest(ARGS), P1)
	I_MOVE(gainArgs_weights(ARGS), P2)
	I_MOVE(gainArgs_lowered(ARGS), LOWERED)
	I_MOVE($(const_batchRows/16), INNER)
	GROUP0(CLEAR_GAIN, _)
line:
	GROUP0(ADD_GAIN, _)
	I_ADD($64, P0)
	I_ADD($64, P1)
	I_ADD($64, P2)
	I_ADD($64, LOWERED)
	COUNT_DOWN(INNER, line)
	FOLD_GROUP0(V_ADD)
	V_STORE_FIRST(GAINS)
	I_ADD($4, GAINS)
	COUNT_DOWN(COUNT, candidate)
	RET
