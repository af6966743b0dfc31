// The kernel transposedB adds a few rows of x times a transposed b to dst. It transposes b in registers
// and uses it at once, because storing it for so few rows would be most of the work:
//
//	dst[i*dstRow + j] += Σ x[i*xRow + l] * src[j*srcRow + l]    in order of l
//
// src has a multiple of LANES rows and of 16 columns. Each 16 columns are taken down all the rows
// before the next, which overlaps the chains of FMAs. The kernel overwrites x in its transposedArgs.
//
// Needs: x86, and the registers and macros of pack.h and transpose.h.
// Defines: the kernel transposedB.

#define DST_AT G9
#define X_AT   G11
#define X_ROWS G12

// EIGHT_COLUMNS leaves eight columns of the LANES rows at FROM in the registers that ADD_EIGHT names.
#define EIGHT_COLUMNS_AVX2 LEAQ 16(FROM), G11; EIGHT_ROWS(G11, Q4, Q5, Q6, Q7)
#define EIGHT_COLUMNS      EIGHT_ROWS(FROM, Q0, Q1, Q2, Q3); BY_ISA(EIGHT_COLUMNS_AVX2, SECOND_EIGHT_ROWS, _)
#define ROW_SUM            BY_ISA(Q8, Q0, _)
#define X_VALUE            BY_ISA(Q9, Q1, _)
#define ADD_ONE(off, avx2, avx512) V_SPLAT(off, X_AT, X_VALUE); V_FMA(X_VALUE, BY_ISA(avx2, avx512, _), ROW_SUM)
#define ADD_EIGHT(label, off) \
	I_MOVE(TO, DST_AT); I_MOVE(transposedArgs_x(ARGS), X_AT); I_MOVE(transposedArgs_xRows(ARGS), X_ROWS) \
label: \
	V_LOAD(0, DST_AT, ROW_SUM) \
	ADD_ONE(off, Q0, Q8); ADD_ONE(off+4, Q1, Q9); ADD_ONE(off+8, Q2, Q10); ADD_ONE(off+12, Q3, Q11) \
	ADD_ONE(off+16, Q4, Q12); ADD_ONE(off+20, Q5, Q13); ADD_ONE(off+24, Q6, Q14); ADD_ONE(off+28, Q7, Q15) \
	V_STORE(ROW_SUM, 0, DST_AT) \
	I_ADD(DST_ROW, DST_AT); ADDQ transposedArgs_xRowBytes(ARGS), X_AT \
	COUNT_DOWN(X_ROWS, label)

KERNEL(transposedB)
	LOAD_COPY_ARGS
	I_MOVE(copyArgs_cols(ARGS), COLS_LEFT)
	LEAQ (SRC_ROW)(SRC_ROW*2), G10
columns:
	I_MOVE(SRC, FROM); I_MOVE(DST, TO); I_MOVE(copyArgs_rows(ARGS), ROWS_LEFT)
rows:
	EIGHT_COLUMNS; ADD_EIGHT(firstEight, 0); I_ADD($32, FROM)
	EIGHT_COLUMNS; ADD_EIGHT(secondEight, 32); I_SUB($32, FROM)
	IMUL3Q $LANES, SRC_ROW, G9; I_ADD(G9, FROM); I_ADD($VECTOR, TO)
	SUBQ $LANES, ROWS_LEFT; JNE rows
	I_ADD($64, SRC); ADDQ $64, transposedArgs_x(ARGS)
	SUBQ $16, COLS_LEFT; JNE columns
	RET
