// The kernels that round rows of float32 values to bytes. A measure kernel writes each row's rowHeader,
// and a round kernel then writes its bytes. Taking a block of rows through one and then the other
// hides the latency of the fold and the division. measureGo and quantizeGo give the formulas.
//
// Arguments: quantizeArgs; dst, the quantised rows; x; and n, the number of rows.
// Needs: int8_table.h, and from the form, QUAD_BYTES, STORE_FIRST_LANE, START_BYTES, STORE_BYTES_OF_*, END_BYTES.
// Defines: the kernels measure* and round*. Those that end in Factors first multiply each value by its factor.
// It enters them in the table.

#define HEADER    P0
#define X_START   P1 // of the current row
#define SOURCE    G3
#define FACTOR    G4
#define OUT       G6
#define UNREAD    G7 // values of the current row
#define WHOLE     G8 // values that fill whole vectors
#define TAIL      G9 // the others
#define X_STRIDE  G10
#define Q_STRIDE  G11
#define CONSTANTS G12

// Q0 gathers a row's maximum or total. Q4 to Q7 hold values, and Q8 to Q11 a temporary for each.
#define FOUR_VECTORS(op) op(0, Q4, Q8); op(VECTOR, Q5, Q9); op(2*VECTOR, Q6, Q10); op(3*VECTOR, Q7, Q11)
#define ONE_VECTOR(op)   op(0, Q4, Q8)

#define CONSTANT(name, d) V_SPLAT(name, CONSTANTS, d)

#define START_ROWS \
	I_ADDRESS(·int8Constants, CONSTANTS) \
	I_MOVE(quantizeArgs_xRow(ARGS), X_STRIDE) \
	I_MOVE(quantizeArgs_qRow(ARGS), Q_STRIDE) \
	I_MOVE(quantizeArgs_cols(ARGS), WHOLE) \
	I_MOVE(WHOLE, TAIL) \
	I_AND($(LANES-1), TAIL) \
	I_SUB(TAIL, WHOLE) \
	V_SET_TAIL(TAIL, UNREAD)

#define NEXT_ROW \
	I_ADD(X_STRIDE, X_START) \
	I_ADD(Q_STRIDE, HEADER) \
	COUNT_DOWN(LEFT, row)

// SCAN_ROW loads four vectors at a time, then single ones, and then the tail, padded with zeros. It
// applies FORMULA to them, hands them to USE_FOUR or USE_ONE, and lets ADVANCE move other pointers on.
#define LOAD_VALUES(offset, x, t) V_LOAD(offset, SOURCE, x)
#define SCAN_ROW(FORMULA, USE_FOUR, USE_ONE, ADVANCE) \
	I_MOVE(X_START, SOURCE) \
	I_MOVE(quantizeArgs_factors(ARGS), FACTOR) \
	I_MOVE(WHOLE, UNREAD) \
	IF_LT(UNREAD, $(4*LANES), singles) \
four: \
	FOUR_VECTORS(LOAD_VALUES); FORMULA(FOUR_VECTORS); USE_FOUR \
	I_ADD($(4*VECTOR), SOURCE); ADVANCE(4) \
	I_SUB($(4*LANES), UNREAD) \
	IF_GE(UNREAD, $(4*LANES), four) \
singles: \
	IF_EQ(UNREAD, $0, tail) \
one: \
	ONE_VECTOR(LOAD_VALUES); FORMULA(ONE_VECTOR); USE_ONE \
	I_ADD($VECTOR, SOURCE); ADVANCE(1) \
	I_SUB($LANES, UNREAD) \
	IF_NE(UNREAD, $0, one) \
tail: \
	IF_EQ(TAIL, $0, scanned) \
	V_LOAD_TAIL(TAIL, 0, SOURCE, Q4); FORMULA(ONE_VECTOR); USE_ONE \
scanned:

#define ADVANCE_NOTHING(vectors)
#define ADVANCE_FACTOR(vectors) I_ADD($(vectors*VECTOR), FACTOR)
#define ADVANCE_OUT(vectors)    I_ADD($(vectors*LANES/4*QUAD_BYTES), OUT)
#define ADVANCE_BOTH(vectors)   ADVANCE_FACTOR(vectors); ADVANCE_OUT(vectors)

#define LOAD_FACTORS(offset, x, t)  V_LOAD(offset, FACTOR, t)
#define TIMES_FACTORS(offset, x, t) V_MUL(t, x, x)
#define APPLY_FACTORS(EACH)         EACH(LOAD_FACTORS); EACH(TIMES_FACTORS)

// Measuring. Floats without a sign compare as their bits do, and NaN then lies above infinity.
// So an integer maximum finds the magnitude, and cannot lose a NaN as a float maximum would.
#define MAGNITUDE_BITS Q2
#define LEAST          Q3
#define LEVELS         Q12
#define STEP           Q13
#define HIGHEST        Q14

#define MAX_OF_FOUR V_IMAX(Q5, Q4, Q4); V_IMAX(Q7, Q6, Q6); V_IMAX(Q6, Q4, Q4); MAX_OF_ONE
#define MAX_OF_ONE  V_IMAX(Q4, Q0, Q0)

