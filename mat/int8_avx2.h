// What the two int8 forms for AVX2 share. VPMADDUBSW multiplies unsigned by signed bytes and adds pairs
// of products into 16 bits, where they would saturate. The forms differ in how they keep that from happening.
//
// Needs: nothing.
// Defines: the registers W*, T*, SPLAT, SPLAT2 and ONES; ADD_PAIRS, START_DOT, TILE_LOOP, PACK_ONE and PACK_FOUR.

#include "../internal/isa/avx2.h"
#include "int8_amd64.h"

#define W0     Q8
#define W1     Q9
#define T0     Q10
#define T1     Q11
#define SPLAT  Q12
#define SPLAT2 Q13
#define ONES   Q14 // 1 in each 16 bits

// ADD_PAIRS adds the two 16-bit halves of each lane of t to sum.
#define ADD_PAIRS(t, sum) VPMADDWD ONES, t, t; VPADDD t, sum, sum
#define START_DOT         VPCMPEQW ONES, ONES, ONES; VPABSW ONES, ONES

#define TILE_LOOP PLAIN_TILE_LOOP

// These gather in Q8 the low byte of each lane of Q8, or of Q8 to Q11. The packing instructions
// saturate, so the other bytes are cleared first, and they work within halves, which VPERMD sorts out.
#define KEEP_LOW_BYTE(offset, x, t) VPAND quantizeConstants_lowBytes(CONSTANTS), t, t
#define PACK_ONE \
	ONE_VECTOR(KEEP_LOW_BYTE) \
	VEXTRACTI128 $1, Y8, X9 \
	VPACKUSDW    X9, X8, X8 \
	VPACKUSWB    X8, X8, X8
#define PACK_FOUR \
	FOUR_VECTORS(KEEP_LOW_BYTE) \
	VPACKUSDW Q9, Q8, Q8 \
	VPACKUSDW Q11, Q10, Q10 \
	VPACKUSWB Q10, Q8, Q8 \
	VMOVDQU   quantizeConstants_interleaveHalves(CONSTANTS), Q9 \
	VPERMD    Q8, Q9, Q8
