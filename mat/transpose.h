// The kernel transpose sets dst[j*dstRow + i] = src[i*srcRow + j], a piece of LANES rows by PIECE_COLS
// at a time. src is at least one piece: the last in each direction overlaps the one before it.
//
// Needs: call.h, and LOAD_COPY_ARGS and the registers of pack.h.
// Defines: the kernel transpose.

// TRANSPOSE_PIECE moves the piece at FROM to TO, in rising order, and leaves TO a piece further down. It may use G9 to G11.
#define PIECE_COLS BY_ISA(4, 8, 4)

#ifdef ISA_NEON
#define TRANSPOSE_PIECE \
	ADD SRC_ROW<<1, FROM, G9 \
	ADD SRC_ROW, FROM, G10; FMOVQ (FROM), F0; FMOVQ (G10), F1 \
	VLD1.P (G9)(SRC_ROW), [V2.S4]; FMOVQ (G9), F3 \
	VTRN1 V1.S4, V0.S4, V4.S4; VTRN2 V1.S4, V0.S4, V5.S4 \
	VTRN1 V3.S4, V2.S4, V6.S4; VTRN2 V3.S4, V2.S4, V7.S4 \
	VTRN1 V6.D2, V4.D2, V0.D2; VTRN1 V7.D2, V5.D2, V1.D2 \
	VTRN2 V6.D2, V4.D2, V2.D2; VTRN2 V7.D2, V5.D2, V3.D2 \
	VST1.P [V0.S4], (TO)(DST_ROW); VST1.P [V1.S4], (TO)(DST_ROW) \
	VST1.P [V2.S4], (TO)(DST_ROW); VST1.P [V3.S4], (TO)(DST_ROW)
#else
// Rows i and i+4 are loaded into the halves of one register. FOUR_BY_FOUR then transposes within each quarter.
#define TWO_ROWS(first, second, half, d) VMOVUPS first, half; BY_ISA(VINSERTF128, VINSERTF32X8, _) $1, second, d, d
#define EIGHT_ROWS(p, a, b, c, d) \
	LEAQ (p)(SRC_ROW*4), G9 \
	TWO_ROWS((p), (G9), BY_ISA(X8, Y8, _), Q8) \
	TWO_ROWS((p)(SRC_ROW*1), (G9)(SRC_ROW*1), BY_ISA(X9, Y9, _), Q9) \
	TWO_ROWS((p)(SRC_ROW*2), (G9)(SRC_ROW*2), BY_ISA(X10, Y10, _), Q10) \
	TWO_ROWS((p)(G10*1), (G9)(G10*1), BY_ISA(X11, Y11, _), Q11) \
	FOUR_BY_FOUR(a, b, c, d)
#define FOUR_BY_FOUR(a, b, c, d) \
	VUNPCKLPS Q9, Q8, Q12; VUNPCKHPS Q9, Q8, Q13; VUNPCKLPS Q11, Q10, Q14; VUNPCKHPS Q11, Q10, Q15 \
	VUNPCKLPD Q14, Q12, a; VUNPCKHPD Q14, Q12, b; VUNPCKLPD Q15, Q13, c; VUNPCKHPD Q15, Q13, d
#define PUT_FOUR(a, b, c, d) \
	VMOVUPS a, (TO); VMOVUPS b, (TO)(DST_ROW*1); LEAQ (TO)(DST_ROW*2), TO \
	VMOVUPS c, (TO); VMOVUPS d, (TO)(DST_ROW*1); LEAQ (TO)(DST_ROW*2), TO
#define PUT_QUARTERS(which) \
	VSHUFF32X4 $which, Q4, Q0, Q8; VSHUFF32X4 $which, Q5, Q1, Q9; VSHUFF32X4 $which, Q6, Q2, Q10; VSHUFF32X4 $which, Q7, Q3, Q11 \
	PUT_FOUR(Q8, Q9, Q10, Q11)
#define EVEN_QUARTERS 0x88
#define ODD_QUARTERS  0xdd
#define PIECE_AVX2   PUT_FOUR(Q0, Q1, Q2, Q3)
#define PIECE_AVX512 LEAQ (FROM)(SRC_ROW*8), G11; EIGHT_ROWS(G11, Q4, Q5, Q6, Q7); PUT_QUARTERS(EVEN_QUARTERS); PUT_QUARTERS(ODD_QUARTERS)
#define TRANSPOSE_PIECE LEAQ (SRC_ROW)(SRC_ROW*2), G10; EIGHT_ROWS(FROM, Q0, Q1, Q2, Q3); BY_ISA(PIECE_AVX2, PIECE_AVX512, _)
#endif

// STEP_BACK moves in and out back by the pieces' overlap, when fewer than size are left.
#define STEP_BACK(size, left, in, inStep, out, outStep) \
	I_SUB($size, left) \
	I_MOVE(inStep, G9); I_MUL(left, G9); I_ADD(G9, in) \
	I_MOVE(outStep, G9); I_MUL(left, G9); I_ADD(G9, out) \
	I_MOVE($size, left)

KERNEL(transpose)
	LOAD_COPY_ARGS
strip:
	I_MOVE(SRC, FROM)
	I_MOVE(DST, TO)
	I_MOVE(copyArgs_cols(ARGS), COLS_LEFT)
piece:
	TRANSPOSE_PIECE
	I_ADD($(4*PIECE_COLS), FROM)
	I_SUB($PIECE_COLS, COLS_LEFT)
	IF_GE(COLS_LEFT, $PIECE_COLS, piece)
	IF_EQ(COLS_LEFT, $0, nextStrip)
	STEP_BACK(PIECE_COLS, COLS_LEFT, FROM, $4, TO, DST_ROW)
	JMP piece
nextStrip:
	I_MOVE(SRC_ROW, G9); I_SHL(LOG_LANES, G9); I_ADD(G9, SRC)
	I_ADD($VECTOR, DST)
	I_SUB($LANES, ROWS_LEFT)
	IF_GE(ROWS_LEFT, $LANES, strip)
	IF_EQ(ROWS_LEFT, $0, done)
	STEP_BACK(LANES, ROWS_LEFT, SRC, SRC_ROW, DST, $4)
	JMP strip
done:
	RET
