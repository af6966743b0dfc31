// The parts of row.h for AVX2 and NEON, where each group of b is a panel of its own and four groups
// fill the registers. The second chain of split-k takes the registers of the groups that are not in use.
//
// Needs: FMA_GROUPS3, FMA_GROUPS4, and FMA_ONE and FMA_TWO, which take one or two panels into any groups.
// Defines: what row.h needs, and through it the row kernels.

#define PANEL_STEP  G11 // bytes between panels
#define LOAD_PANELS BYTES(rowArgs_bPanel, PANEL_STEP)

#define FMA_GROUPS1(at, p) FMA_ONE(at, p, GROUP0)
#define FMA_GROUPS2(at, p) FMA_TWO(at, p, GROUP0, GROUP1)

#define SPLIT_SUMS1(M) GROUP1(M, _)
#define SPLIT_SUMS2(M) GROUP2(M, _); GROUP3(M, _)
#define SPLIT_FMA1(at, p)  FMA_ONE(at, p, GROUP1)
#define SPLIT_FMA2(at, p)  FMA_TWO(at, p, GROUP2, GROUP3)
#define SPLIT_JOIN1    FOLD_GROUPS_TO_1(V_ADD)
#define SPLIT_JOIN2    FOLD_GROUPS_TO_2(V_ADD)

#include "row.h"