#define CLEAR_SIGN(offset, x, t) V_AND(MAGNITUDE_BITS, x, x)
#define MAGNITUDE(EACH)          EACH(CLEAR_SIGN)
#define SCALED_MAGNITUDE(EACH)   APPLY_FACTORS(EACH); EACH(CLEAR_SIGN)

// extent-extent is 0, or NaN if the extent is not finite.
#define STORE_SCALE(scale, extent) \
	V_SUB(extent, extent, Q0) \
	V_ADD(scale, Q0, Q0) \
	STORE_FIRST_LANE(rowHeader_scale, HEADER)

#define START_MAGNITUDES \
	START_ROWS \
	CONSTANT(quantizeConstants_magnitudeBits, MAGNITUDE_BITS) \
	CONSTANT(quantizeConstants_leastMagnitude, LEAST) \
	CONSTANT(quantizeConstants_levels, LEVELS) \
	CONSTANT(quantizeConstants_step, STEP)

#define STORE_SYMMETRIC_HEADER \
	V_FOLD(V_IMAX) \
	V_MUL(STEP, Q0, Q4) \
	V_MOVE(Q0, Q5) \
	V_DIV(Q0, LEVELS, Q0) \
	STORE_FIRST_LANE(rowHeader_inverse, HEADER) \
	STORE_SCALE(Q4, Q5)

#define MEASURE_SYMMETRIC(FORMULA, ADVANCE) \
	START_MAGNITUDES \
row: \
	V_MOVE(LEAST, Q0) \
	SCAN_ROW(FORMULA, MAX_OF_FOUR, MAX_OF_ONE, ADVANCE) \
	STORE_SYMMETRIC_HEADER \
	NEXT_ROW \
	RET

KERNEL(measureSymmetric); MEASURE_SYMMETRIC(MAGNITUDE, ADVANCE_NOTHING)
KERNEL(measureSymmetricFactors); MEASURE_SYMMETRIC(SCALED_MAGNITUDE, ADVANCE_FACTOR)

// The scale is fixed, so the magnitude only shows whether the row is finite.
KERNEL(measureStatic)
	START_MAGNITUDES
	V_SPLAT(quantizeArgs_scale, ARGS, STEP)
row:
	V_ZERO(Q0)
	SCAN_ROW(MAGNITUDE, MAX_OF_FOUR, MAX_OF_ONE, ADVANCE_NOTHING)
	V_FOLD(V_IMAX)
	STORE_SCALE(STEP, Q0)
	I_LOAD32(quantizeArgs_zero, ARGS, OUT)
	I_STORE32(OUT, rowHeader_zero, HEADER)
	NEXT_ROW
	RET

// Negative floats are negative integers too, so the maximum passes over them. HIGHEST
// gathers the greatest value, and Q0 the greatest of the values with their signs flipped.
#define SIGN_BIT Q2
#define GATHER_AND_FLIP(offset, x, t) V_IMAX(x, HIGHEST, HIGHEST); V_XOR(SIGN_BIT, x, x)
#define BOTH_ENDS(EACH)               EACH(GATHER_AND_FLIP)
#define SCALED_ENDS(EACH)             APPLY_FACTORS(EACH); BOTH_ENDS(EACH)

#define START_ENDS \
	START_ROWS \
	CONSTANT(quantizeConstants_signBit, SIGN_BIT) \
	CONSTANT(quantizeConstants_leastScale, LEAST) \
	CONSTANT(quantizeConstants_unsignedLevels, LEVELS)

// With -low in Q4 and the extent high-low in Q5: scale = max(extent/255, leastScale),
// and zero = round(-low/scale) - 128. The part on rounding, below, explains the rounder.
#define STORE_DYNAMIC_HEADER \
	V_FOLD(V_IMAX); V_MOVE(Q0, Q4) \
	V_MOVE(HIGHEST, Q0); V_FOLD(V_IMAX); V_ADD(Q4, Q0, Q5) \
	V_DIV(LEVELS, Q5, STEP); V_IMAX(LEAST, STEP, STEP) \
	STORE_SCALE(STEP, Q5) \
	V_DIV(STEP, Q4, Q0) \
	CONSTANT(quantizeConstants_rounder, Q5); V_ADD(Q5, Q0, Q0) \
	CONSTANT(quantizeConstants_rounderPlus128, Q5); V_ISUB(Q5, Q0, Q0) \
	STORE_FIRST_LANE(rowHeader_zero, HEADER)

#define MEASURE_DYNAMIC(FORMULA, ADVANCE) \
	START_ENDS \
row: \
	V_ZERO(Q0); V_ZERO(HIGHEST) \
	SCAN_ROW(FORMULA, MAX_OF_FOUR, MAX_OF_ONE, ADVANCE) \
	STORE_DYNAMIC_HEADER \
	NEXT_ROW \
	RET

KERNEL(measureDynamic); MEASURE_DYNAMIC(BOTH_ENDS, ADVANCE_NOTHING)
KERNEL(measureDynamicFactors); MEASURE_DYNAMIC(SCALED_ENDS, ADVANCE_FACTOR)

