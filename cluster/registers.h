// Names that the package's short kernels share.
//
// Needs: call.h, which names P0 to P2. Defines: P3, COUNT, INNER, TEMP and FOLD_INTO.

#define P3    G4
#define COUNT G5 // of the outer loop
#define INNER G6 // the count of the inner loop
#define TEMP  G7

// FOLD_INTO combines the lanes of x by op, into a field of the arguments. It overwrites Q0, Q1 and TEMP.
#define FOLD_INTO(field, op, x) V_MOVE(x, Q0); V_FOLD(op); I_MOVE(ARGS, TEMP); I_ADD($field, TEMP); V_STORE_FIRST(TEMP)
