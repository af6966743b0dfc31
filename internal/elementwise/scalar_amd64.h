// Arithmetic on the first lane of Q0, which turns a row's sum into a statistic. It overwrites Q1.
//
// Needs: ARGS, and the constants at G12.
// Defines: SQUARE_ROOT, MEAN and INVERSE_DEVIATION, whose twin in Go is finish.

#define SQUARE_ROOT   VSQRTSS X0, X0, X0
#define MEAN_AS_FLOAT64 VCVTSS2SD X0, X0, X0; VDIVSD args_width(ARGS), X0, X0
#define MEAN          MEAN_AS_FLOAT64; VCVTSD2SS X0, X0, X0
#define INVERSE_DEVIATION \
	MEAN_AS_FLOAT64; VCVTSS2SD args_alpha(ARGS), X0, X1; VADDSD X1, X0, X0; VSQRTSD X0, X0, X0 \
	VCVTSS2SD constantTable_one(G12), X1, X1; VDIVSD X0, X1, X0; VCVTSD2SS X0, X0, X0
