package onnx

import (
	"slices"
	"strings"

	"github.com/simdml/simdml/internal/elementwise"
	"github.com/simdml/simdml/internal/graph"
	"github.com/simdml/simdml/internal/rewrite"
)

// operator says how to run a kind of node. A node with more inputs, or with any other attribute, is
// refused, since run would ignore them and give a wrong answer.
type operator struct {
	run        func(*node) *value
	maxInputs  int
	attributes string
}

// The prefixes of the operators outside the standard domain.
const (
	ml        = "ai.onnx.ml."
	microsoft = "com.microsoft."
)

// operators is filled by init, since If runs other operators.
var operators map[string]operator

func init() {
	const (
		broadcast = "axis broadcast" // before opset 7
		reducing  = "axes keepdims noop_with_empty_axes"
		recurrent = "activations activation_alpha activation_beta direction hidden_size layout output_sequence "
		quantized = "axis block_size output_dtype saturate"
	)
	operators = map[string]operator{
		"Gemm":               {(*node).gemm, 3, "alpha beta transA transB broadcast"},
		"MatMul":             {(*node).matMul, 2, ""},
		"Conv":               {(*node).conv, 3, "auto_pad dilations group kernel_shape pads strides"},
		"BatchNormalization": {(*node).batchNorm, 5, "epsilon momentum is_test spatial training_mode"},
		"LayerNormalization": {(*node).layerNorm, 3, "axis epsilon stash_type"},
		"RMSNormalization":   {(*node).rmsNorm, 2, "axis epsilon stash_type"},
		"LpNormalization":    {(*node).lpNorm, 1, "axis p"},
		"LSTM":               {(*node).lstm, 8, recurrent + "input_forget"},
		"GRU":                {(*node).gru, 6, recurrent + "linear_before_reset"},
		"RNN":                {(*node).rnn, 6, recurrent},

		"Erf":         {activation(rewrite.Erf), 1, ""},
		"Gelu":        {(*node).gelu, 1, "approximate"},
		"Selu":        {(*node).selu, 1, "alpha gamma"},
		"Celu":        {(*node).celu, 1, "alpha"},
		"Swish":       {(*node).swish, 1, "alpha"},
		"Softsign":    {(*node).softsign, 1, ""},
		"HardSigmoid": {(*node).hardSigmoid, 1, "alpha beta"},
		"Softmax":     {softmax(elementwise.Softmax), 1, "axis"},
		"LogSoftmax":  {softmax(elementwise.LogSoftmax), 1, "axis"},
		"PRelu":       {binaryOperator(graph.PRelu), 2, ""},
		"Clip":        {(*node).clip, 3, "min max"},

		"Add":        {binaryOperator(graph.Add), 2, broadcast},
		"Sub":        {binaryOperator(graph.Sub), 2, broadcast},
		"Mul":        {binaryOperator(graph.Mul), 2, broadcast},
		"Div":        {(*node).divide, 2, broadcast},
		"Pow":        {(*node).pow, 2, broadcast},
		"Mod":        {(*node).mod, 2, "fmod"},
		"Sum":        {variadic(graph.Add), maxList, ""},
		"Min":        {variadic(graph.Min), maxList, ""},
		"Max":        {variadic(graph.Max), maxList, ""},
		"Mean":       {(*node).mean, maxList, ""},
		"Neg":        {unaryOperator((*importer).negate), 1, ""},
		"Reciprocal": {unaryOperator((*importer).reciprocal), 1, ""},
		"Round":      {unaryOperator((*importer).round), 1, ""},
		"Floor":      {unaryOperator((*importer).floor), 1, ""},
		"Ceil":       {unaryOperator((*importer).ceil), 1, ""},
		"Sign":       {unaryOperator((*importer).sign), 1, ""},

		"Equal":          {(*node).equal, 2, broadcast},
		"Greater":        {binaryOperator(graph.Greater), 2, broadcast},
		"GreaterOrEqual": {binaryOperator(graph.GreaterOrEqual), 2, ""},
		"Less":           {swapped(graph.Greater), 2, ""},
		"LessOrEqual":    {swapped(graph.GreaterOrEqual), 2, ""},
		"And":            {(*node).and, 2, ""},
		"Or":             {(*node).or, 2, ""},
		"Xor":            {(*node).xor, 2, ""},
		"Not":            {unaryOperator((*importer).not), 1, ""},
		"IsNaN":          {unaryOperator((*importer).isNaN), 1, ""},
		"IsInf":          {(*node).isInf, 1, "detect_negative detect_positive"},
		"Where":          {(*node).where, 3, ""},
		"OneHot":         {(*node).oneHot, 3, "axis"},

		"ReduceSum":         {reduction(across(graph.Add)), 2, reducing},
		"ReduceProd":        {reduction(across(graph.Mul)), 2, reducing},
		"ReduceMax":         {reduction(across(graph.Max)), 2, reducing},
		"ReduceMin":         {reduction(across(graph.Min)), 2, reducing},
		"ReduceMean":        {reduction((*importer).meanOver), 2, reducing},
		"ReduceL1":          {reduction((*importer).l1Over), 2, reducing},
		"ReduceL2":          {reduction((*importer).l2Over), 2, reducing},
		"ReduceSumSquare":   {reduction((*importer).squaresOver), 2, reducing},
		"ReduceLogSumExp":   {reduction((*importer).logSumExpOver), 2, reducing},
		"GlobalAveragePool": {func(n *node) *value { return n.meanOver(n.in(0), n.in(0).axesFrom(2)) }, 1, ""},
		"GlobalMaxPool":     {func(n *node) *value { return n.reduce(graph.Max, n.in(0), n.in(0).axesFrom(2)) }, 1, ""},
		"ArgMax":            {(*node).argMax, 1, "axis keepdims select_last_index"},
		"ArgMin":            {(*node).argMax, 1, "axis keepdims select_last_index"},

		"Identity":  {func(n *node) *value { return n.in(0) }, 1, ""},
		"Dropout":   {(*node).dropout, 3, "is_test ratio seed"},
		"Cast":      {(*node).cast, 1, "to saturate round_mode"},
		"CastLike":  {(*node).cast, 2, "saturate round_mode"},
		"Flatten":   {(*node).flatten, 1, "axis"},
		"Reshape":   {(*node).reshape, 2, "allowzero"},
		"Squeeze":   {(*node).squeeze, 2, "axes"},
		"Unsqueeze": {(*node).unsqueeze, 2, "axes"},
		"Shape":     {(*node).shape, 1, "start end"},
		"Size":      {(*node).size, 1, ""},
		"If":        {(*node).branch, 1, "then_branch else_branch"},

		"Constant":        {(*node).constant, 0, "value value_float value_floats value_int value_ints value_string value_strings"},
		"ConstantOfShape": {(*node).constantOfShape, 1, "value"},
		"Range":           {(*node).numberRange, 3, ""},
		"Expand":          {(*node).expand, 2, ""},
		"Tile":            {(*node).tile, 2, ""},
		"Transpose":       {(*node).transpose, 1, "perm"},
		"Concat":          {(*node).concat, maxList, "axis"},
		"Slice":           {(*node).slice, 5, "starts ends axes"},
		"Split":           {(*node).split, 2, "axis split num_outputs"},
		"Gather":          {(*node).gather, 2, "axis"},
		"GatherElements":  {(*node).gatherElements, 2, "axis"},
		"GatherND":        {(*node).gatherND, 2, "batch_dims"},
		"ScatterND":       {(*node).scatter, 3, "reduction"},

		"QuantizeLinear":                  {(*node).quantizeLinear, 3, quantized},
		"DequantizeLinear":                {(*node).dequantizeLinear, 3, quantized},
		"DynamicQuantizeLinear":           {(*node).dynamicQuantizeLinear, 1, ""},
		"MatMulInteger":                   {(*node).matMulInteger, 4, ""},
		"QLinearMatMul":                   {qLinear("MatMul", 2), 8, ""},
		microsoft + "QuantizeLinear":      {(*node).quantizeLinear, 3, quantized},
		microsoft + "DequantizeLinear":    {(*node).dequantizeLinear, 3, quantized},
		microsoft + "QLinearAdd":          {qLinear("Add", 2), 8, ""},
		microsoft + "QLinearMul":          {qLinear("Mul", 2), 8, ""},
		microsoft + "QLinearSigmoid":      {qLinear("Sigmoid", 1), 5, ""},
		microsoft + "QLinearLeakyRelu":    {qLinear("LeakyRelu", 1), 5, "alpha"},
		microsoft + "QLinearSoftmax":      {qLinear("Softmax", 1), 5, "axis opset"},
		microsoft + "QLinearConcat":       {(*node).qLinearConcat, maxList, "axis"},
		microsoft + "QGemm":               {(*node).qGemm, 9, "alpha transA transB"},
		microsoft + "DynamicQuantizeLSTM": {(*node).lstm, 12, recurrent + "input_forget"},
		microsoft + "MatMulNBits":         {(*node).matMulNBits, 4, "K N bits block_size accuracy_level"},

		ml + "ArrayFeatureExtractor": {(*node).arrayFeatureExtractor, 2, ""},
		ml + "Binarizer":             {(*node).binarizer, 1, "threshold"},
		ml + "Imputer":               {(*node).imputer, 1, "imputed_value_floats imputed_value_int64s replaced_value_float replaced_value_int64"},
		ml + "LabelEncoder":          {(*node).labelEncoder, 1, "keys_floats keys_int64s values_floats values_int64s default_float default_int64"},
		ml + "LinearClassifier":      {(*node).linearClassifier, 1, "classlabels_ints classlabels_strings coefficients intercepts multi_class post_transform"},
		ml + "LinearRegressor":       {(*node).linearRegressor, 1, "coefficients intercepts post_transform targets"},
		ml + "Normalizer":            {(*node).normalizer, 1, "norm"},
		ml + "OneHotEncoder":         {(*node).oneHotEncoder, 1, "cats_int64s zeros"},
		ml + "Scaler":                {(*node).scaler, 1, "offset scale"},
		ml + "ZipMap":                {(*node).zipMap, 1, "classlabels_int64s classlabels_strings"},
	}
	for a, entry := range elementwise.Activations { // the activations that need nothing special
		if _, special := operators[entry.ONNX]; !special && entry.ONNX != "" {
			op := operator{run: activation(elementwise.Activation(a)), maxInputs: 1}
			if entry.HasAlpha {
				op.attributes = "alpha"
			}
			operators[entry.ONNX] = op
		}
	}
}

