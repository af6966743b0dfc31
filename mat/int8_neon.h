// What the int8 forms for NEON share. Each row's next quads are loaded into a register of its own.
//
// Needs: nothing.
// Defines: the registers W*, T*, SPLAT, SPLAT2 and INPUT*; the encodings of the byte instructions; START_DOT,
// DST_STRIDE, START_INPUTS, POINT_AT_INPUTS, FETCH_*, PASS_INPUTS, STORE_FIRST_LANE and STORE_BYTES_*.

#include "../internal/isa/neon.h"
#include "int8_plain.h"

#define W0     Q16
#define W1     Q17
#define W2     Q18
#define W3     Q19
#define T0     Q20
#define T1     Q21
#define T2     Q22
#define T3     Q23
#define SPLAT  Q24
#define SPLAT2 Q25
#define INPUT0 Q28
#define INPUT1 Q29
#define INPUT2 Q30
#define INPUT3 Q31

// int8_neon_test.go checks these against a disassembler.
#define SDOT_LANE(m, lane, n, d) ENCODE(0x4f80e000 | ((lane)&1)<<21 | ((lane)>>1)<<11, m, n, d)
#define SMULL_8H(m, n, d)        ENCODE(0x0e20c000, m, n, d)
#define SMULL2_8H(m, n, d)       ENCODE(0x4e20c000, m, n, d)
#define SMLAL2_8H(m, n, d)       ENCODE(0x4e208000, m, n, d)
#define SADALP_4S(n, d)          ENCODE(0x4e606800, 0, n, d)
#define DUP_8H(lane, n, d)       ENCODE(0x4e000400, (lane)<<2 | 2, n, d)

#define START_DOT
#define DST_STRIDE G4

// AT walks along the first row, and the tile's rows lie R12 to R15 bytes further on.
#define START_INPUTS \
	MOVD multiplyArgs_dstRow(ARGS), DST_STRIDE \
	MOVD $0, R12; MOVD ROW_STRIDE, R13; ADD ROW_STRIDE, R13, R14; ADD ROW_STRIDE, R14, R15
#define POINT_AT_INPUTS MOVD ROW_BYTES, AT

#define FETCH_ONE(row, d)  FMOVS (AT)(R(row)), F(d)
#define FETCH_FOUR(row, d) LDR_Q_INDEXED(row, 9, d) // AT is R9
#define FETCH_ROW(FETCH)   FETCH(12, INPUT0)
#define FETCH_TILE(FETCH)  FETCH_ROW(FETCH); FETCH(13, INPUT1); FETCH(14, INPUT2); FETCH(15, INPUT3)
#define PASS_INPUTS(quads) ADD $(4*quads), AT

#define STORE_FIRST_LANE(offset, base) FMOVS F0, (offset)(base) // of Q0

// These store the low byte of each lane of Q8, or of Q8 to Q11, at OUT.
#define STORE_BYTES_OF_ONE \
	VUZP1 V8.H8, V8.H8, V8.H8 \
	VUZP1 V8.B16, V8.B16, V8.B16 \
	FMOVS F8, (OUT)
#define STORE_BYTES_OF_FOUR \
	VUZP1 V9.H8, V8.H8, V8.H8 \
	VUZP1 V11.H8, V10.H8, V10.H8 \
	VUZP1 V10.B16, V8.B16, V8.B16 \
	FMOVQ F8, (OUT)
