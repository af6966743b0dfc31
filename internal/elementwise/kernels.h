// The registers that all kernels share, and the table that gives each Op its kernel.
// A kernel takes 1 + args.moreRows rows of LEFT values each.
//
// Needs: formula.h, and scalar_amd64.h or scalar_neon.h.
// Defines: the registers below, COUNT_ROWS, EACH_ROW, END_ROW and the package's kernelTable.

#define DST    P0
#define SRC    P1 // x
#define OTHER  P2 // y
#define THIRD  P3 // args.z
#define ROWS   G7 // the rows left
#define COLS   G8
#define STATS  G9 // this row's place in args.stats
#define RESULT G10 // dst, in a reduction

// EACH_ROW and END_ROW enclose the work on a row, which leaves each array just past that row.
#define COUNT_ROWS I_MOVE(args_moreRows(ARGS), ROWS); I_ADD($1, ROWS); I_MOVE(LEFT, COLS)
#define EACH_ROW(dstGap, dst, other) \
	COUNT_ROWS; JMP row \
nextRow: \
	I_ADD_MEMORY(dstGap(ARGS), dst); I_ADD_MEMORY(args_xGap(ARGS), SRC); I_ADD_MEMORY(args_yGap(ARGS), other) \
	I_ADD($4, STATS); I_MOVE(COLS, LEFT) \
row:
#define END_ROW COUNT_DOWN(ROWS, nextRow); RET

#include "constants.h"
#include "exp.h"
#include "arithmetic.h"
#include "activations.h"
#include "rowwise.h"
#include "training.h"

// The assembler takes these only in the order of the constants in call.go and activation.go.
#define OP(op, kernel) ENTRY((op)*8, kernel)
#define ACTIVATION(a, forward, backward) OP(const_firstActivation+2*a, forward); OP(const_firstActivation+2*a+1, backward)

OP(const_Copy, copy)
OP(const_Fill, fill)
OP(const_ScaleShift, scaleShift)
OP(const_Clip, clip)
OP(const_Add, add)
OP(const_Sub, sub)
OP(const_Mul, mul)
OP(const_Div, div)
OP(const_Min, min)
OP(const_Max, max)
OP(const_Greater, greater)
OP(const_GreaterOrEqual, greaterOrEqual)
OP(const_Equal, equal)
OP(const_Mask, mask)
OP(const_PRelu, prelu)
OP(const_FillMissing, fillMissing)
OP(const_Round, round)
OP(const_DropSmall, dropSmall)
OP(const_Broadcast, broadcast)
OP(const_RowSum, rowSum)
OP(const_RowMax, rowMax)
OP(const_LayerNorm, layerNorm)
OP(const_L1Norm, divideByStat)
OP(const_L2Norm, divideByStat)
OP(const_MaxNorm, divideByStat)
OP(const_opGreatest, greatest)
OP(const_opSumExp, sumExp)
OP(const_opSumY, sumY)
OP(const_opSumProducts, sumProducts)
OP(const_opMean, mean)
OP(const_opInverseDeviation, inverseDeviation)
OP(const_opL1, l1)
OP(const_opL2, l2)
OP(const_opMaxAbs, maxAbs)
OP(const_opStandardize, standardize)
OP(const_opLogOfSum, logOfSum)
OP(const_opSpreadMax, spreadMax)
OP(const_opSpreadSum, spreadSum)
OP(const_opExpBelow, expBelow)
OP(const_opShare, share)
OP(const_opSoftmaxOfRow, softmaxOfRow)
OP(const_opResidual, residual)
OP(const_opDropout, dropout)
OP(const_opCopyAhead, copyAhead)
OP(const_opSGD, sgd)
OP(const_opAdam, adam)

ACTIVATION(const_Identity, copy, identityGrad)
ACTIVATION(const_Sigmoid, sigmoid, sigmoidGrad)
ACTIVATION(const_Tanh, tanh, tanhGrad)
ACTIVATION(const_Exp, exp, expGrad)
ACTIVATION(const_ReLU, relu, reluGrad)
ACTIVATION(const_LeakyReLU, leakyReLU, leakyReLUGrad)
ACTIVATION(const_ELU, elu, eluGrad)
ACTIVATION(const_SiLU, silu, siluGrad)
ACTIVATION(const_GELU, gelu, geluGrad)
ACTIVATION(const_GELUTanh, geluTanh, geluTanhGrad)
ACTIVATION(const_Softplus, softplus, softplusGrad)
ACTIVATION(const_Softmax, softmax, softmaxGrad)
ACTIVATION(const_LogSoftmax, logSoftmax, logSoftmaxGrad)
ACTIVATION(const_Mish, mish, mishGrad)
ACTIVATION(const_HardSwish, hardSwish, hardSwishGrad)
ACTIVATION(const_Log, log, logGrad)
ACTIVATION(const_Sqrt, sqrt, sqrtGrad)
ACTIVATION(const_Abs, abs, absGrad)
END_ENTRIES(const_opCount*8)
