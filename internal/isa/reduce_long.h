// The blocks of 64 and 32 of reduce.h. They have a file of their own because the
// assembler expands macros even under a false #ifdef, and gives up after 100.
//
// Needs: the macros of reduce.h, which includes this file.
// Defines: the labels take64, take32, foldTo16 and by16.

	IF_LT(LEFT, $32, by16)
	GROUP1(BEGIN, _)
	IF_LT(LEFT, $64, take32)
	GROUP2(BEGIN, _)
	GROUP3(BEGIN, _)
take64:
	TERMS(GROUP0, 0)
	TERMS(GROUP1, 1)
	TERMS(GROUP2, 2)
	TERMS(GROUP3, 3)
	TAKEN(64)
	IF_GE(LEFT, $64, take64)
	FOLD_GROUPS_TO_2(COMBINE)
	IF_LT(LEFT, $32, foldTo16)
take32:
	TERMS(GROUP0, 0)
	TERMS(GROUP1, 1)
	TAKEN(32)
foldTo16:
	FOLD_GROUPS_TO_1(COMBINE)
by16:
