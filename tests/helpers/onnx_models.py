"""Small ONNX models made on the spot, and onnxruntime as the judge of them."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from ruyi.engine.formats.onnx import read_onnx
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter import Interpreter
from tests.helpers.oracles import assert_matches


def node(op, inputs, outputs, **attrs):
    """Names are separated by commas."""
    return helper.make_node(op, inputs.split(",") if inputs else [], outputs.split(","), f"{op}:{outputs}", **attrs)


def write_model(path, nodes, inputs, constants=None, opset=17, outputs=None):
    """`inputs` are example arrays, or shapes of float inputs. The last node's outputs are the model's, unless told."""
    described = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(given.dtype), given.shape)
        if isinstance(given, np.ndarray)
        else helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, given)
        for name, given in inputs.items()
    ]
    results = [helper.make_empty_tensor_value_info(name) for name in outputs or nodes[-1].output if name]
    stored = [numpy_helper.from_array(np.asarray(array), name) for name, array in (constants or {}).items()]
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    opsets += [helper.make_opsetid("ai.onnx.ml", 1)] * any(entry.domain == "ai.onnx.ml" for entry in nodes)
    graph = helper.make_graph(nodes, "net", described, results, stored)
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), path)
    return path


def quantized_by_onnxruntime(source, path, feeds, **options):
    quantization, feeds = pytest.importorskip("onnxruntime.quantization"), iter(feeds)

    class Reader(quantization.CalibrationDataReader):
        def get_next(self):
            return next(feeds, None)

    quantization.quantize_static(source, path, Reader(), **options)
    return path


def open_picture_model(path, height="height"):
    """It takes pictures of any width."""
    nodes = [node("Conv", "x,w", "conv", strides=[2, 2], pads=[1] * 4), node("Relu", "conv", "relu")]
    nodes += [node("GlobalAveragePool", "relu", "y")]
    weights = np.random.default_rng(0).standard_normal((4, 3, 3, 3)).astype(np.float32)
    return write_model(path, nodes, {"x": ["batch", 3, height, "width"]}, {"w": weights})


_WEIGHTS_AND_THEIR_ZERO = {
    **dict.fromkeys(["QLinearConv", "QLinearMatMul", "QGemm"], (3, 5)),
    **dict.fromkeys(["MatMulInteger", "ConvInteger"], (1, 3)),
}


def _make_weights_unsigned(graph):
    """Without VNNI, onnxruntime adds pairs of uint8 x int8 products in 16 bits, which saturate; uint8 x uint8 is exact.

    Its own `x64quantprecision` does this too, but only among the optimizations that fuse nodes.
    """
    stored = {entry.name: numpy_helper.to_array(entry) for entry in graph.initializer}
    unsigned = {name for name, values in stored.items() if values.dtype == np.uint8}
    unsigned |= {entry.output[2] for entry in graph.node if entry.op_type == "DynamicQuantizeLinear"}
    for entry in graph.node:
        places = _WEIGHTS_AND_THEIR_ZERO.get(entry.op_type, ())
        given = [stored.get(name) for place, name in enumerate(entry.input) if place in places]
        if len(given) == 2 and entry.input[2] in unsigned and all(v is not None and v.dtype == np.int8 for v in given):
            for place, values in zip(places, given, strict=True):
                shifted = (values.astype(int) + 128).astype(np.uint8)
                entry.input[place] = f"{entry.output[0]}:unsigned{place}"
                graph.initializer.append(numpy_helper.from_array(shifted, entry.input[place]))


def run_onnxruntime(path, feeds):
    """Every node's outputs, by name, with nothing fused and no saturating int8 kernels."""
    runtime = pytest.importorskip("onnxruntime")
    model = onnx.load(path)
    _make_weights_unsigned(model.graph)
    names = [name for entry in model.graph.node for name in entry.output if name]
    del model.graph.output[:]
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    options = runtime.SessionOptions()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = runtime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    return dict(zip(names, session.run(names, feeds), strict=True))


def assert_every_tensor_matches(path, feeds, input_shapes=None):
    """Returns the model."""
    model = read_onnx(path, input_shapes)
    trace, expected = Interpreter(model).run(*feeds.values()), run_onnxruntime(path, feeds)
    for index in model.graph.producers:
        tensor = model.graph.tensors[index]
        assert trace[index].array.shape == tensor.shape, tensor.name
        if not tensor.internal:
            assert_matches(trace[index].raw, expected[tensor.name], tensor.name)
    assert not any(tensor.internal for tensor in model.outputs)
    return model


def assert_layers_within_one_step(path, feeds):
    """Each layer is given onnxruntime's own inputs. Returns the model, and how many quantized layers it has."""
    model, expected = read_onnx(path), run_onnxruntime(path, feeds) | feeds
    graph, interpreter, count = model.graph, Interpreter(model), 0

    def reference(index):
        tensor = graph.tensors[index]
        found = [expected[name] for name in (tensor.name, *tensor.aliases) if name in expected]
        return tensor.from_source(next(array for array in found if array.dtype == tensor.dtype))

    for layer in layers_of(graph).layers:
        results = interpreter.evaluate(layer.nodes, {index: reference(index) for index in layer.inputs})
        for index in (index for node in layer.nodes for index in graph.nodes[node].outputs):
            tensor = graph.tensors[index]
            if tensor.quantization is not None and (tensor.aliases or index in layer.outputs):
                errors = np.abs(results[index].astype(int) - reference(index))
                assert errors.max() <= 1, tensor.name
                # A 16-bit step is so fine that the last bit of an exponential decides some values.
                assert tensor.dtype.itemsize > 1 or np.mean(errors == 0) >= 0.999, tensor.name
                count += 1
            elif index in layer.outputs and not any(graph.nodes[n].op == "DEQUANTIZE" for n in layer.nodes[1:]):
                assert_matches(results[index], reference(index), tensor.name)
    return model, count


def offset_pair(folder):
    """The files of a regression around 1,000, of its form with an output in steps of 4, and of samples."""
    random = np.random.default_rng(0)
    constants = {"w": random.normal(0, 0.3, (8, 3)).astype(np.float32), "b": np.full(3, 1000, np.float32)}
    steps = {"s": np.array(4, np.float32), "z": np.array(0, np.uint8)}
    rounding = [node("QuantizeLinear", "p,s,z", "q"), node("DequantizeLinear", "q,s,z", "y")]
    np.save(folder / "rows.npy", random.normal(size=(32, 8)).astype(np.float32))
    return (
        write_model(folder / "float.onnx", [node("Gemm", "x,w,b", "y")], {"x": [1, 8]}, constants),
        write_model(folder / "int8.onnx", [node("Gemm", "x,w,b", "p"), *rounding], {"x": [1, 8]}, constants | steps),
        folder / "rows.npy",
    )
