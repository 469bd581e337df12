import numpy as np
import pytest

from ruyi.engine.analysis.inspection.extraction import extract_layer, write_extract
from ruyi.engine.formats.load import load_model
from ruyi.engine.formats.tflite import parse_tflite
from ruyi.engine.graph.layers import layers_of
from ruyi.engine.interpreter import Blob, Interpreter
from ruyi.engine.support.errors import RuyiError
from tests.helpers.corpus import corpus
from tests.helpers.oracles import assert_matches, random_inputs, run_litert
from tests.helpers.stateful_models import running_total


@pytest.mark.parametrize(
    "name",
    [
        "tflite/swift_yolo_person_int8.tflite",
        "tflite/blazeface_short_fp16.tflite",
        "tflite/mnist_lstm_float.tflite",
        "onnx/shufflenet_v2_int8_qop.onnx",
        "onnx/fastestdet.onnx",
        "caffe/lenet_mnist/lenet_mnist.prototxt",
    ],
)
def test_litert_runs_a_layer_of_each_kind_to_the_saved_outputs(name, tmp_path):
    model = load_model(corpus(name))
    trace = Interpreter(model, "litert").run(*random_inputs(model))
    for layer in {layer.op: layer for layer in reversed(layers_of(model.graph).layers)}.values():
        file, inputs, outputs = write_extract(extract_layer(model, layer, trace), tmp_path / "layer.tflite")
        graph = parse_tflite(file.read_bytes()).graph
        with np.load(inputs) as given, np.load(outputs) as expected:
            found = run_litert(file.read_bytes(), [given[graph.tensors[tensor].name] for tensor in graph.inputs])
            for ours, theirs in zip(layer.outputs, graph.outputs, strict=True):
                tensor = graph.tensors[theirs]
                assert_matches(expected[tensor.name], found[theirs], layer.name)
                np.testing.assert_array_equal(Blob(tensor, expected[tensor.name]).values, trace[ours].values)


def test_a_layer_that_needs_the_model_s_variables_is_refused():
    model = running_total()
    trace = Interpreter(model).run(np.ones(3, np.float32))
    reader = next(layer for layer in layers_of(model.graph).layers if layer.op == "READ_VARIABLE")
    with pytest.raises(RuyiError, match="cannot run alone"):
        extract_layer(model, reader, trace)
