//go:build !purego

#include "go_asm.h"
#include "../internal/isa/neon.h"
#include "kernels.h"
