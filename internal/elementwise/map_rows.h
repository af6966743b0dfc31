// The body of a kernel that runs a formula over each row.
//
// Needs: kernels.h and FORMULA, which it undefines.

	EACH_ROW(args_dstGap, DST, OTHER)
	I_MOVE(args_z(ARGS), THIRD)
#include "../isa/map.h"
	END_ROW