// Rounding. Floats near 1.5·2²³ are one apart, so adding that number rounds a small value to the nearest
// integer, ties to even, and leaves the integer in the low bits. The offset is even, and is added with it.
#define ROUNDER Q2
#define INVERSE Q3

#define COPY_ROUNDER(offset, x, t) V_MOVE(ROUNDER, t)
#define ADD_SCALED(offset, x, t)   V_FMA(INVERSE, x, t)
#define ROUNDED(EACH)              EACH(COPY_ROUNDER); EACH(ADD_SCALED)
#define SCALED_AND_ROUNDED(EACH)   APPLY_FACTORS(EACH); ROUNDED(EACH)

#define START_ROUNDING \
	START_ROWS \
	CONSTANT(quantizeConstants_rounder, ROUNDER) \
	V_SPLAT(quantizeArgs_offset, ARGS, Q4) \
	V_IADD(Q4, ROUNDER, ROUNDER)

#define ROUND_ROW(FORMULA, ADVANCE) \
	I_MOVE(HEADER, OUT); I_ADD($rowHeader__size, OUT) \
	START_BYTES \
	SCAN_ROW(FORMULA, STORE_BYTES_OF_FOUR, STORE_BYTES_OF_ONE, ADVANCE) \
	END_BYTES

#define ROUND_SYMMETRIC(FORMULA, ADVANCE) \
	START_ROUNDING \
row: \
	V_SPLAT(rowHeader_inverse, HEADER, INVERSE) \
	ROUND_ROW(FORMULA, ADVANCE) \
	NEXT_ROW \
	RET

KERNEL(roundSymmetric); ROUND_SYMMETRIC(ROUNDED, ADVANCE_OUT)
KERNEL(roundSymmetricFactors); ROUND_SYMMETRIC(SCALED_AND_ROUNDED, ADVANCE_BOTH)

// ONNX divides by the scale, which can round otherwise than a product with its inverse.
// The clamp comes before the rounding, so that a huge value cannot wrap around.
#define SCALE       Q3
#define FEWEST      Q12 // low - zero
#define MOST        Q13 // high - zero
#define STORED_ZERO Q14 // zero + offset

#define DIVIDE(offset, x, t)       V_DIV(SCALE, x, x)
#define RAISE(offset, x, t)        V_MAX(x, FEWEST, x)
#define LOWER(offset, x, t)        V_MIN(x, MOST, x)
#define ADD_ROUNDER(offset, x, t)  V_ADD(ROUNDER, x, x)
#define TO_INTEGER(offset, x, t)   V_ISUB(ROUNDER, x, x)
#define COUNT_AND_SHIFT(offset, x, t) V_IADD(x, Q0, Q0); V_IADD(STORED_ZERO, x, t)
#define AFFINE(EACH) EACH(DIVIDE); EACH(RAISE); EACH(LOWER); EACH(ADD_ROUNDER); EACH(TO_INTEGER); EACH(COUNT_AND_SHIFT)
#define SCALED_AFFINE(EACH) APPLY_FACTORS(EACH); AFFINE(EACH)

#define LESS_ZERO(limit, d) V_SPLAT(limit, ARGS, d); V_ISUB(STORED_ZERO, d, d); V_TO_FLOAT(d, d)
#define START_AFFINE_ROW \
	V_SPLAT(rowHeader_scale, HEADER, SCALE) \
	V_SPLAT(rowHeader_zero, HEADER, STORED_ZERO) \
	LESS_ZERO(quantizeArgs_low, FEWEST) \
	LESS_ZERO(quantizeArgs_high, MOST) \
	V_SPLAT(quantizeArgs_offset, ARGS, Q4); V_IADD(Q4, STORED_ZERO, STORED_ZERO) \
	V_ZERO(Q0)
#define STORE_TOTAL V_FOLD(V_IADD); STORE_FIRST_LANE(rowHeader_total, HEADER)

#define ROUND_AFFINE(FORMULA, ADVANCE) \
	START_ROWS \
	CONSTANT(quantizeConstants_rounder, ROUNDER) \
row: \
	START_AFFINE_ROW \
	ROUND_ROW(FORMULA, ADVANCE) \
	STORE_TOTAL \
	NEXT_ROW \
	RET

KERNEL(roundAffine); ROUND_AFFINE(AFFINE, ADVANCE_OUT)
KERNEL(roundAffineFactors); ROUND_AFFINE(SCALED_AFFINE, ADVANCE_BOTH)

#define PASSES_AT(index) (int8Kernels_passes + index*quantizeKernels__size)
#define PASSES_ENTRY(index, measure, round) \
	FORM_ENTRY(PASSES_AT(index)+quantizeKernels_measure, measure); FORM_ENTRY(PASSES_AT(index)+quantizeKernels_round, round)

PASSES_ENTRY(0, measureSymmetric, roundSymmetric)
PASSES_ENTRY(1, measureSymmetricFactors, roundSymmetricFactors)
PASSES_ENTRY(2, measureDynamic, roundAffine)
PASSES_ENTRY(3, measureDynamicFactors, roundAffineFactors)
PASSES_ENTRY(4, measureStatic, roundAffine)
