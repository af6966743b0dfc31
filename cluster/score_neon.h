// The parts of score.h that are particular to NEON, where registers are numbers.
//
// Needs: the register names of score.h. Defines: FACTOR, NEXT_FACTORS, PRODUCTS, SQUARES, PREPARE_TAGS and TAG.

#define FACTOR(i) VLD1R.P 4(PANEL), [V26.S4]
#define NEXT_FACTORS(height)
#define PREPARE_TAGS
#define TAG(i, x) BIC_BYTE_4S(15, x); ORR_BYTE_4S(i, x)

// A core that issues in order pays for each change from arithmetic to loads, so
// a step's loads stand together, with the counting in their idle slots.
#define FIRST_PRODUCT(i, a, b)  FMLA_LANE(T2+(i)/4, (i)&3, T0, a)
#define SECOND_PRODUCT(i, a, b) FMLA_LANE(T2+(i)/4, (i)&3, T1, b)
#define TALL_FACTORS V_LOAD(16, PANEL, Q27); V_LOAD(32, PANEL, Q28)
#define LOW_FACTORS
#define PRODUCTS(label, loads, height, ROWS, PICK) \
	JMP loads \
label: \
	ROWS(FIRST_PRODUCT); ROWS(SECOND_PRODUCT) \
loads: \
	V_LOAD(0, AT, T0); V_LOAD(VECTOR, AT, T1); I_ADD($(2*VECTOR), AT) \
	V_LOAD(0, PANEL, T2); SUBS $1, DEPTH; PICK(TALL_FACTORS, LOW_FACTORS); I_ADD($(4*height), PANEL) \
	BNE label \
	ROWS(FIRST_PRODUCT); ROWS(SECOND_PRODUCT)

// Four differences are under way before the first is squared. s is the first of their sums.
#define TWO_SQUARES(s, f, g) \
	V_SUB(f, T0, T3); V_SUB(f, T1, f); V_SUB(g, T0, T4); V_SUB(g, T1, g) \
	V_FMA(T3, T3, s); V_FMA(f, f, s+1); V_FMA(T4, T4, s+2); V_FMA(g, g, s+3)
#define FOUR_SQUARES(s) \
	VLD4R.P 16(PANEL), [V26.S4, V27.S4, V28.S4, V29.S4] \
	TWO_SQUARES(s, Q26, Q27); TWO_SQUARES(s+4, Q28, Q29)
#define TALL_SQUARES FOUR_SQUARES(Q0); FOUR_SQUARES(Q8); FOUR_SQUARES(Q16)
#define SQUARES(label, height, ROWS, PICK) \
label: \
	LOAD_COLUMN \
	PICK(TALL_SQUARES, FOUR_SQUARES(Q0)) \
	COUNT_DOWN(DEPTH, label)
