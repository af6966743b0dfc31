// The two multiply kernels for panels of one width. int8_multiply.h gives their formula and arguments.
//
// Needs: int8_multiply.h; PANEL_VECTORS, with the matching VECTORS and GATHER_SUMS; and the names TILE_KERNEL and ROW_KERNEL.
// Defines: the two kernels and their entries in the table. It undefines its five parameters.

// The number of rows is a multiple of four.
KERNEL(TILE_KERNEL)
	START_PANELS
panel:
	I_MOVE(LEFT, ROWS_LEFT)
rows:
	TILE(START_SUMS)
	SUM_QUADS(TILE_LOOP, TILE_ONE_QUAD)
	REMOVE_ZERO_POINTS(TILE)
	SCALE_BIAS_AND_RELU(TILE)
	STORE_WHOLE_ROWS(TILE)
	NEXT_ROWS(TILE, 4)
	NEXT_PANEL
	RET
	STORE_PARTIAL_ROWS(TILE_SUMS)

KERNEL(ROW_KERNEL)
	START_PANELS
panel:
	I_MOVE(LEFT, ROWS_LEFT)
rows:
	START_SUMS(ROW0); CLEAR_SUMS(ROW1); CLEAR_SUMS(ROW2); CLEAR_SUMS(ROW3)
	SUM_QUADS(ROW_LOOP, ROW_ONE_QUAD)
	GATHER_SUMS
	REMOVE_ZERO_POINTS(FIRST_ROW)
	SCALE_BIAS_AND_RELU(FIRST_ROW)
	STORE_WHOLE_ROWS(FIRST_ROW)
	NEXT_ROWS(FIRST_ROW, 1)
	NEXT_PANEL
	RET
	STORE_PARTIAL_ROWS(FIRST_ROW_SUMS)

#define WIDTH_ENTRY (int8Kernels_multiply + (PANEL_VECTORS*LANES/const_int8Align-1)*multiplyKernels__size)
FORM_ENTRY(WIDTH_ENTRY+multiplyKernels_tile, TILE_KERNEL)
FORM_ENTRY(WIDTH_ENTRY+multiplyKernels_row, ROW_KERNEL)

#undef WIDTH_ENTRY
#undef PANEL_VECTORS
#undef VECTORS
#undef GATHER_SUMS
#undef TILE_KERNEL
#undef ROW_KERNEL
