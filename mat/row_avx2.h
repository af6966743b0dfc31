// How row.h takes a group of b at ROW_AT on AVX2: straight from memory.

#define ROW_TAKE(p, off, sum) VFMADD231PS (off)(p), Q8, sum
#define TAKE_GROUP(G)         G(ROW_TAKE, ROW_AT); I_ADD(GROUP, ROW_AT)
#define TAKE_PAIR(one, next)  TAKE_GROUP(one); TAKE_GROUP(next)

#include "row_groups.h"
