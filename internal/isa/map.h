// A loop that runs a formula over LEFT elements: four vectors at a time, then one, then the tail.
// Every element goes through the same instructions, so position cannot change bits.
// It leaves P0 to P3 past their last elements.
//
// Needs: formula.h, and FORMULA, which it undefines.
// Defines: the labels four, single, one, tail and mapped.

#define ADVANCE(bytes) I_ADD(bytes, P0); I_ADD(bytes, P1); I_ADD(bytes, P2); I_ADD(bytes, P3)
#define READ(off, p, d)  V_LOAD(off, p, d)
#define WRITE(off, p, x) V_STORE(x, off, p)

#define EACH EACH_OF_FOUR
	IF_LT(LEFT, $(4*LANES), single)
four:
	FORMULA
	ADVANCE($(4*VECTOR))
	I_SUB($(4*LANES), LEFT)
	IF_GE(LEFT, $(4*LANES), four)
#undef EACH

#define EACH EACH_OF_ONE
single:
	IF_LT(LEFT, $LANES, tail)
one:
	FORMULA
	ADVANCE($VECTOR)
	I_SUB($LANES, LEFT)
	IF_GE(LEFT, $LANES, one)

#undef READ
#undef WRITE
#define READ(off, p, d)  V_LOAD_TAIL(LEFT, 0, p, d)
#define WRITE(off, p, x) V_STORE_TAIL(LEFT, x, 0, p)
tail:
	IF_EQ(LEFT, $0, mapped)
	V_SET_TAIL(LEFT, SPARE)
	FORMULA
	I_SHL(2, LEFT)
	ADVANCE(LEFT)
mapped:

#undef ADVANCE
#undef EACH
#undef READ
#undef WRITE
#undef FORMULA
