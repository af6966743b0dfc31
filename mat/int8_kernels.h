// The kernels that every form has, and its table of them.
//
// Needs: FORM, the table's name; TILE_KERNEL and ROW_KERNEL, two kernels' names; and what int8_quantize.h and int8_multiply.h need.
// Defines: FORM_ENTRY, and the kernels for panels of 16 columns. A form with wider panels adds theirs.

#include "../internal/isa/call.h"
#include "int8_quantize.h"
#include "int8_multiply.h"

#define FORM_ENTRY(offset, name) DATA FORM+(offset)(SB)/8, $name<>(SB)
#define PASSES_ENTRY(offset, measure, round) \
	FORM_ENTRY(offset+quantizeKernels_measure, measure); FORM_ENTRY(offset+quantizeKernels_round, round)

GLOBL FORM(SB), RODATA, $int8Kernels__size
PASSES_ENTRY(int8Kernels_symmetric, measureSymmetric, roundSymmetric)
PASSES_ENTRY(int8Kernels_symmetricFactors, measureSymmetricFactors, roundSymmetricFactors)
PASSES_ENTRY(int8Kernels_dynamic, measureDynamic, roundAffine)
PASSES_ENTRY(int8Kernels_dynamicFactors, measureDynamicFactors, roundAffineFactors)
PASSES_ENTRY(int8Kernels_static, measureStatic, roundAffine)

#define PANEL_VECTORS (16/LANES)
#define VECTORS       BY_ISA(VECTORS_2, VECTORS_1, VECTORS_4)
#define GATHER_SUMS   BY_ISA(GATHER_2, GATHER_1, GATHER_4)
#include "int8_panels.h"
