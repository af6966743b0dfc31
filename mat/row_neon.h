// How row.h takes groups of b at ROW_AT on NEON: through Q24 to Q31, two at a
// time, so that an in-order core does not wait for the first.

#define FETCH_GROUP(a, b, c, d) \
	FMOVQ (ROW_AT), F(a); FMOVQ 16(ROW_AT), F(b); FMOVQ 32(ROW_AT), F(c); FMOVQ 48(ROW_AT), F(d) \
	I_ADD(GROUP, ROW_AT)
#define ROW_TAKE(first, off, sum) V_FMA_SCALAR(Q8, first+off/16, sum)
#define TAKE_GROUP(G)             FETCH_GROUP(Q24, Q25, Q26, Q27); G(ROW_TAKE, Q24)
#define TAKE_PAIR(one, next) \
	FETCH_GROUP(Q24, Q25, Q26, Q27); FETCH_GROUP(Q28, Q29, Q30, Q31) \
	one(ROW_TAKE, Q24); next(ROW_TAKE, Q28)

#include "row_groups.h"
