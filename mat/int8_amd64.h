// How the int8 kernels reach their inputs on amd64: each quad is broadcast straight from memory.
//
// Needs: avx2.h or avx512.h.
// Defines: INPUT0 to INPUT3, DST_STRIDE, START_INPUTS, POINT_AT_INPUTS,
// FETCH_TILE, FETCH_ROW, PASS_INPUTS, SPLAT_QUAD and STORE_FIRST_LANE.

#define INPUT0 (AT)
#define INPUT1 (AT)(ROW_STRIDE*1)
#define INPUT2 (AT)(ROW_STRIDE*2)
#define INPUT3 (AT)(SPARE*1) // SPARE is three strides

// A tile leaves memory idle, so it prefetches the next block of float32 rows. AHEAD takes the last free register.
#define AHEAD      G4
#define DST_STRIDE multiplyArgs_dstRow(ARGS)

#define START_INPUTS       MOVQ P2, AHEAD; LEAQ (ROW_STRIDE)(ROW_STRIDE*2), SPARE
#define POINT_AT_INPUTS    MOVQ ROW_BYTES, AT
#define FETCH_TILE(FETCH)  PREFETCH_L2(0, AHEAD); PREFETCH_L2(64, AHEAD); ADDQ multiplyArgs_prefetchStep(ARGS), AHEAD
#define FETCH_ROW(FETCH)
#define PASS_INPUTS(quads) ADDQ $(QUAD_BYTES*quads), AT

#define SPLAT_QUAD(input, quad) VBROADCASTSS (4*quad)input, SPLAT

#define STORE_FIRST_LANE(offset, base) VMOVSS X0, (offset)(base) // of Q0
