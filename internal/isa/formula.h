// The words of element-wise formulas, which map.h and reduce.h turn into loops.
//
// A formula has four variables, X, T, U and W, and four arrays, P0 to P3. Each word is issued for
// up to four vectors in turn, called streams, so that their chains of dependence overlap.
//
// Needs: avx2.h, avx512.h or neon.h. Constant also needs a table of isa.Constant at G12.
// Defines: all of call.h, P3, SPARE, the variables, CONSTANT, Hold, and the words from Load to ClearLT.

#ifdef INTERNAL_PACKAGE
#include "../isa/call.h"
#else
#include "../internal/isa/call.h"
#endif

#define P3    G4 // in the place of SPILL
#define SPARE G6 // overwritten by the loops

// A variable lists its register in each stream, and s picks one. The fifth place is for Hold.
#define X(s) s(Q8, Q0, Q4, Q12, _)
#define T(s) s(Q9, Q1, Q5, Q13, _)
#define U(s) s(Q10, Q2, Q6, Q14, _)
#define W(s) s(Q11, Q3, Q7, Q15, _)
#define STREAM0(a, b, c, d, load) a
#define STREAM1(a, b, c, d, load) b
#define STREAM2(a, b, c, d, load) c
#define STREAM3(a, b, c, d, load) d

// CONSTANT names the isa.Constant at an offset from a base register:
//
//	#define ONE(s) CONSTANT(s, table_one, G12, C1)
//
// AVX2 has no registers to spare, and reads it from memory each time. The other sets read the
// register c, which the kernel must first load with Hold(ONE).
#define CONSTANT(s, off, base, c) ON_ALL_STREAMS(s, BY_ISA((off)(base), c, c), BY_ISA(NOTHING, V_LOAD_CONSTANT(off, base, c), V_LOAD_CONSTANT(off, base, c)))
#define ON_ALL_STREAMS(s, operand, load) s(operand, operand, operand, operand, load)
#define LOADING(a, b, c, d, load) load
#define Hold(constant) constant(LOADING)
#define NOTHING

// EACH(M, ...) is M(stream, ...) for each vector in flight. The loops define it,
// and with it READ and WRITE. The assembler has no variadic macros, so _ fills the unused places.
#define WITH2(s, op, a, b, c, d, e) op(a(s), b(s))
#define WITH3(s, op, a, b, c, d, e) op(a(s), b(s), c(s))
#define WITH4(s, op, a, b, c, d, e) op(a(s), b(s), c(s), d(s))
#define WITH5(s, op, a, b, c, d, e) op(a(s), b(s), c(s), d(s), e(s))
#define WITH_NUMBER(s, op, n, x, d, u, v)   op(n, x(s), d(s))
#define WITH_ADDRESS(s, op, i, p, d, u, v)  op(i, p, d(s))
#define WITH_ARRAY(s, op, p, x, u, v, w)    op(s(0, VECTOR, 2*VECTOR, 3*VECTOR, _), p, x(s))
#define EACH3(op, a, b, d) EACH(WITH3, op, a, b, d, _, _)

// AVX2 would run out of loads, so there only the first stream loads a constant. The others copy
// it from that register in SHARED, and read it there in BOUND.
#define EXCEPT_FIRST(s, work)             s(NOTHING, work, work, work, _)
#define WITH_COPY(s, op, d, u, v, w, x)   EXCEPT_FIRST(s, op(d(STREAM0), d(s)))
#define WITH_FIRST(s, op, x, d, u, v, w)  EXCEPT_FIRST(s, op(x(s), d(STREAM0), d(s)))
#define SHARED(d, first, each)            BY_ISA(first; EACH(WITH_COPY, V_MOVE, d, _, _, _, _), each, each)
#define BOUND(op, constant, x, d) \
	V_MOVE(constant(STREAM0), d(STREAM0)); EACH(WITH_FIRST, op, x, d, _, _, _); op(x(STREAM0), d(STREAM0), d(STREAM0))

