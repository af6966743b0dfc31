// The row kernels on NEON. Two groups of b are loaded at a time, into Q24 to Q31, so that an in-order
// core does not wait for the first.
//
// Needs: neon.h and call.h.
// Defines: what row_groups.h needs, and through it the row kernels.

#define LOAD_GROUP(a, b, c, d)    VLD1.P (ROW_AT)(PANEL_STEP), [V(a).S4, V(b).S4, V(c).S4, V(d).S4]
#define FMA_FROM(first, off, sum) V_FMA_SCALAR(ROW_SCALAR, first+off/16, sum)
#define FMA_GROUP(G)              LOAD_GROUP(Q24, Q25, Q26, Q27); G(FMA_FROM, Q24)
#define FMA_TWO_GROUPS(one, other) \
	LOAD_GROUP(Q24, Q25, Q26, Q27); LOAD_GROUP(Q28, Q29, Q30, Q31) \
	one(FMA_FROM, Q24); other(FMA_FROM, Q28)

#include "row_groups.h"
