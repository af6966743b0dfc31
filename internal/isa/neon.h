// The dialect on NEON (base ARMv8.0): 32 registers of 4 lanes. amd64.h and
// avx512.h describe the macros. A vector register is a bare number here, so that
// it can go into an encoding. R16 and R17 belong to the macros.
//
// Needs: nothing.
// Defines: what avx512.h does, and a macro named after each instruction that it encodes.

#include "textflag.h"

#define ISA_NEON
#define BY_ISA(avx2, avx512, neon) neon
#define LANES 4
#define LOG_LANES 2
#define VECTOR 16 // bytes

#define G0 R0
#define G1 R1
#define G2 R2
#define G3 R3
#define G4 R4
#define G5 R5
#define G6 R6
#define G7 R7
#define G8 R8
#define G9 R9
#define G10 R10
#define G11 R11
#define G12 R12
#define ARGS G0

#define Q0 0
#define Q1 1
#define Q2 2
#define Q3 3
#define Q4 4
#define Q5 5
#define Q6 6
#define Q7 7
#define Q8 8
#define Q9 9
#define Q10 10
#define Q11 11
#define Q12 12
#define Q13 13
#define Q14 14
#define Q15 15
#define Q16 16
#define Q17 17
#define Q18 18
#define Q19 19
#define Q20 20
#define Q21 21
#define Q22 22
#define Q23 23
#define Q24 24
#define Q25 25
#define Q26 26
#define Q27 27
#define Q28 28
#define Q29 29
#define Q30 30
#define Q31 31

#define C0 16
#define C1 17
#define C2 18
#define C3 19
#define C4 20
#define C5 21
#define C6 22
#define C7 23
#define C8 24
#define C9 25
#define C10 26
#define C11 27
#define C12 28
#define C13 29
#define C14 30
#define C15 31

// Go's assembler lacks most of these, and cannot take the others' registers by number.
#define ENCODE(opcode, m, n, d) WORD $((opcode) | (m)<<16 | (n)<<5 | (d))
#define FADD_4S(m, n, d)        ENCODE(0x4e20d400, m, n, d)
#define FADDP_4S(m, n, d)       ENCODE(0x6e20d400, m, n, d)
#define FSUB_4S(m, n, d)        ENCODE(0x4ea0d400, m, n, d)
#define FMUL_4S(m, n, d)        ENCODE(0x6e20dc00, m, n, d)
#define FDIV_4S(m, n, d)        ENCODE(0x6e20fc00, m, n, d)
#define FMAX_4S(m, n, d)        ENCODE(0x4e20f400, m, n, d)
#define FMIN_4S(m, n, d)        ENCODE(0x4ea0f400, m, n, d)
#define FCMGT_4S(m, n, d)       ENCODE(0x6ea0e400, m, n, d)
#define FCMEQ_4S(m, n, d)       ENCODE(0x4e20e400, m, n, d)
#define BIF_16B(m, n, d)        ENCODE(0x6ee01c00, m, n, d)
#define FRINTN_4S(n, d)         ENCODE(0x4e218800, 0, n, d)
#define MUL_4S(m, n, d)         ENCODE(0x4ea09c00, m, n, d)
#define BIC_16B(m, n, d)        ENCODE(0x4e601c00, m, n, d)
#define FMLA_4S(m, n, d)        ENCODE(0x4e20cc00, m, n, d)
#define FMLS_4S(m, n, d)        ENCODE(0x4ea0cc00, m, n, d)
#define ADD_4S(m, n, d)         ENCODE(0x4ea08400, m, n, d)
#define SUB_4S(m, n, d)         ENCODE(0x6ea08400, m, n, d)
#define SMIN_4S(m, n, d)        ENCODE(0x4ea06c00, m, n, d)
#define SMAX_4S(m, n, d)        ENCODE(0x4ea06400, m, n, d)
#define FADD_2D(m, n, d)        ENCODE(0x4e60d400, m, n, d)
#define FSUB_2D(m, n, d)        ENCODE(0x4ee0d400, m, n, d)
#define FMUL_2D(m, n, d)        ENCODE(0x6e60dc00, m, n, d)
#define FCVTL_2D(n, d)          ENCODE(0x0e617800, 0, n, d)
#define ORR_BYTE_4S(byte, d)    ENCODE(0x4f001400, (byte)>>5, (byte)&31, d)
#define BIC_BYTE_4S(byte, d)    ENCODE(0x6f001400, (byte)>>5, (byte)&31, d)
#define AND_16B(m, n, d)        ENCODE(0x4e201c00, m, n, d)
#define ORR_16B(m, n, d)        ENCODE(0x4ea01c00, m, n, d)
#define EOR_16B(m, n, d)        ENCODE(0x6e201c00, m, n, d)
#define BIT_16B(m, n, d)        ENCODE(0x6ea01c00, m, n, d)
#define SHL_4S(bits, n, d)      ENCODE(0x4f005400, 32+(bits), n, d)
#define USHR_4S(bits, n, d)     ENCODE(0x6f000400, 64-(bits), n, d)
#define DUP_LANE(lane, n, d)    ENCODE(0x4e000400, (lane)<<3 | 4, n, d)
#define INS_FROM_R16(lane, d)   ENCODE(0x4e001c00, (lane)<<3 | 4, 16, d)
#define UMOV_TO_R16(lane, n)    ENCODE(0x0e003c00, (lane)<<3 | 4, n, 16)
#define LDR_Q_INDEXED(m, n, d)  ENCODE(0x3ce06800, m, n, d) // loads from R(n) + R(m)
#define MOVI_ZERO(d)            ENCODE(0x6f00e400, 0, 0, d)
#define FSQRT_4S(n, d)          ENCODE(0x6ea1f800, 0, n, d)
#define SCVTF_4S(n, d)          ENCODE(0x4e21d800, 0, n, d)
#define FCMEQ_ZERO_4S(n, d)     ENCODE(0x4ea0d800, 0, n, d)
#define XTN_4H(n, d)            ENCODE(0x0e612800, 0, n, d)
#define FMLA_LANE(m, lane, n, d) ENCODE(0x4f801000 | ((lane)&1)<<21 | ((lane)>>1)<<11, m, n, d)

