"""Small float models for the mapper's tests, and the checks that every mapped model must pass."""

from dataclasses import replace

import numpy as np

from ruyi.engine.formats.inputs import open_samples
from ruyi.engine.formats.tflite import serialize_tflite
from ruyi.engine.graph import GraphBuilder, Model
from ruyi.engine.interpreter import Interpreter
from ruyi.engine.mapper.job import MapOptions
from ruyi.engine.mapper.micro import check_micro
from ruyi.engine.mapper.pipeline import map_model
from ruyi.engine.mapper.target import load_target
from tests.helpers.oracles import assert_matches, run_litert, run_tflm

TARGETS = ("tflite-int8", "tflite-int16x8")


class Net:
    """Builds a float model. Each layer is run as it is added, which gives its shape."""

    def __init__(self, *shape):
        self.builder = GraphBuilder()
        self.random = np.random.default_rng(0)
        self.x = self.builder.input("x", shape)

    def shape(self, tensor):
        return self.builder.tensors[tensor].shape

    def constant(self, values):
        array = np.asarray(values)
        narrow = array.astype(np.float32 if array.dtype.kind == "f" else np.int32)
        return self.builder.constant(f"constant{len(self.builder.tensors)}", narrow)

    def noise(self, *shape, spread=0.3):
        return self.random.normal(0, spread, shape)

    def op(self, op, *inputs, name=None, count=1, dtype=np.float32, **attrs):
        """An int among the inputs is a tensor; anything else becomes a constant."""
        builder, name = self.builder, name or f"{op.lower()}{len(self.builder.nodes)}"
        given = [value if isinstance(value, int) else self.constant(value) for value in inputs]
        outputs = [builder.tensor(name + "'" * slot, (), dtype) for slot in range(count)]
        builder.node(op, given, outputs, **attrs)
        blobs = Interpreter(self.model(*outputs)).run(np.ones(self.shape(self.x), np.float32)).outputs
        for index, blob in zip(outputs, blobs, strict=True):
            builder.tensors[index] = replace(builder.tensors[index], shape=blob.shape)
        return outputs[0] if count == 1 else outputs

    def conv(self, source, filters=4, size=3, groups=1, bias=True, **attrs):
        weights = self.noise(filters, size, size, self.shape(source)[3] // groups)
        return self.op("CONV_2D", source, weights, *[self.noise(filters)] * bias, **attrs)

    def dense(self, source, units=5, **attrs):
        return self.op("FULLY_CONNECTED", source, self.noise(units, self.shape(source)[-1]), self.noise(units), **attrs)

    def model(self, *outputs):
        return Model((self.builder.build(outputs or self.builder.nodes[-1].outputs),), "onnx")


def classifier():
    net = Net(1, 8, 8, 3)
    first = net.op("RELU", net.conv(net.x, name="conv1"), name="relu1")
    scaled = net.op("MUL", net.conv(first, name="conv2"), net.noise(4) + 1, name="scale2")
    total = net.op("ADD", first, scaled, name="sum")
    pooled = net.op("MAX_POOL_2D", total, name="pool", filter_height=2, filter_width=2, stride_h=2, stride_w=2)
    net.op("SOFTMAX", net.dense(net.op("RESHAPE", pooled, [1, 64], name="flat"), name="fc"), name="prob", beta=1.0)
    return net.model()


def noise_samples(model, folder, count=12, low=-1.0):
    random = np.random.default_rng(1)
    arrays = {t.name: random.uniform(low, 1, (count, *t.source_shape)).astype(np.float32) for t in model.inputs}
    np.savez(folder / "samples.npz", **arrays)
    return open_samples(folder / "samples.npz", [model])


def map_noise(model, folder, target="tflite-int8", **options):
    samples = noise_samples(model, folder)
    return map_model(model, load_target(target), samples, MapOptions(**options)), samples


def assert_same_floats(source, changed):
    """Every tensor that claims to stand for one of the source has its values, and so has every output."""
    random = np.random.default_rng(2)
    inputs = [random.uniform(-1, 1, tensor.source_shape).astype(np.float32) for tensor in source.inputs]
    before, after = Interpreter(source).run(*inputs), Interpreter(changed).run(*inputs)
    for index in (*changed.graph.producers, *changed.graph.outputs):
        tensor = changed.graph.tensors[index]
        if not tensor.internal:
            assert_matches(after[index].array, before[tensor.origin or tensor.name].array, tensor.name)


def output_sqnr(source, mapped, stimuli):
    signal = noise = 0.0
    for stimulus in stimuli:
        reference = Interpreter(source).run(*stimulus.inputs(source))
        for blob in Interpreter(mapped).run(*stimulus.inputs(mapped)).outputs:
            wanted = reference[blob.tensor.origin].values.astype(np.float64)
            signal, noise = signal + np.square(wanted).sum(), noise + np.square(wanted - blob.values).sum()
    return 10 * np.log10(signal / max(noise, 1e-30))


def assert_runtimes_agree(mapped, inputs):
    """LiteRT, and TFLite Micro where it has the kernels, compute what we simulate. XNNPACK must run the file.

    The last bit of a float can decide a code, so each node is given the runtime's own inputs. Where all are integers,
    that makes the whole run exact.
    """
    data, graph = serialize_tflite(mapped), mapped.graph
    runtimes = {"litert": run_litert, "tflm": run_tflm}
    if any(problem.severity == "error" for problem in check_micro(mapped)):
        del runtimes["tflm"]
    for profile, run in runtimes.items():
        interpreter = Interpreter(mapped, profile)
        ours = interpreter.run(*inputs)
        theirs = run(data, inputs)
        given = {index: ours[index].array for index in graph.inputs} | theirs
        for position, node in enumerate(graph.nodes):
            results = interpreter.evaluate([position], given)
            for index in theirs.keys() & set(node.outputs):
                assert_matches(results[index], theirs[index], f"{profile}: {graph.tensors[index].name}")
    assert run_litert(data, inputs, kernels="xnnpack").keys() == set(graph.outputs)
    return list(runtimes)
