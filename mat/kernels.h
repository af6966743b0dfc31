// The kernels that are the same text on every instruction set, and the table of all of them.
//
// Needs: formula.h, and this instruction set's tile_*.h and row_*.h.
// Defines: the kernelTable of dispatch.go. An entry that this instruction set lacks stays 0.

#include "dots.h"
#include "nonzeros.h"
#include "pack.h"
#include "transpose.h"
#include "vector.h"

#define TWO_ENTRIES(offset, a, b)        ENTRY(offset, a); ENTRY(offset+8, b)
#define FOUR_ENTRIES(offset, a, b, c, d) TWO_ENTRIES(offset, a, b); TWO_ENTRIES(offset+16, c, d)

ENTRY(kernelTable_tile, tile)
ENTRY(kernelTable_dots, dots)
ENTRY(kernelTable_eachRow, eachRow)
ENTRY(kernelTable_nonzeros, nonzeros)
ENTRY(kernelTable_copyPanels, copyPanels)
ENTRY(kernelTable_transpose, transpose)
ENTRY(kernelTable_dot, dot)
ENTRY(kernelTable_distance, distance)
FOUR_ENTRIES(kernelTable_denseRow, row16, row32, row48, row64)
#ifdef ISA_AVX512
FOUR_ENTRIES(kernelTable_denseRow+32, row80, row96, row112, row128)
#endif
FOUR_ENTRIES(kernelTable_sparseRow, sparseRow16, sparseRow32, sparseRow48, sparseRow64)
#ifdef ISA_AVX512
FOUR_ENTRIES(kernelTable_sparseRow+32, sparseRow80, sparseRow96, sparseRow112, sparseRow128)
#endif
TWO_ENTRIES(kernelTable_splitRow, splitRow16, splitRow32)
#ifdef ISA_AVX512
TWO_ENTRIES(kernelTable_splitRow+16, splitRow48, splitRow64)
#endif
END_ENTRIES(kernelTable__size)