#define I_MOVE(from, to)       MOVD from, to
#define I_SET(n, memory)       MOVD $(n), R16; MOVD R16, memory
#define I_LOAD32(off, base, d) MOVWU (off)(base), d
#define I_STORE32(g, off, base) MOVW g, (off)(base)
#define I_ADDRESS(symbol, d)   MOVD $symbol(SB), d
#define I_ADD(a, d)            ADD a, d
#define I_ADD_MEMORY(from, d)  MOVD from, R16; ADD R16, d
#define I_SUB(a, d)            SUB a, d
#define I_AND(a, d)            AND a, d
#define I_OR(a, d)             ORR a, d
#define I_MUL(g, d)            MUL g, d
#define I_SHL(bits, d)         LSL $(bits), d
#define I_SHR(bits, d)         LSR $(bits), d
#define I_INDEX4(base, i, d)   ADD i<<2, base, d
#define I_POP_BIT(bits, d)     RBIT bits, d; SUB $1, bits, R16; CLZ d, d; AND R16, bits
#define IF_EQ(g, a, label)     CMP a, g; BEQ label
#define IF_NE(g, a, label)     CMP a, g; BNE label
#define IF_LT(g, a, label)     CMP a, g; BLT label
#define IF_GE(g, a, label)     CMP a, g; BGE label
#define COUNT_DOWN(g, label)   SUBS $1, g; BNE label
#define JUMP_VIA(table, i, t)  MOVD $table(SB), t; MOVD (t)(i<<3), t; JMP (t)
#define PREFETCH(off, base)    PRFM (off)(base), PLDL1KEEP
#define PREFETCH_L2(off, base) PRFM (off)(base), PLDL2KEEP
#define BYTES(field, d)        I_MOVE(field(ARGS), d); I_SHL(2, d)

#define V_LOAD(off, base, d)   FMOVQ (off)(base), F(d)
#define V_STORE(x, off, base)  FMOVQ F(x), (off)(base)
#define V_SPLAT(off, base, d)  ADD $(off), base, R16; VLD1R (R16), [V(d).S4]
#define V_SPLAT_FIRST(d)       DUP_LANE(0, Q0, d)
#define V_STORE_FIRST(base)    FMOVS F0, (base)
#define V_MOVE(c, d)           ORR_16B(c, c, d)
#define V_ZERO(d)              MOVI_ZERO(d)
#define V_ADD(c, x, d)         FADD_4S(c, x, d)
#define V_SUB(c, x, d)         FSUB_4S(c, x, d)
#define V_MUL(c, x, d)         FMUL_4S(c, x, d)
#define V_DIV(c, x, d)         FDIV_4S(c, x, d)
#define V_SQRT(x, d)           FSQRT_4S(x, d)
#define V_ROUND(x, d)          FRINTN_4S(x, d)
#define V_FMA(c, x, d)         FMLA_4S(c, x, d)
#define V_FMS(c, x, d)         FMLS_4S(c, x, d)
#define V_MIN(x, y, d)         FMIN_4S(x, y, d)
#define V_MAX(x, y, d)         FMAX_4S(x, y, d)
#define V_AND(c, x, d)         AND_16B(c, x, d)
#define V_OR(c, x, d)          ORR_16B(c, x, d)
#define V_XOR(c, x, d)         EOR_16B(c, x, d)
#define V_IADD(c, x, d)        ADD_4S(c, x, d)
#define V_ISUB(c, x, d)        SUB_4S(c, x, d)
#define V_IMUL(c, x, d)        MUL_4S(c, x, d)
#define V_SHL(bits, x, d)      SHL_4S(bits, x, d)
#define V_SHR(bits, x, d)      USHR_4S(bits, x, d)
#define V_TO_FLOAT(x, d)       SCVTF_4S(x, d)
#define V_IMIN(c, x, d)        SMIN_4S(c, x, d)
#define V_IMAX(c, x, d)        SMAX_4S(c, x, d)

