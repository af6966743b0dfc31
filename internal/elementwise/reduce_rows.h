// The body of a kernel that reduces each row to one value of dst. TERM reads x from SRC and y from P0.
//
// Needs: kernels.h, and START, TERM and COMBINE as reduce.h describes them.
// It undefines those and these two hooks:
//
//	START_ROW  if defined, comes before each row
//	FINISH     if defined, turns the first lane of Q0 into the result, unless args.partial is set

	I_MOVE(DST, RESULT)
	I_MOVE(OTHER, P0)
	EACH_ROW(args_resultStep, RESULT, P0)
#ifdef START_ROW
	START_ROW
#undef START_ROW
#endif
#define TERMS IN_ORDER
#include "../isa/reduce.h"
#ifdef FINISH
	I_MOVE(args_partial(ARGS), SPARE)
	IF_NE(SPARE, $0, store)
	FINISH
store:
#undef FINISH
#endif
	V_STORE_FIRST(RESULT)
	END_ROW
