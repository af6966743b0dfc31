// The parts of score.h that are particular to AVX2 and AVX-512.
//
// Needs: the register names of score.h. Defines: FACTOR, NEXT_FACTORS, PRODUCTS, SQUARES, PREPARE_TAGS and TAG.

#define FACTOR(i)            V_SPLAT(4*(i), PANEL, T2)
#define NEXT_FACTORS(height) I_ADD($(4*height), PANEL)
#define PRODUCT(i, a, b)     FACTOR(i); V_FMA(T2, T0, a); V_FMA(T2, T1, b)
#define SQUARE(i, a, b)      FACTOR(i); V_SUB(T2, T0, T3); V_FMA(T3, T3, a); V_SUB(T2, T1, T4); V_FMA(T4, T4, b)

// The loops are not aligned: PCALIGN here sends the assembler of Go 1.26 into an endless loop.
#define STEPS(label, height, ROWS, TAKE) \
label: \
	LOAD_COLUMN \
	ROWS(TAKE) \
	NEXT_FACTORS(height) \
	PREFETCH(0, AHEAD); PREFETCH(64, AHEAD); I_ADD(AHEAD_STEP, AHEAD) \
	COUNT_DOWN(DEPTH, label)
#define PRODUCTS(label, loads, height, ROWS, PICK) STEPS(label, height, ROWS, PRODUCT)
#define SQUARES(label, height, ROWS, PICK)         STEPS(label, height, ROWS, SQUARE)

// TAG sets x to x&^placeBits | i. The truth table 0xea is (a and b) or c.
#define PREPARE_TAGS     BY_ISA(V_CONSTANT(const_valueBitsConstant, Q15), V_CONSTANT(const_valueBitsConstant, Q27), _)
#define TAG_AVX2(i, x)   VPAND Y15, x, x; VPOR (32*(i))(G12), x, x
#define TAG_AVX512(i, x) VPTERNLOGD.BCST $0xea, (32*(i))(G12), Z27, x
#define TAG(i, x)        BY_ISA(TAG_AVX2(i, x), TAG_AVX512(i, x), _)
