//go:build !purego

// The form for ARMv8.0. The low half of a vector of weights meets a quad's first two inputs, and the high half
// its last two. Two products are added in 16 bits, so an input and a weight may not both be -128.

#include "go_asm.h"
#include "int8_neon.h"

#define MULTIPLY_LOW(a, b, offset, sum, w, t) SMULL_8H(SPLAT, w, t)
#define ADD_HIGH(a, b, offset, sum, w, t)     SMLAL2_8H(SPLAT2, w, t)
#define ADD_PAIRS(a, b, offset, sum, w, t)    SADALP_4S(t, sum)
#define ADD_PRODUCTS(ROW, input, quad) \
	DUP_8H(2*quad, input, SPLAT) \
	DUP_8H(2*quad+1, input, SPLAT2) \
	ROW(MULTIPLY_LOW, _, _) \
	ROW(ADD_HIGH, _, _) \
	ROW(ADD_PAIRS, _, _)

#define FORM ·int8NEON
#include "int8_kernels.h"
