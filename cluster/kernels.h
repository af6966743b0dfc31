// Every kernel of the package, and the table through which dispatch.go finds them.
//
// Needs: go_asm.h, and avx2.h, avx512.h or neon.h.

#include "../internal/isa/call.h"
#include "gather.h"
#include "score.h"
#include "loops.h"

ENTRY(kernelTable_gather, gather)
ENTRY(kernelTable_score, score)
ENTRY(kernelTable_scan, scan)
ENTRY(kernelTable_sift, sift)
ENTRY(kernelTable_potential, potential)
ENTRY(kernelTable_accumulate, accumulate)
ENTRY(kernelTable_prefetch, prefetch)
END_ENTRIES(kernelTable__size)
