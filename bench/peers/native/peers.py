"""The peers that are driven from Python. process.go describes the protocol.

An adapter takes the workload's parameters and returns two functions: run(calls),
which gives the seconds taken, and answer().
The functions that rewrite a model for ONNX Runtime return nothing.
"""

import functools
import importlib
import itertools
import math
import os
import sys
import warnings
from time import perf_counter

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # nothing else holds JAX to one core
warnings.simplefilter("ignore")

import numpy as np

ITERATIONS = 20  # of a Lloyd or Codebook workload


def read(index):
    shape = np.fromfile(str(index), np.int32, 2)
    return np.fromfile(str(index), np.float32, offset=8).reshape(shape)


def read_layers(work, first):
    widths = sum(int(part.partition("x")[2] or 1) for part in work["net"].split("-"))
    return [(read(first + 2 * i), read(first + 2 * i + 1)[0]) for i in range(widths - 1)]


def training(work):
    """Returns rows, classes, starting layers, batch size and epochs."""
    return read(0), read(1)[:, 0].astype(np.int32), read_layers(work, 2), int(work["batch"]), int(work.get("epochs", 1))


def repeated(job, score):
    """Times job(). The answer is the score of its result, worked out untimed."""
    result = None

    def run(calls):
        nonlocal result
        start = perf_counter()
        for _ in range(calls):
            result = job()
        return perf_counter() - start

    return run, lambda: score(result)


@functools.lru_cache(4)
def litert_model(network, quantization):
    """Converts the staged layers. That is slow, so all batch sizes share the result."""
    import tensorflow as tf

    work = dict(network)
    layers = read_layers(work, 2 if work["kind"] == "Int8" else 1)
    special = {"linear": tf.identity, "leaky_relu": lambda v: tf.nn.leaky_relu(v, 0.01)}

    def predict(v):
        for i, (w, b) in enumerate(layers, 1):
            name = work["act"] if i < len(layers) else work.get("last", "linear")
            v = (special.get(name) or getattr(tf.nn, name))(tf.nn.bias_add(tf.matmul(v, w), b))
        return v

    converter = litert_converter(predict, len(layers[0][0]))
    if quantization:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if quantization == "static":
        converter.representative_dataset = lambda: [[row[None]] for row in read(1)]
    return converter.convert()


@functools.cache
def litert_empty_model():
    return litert_converter(lambda v: v, 1).convert()


def litert_converter(function, width):
    import tensorflow as tf

    graph = tf.function(function, autograph=False).get_concrete_function(tf.TensorSpec((None, width)))
    return tf.lite.TFLiteConverter.from_concrete_functions([graph])


def litert(work, quantization=None):
    import tensorflow as tf

    x, batch = read(0), int(work.pop("batch"))
    batches = [rows.tobytes() for rows in x.reshape(-1, batch * x.shape[1])]

    def prepare(model):
        interpreter = tf.lite.Interpreter(model_content=model, num_threads=1)
        interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], (batch, x.shape[1]))
        interpreter.allocate_tensors()
        interpreter.invoke()
        return interpreter

    def loop(interpreter, calls, batches=batches):
        slot = memoryview(interpreter.tensor(interpreter.get_input_details()[0]["index"])()).cast("B")
        invoke = interpreter._interpreter.Invoke  # without the checks in Python, which forbid holding slot
        inputs = itertools.islice(itertools.cycle(batches), calls)
        start = perf_counter()
        for rows in inputs:
            slot[:] = rows
            invoke()
        return perf_counter() - start

    # The same loop over a model with no operations measures Python and the
    # copying of the input, which are both taken off.
    real, empty = prepare(litert_model(tuple(work.items()), quantization)), prepare(litert_empty_model())

    def run(calls):
        overhead = loop(empty, calls)
        return max(loop(real, calls) - overhead, 1e-9)

    def predict(rows):
        loop(real, 1, [rows])
        return real.get_tensor(real.get_output_details()[0]["index"])

    return run, lambda: [predict(rows) for rows in batches]


