// The row kernels on AVX-512, where a panel is four groups side by side. Q4 to Q7 hold either the
// second chain of split-k or the sums of a second panel, which may be narrower than the first.
//
// Needs: avx512.h and call.h.
// Defines: what row.h needs, and the row kernels for up to eight groups.

#define B2      G11 // the next row of the second panel
#define B2_STEP G12
#define LOAD_PANELS I_MOVE(rowArgs_b2(ARGS), B2); BYTES(rowArgs_b2Step, B2_STEP)

#define FMA_GROUPS1(at, p) VFMADD231PS (at)(p), ROW_SCALAR, Q0
#define FMA_GROUPS2(at, p) FMA_GROUPS1(at, p); VFMADD231PS (at+64)(p), ROW_SCALAR, Q1
#define FMA_GROUPS3(at, p) FMA_GROUPS2(at, p); VFMADD231PS (at+128)(p), ROW_SCALAR, Q2
#define FMA_GROUPS4(at, p) FMA_GROUPS3(at, p); VFMADD231PS (at+192)(p), ROW_SCALAR, Q3

#define FMA_UPPER1(at, p) VFMADD231PS (at)(p), ROW_SCALAR, Q4
#define FMA_UPPER2(at, p) FMA_UPPER1(at, p); VFMADD231PS (at+64)(p), ROW_SCALAR, Q5
#define FMA_UPPER3(at, p) FMA_UPPER2(at, p); VFMADD231PS (at+128)(p), ROW_SCALAR, Q6
#define FMA_UPPER4(at, p) FMA_UPPER3(at, p); VFMADD231PS (at+192)(p), ROW_SCALAR, Q7

#define GROUP4(M, a) M(a, 0, Q4)
#define GROUP5(M, a) M(a, 0, Q5)
#define GROUP6(M, a) M(a, 0, Q6)
#define GROUP7(M, a) M(a, 0, Q7)
#define UPPER_SUMS1(M) GROUP4(M, 256)
#define UPPER_SUMS2(M) UPPER_SUMS1(M); GROUP5(M, 320)
#define UPPER_SUMS3(M) UPPER_SUMS2(M); GROUP6(M, 384)
#define UPPER_SUMS4(M) UPPER_SUMS3(M); GROUP7(M, 448)

#define SPLIT_SUMS1 UPPER_SUMS1
#define SPLIT_SUMS2 UPPER_SUMS2
#define SPLIT_FMA1  FMA_UPPER1
#define SPLIT_FMA2  FMA_UPPER2
#define SPLIT_JOIN1 V_ADD(Q4, Q0, Q0)
#define SPLIT_JOIN2 SPLIT_JOIN1; V_ADD(Q5, Q1, Q1)
#define SPLIT_JOIN3 SPLIT_JOIN2; V_ADD(Q6, Q2, Q2)
#define SPLIT_JOIN4 SPLIT_JOIN3; V_ADD(Q7, Q3, Q3)

#include "row.h"

SPLIT_K_ROW(splitRow48, 3, SUMS3, FMA_GROUPS3, UPPER_SUMS3, FMA_UPPER3, SPLIT_JOIN3, FINISH3)
SPLIT_K_ROW(splitRow64, 4, SUMS4, FMA_GROUPS4, UPPER_SUMS4, FMA_UPPER4, SPLIT_JOIN4, FINISH4)

#define SUMS5(M) SUMS4(M); UPPER_SUMS1(M)
#define SUMS6(M) SUMS4(M); UPPER_SUMS2(M)
#define SUMS7(M) SUMS4(M); UPPER_SUMS3(M)
#define SUMS8(M) SUMS4(M); UPPER_SUMS4(M)
#define NEXT_OF_B2(UPPER) UPPER(0, B2); I_ADD(B2_STEP, B2)
#define INDEX_OF_B2(UPPER) I_MUL(B2_STEP, INDEX); I_ADD(B2, INDEX); UPPER(0, INDEX)
#define TWO_PANELS(dense, sparse, SUMS, UPPER, FINISH) \
	DENSE_ROW(dense, SUMS, FMA_GROUPS4, NEXT_OF_B2(UPPER), FINISH) \
	SPARSE_ROW(sparse, SUMS, FMA_GROUPS4, NEXT_OF_B2(UPPER), INDEX_OF_B2(UPPER), SKIP_64_ROWS(B2_STEP, B2), FINISH)

TWO_PANELS(row80, sparseRow80, SUMS5, FMA_UPPER1, FINISH_ROW(5, SUMS5, SUMS4, GROUP4))
TWO_PANELS(row96, sparseRow96, SUMS6, FMA_UPPER2, FINISH_ROW(6, SUMS6, SUMS5, GROUP5))
TWO_PANELS(row112, sparseRow112, SUMS7, FMA_UPPER3, FINISH_ROW(7, SUMS7, SUMS6, GROUP6))
TWO_PANELS(row128, sparseRow128, SUMS8, FMA_UPPER4, FINISH_ROW(8, SUMS8, SUMS7, GROUP7))
