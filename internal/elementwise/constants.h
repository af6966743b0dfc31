// The constants that stay in registers. constants.go holds their values, and others that
// formulas load with Constant. A kernel starts with one of the sets below, which share registers.
//
// Needs: formula.h.
// Defines: the constants, and BASIC_, REDUCTION_ (of the argument of exp), EXP_, SIGMOID_, TANH_ and GELU_CONSTANTS.

#define ZERO(s) CONSTANT(s, constantTable_zero, G12, C0)
#define ONE(s)  CONSTANT(s, constantTable_one, G12, C1)
#define SIGN(s) CONSTANT(s, constantTable_signBit, G12, C2)
#define ABS(s)  CONSTANT(s, constantTable_absMask, G12, C3)
#define TINY(s) CONSTANT(s, constantTable_tiny, G12, C4)
#define FIND_CONSTANTS  I_ADDRESS(·constants, G12)
#define BASIC_CONSTANTS FIND_CONSTANTS; Hold(ZERO); Hold(ONE); Hold(SIGN); Hold(ABS); Hold(TINY)

#define LOW(s)      CONSTANT(s, constantTable_low, G12, C5)
#define LOG2E(s)    CONSTANT(s, constantTable_log2e, G12, C6)
#define ROUNDER(s)  CONSTANT(s, constantTable_rounder, G12, C7)
#define LN2_HIGH(s) CONSTANT(s, constantTable_ln2High, G12, C8)
#define LN2_LOW(s)  CONSTANT(s, constantTable_ln2Low, G12, C9)
#define REDUCTION_CONSTANTS Hold(LOW); Hold(LOG2E); Hold(ROUNDER); Hold(LN2_HIGH); Hold(LN2_LOW)

// TERM_OF is the offset of a polynomial's i-th coefficient.
#define TERM_OF(polynomial, i) (polynomial+32*i)
#define EXP2(s) CONSTANT(s, TERM_OF(constantTable_expPoly, 0), G12, C10)
#define EXP3(s) CONSTANT(s, TERM_OF(constantTable_expPoly, 1), G12, C11)
#define EXP4(s) CONSTANT(s, TERM_OF(constantTable_expPoly, 2), G12, C12)
#define EXP5(s) CONSTANT(s, TERM_OF(constantTable_expPoly, 3), G12, C13)
#define EXP6(s) CONSTANT(s, TERM_OF(constantTable_expPoly, 4), G12, C14)
#define EXP_CONSTANTS BASIC_CONSTANTS; REDUCTION_CONSTANTS; Hold(EXP2); Hold(EXP3); Hold(EXP4); Hold(EXP5); Hold(EXP6)

#define TWO(s)          CONSTANT(s, constantTable_two, G12, C10)
#define FOUR(s)         CONSTANT(s, constantTable_four, G12, C11)
#define SIGMOID2(s)     CONSTANT(s, TERM_OF(constantTable_sigmoidPoly, 0), G12, C12)
#define SIGMOID4(s)     CONSTANT(s, TERM_OF(constantTable_sigmoidPoly, 1), G12, C13)
#define SIGMOID_HIGH(s) CONSTANT(s, constantTable_sigmoidHigh, G12, C15)
#define SIGMOID_CONSTANTS FIND_CONSTANTS; REDUCTION_CONSTANTS; Hold(TWO); Hold(FOUR); Hold(SIGMOID2); Hold(SIGMOID4); Hold(SIGMOID_HIGH)

#define TANH_HIGH(s) CONSTANT(s, constantTable_tanhHigh, G12, C5)
#define TWO_LOG2E(s) CONSTANT(s, constantTable_twoLog2e, G12, C6)
#define HALF_LN2(s)  CONSTANT(s, constantTable_halfLn2, G12, C8)
#define HALF(s)      CONSTANT(s, constantTable_half, G12, C11)
#define TANH2(s)     CONSTANT(s, TERM_OF(constantTable_tanhPoly, 0), G12, C12)
#define TANH4(s)     CONSTANT(s, TERM_OF(constantTable_tanhPoly, 1), G12, C13)
#define TANH_CONSTANTS \
	FIND_CONSTANTS; Hold(ONE); Hold(ABS); Hold(TANH_HIGH); Hold(TWO_LOG2E); Hold(ROUNDER); Hold(HALF_LN2); Hold(TWO); Hold(HALF); Hold(TANH2); Hold(TANH4)

#define GELU_HIGH(s)    CONSTANT(s, constantTable_geluHigh, G12, C5)
#define HALF_LOG2E(s)   CONSTANT(s, constantTable_halfLog2e, G12, C6)
#define BELL_ROUNDER(s) CONSTANT(s, constantTable_bellRounder, G12, C7)
#define TWO_LN2(s)      CONSTANT(s, constantTable_twoLn2, G12, C8)
#define BELL0(s)        CONSTANT(s, TERM_OF(constantTable_bellPoly, 0), G12, C9)
#define BELL1(s)        CONSTANT(s, TERM_OF(constantTable_bellPoly, 1), G12, C10)
#define BELL2(s)        CONSTANT(s, TERM_OF(constantTable_bellPoly, 2), G12, C11)
#define BELL3(s)        CONSTANT(s, TERM_OF(constantTable_bellPoly, 3), G12, C12)
#define BELL4(s)        CONSTANT(s, TERM_OF(constantTable_bellPoly, 4), G12, C13)
#define BELL5(s)        CONSTANT(s, TERM_OF(constantTable_bellPoly, 5), G12, C14)
#define GELU_CONSTANTS \
	BASIC_CONSTANTS; Hold(GELU_HIGH); Hold(HALF_LOG2E); Hold(BELL_ROUNDER); Hold(TWO_LN2) \
	Hold(BELL0); Hold(BELL1); Hold(BELL2); Hold(BELL3); Hold(BELL4); Hold(BELL5)
