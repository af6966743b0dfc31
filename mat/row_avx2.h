// The row kernels on AVX2, whose FMAs read b straight from memory.
//
// Needs: avx2.h and call.h.
// Defines: what row_groups.h needs, and through it the row kernels.

#define FMA_FROM(p, off, sum) VFMADD231PS (off)(p), ROW_SCALAR, sum
#define FMA_NEXT(p, G)        LEAQ (p)(PANEL_STEP*1), G12; G(FMA_FROM, G12)
#define FMA_ONE(p, G)         G(FMA_FROM, p)
#define FMA_TWO(p, G, H)      FMA_ONE(p, G); FMA_NEXT(p, H)
#define FMA_GROUPS3(p)        FMA_GROUPS2(p); FMA_NEXT(G12, GROUP2)
#define FMA_GROUPS4(p)        FMA_GROUPS3(p); FMA_NEXT(G12, GROUP3)

#include "row_groups.h"
