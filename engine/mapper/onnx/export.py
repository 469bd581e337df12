"""Spelling a float TFLite or Caffe model out as an ONNX graph, with its source's names, inputs and outputs."""

from collections.abc import Collection
from dataclasses import replace

from ruyi.engine.formats.onnx.reader import parse_onnx
from ruyi.engine.graph import Model
from ruyi.engine.graph.traits import SHAPE_ONLY
from ruyi.engine.mapper.onnx.exporter import OPSET, Exporter
from ruyi.engine.mapper.onnx.spellings import SPELLINGS
from ruyi.engine.mapper.optimize import drop_no_ops, fold_constants
from ruyi.engine.mapper.rewriter import NOTHING, Keep, rewrite
from ruyi.engine.mapper.tflite import lower_convolutions as convolutions
from ruyi.engine.mapper.tflite.lower_sequences import can_unroll, unrolled
from ruyi.engine.support.errors import Problem, RuyiError
from ruyi.engine.support.phrases import phrase


def export_problems(model: Model, cut_off: Collection[int] = ()) -> list[Problem]:
    graph, known = model.graph, SPELLINGS.keys() | SHAPE_ONLY | {convolutions.MEDIAPIPE_TRANSPOSED}
    hint = phrase("Export the model to ONNX from its framework, and map that file.")
    return [
        Problem(
            "error",
            phrase("layer '{0}' is a {1}, which Ruyi cannot write in ONNX", node.name, node.source_op or node.op),
            hint,
            model.path,
            node.line,
            index,
            "unsupported-op",
        )
        for index, node in enumerate(graph.nodes)
        if not (node.op in known or index in cut_off or graph.is_constant(node) or can_unroll(node, graph.tensors))
    ]


def exported(model: Model, keep: Keep = NOTHING) -> Model:
    """The same float model, as read from an ONNX file."""
    for rules in (
        (unrolled, convolutions.from_mediapipe),
        (convolutions.with_bias,),
        (convolutions.cropped_transposed,),
    ):
        model = rewrite(fold_constants(model), NOTHING, *rules)
    model = drop_no_ops(fold_constants(model), keep)
    out = Exporter(model)
    for node in model.graph.nodes:
        try:
            SPELLINGS[node.op](out, node)
        except (KeyError, ValueError) as error:
            cause = f"layer '{node.name}' ({node.source_op or node.op}) cannot be written in ONNX: {error}"
            raise RuyiError(cause, "Export the model to ONNX from its framework.", model.path, node.line) from None
    return replace(parse_onnx(out.finish(), OPSET, out.graph.path), path=model.path)
