// Every kernel of the package, and the table through which dispatch.go finds them.
//
// Needs: go_asm.h, and avx2.h, avx512.h or neon.h. Defines: the kernel prefetch, and the table.

#include "../internal/isa/call.h"
#include "registers.h"
#include "gather.h"
#include "score.h"
#include "scan.h"
#include "quantize.h"
#include "bracket.h"
#include "sift.h"
#include "gain.h"
#include "accumulate.h"

// The prefetch kernel asks for LEFT cache lines, from P0 on.
KERNEL(prefetch)
line:
	PREFETCH(0, P0)
	I_ADD($64, P0)
	COUNT_DOWN(LEFT, line)
	RET

ENTRY(kernelTable_gather, gather)
ENTRY(kernelTable_score, score)
ENTRY(kernelTable_scan, scan)
ENTRY(kernelTable_quantize, quantize)
ENTRY(kernelTable_bracket, bracket)
ENTRY(kernelTable_shortlist, shortlist)
ENTRY(kernelTable_sift, sift)
ENTRY(kernelTable_gain, gain)
ENTRY(kernelTable_accumulate, accumulate)
ENTRY(kernelTable_prefetch, prefetch)
END_ENTRIES(kernelTable__size)
