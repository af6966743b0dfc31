// The dialect on AVX2 with FMA: 16 registers of 8 lanes. avx512.h describes the macros.
//
// Needs: INTERNAL_PACKAGE, in a package under internal, since paths start from the package's folder.
// Defines: what avx512.h does, except Q16 to Q31 and C0 to C15.

#ifdef INTERNAL_PACKAGE
#include "../isa/amd64.h"
#else
#include "../internal/isa/amd64.h"
#endif

#define ISA_AVX2
#define BY_ISA(avx2, avx512, neon) avx2
#define LANES 8
#define LOG_LANES 3
#define VECTOR 32 // bytes

#define Q0 Y0
#define Q1 Y1
#define Q2 Y2
#define Q3 Y3
#define Q4 Y4
#define Q5 Y5
#define Q6 Y6
#define Q7 Y7
#define Q8 Y8
#define Q9 Y9
#define Q10 Y10
#define Q11 Y11
#define Q12 Y12
#define Q13 Y13
#define Q14 Y14
#define Q15 Y15

// With no registers to spare, constants are read from the table each time.
#define V_CONSTANT(i, d) VMOVUPS ((i)*32)(G12), d
#define V_LOAD_CONSTANT(off, base, d) V_LOAD(off, base, d)

// Tails move in pieces of 4, 2 and 1. VMASKMOVPS stores take tens of cycles on
// AMD cores such as Zen 3, and emulators let its loads fault on masked lanes.
#define V_SET_TAIL(n, t)
#define V_LOAD_TAIL(n, off, base, d) \
	VXORPS X15, X15, X15 \
	TESTB $1, n; JEQ 7(PC) \
	VMOVSS (off-4)(base)(n*4), X15 \
	TESTB $2, n; JEQ 7(PC) \
	VPSLLDQ $8, X15, X15; VMOVLPS (off-12)(base)(n*4), X15, X15; JMP 4(PC) \
	TESTB $2, n; JEQ 2(PC) \
	VMOVSD (off-8)(base)(n*4), X15 \
	TESTB $4, n; JEQ 3(PC) \
	VINSERTF128 $1, X15, Y15, Y15; VINSERTF128 $0, (off)(base), Y15, Y15 \
	VMOVAPS Y15, d
#define V_STORE_TAIL(n, x, off, base) \
	VMOVAPS x, Y15 \
	TESTB $4, n; JEQ 3(PC) \
	VMOVUPS X15, (off)(base); VEXTRACTF128 $1, Y15, X15 \
	TESTB $1, n; JEQ 7(PC) \
	TESTB $2, n; JEQ 3(PC) \
	VMOVLPS X15, (off-12)(base)(n*4); VMOVHLPS X15, X15, X15 \
	VMOVSS X15, (off-4)(base)(n*4); JMP 4(PC) \
	TESTB $2, n; JEQ 2(PC) \
	VMOVLPS X15, (off-8)(base)(n*4)
#define V_STORE_QUARTER_TAIL(n, base) V_STORE_TAIL(n, Q0, 0, base)

#define V_AT_MOST(c, x, d)  VMOVUPS c, d; VMINPS x, d, d
#define V_AT_LEAST(c, x, d) VMOVUPS c, d; VMAXPS x, d, d

#define V_AND_OR(c, x, d) V_OR(c, x, x); V_AND(x, d, d)

#define V_WHERE_LT(x, c, y, d, t) VCMPPS CMP_LT, c, x, t; VBLENDVPS t, y, d, d
#define V_WHERE_GT(x, c, y, d, t) VCMPPS CMP_GT, c, x, t; VBLENDVPS t, y, d, d
#define V_WHERE_NAN(x, y, d, t)   VCMPPS CMP_NAN, x, x, t; VBLENDVPS t, y, d, d
#define V_CLEAR_LT(x, c, d, t)    VCMPPS CMP_LT, c, x, t; VANDNPS d, t, d

#define V_NONZERO(x, g, t) V_ZERO(t); VCMPPS CMP_NE, t, x, x; VMOVMSKPS x, g
#define V_BITS_GT(x, c, g, t) VCMPPS CMP_GT, c, x, t; VMOVMSKPS t, g

#define V_FOLD(op) FOLD_8_LANES(op)

#define GROUP0(M, a) M(a, 0, Q0); M(a, 32, Q1)
#define GROUP1(M, a) M(a, 0, Q2); M(a, 32, Q3)
#define GROUP2(M, a) M(a, 0, Q4); M(a, 32, Q5)
#define GROUP3(M, a) M(a, 0, Q6); M(a, 32, Q7)
#define FOLD_GROUPS_TO_2(op) op(Q4, Q0, Q0); op(Q5, Q1, Q1); op(Q6, Q2, Q2); op(Q7, Q3, Q3)
#define FOLD_GROUPS_TO_1(op) op(Q2, Q0, Q0); op(Q3, Q1, Q1)
#define FOLD_GROUP0(op)      op(Q1, Q0, Q0); V_FOLD(op)
#define ROTATE_GROUP(t, a, b, c, d) V_MOVE(a, t); V_MOVE(b, a); V_MOVE(t, b)
