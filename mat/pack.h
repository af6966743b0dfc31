// The copy kernel lays rows of src out as panels of dst:
//
//	dst[j/PANEL*dstPanel + i*dstRow + j%PANEL] = src[i*srcRow + j]
//
// A last, partial vector is stored whole, filled with zeros. rows is at least 1.

#ifdef ISA_AVX512
#define PANEL 64
#define PANEL_VECTORS(M) M(_, 0, Q0); M(_, 64, Q1); M(_, 128, Q2); M(_, 192, Q3)
#else
#define PANEL 16
#define PANEL_VECTORS(M) GROUP0(M, _)
#endif

#define SRC       G1
#define DST       G2
#define SRC_ROW   G3
#define DST_ROW   G4
#define ROWS_LEFT G5
#define COLS_LEFT G6
#define FROM      G7
#define TO        G8
#define DST_PANEL G9

#define COPY_VECTOR(unused, off, x) V_LOAD(off, FROM, x); V_STORE(x, off, TO)

#define LOAD_COPY_ARGS \
	I_MOVE(copyArgs_src(ARGS), SRC); BYTES(copyArgs_srcRow, SRC_ROW) \
	I_MOVE(copyArgs_dst(ARGS), DST); BYTES(copyArgs_dstRow, DST_ROW) \
	I_MOVE(copyArgs_rows(ARGS), ROWS_LEFT)

KERNEL(copyPanels)
	LOAD_COPY_ARGS
	BYTES(copyArgs_dstPanel, DST_PANEL)
row:
	I_MOVE(SRC, FROM)
	I_MOVE(DST, TO)
	I_MOVE(copyArgs_cols(ARGS), COLS_LEFT)
	IF_LT(COLS_LEFT, $PANEL, vector)
panel:
	PANEL_VECTORS(COPY_VECTOR)
	I_ADD($(4*PANEL), FROM)
	I_ADD(DST_PANEL, TO)
	I_SUB($PANEL, COLS_LEFT)
	IF_GE(COLS_LEFT, $PANEL, panel)
vector:
	IF_LT(COLS_LEFT, $LANES, tail)
	COPY_VECTOR(_, 0, Q0)
	I_ADD($VECTOR, FROM)
	I_ADD($VECTOR, TO)
	I_SUB($LANES, COLS_LEFT)
	JMP vector
tail:
	IF_EQ(COLS_LEFT, $0, nextRow)
	V_SET_TAIL(COLS_LEFT, G10)
	V_LOAD_TAIL(COLS_LEFT, 0, FROM, Q0)
	V_STORE(Q0, 0, TO)
nextRow:
	I_ADD(SRC_ROW, SRC)
	I_ADD(DST_ROW, DST)
	COUNT_DOWN(ROWS_LEFT, row)
	RET
