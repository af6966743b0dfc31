"""Writes the test models in the folder graphs, with what ONNX Runtime computes from them, a row a call.

Needs torch, onnxscript, pandas, scikit-learn, skl2onnx and onnxruntime. Given a folder, it writes a
wider choice of exporters and options there instead: run the tests on those with SIMDML_GRAPHS set to it.
"""
import pathlib
import sys
import tempfile

import numpy as np
import onnx
import onnxruntime
import pandas
import skl2onnx
import torch
from onnxruntime import quantization
from onnxruntime.quantization import matmul_nbits_quantizer
from sklearn import (compose, decomposition, ensemble, impute, linear_model, multiclass, neural_network, pipeline,
                     preprocessing)
from torch import nn
from torch.nn import functional

wide = len(sys.argv) > 1
root = pathlib.Path(sys.argv[1]) if wide else pathlib.Path(__file__).parent / "graphs"
root.mkdir(exist_ok=True)
index = open(root / "CASES.tsv", "w", buffering=1)
print("case", "inputs", "outputs", sep="\t", file=index)
scratch = pathlib.Path(tempfile.mkdtemp())
random = np.random.default_rng(1)
torch.manual_seed(1)


def record(name, model, calls, outputs=None, answers=None):
    """Saves a model, and the answers to calls, which each list the inputs for one row."""
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces
    del model.graph.value_info[:]
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    inputs = [i.name for i in session.get_inputs()]
    outputs = outputs or [o.name for o in session.get_outputs()]
    results = [session.run(answers or outputs, dict(zip(inputs, call))) for call in calls]
    (root / name).mkdir(exist_ok=True)
    onnx.save(model, root / name / "model.onnx")
    for file, rows in ("input.csv", calls), ("output.csv", results):
        flat = [[list(t[0].values()) if isinstance(t, list) else np.ravel(t) for t in row] for row in rows]
        np.savetxt(root / name / file, [np.concatenate(row) for row in flat], "%.9g", ",")
    print(name, " ".join(inputs), " ".join(outputs), sep="\t", file=index)


class Module(nn.Module):
    def __init__(self, forward, layers):
        super().__init__()
        self.run, self.layers = forward, nn.ModuleList(layers)

    def forward(self, *inputs):
        return self.run(*self.layers, *inputs)


def export(forward, layers, draw, dynamo=False, opset=17, axes=None):
    """axes gives the open batch axis of each input, if there is one."""
    example = tuple(draw(2 if axes else 1))
    names = [f"in{i}" for i in range(len(example))]
    options = {}
    if axes and dynamo:
        options["dynamic_shapes"] = (tuple({axis: torch.export.Dim.DYNAMIC} for axis in axes),)
    elif axes:
        options["dynamic_axes"] = {name: {axis: "batch"} for name, axis in zip(names, axes)}
    torch.onnx.export(Module(forward, layers).eval(), example, scratch / "m.onnx", dynamo=dynamo, input_names=names,
                      opset_version=20 if dynamo else opset, verbose=False, **options)
    return onnx.load(scratch / "m.onnx"), [[t.numpy() for t in draw(1)] for _ in range(4)]


def torch_case(name, forward, layers, draw, axes, dynamo=False, fixed=False):
    forms = [(dynamo, 17, None if fixed else axes)]
    if wide:
        forms = [(d, 13, a) for d in (False, True) for a in (None, axes) if not (a and fixed) and not (d and forward is recurrent)]
    for dynamo, opset, open_axes in forms:
        suffix = f"_{'dynamo' if dynamo else opset}_{'open' if open_axes else 'fixed'}" if wide else ""
        record(name + suffix, *export(forward, layers, draw, dynamo, opset, open_axes))


def recurrent(layer, head, x, *state):
    y, new = layer(x.unsqueeze(0), state if len(state) > 1 else state[0])
    return head(y.squeeze(0)), *(new if len(state) > 1 else [new])


def cells(lstm, gru, x, h, c):
    h, c = lstm(x, (h, c))
    return gru(x, h), c


def recommender(users, fields, deep, user, codes, x):
    u, f = users(user), fields(codes + torch.tensor([0, 3, 6]))
    pairs = 0.5 * (f.sum(1) ** 2 - (f ** 2).sum(1)).sum(1, keepdim=True)
    dots = torch.bmm(f, u.unsqueeze(2)).squeeze(2)
    hot = functional.one_hot(user, 5).float()
    return deep(torch.cat([f.mean(1), dots, hot, torch.nan_to_num(x)], 1)) + pairs, functional.cosine_similarity(u, f[:, 0])


