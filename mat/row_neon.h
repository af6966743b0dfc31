// The row kernels on NEON. An in-order core waits each time it turns from loads to FMAs, so as many
// loads as fit come first. The next panel's address is worked out in their shadow.
//
// Needs: neon.h and call.h.
// Defines: what row_groups.h needs, and through it the row kernels.

#define LOAD_GROUP(at, p, next, a, b, c, d) \
	V_LOAD(at, p, a); ADD PANEL_STEP, p, next; V_LOAD(at+16, p, b); V_LOAD(at+32, p, c); V_LOAD(at+48, p, d)
#define LOAD_Q24(at, p, next)     LOAD_GROUP(at, p, next, Q24, Q25, Q26, Q27)
#define LOAD_TWO(at, p)           LOAD_Q24(at, p, R13); LOAD_GROUP(at, R13, R14, Q28, Q29, Q30, Q31)
#define LOAD_THREE(at, p)         LOAD_TWO(at, p); LOAD_GROUP(at, R14, R15, Q12, Q13, Q14, Q15)
#define FMA_FROM(first, off, sum) V_FMA_SCALAR(ROW_SCALAR, first+off/16, sum)
#define FMA_ONE(at, p, G)         LOAD_Q24(at, p, R13); G(FMA_FROM, Q24)
#define FMA_TWO(at, p, G, H)      LOAD_TWO(at, p); G(FMA_FROM, Q24); H(FMA_FROM, Q28)
#define FMA_GROUPS3(at, p)        LOAD_THREE(at, p); GROUP0(FMA_FROM, Q24); GROUP1(FMA_FROM, Q28); GROUP2(FMA_FROM, Q12)
#define FMA_GROUPS4(at, p) \
	LOAD_THREE(at, p); GROUP0(FMA_FROM, Q24) \
	V_LOAD(at, R15, Q24); V_LOAD(at+16, R15, Q25); V_LOAD(at+32, R15, Q26); V_LOAD(at+48, R15, Q27) \
	GROUP1(FMA_FROM, Q28); GROUP2(FMA_FROM, Q12); GROUP3(FMA_FROM, Q24)

#include "row_groups.h"
