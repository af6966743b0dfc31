//go:build !purego

#include "go_asm.h"
#include "amd64.h"
#include "call.h"

// Both frames hold 64 bytes for Run's own use, and then the spill with room to align it.
// The stack scratch of Run follows the spill.
#define SET_SPILL LEAQ 127(SP), SPILL; ANDQ $-64, SPILL

TEXT ·Call(SB), 0, $4224-48
	MOVQ kernel+0(FP), G6
	MOVQ args+8(FP), ARGS
	MOVQ dst+16(FP), P0
	MOVQ x+24(FP), P1
	MOVQ y+32(FP), P2
	MOVQ n+40(FP), LEFT
	SET_SPILL
	CALL G6
	VZEROUPPER
	RET

// Kernels overwrite every register, so the bases and the place in the list stay in the frame.
#define BASE(index) (8*index)(SP)
#define CURRENT     40(SP)
#define LIST_END    48(SP)
#define RESOLVE(operand, d) \
	MOVQ (operand+Operand_Base)(G6), d \
	MOVQ (SP)(d*8), d \
	ADDQ (operand+Operand_Offset)(G6), d

TEXT ·Run(SB), 0, $8320-48
	MOVQ   output+24(FP), P0
	MOVQ   input+32(FP), P1
	MOVQ   scratch+40(FP), P2
	SET_SPILL
	LEAQ   const_SpillBytes(SPILL), G6
	TESTQ  P2, P2
	CMOVQEQ G6, P2
	MOVQ   $0, BASE(const_Absolute)
	MOVQ   P0, BASE(const_Output)
	MOVQ   P1, BASE(const_Input)
	MOVQ   P2, BASE(const_Scratch)
	MOVQ   SPILL, BASE(const_Spill)
	MOVQ   steps_base+0(FP), G6
	MOVQ   steps_len+8(FP), G7
	IMUL3Q $Step__size, G7, G7
	ADDQ   G6, G7
	MOVQ   G7, LIST_END
step:
	RESOLVE(Step_Dst, P0)
	RESOLVE(Step_X, P1)
	RESOLVE(Step_Y, P2)
	MOVQ BASE(const_Spill), SPILL
	MOVQ Step_Args(G6), ARGS
	MOVQ Step_N(G6), LEFT
	MOVQ G6, CURRENT
	MOVQ Step_Kernel(G6), G6
	CALL G6
	MOVQ CURRENT, G6
	ADDQ $Step__size, G6
	CMPQ G6, LIST_END
	JCS  step
	VZEROUPPER
	RET

TEXT ·Reduce(SB), NOSPLIT, $0-36
	MOVQ kernel+0(FP), G6
	MOVQ x+8(FP), P0
	MOVQ y+16(FP), P1
	MOVQ n+24(FP), LEFT
	JMP  G6
