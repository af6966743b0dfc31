// The row kernels on AVX2, whose FMAs read b straight from memory.
//
// Needs: avx2.h and call.h.
// Defines: what row_groups.h needs, and through it the row kernels.

#define FMA_FROM(address, off, sum) VFMADD231PS off+address, ROW_SCALAR, sum
#define FMA_ONE(at, p, G)           G(FMA_FROM, (at)(p))
#define FMA_TWO(at, p, G, H)        FMA_ONE(at, p, G); H(FMA_FROM, (at)(p)(PANEL_STEP*1))
#define FMA_NEXT(at, p, G)          LEAQ (p)(PANEL_STEP*1), G12; FMA_ONE(at, G12, G)
#define FMA_GROUPS3(at, p)          FMA_ONE(at, p, GROUP0); FMA_NEXT(at, p, GROUP1); FMA_NEXT(at, G12, GROUP2)
#define FMA_GROUPS4(at, p)          FMA_GROUPS3(at, p); FMA_NEXT(at, G12, GROUP3)

#include "row_groups.h"
