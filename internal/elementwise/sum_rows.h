// reduce_rows.h for a sum.
//
// Needs: what that does, except START and COMBINE.

#define START V_ZERO
#define COMBINE V_ADD
#include "reduce_rows.h"
