// The registers in which a kernel finds the arguments of isa.Call, and the way that a package lists its kernels.
//
// Needs: avx2.h, avx512.h or neon.h, which define ARGS.
// Defines: P0 to P2, SPILL, LEFT, KERNEL, REDUCTION, RETURN_REDUCED, ENTRY and END_ENTRIES.

#define P0    G1 // dst
#define P1    G2 // x
#define P2    G3 // y
#define SPILL G4 // isa.SpillBytes of stack, aligned to 64
#define LEFT  G5 // n

#define KERNEL(name) TEXT name<>(SB), NOSPLIT, $0

// isa.Reduce jumps to a REDUCTION, which hands lane 0 of Q0 straight to the Go caller.
#define REDUCTION(name) TEXT name<>(SB), NOSPLIT, $0-36
#ifdef ISA_NEON
#define RETURN_REDUCED FMOVS F0, ret+32(FP); RET
#else
#define RETURN_REDUCED VMOVSS X0, ret+32(FP); VZEROUPPER; RET
#endif

// ENTRY stores a kernel's address at a byte offset in the package's table for this instruction set.
// The assembler takes a table's entries only in the order of their offsets.
#define TABLE               BY_ISA(·kernelsAVX2, ·kernelsAVX512, ·kernelsNEON)
#define ENTRY(offset, name) DATA TABLE+(offset)(SB)/8, $name<>(SB)
#define END_ENTRIES(bytes)  GLOBL TABLE(SB), RODATA, $(bytes)
