// The kernel nonzeros makes the masks for the sparse row kernels. For each row of x in turn, it writes to
// dst a word for every 64 of its n values: bit l%64 says that x[i*xRow + l] is not zero. rows and n are at least 1.
//
// Needs: call.h.
// Defines: the kernel nonzeros.

#define SCAN_WORDS P0
#define SCAN_A     P1
#define SCAN_ROWS  G3
#define SCAN_LEFT  G4 // values of this row
#define SCAN_AT    G11 // a word's first value
#define SCAN_COUNT G6 // values of a word to go; the last are taken first
#define SCAN_WORD  G7
#define SCAN_BITS  G8
#define SCAN_FROM  G9
#define SCAN_TAIL  G10

#define SHIFT_IN(off, base) \
	V_LOAD(off, base, Q0); V_NONZERO(Q0, SCAN_BITS, Q1); I_SHL(LANES, SCAN_WORD); I_OR(SCAN_BITS, SCAN_WORD)

KERNEL(nonzeros)
	I_MOVE(nonzerosArgs_rows(ARGS), SCAN_ROWS)
row:
	I_MOVE(LEFT, SCAN_LEFT)
	I_MOVE(SCAN_A, SCAN_AT)
word:
	I_MOVE($0, SCAN_WORD)
	I_MOVE($64, SCAN_COUNT)
	IF_LT(SCAN_LEFT, $64, short)
four:
	I_SUB($(4*LANES), SCAN_COUNT)
	I_INDEX4(SCAN_AT, SCAN_COUNT, SCAN_FROM)
	SHIFT_IN(3*VECTOR, SCAN_FROM); SHIFT_IN(2*VECTOR, SCAN_FROM); SHIFT_IN(VECTOR, SCAN_FROM); SHIFT_IN(0, SCAN_FROM)
	IF_NE(SCAN_COUNT, $0, four)
scanned:
	I_MOVE(SCAN_WORD, (SCAN_WORDS))
	I_ADD($8, SCAN_WORDS)
	I_ADD($256, SCAN_AT)
	I_SUB($64, SCAN_LEFT)
	IF_GE(SCAN_LEFT, $1, word)
	I_MOVE(nonzerosArgs_xRow(ARGS), SCAN_FROM)
	I_INDEX4(SCAN_A, SCAN_FROM, SCAN_A)
	COUNT_DOWN(SCAN_ROWS, row)
	RET
short:
	I_MOVE(SCAN_LEFT, SCAN_COUNT)
	I_MOVE(SCAN_LEFT, SCAN_TAIL)
	I_AND($(LANES-1), SCAN_TAIL)
	IF_EQ(SCAN_TAIL, $0, one)
	I_SUB(SCAN_TAIL, SCAN_COUNT)
	V_SET_TAIL(SCAN_TAIL, SCAN_FROM)
	I_INDEX4(SCAN_AT, SCAN_COUNT, SCAN_FROM)
	V_LOAD_TAIL(SCAN_TAIL, 0, SCAN_FROM, Q0)
	V_NONZERO(Q0, SCAN_WORD, Q1)
one:
	IF_EQ(SCAN_COUNT, $0, scanned)
	I_SUB($LANES, SCAN_COUNT)
	I_INDEX4(SCAN_AT, SCAN_COUNT, SCAN_FROM)
	SHIFT_IN(0, SCAN_FROM)
	JMP one