#define D_WIDEN(off, base, d)  FMOVD (off)(base), F(d); FCVTL_2D(d, d)
#define D_SPLAT(off, base, d)  ADD $(off), base, R16; VLD1R (R16), [V(d).D2]
#define D_ADD(y, x, d)         FADD_2D(y, x, d)
#define D_SUB(y, x, d)         FSUB_2D(y, x, d)
#define D_MUL(y, x, d)         FMUL_2D(y, x, d)

#define V_LOAD_SCALAR(address, d) FMOVS address, F(d)
#define V_LOAD_SCALAR_AT(base, i, d) FMOVS (base)(i<<2), F(d)
#define V_FMA_SCALAR(s, x, d)     FMLA_LANE(s, 0, x, d)

#define V_ADD_PAIRS(x, d, t)         FADDP_4S(x, d, d)
#define V_LOAD_QUARTER(off, base, d) V_LOAD(off, base, d)
#define V_STORE_QUARTER(base)        V_STORE(Q0, 0, base)

#define V_CONSTANT(i, d) FMOVQ ((i)*32)(G12), F(d)
#define V_LOAD_CONSTANT(off, base, d) V_LOAD(off, base, d)

#define V_SET_TAIL(n, t)
#define V_LOAD_TAIL(n, off, base, d) \
	TBNZ $1, n, 3(PC) \
	FMOVS (off)(base), F(d); JMP 5(PC) \
	FMOVD (off)(base), F(d) \
	TBZ $0, n, 3(PC) \
	MOVWU (off+8)(base), R16; INS_FROM_R16(2, d)
#define V_STORE_TAIL(n, x, off, base) \
	TBNZ $1, n, 3(PC) \
	FMOVS F(x), (off)(base); JMP 5(PC) \
	FMOVD F(x), (off)(base) \
	TBZ $0, n, 3(PC) \
	UMOV_TO_R16(2, x); MOVW R16, (off+8)(base)
#define V_STORE_QUARTER_TAIL(n, base) V_STORE_TAIL(n, Q0, 0, base)

#define V_AT_MOST(c, x, d)  FMIN_4S(c, x, d)
#define V_AT_LEAST(c, x, d) FMAX_4S(c, x, d)

#define V_AND_OR(c, x, d) V_OR(c, x, x); V_AND(x, d, d)

#define V_WHERE_LT(x, c, y, d, t) FCMGT_4S(x, c, t); BIT_16B(t, y, d)
#define V_WHERE_GT(x, c, y, d, t) FCMGT_4S(c, x, t); BIT_16B(t, y, d)
#define V_WHERE_NAN(x, y, d, t)   FCMEQ_4S(x, x, t); BIF_16B(t, y, d)
#define V_CLEAR_LT(x, c, d, t)    FCMGT_4S(x, c, t); BIC_16B(t, d, d)

// NEON has no instruction that gathers a bit from each lane.
// Each lane narrows to 16 bits, keeps its own bit, and the four are ORed together.
#define V_NONZERO(x, g, t) \
	FCMEQ_ZERO_4S(x, x); XTN_4H(x, x); FMOVD F(x), g \
	MOVD $0x0008000400020001, R16; BIC g, R16, g \
	ORR g>>32, g, g; ORR g>>16, g, g; AND $15, g
#define V_BITS_GT(x, c, g, t) FCMGT_4S(c, x, t); V_NONZERO(t, g, _)

#define V_FOLD(op) \
	VEXT $8, V0.B16, V0.B16, V1.B16; op(Q1, Q0, Q0) \
	VEXT $4, V0.B16, V0.B16, V1.B16; op(Q1, Q0, Q0)

#define GROUP0(M, a) M(a, 0, Q0); M(a, 16, Q1); M(a, 32, Q2); M(a, 48, Q3)
#define GROUP1(M, a) M(a, 0, Q4); M(a, 16, Q5); M(a, 32, Q6); M(a, 48, Q7)
#define GROUP2(M, a) M(a, 0, Q16); M(a, 16, Q17); M(a, 32, Q18); M(a, 48, Q19)
#define GROUP3(M, a) M(a, 0, Q20); M(a, 16, Q21); M(a, 32, Q22); M(a, 48, Q23)
#define FOLD_GROUPS_TO_2(op) \
	op(Q16, Q0, Q0); op(Q17, Q1, Q1); op(Q18, Q2, Q2); op(Q19, Q3, Q3) \
	op(Q20, Q4, Q4); op(Q21, Q5, Q5); op(Q22, Q6, Q6); op(Q23, Q7, Q7)
#define FOLD_GROUPS_TO_1(op) op(Q4, Q0, Q0); op(Q5, Q1, Q1); op(Q6, Q2, Q2); op(Q7, Q3, Q3)
#define FOLD_GROUP0(op)      op(Q2, Q0, Q0); op(Q3, Q1, Q1); op(Q1, Q0, Q0); V_FOLD(op)
#define ROTATE_GROUP(t, a, b, c, d) V_MOVE(a, t); V_MOVE(b, a); V_MOVE(c, b); V_MOVE(d, c); V_MOVE(t, d)