// layerOperators apply weights. An output that passes through none of them, such as a scaled input,
// is not taken as the default.
var layerOperators = []string{"Gemm", "MatMul", "Conv", "LSTM", "GRU", "RNN", "MatMulInteger", "QLinearMatMul",
	microsoft + "QGemm", microsoft + "MatMulNBits", ml + "LinearClassifier", ml + "LinearRegressor"}

// refuseOperator says in a user's words what an operator without an entry does.
func refuseOperator(operator string) {
	for _, kind := range []struct{ words, what string }{
		{"Random Multinomial Bernoulli", "it draws random numbers: choose an output that does not, such as a policy's deterministic action, or export one"},
		{"Conv Pool", "it is part of a convolutional network, and only dense networks run here: export the dense layers alone, or use ONNX Runtime"},
		{"Loop Scan", "it loops over a sequence: export one step, with the state as an input and an output, and loop in Go"},
		{"Attention", "it is attention, and only dense networks run here: use ONNX Runtime"},
		{"Tree SVM", "it is a tree or kernel model, and only linear models and dense networks run here: train one of those, or use ONNX Runtime"},
		{"String Tfidf Tokenizer CategoryMapper", "it works on text: leave the encoding of text columns out of the exported model"},
	} {
		if slices.ContainsFunc(strings.Fields(kind.words), func(word string) bool { return strings.Contains(operator, word) }) {
			refuse("%s", kind.what)
		}
	}
	refuse("this operator is not supported: export the model without it, and do that part in Go; docs/importing.md lists what loads")
}
