//go:build !purego

#define INTERNAL_PACKAGE
#include "go_asm.h"
#include "../isa/neon.h"
#include "../isa/formula.h"
#include "scalar_neon.h"
#include "kernels.h"
