//go:build !purego

#define INTERNAL_PACKAGE
#include "go_asm.h"
#include "../isa/avx2.h"
#include "../isa/formula.h"
#include "scalar_amd64.h"
#include "kernels.h"
