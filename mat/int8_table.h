// A form's table of kernels, which is an int8Kernels.
//
// Needs: FORM, the table's name.
// Defines: FORM_ENTRY, and what call.h does.

#include "../internal/isa/call.h"

GLOBL FORM(SB), RODATA, $int8Kernels__size

// The assembler takes the entries only in the order of their offsets.
#define FORM_ENTRY(offset, name) DATA FORM+(offset)(SB)/8, $name<>(SB)
