// The row kernels on AVX2, whose FMAs read b straight from memory.
//
// Needs: avx2.h and call.h.
// Defines: what row_groups.h needs, and through it the row kernels.

#define FMA_FROM(p, off, sum)      VFMADD231PS (off)(p), ROW_SCALAR, sum
#define FMA_GROUP(G)               G(FMA_FROM, ROW_AT); I_ADD(PANEL_STEP, ROW_AT)
#define FMA_TWO_GROUPS(one, other) FMA_GROUP(one); FMA_GROUP(other)

#include "row_groups.h"
