// The kernel copyPanels lays rows of src out as panels of dst:
//
//	dst[j/PANEL*dstPanel + i*dstRow + j%PANEL] = src[i*srcRow + j]
//
// A last, partial vector is stored whole, filled with zeros. rows is at least 1. Several rows go to each
// panel in turn, because panels can be a power of two apart, and single lines would crowd into one cache set.
//
// Needs: call.h.
// Defines: the kernel copyPanels, and for transpose.h LOAD_COPY_ARGS and the registers SRC to TO.

#define PANEL BY_ISA(16, 64, 16)
#define FOUR_GROUPS(M, a) M(a, 0, Q0); M(a, 64, Q1); M(a, 128, Q2); M(a, 192, Q3)
#define PANEL_VECTORS(M)  BY_ISA(GROUP0, FOUR_GROUPS, GROUP0)(M, _)

#define SRC       G1
#define DST       G2
#define SRC_ROW   G3
#define DST_ROW   G4
#define ROWS_LEFT G5
#define COLS_LEFT G6
#define FROM      G7
#define TO        G8
#define ROW_FROM  G9
#define ROW_TO    G10
#define ROW_COUNT G11
#define AT_ONCE   G12 // rows that go together

#define LOAD_COPY_ARGS \
	I_MOVE(copyArgs_src(ARGS), SRC); BYTES(copyArgs_srcRow, SRC_ROW) \
	I_MOVE(copyArgs_dst(ARGS), DST); BYTES(copyArgs_dstRow, DST_ROW) \
	I_MOVE(copyArgs_rows(ARGS), ROWS_LEFT)

#define COPY_VECTOR(unused, off, x) V_LOAD(off, ROW_FROM, x); V_STORE(x, off, ROW_TO)
#define COPY_ROWS(label, COPY) \
	I_MOVE(FROM, ROW_FROM); I_MOVE(TO, ROW_TO); I_MOVE(AT_ONCE, ROW_COUNT) \
label: \
	COPY; I_ADD(SRC_ROW, ROW_FROM); I_ADD(DST_ROW, ROW_TO) \
	COUNT_DOWN(ROW_COUNT, label)

KERNEL(copyPanels)
	LOAD_COPY_ARGS
	I_MOVE($const_copyRows, AT_ONCE)
rows:
	IF_GE(ROWS_LEFT, AT_ONCE, 2(PC))
	I_MOVE(ROWS_LEFT, AT_ONCE)
	I_MOVE(SRC, FROM); I_MOVE(DST, TO); I_MOVE(copyArgs_cols(ARGS), COLS_LEFT)
	IF_LT(COLS_LEFT, $PANEL, vector)
panel:
	COPY_ROWS(panelRow, PANEL_VECTORS(COPY_VECTOR))
	I_ADD($(4*PANEL), FROM); BYTES(copyArgs_dstPanel, ROW_TO); I_ADD(ROW_TO, TO); I_SUB($PANEL, COLS_LEFT)
	IF_GE(COLS_LEFT, $PANEL, panel)
vector:
	IF_LT(COLS_LEFT, $LANES, tail)
	COPY_ROWS(vectorRow, COPY_VECTOR(_, 0, Q0))
	I_ADD($VECTOR, FROM); I_ADD($VECTOR, TO); I_SUB($LANES, COLS_LEFT)
	JMP vector
tail:
	IF_EQ(COLS_LEFT, $0, nextRows)
	V_SET_TAIL(COLS_LEFT, ROW_TO)
	COPY_ROWS(tailRow, V_LOAD_TAIL(COLS_LEFT, 0, ROW_FROM, Q0); V_STORE(Q0, 0, ROW_TO))
nextRows:
	I_MOVE(AT_ONCE, FROM); I_MUL(SRC_ROW, FROM); I_ADD(FROM, SRC)
	I_MOVE(AT_ONCE, TO); I_MUL(DST_ROW, TO); I_ADD(TO, DST)
	I_SUB(AT_ONCE, ROWS_LEFT)
	IF_NE(ROWS_LEFT, $0, rows)
	RET
