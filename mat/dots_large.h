// The tiles of dots.h that need 32 registers.

DOTS(dots4x3, 4, 3, DOT_ROWS4, VECS3, QUARTERS3)
DOTS(dots4x4, 4, 4, DOT_ROWS4, VECS4, QUARTERS4)
