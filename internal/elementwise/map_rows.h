// The body of a kernel that runs a formula over each row.
//
// Needs: kernels.h and FORMULA, which it undefines.

	FIRST_ROW
row:
	I_MOVE(args_z(ARGS), THIRD)
#include "../isa/map.h"
	NEXT_ROW(DST, OTHER)
