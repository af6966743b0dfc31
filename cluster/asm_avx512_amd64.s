//go:build !purego

#include "go_asm.h"
#include "../internal/isa/avx512.h"
#include "kernels.h"
