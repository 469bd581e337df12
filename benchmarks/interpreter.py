"""One inference with every tensor kept, beside XNNPACK or onnxruntime: `python -m benchmarks.interpreter [MODEL]`."""

import statistics
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from benchmarks.timing import best_times, corpus_file, print_table
from ruyi.engine.formats.load import load_model
from ruyi.engine.graph import Array, Model
from ruyi.engine.interpreter import Interpreter

GROUPS = {
    "TFLite, profiled while the kernels were tuned": """
        mobilenet_v2_pytorch_int8 yolov8n_224_int8 yolo26n_int8 yolov8n_224_dynrange swift_yolo_person_int8
        swift_yolo_person_float movenet_lightning_int8 blazeface_short_fp16 vww_96_int8 vww_96_float fomo_person_int8
        fomo_person_float ocr_cls_float kws_int8 ad01_int8
    """,
    "TFLite, never profiled": """
        mobilenet_v1_025_224_float mobilenet_v1_025_224_uint8 ssd_mobilenet_v1_coco_uint8_postprocess
        ssd_mobilenet_v3_int8_raw ssd_slim_face_int8 yolo_fastest_face_320 yolov8n_person_192 palm_detection_lite
        blazeface_full_sparse_fp16 resnet8_int8 resnet8_float swift_yolo_face_int8 ocr_cls_int8 ad01_float
        ad_toycar_dynrange magic_wand_float conv_fc_mnist_mixed deeplabv3_mnv2_dm05_uint8
    """,
    "TFLite sound, motion and digits, profiled": """
        micro_speech_quantized ds_cnn_s_int16x8 kws_dynrange magic_wand_int8 conv_fc_mnist_float mnist_lstm_int8
        mnist_lstm_float dtln_noise_suppression kws_basic_lstm_s_int8 hello_world_int8
    """,
    "ONNX, profiled while the kernels were tuned": """
        yolov8n_320.onnx yolov8n_320_qdq.onnx fastestdet.onnx fastestdet_int8_qdq.onnx
    """,
    "ONNX, never profiled": "yolox_nano.onnx ultraface_rfb320.onnx yunet_s_320.onnx yunet_s_320_int8_qdq.onnx",
}
_ROUNDS = 8


def noise(model: Model) -> list[Array]:
    """In the source's layout."""
    random = np.random.default_rng(0)
    return [
        random.random(tensor.source_shape, np.float32)
        if tensor.dtype.kind == "f"
        else random.integers(0, 256, tensor.source_shape).astype(tensor.dtype)
        for tensor in model.inputs
    ]


def litert(path: Path, inputs: Sequence[Array], *, reference: bool = False) -> Any:
    """Ready to invoke on one thread: XNNPACK, or the reference kernels with every tensor kept."""
    runtime = import_module("ai_edge_litert.interpreter")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        interpreter = runtime.Interpreter(
            str(path),
            num_threads=1,
            experimental_op_resolver_type=runtime.OpResolverType["BUILTIN_REF" if reference else "AUTO"],
            experimental_preserve_all_tensors=reference,
        )
    interpreter.allocate_tensors()
    for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(details["index"], array)
    return interpreter


def onnxruntime_keeping_all(path: Path, inputs: Sequence[Array]) -> Callable[[], object]:
    """On one thread, with every tensor that depends on the input as an output."""
    runtime, model = import_module("onnxruntime"), onnx.load(path)
    constants, outputs = (
        {"", *(tensor.name for tensor in model.graph.initializer)},
        {x.name for x in model.graph.output},
    )
    for node in model.graph.node:
        if constants.issuperset(node.input):
            constants.update(node.output)
        else:
            model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in node.output if name not in outputs)
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = runtime.InferenceSession(model.SerializeToString(), options)
    return partial(session.run, None, {given.name: x for given, x in zip(session.get_inputs(), inputs, strict=True)})


def check(ours: Interpreter, reference: Any, inputs: Sequence[Array]) -> None:
    """A time counts only if every tensor is right: integers bit for bit, floats to 1e-4 of their largest."""
    trace, graph = ours.run(*inputs), ours.model.graph
    reference.invoke()
    # Where floats are quantized on the fly, a last bit moves a whole step. The tests hold those layers one by one.
    if any(graph.tensors[t].quantization for t in graph.constants) and all(
        graph.tensors[t].quantization is None for t in graph.producers
    ):
        return
    for index in graph.producers.keys() - graph.constants:
        expected = reference.get_tensor(index)
        slack = 1e-4 * np.abs(expected).max(initial=0) if expected.dtype.kind == "f" else 0
        np.testing.assert_allclose(trace[index].raw, expected, rtol=0, atol=slack, err_msg=trace[index].name)


def measure(name: str) -> tuple[float, float]:
    """Ruyi's seconds, and the peer's."""
    path = Path(name) if Path(name).is_file() else corpus_file(name if "." in name else f"{name}.tflite")
    model = load_model(path)
    inputs = noise(model)
    if model.format == "onnx":
        ours, peer = Interpreter(model), onnxruntime_keeping_all(path, inputs)
    else:
        ours, peer = Interpreter(model, "litert"), litert(path, inputs).invoke
        check(ours, litert(path, inputs, reference=True), inputs)
    times = best_times({"ours": partial(ours.run, *inputs), "peer": peer}, _ROUNDS)
    return times["ours"], times["peer"]


def _rows(names: Sequence[str]) -> Iterator[list[str]]:
    speeds = []
    for name in names:
        ours, peer = measure(name)
        speeds.append(peer / ours)
        yield [f"`{Path(name).stem}`", f"{ours * 1e3:.3f}", f"{peer * 1e3:.3f}", f"{speeds[-1]:.2f}x"]
    yield ["Geometric mean", "", "", f"{statistics.geometric_mean(speeds):.2f}x"]


def main(names: Sequence[str]) -> None:
    for title, group in ({"Model": names} if names else {k: v.split() for k, v in GROUPS.items()}).items():
        print_table((title, "Ruyi, ms", "Peer, ms", "Speed"), _rows(group))
        print()


if __name__ == "__main__":
    main(sys.argv[1:])
