//go:build !purego

#include "go_asm.h"
#include "../internal/isa/avx2.h"
#include "../internal/isa/formula.h"
#include "tile_avx2.h"
#include "row_avx2.h"
#include "kernels.h"
