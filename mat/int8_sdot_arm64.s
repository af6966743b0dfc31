//go:build !purego

// The form for ARMv8.2 with SDOT, which adds four products of signed bytes to each lane.

#include "go_asm.h"
#include "int8_neon.h"

#define DOT(input, quad, offset, sum, w, t) SDOT_LANE(input, quad, w, sum)
#define ADD_PRODUCTS(ROW, input, quad)      ROW(DOT, input, quad)

#define FORM ·int8SDOT
#include "int8_kernels.h"
