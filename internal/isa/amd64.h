// The part of the dialect that AVX2 and AVX-512 share. The dialect is the set of macros in which a kernel
// is written once for every instruction set; docs/architecture.md introduces it.
// Operands run from sources to destination, as everywhere in Go assembly. Of a vector macro's
// operands, only those named c may be constants, which on AVX2 lie in memory.
//
// Needs: BY_ISA, from avx2.h or avx512.h, which include this file.
// Defines: the general registers G0 to G12, integer instructions and branches (I_, IF_), and the
// vector instructions that both sets spell alike (V_, and D_ for float64).

#include "textflag.h"

#define G0 AX
#define G1 BX
#define G2 CX
#define G3 DX
#define G4 SI
#define G5 DI
#define G6 R8
#define G7 R9
#define G8 R10
#define G9 R11
#define G10 R12
#define G11 R13
#define G12 R14
#define ARGS G0 // a kernel's struct of arguments

// Integers and branches. a may be a register or $immediate.
#define I_MOVE(from, to)       MOVQ from, to // either side may be memory
#define I_SET(n, memory)       MOVQ $(n), memory
#define I_LOAD32(off, base, d) MOVL (off)(base), d // unsigned
#define I_STORE32(g, off, base) MOVL g, (off)(base)
#define I_ADDRESS(symbol, d)   LEAQ symbol(SB), d
#define I_ADD(a, d)            ADDQ a, d
#define I_ADD_MEMORY(from, d)  ADDQ from, d
#define I_SUB(a, d)            SUBQ a, d
#define I_AND(a, d)            ANDQ a, d
#define I_OR(a, d)             ORQ a, d
#define I_MUL(g, d)            IMULQ g, d
#define I_SHL(bits, d)         SHLQ $(bits), d
#define I_SHR(bits, d)         SHRQ $(bits), d
#define I_INDEX4(base, i, d)   LEAQ (base)(i*4), d
#define I_POP_BIT(bits, d)     TZCNTQ bits, d; BLSRQ bits, bits // d = lowest set bit, now cleared
#define IF_EQ(g, a, label)     CMPQ g, a; JEQ label
#define IF_NE(g, a, label)     CMPQ g, a; JNE label
#define IF_LT(g, a, label)     CMPQ g, a; JLT label
#define IF_GE(g, a, label)     CMPQ g, a; JGE label
#define COUNT_DOWN(g, label)   DECQ g; JNE label
#define JUMP_VIA(table, i, t)  LEAQ table(SB), t; MOVQ (t)(i*8), t; JMP t
#define PREFETCH(off, base)    PREFETCHT0 (off)(base)
#define PREFETCH_L2(off, base) PREFETCHT1 (off)(base)
#define BYTES(field, d)        I_MOVE(field(ARGS), d); I_SHL(2, d) // from a count of floats

#define V_LOAD(off, base, d)   VMOVUPS (off)(base), d
#define V_STORE(x, off, base)  VMOVUPS x, (off)(base)
#define V_SPLAT(off, base, d)  VBROADCASTSS (off)(base), d
#define V_SPLAT_FIRST(d)       VBROADCASTSS X0, d // lane 0 of Q0
#define V_STORE_FIRST(base)    VMOVSS X0, (base) // lane 0 of Q0
#define V_MOVE(c, d)           VMOVUPS c, d
#define V_ZERO(d)              VXORPS d, d, d
#define V_ADD(c, x, d)         VADDPS c, x, d
#define V_SUB(c, x, d)         VSUBPS c, x, d      // d = x - c
#define V_MUL(c, x, d)         VMULPS c, x, d
#define V_DIV(c, x, d)         VDIVPS c, x, d      // d = x / c
#define V_SQRT(x, d)           VSQRTPS x, d
#define V_ROUND(x, d)          BY_ISA(VROUNDPS, VRNDSCALEPS, _) $8, x, d // to a whole number, ties to even
#define V_FMA(c, x, d)         VFMADD231PS c, x, d  // d += c*x
#define V_FMS(c, x, d)         VFNMADD231PS c, x, d // d -= c*x
#define V_MIN(x, y, d)         VMINPS x, y, d      // NaN if x is; unspecified if only y is
#define V_MAX(x, y, d)         VMAXPS x, y, d
#define V_AND(c, x, d)         VANDPS c, x, d
#define V_OR(c, x, d)          VORPS c, x, d
#define V_XOR(c, x, d)         VXORPS c, x, d
#define V_IADD(c, x, d)        VPADDD c, x, d
#define V_ISUB(c, x, d)        VPSUBD c, x, d
#define V_IMUL(c, x, d)        VPMULLD c, x, d
#define V_SHL(bits, x, d)      VPSLLD $(bits), x, d
#define V_SHR(bits, x, d)      VPSRLD $(bits), x, d
#define V_TO_FLOAT(x, d)       VCVTDQ2PS x, d
#define V_IMIN(c, x, d)        VPMINSD c, x, d
#define V_IMAX(c, x, d)        VPMAXSD c, x, d

// The same registers as LANES/2 float64 values. D_WIDEN loads that many float32 values.
#define D_WIDEN(off, base, d)  VCVTPS2PD (off)(base), d
#define D_SPLAT(off, base, d)  VBROADCASTSD (off)(base), d
#define D_ADD(y, x, d)         VADDPD y, x, d
#define D_SUB(y, x, d)         VSUBPD y, x, d
#define D_MUL(y, x, d)         VMULPD y, x, d

// A factor that is one number: V_FMA_SCALAR takes what V_LOAD_SCALAR loaded.
#define V_LOAD_SCALAR(address, d) VBROADCASTSS address, d
#define V_LOAD_SCALAR_AT(base, i, d) VBROADCASTSS (base)(i*4), d
#define V_FMA_SCALAR(s, x, d)     VFMADD231PS s, x, d

// A quarter is four lanes. In each, V_ADD_PAIRS makes d = {d0+d1, d2+d3, x0+x1, x2+x3}.
#define V_ADD_PAIRS(x, d, t)         VSHUFPS $0x88, x, d, t; VSHUFPS $0xdd, x, d, d; VADDPS t, d, d
#define V_LOAD_QUARTER(off, base, d) BY_ISA(VBROADCASTF128, VBROADCASTF32X4, _) (off)(base), d
#define V_STORE_QUARTER(base)        VMOVUPS X0, (base) // the first of Q0

#define CMP_NAN $0x03
#define CMP_NE $0x04 // or unordered
#define CMP_LT $0x11
#define CMP_GT $0x1e

#define FOLD_8_LANES(op) \
	VEXTRACTF128 $1, Y0, X1; op(X1, X0, X0) \
	VMOVHLPS X0, X0, X1; op(X1, X0, X0) \
	VMOVSHDUP X0, X1; op(X1, X0, X0)
