// The dialect on AVX-512: 32 registers of 16 lanes. K1 and K2 belong to the macros.
//
// Needs: INTERNAL_PACKAGE, in a package under internal, since paths start from the package's folder.
// Defines: all of amd64.h, BY_ISA, LANES, VECTOR, the vector registers Q0 to Q31, and the macros for
// constants, tails, comparisons, folds and groups.

#ifdef INTERNAL_PACKAGE
#include "../isa/amd64.h"
#else
#include "../internal/isa/amd64.h"
#endif

#define ISA_AVX512
#define BY_ISA(avx2, avx512, neon) avx512
#define LANES 16
#define LOG_LANES 4
#define VECTOR 64 // bytes

#define Q0 Z0
#define Q1 Z1
#define Q2 Z2
#define Q3 Z3
#define Q4 Z4
#define Q5 Z5
#define Q6 Z6
#define Q7 Z7
#define Q8 Z8
#define Q9 Z9
#define Q10 Z10
#define Q11 Z11
#define Q12 Z12
#define Q13 Z13
#define Q14 Z14
#define Q15 Z15
#define Q16 Z16
#define Q17 Z17
#define Q18 Z18
#define Q19 Z19
#define Q20 Z20
#define Q21 Z21
#define Q22 Z22
#define Q23 Z23
#define Q24 Z24
#define Q25 Z25
#define Q26 Z26
#define Q27 Z27
#define Q28 Z28
#define Q29 Z29
#define Q30 Z30
#define Q31 Z31

// C0 to C15 hold constants, in the place of Q16 to Q31.
#define C0 Z16
#define C1 Z17
#define C2 Z18
#define C3 Z19
#define C4 Z20
#define C5 Z21
#define C6 Z22
#define C7 Z23
#define C8 Z24
#define C9 Z25
#define C10 Z26
#define C11 Z27
#define C12 Z28
#define C13 Z29
#define C14 Z30
#define C15 Z31

// V_CONSTANT loads entry i of the table of isa.Constant at G12, and V_LOAD_CONSTANT one at any address.
#define V_CONSTANT(i, d) VBROADCASTSS ((i)*32)(G12), d
#define V_LOAD_CONSTANT(off, base, d) V_SPLAT(off, base, d)

// The first n lanes of a vector, 0 < n < LANES. V_SET_TAIL comes first, and makes the mask 2ⁿ - 1.
// Loads clear the other lanes. Both may overwrite Q15 on AVX2.
#define V_SET_TAIL(n, t)              XORL t, t; BTSL n, t; DECL t; KMOVW t, K1
#define V_LOAD_TAIL(n, off, base, d)  VMOVUPS.Z (off)(base), K1, d
#define V_STORE_TAIL(n, x, off, base) VMOVUPS x, K1, (off)(base)
#define V_STORE_QUARTER_TAIL(n, base) VMOVUPS X0, K1, (base) // n < 4 lanes of Q0

// d = min(x, c) or max(x, c), and NaN if x is. d is not x.
#define V_AT_MOST(c, x, d)  VMINPS x, c, d
#define V_AT_LEAST(c, x, d) VMAXPS x, c, d

// d &= x | c, and x may be overwritten. 0xe0 is the truth table of that.
#define V_AND_OR(c, x, d) VPTERNLOGD $0xe0, c, x, d

// Where x < c (or x > c, or x is NaN), d becomes y, or zero. t may be overwritten.
#define V_WHERE_LT(x, c, y, d, t) VCMPPS CMP_LT, c, x, K2; VMOVAPS y, K2, d
#define V_WHERE_GT(x, c, y, d, t) VCMPPS CMP_GT, c, x, K2; VMOVAPS y, K2, d
#define V_WHERE_NAN(x, y, d, t)   VCMPPS CMP_NAN, x, x, K2; VMOVAPS y, K2, d
#define V_CLEAR_LT(x, c, d, t)    VCMPPS CMP_LT, c, x, K2; VXORPS d, d, K2, d

// Bit i of g says that lane i of x is not zero. Overwrites x and t.
#define V_NONZERO(x, g, t) V_ZERO(t); VCMPPS CMP_NE, t, x, K2; KMOVW K2, g
// Bit i of g says that x > c in lane i. t may be overwritten.
#define V_BITS_GT(x, c, g, t) VCMPPS CMP_GT, c, x, K2; KMOVW K2, g

// V_FOLD combines the lanes of Q0 into its first: i with i+8, then with i+4,
// i+2 and i+1. It overwrites Q1.
#define V_FOLD(op) VEXTRACTF32X8 $1, Z0, Y1; op(Y1, Y0, Y0); FOLD_8_LANES(op)

// A group is 16 floats whatever the vector's width, which is how sums come to
// have one order everywhere. GROUPn(M, a) is M(a, byte offset, register) for each
// register of group n.
#define GROUP0(M, a) M(a, 0, Q0)
#define GROUP1(M, a) M(a, 0, Q1)
#define GROUP2(M, a) M(a, 0, Q2)
#define GROUP3(M, a) M(a, 0, Q3)
#define FOLD_GROUPS_TO_2(op) op(Q2, Q0, Q0); op(Q3, Q1, Q1)
#define FOLD_GROUPS_TO_1(op) op(Q1, Q0, Q0)
#define FOLD_GROUP0(op)      V_FOLD(op)

// Turns the registers of a group, as many as it has, so that the second becomes the first.
#define ROTATE_GROUP(t, a, b, c, d)
