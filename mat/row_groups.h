// The steps of row.h where a group is several registers, and 64 columns fill
// them. The later halves take the groups that 16 or 32 columns leave free.

#define ROW_WIDTHS 4
#define LOAD_STRIDES BYTES(rowArgs_bGroup, GROUP)

#define TAKE1 TAKE_GROUP(GROUP0)
#define TAKE2 TAKE_PAIR(GROUP0, GROUP1)
#define TAKE3 TAKE2; TAKE_GROUP(GROUP2)
#define TAKE4 TAKE2; TAKE_PAIR(GROUP2, GROUP3)

#define LATE1(p) I_MOVE(p, ROW_AT); TAKE_GROUP(GROUP1)
#define LATE2(p) I_MOVE(p, ROW_AT); TAKE_PAIR(GROUP2, GROUP3)

#define HALVES1 HALVES(TAKE1, LATE1, GROUP1(ROW_CLEAR, _), FOLD_GROUPS_TO_1(V_ADD))
#define HALVES2 HALVES(TAKE2, LATE2, GROUP2(ROW_CLEAR, _); GROUP3(ROW_CLEAR, _), FOLD_GROUPS_TO_2(V_ADD))
#define HALVES3 NOP
#define HALVES4 NOP

#include "row.h"
