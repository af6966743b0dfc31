//go:build !purego

#include "go_asm.h"
#include "../internal/isa/neon.h"
#include "../internal/isa/formula.h"
#include "tile_neon.h"
#include "row_neon.h"
#include "vector_neon.h"
#include "kernels.h"
