//go:build !purego

#include "go_asm.h"
#include "../internal/isa/neon.h"
#include "../internal/isa/formula.h"
#include "tile_neon.h"
#include "dots.h"
#include "row_neon.h"
#include "nonzeros.h"
#include "pack.h"
#include "transpose.h"
#include "vector_neon.h"

TEXT ·nonzerosNEON(SB), NOSPLIT, $0-8
	MOVD args+0(FP), ARGS
	JMP  nonzeros<>(SB)

TEXT ·copyPanelsNEON(SB), NOSPLIT, $0-8
	MOVD args+0(FP), ARGS
	JMP  copyPanels<>(SB)

TEXT ·transposeNEON(SB), NOSPLIT, $0-8
	MOVD args+0(FP), ARGS
	JMP  transpose<>(SB)

TEXT ·tileNEON(SB), 0, $1600-8
	MOVD args+0(FP), ARGS
	ADD  $8, RSP, AT
	CALL tile<>(SB)
	RET

TEXT ·dotsNEON(SB), 0, $320-8
	MOVD args+0(FP), ARGS
	ADD  $8, RSP, AT
	CALL dots<>(SB)
	RET

TEXT ·rowNEON(SB), NOSPLIT, $0-48
	MOVD args+0(FP), ARGS
	MOVD c+8(FP), ROW_C
	MOVD a+16(FP), ROW_A
	MOVD first+24(FP), ROW_AT
	MOVD words+32(FP), WORDS
	MOVD cols+40(FP), COLS
	JMP  row<>(SB)

TEXT ·dotNEON(SB), NOSPLIT, $0-28
	MOVD a+0(FP), P0
	MOVD b+8(FP), P1
	MOVD n+16(FP), LEFT
#include "dot.h"
	FMOVS F0, ret+24(FP)
	RETURN

TEXT ·distanceNEON(SB), NOSPLIT, $0-28
	MOVD a+0(FP), P0
	MOVD b+8(FP), P1
	MOVD n+16(FP), LEFT
#include "distance.h"
	FMOVS F0, ret+24(FP)
	RETURN
