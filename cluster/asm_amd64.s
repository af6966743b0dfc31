//go:build !purego

#include "go_asm.h"
#include "../internal/isa/avx2.h"
#include "kernels.h"
