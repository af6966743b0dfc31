// ONNX Runtime through its C API, with inputs and outputs allocated beforehand.
// A row of the workload holds the model's inputs side by side, and a row of the answer its outputs.
#include "peer.h"
#include <onnxruntime/core/session/onnxruntime_c_api.h>

#define ORT(call) do { OrtStatus *status = ort->call; if (status) fail(ort->GetErrorMessage(status)); } while (0)

enum { MAX_PORTS = 8, MAX_RANK = 8 };

static const OrtApi *ort;
static OrtAllocator *allocator;
static OrtSession *session;
static OrtRunOptions *run_options;
static char *input_names[MAX_PORTS], *output_names[MAX_PORTS];
static size_t inputs, outputs, batch, batches;
static OrtValue *(*input_values)[MAX_PORTS]; // for each batch, every input
static OrtValue *output_values[MAX_PORTS];   // allocated by the first call, and then reused

static const char *version(void) { return OrtGetApiBase()->GetVersionString(); }

// A port is a tensor seen as one row of values for each row of the batch.
typedef struct { ONNXTensorElementDataType type; size_t width; void *data; } port;

static port port_of(OrtValue *value) {
	OrtTensorTypeAndShapeInfo *info;
	port p;
	ORT(GetTensorTypeAndShape(value, &info));
	ORT(GetTensorElementType(info, &p.type));
	ORT(GetTensorShapeElementCount(info, &p.width));
	ORT(GetTensorMutableData(value, &p.data));
	p.width /= batch;
	return p;
}

static void store(port p, size_t i, float value) {
	switch (p.type) {
	case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT: ((float *)p.data)[i] = value; break;
	case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32: ((int32_t *)p.data)[i] = value; break;
	case ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64: ((int64_t *)p.data)[i] = value; break;
	case ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL: ((uint8_t *)p.data)[i] = value != 0; break;
	default: fail("an input is not of floats, integers or booleans");
	}
}

static OrtValue *new_input(size_t i) {
	OrtTypeInfo *type_info;
	const OrtTensorTypeAndShapeInfo *info;
	ONNXTensorElementDataType type;
	OrtValue *value;
	size_t rank;
	int64_t dims[MAX_RANK];
	ORT(SessionGetInputTypeInfo(session, i, &type_info));
	ORT(CastTypeInfoToTensorInfo(type_info, &info));
	ORT(GetTensorElementType(info, &type));
	ORT(GetDimensionsCount(info, &rank));
	if (rank > MAX_RANK) fail("an input has too many dimensions");
	ORT(GetDimensions(info, dims, rank));
	ORT(CreateTensorAsOrtValue(allocator, dims, rank, type, &value));
	return value;
}

// split_inputs deals the columns of batch b out to the model's inputs.
static void split_inputs(matrix x, size_t b) {
	size_t column = 0;
	for (size_t i = 0; i < inputs; i++) {
		port p = port_of(input_values[b][i] = new_input(i));
		if (column + p.width > x.cols) break;
		for (size_t row = 0; row < batch; row++)
			for (size_t j = 0; j < p.width; j++) store(p, row * p.width + j, x.data[(b * batch + row) * x.cols + column + j]);
		column += p.width;
	}
	if (column != x.cols) fail("the model fixes another batch size");
}

// join_outputs adds the last call's outputs to the answer. Labels count only if the workload asks for classes.
static void join_outputs(void) {
	port ports[MAX_PORTS];
	size_t width = 0;
	for (size_t i = 0; i < outputs; i++) {
		ports[i] = port_of(output_values[i]);
		if (ports[i].type != (*param("/output=") ? ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64 : ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT)) return;
		width += ports[i].width;
	}
	if (!answer) answer = floats(batches * batch * width);
	for (size_t row = 0; row < batch; row++)
		for (port *p = ports; p < ports + outputs; p++)
			for (size_t i = row * p->width; i < (row + 1) * p->width; i++)
				answer[answer_length++] = p->type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT ? ((float *)p->data)[i] : ((int64_t *)p->data)[i];
}

static void predict(size_t b) {
	ORT(Run(session, run_options, (const char **)input_names, (const OrtValue **)input_values[b], inputs,
		(const char **)output_names, outputs, output_values));
}

static void open_session(const char *model_file) {
	OrtEnv *env;
	OrtSessionOptions *options;
	ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
	ORT(CreateEnv(ORT_LOGGING_LEVEL_ERROR, "peers", &env));
	ORT(CreateSessionOptions(&options));
	ORT(SetIntraOpNumThreads(options, 1));
	ORT(SetInterOpNumThreads(options, 1));
	ORT(SetSessionGraphOptimizationLevel(options, ORT_ENABLE_ALL));
	ORT(AddSessionConfigEntry(options, "session.set_denormal_as_zero", "1"));
	ORT(CreateSession(env, model_file, options, &session));
	ORT(CreateRunOptions(&run_options));
	ORT(GetAllocatorWithDefaultOptions(&allocator));
	ORT(SessionGetInputCount(session, &inputs));
	ORT(SessionGetOutputCount(session, &outputs));
	if (inputs > MAX_PORTS || outputs > MAX_PORTS) fail("the model has too many inputs or outputs");
	for (size_t i = 0; i < inputs; i++) ORT(SessionGetInputName(session, i, allocator, &input_names[i]));
	for (size_t i = 0; i < outputs; i++) ORT(SessionGetOutputName(session, i, allocator, &output_names[i]));
}

static void load(const char *model_file) {
	open_session(model_file);
	matrix x = input("0");
	batch = atoi(param("/batch="));
	batches = x.rows / batch;
	input_values = calloc(batches, sizeof *input_values);
	for (size_t b = 0; b < batches; b++) {
		split_inputs(x, b);
		predict(b);
		join_outputs();
	}
}

static void run(long calls) {
	for (size_t b = 0; calls--; b = b + 1 < batches ? b + 1 : 0) predict(b);
}
