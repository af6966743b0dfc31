//go:build !purego

#include "go_asm.h"
#include "../internal/isa/avx512.h"
#include "../internal/isa/formula.h"
#include "tile_avx512.h"
#include "dots.h"
#include "row_avx512.h"
#include "nonzeros.h"
#include "pack.h"
#include "transpose.h"
#include "vector_amd64.h"

TEXT ·nonzerosAVX512(SB), NOSPLIT, $0-8
	MOVQ args+0(FP), ARGS
	JMP  nonzeros<>(SB)

TEXT ·copyPanelsAVX512(SB), NOSPLIT, $0-8
	MOVQ args+0(FP), ARGS
	JMP  copyPanels<>(SB)

TEXT ·transposeAVX512(SB), NOSPLIT, $0-8
	MOVQ args+0(FP), ARGS
	JMP  transpose<>(SB)

TEXT ·tileAVX512(SB), 0, $1600-8
	MOVQ args+0(FP), ARGS
	LEAQ 0(SP), AT
	CALL tile<>(SB)
	RET

TEXT ·dotsAVX512(SB), 0, $320-8
	MOVQ args+0(FP), ARGS
	LEAQ 0(SP), AT
	CALL dots<>(SB)
	RET

TEXT ·rowAVX512(SB), NOSPLIT, $0-48
	MOVQ args+0(FP), ARGS
	MOVQ c+8(FP), ROW_C
	MOVQ a+16(FP), ROW_A
	MOVQ first+24(FP), ROW_AT
	MOVQ words+32(FP), WORDS
	MOVQ cols+40(FP), COLS
	JMP  row<>(SB)

TEXT ·dotAVX512(SB), NOSPLIT, $0-28
	MOVQ a+0(FP), P0
	MOVQ b+8(FP), P1
	MOVQ n+16(FP), LEFT
#include "dot.h"
	VMOVSS X0, ret+24(FP)
	RETURN

TEXT ·distanceAVX512(SB), NOSPLIT, $0-28
	MOVQ a+0(FP), P0
	MOVQ b+8(FP), P1
	MOVQ n+16(FP), LEFT
#include "distance.h"
	VMOVSS X0, ret+24(FP)
	RETURN