def litert_dynamic(work):
    return litert(work, "dynamic")


def litert_static(work):
    return litert(work, "static")


def prune(work):
    """Leaves ONNX Runtime only the nodes behind the wanted outputs, and fixes the batch size."""
    import onnx

    model = onnx.load(work["model"])
    graph = model.graph
    floats = [o.name for o in graph.output if o.type.tensor_type.elem_type == onnx.TensorProto.FLOAT]
    with open("outputs") as names:
        outputs = names.read().splitlines() or floats[:1] or [graph.output[0].name]
    needed = set(outputs)
    for node in reversed(list(graph.node)):
        if needed.isdisjoint(node.output):
            graph.node.remove(node)
        else:
            needed.update(node.input)
    needed -= {constant.name for constant in graph.initializer} if model.ir_version > 3 else set()
    kept_inputs = [i for i in graph.input if i.name in needed]
    kept_outputs = [next(o for o in graph.output if o.name == name) for name in outputs]
    for port in kept_inputs:
        for dim in port.type.tensor_type.shape.dim:
            if dim.dim_value < 1:
                dim.dim_value = int(work["batch"])
    pruned = onnx.helper.make_graph(graph.node, graph.name, kept_inputs, kept_outputs, graph.initializer)
    model.graph.CopyFrom(pruned)
    onnx.save(model, "rewritten.onnx")


def quantize_dynamic(work):
    from onnxruntime import quantization

    quantization.quantize_dynamic(work["model"], "rewritten.onnx", per_channel=True)


def quantize_static(work):
    from onnxruntime import quantization

    sample, batch = read(1), int(work["batch"])
    batches = iter(np.resize(sample, (math.ceil(len(sample) / batch), batch, sample.shape[1])))

    class Sample(quantization.CalibrationDataReader):
        def get_next(self):
            return next(({"x": rows} for rows in batches), None)

    # Unsigned inputs by signed weights is what its x86 kernels take directly.
    quantization.quantize_static(work["model"], "rewritten.onnx", Sample(), per_channel=True,
                                 activation_type=quantization.QuantType.QUInt8)


def sklearn(work, algorithm="lloyd"):
    from sklearn.cluster import KMeans

    if work["kind"] == "Fit":
        return sklearn_network(work)
    x, start = read(0), read(1)
    fixed = dict(init=start, n_init=1, max_iter=ITERATIONS, tol=0, algorithm=algorithm) if work["kind"] == "Lloyd" else {}
    KMeans(2).fit(x[:64])  # its first call looks for thread pools
    return repeated(lambda: KMeans(len(start), random_state=1, **fixed).fit(x), lambda model: model.inertia_)


def elkan(work):
    return sklearn(work, "elkan")


def sklearn_network(work):
    from sklearn.neural_network import MLPClassifier

    x, y, layers, batch, epochs = training(work)

    def fit():
        model = MLPClassifier([len(b) for _, b in layers[:-1]], work["act"].replace("sigmoid", "logistic"), alpha=0,
                              batch_size=batch, max_iter=epochs, n_iter_no_change=epochs, random_state=1)
        starts = iter(layers)
        model._init_coef = lambda *_: tuple(a.copy() for a in next(starts))
        return model.fit(x, y)

    return repeated(fit, lambda model: np.mean(model.loss_curve_))


def faiss(work):
    import faiss

    if work["kind"] == "NearestN":
        return faiss_nearest(work)
    x, start = read(0), read(1)
    k, d = start.shape

    def fit():
        model = faiss.Kmeans(d, k, niter=ITERATIONS, min_points_per_centroid=1, max_points_per_centroid=len(x))
        model.train(x, init_centroids=start if work["kind"] == "Lloyd" else None)
        return model

    return repeated(fit, lambda model: model.assign(x)[0].sum(dtype=np.float64))