// Set, ClampBelow and ClampAbove are Move, AtLeast and AtMost for a named constant.
// The clamps, too, need d and x to be different variables.
#define Load(array, d)          EACH(WITH_ARRAY, READ, array, d, _, _, _)
#define Store(x, array)         EACH(WITH_ARRAY, WRITE, array, x, _, _, _)
#define Splat(off, base, d)     EACH(WITH_ADDRESS, V_SPLAT, off, base, d, _, _)
#define Constant(off, d)        SHARED(d, V_LOAD_CONSTANT(off, G12, d(STREAM0)), EACH(WITH_ADDRESS, V_LOAD_CONSTANT, off, G12, d, _, _))
#define Move(c, d)              EACH(WITH2, V_MOVE, c, d, _, _, _)
#define Set(constant, d)        SHARED(d, V_MOVE(constant(STREAM0), d(STREAM0)), Move(constant, d))
#define Sqrt(x, d)              EACH(WITH2, V_SQRT, x, d, _, _, _)
#define Round(x, d)             EACH(WITH2, V_ROUND, x, d, _, _, _)
#define ToFloat(x, d)           EACH(WITH2, V_TO_FLOAT, x, d, _, _, _)
#define Add(c, x, d)            EACH3(V_ADD, c, x, d)
#define Sub(c, x, d)            EACH3(V_SUB, c, x, d) // d = x - c
#define Mul(c, x, d)            EACH3(V_MUL, c, x, d)
#define Div(c, x, d)            EACH3(V_DIV, c, x, d) // d = x / c
#define Fma(c, x, d)            EACH3(V_FMA, c, x, d) // d += c*x
#define Fms(c, x, d)            EACH3(V_FMS, c, x, d) // d -= c*x
#define And(c, x, d)            EACH3(V_AND, c, x, d)
#define Or(c, x, d)             EACH3(V_OR, c, x, d)
#define AndOr(c, x, d)          EACH3(V_AND_OR, c, x, d) // d &= x | c, and x is overwritten
#define Xor(c, x, d)            EACH3(V_XOR, c, x, d)
#define IntAdd(c, x, d)         EACH3(V_IADD, c, x, d)
#define IntSub(c, x, d)         EACH3(V_ISUB, c, x, d)
#define IntMul(c, x, d)         EACH3(V_IMUL, c, x, d)
#define AtMost(c, x, d)         EACH3(V_AT_MOST, c, x, d)  // d and x must be different variables
#define AtLeast(c, x, d)        EACH3(V_AT_LEAST, c, x, d) // d and x must be different variables
#define ClampBelow(constant, x, d) BY_ISA(BOUND(V_MAX, constant, x, d), AtLeast(constant, x, d), AtLeast(constant, x, d))
#define ClampAbove(constant, x, d) BY_ISA(BOUND(V_MIN, constant, x, d), AtMost(constant, x, d), AtMost(constant, x, d))
#define Shl(bits, x, d)         EACH(WITH_NUMBER, V_SHL, bits, x, d, _, _)
#define Shr(bits, x, d)         EACH(WITH_NUMBER, V_SHR, bits, x, d, _, _)
#define WhereLT(x, c, y, d, t)  EACH(WITH5, V_WHERE_LT, x, c, y, d, t) // if x < c { d = y }
#define WhereGT(x, c, y, d, t)  EACH(WITH5, V_WHERE_GT, x, c, y, d, t) // if x > c { d = y }
#define WhereNaN(x, y, d, t)    EACH(WITH4, V_WHERE_NAN, x, y, d, t, _) // if x is NaN { d = y }
#define ClearLT(x, c, d, t)     EACH(WITH4, V_CLEAR_LT, x, c, d, t, _) // if x < c { d = 0 }

#define EACH_OF_ONE(M, op, a, b, c, d, e) M(STREAM0, op, a, b, c, d, e)
#define EACH_OF_FOUR(M, op, a, b, c, d, e) \
	M(STREAM0, op, a, b, c, d, e); M(STREAM1, op, a, b, c, d, e) \
	M(STREAM2, op, a, b, c, d, e); M(STREAM3, op, a, b, c, d, e)

// The plain TERMS of reduce.h.
#define IN_ORDER(G, i) G(TAKE, i)
