//go:build !purego

#include "go_asm.h"
#include "../internal/isa/neon.h"
#include "../internal/isa/formula.h"
#include "tile_neon.h"
#include "row_neon.h"
#include "kernels.h"

DOTS_3_AND_4(4, DOT_ROWS4, dots4x3, dots4x4) // these need 32 registers