def faiss_nearest(work):
    import faiss

    x, centroids, batch, nearest = read(0), read(1), int(work["batch"]), int(work["nearest"])
    index = faiss.IndexFlatL2(x.shape[1])
    index.add(centroids)
    batches = list(x.reshape(-1, batch, x.shape[1]))
    turns = itertools.cycle(batches)
    squares, labels = np.empty((batch, nearest), np.float32), np.empty((batch, nearest), np.int64)
    return repeated(lambda: index.search(next(turns), nearest, D=squares, I=labels),
                    lambda _: np.sqrt([index.search(rows, nearest)[0] for rows in batches]))


def pytorch(work):
    import torch
    from torch.nn import functional

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    x, y, layers, batch, epochs = training(work)
    x, y, activation = torch.tensor(x), torch.tensor(y).long(), getattr(functional, work["act"])

    def fit(rows=len(x), epochs=epochs):
        weights = [torch.tensor(a, requires_grad=True) for layer in layers for a in layer]
        adam, total = torch.optim.Adam(weights, fused=True), 0
        for _ in range(epochs):
            for chosen in torch.randperm(rows).split(batch):
                v = x.index_select(0, chosen)
                for i in range(0, len(weights), 2):
                    v = torch.addmm(weights[i + 1], activation(v) if i else v, weights[i])
                loss = functional.cross_entropy(v, y[chosen])
                adam.zero_grad()
                loss.backward()
                adam.step()
                total += loss.item() * len(chosen)
        return total / rows / epochs

    fit(min(len(x), batch), 1)  # its first step imports much
    return repeated(fit, float)


def jax(work):
    import jax
    import jax.numpy as jnp

    x, y, layers, batch, epochs = training(work)
    x, y, layers = jax.device_put((x, y, layers))
    activation, whole = getattr(jax.nn, work["act"]), len(x) // batch * batch

    def loss(layers, v, classes):
        for i, (w, b) in enumerate(layers):
            v = (activation(v) if i else v) @ w + b
        return -jnp.take_along_axis(jax.nn.log_softmax(v), classes[:, None], 1).mean()

    def epoch(state, x, y, order):
        def step(state, chosen):
            layers, mean, square, t, total = state
            value, gradient = jax.value_and_grad(loss)(layers, x[chosen], y[chosen])
            mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, gradient)
            square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, gradient)
            rate = 0.001 * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
            layers = jax.tree.map(lambda w, m, s: w - rate * m / (jnp.sqrt(s) + 1e-8), layers, mean, square)
            return (layers, mean, square, t + 1, total + value * len(chosen)), None

        state, _ = jax.lax.scan(step, state, order[:whole].reshape(-1, batch))
        return step(state, order[whole:])[0] if whole < len(x) else state

    zeros = jax.tree.map(jnp.zeros_like, layers)
    start = layers, zeros, zeros, jnp.float32(1), jnp.float32(0)
    rows, random = np.arange(len(x), dtype=np.int32), np.random.default_rng(1)
    compiled = jax.jit(epoch).lower(start, x, y, rows).compile()

    def fit():
        state = start
        for _ in range(epochs):
            state = compiled(state, x, y, random.permutation(rows))
        return float(state[-1]) / len(x) / epochs

    return repeated(fit, float)


def serve(module):
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # what the libraries print must not pass for a reply
    print(importlib.import_module(module).__version__, file=replies)
    loaded = {}
    for line in sys.stdin:
        peer, command, *args = line.rstrip("\n").split(" ", 3)
        try:
            reply = "ok"
            if command == "load":
                kind, *params = args[0].split("/")
                loaded[peer] = globals()[peer](dict((p.split("=", 1) for p in params), kind=kind, model=args[1]))
            elif command == "run":
                run, _ = loaded[peer]
                reply = run(int(args[0]))
            else:
                _, answer = loaded[peer]
                np.asarray(answer(), np.float32).tofile("answer")
        except Exception as e:
            reply = "error " + " ".join(repr(e).split())[:200]
        print(reply, file=replies)


serve(sys.argv[1])
