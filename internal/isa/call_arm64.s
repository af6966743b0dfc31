//go:build !purego

#include "go_asm.h"
#include "neon.h"
#include "call.h"

// Both frames hold the link register and 56 bytes for Run's own use, and then the spill with room to align it.
// The stack scratch of Run follows the spill.
#define SET_SPILL ADD $127, RSP, SPILL; AND $-64, SPILL

TEXT ·Call(SB), 0, $4224-48
	MOVD kernel+0(FP), G6
	MOVD args+8(FP), ARGS
	MOVD dst+16(FP), P0
	MOVD x+24(FP), P1
	MOVD y+32(FP), P2
	MOVD n+40(FP), LEFT
	SET_SPILL
	CALL (G6)
	RET

// No kernel uses these three registers.
#define BASES    R24
#define CURRENT  R25
#define LIST_END R26
#define BASE(index) (8*index)(BASES)
#define RESOLVE(operand, d) \
	LDP  operand(CURRENT), (d, G6) \
	MOVD (BASES)(d<<3), d \
	ADD  G6, d

TEXT ·Run(SB), 0, $8320-48
	MOVD output+24(FP), P0
	MOVD input+32(FP), P1
	MOVD scratch+40(FP), P2
	SET_SPILL
	ADD  $const_SpillBytes, SPILL, G6
	CMP  $0, P2
	CSEL EQ, G6, P2, P2
	ADD  $8, RSP, BASES
	MOVD ZR, BASE(const_Absolute)
	MOVD P0, BASE(const_Output)
	MOVD P1, BASE(const_Input)
	MOVD P2, BASE(const_Scratch)
	MOVD SPILL, BASE(const_Spill)
	MOVD steps_base+0(FP), CURRENT
	MOVD steps_len+8(FP), G7
	MOVD $Step__size, G6
	MADD G6, CURRENT, G7, LIST_END
step:
	RESOLVE(Step_Dst, P0)
	RESOLVE(Step_X, P1)
	RESOLVE(Step_Y, P2)
	MOVD BASE(const_Spill), SPILL
	MOVD Step_Args(CURRENT), ARGS
	MOVD Step_N(CURRENT), LEFT
	MOVD Step_Kernel(CURRENT), G6
	CALL (G6)
	ADD  $Step__size, CURRENT
	CMP  LIST_END, CURRENT
	BLO  step
	RET

TEXT ·Reduce(SB), NOSPLIT, $0-36
	MOVD kernel+0(FP), G6
	MOVD x+8(FP), P0
	MOVD y+16(FP), P1
	MOVD n+24(FP), LEFT
	JMP  (G6)
