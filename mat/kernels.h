// The kernels that are the same text on every instruction set, and the table of all of them.
//
// Needs: formula.h, and this instruction set's tile_*.h, row_*.h and vector_*.h.

#include "dots.h"
#include "nonzeros.h"
#include "pack.h"
#include "transpose.h"
#include "vector.h"

ENTRY(kernelTable_tile, tile)
ENTRY(kernelTable_dots, dots)
ENTRY(kernelTable_row, row)
ENTRY(kernelTable_nonzeros, nonzeros)
ENTRY(kernelTable_copyPanels, copyPanels)
ENTRY(kernelTable_transpose, transpose)
ENTRY(kernelTable_dot, dot)
ENTRY(kernelTable_distance, distance)
END_ENTRIES(kernelTable__size)
