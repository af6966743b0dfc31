// For the int8 forms whose quantised rows are plain bytes, which is all but int8_avx2split_amd64.s.
//
// Needs: nothing.
// Defines: QUAD_BYTES; START_BYTES and END_BYTES, which surround the rounding of a row; and FINISH_SUMS.

#define QUAD_BYTES 4
#define START_BYTES
#define END_BYTES
#define FINISH_SUMS(ROWS)
