// The kernels that every form has, and its table of them.
//
// Needs: FORM, the table's name; TILE_KERNEL and ROW_KERNEL, two kernels' names; and what int8_quantize.h and int8_multiply.h need.
// Defines: FORM_ENTRY, and the kernels for panels of 16 columns. A form with wider panels adds theirs.

#include "../internal/isa/call.h"
#include "int8_quantize.h"
#include "int8_multiply.h"

#define FORM_ENTRY(offset, name) DATA FORM+(offset)(SB)/8, $name<>(SB)

GLOBL FORM(SB), RODATA, $int8Kernels__size
FORM_ENTRY(int8Kernels_measure, measure)
FORM_ENTRY(int8Kernels_measureFactors, measureFactors)
FORM_ENTRY(int8Kernels_measureDynamic, measureDynamic)
FORM_ENTRY(int8Kernels_measureStatic, measureStatic)
FORM_ENTRY(int8Kernels_round, round)
FORM_ENTRY(int8Kernels_roundFactors, roundFactors)
FORM_ENTRY(int8Kernels_roundAffine, roundAffine)

#define PANEL_VECTORS (16/LANES)
#define VECTORS       BY_ISA(VECTORS_2, VECTORS_1, VECTORS_4)
#define GATHER_SUMS   BY_ISA(GATHER_2, GATHER_1, GATHER_4)
#include "int8_panels.h"