def policy(trunk, prelu, heads, value, obs, allowed):
    h = trunk(torch.clamp(obs, -torch.arange(1., 7) / 4, torch.ones(6)))
    h = prelu(functional.normalize(functional.mish(h) + functional.hardswish(h), dim=-1))
    logits = heads(h).masked_fill(~allowed, float("-inf"))
    advantage = heads(h).view(-1, 2, 2)
    q = value(h).unsqueeze(2) + advantage - advantage.mean(2, keepdim=True)
    choices = torch.stack([part.argmax(1) for part in logits.split(2, 1)], 1)
    return (logits - logits.logsumexp(1, keepdim=True)).exp(), q.softmax(2), choices


def history(each, norm, mix, head, past, obs):
    past = torch.cat([past[:, 1:], obs.unsqueeze(1)], 1)
    h = mix(functional.glu(norm(each(past))).transpose(1, 2))
    h = h * torch.rsqrt(h.pow(2).mean(1, keepdim=True) + 1e-5)
    symlog = torch.sign(obs) * torch.log1p(obs.abs())
    pooled = h.amax(2) + h.reshape(-1, 2).sum(1).view(-1, 2)
    return head(torch.cat([pooled, functional.softsign(symlog), (obs * 3).long().float().repeat(1, 2)], 1)), past


def assignment(layer, x):
    y = x.clone()
    y[:, 1:3] = layer(x)
    return torch.where(y > 0, y, y.exp() - 1) + torch.floor(x)


def mask(n):
    return torch.cat([torch.ones(n, 1), torch.rand(n, 3)], 1) > 0.4


rand, linear = torch.randn, nn.Linear
torch_case("lstm", recurrent, [nn.LSTM(3, 4, 2), linear(4, 2)], lambda n: [rand(n, 3), rand(2, n, 4), rand(2, n, 4)], [0, 1, 1], fixed=not wide)
torch_case("gru", recurrent, [nn.GRU(3, 4), linear(4, 2)], lambda n: [rand(n, 3), rand(1, n, 4)], [0, 1])
torch_case("cells", cells, [nn.LSTMCell(3, 4), nn.GRUCell(3, 4)], lambda n: [rand(n, 3), rand(n, 4), rand(n, 4)], [0, 0, 0], dynamo=True)
torch_case("recommender", recommender, [nn.Embedding(5, 4), nn.Embedding(9, 4), linear(14, 1)],
           lambda n: [torch.randint(5, (n,)), torch.randint(3, (n, 3)), rand(n, 2).sqrt()], [0, 0, 0])
torch_case("policy", policy, [linear(6, 5), nn.PReLU(5), linear(5, 4), linear(5, 1)], lambda n: [rand(n, 6), mask(n)], [0, 0], dynamo=True)
torch_case("history", history, [linear(3, 4), nn.LayerNorm(4), linear(4, 2), linear(11, 2)],
           lambda n: [rand(n, 4, 3), rand(n, 3)], [0, 0])
torch_case("assignment", assignment, [linear(4, 2)], lambda n: [rand(n, 4)], [0], fixed=True)

table = random.normal(size=(60, 4)).astype(np.float32)
table[:, 3] = random.integers(0, 3, 60) * 2
gaps = np.where((np.arange(60) % 3 == 0)[:, None] & (np.arange(4) == 1), np.nan, table).astype(np.float32)
two, three, labels = random.integers(0, 2, 60), random.integers(0, 3, 60), random.integers(0, 2, (60, 3))


def scikit(name, y, *steps, x=table):
    """The first output stands for the last: a classifier's labels load as their probabilities."""
    model = skl2onnx.to_onnx(pipeline.make_pipeline(*steps).fit(x, y), x[:1])
    calls = [[x[c].to_numpy()[i:i + 1, None] for c in x] if isinstance(x, pandas.DataFrame) else [x[i:i + 1]] for i in range(4)]
    record(name, model, calls, [model.graph.output[0].name], [model.graph.output[-1].name])


def columns(**options):
    return compose.make_column_transformer(
        (pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.RobustScaler()), [0, 1]),
        (preprocessing.OneHotEncoder(**options), [3]), remainder="passthrough")


def mlp():
    return neural_network.MLPClassifier((3,), max_iter=20, random_state=1)


scikit("column_transformer", three, columns(), linear_model.LogisticRegression(), x=gaps)
scikit("data_frame", three, columns(drop="first", handle_unknown="ignore"), linear_model.Ridge(),
       x=pandas.DataFrame(gaps, columns=list("abcd")).astype({"d": "int64"}))
scikit("multi_label", labels, preprocessing.Normalizer(), mlp())
scikit("one_versus_rest", three, multiclass.OneVsRestClassifier(linear_model.LogisticRegression()))
scikit("bins", three, compose.make_column_transformer(
    (preprocessing.OrdinalEncoder(), [3]), (preprocessing.KBinsDiscretizer(3, encode="onehot-dense"), [0])), linear_model.Ridge())
if wide:
    scikit("binary", two, preprocessing.Normalizer("l1"), linear_model.LogisticRegression())
    scikit("one_versus_rest_labels", labels, multiclass.OneVsRestClassifier(linear_model.LogisticRegression()))
    scikit("sgd", three, linear_model.SGDClassifier("log_loss", alpha=1))
    scikit("targets", labels, impute.SimpleImputer(missing_values=2.0), linear_model.LinearRegression())
    scikit("polynomial", three, preprocessing.PolynomialFeatures(2), decomposition.PCA(3), preprocessing.Normalizer(),
           preprocessing.Binarizer(), linear_model.PoissonRegressor())
    scikit("voting", three, ensemble.VotingClassifier([("a", mlp()), ("b", linear_model.LogisticRegression())],
                                                      voting="soft", flatten_transform=False))


class Sample(quantization.CalibrationDataReader):
    def __init__(self):
        self.rows = iter([{"in0": rand(1, 16).numpy()} for _ in range(20)])

    def get_next(self):
        return next(self.rows, None)


def branches(first, second, last, x):
    h = first(x).relu()
    h = h + functional.leaky_relu(second(h)) * h.sigmoid()
    return last(torch.cat([h, x], 1)).softmax(1)


def quantized(name, source, quantize, *arguments, **options):
    model, calls = source
    onnx.save(model, scratch / "float.onnx")
    quantize(scratch / "float.onnx", scratch / "int8.onnx", *arguments, **options)
    record(name, onnx.load(scratch / "int8.onnx"), calls)


signed, unsigned, formats = quantization.QuantType.QInt8, quantization.QuantType.QUInt8, quantization.QuantFormat
layers = [linear(16, 8), linear(8, 8, bias=False), linear(24, 3)]
source = export(branches, layers, lambda n: [rand(n, 16)], axes=[0])
for per_channel, weights in [(c, w) for c in (False, True) for w in (signed, unsigned)] if wide else [(True, unsigned)]:
    options = dict(per_channel=per_channel, weight_type=weights)
    suffix = f"_{weights}_{per_channel}" if wide else ""
    quantized("dynamic" + suffix, source, quantization.quantize_dynamic, **options)
    for form in formats.QDQ, formats.QOperator:
        quantized(f"static_{str(form).lower()}{suffix}", source, quantization.quantize_static, Sample(), form, activation_type=weights, **options)
if wide:
    for name, kind in ("wide", quantization.QuantType.QInt16), ("narrow", quantization.QuantType.QInt4):
        quantized(name + "_weights", source, quantization.quantize_static, Sample(), weight_type=kind, activation_type=quantization.QuantType.QUInt16)
    lstm = export(recurrent, [nn.LSTM(3, 4), linear(4, 2)], lambda n: [rand(n, 3), rand(1, n, 4), rand(1, n, 4)])
    for per_channel in False, True:
        quantized(f"dynamic_lstm_{per_channel}", lstm, quantization.quantize_dynamic, per_channel=per_channel)
for bits, form, symmetric in [(4, formats.QOperator, False)] + wide * [(8, formats.QOperator, True), (4, formats.QDQ, False), (4, formats.QDQ, True)]:
    model, calls = export(lambda layer, x: layer(x), [linear(40, 3, bias=False)], lambda n: [rand(n, 40)])
    config = matmul_nbits_quantizer.DefaultWeightOnlyQuantConfig(16, symmetric, quant_format=form, bits=bits)
    quantizer = matmul_nbits_quantizer.MatMulNBitsQuantizer(model, algo_config=config)
    quantizer.process()
    record("weights_only" + wide * f"_{bits}_{form}_{symmetric}", quantizer.model.model, calls)
